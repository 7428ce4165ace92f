//! Attributes that are misspelt, missing, or keep an element from being used.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::diagnose::element_source::tags_of;

functions! {
    Project: blocking_attribute, missing_hook;
    Tag: misspelt_attribute, address_attribute, toggle_prefix, sibling_attribute, unclosed_element;
}

/// Words of the elements that report an outcome, and so are hidden until there is one.
const OUTCOMES: &[&str] =
    &["success", "error", "thanks", "confirmation", "result", "status", "alert", "empty", "done", "modal", "dialog"];

fn misspelt_attribute(tag: Tag, _: &Facts) -> Vec<Offer> {
    let is_html = platform::has("elements", &tag.name().text().to_lowercase());
    let respell = |written: Span, meant: &str| {
        Source.offer(0.85, written.becomes(meant), format!("`{written}` is a misspelling of `{meant}`."))
    };
    let mut offers = Vec::new();
    for attribute in tag.attributes().filter(|_| is_html) {
        let (name, is_jsx) = (attribute.name.text(), tag.document.is_jsx());
        let in_react = platform::meant_by("react-attributes", name).filter(|_| is_jsx);
        let in_html =
            || platform::meant_by("attributes", &name.to_lowercase()).filter(|_| !name.starts_with([':', '@']));
        let meant = in_react.or_else(in_html).filter(|meant| is_jsx || !tag.has(meant));
        offers.extend(meant.map(|meant| respell(attribute.name, meant)));
        if attribute.is_fixed() && matches!(name, "type" | "rel" | "method" | "enctype") {
            let meant = platform::meant_by("attribute-values", attribute.value.text());
            offers.extend(meant.map(|meant| respell(attribute.value, meant)));
        }
    }
    offers
}

fn address_attribute(tag: Tag, _: &Facts) -> Option<Offer> {
    let right = match tag.name().text() {
        "a" | "link" => "href",
        "script" | "img" | "iframe" => "src",
        "form" => "action",
        _ => return None,
    };
    let Some(address) = tag.attribute(right) else {
        let wrong = ["href", "src", "url"].iter().find_map(|name| tag.attribute(name))?;
        let why = format!("<{}> takes its address in `{right}`.", tag.name());
        return Some(Source.offer(0.9, wrong.name.becomes(right), why));
    };
    let is_linked = tag.value("rel").is_some_and(|rel| has_word(rel, &["stylesheet", "preload"]));
    (tag.is("link") && address.value.text().contains(".css") && !is_linked)
        .then(|| Source.offer(0.9, set_attribute(tag, "rel", "stylesheet"), "The style sheet is not linked as one."))
}

fn toggle_prefix(tag: Tag, facts: &Facts) -> Option<Offer> {
    let touch = facts.touches.iter().find(|touch| touch.tag == tag || touch.tag.parent() == Some(tag))?;
    let prefix = pattern!(r"^(data-(?:bs-)?)(?:toggle|target|dismiss|slide)");
    let prefixes: Vec<Span> = tag.attributes().flat_map(|it| it.name.captures(prefix)).collect();
    let other = if prefixes.iter().any(|prefix| prefix.text() == "data-") { "data-bs-" } else { "data-" };
    let is_usual = facts.project.documents().any(|it| it.text().contains(&format!("{other}toggle")));
    let (grounds, weight) = if is_usual { (Source, 0.85) } else { (Guess, 0.3) };
    let why = format!("The page's Bootstrap reads attributes that begin with `{other}`.");
    Some(grounds.offer(touch.weight * weight, prefixes.iter().map(|it| it.becomes(other)).collect(), why))
}

fn blocking_attribute(facts: &Facts) -> Vec<Offer> {
    let failures = facts.symptoms.iter().map(|symptom| symptom.failure);
    let blocked = failures.filter(|failure| matches!(failure.kind, FailureKind::Hidden | FailureKind::Covered));
    let obstacles = blocked.flat_map(|it| &it.obstacle).flat_map(|it| tags_of(facts.project, it)).map(|(tag, _)| tag);
    let failed_on = facts.touches.iter().filter(|touch| touch.step == touch.symptom.failure.step).map(|it| it.tag);
    let wrappers = failed_on.clone().flat_map(Tag::ancestors).filter(|tag| tag.is("fieldset") || tag.has("inert"));
    let fields = facts.touches.iter().filter_map(|touch| touch.tag.form()).flat_map(Tag::descendants);
    let unsent = fields.filter(|tag| tag.is("input") && tag.has("disabled") && tag.has("value"));
    let mut offers = Vec::new();
    for tag in obstacles.chain(failed_on).chain(wrappers).chain(unsent).filter(|tag| !is_blocked_for_now(*tag, facts)) {
        for block in blocking_parts(tag) {
            let why = format!("`{block}` keeps the <{}> from being used, and no script takes it away.", tag.name());
            offers.push(Source.offer(0.7, block.removed(), why));
        }
    }
    offers
}

/// Whether something is meant to unblock the element, in which case the fault lies there.
fn is_blocked_for_now(tag: Tag, facts: &Facts) -> bool {
    let hooks: Vec<&str> = tag.hooks().chain(tag.value("name")).collect();
    let toggles = pattern!(
        r"hidden|disabled|readOnly|classList|className|Class\(|\.style\b|\.(show|toggle|fade|slide|modal)\w*\(|Attribute\("
    );
    let controls = |other: Tag, id: &str| {
        let mut data = other.attributes().filter(|it| it.name.text().starts_with("data-"));
        other.value("aria-controls") == Some(id) || data.any(|it| it.value.text().trim_start_matches('#') == id)
    };
    facts.is_scripted(&hooks, toggles)
        || facts.is_scripted(&[tag.name().text()], pattern!(r"\.(hidden|disabled|readOnly) ="))
        || tag.value("id").is_some_and(|id| facts.tags().any(|other| controls(other, id)))
        || hooks.iter().copied().chain(tag.value("role")).any(|name| has_word(name, OUTCOMES))
}

/// The attributes, styles and classes that hide or disable an element whatever its state.
fn blocking_parts(tag: Tag) -> Vec<Span> {
    let attributes = ["hidden", "disabled", "readonly", "inert", "aria-hidden"].map(|name| tag.attribute(name));
    let fixed =
        attributes.into_iter().flatten().filter(|it| !it.is_code() && !it.whole.preceding().trim_end().ends_with("%}"));
    let mut parts: Vec<Span> = fixed.map(|it| it.whole).collect();
    if let Some(style) = tag.attribute("style") {
        parts.extend(style.value.captures(pattern!(r"(?:display: *none|visibility: *hidden|pointer-events: *none);?")));
    }
    if let Some(class) = tag.attribute("class").filter(|it| it.is_fixed()) {
        parts.extend(class.value.captures(pattern!(r"(?:^| )((?:is-)?hidden|hide|d-none|invisible|disabled)(?: |$)")));
    }
    parts
}

fn missing_hook(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (space, attribute) in [(Space::Id, "id"), (Space::Class, "class")] {
        for name in facts.vocabulary.undefined(space).filter(|name| facts.misses(name)) {
            let fit = |tag: Tag| {
                let content = tag.content().text();
                let named =
                    share_a_word(tag.open().text(), name) || (content.len() < 40 && share_a_word(&tag.label(), name));
                let is_slot = content.trim().is_empty()
                    && matches!(tag.name().text(), "div" | "span" | "p" | "ul" | "ol" | "tbody");
                0.35 * f64::from(named) + 0.25 * f64::from(facts.touch(tag).is_some()) + 0.2 * f64::from(is_slot)
            };
            let free = facts.tags().filter(|tag| tag.document.editable && (space == Space::Class || !tag.has("id")));
            let why = format!("The script looks for the {attribute} `{name}`, which no element has.");
            let offer = |tag, weight| Source.offer(weight, extend_attribute(tag, attribute, name), &why);
            offers.extend(nearest(3, free.map(|tag| (tag, fit(tag))), offer));
        }
    }
    offers
}

fn sibling_attribute(tag: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let touch = facts.touch(tag).filter(|touch| touch.action().is_some_and(Action::acts))?;
    let has_class = |tag: Tag, class: &str| tag.classes().any(|own| own == class);
    let is_sibling = |other: &Tag| other.classes().any(|class| has_class(tag, class)) || other.parent() == tag.parent();
    let siblings: Vec<Tag> =
        facts.tags().filter(|it| *it != tag && it.is(tag.name().text()) && is_sibling(it)).collect();
    let share =
        |has: &dyn Fn(Tag) -> bool| siblings.iter().filter(|it| has(**it)).count() as f64 / siblings.len() as f64;
    let mut lacking: BTreeMap<&str, (Rewrite, f64)> = BTreeMap::new();
    for attribute in siblings.iter().flat_map(|it| it.attributes()).filter(|it| it.is_fixed()) {
        let (name, value, whole) = (attribute.name.text(), attribute.value.text(), attribute.whole.text());
        if name.starts_with("data-") && !tag.has(name) {
            lacking.insert(whole, (add_attribute(tag, whole), share(&|it| it.value(name) == Some(value))));
        }
    }
    for class in siblings.iter().take(8).flat_map(|it| it.classes()) {
        if !has_class(tag, class) && facts.is_scripted(&[class], pattern!("")) {
            lacking.insert(class, (extend_attribute(tag, "class", class), share(&|it| has_class(it, class))));
        }
    }
    let scored = lacking.into_iter().map(|(text, (rewrite, share))| ((text, rewrite), share));
    Some(nearest(3, scored, |(text, rewrite), share| {
        let why = format!("Unlike the controls beside it, the <{}> lacks `{text}`.", tag.name());
        Source.offer(touch.weight * (0.25 + 0.4 * share), rewrite, why)
    }))
}

fn unclosed_element(tag: Tag, _: &Facts) -> Option<Offer> {
    let name = tag.name().text();
    if !matches!(name, "script" | "textarea" | "select" | "title" | "iframe")
        || !tag.document.is_markup()
        || tag.document.is_vue()
    {
        return None;
    }
    let (end_tag, why) = (format!("</{name}>"), format!("The <{name}> is never closed."));
    match tag.open().captures(pattern!(r" ?/>$")).pop() {
        Some(slash) => Some(Source.offer(0.9, slash.becomes(format!(">{end_tag}")), why)),
        None if tag.whole().text().ends_with(&end_tag) || tag.is("select") => None,
        None => Some(Source.offer(0.8, tag.open().lines().followed_by(end_tag), why)),
    }
}
