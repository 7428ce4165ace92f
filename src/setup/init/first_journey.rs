//! Looks at the app's first page, and keeps the expectations that hold on a second visit.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::data::journey::{Action, Conditions, Journey, Locator, Step};
use crate::trial::Lab;

/// Where an app with nothing at its root most often has a page.
const PATHS: [&str; 4] = ["/", "/admin/", "/login", "/index.html"];
const NAME: &str = "home_page";

pub async fn find(lab: &Lab) -> Result<Journey> {
    let mut first_failure = None;
    for path in PATHS {
        let mut journey = Journey::new(NAME, [Action::Goto(path.to_owned())]);
        let opened = lab.baseline().run(&journey, &lab.options()).await?;
        if let Some(failure) = opened.failure {
            first_failure.get_or_insert(format!("{}\n{}", failure.message, opened.server_log));
            continue;
        }
        for action in expectations(lab, &journey).await? {
            journey.steps.push(Step { action, position: None });
            if !lab.baseline().run(&journey, &lab.options()).await?.passed {
                journey.steps.pop();
            }
        }
        return Ok(journey);
    }
    bail!("the app shows no page at /: {}", first_failure.unwrap_or_default().trim_end())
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
