//! Style rules that never apply, or that the browser drops.

use super::prelude::*;
use super::visibility::SHOWN;
use crate::diagnose::symptom::Symptom;
use crate::propose::builtin::knowledge::sheets::{Declaration, hooks};

functions! {
    Tag: missing_style_sheet;
    Style: combinator, style_sign, misspelt_style, style_syntax;
}

/// A fault in the styles is far less likely unless a journey fails on how the page looks.
fn relevance(facts: &Facts) -> f64 {
    if facts.symptoms.iter().any(Symptom::could_be_styles) { 1.0 } else { 0.1 }
}

fn combinator(selector: Node, facts: &Facts) -> Option<Offer> {
    let [outer, inner] = selector.children()[..] else { return None };
    let kind = selector.kind.strip_suffix("_selector")?;
    let last = outer.text().rsplit([' ', '>']).next()?;
    let outer_name = hooks(last).first().copied().or(last.split([':', '[']).next())?;
    let inner_name = hooks(inner.text()).first().copied().unwrap_or(inner.text());
    let is = |tag: Tag, name: &str| tag.is(name) || tag.hooks().any(|hook| hook == name);
    let holders: Vec<Tag> = facts.tags().filter(|tag| is(*tag, outer_name)).collect();
    let is_descendant = holders.iter().any(|holder| holder.descendants().any(|tag| is(tag, inner_name)));
    let is_child =
        holders.iter().any(|it| it.descendants().any(|tag| is(tag, inner_name) && tag.parent() == Some(*it)));
    let is_same = holders.iter().any(|holder| is(*holder, inner_name));
    let by_script = has_word(inner_name, SHOWN) || facts.tags().all(|tag| !is(tag, inner_name));
    let (meant, grounds, weight) = match kind {
        "descendant" if is_descendant || !inner.text().starts_with(['.', ':', '[']) => return None,
        "descendant" if is_same || by_script => ("", Source, 0.8),
        "descendant" => ("", Guess, 0.2),
        "class" if is_descendant && !is_same => (" .", Source, 0.8),
        "class" if by_script => (" .", Guess, 0.1),
        "child" if is_descendant && !is_child => (" ", Source, 0.8),
        "child" if !is_child => (" ", Guess, 0.25),
        "adjacent_sibling" => (" ~ ", Guess, 0.3),
        _ => return None,
    };
    let joint = selector.document.span(outer.span().end..inner.span().start);
    let why = format!("`{}` does not match the markup.", brief(selector.text()));
    Some(grounds.offer(weight * relevance(facts), joint.becomes(meant), why))
}

fn style_sign(name: Node, facts: &Facts) -> Option<Offer> {
    let given = |space| facts.vocabulary.is_given(space, name.text());
    let sign =
        name.document.span(name.span().start.checked_sub(usize::from(name.kind != "tag_name"))?..name.span().start);
    let meant = match name.kind {
        "id_name" if !given(Space::Id) && given(Space::Class) => ".",
        "class_name" if sign.text() == "." && !given(Space::Class) && given(Space::Id) => "#",
        "tag_name" if !platform::has("elements", name.text()) && given(Space::Class) => ".",
        _ => return None,
    };
    let why = format!("`{sign}{name}` is the wrong kind of selector for `{name}`.");
    Some(Source.offer(0.85 * relevance(facts), sign.becomes(meant), why))
}

fn misspelt_style(node: Node, facts: &Facts) -> Option<Offer> {
    let written = node.text();
    let meant = match node.kind {
        "property_name" => platform::meant_by("style-properties", written)?,
        "plain_value" if written.starts_with("--") => {
            // One that is defined is its own best match, and so gives no change.
            let defined = facts.declarations.iter().map(|it| it.property).filter(|it| it.starts_with("--"));
            let fit = |name: &str| likeness(name, written) - 0.3 + f64::from(name == written);
            best_few(1, defined.map(|name| (name, fit(name)))).pop()?.0
        }
        "plain_value" => match (Declaration::at(node.parent()?)?.property, written) {
            ("display", "hidden") => "none",
            ("display", "visible" | "show") => "block",
            ("visibility", "none") => "hidden",
            ("visibility", "block" | "show") => "visible",
            _ => platform::meant_by("style-values", written)?,
        },
        _ => return None,
    };
    let why = format!("`{node}` means nothing here, but `{meant}` does.");
    Some(Source.offer(0.85 * relevance(facts), node.becomes(meant), why))
}

fn style_syntax(sheet: Node, facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    if sheet.kind != "stylesheet" {
        return offers;
    }
    let weight = 0.85 * relevance(facts);
    for end in sheet.span().captures(pattern!(r"[{;]\s*[\w-]+: *[^;{}:\n]*?([\w%)])\s+[a-z-]+: [^{}]*[;}]")) {
        let why = format!("`{}` lacks a semicolon.", brief(end.lines().text()));
        offers.push(Source.offer(weight, end.followed_by(";"), why));
    }
    if sheet.text().matches('{').count() > sheet.text().matches('}').count() {
        let ends = sheet.span().captures(pattern!(r"(?m)(;)\s*^[.#\w][^{};\n]*\{")).into_iter();
        offers.extend(ends.map(|end| Source.offer(weight, end.followed_by(" }"), "A rule is never closed.")));
    }
    let bare =
        pattern!(r"(?:[\s{(](?:(?:max|min)-)?(?:width|height)|\b(?:top|left|right|bottom)): *(-?[1-9]\d*) *[;})]");
    for length in sheet.span().captures(bare) {
        offers.push(Source.offer(weight, length.followed_by("px"), format!("The length {length} has no unit.")));
    }
    offers
}

fn missing_style_sheet<'a>(title: Tag<'a>, facts: &Facts<'a>) -> Vec<Offer> {
    if !title.is("title") || facts.suspicion_at(title.document.whole()) <= 0.05 || relevance(facts) < 1.0 {
        return Vec::new();
    }
    let folder = |tag: Tag<'a>| tag.document.path().rsplit_once('/').map(|(folder, _)| folder);
    let links = facts.tags().filter(|tag| tag.value("rel") == Some("stylesheet") && folder(*tag) == folder(title));
    let offer = |link: Tag| {
        let href = link.value("href").filter(|href| !href.contains("//") && !title.document.text().contains(href))?;
        Some(Source.offer(0.4, title.whole().add_below(link.open()), format!("The page does not link {href}.")))
    };
    links.filter_map(offer).take(3).collect()
}
