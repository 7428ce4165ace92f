//! Style rules that never apply, or that the browser drops.

use super::prelude::*;
use super::visibility::SHOWN;
use crate::diagnose::symptom::Symptom;
use crate::propose::builtin::knowledge::sheets::{Declaration, hooks};

pub const RULES: &[Rule] = &[
    Rule::Style("combinator", combinator),
    Rule::Style("style-sign", style_sign),
    Rule::Style("misspelt-style", misspelt_style),
    Rule::Style("style-syntax", style_syntax),
    Rule::Tag("missing-style-sheet", missing_style_sheet),
];

/// How much likelier a fault in the styles is, now that a journey fails on how the page looks.
fn weight(scene: &Scene) -> f64 {
    if scene.symptoms.iter().any(Symptom::could_be_styles) { 1.0 } else { 0.1 }
}

/// `.a .b` is written for `.a.b` or `.a > .b` for `.a .b`, or the other way round, and the markup is otherwise.
fn combinator<'a>(selector: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let [outer, inner] = selector.children()[..] else { return None };
    listed(
        selector.kind,
        "descendant_selector child_selector sibling_selector adjacent_sibling_selector class_selector",
    )
    .then_some(())?;
    let name = |part: Node<'a>| {
        let subject = part.text().rsplit([' ', '>']).next()?;
        hooks(subject).first().copied().or(subject.split([':', '[']).next())
    };
    let first = if inner.kind == "class_name" {
        inner.text()
    } else {
        hooks(inner.text()).first().copied().unwrap_or(inner.text())
    };
    let is = |tag: Tag, name: &str| tag.is(name) || tag.hooks().any(|hook| hook == name);
    let holders: Vec<Tag> = scene.tags().filter(|tag| name(outer).is_some_and(|name| is(*tag, name))).collect();
    let inside = |direct: bool| {
        holders
            .iter()
            .any(|holder| holder.descendants().any(|tag| is(tag, first) && (!direct || tag.parent() == Some(*holder))))
    };
    let together = holders.iter().any(|holder| is(*holder, first));
    let by_script = any_of(first, SHOWN) || scene.tags().all(|tag| !is(tag, first));
    let joint = selector.document.span(outer.span().end..inner.span().start);
    let (meant, prior) = match selector.kind {
        "descendant_selector" if inner.text().starts_with(['.', ':', '[']) && !inside(false) => {
            ("", if together || by_script { 0.8 } else { 0.2 })
        }
        "class_selector" if inside(false) && !together => (" .", 0.8),
        "class_selector" if by_script => (" .", 0.1),
        "child_selector" if inside(false) && !inside(true) => (" ", 0.8),
        "child_selector" if !inside(true) => (" ", 0.25),
        "adjacent_sibling_selector" => (" ~ ", 0.3),
        _ => return None,
    };
    let grounds = if prior > 0.5 { Grounds::Source } else { Grounds::Guess };
    found.add(
        grounds,
        prior * weight(scene),
        joint.becomes(meant),
        format!("`{}` does not match the markup.", brief(selector.text())),
    );
    None
}

/// A class is selected as an id or an element, or an id as a class.
fn style_sign<'a>(name: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let given = |space| scene.vocabulary.get(space, name.text()).is_some_and(|entry| !entry.given.is_empty());
    let sign =
        name.document.span(name.span().start.checked_sub(usize::from(name.kind != "tag_name"))?..name.span().start);
    let meant = match name.kind {
        "id_name" if !given(Space::Id) && given(Space::Class) => ".",
        "class_name" if sign.text() == "." && !given(Space::Class) && given(Space::Id) => "#",
        "tag_name" if !platform::has("elements", name.text()) && given(Space::Class) => ".",
        _ => return None,
    };
    found.supported(
        0.85 * weight(scene),
        sign.becomes(meant),
        format!("`{sign}{name}` is the wrong kind of selector for `{name}`."),
    );
    None
}

/// A property, a keyword or a custom property does not exist, but one much like it does.
fn misspelt_style<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let meant = match node.kind {
        "property_name" => platform::meant_by("style-properties", node.text()),
        "plain_value" if node.text().starts_with("--") => {
            let defined: Vec<&str> =
                scene.declarations.iter().map(|it| it.property).filter(|it| it.starts_with("--")).collect();
            (!defined.contains(&node.text())).then_some(())?;
            best_few(1, defined.into_iter().map(|name| (name, likeness(name, node.text()) - 0.3)))
                .pop()
                .map(|(name, _)| name)
        }
        "plain_value" => match (Declaration::at(node.parent()?)?.property, node.text()) {
            ("display", "hidden") => Some("none"),
            ("display", "visible" | "show") => Some("block"),
            ("visibility", "none") => Some("hidden"),
            ("visibility", "block" | "show") => Some("visible"),
            (_, value) => platform::meant_by("style-values", value),
        },
        _ => None,
    }?;
    found.supported(
        0.85 * weight(scene),
        node.becomes(meant),
        format!("`{node}` means nothing here, but `{meant}` does."),
    );
    None
}

/// A semicolon, a brace or a unit is missing, so the browser drops what follows.
fn style_syntax<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let prior = 0.85 * weight(found.scene);
    (node.kind == "stylesheet").then_some(())?;
    for end in node.span().captures(pattern!(r"[{;]\s*[\w-]+: *[^;{}:\n]*?([\w%)])\s+[a-z-]+: [^{}]*[;}]")) {
        found.supported(prior, end.followed_by(";"), format!("`{}` lacks a semicolon.", brief(end.lines().text())));
    }
    for end in node
        .span()
        .captures(pattern!(r"(?m)(;)\s*^[.#\w][^{};\n]*\{"))
        .into_iter()
        .filter(|_| node.text().matches('{').count() > node.text().matches('}').count())
    {
        found.supported(prior, end.followed_by(" }"), "A rule is never closed.");
    }
    for length in node.span().captures(pattern!(
        r"(?:[\s{(](?:(?:max|min)-)?(?:width|height)|\b(?:top|left|right|bottom)): *(-?[1-9]\d*) *[;})]"
    )) {
        found.supported(prior, length.followed_by("px"), format!("The length {length} has no unit."));
    }
    None
}

/// A page does not link a style sheet that the pages beside it do.
fn missing_style_sheet<'a>(head: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    (head.is("title") && scene.heat(head.document.whole()) > 0.05).then_some(())?;
    let folder = |tag: &Tag<'a>| tag.document.path().rsplit_once('/').map(|(folder, _)| folder);
    let links = scene.tags().filter(|tag| tag.value("rel") == Some("stylesheet") && folder(tag) == folder(&head));
    let absent = links.filter(|link| {
        link.value("href").is_some_and(|href| !href.contains("//") && !head.document.text().contains(href))
    });
    for link in absent.take(3).filter(|_| weight(scene) == 1.0) {
        found.supported(
            0.4,
            head.whole().then_line(link.open()),
            format!("The page does not link {}.", link.value("href")?),
        );
    }
    None
}
