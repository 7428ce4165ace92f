//! Strings and numbers that the rest of the project contradicts.

use std::collections::BTreeMap;

use super::conditions::is_data;
use super::prelude::*;

pub const RULES: &[Rule] = &[Rule::Scene("wrong-keyword", wrong_keyword), Rule::Code("stated-number", stated_number)];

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

/// A status, a key or a class stands where another that is used in the same way belongs.
fn wrong_keyword(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let mut roles: BTreeMap<String, Vec<(Node, Span)>> = BTreeMap::new();
    for node in scene.related.iter().flat_map(|document| document.code()) {
        let keyword = node.string().filter(|text| pattern!(r"^[#.]?[A-Za-z][\w-]{1,24}$").is_match(text.text()));
        if let Some((keyword, role)) = keyword.and_then(|keyword| Some((keyword, role(node)?))) {
            roles.entry(role).or_default().push((node, keyword));
        }
    }
    for (_, uses) in roles.iter().filter(|(role, _)| !any_of(role, "element listener require selector on")) {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        uses.iter().for_each(|(_, keyword)| *counts.entry(keyword.text()).or_default() += 1);
        let open_to_change = |node: Node| !is_data(node) && !guards::guards_access(node.parent().unwrap_or(node));
        for (node, keyword) in uses.iter().filter(|(node, text)| scene.heat(*text) > 0.25 && open_to_change(*node)) {
            let context = format!("{} {}", node.owner(), keyword.lead());
            let names = |word: &str| any_of(&context, &words::split(word).join(" "));
            let others = counts.keys().filter(|other| **other != keyword.text() && !scene.plants_text(other));
            let scored = others.map(|other| {
                let (named, copied) = (names(other) && !names(keyword.text()), counts[keyword.text()] > 1);
                let odds = 0.2 / counts.len() as f64 + 0.1 * likeness(keyword.text(), other);
                (*other, odds + 0.3 * f64::from(named) + 0.04 * f64::from(copied))
            });
            for (other, prior) in best_few(2, scored) {
                found.guess(prior, keyword.becomes(other), format!("`{keyword}` is used where `{other}` belongs."));
            }
        }
    }
    None
}

/// A limit differs from the one that its own message, or the page, tells the user.
fn stated_number<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let parent = Some(node).filter(|node| node.is_number() && !listed(node.text(), "0 1"))?.parent()?;
    let statements: Vec<Span> = if parent.binary().is_some_and(|(_, operator, _)| operator.text().contains(['<', '>']))
    {
        let choice = node
            .ancestors()
            .find(|outer| listed(outer.kind, "if_statement ternary_expression conditional_expression"))?;
        choice.field("consequence").unwrap_or(choice).descendants().filter_map(Node::string).take(3).collect()
    } else {
        let (name, _) = parent.assignment().filter(|_| node.function().is_none())?;
        let mut about = words::split(name.text());
        about.retain(|word| word.len() > 3);
        let pages = scene.related.iter().filter(|document| document.is_markup());
        let sentences = pages.flat_map(|page| page.whole().captures(pattern!(r">([^<>{}]*\d[^<>{}]*)<")));
        let shared = |sentence: &Span| about.iter().filter(|word| any_of(sentence.text(), word)).count();
        sentences.filter(|sentence| shared(sentence) >= about.len().clamp(1, 2)).collect()
    };
    let numbers = statements.iter().flat_map(|text| text.captures(pattern!(r"(?:^|[ $€£])(\d+(?:\.\d+)?)")));
    let stated: Vec<(Span, f64)> = numbers.filter_map(|number| Some((number, number.text().parse().ok()?))).collect();
    let own: f64 = node.text().parse().ok()?;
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
    found.supported(0.65, node.becomes((value * unit * 1e6).round() / 1e6), why);
    None
}
