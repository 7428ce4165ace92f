//! Runs the examples in the `rules` folder, which show what each rule repairs and what it leaves alone.
//!
//! An example is a tiny project in which `«broken¦repaired»` marks the fault, with the evidence that a browser would
//! give. Its edit must come from the rule that it names, and among the first few candidates of all rules. An example
//! with `never = true` marks an edit that no rule may suggest.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Rule;
use crate::data::evidence::{CodeLocation, Element, Exception, JourneyResult, Listener, ScriptCoverage, StepResult};
use crate::data::journey::{self, Action};
use crate::propose::builtin::rules::{FAMILIES, candidates, function_of};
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

fn rules() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|(family, _)| &family.rules)
}

fn examples(rule: &Rule) -> impl Iterator<Item = Example> {
    rule.examples.iter().map(|it| it.clone().try_into().unwrap_or_else(|error| panic!("{}: {error}", rule.name)))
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
        let results = [self.evidence(&source, &actions)];
        let observations = crate::diagnose::Observations::new(&source, &journeys, &results, None);
        let found = candidates(&project.config, &observations, || true);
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
    let complaints: Vec<String> =
        rules().flat_map(|rule| examples(rule).filter_map(|it| it.check(&rule.name))).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn each_rule_has_an_example_and_each_function_a_rule() {
    for rule in rules() {
        assert!(examples(rule).any(|example| !example.never), "{}", rule.name);
    }
    for (family, functions) in FAMILIES.iter() {
        let used = family.rules.iter().filter_map(|rule| function_of(&rule.name, functions));
        assert_eq!(used.count(), functions.len(), "{}", family.about);
    }
}

#[test]
fn the_manual_lists_the_rules() {
    let mut tables = String::new();
    for (family, _) in FAMILIES.iter() {
        tables += &format!("\n### {}\n\n| Rule | Repairs |\n|---|---|\n", family.about);
        tables.extend(family.rules.iter().map(|rule| format!("| `{}` | {} |\n", rule.name, rule.about)));
    }
    crate::base::generated::assert_current("docs/rules.md", "\n## The rules\n", &tables);
}
