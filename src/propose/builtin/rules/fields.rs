//! Form fields that lack a name or a label, or refuse what they are meant for.
//!
//! A limit is only ever changed to one that the project states elsewhere. None is removed.

use super::prelude::*;

functions! {
    Tag: duplicate_element, label_target, nameless_field, split_radio_group, field_type, field_limit,
        needless_required, copied_value;
}

/// Each type of field, with the words of the fields that should have it.
const TYPES: &[(&str, &[&str])] = &[
    ("email", &["email", "mail"]),
    ("password", &["password"]),
    ("tel", &["phone", "telephone", "mobile"]),
    ("url", &["url", "website", "homepage", "link"]),
    ("date", &["date", "birthday", "deadline", "due"]),
    ("number", &["quantity", "qty", "amount", "age", "count", "price", "guests"]),
    (
        "text",
        &[
            "name", "username", "title", "city", "street", "address", "postcode", "zip", "code", "subject", "search",
            "company",
        ],
    ),
];

fn label_of(field: Tag) -> Option<Tag> {
    let by_id =
        || field.document.tags().find(|tag| tag.is("label") && tag.has("for") && tag.value("for") == field.value("id"));
    field.ancestors().find(|outer| outer.is("label")).or_else(by_id)
}

/// All that says what a field is for.
fn purpose(field: Tag) -> String {
    let names = ["name", "id", "placeholder", "aria-label"].iter().filter_map(|name| field.value(name));
    format!("{} {}", names.collect::<Vec<_>>().join(" "), label_of(field).map(Tag::label).unwrap_or_default())
}

fn identity(tag: Tag<'_>) -> Option<&str> {
    tag.value("id").or(tag.value("src").filter(|_| tag.is("script")))
}

fn duplicate_element(tag: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let id = identity(tag)?;
    let first = tag.document.tags().find(|other| identity(*other) == Some(id)).filter(|first| *first != tag)?;
    let between = tag.document.span(first.open().end..tag.open().start);
    let in_other_branch = pattern!(r"\{%-? *el|v-else|\) : \(|\breturn\b").is_match(between.text());
    if in_other_branch {
        return None;
    }
    let why = format!("`{id}` is on the page twice.");
    let mut offers = Vec::new();
    if first.whole().text() == tag.whole().text() {
        let (lines, first_lines) = (tag.whole().lines().trimmed(), first.whole().lines().trimmed());
        let labels = tag.document.tags().filter(|it| it.value("for") == Some(id));
        let label = labels.filter(|it| it.open().start > between.start && it.open().start < between.end).last();
        let copies_lines = lines.text() == first_lines.text() && lines != first_lines;
        let copy = if copies_lines { lines } else { label.unwrap_or(tag).whole().through(tag.whole()) };
        offers.push(Source.offer(0.9, copy.removed(), &why));
    }
    for wanted in facts.vocabulary.undefined(Space::Id).take(5) {
        for twin in [first, tag].into_iter().filter(|twin| twin.has("id")) {
            let weight = if share_a_word(twin.whole().lines().text(), wanted) { 0.9 } else { 0.45 };
            offers.push(Source.offer(weight, set_attribute(twin, "id", wanted), &why));
        }
    }
    Some(offers)
}

fn label_target(label: Tag, facts: &Facts) -> Option<Offer> {
    let is_computed = label.attribute("for").is_some_and(|it| !it.is_fixed());
    if !label.is("label") || is_computed || label.descendants().any(Tag::is_field) {
        return None;
    }
    let later = label.document.tags().filter(|tag| tag.open().start > label.open().start);
    let field = later.take_while(|tag| !tag.is("label")).find(|tag| tag.is_field())?;
    let rewrite = match (label.value("for"), field.value("id")) {
        (Some(id), None) if !field.has("id") => set_attribute(field, "id", id),
        (None, Some(id)) if label.document.is_jsx() => set_attribute(label, "htmlFor", id),
        (target, Some(id)) if target != Some(id) => set_attribute(label, "for", id),
        _ => return None,
    };
    let locators = facts.symptoms.iter().filter_map(|it| it.failed_action()?.target());
    let is_sought = locators.flat_map(|it| it.label.iter().chain(&it.name)).any(|text| label.label().contains(text));
    let (grounds, weight) = if is_sought { (Browser, 0.85) } else { (Source, 0.5) };
    Some(grounds.offer(weight, rewrite, format!("The label \"{}\" is not tied to its field.", brief(&label.label()))))
}

fn nameless_field(field: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let form = field.form().filter(|_| field.is_field() && !field.has("name") && facts.touch(field).is_some())?;
    let wanted = facts.vocabulary.undefined(Space::Field).filter(|name| !platform::has("members", name));
    let by_use = wanted.filter(|name| share_a_word(&purpose(field), name)).map(|name| (name, 0.9));
    let others_are_named = form.descendants().any(|other| other.is_field() && other.has("name"));
    let by_id = field.value("id").map(|id| (id, if others_are_named { 0.7 } else { 0.3 }));
    Some(nearest(2, by_use.chain(by_id), |name, weight| {
        let why = format!("The field for `{name}` has no name, so it is not sent.");
        Source.offer(weight, set_attribute(field, "name", name), why)
    }))
}

fn split_radio_group(radio: Tag, _: &Facts) -> Option<Vec<Offer>> {
    let is_radio = |tag: &Tag| tag.value("type") == Some("radio");
    let others = || radio.document.tags().filter(|it| is_radio(it) && *it != radio).filter_map(|it| it.value("name"));
    let name = radio.value("name").filter(|name| is_radio(&radio) && others().all(|other| other != *name))?;
    let why = format!("The radio button `{name}` is in no group.");
    let scored = others().map(|other| (other, 0.5 + 0.4 * likeness(name, other)));
    Some(nearest(2, scored, |other, weight| Source.offer(weight, set_attribute(radio, "name", other), &why)))
}

fn field_type(field: Tag, facts: &Facts) -> Option<Offer> {
    let kind = field.attribute("type").filter(|kind| field.is("input") && kind.is_fixed())?.value;
    let touch = facts.touch(field)?;
    if matches!(kind.text(), "radio" | "checkbox") {
        let other = if kind.text() == "radio" { "checkbox" } else { "radio" };
        let mut group = field.document.tags().filter(|it| field.has("name") && it.value("name") == field.value("name"));
        let why = format!("The rest of the group has the type {other}.");
        return group.any(|it| it.value("type") == Some(other)).then(|| Source.offer(0.7, kind.becomes(other), why));
    }
    let purpose = purpose(field);
    let meant: Vec<&str> = TYPES.iter().filter(|(_, words)| has_word(&purpose, words)).map(|(kind, _)| *kind).collect();
    let other = meant.first().filter(|_| !meant.contains(&kind.text()) && touch.typed().is_some())?;
    let refuses_text = matches!(kind.text(), "email" | "url" | "number" | "date" | "hidden");
    let (grounds, weight) = if refuses_text { (Source, 0.85) } else { (Guess, 0.12) };
    let why = format!("The field for \"{}\" has the type {kind}.", brief(purpose.trim()));
    Some(grounds.offer(weight, kind.becomes(other), why))
}

fn field_limit(field: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let typed = facts.touch(field)?.typed()?.replace("{{unique}}", "12345678");
    let mut offers = Vec::new();
    if field.value("type") == Some("number") && typed.contains('.') && !field.has("step") {
        let why = format!("The field takes whole numbers only, and refuses {typed}.");
        offers.push(Browser.offer(0.8, set_attribute(field, "step", "any"), why));
    }
    if let (Some(min), Some(max)) = (field.value("min"), field.value("max"))
        && min.parse::<f64>().is_ok_and(|min| max.parse().is_ok_and(|max: f64| min > max))
    {
        let swapped = set_attribute(field, "min", max).and(set_attribute(field, "max", min));
        offers.push(Source.offer(0.9, swapped, "The field's minimum is above its maximum."));
    }
    for limit in ["maxlength", "minlength", "max", "min"] {
        offers.extend(stated_limits(field, limit, &typed, facts).into_offers());
    }
    Some(offers)
}

/// If the attribute refuses what was typed: the limits for this field, stated elsewhere, that would take it.
fn stated_limits(field: Tag, name: &str, typed: &str, facts: &Facts) -> Option<Vec<Offer>> {
    let value: f64 = if name.ends_with("length") { typed.chars().count() as f64 } else { typed.parse().ok()? };
    let admits = |limit: f64| if name.starts_with("max") { value <= limit } else { value >= limit };
    let limit =
        field.attribute(name).filter(|it| it.is_fixed() && it.value.text().parse().is_ok_and(|it| !admits(it)))?;
    let subject = field.value("name").or(field.value("id"))?;
    let lines = facts.captures(pattern!(r"(?mi)^.*(?:max|min|len|most|least|up to|characters).*$"));
    let stated =
        lines.filter(|line| share_a_word(line.text(), subject)).flat_map(|it| it.captures(pattern!(r"\b\d+\b")));
    let wider = stated.filter(|it| it.text().parse().is_ok_and(admits) && !field.open().contains(*it));
    Some(nearest(2, wider.map(|it| (it, 0.8)), |other, weight| {
        let why = format!("The field has `{}`, where {} allows {other}.", limit.whole, other.path());
        Browser.offer(weight, limit.value.becomes(other), why)
    }))
}

fn needless_required(field: Tag, facts: &Facts) -> Option<Offer> {
    let required = field.attribute("required").filter(|_| field.is_field() && facts.touch(field).is_none())?;
    let form_is_used = facts.touches_in(field.form()?).next().is_some();
    let is_hidden = facts.error_says(&format!("name='{}' is not focusable", field.value("name").unwrap_or_default()));
    let why = format!("The field \"{}\" is required, though it need not be filled in.", brief(purpose(field).trim()));
    (form_is_used && (is_hidden || has_word(&purpose(field), &["optional"])))
        .then(|| Source.offer(0.8, required.whole.removed(), why))
}

fn copied_value(tag: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let is_used = facts.touch(tag).is_some() || (tag.is("option") && facts.touch(tag.parent()?).is_some());
    if !is_used {
        return None;
    }
    let label = label_of(tag).filter(|_| tag.is("input")).unwrap_or(tag).label();
    let slug = words::split(&label).join("-");
    let mut offers = Vec::new();
    for attribute in tag.attributes().filter(|it| it.is_fixed() && !it.value.text().is_empty()) {
        let (name, value) = (attribute.name.text(), attribute.value);
        let siblings = tag.document.tags().filter(|other| *other != tag && other.is(tag.name().text()));
        let taken: Vec<&str> = siblings.filter_map(|other| other.value(name)).collect();
        let is_copy = taken.iter().filter(|other| **other == value.text()).count() == 1;
        if !(name == "value" || name.starts_with("data-")) || !is_copy || likeness(value.text(), &label) >= 0.6 {
            continue;
        }
        let known = facts.vocabulary.space(Space::Value);
        let known =
            known.map(|(other, entry)| (other, likeness(other, &label) + 0.3 * f64::from(entry.given.is_empty())));
        let scored = known.filter(|(_, fit)| *fit >= 0.3).chain([(slug.as_str(), 0.6)]);
        let free = scored.filter(|(other, _)| !taken.contains(other) && !other.is_empty());
        let why = format!("\"{}\" has the `{name}` of its neighbour.", brief(&label));
        offers.extend(nearest(2, free, |other, fit| Source.offer(0.7 * fit.min(1.0), value.becomes(other), &why)));
    }
    Some(offers)
}
