//! The rules, by family. Each looks at one tag, one syntax node or the whole scene, and says what may be wrong there.

mod arithmetic;
mod attributes;
mod backend;
mod calls;
mod conditions;
mod conversions;
mod events;
#[cfg(test)]
mod examples;
mod failures;
mod fields;
mod forms;
mod frameworks;
mod links;
mod literals;
mod names;
mod paths;
mod selectors;
mod state;
mod statements;
mod twins;
mod variables;
mod visibility;
mod wording;

use std::cmp::Reverse;
use std::collections::HashMap;

use super::candidate::{Candidate, Findings};
use super::knowledge::sheets::hooks;
use super::scene::Scene;
use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::diagnose::Inquiry;
use crate::source::Source;
use crate::source::reading::{Document, Node, Tag};

/// What most rules need.
mod prelude {
    pub(super) use super::{Rule, best_few};
    pub(super) use crate::data::evidence::FailureKind;
    pub(super) use crate::data::journey::Action;
    pub(super) use crate::propose::builtin::candidate::{Findings, Grounds};
    pub(super) use crate::propose::builtin::knowledge::scopes::{Origin, is_variable_read};
    pub(super) use crate::propose::builtin::knowledge::shapes::read_of;
    pub(super) use crate::propose::builtin::knowledge::vocabulary::Space;
    pub(super) use crate::propose::builtin::knowledge::{guards, platform};
    pub(super) use crate::propose::builtin::rewrite::{Rewritable, Rewrite, add_attribute, set_attribute};
    pub(super) use crate::propose::builtin::scene::{Scene, Touch};
    pub(super) use crate::source::reading::words::{self, any_of, brief, likeness, listed};
    pub(super) use crate::source::reading::{Node, Span, Tag};
}

/// A rule returns `None` where it does not apply, so that it can use `?`.
enum Rule {
    Scene(&'static str, for<'a> fn(&mut Findings<'a>) -> Option<()>),
    Tag(&'static str, for<'a> fn(Tag<'a>, &mut Findings<'a>) -> Option<()>),
    Code(&'static str, for<'a> fn(Node<'a>, &mut Findings<'a>) -> Option<()>),
    Style(&'static str, for<'a> fn(Node<'a>, &mut Findings<'a>) -> Option<()>),
}

const MAX_NODES: usize = 6000;
const MAX_SHEET_BYTES: usize = 20_000;
const FAMILIES: &[&[Rule]] = &[
    paths::RULES,
    links::RULES,
    forms::RULES,
    fields::RULES,
    attributes::RULES,
    visibility::RULES,
    selectors::RULES,
    names::RULES,
    variables::RULES,
    conditions::RULES,
    arithmetic::RULES,
    literals::RULES,
    twins::RULES,
    conversions::RULES,
    failures::RULES,
    calls::RULES,
    events::RULES,
    state::RULES,
    statements::RULES,
    frameworks::RULES,
    backend::RULES,
    wording::RULES,
];

impl Rule {
    fn name(&self) -> &'static str {
        let (Rule::Scene(name, _) | Rule::Tag(name, _) | Rule::Code(name, _) | Rule::Style(name, _)) = self;
        name
    }
}

/// Every edit that a rule suggests for these results, best first.
pub fn candidates(
    config: &Config,
    source: &Source,
    journeys: &[Journey],
    results: &[JourneyResult],
    issue: Option<&str>,
) -> Vec<Candidate> {
    let inquiry = Inquiry::new(source, journeys, results, issue);
    let scene = Scene::new(config, &inquiry);
    let tags: Vec<Tag> = scene.suspects.iter().flat_map(|document| document.tags()).collect();
    let code = suspect_code(&scene);
    let styles = suspect_styles(&scene);
    let mut found = Findings::new(&scene);
    for rule in FAMILIES.iter().copied().flatten() {
        found.rule = rule.name();
        let computes = arithmetic::RULES.iter().any(|other| other.name() == rule.name());
        found.relevance = if computes && !scene.expects_a_number() { 0.6 } else { 1.0 };
        match rule {
            Rule::Scene(_, apply) => _ = apply(&mut found),
            Rule::Tag(_, apply) => tags.iter().for_each(|tag| _ = apply(*tag, &mut found)),
            Rule::Code(_, apply) => code.iter().for_each(|node| _ = apply(*node, &mut found)),
            Rule::Style(_, apply) => styles.iter().for_each(|node| _ = apply(*node, &mut found)),
        }
    }
    found.ranked()
}

/// The nodes of the suspect files, or of their most suspect lines if there are too many.
fn suspect_code<'a>(scene: &Scene<'a>) -> Vec<Node<'a>> {
    let mut code: Vec<Node> = scene.suspects.iter().flat_map(|document| document.code()).collect();
    if code.len() > MAX_NODES {
        let mut heats = HashMap::new();
        code.sort_by_cached_key(|node| {
            let start = node.span().slice(0..0);
            let heat = heats.entry((start.path(), start.line_number())).or_insert_with(|| scene.heat(start.lines()));
            Reverse((*heat * 1000.0) as u32)
        });
        code.truncate(MAX_NODES);
    }
    code
}

/// The nodes of the suspect style sheets. Of long ones, only the rules that name an element that a step failed on.
fn suspect_styles<'a>(scene: &Scene<'a>) -> Vec<Node<'a>> {
    let (short, long): (Vec<&Document>, Vec<&Document>) =
        scene.suspects.iter().copied().partition(|it| it.text().len() < MAX_SHEET_BYTES);
    let failed_on = scene
        .symptoms
        .iter()
        .flat_map(|it| it.failure.obstacle.iter().chain(it.result.steps.last().and_then(|step| step.element.as_ref())));
    let values = failed_on.flat_map(|element| ["id", "class"].map(|name| element.attributes.get(name))).flatten();
    let names: Vec<&str> = values.flat_map(|value| value.split_whitespace()).collect();
    let names_it = |rule: &Node| {
        let selectors = rule.text().split('{').next().unwrap_or_default();
        rule.kind == "rule_set" && hooks(selectors).iter().any(|hook| names.contains(hook))
    };
    let rules = long.into_iter().flat_map(Document::styles).filter(names_it).flat_map(Node::descendants);
    short.into_iter().flat_map(Document::styles).chain(rules).take(MAX_NODES).collect()
}

/// The best few of some scored alternatives, each scoring less than the one before even where they tie.
fn best_few<T>(count: usize, scored: impl IntoIterator<Item = (T, f64)>) -> Vec<(T, f64)> {
    let mut scored: Vec<(T, f64)> = scored.into_iter().filter(|(_, score)| *score > 0.0).collect();
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    let fading = std::iter::successors(Some(1.0), |factor| Some(factor * 0.75));
    scored.into_iter().take(count).zip(fading).map(|((item, score), factor)| (item, score * factor)).collect()
}
