//! Two places that should agree on a name, and do not.

use super::links::suits;
use super::prelude::*;
use crate::propose::builtin::knowledge::shapes::{Holder, Shape, Shapes};
use crate::propose::builtin::knowledge::vocabulary::Entry;

functions! {
    Project: unmatched_name, mismatched_keys, other_name;
    Code: selector_sign;
}

fn unmatched_name(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for ((space, name), entry) in facts.vocabulary.entries.iter().take_while(|_| (facts.has_time)()) {
        let is_use = entry.given.is_empty();
        let places = if is_use { &entry.used } else { &entry.given };
        let is_suspect = places.iter().any(|place| facts.suspicion_at(*place) > 0.0);
        if is_alone(*space, name, entry) && is_suspect && !(is_use && in_library(facts, name)) {
            offers.extend(LoneName { space: *space, name, places, is_use }.offers(facts));
        }
    }
    offers
}

/// A name that is only used, or only given.
struct LoneName<'a> {
    space: Space,
    name: &'a str,
    places: &'a [Span<'a>],
    is_use: bool,
}

impl LoneName<'_> {
    fn offers(&self, facts: &Facts) -> Vec<Offer> {
        let LoneName { space, name, places, is_use } = *self;
        let missed = facts.misses(name);
        let could_be_a_slip = missed || (is_use && name.len() > 4 && places.len() < 3);
        let slip = platform::meant_by(space.platform_list(), name).filter(|_| could_be_a_slip).map(|it| (it, 0.85));
        nearest(3, self.partners(facts).into_iter().chain(slip), |other, weight| {
            let why = match is_use {
                true => format!("The {} `{name}` is used, but what exists is `{other}`.", space.noun()),
                false => format!("The {} is given as `{name}`, but used as `{other}`.", space.noun()),
            };
            let grounds = if missed { Browser } else { Source.only_if(weight > 0.25) };
            // Of two lone names, the one that is written less often is the slip.
            let doubt = if places.len() > 1 { 0.45 } else { 0.7 };
            let is_rarer = facts.mentions(name).count() <= facts.mentions(other).count();
            let weight = if is_rarer { weight } else { weight * doubt };
            let offer = |place: &Span| grounds.offer(weight, rename(*place, &space.spell(other, *place)), &why);
            places.iter().take(6).map(offer).collect::<Vec<_>>()
        })
    }

    /// The other names of its kind, each with how likely this one was meant to be it.
    fn partners<'f>(&self, facts: &'f Facts) -> Vec<(&'f str, f64)> {
        let LoneName { space, name, places, is_use } = *self;
        // A page that prints a missing value shows that some field really has no partner.
        let shows_hole =
            facts.symptoms.iter().any(|it| pattern!(r"\b(undefined|NaN)\b").is_match(&it.result.page_text));
        let is_missed = facts.misses(name) || (shows_hole && space == Space::Field);
        // Lone classes, fields and values are common, so there the names must be alike.
        let may_be_harmless = matches!(space, Space::Class | Space::Field | Space::Value) && !is_missed;
        let partner = |(other, entry): (&'f str, &Entry)| {
            let counterparts = if is_use { &entry.given } else { &entry.used };
            let near = counterparts.iter().take(8).map(|place| facts.suspicion_at(*place)).reduce(f64::max);
            let (alike, both_alone) = (likeness(name, other), near.is_some() && is_alone(space, other, entry));
            let fit = match (both_alone, may_be_harmless) {
                (true, false) => 0.5 + 0.5 * alike,
                (true, true) if alike > 0.3 => 0.2 + 0.7 * alike,
                (true, true) if space == Space::Value => 0.03,
                (true, true) => 0.1,
                (false, false) if is_use => 0.2 + 0.7 * alike,
                (false, _) if alike <= 0.55 => 0.0,
                (false, _) if is_use => 0.8 * alike,
                (false, _) if space == Space::Value => 0.3 * alike,
                (false, _) => 0.5 * alike,
            };
            let is_common = entry.given.len() + entry.used.len() > 2 * places.len();
            (other, fit * near.map_or(0.6 * f64::from(is_common), |near| 0.7 + 0.3 * near))
        };
        facts.vocabulary.space(space).filter(|(other, _)| *other != name).map(partner).collect()
    }
}

fn is_alone(space: Space, name: &str, entry: &Entry) -> bool {
    (entry.given.is_empty() || entry.used.is_empty()) && !platform::has(space.platform_list(), name)
}

fn in_library(facts: &Facts, name: &str) -> bool {
    facts.libraries.iter().any(|library| library.may_hold(name) && !library.mentions(name).is_empty())
        && !facts.misses(name)
}

/// A shorthand property is also a variable, which keeps its name.
fn rename(key: Span, name: &str) -> Rewrite {
    let shorthand = key.document.node_at(key).is_some_and(|node| node.kind.starts_with("shorthand_property"));
    key.becomes(if shorthand { format!("{name}: {key}") } else { name.to_owned() })
}

fn mismatched_keys(facts: &Facts) -> Vec<Offer> {
    let Shapes { sent, expected } = Shapes::new(&facts.related);
    let is_suspect =
        |shape: &&Shape| shape.keys.iter().any(|key| key.document.editable && facts.suspicion_at(*key) > 0.1);
    let mut offers = Vec::new();
    for reader in expected.iter().filter(is_suspect).take_while(|_| (facts.has_time)()) {
        offers.extend(closest(&sent, |it| it.overlap(reader)).flat_map(|sender| reconcile(sender, reader, facts)));
    }
    for sender in sent.iter().filter(is_suspect).take_while(|_| (facts.has_time)()) {
        offers.extend(closest(&expected, |it| sender.overlap(it)).flat_map(|reader| reconcile(sender, reader, facts)));
    }
    offers
}

fn closest<'s, 'a>(shapes: &'s [Shape<'a>], overlap: impl Fn(&Shape) -> usize) -> impl Iterator<Item = &'s Shape<'a>> {
    let most = shapes.iter().map(&overlap).max().unwrap_or(0).max(1);
    shapes.iter().filter(move |shape| overlap(shape) == most).take(4)
}

/// The ways to give a reader the keys that it lacks: a spare key renamed at either end, or a new one.
fn reconcile(sender: &Shape, reader: &Shape, facts: &Facts) -> Vec<Offer> {
    let missing: Vec<&str> = reader.names().into_iter().filter(|name| !sender.has(name)).collect();
    let spare: Vec<&str> = sender.names().into_iter().filter(|name| !reader.has(name)).collect();
    let shared = sender.overlap(reader);
    let certainty = shared as f64 / (shared + missing.len()) as f64;
    let entry = |name: &str| facts.vocabulary.get(Space::Field, name);
    let count = |name: &str| entry(name).map_or(0, |entry| entry.given.len() + entry.used.len());
    let mut offers = Vec::new();
    for wanted in missing.iter().filter(|_| missing.len() <= shared) {
        let never_given = !facts.vocabulary.is_given(Space::Field, wanted);
        let fit = |name: &str| {
            let never_used = entry(name).is_none_or(|entry| entry.used.is_empty());
            // A field's id and a record's value can each tell which key was meant.
            let has_id = |key: &Span| key.text() == name && key.lines().text().contains(&format!("id=\"{wanted}\""));
            let told = sender.keys.iter().any(has_id) || facts.has_sought_value(name);
            let alone = 0.2 * f64::from(never_given) + 0.2 * f64::from(never_used);
            (0.35 + alone + 0.6 * f64::from(told) + 0.5 * likeness(name, wanted)).min(1.2)
        };
        let expects = format!("{} expects `{wanted}`", reader.keys[0].path());
        for (name, fit) in best_few(3, spare.iter().map(|name| (*name, fit(name)))) {
            let why = format!("{expects}, where {} has `{name}`.", sender.keys[0].path());
            for (shape, old, new) in [(reader, *wanted, name), (sender, name, *wanted)] {
                let rewrite = shape.keys.iter().filter(|key| key.text() == old).map(|key| rename(*key, new)).collect();
                let weight = certainty * fit * if count(old) <= count(new) { 1.0 } else { 0.6 };
                offers.push(Source.only_if(shared > 1 || fit > 0.6).offer(weight, rewrite, &why));
            }
        }
        let why = format!("{expects}, which is not passed.");
        offers.extend(supply(facts, sender, wanted).map(|rewrite| Source.offer(0.7 * certainty, rewrite, why)));
    }
    offers
}

/// Adds the key to the sender, if a variable of that name or a field without a name is at hand.
fn supply(facts: &Facts, sender: &Shape, key: &str) -> Option<Rewrite> {
    match sender.holder {
        Holder::Tag(form) if form.is("form") => {
            let nameless = form.descendants().filter(|field| field.is_field() && !field.has("name"));
            let fit = |field: &Tag| likeness(field.value("id").unwrap_or_default(), key);
            Some(set_attribute(nameless.max_by(|one, other| fit(one).total_cmp(&fit(other)))?, "name", key))
        }
        Holder::Tag(component) => {
            facts.scopes.resolve(key, component.open()).map(|_| add_attribute(component, &format!("{key}={{{key}}}")))
        }
        Holder::Code(list) => {
            facts.scopes.resolve(key, list.span())?;
            Some(list.children().last()?.followed_by(match list.kind {
                "object" => format!(", {key}"),
                "dictionary" => format!(", \"{key}\": {key}"),
                _ => format!(", {key}={key}"),
            }))
        }
        Holder::Template(_) | Holder::Other => None,
    }
}

fn other_name(facts: &Facts) -> Vec<Offer> {
    let is_suspect = |place: &&Span| !place.document.is_style_sheet() && facts.suspicion_at(**place) > 0.25;
    let mut offers = Vec::new();
    for space in [Space::Id, Space::Endpoint, Space::Storage, Space::Data, Space::Event] {
        // A framework gives routes of its own.
        let existing =
            || facts.vocabulary.space(space).filter(|(_, it)| !it.given.is_empty() || space == Space::Endpoint);
        let uses =
            existing().flat_map(|(name, entry)| entry.used.iter().filter(is_suspect).map(move |at| (name, entry, *at)));
        for (name, entry, place) in uses.into_iter().take_while(|_| (facts.has_time)()) {
            let tag = place.document.tags().filter(|tag| tag.open().contains(place)).last();
            let clicks = || facts.touches.iter().filter(|touch| touch.is_click());
            let touch = tag.and_then(|tag| clicks().find(|it| it.tag == tag || it.tag.form() == Some(tag)));
            let written = || tag.map(Tag::label).filter(|label| label.len() < 60).unwrap_or_default();
            let label = touch.map_or_else(written, |touch| touch.label().to_owned());
            let by_label = words::split(&label).concat();
            if space == Space::Endpoint && touch.is_some() && (0.2..1.0).contains(&likeness(&by_label, name)) {
                let why = format!("\"{label}\" leads to `{name}` instead of `{by_label}`.");
                offers.push(Source.offer(0.4, place.becomes(&by_label), why));
            }
            let scored = existing().filter(|(other, _)| *other != name).map(|(other, its)| {
                let unused = its.used.iter().all(|used| used.document.is_style_sheet()) && entry.used.len() > 1;
                let named = (suits(&label, other) - suits(&label, name)).max(0.0);
                let near = its.given.first().map_or(0.0, |given| facts.suspicion_at(*given));
                let by_words = 0.04 + 0.1 * likeness(name, other) + 0.5 * named;
                (other, by_words + (0.1 + 0.3 * near) * f64::from(unused) + 0.06 * near)
            });
            offers.extend(nearest(3, scored, |other, weight| {
                let why = format!("The {} `{name}` is used where `{other}` belongs.", space.noun());
                Source.only_if(weight > 0.35).offer(weight, place.becomes(space.spell(other, place)), why)
            }));
        }
    }
    offers
}

fn selector_sign(node: Node, facts: &Facts) -> Option<Offer> {
    let call = node.call()?;
    let selector = call.string(0).filter(|text| pattern!(r"^[#.]?[\w-]+$").is_match(text.text()))?;
    let name = selector.text().trim_start_matches(['#', '.']);
    let takes_bare_name =
        call.is(&["getElementById", "getElementsByClassName", "addClass", "removeClass", "toggleClass", "hasClass"])
            || call.callee.text().contains("classList.");
    let takes_selector = call.is(&["querySelector", "querySelectorAll", "closest", "matches", "$", "find", "qs"]);
    let is_id_lookup = facts.vocabulary.get(Space::Id, name).is_some_and(|entry| entry.used.contains(&selector));
    let is_rightly_bare = selector.text() == name && (platform::has("elements", name) || is_id_lookup);
    let sign = match (facts.vocabulary.is_given(Space::Id, name), facts.vocabulary.is_given(Space::Class, name)) {
        _ if takes_bare_name => "",
        _ if !takes_selector || is_rightly_bare => return None,
        (true, false) => "#",
        (false, true) => ".",
        _ => return None,
    };
    let why = format!("`{selector}` is the wrong kind of selector for `{name}`.");
    Some(Source.offer(0.9, selector.becomes(format!("{sign}{name}")), why))
}
