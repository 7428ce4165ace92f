//! Styles that hide an element, cover it, or show it when it should be gone.
//!
//! A closed menu is hidden by a rule that is right, and deleting that rule makes every journey through the menu pass.
//! So a rule is removed only where nothing in the project is meant to override it.

use super::prelude::*;
use crate::diagnose::styles::declarations;
use crate::diagnose::symptom::Symptom;
use crate::propose::builtin::knowledge::sheets::{Declaration, hooks};

pub const RULES: &[Rule] = &[
    Rule::Scene("hiding-rule", hiding_rule),
    Rule::Scene("overreaching-selector", overreaching_selector),
    Rule::Scene("outranked-rule", outranked_rule),
    Rule::Scene("covering-element", covering_element),
    Rule::Scene("stacking", stacking),
    Rule::Style("overridden-hidden", overridden_hidden),
    Rule::Style("media-query", media_query),
    Rule::Scene("expected-style", expected_style),
];

pub const SHOWN: &str = "open opened active show shown visible expanded selected current hover focus checked target";
const HIDDEN: &str = "hidden hide closed collapsed invisible none";

/// The declarations that the browser held responsible for failures of this kind.
fn blamed<'a>(scene: &Scene<'a>, kind: FailureKind) -> Vec<(&'a Symptom<'a>, &'a str, Declaration<'a>)> {
    let rules = scene
        .symptoms
        .iter()
        .filter(|it| it.failure.kind == kind)
        .flat_map(|it| it.failure.style_rules.iter().map(move |rule| (it, rule)));
    let written = rules.flat_map(|(symptom, rule)| {
        declarations(scene.project, rule)
            .into_iter()
            .filter_map(Declaration::at)
            .map(move |it| (symptom, rule.selector.as_str(), it))
    });
    written.collect()
}

fn obstacle_hooks<'a>(symptom: &Symptom<'a>) -> Vec<&'a str> {
    let values =
        symptom.failure.obstacle.iter().flat_map(|it| ["id", "class"].map(|name| it.attributes.get(name))).flatten();
    values.flat_map(|value| value.split_whitespace()).collect()
}

fn says(selector: &str, states: &str) -> bool {
    any_of(&pattern!(r":not\([^)]*\)").replace_all(selector, ""), states)
}

/// Whether the rule applies only in a state that shows things, or under a class that a script switches.
fn is_for_a_state(scene: &Scene, declaration: Declaration) -> bool {
    let selectors = declaration.selectors.text();
    let switches =
        |at: Span| !at.document.is_style_sheet() && pattern!(r"classList|Class\(|className ?\+?= ").is_match(at.lead());
    let switched = |hook: &&str| selectors.contains(&format!(".{hook}")) && scene.mentions(hook).any(switches);
    says(selectors, SHOWN) || (!says(selectors, HIDDEN) && declaration.hooks().iter().any(switched))
}

/// The rules that are meant to show what a declaration hides.
fn revealing<'a>(scene: &Scene<'a>, hiding: Declaration<'a>) -> Vec<Declaration<'a>> {
    let subject = |it: &Declaration<'a>| {
        it.selectors.span().captures(pattern!(r"[\w-]+")).into_iter().map(Span::text).collect::<Vec<_>>()
    };
    let own = subject(&hiding);
    let in_media = |it: &Declaration| it.node.ancestors().any(|outer| outer.kind == "media_statement");
    let mut all = scene.declarations.clone();
    all.retain(|it| it.selectors != hiding.selectors && subject(it).iter().any(|name| own.last() == Some(name)));
    all.retain(|it| {
        is_for_a_state(scene, *it)
            || (it.property == hiding.property
                && !it.hides()
                && (in_media(it) || it.hooks().len() > hiding.hooks().len()))
    });
    all
}

fn shown_value(property: &str) -> &'static [&'static str] {
    match property {
        "display" => &["block", "flex"],
        "visibility" => &["visible"],
        "opacity" => &["1"],
        "height" | "width" => &["auto"],
        "left" | "top" => &["0"],
        _ => &["none"],
    }
}

/// A rule hides the element for good, or hides it in the very state that should show it.
fn hiding_rule(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for (symptom, _, hiding) in blamed(scene, FailureKind::Hidden).into_iter().filter(|(.., it)| it.hides()) {
        let Declaration { property, value, selectors, .. } = hiding;
        let why = format!("`{property}: {value}` on `{}` hides the element.", brief(selectors.text()));
        let revealing = revealing(scene, hiding);
        let toggled = scene.is_scripted(
            &obstacle_hooks(symptom),
            pattern!(r"classList|className|Class\(|\.style\b|\.(show|toggle|fade|slide)\w*\("),
        );
        if says(selectors.text(), SHOWN) {
            for (shown, prior) in best_few(2, shown_value(property).iter().map(|shown| (shown, 0.9))) {
                found.observed(prior, value.becomes(shown), &why);
            }
        } else if revealing.is_empty() && !toggled && !says(selectors.text(), HIDDEN) && selectors.children().len() == 1
        {
            found.observed(0.6, hiding.node.removed(), &why);
        }
        let mut states: Vec<&Declaration> = revealing.iter().filter(|it| is_for_a_state(scene, **it)).collect();
        states.dedup_by_key(|it| it.selectors.span().start);
        let undone = revealing.iter().any(|it| it.property == property && !it.hides());
        for (state, prior) in best_few(3, states.into_iter().filter(|_| !undone).map(|state| (state, 0.8))) {
            let why = format!("`{}` does not undo `{property}: {value}`.", brief(state.selectors.text()));
            found.observed(prior, state.node.after_line(format!("{property}: {};", shown_value(property)[0])), why);
        }
    }
    None
}

/// One selector of a list hides a whole container, where a part of it was meant or it does not belong.
fn overreaching_selector(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for (symptom, _, hiding) in blamed(scene, FailureKind::Hidden).into_iter().filter(|(.., it)| it.hides()) {
        let (list, own) = (hiding.selectors.children(), obstacle_hooks(symptom));
        let hits = |it: &&Node| {
            hooks(it.text()).last().map_or(
                symptom.failure.obstacle.as_ref().is_some_and(|obstacle| it.text().ends_with(&obstacle.tag)),
                |hook| own.contains(hook),
            )
        };
        for selector in list.iter().filter(hits).filter(|_| list.len() > 1) {
            let why = format!("`{selector}` hides the whole element, and what the journey needs with it.");
            let holds = |inner: &Node| {
                scene.tags().any(|tag| {
                    tag.hooks().any(|hook| hooks(inner.text()).first() == Some(&hook))
                        && tag.ancestors().flat_map(Tag::hooks).any(|hook| own.contains(&hook))
                })
            };
            if let Some(inner) = selector.next().filter(holds) {
                found.observed(0.9, selector.document.span(selector.span().end..inner.span().start).becomes(" "), &why);
            }
            let listed = match (selector.previous(), selector.next()) {
                (_, Some(next)) => selector.span().start..next.span().start,
                (previous, None) => previous?.span().end..selector.span().end,
            };
            if revealing(scene, hiding).is_empty() {
                found.observed(0.5, selector.document.span(listed).becomes(""), &why);
            }
        }
    }
    None
}

/// The rule for a state loses to the rule that it should override.
fn outranked_rule(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let applying = [blamed(scene, FailureKind::Hidden), blamed(scene, FailureKind::Mismatch)].concat();
    for (_, _, state) in
        applying.iter().filter(|(.., it)| is_for_a_state(scene, *it) || says(it.selectors.text(), HIDDEN))
    {
        let rivals =
            applying.iter().filter(|(.., it)| it.property == state.property && it.value.text() != state.value.text());
        for (_, _, base) in
            rivals.filter(|(.., it)| !says(it.selectors.text(), SHOWN) && !says(it.selectors.text(), HIDDEN))
        {
            let why = format!("`{}` overrides `{}`.", brief(base.selectors.text()), brief(state.selectors.text()));
            match base.node.span().find("!important") {
                Some(important) => found.observed(0.85, important.removed(), why),
                None if !state.is_important() => found.observed(0.6, state.value.followed_by(" !important"), why),
                None => {}
            }
        }
    }
    None
}

/// Something that cannot be seen takes the clicks, or the element itself lets them through.
fn covering_element(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let all = &scene.declarations;
    for (symptom, _, declaration) in blamed(scene, FailureKind::Covered) {
        let Declaration { node, property, value, selectors } = declaration;
        let own = declaration.hooks();
        if property == "pointer-events" && value.text() == "none" && !any_of(selectors.text(), "disabled busy loading")
        {
            let restored = revealing(scene, declaration).into_iter().find(|it| says(it.selectors.text(), SHOWN));
            let why = format!("`{}` lets clicks pass through the element.", brief(selectors.text()));
            found.observed(
                0.7,
                restored.map_or(node.removed(), |state| state.node.after_line("pointer-events: auto;")),
                why,
            );
        }
        let is_obstacle = own.last().is_some_and(|hook| obstacle_hooks(symptom).contains(hook));
        if property != "position" || !is_obstacle || !listed(value.text(), "fixed absolute") {
            continue;
        }
        let expects_it = all.iter().any(|it| {
            it.property == "pointer-events"
                && it.value.text() != "none"
                && it.selectors != selectors
                && it.hooks().iter().any(|hook| own.contains(hook))
        });
        let faded = declaration.beside("opacity").is_some_and(Declaration::hides);
        let has_controls = scene.tags().any(|tag| {
            tag.hooks().any(|hook| own.contains(&hook))
                && tag.descendants().any(|it| it.is_field() || it.is("a") || it.is("button"))
        });
        let decorates =
            selectors.text().contains("::") || (declaration.beside("background").is_none() && !has_controls);
        let why = format!("`{}` lies over the page and takes its clicks.", brief(selectors.text()));
        let last = node.parent()?.children().pop()?;
        let passing = declaration
            .beside("pointer-events")
            .map_or_else(|| add_after(last, "pointer-events: none;"), |it| it.value.becomes("none"));
        if faded && has_controls && !expects_it {
            let state = revealing(scene, declaration).into_iter().next()?;
            found.observed(0.8, passing.and(state.node.after_line("pointer-events: auto;")), why);
        } else if expects_it || faded || decorates {
            found.observed(if expects_it || faded { 0.95 } else { 0.7 }, passing, why);
        } else if value.text() == "fixed" && any_of(selectors.text(), "header footer bar nav banner") {
            found.guess(0.3, value.becomes("sticky"), why);
        }
    }
    None
}

fn add_after(declaration: Node, text: &str) -> Rewrite {
    if declaration.text().ends_with(';') { declaration.then_line(text) } else { declaration.after_line(text) }
}

/// A menu or a dialog is stacked below what it should lie over.
fn stacking(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let blamed = blamed(scene, FailureKind::Covered);
    let level = |it: &Declaration| (it.property == "z-index").then(|| it.value.text().parse::<i64>().ok()).flatten();
    for (symptom, _, declaration) in &blamed {
        let covering = symptom.failure.obstacle.iter().flat_map(|it| std::iter::once(it).chain(&it.ancestors));
        let covering: Vec<&str> = covering
            .flat_map(|it| ["id", "class"].map(|name| it.attributes.get(name)))
            .flatten()
            .flat_map(|it| it.split_whitespace())
            .collect();
        let covers = |it: &Declaration| {
            it.hooks().last().map_or(
                symptom.failure.obstacle.as_ref().is_some_and(|obstacle| it.selectors.text().ends_with(&obstacle.tag)),
                |hook| covering.contains(hook),
            )
        };
        let top = blamed.iter().filter(|(.., it)| covers(it)).filter_map(|(.., it)| level(it)).max().unwrap_or(0);
        let own = blamed.iter().filter(|(.., it)| !covers(it)).filter_map(|(.., it)| level(it)).max();
        let why = format!("`{}` is stacked in the wrong order.", brief(declaration.selectors.text()));
        // A dialog that stays open is rightly on top of the page, so only what floats itself is lifted.
        let floats = declaration.beside("position").is_some_and(|it| listed(it.value.text(), "absolute fixed sticky"));
        match level(declaration) {
            Some(level) if !covers(declaration) && level <= top && (floats || level < 0) => {
                found.observed(0.75, declaration.value.becomes(top + 1), why)
            }
            Some(_) if !covers(declaration) && declaration.beside("position").is_none() => {
                found.observed(0.7, declaration.node.after_line("position: relative;"), why)
            }
            Some(level) if covers(declaration) && own.is_some_and(|own| own <= level && own > 0) => {
                found.observed(0.45, declaration.value.becomes(own? - 1), why)
            }
            Some(level)
                if covers(declaration)
                    && level >= 0
                    && any_of(declaration.selectors.text(), "background bg decoration before after") =>
            {
                found.observed(0.5, declaration.value.becomes(-1), why)
            }
            None if declaration.property == "position"
                && floats
                && !covers(declaration)
                && declaration.beside("z-index").is_none() =>
            {
                found.observed(0.65, add_after(declaration.node, &format!("z-index: {};", top + 1)), why);
            }
            _ => {}
        }
    }
    None
}

/// A `display` of the project's own beats the browser's rule for `hidden` and closed dialogs, or a hiding class shows.
fn overridden_hidden<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let shows = Declaration::at(node).filter(|it| listed(it.property, "display visibility") && !it.hides())?;
    let [selector] = shows.selectors.children()[..] else { return None };
    let hook = shows.hooks().pop().unwrap_or(selector.text());
    if says(hook, HIDDEN) || selector.text() == "[hidden]" {
        let value = if shows.property == "display" { "none" } else { "hidden" };
        found.supported(0.85, shows.value.becomes(value), format!("`{selector}` does not hide anything."));
        return None;
    }
    (shows.property == "display" && !selector.text().contains(['[', ':']) && !says(selector.text(), SHOWN))
        .then_some(())?;
    let tag = scene.tags().find(|tag| {
        (tag.hooks().any(|own| own == hook) || tag.is(hook))
            && (tag.has("hidden")
                || tag.is("dialog")
                || scene.is_scripted(&tag.hooks().collect::<Vec<_>>(), pattern!(r"\.hidden =")))
    })?;
    let enforced =
        scene.declarations.iter().any(|it| it.selectors.text().contains("[hidden]") && it.hides() && it.is_important());
    let closed = if tag.is("dialog") { ":not([open])" } else { "[hidden]" };
    let why = format!("`display: {}` on `{selector}` keeps the element on the page when it is hidden.", shows.value);
    let prior = if tag.has("hidden") || tag.is("dialog") { 0.85 } else { 0.4 };
    (!enforced).then(|| {
        found.supported(
            prior,
            shows.selectors.parent().unwrap_or(node).then_line(format!("{selector}{closed} {{ display: none; }}")),
            why,
        )
    })
}

/// A rule for narrow screens applies to wide ones or the other way round, or the breakpoint is not the project's.
fn media_query<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let bound =
        (node.kind == "feature_query").then(|| node.span().captures(pattern!(r"\b(min|max)-width")).pop())??;
    let media = node.ancestors().find(|outer| outer.kind == "media_statement")?;
    let is_blamed = scene.heat(media) > 0.5;
    let about_layout = [FailureKind::Hidden, FailureKind::Covered].into_iter().any(|kind| scene.fails_as(kind));
    let why = format!("`{node}` applies to the wrong screens.");
    let flipped = bound.becomes(if bound.text() == "min" { "max" } else { "min" });
    found.add(
        if about_layout { Grounds::Source } else { Grounds::Guess },
        if is_blamed { 0.75 } else { 0.4 },
        flipped,
        &why,
    );
    let width = *node.span().captures(pattern!(r"(\d+)px")).first()?;
    let usual = scene.related.iter().flat_map(|it| it.whole().captures(pattern!(r"\((?:min|max)-width: *(\d+)px")));
    let slipped = width.text().strip_suffix('0').filter(|_| width.text().len() > 3).map(str::to_owned).or((width
        .text()
        .len()
        < 3)
    .then(|| format!("{width}0")));
    let others =
        usual.filter(|it| it.text() != width.text()).map(|it| (it.to_string(), 0.3)).chain(slipped.map(|it| (it, 0.9)));
    for (other, prior) in best_few(2, others).into_iter().filter(|_| about_layout) {
        found.add(if prior > 0.5 { Grounds::Source } else { Grounds::Guess }, prior, width.becomes(other), &why);
    }
    None
}

/// The journey asks for a style that no rule of the project gives, and the rule for that state has another or none.
fn expected_style(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let all = &scene.declarations;
    for touch in scene.touches.iter().filter(|touch| touch.step == touch.symptom.failure.step) {
        let Some(Action::Expect { conditions, .. }) = touch.action() else { continue };
        let around = std::iter::once(touch.element).chain(touch.element.ancestors.iter().take(2));
        let classes: Vec<&str> =
            around.filter_map(|it| it.attributes.get("class")).flat_map(|it| it.split_whitespace()).collect();
        for (property, value) in
            conditions.style.iter().filter(|(_, value)| touch.symptom.failure.expected.contains(value.as_str()))
        {
            let in_state = |it: &&Declaration| {
                says(it.selectors.text(), SHOWN) || any_of(it.selectors.text(), "done completed error invalid dark")
            };
            let applies =
                |it: &&Declaration| !it.hooks().is_empty() && it.hooks().iter().all(|hook| classes.contains(hook));
            // If a rule has the value already, then what is wrong is that it does not apply.
            let exists = all
                .iter()
                .any(|it| property.starts_with(it.property) && computed(it.value.text()) == *value && in_state(&it));
            let why = format!("No rule gives the element `{property}: {value}`.");
            let setting = blamed(scene, FailureKind::Mismatch)
                .into_iter()
                .map(|(.., it)| it)
                .find(|it| property.starts_with(it.property) && !it.value.text().contains("var("));
            match (setting, all.iter().filter(in_state).find(applies)) {
                _ if exists => {}
                (Some(wrong), state) if state.is_none() || in_state(&&wrong) => {
                    found.guess(0.4, wrong.value.becomes(value), why)
                }
                (_, Some(state)) => found.guess(0.4, state.node.after_line(format!("{property}: {value};")), why),
                _ => {}
            }
        }
    }
    None
}

/// A value as the browser reports it, for the commonest ways to write it otherwise.
fn computed(value: &str) -> String {
    let channel = |hex: &str, at: usize| {
        let width = hex.len() / 3;
        u8::from_str_radix(&hex.get(at * width..(at + 1) * width)?.repeat(3 - width), 16).ok()
    };
    let colour = value.strip_prefix('#').filter(|hex| [3, 6].contains(&hex.len()));
    let colour =
        colour.and_then(|hex| Some(format!("rgb({}, {}, {})", channel(hex, 0)?, channel(hex, 1)?, channel(hex, 2)?)));
    colour.unwrap_or_else(|| value.replace("bold", "700"))
}
