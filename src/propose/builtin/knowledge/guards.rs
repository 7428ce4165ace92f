//! Tells a condition that is wrong from one that rightly turns a journey away.
//!
//! When an account is switched off or a product is sold out, the journey fails at a condition, and inverting that
//! condition turns it green. That is never a repair.

use serde_json::Value;

use super::shapes::read_of;
use crate::data::journey::Action;
use crate::diagnose::symptom::{Symptom, locator_texts};
use crate::propose::builtin::facts::Facts;
use crate::propose::builtin::offer::{Grounds, Offer};
use crate::propose::builtin::rewrite::Rewrite;
use crate::source::reading::Node;
use crate::source::reading::words::{brief, has_word};

#[rustfmt::skip]
const ACCESS: &[&str] = &[
    "password", "digest", "csrf", "token", "secret", "auth", "authenticated", "authorized", "permission", "admin",
    "role", "owner", "author", "login", "logged", "signin", "session", "credential", "pin", "staff", "superuser",
];
#[rustfmt::skip]
const GOOD: &[&str] = &[
    "valid", "ok", "active", "enabled", "available", "allowed", "authenticated", "authorized", "check", "verify",
    "compare", "success", "confirm", "confirmed", "published", "stock", "approved", "user", "logged", "can", "may",
    "permitted",
];
#[rustfmt::skip]
const BAD: &[&str] = &[
    "error", "err", "invalid", "expired", "disabled", "empty", "missing", "locked", "banned", "failed", "sold",
    "blocked", "denied", "full", "suspended", "inactive", "unavailable", "archived", "closed", "nan",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reading {
    /// It turns away what its own words call good, or lets in what they call bad.
    Backwards,
    Sound,
    Unknown,
}

/// Offers an edit that turns a test around, unless the test is right as it stands.
pub fn inversion(facts: &Facts, test: Node, weight: f64, rewrite: Rewrite) -> Option<Offer> {
    let why = format!("The test `{}` is the wrong way round.", brief(test.text()));
    match reading(facts, test) {
        Reading::Backwards => Some(Grounds::Source.offer(0.8, rewrite, why)),
        Reading::Unknown => Some(Grounds::Guess.offer(weight, rewrite, why)),
        Reading::Sound => None,
    }
}

/// Whether a test guards access, reads as it should, or tests data that is the likelier culprit.
pub fn is_sound(facts: &Facts, test: Node) -> bool {
    reading(facts, test) == Reading::Sound
}

/// Whether a value is what an access check or a sound test returns.
pub fn is_verdict(facts: &Facts, value: Node) -> bool {
    let mut tests = value.ancestors().skip(1).take(2).filter_map(|outer| outer.field("condition"));
    value.parent_is(&["return_statement"])
        && (guards_access(value) || tests.any(|test| is_sound(facts, test.unbracketed())))
}

/// Whether exchanging this `and` for `or`, or the other way round, would let a sound test be passed over.
pub fn needs_connective(facts: &Facts, node: Node) -> bool {
    let Some((left, operator, right)) = node.binary() else { return false };
    let leads_to_refusal = node.ancestors().find_map(|outer| outer.field("consequence")).is_some_and(refuses);
    let loosens = if matches!(operator.text(), "&&" | "and") { !leads_to_refusal } else { leads_to_refusal };
    loosens && (is_sound(facts, left) || is_sound(facts, right))
}

/// How the condition that a node is part of reads.
fn reading<'a>(facts: &Facts<'a>, node: Node<'a>) -> Reading {
    let (test, negations) = whole_test(node);
    let sense = sense(node) * negations;
    match (sense, outcome(test)) {
        (1, Outcome::Refuses) | (-1, Outcome::Admits) => Reading::Backwards,
        (1, _) | (-1, Outcome::Refuses) => Reading::Sound,
        _ if guards_access(node) || blames_data(facts, node) => Reading::Sound,
        _ => Reading::Unknown,
    }
}

/// Whether any change to this part of a condition could let in someone who should be kept out.
pub fn guards_access(node: Node) -> bool {
    let function = node.function().and_then(Node::function_name).map_or("", Node::text);
    let (test, _) = whole_test(node);
    let decides = test.fills("condition") || test.parent_is(&["return_statement"]) || test.fills("body");
    has_word(test.text(), ACCESS)
        || (decides
            && has_word(function, &["may", "can", "allowed", "authorize", "authenticate", "permission", "require"]))
}

/// The boolean expression around a node, and -1 if the node stands negated in it.
fn whole_test(node: Node) -> (Node, i8) {
    let (mut test, mut sign) = (node, 1);
    while let Some(outer) = test.parent() {
        if outer.negated().is_some() {
            sign = -sign;
        } else if outer.kind != "parenthesized_expression" && !is_connective(outer) {
            break;
        }
        test = outer;
    }
    (test, sign)
}

pub fn is_connective(node: Node) -> bool {
    node.binary().is_some_and(|(_, operator, _)| ["&&", "||", "and", "or"].contains(&operator.text()))
}

/// 1 if being true is good news by its own words, -1 if it is bad news, and else 0.
fn sense(node: Node) -> i8 {
    let node = node.unbracketed();
    if let Some(inner) = node.negated() {
        return -sense(inner);
    }
    let Some((left, operator, right)) = node.binary() else {
        let name = read_of(node).map(|(_, key)| key.text()).or(node.call().map(|call| call.name.text()));
        let name = name.or(node.member().map(|(_, property)| property.text())).unwrap_or(node.text());
        return if has_word(name, BAD) { -1 } else { i8::from(has_word(name, GOOD)) };
    };
    let nothing = ["None", "null", "undefined", "false", "False", "0"].contains(&right.text());
    let agreement = match operator.text() {
        "&&" | "||" | "and" | "or" => return (sense(left) + sense(right)).signum(),
        "==" | "===" | "is" => 1,
        "!=" | "!==" | "is not" => -1,
        "<=" if nothing => 1,
        ">" if nothing => -1,
        _ => 0,
    };
    if nothing { -agreement * sense(left) } else { agreement * i8::from(has_word(node.text(), ACCESS)) }
}

#[derive(PartialEq)]
enum Outcome {
    Refuses,
    Admits,
    Unclear,
}

/// What happens when the test holds.
fn outcome(test: Node) -> Outcome {
    let shown = pattern!(r"(?is)^\s*-?%\}[^%]{0,200}\b(edit|delete)\b");
    if test.binary().is_some() && has_word(test.text(), &["author", "owner"]) && shown.is_match(test.span().following())
    {
        return Outcome::Admits;
    }
    let Some(outer) = test.parent() else { return Outcome::Unclear };
    let refuses = |field| outer.field(field).filter(|_| test.fills("condition")).is_some_and(refuses);
    let selects = outer.is_passed_to(&["filter", "find"]) || outer.kind == "if_clause";
    match (refuses("consequence"), refuses("alternative")) {
        // "That name is already taken" rightly refuses what exists.
        (true, _)
            if outer
                .field("consequence")
                .is_some_and(|branch| has_word(branch.text(), &["already", "taken", "duplicate"])) =>
        {
            Outcome::Unclear
        }
        (true, false) => Outcome::Refuses,
        (false, true) if outer.field("alternative").is_some_and(|other| !other.text().contains("if")) => {
            Outcome::Admits
        }
        (false, false) if selects => Outcome::Admits,
        _ => Outcome::Unclear,
    }
}

/// Whether a short branch throws, reports an error, sends to the login page or just gives up.
fn refuses(branch: Node) -> bool {
    let refusal = pattern!(
        r#"(?i)\b(raise|throw|abort|40[0-9]|422|incorrect|wrong|invalid|forbidden)\b|error\w*\s*(=\s*f?["'`]\w|[(:])|redirect.*login|^\{?\s*(return( false| None)?|continue|\w+\.preventDefault\(\));?\s*\}?$"#
    );
    branch.text().lines().count() <= 4 && refusal.is_match(branch.text())
}

/// Whether the node reads a field of a data file that is a lone setting, or in which a record that the journey names
/// stands out from the others.
pub fn blames_data<'a>(facts: &Facts<'a>, node: Node<'a>) -> bool {
    let parts = node.descendants().flat_map(|part| facts.scopes.value_of(part).descendants().take(30));
    let fields: Vec<&str> = parts.filter_map(read_of).map(|(_, key)| key.text()).collect();
    let named: Vec<String> = facts.symptoms.iter().flat_map(subjects).collect();
    facts.data.iter().any(|data| fields.iter().any(|field| stands_out(data, field, &named)))
}

fn subjects(symptom: &Symptom) -> Vec<String> {
    let targets = symptom.actions.iter().filter_map(|action| action.target());
    let locators = targets.flat_map(|target| std::iter::successors(Some(target), |inner| inner.within.as_deref()));
    let addresses =
        symptom.actions.iter().filter_map(|a| if let Action::Goto(url) = a { Some(url.as_str()) } else { None });
    let texts = locators.flat_map(locator_texts).chain(symptom.inputs()).chain(symptom.sought_texts()).chain(addresses);
    texts.map(str::to_lowercase).collect()
}

fn stands_out(data: &Value, field: &str, subjects: &[String]) -> bool {
    let records: Vec<(&str, &Value)> = match data {
        Value::Array(items) => items.iter().map(|item| ("", item)).collect(),
        Value::Object(entries) => entries.iter().map(|(key, item)| (key.as_str(), item)).collect(),
        _ => return false,
    };
    let values: Vec<&Value> = records.iter().filter_map(|(_, record)| record.get(field)).collect();
    let is_named = |(key, record): &&(&str, &Value)| {
        let names = record.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(Value::as_str);
        let mut names = names.chain([*key]).filter(|name| name.len() > 2).map(str::to_lowercase);
        names.any(|name| subjects.iter().any(|subject| subject.contains(&name)))
    };
    let is_odd = |own: &Value| match own {
        Value::Number(number) => {
            let others = || values.iter().filter_map(|value| value.as_f64());
            others().all(|other| Some(other) >= number.as_f64()) || others().all(|other| Some(other) <= number.as_f64())
        }
        Value::String(text) if text.starts_with(|first: char| first.is_ascii_digit()) => true,
        _ => 2 * values.iter().filter(|value| **value == own).count() <= values.len() || *own == Value::Bool(false),
    };
    let odd_record =
        !values.is_empty() && records.iter().filter(is_named).any(|(_, record)| record.get(field).is_none_or(is_odd));
    let lone_setting =
        values.is_empty() && data.get(field).is_some_and(|value| !value.is_array() && !value.is_object());
    odd_record
        || lone_setting
        || (values.is_empty()
            && records.iter().any(|(_, inner)| stands_out(inner, field, subjects) && data.is_object()))
}
