//! Strings and numbers that the rest of the project contradicts.

use std::collections::BTreeMap;

use super::prelude::*;

functions! {
    Project: wrong_keyword;
    Code: stated_number;
}

/// What a string is a value of: the field that it is compared with or stored in, or the call that it is passed to.
fn role(literal: Node) -> Option<String> {
    let parent = literal.parent()?;
    if let Some((call, place)) = literal.passed_to() {
        let on_classes = call.callee.text().contains("classList");
        return Some(if on_classes { "classList".to_owned() } else { format!("{}({place})", call.name) });
    }
    let subject = parent.binary().map(|(left, ..)| left).or(parent.assignment().map(|(target, _)| target));
    let subject = subject.or(parent.field("key")).or(parent.field("name")).filter(|subject| *subject != literal)?;
    words::split(subject.text()).pop()
}

fn wrong_keyword(facts: &Facts) -> Vec<Offer> {
    let mut roles: BTreeMap<String, Vec<(Node, Span)>> = BTreeMap::new();
    for node in facts.related.iter().flat_map(|document| document.code()) {
        let keyword = node.string().filter(|text| pattern!(r"^[#.]?[A-Za-z][\w-]{1,24}$").is_match(text.text()));
        if let Some((keyword, role)) = keyword.and_then(|keyword| Some((keyword, role(node)?))) {
            roles.entry(role).or_default().push((node, keyword));
        }
    }
    let mut offers = Vec::new();
    for (_, uses) in
        roles.iter().filter(|(role, _)| !has_word(role, &["element", "listener", "require", "selector", "on"]))
    {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        uses.iter().for_each(|(_, keyword)| *counts.entry(keyword.text()).or_default() += 1);
        let may_change = |node: Node| !is_data(node) && !guards::guards_access(node.parent().unwrap_or(node));
        for (node, keyword) in uses.iter().filter(|(node, text)| facts.suspicion_at(*text) > 0.25 && may_change(*node))
        {
            let context = format!("{} {}", node.owner(), keyword.lead());
            let others = counts.keys().filter(|other| **other != keyword.text() && !facts.holds_sought_text(other));
            let scored = others.map(|other| {
                let named = share_a_word(&context, other) && !share_a_word(&context, keyword.text());
                let odds = 0.2 / counts.len() as f64 + 0.1 * likeness(keyword.text(), other);
                (*other, odds + 0.3 * f64::from(named) + 0.04 * f64::from(counts[keyword.text()] > 1))
            });
            offers.extend(nearest(2, scored, |other, weight| Guess.mix_up(weight, *keyword, other)));
        }
    }
    offers
}

fn stated_number(node: Node, facts: &Facts) -> Option<Offer> {
    if !node.is_number() || matches!(node.text(), "0" | "1") {
        return None;
    }
    let own: f64 = node.text().parse().ok()?;
    let amount = pattern!(r"(?:^|[ $€£])(\d+(?:\.\d+)?)");
    let numbers = texts_about(node, facts)?.into_iter().flat_map(|text| text.captures(amount));
    let stated: Vec<(Span, f64)> = numbers.filter_map(|number| Some((number, number.text().parse().ok()?))).collect();
    // The code may count in hundredths, and may include a limit by naming its neighbour.
    let agrees = |value: f64| {
        (value - own).abs() <= 1.0 && own > 1.0 || [100.0, 0.01].iter().any(|unit| (value * unit - own).abs() < 1e-9)
    };
    let (number, value) = stated.first().filter(|_| !stated.iter().any(|(_, value)| agrees(*value)))?;
    let unit = match (number.following().starts_with('%'), number.preceding().ends_with(['$', '€', '£'])) {
        (true, _) if own < 1.0 => 0.01,
        (_, true) if own >= 10.0 * value => 100.0,
        _ => 1.0,
    };
    let why = format!("The code has {node}, where {} tells the user {number}.", number.path());
    Some(Source.offer(0.65, node.becomes((value * unit * 1e6).round() / 1e6), why))
}

/// What the user is told of a limit: the messages under its test, or the page's sentences with its constant's words.
fn texts_about<'a>(limit: Node<'a>, facts: &Facts<'a>) -> Option<Vec<Span<'a>>> {
    let parent = limit.parent()?;
    if operator_of(parent).contains(['<', '>']) {
        let choice = limit
            .ancestors()
            .find(|it| matches!(it.kind, "if_statement" | "ternary_expression" | "conditional_expression"))?;
        return Some(
            choice.field("consequence").unwrap_or(choice).descendants().filter_map(Node::string).take(3).collect(),
        );
    }
    let (name, _) = parent.assignment().filter(|_| limit.function().is_none())?;
    let mut about = words::split(name.text());
    about.retain(|word| word.len() > 3);
    let pages = facts.related.iter().filter(|document| document.is_markup());
    let sentences = pages.flat_map(|page| page.whole().captures(pattern!(r">([^<>{}]*\d[^<>{}]*)<")));
    let shared = |sentence: &Span| about.iter().filter(|word| has_word(sentence.text(), &[word])).count();
    Some(sentences.filter(|sentence| shared(sentence) >= about.len().clamp(1, 2)).collect())
}
