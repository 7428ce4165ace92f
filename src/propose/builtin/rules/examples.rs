//! Runs the examples in `tests/it/search/examples`, which show what each rule repairs and what it leaves alone.
//!
//! An example is a tiny project in which `«broken¦repaired»` marks the fault, with the evidence that a browser would
//! give. Its edit must come from the rule that it names, and among the first few candidates of all rules. An example
//! with `never = true` marks an edit that no rule may suggest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;

use super::{FAMILIES, candidates};
use crate::data::evidence::{CodeLocation, Element, Exception, JourneyResult, Listener, ScriptCoverage, StepResult};
use crate::data::journey::{self, Action};
use crate::source::reading::{Project, Tag};
use crate::source::{Source, testing};

/// How many trials an example may need.
const MAX_RANK: usize = 5;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Example {
    files: BTreeMap<String, String>,
    never: bool,
    /// The journey's steps after it opens the page. The last one fails. A `css` locator is a tag's name or an id.
    steps: String,
    /// The event that the element of the first step listens for.
    listens: Option<String>,
    /// An exception on the line of the fault.
    throws: Option<String>,
    /// The element that hides or covers.
    obstacle: Option<String>,
    result: JourneyResult,
}

fn examples() -> Vec<(String, Example)> {
    let folder = "tests/it/search/examples";
    let read = |path: &Path| {
        let examples = toml::from_str::<BTreeMap<String, Vec<Example>>>(&std::fs::read_to_string(path).unwrap());
        examples.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    };
    let files = std::fs::read_dir(folder).unwrap().flat_map(|entry| read(&entry.unwrap().path()));
    files.flat_map(|(rule, examples)| examples.into_iter().map(move |example| (rule.clone(), example))).collect()
}

fn element(tag: Tag) -> Element {
    let bare = |tag: Tag| Element {
        tag: tag.name().to_string(),
        attributes: tag.attributes().map(|it| (it.html_name().to_owned(), it.value.to_string())).collect(),
        text: tag.label(),
        url: "/".into(),
        ..Element::default()
    };
    Element { ancestors: tag.ancestors().map(bare).collect(), ..bare(tag) }
}

impl Example {
    fn version(&self, side: &str) -> Vec<(&str, String)> {
        let fault = pattern!(r"(?s)«(.*?)¦(.*?)»");
        self.files.iter().map(|(path, text)| (path.as_str(), fault.replace_all(text, side).into_owned())).collect()
    }

    fn evidence(&self, source: &Source, actions: &[&Action]) -> JourneyResult {
        let project = Project::new(source);
        let find = |css: &str| {
            let mut tags = project.documents().flat_map(|document| document.tags());
            tags.find(|tag| tag.is(css) || tag.hooks().any(|hook| css[1..] == *hook)).map(element)
        };
        let mut result = JourneyResult { name: "journey".into(), ..self.result.clone() };
        let elements = actions.iter().map(|action| find(action.target()?.css.as_deref()?));
        result.steps = elements.map(|element| StepResult { element, ..StepResult::default() }).collect();
        if let (Some(event), Some(element)) = (&self.listens, &mut result.steps[1].element) {
            let heard = event.split(' ').enumerate();
            element.listeners =
                heard.map(|(distance, it)| Listener { event: it.into(), distance, ..Listener::default() }).collect();
        }
        let failure = result.failure.get_or_insert_default();
        (failure.step, failure.obstacle) = (actions.len() - 1, self.obstacle.as_deref().and_then(find));
        for (path, text) in self.version("$1") {
            let executed = std::iter::once(0..text.len()).collect();
            let script =
                ScriptCoverage { url: format!("/{path}"), source: text.into(), executed, ..Default::default() };
            result.coverage.extend((!path.ends_with(".css")).then_some(script));
        }
        let fault =
            self.files.iter().find_map(|(path, text)| Some((path, text[..text.find('«')?].split('\n').count())));
        if let (Some(message), Some((path, line))) = (self.throws.clone(), fault) {
            let stack = vec![CodeLocation { url: format!("/{path}"), line, column: 1, function: String::new() }];
            result.exceptions.push(Exception { message, stack, step: 0 });
        }
        result
    }

    /// What is amiss, if anything is.
    fn check(&self, rule: &str) -> Option<String> {
        let mut project = testing::Project::new(&self.version("$1"));
        project.config.app.static_folder = Some(project.config.folder.clone());
        let source = project.source();
        let steps = if self.steps.is_empty() { "{ expect_no_errors = true }" } else { &self.steps };
        let text = format!(
            "[[journey]]\nname = 'journey'\nsteps = [{{ goto = '/' }}, {steps}, {{ expect_no_errors = true }}]"
        );
        let mut journeys = journey::parse(&text, Path::new("journeys.toml")).unwrap().journeys;
        journeys[0].steps.pop();
        let actions: Vec<&Action> = journeys[0].steps.iter().map(|step| &step.action).collect();
        let found = candidates(&project.config, &source, &journeys, &[self.evidence(&source, &actions)], None);
        let rank = found.iter().position(|candidate| {
            let mut files = self.version("$1");
            for edit in candidate.rewrite.edits(&source) {
                let (_, text) = files.iter_mut().find(|(path, _)| *path == edit.file_path).unwrap();
                *text = edit.apply(text).unwrap();
            }
            files == self.version("$2")
        });
        let as_wanted = match rank {
            Some(rank) => !self.never && rank < MAX_RANK && found[rank].rule == rule,
            None => self.never,
        };
        let listing: Vec<_> =
            found.iter().take(8).map(|it| format!("  {:.2} {} {}", it.score, it.rule, it.rewrite)).collect();
        let fault = self.files.values().find_map(|text| text.lines().find(|line| line.contains('«')))?;
        (!as_wanted).then(|| format!("{rule}: at {rank:?}: {fault}\n{}", listing.join("\n")))
    }
}

#[test]
fn each_example_gets_its_edit_early_or_never() {
    let complaints: Vec<String> = examples().iter().filter_map(|(rule, example)| example.check(rule)).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn each_rule_has_an_example_and_is_in_the_manual() {
    let shown: BTreeSet<String> = examples().into_iter().filter(|(_, it)| !it.never).map(|(rule, _)| rule).collect();
    let rules: BTreeSet<String> = FAMILIES.iter().copied().flatten().map(|rule| rule.name().to_owned()).collect();
    assert_eq!(rules.symmetric_difference(&shown).collect::<Vec<_>>(), [] as [&String; 0]);
    for rule in rules {
        assert!(include_str!("../../../../docs/search.md").contains(&format!("`{rule}`")), "{rule}");
    }
}
