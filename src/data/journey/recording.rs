//! What one run of a Playwright test did, and the journey that is made from such runs.

use super::{Action, Journey, Step};

#[derive(Clone, Debug)]
pub struct Recording {
    /// The test's own steps, as far as it got.
    pub journey: Journey,
    /// The steps that signed in for it, in a setup project or `globalSetup`.
    pub opening: Vec<Action>,
    /// The test failed at the last of its steps, and not at something that no step can say.
    pub failed_at_last_step: bool,
    /// What the test read from the page for its own code to judge, as assertions, each with the number of steps before it.
    pub reads: Vec<(usize, Action)>,
    /// What it did that no step can say.
    pub left_out: Vec<String>,
    /// Why it must not be replayed at all.
    pub obstacle: Option<String>,
}

impl Recording {
    /// The journey that repeats this run. `other` is a run of the same test on another copy: where that was red and
    /// ended with a read, the value that was read here is asserted, and what both made up anew becomes `{{unique}}`.
    pub fn to_journey(&self, other: Option<&Recording>) -> Journey {
        let mut actions: Vec<Action> = self.journey.steps.iter().map(|step| step.action.clone()).collect();
        if let Some(other) = other {
            let tokens = made_up_tokens(&self.journey, &other.journey);
            let last = other.reads.iter().zip(&self.reads).filter(|((at, _), _)| *at == other.journey.steps.len());
            for (_, (at, read)) in last.filter(|(theirs, ours)| theirs != ours).collect::<Vec<_>>().into_iter().rev() {
                actions.insert(*at, read.clone());
            }
            let mut with_tokens =
                |text: &str| tokens.iter().fold(text.to_owned(), |it, token| it.replace(token, "{{unique}}"));
            actions = actions.iter().map(|action| action.map_strings(&mut with_tokens)).collect();
        }
        let steps = self.opening.iter().cloned().chain(actions).map(|action| Step { action, position: None });
        Journey { steps: steps.collect(), ..self.journey.clone() }
    }
}

/// The one word in which two runs' entries differ, such as the `k3f9a2x1` of "Order k3f9a2x1".
fn made_up_tokens(ours: &Journey, theirs: &Journey) -> Vec<String> {
    /// A shorter one could be a quantity, or a part of some other text.
    const SHORTEST: usize = 6;
    let words = |text: &str| text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_owned).collect::<Vec<_>>();
    let entries = ours.steps.iter().zip(&theirs.steps).filter_map(|(a, b)| a.action.entry().zip(b.action.entry()));
    let pairs = entries.flat_map(|(ours, theirs)| words(ours).into_iter().zip(words(theirs)));
    let mut tokens: Vec<String> = pairs.filter(|(a, b)| a != b && a.len() >= SHORTEST).map(|(ours, _)| ours).collect();
    tokens.dedup();
    // Two made-up values must stay two.
    tokens.truncate(1);
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::journey::Locator;

    fn recording(typed: &str, read: &str) -> Recording {
        let fill = Action::Fill { target: Locator::default(), value: format!("Order {typed}") };
        Recording {
            journey: Journey::new("a", [fill, Action::ExpectText(typed.into())]),
            opening: vec![Action::Goto("/login".into())],
            failed_at_last_step: false,
            reads: vec![(1, Action::ExpectTitle(typed.into())), (2, Action::ExpectTitle(read.into()))],
            left_out: Vec::new(),
            obstacle: None,
        }
    }

    #[test]
    fn a_red_run_shows_which_read_matters_and_which_word_is_made_up() {
        let journey = recording("k3f9a2x1", "Hello").to_journey(Some(&recording("77ab01cd", "Hallo")));
        let steps: Vec<String> = journey.steps.iter().map(|step| step.action.to_string()).collect();
        let expected = [
            r#"{ goto = "/login" }"#,
            r#"{ fill = {}, value = "Order {{unique}}" }"#,
            r#"{ expect_text = "{{unique}}" }"#,
            r#"{ expect_title = "Hello" }"#,
        ];
        assert_eq!(steps, expected);
    }
}
