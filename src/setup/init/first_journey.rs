//! Looks at the app's first page, and keeps the expectations that hold on a second visit.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::browser::RunOptions;
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Action, Conditions, Journey, Locator, Step};
use crate::trial::Lab;

/// Where an app with nothing at its root most often has a page.
const OTHER_PATHS: [&str; 3] = ["/admin/", "/login", "/index.html"];
/// A dev server compiles a page on its first visit, and nothing has been measured yet.
const FIRST_COMPILE: Duration = Duration::from_secs(30);
const NAME: &str = "home_page";

/// What is wrong with the app's root page, with the server's own words, if anything is.
pub async fn trouble_at_root(lab: &Lab) -> Result<Option<String>> {
    Ok(open(lab, "/").await?.1.as_ref().map(describe))
}

/// Another page stands in only for a root that does not exist, and `say` tells of that.
pub async fn find(lab: &Lab, say: &impl Fn(String)) -> Result<Journey> {
    let (mut journey, failed) = open(lab, "/").await?;
    if let Some(root) = failed {
        let is_absent =
            root.requests.iter().rfind(|it| it.resource == "document").is_some_and(|it| it.status == Some(404));
        let mut other = None;
        for path in OTHER_PATHS {
            if is_absent
                && other.is_none()
                && let (opened, None) = open(lab, path).await?
            {
                say(format!("The app has no page at / (404), so the first journey opens {path}."));
                other = Some(opened);
            }
        }
        journey = other.with_context(|| describe(&root))?;
    }
    for action in expectations(lab, &journey).await? {
        journey.steps.push(Step { action, position: None });
        if !lab.baseline().run(&journey, &lab.options()).await?.passed {
            journey.steps.pop();
        }
    }
    Ok(journey)
}

/// The journey that opens the page, and its result if it fails.
async fn open(lab: &Lab, path: &str) -> Result<(Journey, Option<JourneyResult>)> {
    let journey = Journey::new(NAME, [Action::Goto(path.to_owned())]);
    let options = RunOptions { timeout: lab.options().timeout.max(FIRST_COMPILE), ..lab.options() };
    let result = lab.baseline().run(&journey, &options).await?;
    Ok((journey, Some(result).filter(|result| !result.passed)))
}

fn describe(root: &JourneyResult) -> String {
    let message = root.failure.as_ref().map_or("", |failure| &failure.message);
    format!("The app shows no page at /: {message}\n{}", root.server_log).trim_end().to_owned()
}

async fn expectations(lab: &Lab, journey: &Journey) -> Result<Vec<Action>> {
    let options = lab.options();
    let mut visit = lab.baseline().open(journey, &options).await?;
    visit.step(&journey.steps[0]).await?;
    visit.settle(options.timeout).await?;
    let seen = visit.evaluate(include_str!("landmarks.js"), Value::Null).await?.unwrap_or_default();
    // Braces would be read as a placeholder.
    let text = |key: &str| seen[key].as_str().filter(|it| !it.is_empty() && !it.contains("{{")).map(str::to_owned);
    let control = ["heading", "button", "link"].into_iter().find_map(|role| {
        let target =
            Locator { role: Some(role.to_owned()), name: Some(text(role)?), exact: true, ..Locator::default() };
        Some(Action::Expect { target, conditions: Conditions::default() })
    });
    let content = control.or_else(|| text("text").map(Action::ExpectText));
    Ok([text("title").map(Action::ExpectTitle), content, Some(Action::ExpectNoErrors)].into_iter().flatten().collect())
}
