//! Two places that should agree on a name, and do not.

use super::prelude::*;
use crate::propose::builtin::knowledge::shapes::{Holder, Shape, Shapes};
use crate::propose::builtin::knowledge::vocabulary::Entry;

pub const RULES: &[Rule] = &[
    Rule::Scene("unmatched-name", unmatched_name),
    Rule::Scene("mismatched-keys", mismatched_keys),
    Rule::Scene("other-name", other_name),
    Rule::Code("selector-sign", selector_sign),
];

/// A name is used that nothing gives, or given where nothing uses it, and the other side has one much like it or one
/// that is just as alone.
fn unmatched_name(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for ((space, name), entry) in &scene.vocabulary.entries {
        let is_use = entry.given.is_empty();
        let places = if is_use { &entry.used } else { &entry.given };
        let heat = places.iter().map(|place| scene.heat(*place)).fold(0.0, f64::max);
        if !is_alone(*space, name, entry) || heat == 0.0 || (is_use && in_library(scene, name)) {
            continue;
        }
        let missed = scene.misses(name);
        // A page that prints a missing value shows that some name really has no partner.
        let shows_hole =
            scene.symptoms.iter().any(|it| pattern!(r"\b(undefined|NaN)\b").is_match(&it.result.page_text));
        let partners = scene.vocabulary.space(*space).filter(|(other, _)| other != name).map(|(other, entry)| {
            let counterparts = if is_use { &entry.given } else { &entry.used };
            let near = counterparts.iter().take(8).map(|place| scene.heat(*place)).reduce(f64::max);
            let common = entry.given.len() + entry.used.len() > 2 * places.len();
            let fit = fit(
                *space,
                likeness(name, other),
                near.is_some() && is_alone(*space, other, entry),
                is_use,
                missed || (shows_hole && *space == Space::Field),
            );
            (other, fit * near.map_or(0.6 * f64::from(common), |near| 0.7 + 0.3 * near))
        });
        let could_be_a_slip = missed || (is_use && name.len() > 4 && places.len() < 3);
        let slip =
            platform::meant_by(space.platform_list(), name).filter(|_| could_be_a_slip).map(|meant| (meant, 0.85));
        for (other, prior) in best_few(3, partners.chain(slip)) {
            let noun = space.noun();
            let why = match is_use {
                true => format!("The {noun} `{name}` is used, but what exists is `{other}`."),
                false => format!("The {noun} is given as `{name}`, but used as `{other}`."),
            };
            let grounds = if missed {
                Grounds::Browser
            } else if prior > 0.25 {
                Grounds::Source
            } else {
                Grounds::Guess
            };
            // Of two lone names, the one that is written less often is the slip.
            let outnumbered = scene.mentions(other).count() >= scene.mentions(name).count();
            let share = if outnumbered {
                1.0
            } else if places.len() > 1 {
                0.45
            } else {
                0.7
            };
            for place in places.iter().take(6) {
                found.add(grounds, prior * share, rename(*place, &space.spell(other, *place)), &why);
            }
        }
    }
    None
}

fn is_alone(space: Space, name: &str, entry: &Entry) -> bool {
    (entry.given.is_empty() || entry.used.is_empty()) && !platform::has(space.platform_list(), name)
}

fn in_library(scene: &Scene, name: &str) -> bool {
    scene.libraries.iter().any(|library| library.may_hold(name) && !library.mentions(name).is_empty())
        && !scene.misses(name)
}

/// How likely a lone name was meant to be another. Lone classes, fields and values are common, so they must be alike.
fn fit(space: Space, likeness: f64, both_alone: bool, is_use: bool, missed: bool) -> f64 {
    let crowded = matches!(space, Space::Class | Space::Field | Space::Value) && !missed;
    match (both_alone, crowded) {
        (true, false) => 0.5 + 0.5 * likeness,
        (true, true) if likeness > 0.3 => 0.2 + 0.7 * likeness,
        (true, true) => {
            if space == Space::Value {
                0.03
            } else {
                0.1
            }
        }
        (false, false) if is_use => 0.2 + 0.7 * likeness,
        (false, _) if likeness > 0.55 => {
            likeness
                * if is_use {
                    0.8
                } else if space == Space::Value {
                    0.3
                } else {
                    0.5
                }
        }
        (false, _) => 0.0,
    }
}

/// A shorthand property is also a variable, which keeps its name.
fn rename(key: Span, name: &str) -> Rewrite {
    let shorthand = key.document.node_at(key).is_some_and(|node| node.kind.starts_with("shorthand_property"));
    key.becomes(if shorthand { format!("{name}: {key}") } else { name.to_owned() })
}

/// A form, a record or a call mostly agrees with what its reader expects, but one key is missing.
fn mismatched_keys(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let Shapes { sent, expected } = Shapes::new(&scene.related);
    let is_hot = |shape: &&Shape| shape.keys.iter().any(|key| key.document.editable && scene.heat(*key) > 0.1);
    for reader in expected.iter().filter(is_hot) {
        closest(&sent, |sender| sender.overlap(reader)).for_each(|sender| reconcile(sender, reader, found));
    }
    for sender in sent.iter().filter(is_hot) {
        closest(&expected, |reader| sender.overlap(reader)).for_each(|reader| reconcile(sender, reader, found));
    }
    None
}

fn closest<'s, 'a>(shapes: &'s [Shape<'a>], overlap: impl Fn(&Shape) -> usize) -> impl Iterator<Item = &'s Shape<'a>> {
    let most = shapes.iter().map(&overlap).max().unwrap_or(0).max(1);
    shapes.iter().filter(move |shape| overlap(shape) == most).take(4)
}

fn reconcile<'a>(sender: &Shape<'a>, reader: &Shape<'a>, found: &mut Findings<'a>) {
    let scene = found.scene;
    let missing: Vec<&str> = reader.names().into_iter().filter(|name| !sender.has(name)).collect();
    let spare: Vec<&str> = sender.names().into_iter().filter(|name| !reader.has(name)).collect();
    let shared = sender.overlap(reader);
    if missing.len() > shared {
        return;
    }
    let certainty = shared as f64 / (shared + missing.len()) as f64;
    let entry = |name: &str| scene.vocabulary.get(Space::Field, name);
    let count = |name: &str| entry(name).map_or(0, |entry| entry.given.len() + entry.used.len());
    for wanted in &missing {
        let never_given = entry(wanted).is_none_or(|entry| entry.given.is_empty());
        let fit = |name: &str| {
            let never_used = entry(name).is_none_or(|entry| entry.used.is_empty());
            // A field's id and a record's value can each tell which key was meant.
            let has_id = |key: &Span| key.text() == name && key.lines().text().contains(&format!("id=\"{wanted}\""));
            let told = sender.keys.iter().any(has_id) || scene.has_sought_value(name);
            let lonely = 0.2 * f64::from(never_given) + 0.2 * f64::from(never_used);
            (0.35 + lonely + 0.6 * f64::from(told) + 0.5 * likeness(name, wanted)).min(1.2)
        };
        for (name, fit) in best_few(3, spare.iter().map(|name| (*name, fit(name)))) {
            let why =
                format!("{} expects `{wanted}`, where {} has `{name}`.", reader.keys[0].path(), sender.keys[0].path());
            let grounds = if shared > 1 || fit > 0.6 { Grounds::Source } else { Grounds::Guess };
            for (shape, old, new) in [(reader, *wanted, name), (sender, name, *wanted)] {
                let rewrite = shape.keys.iter().filter(|key| key.text() == old).map(|key| rename(*key, new)).collect();
                found.add(grounds, certainty * fit * if count(old) <= count(new) { 1.0 } else { 0.6 }, rewrite, &why);
            }
        }
        if let Some(rewrite) = supply(scene, sender, wanted) {
            found.supported(
                0.7 * certainty,
                rewrite,
                format!("{} expects `{wanted}`, which is not passed.", reader.keys[0].path()),
            );
        }
    }
}

/// Adds the key to the sender, if a variable of that name or a field without a name is at hand.
fn supply(scene: &Scene, sender: &Shape, key: &str) -> Option<Rewrite> {
    match sender.holder {
        Holder::Tag(form) if form.is("form") => {
            let nameless = form.descendants().filter(|field| field.is_field() && !field.has("name"));
            let fit = |field: &Tag| likeness(field.value("id").unwrap_or_default(), key);
            Some(set_attribute(nameless.max_by(|one, other| fit(one).total_cmp(&fit(other)))?, "name", key))
        }
        Holder::Tag(component) => {
            scene.scopes.resolve(key, component.open()).map(|_| add_attribute(component, &format!("{key}={{{key}}}")))
        }
        Holder::Code(list) => {
            scene.scopes.resolve(key, list.span())?;
            Some(list.children().last()?.followed_by(match list.kind {
                "object" => format!(", {key}"),
                "dictionary" => format!(", \"{key}\": {key}"),
                _ => format!(", {key}={key}"),
            }))
        }
        Holder::Template(_) | Holder::Other => None,
    }
}

/// A suspect place uses a name that exists, but its neighbour was meant: most likely one that nothing else uses.
fn other_name(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for space in [Space::Id, Space::Endpoint, Space::Storage, Space::Data, Space::Event] {
        // A framework gives routes of its own.
        let exists = |entry: &Entry| !entry.given.is_empty() || space == Space::Endpoint;
        for (name, entry) in scene.vocabulary.space(space).filter(|(_, entry)| exists(entry)) {
            for place in
                entry.used.iter().filter(|place| !place.document.is_style_sheet() && scene.heat(**place) > 0.25)
            {
                let tag = place.document.tags().filter(|tag| tag.open().contains(*place)).last();
                let touch = scene
                    .touches
                    .iter()
                    .find(|it| it.is_click() && tag.is_some() && (Some(it.tag) == tag || it.tag.form() == tag));
                let written = || tag.map(Tag::label).filter(|label| label.len() < 60).unwrap_or_default();
                let label = touch.map_or_else(written, |touch| touch.label().to_owned());
                let by_label = words::split(&label).concat();
                if space == Space::Endpoint && touch.is_some() && (0.2..1.0).contains(&likeness(&by_label, name)) {
                    found.supported(
                        0.4,
                        place.becomes(&by_label),
                        format!("\"{label}\" leads to `{name}` instead of `{by_label}`."),
                    );
                }
                let others = scene.vocabulary.space(space).filter(|(other, e)| *other != name && exists(e));
                let scored = others.map(|(other, its)| {
                    let unused = its.used.iter().all(|used| used.document.is_style_sheet()) && entry.used.len() > 1;
                    let named = (super::links::suits(&label, other) - super::links::suits(&label, name)).max(0.0);
                    let near = its.given.first().map_or(0.0, |given| scene.heat(*given));
                    (
                        other,
                        0.04 + 0.1 * likeness(name, other)
                            + 0.5 * named
                            + (0.1 + 0.3 * near) * f64::from(unused)
                            + 0.06 * near,
                    )
                });
                for (other, prior) in best_few(3, scored) {
                    let grounds = if prior > 0.35 { Grounds::Source } else { Grounds::Guess };
                    let why = format!("The {} `{name}` is used where `{other}` belongs.", space.noun());
                    found.add(grounds, prior, place.becomes(space.spell(other, *place)), why);
                }
            }
        }
    }
    None
}

/// An id is looked up as a class or an element, or the other way round.
fn selector_sign<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node.call()?;
    let selector = call.string(0).filter(|text| pattern!(r"^[#.]?[\w-]+$").is_match(text.text()))?;
    let name = selector.text().trim_start_matches(['#', '.']);
    let given = |space| found.scene.vocabulary.get(space, name).is_some_and(|entry| !entry.given.is_empty());
    let bare =
        call.is(&["getElementById", "getElementsByClassName", "addClass", "removeClass", "toggleClass", "hasClass"])
            || call.callee.text().contains("classList.");
    let sign = match (given(Space::Id), given(Space::Class)) {
        _ if bare => "",
        _ if !call.is(&["querySelector", "querySelectorAll", "closest", "matches", "$", "find", "qs"]) => return None,
        _ if selector.text() == name
            && (platform::has("elements", name)
                || found.scene.vocabulary.get(Space::Id, name).is_some_and(|e| e.used.contains(&selector))) =>
        {
            return None;
        }
        (true, false) => "#",
        (false, true) => ".",
        _ => return None,
    };
    found.supported(
        0.9,
        selector.becomes(format!("{sign}{name}")),
        format!("`{selector}` is the wrong kind of selector for `{name}`."),
    );
    None
}
