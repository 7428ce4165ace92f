//! Turns the obstruction that ended a step into a failure that explains itself.

use anyhow::Result;
use serde::Deserialize;

use super::Tab;
use super::near_miss::{Candidate, near_misses};
use super::obstruction::{About, Obstruction, markup};
use crate::browser::clip;
use crate::data::evidence::{Element, Failure, FailureKind, StyleRule};
use crate::data::journey::{Locator, Step};

const LONGEST_VALUE: usize = 1000;
const LONGEST_TREE: usize = 20_000;
const MOST_STYLE_RULES: usize = 40;

/// What `explain` in page/explain.js found.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Explanation {
    candidates: Vec<Candidate>,
    obstacle: Option<Element>,
    /// How the obstacle hides the target.
    hidden_by: Option<String>,
    style_rules: Vec<StyleRule>,
}

impl Tab {
    pub(super) async fn explain(&mut self, index: usize, step: &Step, mut obstruction: Obstruction) -> Result<Failure> {
        let sought = self.current.sought.take().filter(|_| obstruction.about == About::Target);
        let mut found = Explanation::default();
        let mut near = Vec::new();
        if let Some((world, locator)) = &sought {
            found = self.gather(world.call("explain", (locator, obstruction.kind))).await?.unwrap_or_default();
            near = near_misses(locator, &found.candidates);
            if obstruction.kind == FailureKind::NotFound && locator.frame.is_none() {
                near.extend(self.gather(async { Ok(self.frame_holding(locator).await) }).await?.flatten());
            }
            if self.options().diagnostics {
                self.current.element = self.gather(self.inspect(world)).await?.flatten();
            }
        }
        let style_rules: Vec<StyleRule> =
            found.style_rules.into_iter().take(MOST_STYLE_RULES).map(|rule| self.tidy_rule(rule)).collect();
        let obstacle = found.obstacle.map(|element| self.tidy(element));
        if let (Some(how), Some(obstacle)) = (&found.hidden_by, &obstacle) {
            obstruction.why = format!("is hidden by {}", hiding(how, obstacle, &style_rules));
            obstruction = Obstruction { kind: FailureKind::Hidden, ..obstruction }.comparing("visible", "hidden");
        }
        let page = async {
            let world = if let Some((world, _)) = &sought { world.clone() } else { self.main_world().await? };
            let tree = world.call::<String>("accessibilityTree", ()).await?;
            Ok((tree, world.call::<Option<Element>>("refusedField", ()).await?))
        };
        let (tree, refused_field) = self.gather(page).await?.unwrap_or_default();
        let message = obstruction.sentence(sought.as_ref().map(|(_, locator)| locator));
        if obstruction.kind == FailureKind::Unresponsive {
            self.breakdown = Some(message.clone());
        }
        Ok(Failure {
            step: index,
            position: step.position.clone(),
            kind: obstruction.kind,
            message,
            expected: clip(&obstruction.expected, LONGEST_VALUE),
            actual: clip(&obstruction.actual, LONGEST_VALUE),
            wait_log: self.current.log.lines(),
            near_misses: near,
            obstacle,
            style_rules,
            accessibility_tree: clip(&tree, LONGEST_TREE),
            refused_field: refused_field.map(|field| self.tidy(field)),
        })
    }

    /// A hint for a locator that would match inside one of the page's iframes.
    async fn frame_holding(&self, locator: &Locator) -> Option<String> {
        let main_frame = self.page().id;
        let frames: Vec<String> = self.context.state().pages.frames.keys().cloned().collect();
        let count = format!("proofloop.toolkit.locate({}).length", serde_json::json!(locator));
        for frame in frames.iter().filter(|frame| **frame != main_frame).take(5) {
            let matches = async { self.engine_in(frame).await.ok()?.evaluate(&count).await.ok()?.as_u64() };
            if tokio::time::timeout(std::time::Duration::from_secs(1), matches).await.is_ok_and(|it| it > Some(0)) {
                return Some("there is a match in an iframe or another tab, which needs `frame` or `popup`".to_owned());
            }
        }
        None
    }

    fn tidy_rule(&self, rule: StyleRule) -> StyleRule {
        let (selector, value) = (clip(&rule.selector, LONGEST_VALUE), clip(&rule.value, LONGEST_VALUE));
        StyleRule { selector, value, url: clip(&self.setup.base.shorten(&rule.url), LONGEST_VALUE), ..rule }
    }
}

/// `display: none on <div id="menu"> (.closed in /app.css)`.
fn hiding(how: &str, obstacle: &Element, rules: &[StyleRule]) -> String {
    let rule = rules.iter().find(|rule| how == format!("{}: {}", rule.property, rule.value));
    let source = match rule {
        Some(rule) if rule.selector.is_empty() => " (its style attribute)".to_owned(),
        Some(rule) => format!(" ({} in {})", clip(&rule.selector, 100), clip(&rule.url, 100)),
        None if obstacle.attributes.contains_key("hidden") => " (its hidden attribute)".to_owned(),
        None => String::new(),
    };
    let start_tag = markup(&Element { text: String::new(), ..obstacle.clone() });
    format!("{how} on {start_tag}{source}")
}
