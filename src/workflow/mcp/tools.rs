//! The tools that the server offers. None of them approves or applies anything.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;

/// A tool's name and arguments.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Call {
    Verify(Verify),
    Check(Check),
    Review(Review),
    Repair(Repair),
    TryJourney(TryJourney),
    Details(Details),
    Dispute(Dispute),
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// The git revision that the change began from, such as "main". The default is HEAD.
    #[serde(default)]
    #[schemars(with = "String", skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Run again although nothing that git sees has changed since the last verdict.
    #[serde(default)]
    pub fresh: bool,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The names of the journeys or tests to run. The default is all.
    #[serde(default)]
    pub journeys: Vec<String>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// The git revision to compare the working tree with. The default is HEAD.
    #[serde(default)]
    #[schemars(with = "String", skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// The text of a bug report.
    #[serde(default)]
    #[schemars(with = "String", skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TryJourney {
    /// One [[journey]] table in TOML.
    pub journey: String,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Details {
    pub run_id: String,
    /// Also return pictures of the pages.
    #[serde(default)]
    pub pictures: bool,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dispute {
    pub run_id: String,
    /// Which journey or test is wrong, and why.
    pub reason: String,
}

pub fn all() -> Vec<Tool> {
    vec![
        tool::<Verify>(
            "verify",
            "Judges your uncommitted change to the web app in a real browser: did it fix what failed, and did it break \
             anything? Call it before you say that a change works.",
        ),
        tool::<Check>(
            "check",
            "Runs the project's journeys and tests on the working tree, and says where failures point.",
        ),
        tool::<Review>(
            "review",
            "Walks the app before and after the change, and reports the regressions that the browser proves. It needs no \
             journeys.",
        ),
        tool::<Repair>(
            "repair",
            "Looks for an edit that repairs the failing journeys, and proves it. It applies nothing.",
        ),
        tool::<TryJourney>(
            "try_journey",
            "Runs one journey on the working tree, and returns the outline of the page where it ends, from which you can \
             write the next step. For example:\n[[journey]]\nname = \"pays\"\nsteps = [{ goto = \"/\" }, { fill = { label \
             = \"Name\" }, value = \"Kim\" }, { click = { role = \"button\", name = \"Pay\" } }, { expect_text = \"Paid\" }]",
        ),
        tool::<Details>(
            "details",
            "Waits for a run that is still going, or returns more evidence or the pictures of one.",
        ),
        tool::<Dispute>(
            "dispute",
            "Records that you hold a journey or test to be wrong, so that you can stop and ask the person. The verdict stands.",
        ),
    ]
}

/// Every tool leaves the project's own files alone. It writes only the record of its run, which git ignores.
fn tool<Arguments: JsonSchema>(name: &'static str, description: &'static str) -> Tool {
    let mut schema: JsonObject = schemars::schema_for!(Arguments).as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| !["$schema", "title"].contains(&key.as_str()));
    Tool::new(name, description, schema).with_annotations(ToolAnnotations::new().read_only(true))
}
