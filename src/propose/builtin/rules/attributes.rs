//! Attributes that are misspelt, missing, or keep an element from being used.

use super::prelude::*;
use crate::diagnose::sighting::tags_of;

pub const RULES: &[Rule] = &[
    Rule::Tag("misspelt-attribute", misspelt_attribute),
    Rule::Tag("address-attribute", address_attribute),
    Rule::Tag("toggle-prefix", toggle_prefix),
    Rule::Scene("blocking-attribute", blocking_attribute),
    Rule::Scene("missing-hook", missing_hook),
    Rule::Tag("sibling-attribute", sibling_attribute),
    Rule::Tag("unclosed-element", unclosed_element),
];

fn misspelt_attribute<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    platform::has("elements", &tag.name().text().to_lowercase()).then_some(())?;
    for attribute in tag.attributes() {
        let (name, value) = (attribute.name, attribute.value);
        let in_react = || platform::meant_by("react-attributes", name.text()).filter(|_| tag.document.is_jsx());
        let in_html = || {
            platform::meant_by("attributes", &name.text().to_lowercase())
                .filter(|_| !name.text().starts_with([':', '@']))
        };
        if let Some(meant) = in_react().or_else(in_html).filter(|meant| !tag.has(meant) || tag.document.is_jsx()) {
            found.supported(0.85, name.becomes(meant), format!("`{name}` is a misspelling of `{meant}`."));
        }
        let keyword = attribute.is_fixed() && listed(name.text(), "type rel method enctype");
        if let Some(meant) = keyword.then(|| platform::meant_by("attribute-values", value.text())).flatten() {
            found.supported(0.85, value.becomes(meant), format!("`{value}` is a misspelling of `{meant}`."));
        }
    }
    None
}

/// An address is in `src` where `href` belongs or the other way round, or a style sheet is not linked as one.
fn address_attribute<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (_, right) = [("a link", "href"), ("script img iframe", "src"), ("form", "action")]
        .into_iter()
        .find(|(names, _)| listed(tag.name().text(), names))?;
    if let Some(wrong) = ["href", "src", "url"].iter().find_map(|name| tag.attribute(name)).filter(|_| !tag.has(right))
    {
        found.supported(0.9, wrong.name.becomes(right), format!("<{}> takes its address in `{right}`.", tag.name()));
    }
    let is_sheet = tag.is("link") && tag.attribute("href")?.value.text().contains(".css");
    (is_sheet && tag.value("rel").is_none_or(|rel| !any_of(rel, "stylesheet preload"))).then_some(())?;
    found.supported(0.9, set_attribute(tag, "rel", "stylesheet"), "The style sheet is not linked as one.");
    None
}

/// Bootstrap 5 reads `data-bs-toggle`, and the versions before it `data-toggle`.
fn toggle_prefix<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let touch = scene.touches.iter().find(|touch| touch.tag == tag || touch.tag.parent() == Some(tag))?;
    let prefixes: Vec<Span> = tag
        .attributes()
        .flat_map(|it| it.name.captures(pattern!(r"^(data-(?:bs-)?)(?:toggle|target|dismiss|slide)")))
        .collect();
    let other = if prefixes.iter().any(|prefix| prefix.text() == "data-") { "data-bs-" } else { "data-" };
    let usual = scene.project.documents().any(|it| it.text().contains(&format!("{other}toggle")));
    let why = format!("The page's Bootstrap reads attributes that begin with `{other}`.");
    prefixes.first()?;
    found.add(
        if usual { Grounds::Source } else { Grounds::Guess },
        touch.weight * if usual { 0.85 } else { 0.3 },
        prefixes.iter().map(|it| it.becomes(other)).collect(),
        why,
    );
    None
}

/// The markup hides or disables an element for good. Where a script is meant to undo that, the fault is the script's.
fn blocking_attribute(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let blocked =
        scene.symptoms.iter().filter(|it| matches!(it.failure.kind, FailureKind::Hidden | FailureKind::Covered));
    let obstacles = blocked
        .filter_map(|it| it.failure.obstacle.as_ref())
        .flat_map(|it| tags_of(scene.project, it))
        .map(|(tag, _)| tag);
    let failed_on =
        scene.touches.iter().filter(|touch| touch.step == touch.symptom.failure.step).map(|touch| touch.tag);
    let wrappers = failed_on.clone().flat_map(Tag::ancestors).filter(|tag| tag.is("fieldset") || tag.has("inert"));
    let unsent = scene
        .touches
        .iter()
        .filter_map(|touch| touch.tag.form())
        .flat_map(Tag::descendants)
        .filter(|tag| tag.is("input") && tag.has("disabled") && tag.has("value"));
    let toggles = pattern!(
        r"hidden|disabled|readOnly|classList|className|Class\(|\.style\b|\.(show|toggle|fade|slide|modal)\w*\(|Attribute\("
    );
    for tag in obstacles.chain(failed_on).chain(wrappers).chain(unsent) {
        let hooks: Vec<&str> = tag.hooks().chain(tag.value("name")).collect();
        let by_name = scene.is_scripted(&[tag.name().text()], pattern!(r"\.(hidden|disabled|readOnly) ="));
        let pointed_at = tag.value("id").is_some_and(|id| {
            scene.tags().any(|it| {
                it.value("aria-controls") == Some(id)
                    || it
                        .attributes()
                        .any(|it| it.name.text().starts_with("data-") && it.value.text().trim_start_matches('#') == id)
            })
        });
        // What reports an outcome is hidden until there is one.
        let reports = any_of(
            &format!("{} {}", hooks.join(" "), tag.value("role").unwrap_or_default()),
            "success error thanks confirmation result status alert empty done modal dialog",
        );
        if scene.is_scripted(&hooks, toggles) || by_name || pointed_at || reports {
            continue;
        }
        let switches =
            ["hidden", "disabled", "readonly", "inert", "aria-hidden"].iter().filter_map(|name| tag.attribute(name));
        let switches =
            switches.filter(|it| !it.is_code() && !it.whole.preceding().trim_end().ends_with("%}")).map(|it| it.whole);
        let styles = tag.attribute("style").into_iter().flat_map(|it| {
            it.value.captures(pattern!(r"(?:display: *none|visibility: *hidden|pointer-events: *none);?"))
        });
        let classes = tag.attribute("class").filter(|it| it.is_fixed()).into_iter().flat_map(|it| {
            it.value.captures(pattern!(r"(?:^| )((?:is-)?hidden|hide|d-none|invisible|disabled)(?: |$)"))
        });
        for switch in switches.chain(styles).chain(classes) {
            found.supported(
                0.7,
                switch.removed(),
                format!("`{switch}` keeps the <{}> from being used, and no script takes it away.", tag.name()),
            );
        }
    }
    None
}

/// A script looks in vain for an id or a class that the element has lost.
fn missing_hook(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for (space, attribute) in [(Space::Id, "id"), (Space::Class, "class")] {
        for (name, _) in
            scene.vocabulary.space(space).filter(|(name, entry)| entry.given.is_empty() && scene.misses(name))
        {
            let own_words = words::split(name).join(" ");
            let fit = |tag: Tag| {
                let named = any_of(tag.open().text(), &own_words)
                    || (tag.content().text().len() < 40 && any_of(&tag.label(), &own_words));
                let placeholder =
                    tag.content().text().trim().is_empty() && listed(tag.name().text(), "div span p ul ol tbody");
                0.35 * f64::from(named) + 0.25 * f64::from(scene.touch(tag).is_some()) + 0.2 * f64::from(placeholder)
            };
            let free = scene.tags().filter(|tag| tag.document.editable && (space == Space::Class || !tag.has("id")));
            for (tag, prior) in best_few(3, free.map(|tag| (tag, fit(tag)))) {
                let rewrite = tag
                    .attribute(attribute)
                    .map_or_else(|| set_attribute(tag, attribute, name), |it| it.value.followed_by(format!(" {name}")));
                found.supported(
                    prior,
                    rewrite,
                    format!("The script looks for the {} `{name}`, which no element has.", space.noun()),
                );
            }
        }
    }
    None
}

/// A control lacks an attribute or a class that all the controls like it have.
fn sibling_attribute<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let touch = scene.touch(tag).filter(|touch| touch.action().is_some_and(Action::acts))?;
    let shares = |other: &Tag| {
        other.classes().any(|class| tag.classes().any(|own| own == class)) || other.parent() == tag.parent()
    };
    let alike: Vec<Tag> =
        scene.tags().filter(|other| *other != tag && other.is(tag.name().text())).filter(shares).collect();
    let mut offers: Vec<(Rewrite, &str, usize)> = Vec::new();
    for attribute in alike
        .iter()
        .flat_map(|it| it.attributes())
        .filter(|it| it.is_fixed() && it.name.text().starts_with("data-") && !tag.has(it.name.text()))
    {
        let votes = alike.iter().filter(|it| it.value(attribute.name.text()) == Some(attribute.value.text())).count();
        offers.push((add_attribute(tag, attribute.whole.text()), attribute.whole.text(), votes));
    }
    let scripted = |class: &&str| tag.classes().all(|own| own != *class) && scene.is_scripted(&[class], pattern!(""));
    for class in alike.iter().take(8).flat_map(|it| it.classes()).filter(scripted) {
        let rewrite = tag
            .attribute("class")
            .map_or_else(|| set_attribute(tag, "class", class), |it| it.value.followed_by(format!(" {class}")));
        offers.push((rewrite, class, alike.iter().filter(|it| it.classes().any(|own| own == class)).count()));
    }
    offers.sort_by_key(|offer| offer.1);
    offers.dedup_by_key(|offer| offer.1);
    for ((rewrite, text), share) in best_few(
        3,
        offers.into_iter().map(|(rewrite, text, votes)| ((rewrite, text), votes as f64 / alike.len() as f64)),
    ) {
        found.supported(
            touch.weight * (0.25 + 0.4 * share),
            rewrite,
            format!("Unlike the controls beside it, the <{}> lacks `{text}`.", tag.name()),
        );
    }
    None
}

/// An element that cannot close itself swallows the rest of the page.
fn unclosed_element<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let name = tag.name();
    (listed(name.text(), "script textarea select title iframe") && tag.document.is_markup() && !tag.document.is_vue())
        .then_some(())?;
    let why = format!("The <{name}> is never closed.");
    if let Some(slash) = tag.open().captures(pattern!(r" ?/>$")).pop() {
        found.supported(0.9, slash.becomes(format!("></{name}>")), why);
    } else if !tag.whole().text().ends_with(&format!("</{name}>")) && !tag.is("select") {
        found.supported(0.8, tag.open().lines().followed_by(format!("</{name}>")), why);
    }
    None
}
