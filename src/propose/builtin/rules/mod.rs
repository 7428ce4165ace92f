//! Runs the rules, and holds the functions of those that are more than patterns.
//!
//! Each module goes with the file of its name in the repository's `rules` folder, which says what each rule is for.

/// Lists a module's rule functions by what each is called with. `a_rule` is the function of the rule `a-rule`.
macro_rules! functions {
    ($($kind:ident: $($name:ident),+;)*) => {
        pub const FUNCTIONS: &[(&str, Function)] = &[$($((stringify!($name), functions!(@ $kind $name)),)+)*];
    };
    (@ Project $name:ident) => { Function::Project(|facts| $name(facts).into_offers()) };
    (@ $kind:ident $name:ident) => { Function::$kind(|subject, facts| $name(subject, facts).into_offers()) };
}

mod arithmetic;
mod attributes;
mod backend;
mod calls;
mod conditions;
mod conversions;
mod events;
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
use std::sync::LazyLock;

use super::candidate::{self, Candidate};
use super::catalogue::Family;
use super::facts::Facts;
use super::knowledge::sheets::{element_hooks, hooks};
use super::offer::Offer;
use crate::data::config::Config;
use crate::diagnose::Observations;
use crate::source::reading::{Document, Node, Tag};

/// What most rules need.
mod prelude {
    pub(super) use super::Function;
    pub(super) use crate::data::evidence::FailureKind;
    pub(super) use crate::data::journey::Action;
    pub(super) use crate::propose::builtin::facts::{Facts, Touch};
    pub(super) use crate::propose::builtin::knowledge::blocks::at_end;
    pub(super) use crate::propose::builtin::knowledge::roles::{arithmetic, is_data, operator_of};
    pub(super) use crate::propose::builtin::knowledge::scopes::{Origin, is_variable_read};
    pub(super) use crate::propose::builtin::knowledge::shapes::read_of;
    pub(super) use crate::propose::builtin::knowledge::vocabulary::Space;
    pub(super) use crate::propose::builtin::knowledge::{guards, platform};
    pub(super) use crate::propose::builtin::offer::Grounds::{Browser, Guess, Source};
    pub(super) use crate::propose::builtin::offer::{Grounds, IntoOffers, Offer, best_few, nearest};
    pub(super) use crate::propose::builtin::rewrite::{
        Rewritable, Rewrite, add_attribute, extend_attribute, set_attribute,
    };
    pub(super) use crate::source::reading::words::{self, brief, has_word, likeness, share_a_word};
    pub(super) use crate::source::reading::{Node, Span, Tag};
}

/// A rule's function is called once, or for each suspect tag, node of code or node of a style sheet.
pub enum Function {
    Project(fn(&Facts) -> Vec<Offer>),
    Tag(for<'a> fn(Tag<'a>, &Facts<'a>) -> Vec<Offer>),
    Code(for<'a> fn(Node<'a>, &Facts<'a>) -> Vec<Offer>),
    Style(for<'a> fn(Node<'a>, &Facts<'a>) -> Vec<Offer>),
}

type Functions = &'static [(&'static str, Function)];

const MAX_NODES: usize = 6000;
const MAX_SHEET_BYTES: usize = 20_000;

macro_rules! families {
    ($($name:ident),+) => {
        [$((include_str!(concat!("../../../../rules/", stringify!($name), ".toml")), $name::FUNCTIONS)),+]
    };
}

/// Of two offers that score alike, the earlier family's is tried first.
pub static FAMILIES: LazyLock<[(Family, Functions); 22]> = LazyLock::new(|| {
    let families = families! {
        paths, links, forms, fields, attributes, visibility, selectors, names, variables, conditions, arithmetic,
        literals, twins, conversions, failures, calls, events, state, statements, frameworks, backend, wording
    };
    families.map(|(text, functions)| (toml::from_str(text).expect("the rules' files are valid"), functions))
});

pub fn function_of(rule: &str, functions: Functions) -> Option<&'static Function> {
    functions.iter().find(|(name, _)| name.replace('_', "-") == rule).map(|(_, function)| function)
}

/// Every edit that a rule suggests for these results, best first. No rule is asked once the time is up.
pub fn candidates(config: &Config, observations: &Observations, has_time: impl Fn() -> bool) -> Vec<Candidate> {
    let facts = Facts::new(config, observations, &has_time);
    let tags: Vec<Tag> = facts.suspects.iter().flat_map(|document| document.tags()).collect();
    let (code, styles) = (suspect_code(&facts), suspect_styles(&facts));
    let mut candidates = Vec::new();
    for (family, functions) in FAMILIES.iter() {
        let relevance = if family.changes_numbers && !facts.expects_a_number() { 0.6 } else { 1.0 };
        for rule in family.rules.iter().take_while(|_| has_time()) {
            let by_rows = in_time(&code, &has_time).flat_map(|node| rule.offers_by_rows(*node, &facts));
            let by_function = match function_of(&rule.name, functions) {
                Some(Function::Project(offers)) => offers(&facts),
                Some(Function::Tag(offers)) => in_time(&tags, &has_time).flat_map(|tag| offers(*tag, &facts)).collect(),
                Some(Function::Code(offers)) => {
                    in_time(&code, &has_time).flat_map(|node| offers(*node, &facts)).collect()
                }
                Some(Function::Style(offers)) => {
                    in_time(&styles, &has_time).flat_map(|node| offers(*node, &facts)).collect()
                }
                None => Vec::new(),
            };
            for Offer { grounds, weight, rewrite, why } in by_rows.chain(by_function) {
                candidates.push(Candidate { rule: &rule.name, rewrite, why, grounds, score: weight * relevance });
            }
        }
    }
    candidate::ranked(candidates, &facts)
}

fn in_time<'a, T>(all: &'a [T], has_time: &impl Fn() -> bool) -> impl Iterator<Item = &'a T> {
    all.iter().take_while(move |_| has_time())
}

/// The nodes of the suspect files, or of their most suspect lines if there are too many.
fn suspect_code<'a>(facts: &Facts<'a>) -> Vec<Node<'a>> {
    let mut code: Vec<Node> = facts.suspects.iter().flat_map(|document| document.code()).collect();
    if code.len() > MAX_NODES {
        let mut by_line = HashMap::new();
        code.sort_by_cached_key(|node| {
            let start = node.span().slice(0..0);
            let suspicion =
                by_line.entry((start.path(), start.line_number())).or_insert_with(|| facts.suspicion_at(start.lines()));
            Reverse((*suspicion * 1000.0) as u32)
        });
        code.truncate(MAX_NODES);
    }
    code
}

/// The nodes of the suspect style sheets. Of long ones, only the rules that name an element that a step failed on.
fn suspect_styles<'a>(facts: &Facts<'a>) -> Vec<Node<'a>> {
    let (short, long): (Vec<&Document>, Vec<&Document>) =
        facts.suspects.iter().copied().partition(|it| it.text().len() < MAX_SHEET_BYTES);
    let failed_on = facts
        .symptoms
        .iter()
        .flat_map(|it| it.failure.obstacle.iter().chain(it.result.steps.last().and_then(|step| step.element.as_ref())));
    let names: Vec<&str> = failed_on.flat_map(element_hooks).collect();
    let names_it = |rule: &Node| {
        let selectors = rule.text().split('{').next().unwrap_or_default();
        rule.kind == "rule_set" && hooks(selectors).iter().any(|hook| names.contains(hook))
    };
    let rules = long.into_iter().flat_map(Document::styles).filter(names_it).flat_map(Node::descendants);
    short.into_iter().flat_map(Document::styles).chain(rules).take(MAX_NODES).collect()
}
