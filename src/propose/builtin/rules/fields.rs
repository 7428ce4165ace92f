//! Form fields that lack a name or a label, or refuse what they are meant for.
//!
//! A limit is only ever changed to one that the project states elsewhere. None is removed.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Tag("duplicate-element", duplicate_element),
    Rule::Tag("label-target", label_target),
    Rule::Tag("nameless-field", nameless_field),
    Rule::Tag("split-radio-group", split_radio_group),
    Rule::Tag("field-type", field_type),
    Rule::Tag("field-limit", field_limit),
    Rule::Tag("needless-required", needless_required),
    Rule::Tag("copied-value", copied_value),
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

/// Two elements have one id: one is a leftover copy, or should have the id that is asked for in vain.
fn duplicate_element<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let key = |tag: Tag<'a>| tag.value("id").or(tag.value("src").filter(|_| tag.is("script")));
    let id = key(tag)?;
    let first = tag.document.tags().find(|other| key(*other) == Some(id)).filter(|first| *first != tag)?;
    let between = tag.document.span(first.open().end..tag.open().start).text();
    (!pattern!(r"\{%-? *el|v-else|\) : \(|\breturn\b").is_match(between)).then_some(())?;
    let why = format!("`{id}` is on the page twice.");
    if first.whole().text() == tag.whole().text() {
        let (lines, same_lines) = (tag.whole().lines().trimmed(), first.whole().lines().trimmed());
        let label = tag
            .document
            .tags()
            .filter(|it| {
                it.value("for") == Some(id) && it.open().start > first.open().end && it.open().start < tag.open().start
            })
            .last();
        let copy = if lines.text() == same_lines.text() && lines != same_lines {
            lines
        } else {
            label.unwrap_or(tag).whole().through(tag.whole())
        };
        found.supported(0.9, copy.removed(), &why);
    }
    for (wanted, _) in scene.vocabulary.space(Space::Id).filter(|(_, entry)| entry.given.is_empty()).take(5) {
        for twin in [first, tag].into_iter().filter(|twin| twin.has("id")) {
            let fit = f64::from(any_of(twin.whole().lines().text(), &words::split(wanted).join(" ")));
            found.supported(0.45 + 0.45 * fit, set_attribute(twin, "id", wanted), &why);
        }
    }
    None
}

/// A label is not tied to the field that stands beside it.
fn label_target<'a>(label: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    (label.is("label")
        && !label.descendants().any(Tag::is_field)
        && label.attribute("for").is_none_or(|it| it.is_fixed()))
    .then_some(())?;
    let later = label.document.tags().filter(|tag| tag.open().start > label.open().start);
    let field = later.take_while(|tag| !tag.is("label")).find(|tag| tag.is_field())?;
    let sought = found
        .scene
        .symptoms
        .iter()
        .filter_map(|it| it.failed_action()?.target())
        .any(|it| it.label.iter().chain(&it.name).any(|text| label.label().contains(text.as_str())));
    let (grounds, prior) = if sought { (Grounds::Browser, 0.85) } else { (Grounds::Source, 0.5) };
    let rewrite = match (label.value("for"), field.value("id")) {
        (Some(id), None) if !field.has("id") => set_attribute(field, "id", id),
        (None, Some(id)) if label.document.is_jsx() => set_attribute(label, "htmlFor", id),
        (target, Some(id)) if target != Some(id) => set_attribute(label, "for", id),
        _ => return None,
    };
    found.add(grounds, prior, rewrite, format!("The label \"{}\" is not tied to its field.", brief(&label.label())));
    None
}

/// A field that the journey fills in has no name, so its form does not send it.
fn nameless_field<'a>(field: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    scene.touch(field).filter(|_| field.is_field() && !field.has("name") && field.form().is_some())?;
    let others_named = field.form()?.descendants().any(|other| other.is_field() && other.has("name"));
    let wanted = scene
        .vocabulary
        .space(Space::Field)
        .filter(|(name, entry)| entry.given.is_empty() && !platform::has("members", name));
    let by_use =
        wanted.map(|(name, _)| (name, 0.9 * f64::from(any_of(&purpose(field), &words::split(name).join(" ")))));
    for (name, prior) in
        best_few(2, by_use.chain(field.value("id").map(|id| (id, if others_named { 0.7 } else { 0.3 }))))
    {
        found.supported(
            prior,
            set_attribute(field, "name", name),
            format!("The field for `{name}` has no name, so it is not sent."),
        );
    }
    None
}

fn split_radio_group<'a>(radio: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let name = radio.value("name").filter(|_| radio.value("type") == Some("radio"))?;
    let names: Vec<&str> = radio
        .document
        .tags()
        .filter(|it| it.value("type") == Some("radio"))
        .filter_map(|it| it.value("name"))
        .collect();
    (names.iter().filter(|other| **other == name).count() == 1).then_some(())?;
    for (other, prior) in best_few(
        2,
        names.into_iter().filter(|other| *other != name).map(|other| (other, 0.5 + 0.4 * likeness(name, other))),
    ) {
        found.supported(
            prior,
            set_attribute(radio, "name", other),
            format!("The radio button `{name}` is in no group."),
        );
    }
    None
}

/// A field's type contradicts what its name and label say that it is for.
fn field_type<'a>(field: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    const TYPES: &[(&str, &str)] = &[
        ("email", "email mail"),
        ("password", "password"),
        ("tel", "phone telephone mobile"),
        ("url", "url website homepage link"),
        ("date", "date birthday deadline due"),
        ("number", "quantity qty amount age count price guests"),
        ("text", "name username title city street address postcode zip code subject search company"),
    ];
    let kind = field.attribute("type").filter(|kind| field.is("input") && kind.is_fixed())?.value;
    let touch = found.scene.touch(field)?;
    let purpose = purpose(field);
    let meant: Vec<&str> = TYPES.iter().filter(|(_, words)| any_of(&purpose, words)).map(|(kind, _)| *kind).collect();
    if listed(kind.text(), "radio checkbox") {
        let other = if kind.text() == "radio" { "checkbox" } else { "radio" };
        let group = field
            .document
            .tags()
            .filter(|it| it.value("name") == field.value("name") && it.value("type") == Some(other));
        (group.count() > 0 && field.has("name"))
            .then(|| found.supported(0.7, kind.becomes(other), format!("The rest of the group has the type {other}.")));
    } else if let Some(other) = meant.first().filter(|_| !meant.contains(&kind.text()) && touch.typed().is_some()) {
        let refuses = listed(kind.text(), "email url number date hidden");
        let why = format!("The field for \"{}\" has the type {kind}.", brief(purpose.trim()));
        found.add(
            if refuses { Grounds::Source } else { Grounds::Guess },
            if refuses { 0.85 } else { 0.12 },
            kind.becomes(other),
            why,
        );
    }
    None
}

/// A field refuses what the journey types, by a limit that the rest of the project does not share.
fn field_limit<'a>(field: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let typed = scene.touch(field)?.typed()?.replace("{{unique}}", "12345678");
    if field.value("type") == Some("number") && typed.contains('.') && !field.has("step") {
        found.observed(
            0.8,
            set_attribute(field, "step", "any"),
            format!("The field takes whole numbers only, and refuses {typed}."),
        );
    }
    let number = |name| field.value(name).and_then(|value| value.parse::<f64>().ok());
    if let (Some(min), Some(max)) = (number("min"), number("max"))
        && min > max
    {
        let swapped =
            set_attribute(field, "min", field.value("max")?).and(set_attribute(field, "max", field.value("min")?));
        found.supported(0.9, swapped, "The field's minimum is above its maximum.");
    }
    let length = Some(typed.chars().count() as f64);
    let about = words::split(field.value("name").or(field.value("id"))?).join(" ");
    for (name, value, upper) in [
        ("maxlength", length, true),
        ("minlength", length, false),
        ("max", typed.parse().ok(), true),
        ("min", typed.parse().ok(), false),
    ] {
        let admits = |limit: f64| value.is_none_or(|value| if upper { value <= limit } else { value >= limit });
        let Some(limit) = field.attribute(name).filter(|_| number(name).is_some_and(|limit| !admits(limit))) else {
            continue;
        };
        let lines = scene
            .related
            .iter()
            .flat_map(|it| it.whole().captures(pattern!(r"(?mi)^.*(?:max|min|len|most|least|up to|characters).*$")));
        let stated =
            lines.filter(|line| any_of(line.text(), &about)).flat_map(|line| line.captures(pattern!(r"\b\d+\b")));
        for (other, prior) in best_few(
            2,
            stated.filter(|it| it.text().parse().is_ok_and(admits) && !field.open().contains(*it)).map(|it| (it, 0.8)),
        ) {
            let why = format!("The field has `{}`, where {} allows {other}.", limit.whole, other.path());
            found.observed(prior, limit.value.becomes(other), why);
        }
    }
    None
}

/// A field is required, though it is called optional or cannot be seen.
fn needless_required<'a>(field: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let required = field.attribute("required").filter(|_| field.is_field() && scene.touch(field).is_none())?;
    scene.touches.iter().find(|touch| touch.tag.form().is_some() && touch.tag.form() == field.form())?;
    let unreachable =
        scene.complains_of(&format!("name='{}' is not focusable", field.value("name").unwrap_or_default()));
    let why = format!("The field \"{}\" is required, though it need not be filled in.", brief(purpose(field).trim()));
    (unreachable || any_of(&purpose(field), "optional")).then(|| found.supported(0.8, required.whole.removed(), why))
}

/// An option or a button has the value of its neighbour, and not the one that its text stands for.
fn copied_value<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    (scene.touch(tag).is_some() || (tag.is("option") && scene.touch(tag.parent()?).is_some())).then_some(())?;
    let label = label_of(tag).filter(|_| tag.is("input")).unwrap_or(tag).label();
    let siblings: Vec<Tag> = tag.document.tags().filter(|other| *other != tag && other.is(tag.name().text())).collect();
    for attribute in tag
        .attributes()
        .filter(|it| it.is_fixed() && (it.name.text() == "value" || it.name.text().starts_with("data-")))
    {
        let (name, value) = (attribute.name.text(), attribute.value);
        let taken: Vec<&str> = siblings.iter().filter_map(|other| other.value(name)).collect();
        let copied = !value.text().is_empty() && taken.iter().filter(|other| **other == value.text()).count() == 1;
        let own_words = words::split(&label).join("-");
        let wanted = scene
            .vocabulary
            .space(Space::Value)
            .map(|(other, entry)| (other, likeness(other, &label) + 0.3 * f64::from(entry.given.is_empty())));
        let scored = wanted
            .filter(|(_, fit)| *fit >= 0.3)
            .chain([(own_words.as_str(), 0.6)])
            .filter(|(other, _)| !taken.contains(other) && !other.is_empty());
        for (other, fit) in best_few(2, scored).into_iter().filter(|_| copied && likeness(value.text(), &label) < 0.6) {
            found.supported(
                0.7 * fit.min(1.0),
                value.becomes(other),
                format!("\"{}\" has the `{name}` of its neighbour.", brief(&label)),
            );
        }
    }
    None
}
