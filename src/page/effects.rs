//! Turns what a move caused into expectations that a journey can hold it to.

use super::driver::MoveResult;
use super::moves::{Intent, css};
use super::view::{Control, Kind, TextBlock, View};
use super::words::{self, hash_route, path_pattern};
use crate::data::evidence::Request;
use crate::data::journey::{Action, Conditions, Locator};

/// An expectation that already held before the move would pass too early without this.
pub const PAUSE: Action = Action::WaitMs(500);
const MAX_TEXT: usize = 80;

/// What the move caused, the most telling first. Whatever differs by itself between runs is left out.
pub fn effects(result: &MoveResult) -> Vec<Action> {
    let MoveResult { before, after, .. } = result;
    let mut found: Vec<Action> = result.writes().take(1).map(answered).collect();
    if after.page() != before.page() {
        found.push(arrival(&after.url));
    }
    let mut appeared = after.blocks_not_in(before);
    appeared.sort_by_key(|block| {
        (!block.live, !block.is_typed(), block.in_layout, !block.heading, block.control, !block.has_id())
    });
    let shown = appeared.iter().filter_map(|block| shown_unlike(block, before));
    found.extend(shown.take(if result.made.navigates() { 1 } else { 2 }));
    if result.stayed_on_document() || result.made.intent == Intent::Destroy {
        let mut vanished = before.blocks_not_in(after);
        vanished.retain(|block| block.is_typed() || block.item.is_some() || appeared.is_empty());
        vanished.sort_by_key(|block| {
            (!block.is_typed(), !block.heading, block.item.as_ref().is_none_or(|item| item.title != block.text))
        });
        found.extend(vanished.iter().find_map(|block| gone_from(block, after)));
    }
    if found.is_empty() {
        found.extend(reordering(before, after).or_else(|| new_field(result)).or_else(|| flip(after)));
    }
    found
}

/// What shows that a move is over, for a journey that goes on after it.
pub fn checkpoint(result: &MoveResult) -> Vec<Action> {
    let in_background = |request: &&Request| {
        matches!(request.resource.as_str(), "fetch" | "xhr") && request.status.is_some_and(|status| status < 400)
    };
    if result.made.navigates() || !result.stayed_on_document() {
        return Vec::new();
    }
    let steady_text =
        |effect: &Action| matches!(effect, Action::ExpectText(text) if !text.contains(|c: char| c.is_ascii_digit()));
    let texts = effects(result).into_iter().filter(|effect| result.made.intent != Intent::Press && steady_text(effect));
    result.requests.iter().filter(in_background).map(answered).chain(texts).collect()
}

pub fn answered(request: &Request) -> Action {
    // A cached file answers 200 in one run and 304 in the next.
    let status = request.status.map(|status| if status == 304 { 200 } else { status });
    Action::ExpectRequest { method: request.method.clone(), path: path_pattern(&request.url), status }
}

pub fn arrival(url: &str) -> Action {
    let plain_route = hash_route(url).is_some_and(|route| url.ends_with(route) && path_pattern(route) == route);
    let fragment = url.find('#').filter(|_| plain_route).map_or("", |start| &url[start..]);
    Action::ExpectUrl(format!("{}{fragment}", path_pattern(url)))
}

pub fn expect(target: Locator, conditions: Conditions) -> Action {
    Action::Expect { target, conditions }
}

/// An expectation that holds where `block` is shown, and not in `other`.
pub fn shown_unlike(block: &TextBlock, other: &View) -> Option<Action> {
    let text = excerpt(words::steady_part(&block.text), other);
    let twin = other.blocks.iter().find(|twin| twin.css == block.css);
    let is_whole = text == block.text;
    let by_selector = twin.filter(|twin| twin.steady != block.steady).and_then(|twin| {
        let conditions = match twin.text.contains(text) {
            false => Conditions { text: Some(text.to_owned()), ..Conditions::default() },
            true if is_whole => Conditions { exact_text: Some(text.to_owned()), ..Conditions::default() },
            true => return None,
        };
        let row = block.item.as_ref().filter(|item| item.title != block.text && conditions.text.is_some());
        let target = match row.filter(|item| twin.item.as_ref() == Some(item)) {
            Some(item) => Locator { has_text: Some(item.title.clone()), ..css(&item.list) },
            None => css(&block.css),
        };
        Some(expect(target, conditions))
    });
    let is_words = text.chars().filter(|c| c.is_alphabetic()).count() >= 2;
    let by_text = (!other.shows(text) && text.chars().count() >= 3).then(|| Action::ExpectText(text.to_owned()));
    let is_in = |other: &TextBlock| other.heading && other.text.to_lowercase().contains(&text.to_lowercase());
    let by_heading = (block.heading && is_whole && !other.blocks.iter().any(is_in)).then(|| {
        let heading = Locator { role: Some("heading".into()), name: Some(text.to_owned()), ..Locator::default() };
        expect(heading, Conditions::default())
    });
    let by_text = by_text.or(by_heading);
    match text.is_empty() {
        true => None,
        false if is_words && block.item.as_ref().is_none_or(|item| item.title == block.text) => by_text.or(by_selector),
        false => by_selector.or(by_text),
    }
}

/// An expectation that holds in `view`, and not where `block` is shown.
pub fn gone_from(block: &TextBlock, view: &View) -> Option<Action> {
    let text = excerpt(words::steady_part(&block.text), view);
    (text.chars().count() >= 3 && !view.shows(text)).then(|| Action::ExpectNoText(text.to_owned()))
}

/// The text, or the first few of its words in a row that `other` does not show.
fn excerpt<'a>(text: &'a str, other: &View) -> &'a str {
    if text.len() <= MAX_TEXT {
        return text;
    }
    let starts: Vec<usize> =
        std::iter::once(0).chain(text.match_indices(' ').map(|(at, _)| at + 1)).chain([text.len()]).collect();
    let mut runs = starts.windows(9).map(|run| text[run[0]..run[8]].trim());
    runs.find(|run| !other.shows(run)).unwrap_or(text)
}

/// An expectation of the first place where a list of `view` has the same items as in `other`, in another order.
pub fn reordering(other: &View, view: &View) -> Option<Action> {
    let earlier = other.lists();
    view.lists().into_iter().find_map(|(list, items)| {
        let others = earlier.get(list).filter(|others| others.len() == items.len())?;
        let place = items.iter().zip(others).position(|(item, old)| item.title != old.title)?;
        let title = &items[place].title;
        others.iter().any(|old| old.title == *title).then(|| {
            expect(
                Locator { nth: Some(place as i64), ..css(list) },
                Conditions { text: Some(title.clone()), ..Conditions::default() },
            )
        })
    })
}

fn new_field(result: &MoveResult) -> Option<Action> {
    let was_usable = |selector: &str| result.before.controls.iter().any(|old| old.css == selector && old.is_usable());
    let field = result
        .after
        .controls
        .iter()
        .find(|control| control.kind == Kind::Field && control.is_usable() && !was_usable(&control.css))?;
    Some(expect(css(&field.css), Conditions::default()))
}

fn flip(view: &View) -> Option<Action> {
    let (flip, value) = view.flips.iter().find_map(|flip| Some((flip, flip.value.clone()?)))?;
    let attribute = [(flip.attribute.clone(), value)].into();
    Some(expect(css(&flip.css), Conditions { attribute, ..Conditions::default() }))
}

/// What shows that the form of a move with a bad value was not taken.
pub fn refusal(result: &MoveResult) -> Vec<Action> {
    let appeared = result.after.blocks_not_in(&result.before);
    let mut messages = appeared.iter().filter(|block| {
        block.live || (block.item.is_none() && !block.has_id() && words::numbers(&block.text).is_empty())
    });
    if let Some(message) = messages.find_map(|block| shown_unlike(block, &result.before)) {
        return vec![message];
    }
    let fills = result.made.acts.iter().filter_map(|act| match &act.action {
        Action::Fill { target, value } => Some((target, value)),
        _ => None,
    });
    let kept = fills.max_by_key(|(_, value)| value.contains(words::UNIQUE));
    let still_there = kept.map(|(target, value)| {
        expect(target.clone(), Conditions { value: Some(value.clone()), visible: Some(true), ..Conditions::default() })
    });
    still_there.map(|expectation| vec![PAUSE, expectation]).unwrap_or_default()
}

/// Whether the app took what a move sent: it left the page, put the form away, emptied it or said so, or a list grew.
pub fn was_taken(result: &MoveResult) -> bool {
    let MoveResult { before, after, .. } = result;
    let counterpart =
        |control| after.counterpart(control, before).filter(|here| here.state != super::view::State::Hidden);
    let form_is_gone = result.made.controls().all(|control| counterpart(control).is_none());
    let items = |view: &View| view.lists().values().flatten().filter(|item| item.title.contains(words::UNIQUE)).count();
    let sent_by_script = result.writes().any(|request| request.resource != "document" && request.status == Some(201));
    let mut typed =
        result.made.acts.iter().filter(|act| matches!(&act.action, Action::Fill { value, .. } if !value.is_empty()));
    let is_emptied = |control: &Control| after.counterpart(control, before).is_some_and(|here| here.value.is_empty());
    let was_reset = result.stayed_on_document()
        && !result.made.sends_password()
        && typed.clone().count() > 1
        && typed.all(|act| act.control.as_ref().is_some_and(is_emptied));
    let is_shown = items(after) > items(before) || grew(result) || is_acknowledged(result);
    result.went_through() && (form_is_gone || sent_by_script || was_reset || is_shown)
}

/// Whether a message came that says all is well, and none that says otherwise.
fn is_acknowledged(result: &MoveResult) -> bool {
    let appeared = result.after.blocks_not_in(&result.before);
    let says = |pattern: &regex::Regex| appeared.iter().any(|block| !block.control && pattern.is_match(&block.steady));
    says(pattern!(r"thank|success|(?-u:\b)(saved|sent|added|created|updated|booked|confirmed)(?-u:\b)"))
        && !says(pattern!(
            r"(?-u:\b)(not|no|nothing|cannot|must|please|already|only)(?-u:\b)|n['’]t|fail|error|invalid|unsucc"
        ))
}

/// Whether a list that holds no messages got longer.
fn grew(result: &MoveResult) -> bool {
    let rows = |view: &View| view.controls.iter().filter(|control| control.item.is_some()).count();
    result.stayed_on_document() && rows(&result.after) > rows(&result.before)
}
