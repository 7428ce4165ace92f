//! Styles that hide an element, cover it, or show it when it should be gone.
//!
//! A closed menu is hidden by a rule that is right, and deleting that rule makes every journey through the menu pass.
//! So a rule is removed only where nothing in the project is meant to override it.

use super::prelude::*;
use crate::diagnose::styles::declarations;
use crate::diagnose::symptom::Symptom;
use crate::propose::builtin::knowledge::sheets::{Declaration, element_hooks, hooks};

functions! {
    Project: hiding_rule, overreaching_selector, outranked_rule, covering_element, stacking, expected_style;
    Style: overridden_hidden, media_query;
}

pub const SHOWN: &[&str] = &[
    "open", "opened", "active", "show", "shown", "visible", "expanded", "selected", "current", "hover", "focus",
    "checked", "target",
];
const HIDDEN: &[&str] = &["hidden", "hide", "closed", "collapsed", "invisible", "none"];

/// The declarations that the browser held responsible for failures of this kind.
fn blamed<'a>(facts: &Facts<'a>, kind: FailureKind) -> Vec<(&'a Symptom<'a>, Declaration<'a>)> {
    let mut blamed = Vec::new();
    for symptom in facts.symptoms.iter().filter(|it| it.failure.kind == kind) {
        let written = symptom.failure.style_rules.iter().flat_map(|rule| declarations(facts.project, rule));
        blamed.extend(written.filter_map(Declaration::at).map(|declaration| (symptom, declaration)));
    }
    blamed
}

fn obstacle_hooks<'a>(symptom: &Symptom<'a>) -> Vec<&'a str> {
    symptom.failure.obstacle.iter().flat_map(element_hooks).collect()
}

/// Whether a selector ends in one of these ids and classes, or has none and ends in the obstacle's element.
fn selects(selector: &str, names: &[&str], symptom: &Symptom) -> bool {
    match hooks(selector).last() {
        Some(hook) => names.contains(hook),
        None => symptom.failure.obstacle.as_ref().is_some_and(|obstacle| selector.ends_with(&obstacle.tag)),
    }
}

/// Whether a selector names one of these states, other than to exclude it.
fn says(selector: &str, states: &[&str]) -> bool {
    has_word(&pattern!(r":not\([^)]*\)").replace_all(selector, ""), states)
}

/// Whether the rule applies only in a state that shows things, or under a class that a script switches.
fn is_for_a_state(facts: &Facts, declaration: Declaration) -> bool {
    let selectors = declaration.selectors.text();
    let switches =
        |at: Span| !at.document.is_style_sheet() && pattern!(r"classList|Class\(|className ?\+?= ").is_match(at.lead());
    let switched = |hook: &&str| selectors.contains(&format!(".{hook}")) && facts.mentions(hook).any(switches);
    says(selectors, SHOWN) || (!says(selectors, HIDDEN) && declaration.hooks().iter().any(switched))
}

/// The rules that are meant to show what a declaration hides.
fn revealing<'a>(facts: &Facts<'a>, hiding: Declaration<'a>) -> Vec<Declaration<'a>> {
    let subject = |it: &Declaration<'a>| {
        it.selectors.span().captures(pattern!(r"[\w-]+")).into_iter().map(Span::text).collect::<Vec<_>>()
    };
    let own = subject(&hiding);
    let in_media = |it: &Declaration| it.node.ancestors().any(|outer| outer.kind == "media_statement");
    let mut all = facts.declarations.clone();
    all.retain(|it| it.selectors != hiding.selectors && subject(it).iter().any(|name| own.last() == Some(name)));
    all.retain(|it| {
        is_for_a_state(facts, *it)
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

fn hiding_rule(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (symptom, hiding) in blamed(facts, FailureKind::Hidden).into_iter().filter(|(_, it)| it.hides()) {
        let Declaration { property, value, selectors, .. } = hiding;
        let why = format!("`{property}: {value}` on `{}` hides the element.", brief(selectors.text()));
        let revealing = revealing(facts, hiding);
        let toggles = pattern!(r"classList|className|Class\(|\.style\b|\.(show|toggle|fade|slide)\w*\(");
        let is_for_good = revealing.is_empty() && !facts.is_scripted(&obstacle_hooks(symptom), toggles);
        if says(selectors.text(), SHOWN) {
            let values = shown_value(property).iter().map(|shown| (shown, 0.9));
            offers.extend(nearest(2, values, |shown, weight| Browser.offer(weight, value.becomes(shown), &why)));
        } else if is_for_good && !says(selectors.text(), HIDDEN) && selectors.children().len() == 1 {
            offers.push(Browser.offer(0.6, hiding.node.removed(), &why));
        }
        let is_undone = revealing.iter().any(|it| it.property == property && !it.hides());
        let mut states: Vec<_> = revealing.iter().filter(|it| !is_undone && is_for_a_state(facts, **it)).collect();
        states.dedup_by_key(|it| it.selectors.span().start);
        offers.extend(nearest(3, states.into_iter().map(|state| (state, 0.8)), |state, weight| {
            let why = format!("`{}` does not undo `{property}: {value}`.", brief(state.selectors.text()));
            Browser.offer(weight, state.node.add_above(format!("{property}: {};", shown_value(property)[0])), why)
        }));
    }
    offers
}

fn overreaching_selector(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (symptom, hiding) in blamed(facts, FailureKind::Hidden).into_iter().filter(|(_, it)| it.hides()) {
        let own = obstacle_hooks(symptom);
        let is_inside = |inner: &Node| {
            let mut tags =
                facts.tags().filter(|tag| tag.hooks().any(|hook| hooks(inner.text()).first() == Some(&hook)));
            tags.any(|tag| tag.ancestors().flat_map(Tag::hooks).any(|hook| own.contains(&hook)))
        };
        for selector in hiding.selectors.children().into_iter().filter(|it| selects(it.text(), &own, symptom)) {
            let (document, Span { start, end, .. }) = (selector.document, selector.span());
            let why = format!("`{selector}` hides the whole element, and what the journey needs with it.");
            if let Some(inner) = selector.next().filter(is_inside) {
                offers.push(Browser.offer(0.9, document.span(end..inner.span().start).becomes(" "), &why));
            }
            let with_comma = match (selector.previous(), selector.next()) {
                (_, Some(next)) => start..next.span().start,
                (Some(previous), None) => previous.span().end..end,
                (None, None) => continue,
            };
            if revealing(facts, hiding).is_empty() {
                offers.push(Browser.offer(0.5, document.span(with_comma).becomes(""), &why));
            }
        }
    }
    offers
}

fn outranked_rule(facts: &Facts) -> Vec<Offer> {
    let blamed = [blamed(facts, FailureKind::Hidden), blamed(facts, FailureKind::Mismatch)].concat();
    let applying = || blamed.iter().map(|(_, declaration)| *declaration);
    let mut offers = Vec::new();
    for state in applying().filter(|it| is_for_a_state(facts, *it) || says(it.selectors.text(), HIDDEN)) {
        let rivals = applying().filter(|it| it.property == state.property && it.value.text() != state.value.text());
        for base in rivals.filter(|it| !says(it.selectors.text(), SHOWN) && !says(it.selectors.text(), HIDDEN)) {
            let why = format!("`{}` overrides `{}`.", brief(base.selectors.text()), brief(state.selectors.text()));
            if let Some(important) = base.node.span().find("!important") {
                offers.push(Browser.offer(0.85, important.removed(), why));
            } else if !state.is_important() {
                offers.push(Browser.offer(0.6, state.value.followed_by(" !important"), why));
            }
        }
    }
    offers
}

fn covering_element(facts: &Facts) -> Vec<Offer> {
    let offer = |(symptom, declaration): (&Symptom, Declaration)| {
        let is_obstacle = declaration.hooks().last().is_some_and(|hook| obstacle_hooks(symptom).contains(hook));
        match (declaration.property, declaration.value.text()) {
            ("pointer-events", "none") => take_clicks(declaration, facts),
            ("position", "fixed" | "absolute") if is_obstacle => pass_clicks(declaration, facts),
            _ => None,
        }
    };
    blamed(facts, FailureKind::Covered).into_iter().filter_map(offer).collect()
}

/// Makes an element that lets clicks through take them, if only in the state that shows it.
fn take_clicks(declaration: Declaration, facts: &Facts) -> Option<Offer> {
    let selectors = declaration.selectors.text();
    let shown = revealing(facts, declaration).into_iter().find(|it| says(it.selectors.text(), SHOWN));
    let rewrite = shown.map_or(declaration.node.removed(), |state| state.node.add_above("pointer-events: auto;"));
    let why = format!("`{}` lets clicks pass through the element.", brief(selectors));
    (!has_word(selectors, &["disabled", "busy", "loading"])).then(|| Browser.offer(0.7, rewrite, why))
}

/// Takes an element that lies over the page out of the way of clicks, unless it is meant to stop them.
fn pass_clicks(position: Declaration, facts: &Facts) -> Option<Offer> {
    let (selectors, own) = (position.selectors, position.hooks());
    let mut others =
        facts.declarations.iter().filter(|it| it.selectors != selectors && it.property == "pointer-events");
    let is_restored = others.any(|it| it.value.text() != "none" && it.hooks().iter().any(|hook| own.contains(hook)));
    let is_faded = position.beside("opacity").is_some_and(Declaration::hides);
    let tags = facts.tags().filter(|tag| tag.hooks().any(|hook| own.contains(&hook)));
    let has_controls = tags.flat_map(Tag::descendants).any(|it| it.is_field() || it.is("a") || it.is("button"));
    let decorates = selectors.text().contains("::") || (position.beside("background").is_none() && !has_controls);
    let why = format!("`{}` lies over the page and takes its clicks.", brief(selectors.text()));
    let passing = match position.beside("pointer-events") {
        Some(existing) => existing.value.becomes("none"),
        None => add_after(position.node.parent()?.children().pop()?, "pointer-events: none;"),
    };
    if is_faded && has_controls && !is_restored {
        let shown = *revealing(facts, position).first()?;
        Some(Browser.offer(0.8, passing.and(shown.node.add_above("pointer-events: auto;")), why))
    } else if is_restored || is_faded || decorates {
        Some(Browser.offer(if is_restored || is_faded { 0.95 } else { 0.7 }, passing, why))
    } else {
        let is_bar = position.value.text() == "fixed"
            && has_word(selectors.text(), &["header", "footer", "bar", "nav", "banner"]);
        is_bar.then(|| Guess.offer(0.3, position.value.becomes("sticky"), why))
    }
}

fn add_after(declaration: Node, text: &str) -> Rewrite {
    if declaration.text().ends_with(';') { declaration.add_below(text) } else { declaration.add_above(text) }
}

fn stacking(facts: &Facts) -> Vec<Offer> {
    let blamed = blamed(facts, FailureKind::Covered);
    let level = |it: &Declaration| it.value.text().parse::<i64>().ok().filter(|_| it.property == "z-index");
    let offer = |&(symptom, declaration): &(&Symptom, Declaration)| {
        let Declaration { node, property, value, selectors } = declaration;
        let obstacles = symptom.failure.obstacle.iter().flat_map(|it| std::iter::once(it).chain(&it.ancestors));
        let names: Vec<&str> = obstacles.flat_map(element_hooks).collect();
        let covers = |it: &Declaration| selects(it.selectors.text(), &names, symptom);
        let (above, below): (Vec<Declaration>, Vec<_>) = blamed.iter().map(|(_, it)| *it).partition(covers);
        let [top, own] = [above, below].map(|side| side.iter().filter_map(level).max().unwrap_or(0));
        // A dialog that stays open is rightly on top of the page, so only what floats itself is lifted.
        let floats =
            declaration.beside("position").is_some_and(|it| matches!(it.value.text(), "absolute" | "fixed" | "sticky"));
        let decorates = has_word(selectors.text(), &["background", "bg", "decoration", "before", "after"]);
        let (weight, rewrite) = match (covers(&declaration), level(&declaration)) {
            (false, Some(level)) if level <= top && (floats || level < 0) => (0.75, value.becomes(top + 1)),
            (false, Some(_)) if declaration.beside("position").is_none() => {
                (0.7, node.add_above("position: relative;"))
            }
            (false, None) if property == "position" && floats && declaration.beside("z-index").is_none() => {
                (0.65, add_after(node, &format!("z-index: {};", top + 1)))
            }
            (true, Some(level)) if own <= level && own > 0 => (0.45, value.becomes(own - 1)),
            (true, Some(level)) if level >= 0 && decorates => (0.5, value.becomes(-1)),
            _ => return None,
        };
        Some(Browser.offer(weight, rewrite, format!("`{}` is stacked in the wrong order.", brief(selectors.text()))))
    };
    blamed.iter().filter_map(offer).collect()
}

fn overridden_hidden(node: Node, facts: &Facts) -> Option<Offer> {
    let shows = Declaration::at(node).filter(|it| matches!(it.property, "display" | "visibility") && !it.hides())?;
    let [selector] = shows.selectors.children()[..] else { return None };
    let hook = shows.hooks().pop().unwrap_or(selector.text());
    if says(hook, HIDDEN) || selector.text() == "[hidden]" {
        let value = if shows.property == "display" { "none" } else { "hidden" };
        return Some(Source.offer(0.85, shows.value.becomes(value), format!("`{selector}` does not hide anything.")));
    }
    let enforces = |it: &Declaration| it.selectors.text().contains("[hidden]") && it.hides() && it.is_important();
    let has_state = selector.text().contains(['[', ':']) || says(selector.text(), SHOWN);
    if shows.property != "display" || has_state || facts.declarations.iter().any(enforces) {
        return None;
    }
    let starts_hidden = |tag: &Tag| tag.has("hidden") || tag.is("dialog");
    let is_hidden_later = |tag: &Tag| facts.is_scripted(&tag.hooks().collect::<Vec<_>>(), pattern!(r"\.hidden ="));
    let mut selected = facts.tags().filter(|tag| tag.hooks().any(|own| own == hook) || tag.is(hook));
    let tag = selected.find(|tag| starts_hidden(tag) || is_hidden_later(tag))?;
    let closed = if tag.is("dialog") { ":not([open])" } else { "[hidden]" };
    let rewrite = shows.selectors.parent()?.add_below(format!("{selector}{closed} {{ display: none; }}"));
    let why = format!("`display: {}` on `{selector}` keeps the element on the page when it is hidden.", shows.value);
    Some(Source.offer(if starts_hidden(&tag) { 0.85 } else { 0.4 }, rewrite, why))
}

fn media_query(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let media = node.ancestors().find(|outer| node.kind == "feature_query" && outer.kind == "media_statement")?;
    let bound = node.span().captures(pattern!(r"\b(min|max)-width")).pop()?;
    let about_layout = facts.fails_as(FailureKind::Hidden) || facts.fails_as(FailureKind::Covered);
    let why = format!("`{node}` applies to the wrong screens.");
    let flipped = bound.becomes(if bound.text() == "min" { "max" } else { "min" });
    let weight = if facts.suspicion_at(media) > 0.5 { 0.75 } else { 0.4 };
    let mut offers = vec![Source.only_if(about_layout).offer(weight, flipped, &why)];
    if let Some(width) = node.span().captures(pattern!(r"(\d+)px")).first().filter(|_| about_layout) {
        let usual = facts.captures(pattern!(r"\((?:min|max)-width: *(\d+)px")).filter(|it| it.text() != width.text());
        // A breakpoint has three digits, so one with more or fewer may have a zero too many or too few.
        let slipped = match width.text().len() {
            ..3 => Some(format!("{width}0")),
            3 => None,
            _ => width.text().strip_suffix('0').map(str::to_owned),
        };
        let others = usual.map(|it| (it.to_string(), 0.3)).chain(slipped.map(|it| (it, 0.9)));
        let offer = |other, weight| Source.only_if(weight > 0.5).offer(weight, width.becomes(other), &why);
        offers.extend(nearest(2, others, offer));
    }
    Some(offers)
}

fn expected_style(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for touch in facts.touches.iter().filter(|touch| touch.step == touch.symptom.failure.step) {
        let Some(Action::Expect { conditions, .. }) = touch.action() else { continue };
        let failed = conditions.style.iter().filter(|(_, value)| touch.symptom.failure.expected.contains(*value));
        offers.extend(failed.filter_map(|(property, value)| give_style(touch, property, value, facts)));
    }
    offers
}

fn give_style(touch: &Touch, property: &str, value: &str, facts: &Facts) -> Option<Offer> {
    let in_state = |it: &Declaration| {
        says(it.selectors.text(), SHOWN)
            || has_word(it.selectors.text(), &["done", "completed", "error", "invalid", "dark"])
    };
    let states = || facts.declarations.iter().copied().filter(in_state);
    // If a rule has the value already, then what is wrong is that it does not apply.
    if states().any(|it| property.starts_with(it.property) && computed(it.value.text()) == value) {
        return None;
    }
    let around = std::iter::once(touch.element).chain(touch.element.ancestors.iter().take(2));
    let classes: Vec<&str> =
        around.filter_map(|it| it.attributes.get("class")).flat_map(|it| it.split_whitespace()).collect();
    let state = states().find(|it| !it.hooks().is_empty() && it.hooks().iter().all(|hook| classes.contains(hook)));
    let mut blamed = blamed(facts, FailureKind::Mismatch).into_iter().map(|(_, declaration)| declaration);
    let rewrite = match blamed.find(|it| property.starts_with(it.property) && !it.value.text().contains("var(")) {
        Some(wrong) if state.is_none() || in_state(&wrong) => wrong.value.becomes(value),
        _ => state?.node.add_above(format!("{property}: {value};")),
    };
    Some(Guess.offer(0.4, rewrite, format!("No rule gives the element `{property}: {value}`.")))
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
