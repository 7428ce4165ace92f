//! What a user gets from one copy and not from another: values, what is stored or refused, errors and controls.
//! Markup, pixels and phrasing may differ.

use std::collections::{BTreeSet, HashMap};

use super::wording::Wording;
use crate::data::journey::{Action, Conditions};
use crate::page::driver::{MoveResult, is_write};
use crate::page::effects::{PAUSE, answered, expect, gone_from, reordering, shown_unlike};
use crate::page::moves::css;
use crate::page::view::{Control, Item, Kind, Reading, State, TextBlock, View};
use crate::page::words::{UNIQUE, exact_tokens, has_digit, path_pattern, quote};

#[derive(Clone, Debug, Default)]
pub struct Difference {
    /// For text, `-12` is a token that only the expected page has, and `+13` one that only the actual page has. Two
    /// comparisons that share a fact have met the same difference.
    pub facts: BTreeSet<String>,
    pub slot: String,
    /// The texts, where text is what differs. One of them may be empty.
    pub expected_text: String,
    pub actual_text: String,
    /// What each copy did, as phrases that follow their names.
    pub expected: String,
    pub actual: String,
    /// Steps that hold on the expected copy only.
    pub expectations: Vec<Action>,
    /// The actual page says all that the expected one says here, and more. One more item in a list is no addition.
    pub is_addition: bool,
}

/// What may differ between two copies.
#[derive(Clone, Default)]
pub struct Tolerance {
    pub expected_wording: Wording,
    pub actual_wording: Wording,
    /// For each slot, the places of the words that differ between two runs of one copy.
    volatile: HashMap<String, BTreeSet<usize>>,
    /// Slots that only one of the copies was meant to have.
    pub intended: BTreeSet<String>,
    /// What the journey asserts is no mere wording where only the actual page shows it.
    pub asserted: Vec<String>,
}

impl Difference {
    fn of(fact: String, expected: String, actual: String, expectations: Vec<Action>) -> Difference {
        Difference { facts: [fact].into(), expected, actual, expectations, ..Difference::default() }
    }

    pub fn overlaps(&self, other: &Difference) -> bool {
        !self.facts.is_disjoint(&other.facts)
    }

    /// The facts, where one number stands where the other copy has another.
    pub fn changed_numbers(&self) -> BTreeSet<&String> {
        let numbers: BTreeSet<&String> = self.facts.iter().filter(|fact| has_digit(fact)).collect();
        let has = |sign| numbers.iter().any(|fact| fact.starts_with(sign));
        if self.is_replacement() && has('-') && has('+') { numbers } else { BTreeSet::new() }
    }

    /// Whether one text stands where the other copy has another.
    pub fn is_replacement(&self) -> bool {
        !self.expected_text.is_empty() && !self.actual_text.is_empty()
    }
}

impl Tolerance {
    /// Learns from two views of one copy what differs by itself, such as a time or an id.
    pub fn learn_volatile(&mut self, first: &View, second: &View) {
        for block in &first.blocks {
            let Some(again) = second.blocks.iter().find(|again| again.css == block.css) else { continue };
            if again.text != block.text && count_in(first, &block.css) == 1 {
                let (ours, theirs): (Vec<_>, Vec<_>) =
                    (block.text.split(' ').collect(), again.text.split(' ').collect());
                let places = (0..ours.len().max(theirs.len())).filter(|place| ours.get(*place) != theirs.get(*place));
                self.volatile.entry(block.slot.clone()).or_default().extend(places);
            }
        }
    }

    /// How one move went differently, the gravest first. `usual` is that move with the journey's own values.
    pub fn differences(
        &self,
        expected: &MoveResult,
        actual: &MoveResult,
        usual: Option<&MoveResult>,
    ) -> Vec<Difference> {
        let mut found: Vec<Difference> = new_error(expected, actual).into_iter().collect();
        let refusals = [expected, actual].map(|result| result.is_turned_down(usual));
        // How a bad entry is refused is each copy's own affair, unless the journey is about that refusal.
        let is_the_subject = usual.is_some_and(MoveResult::is_plainly_refused);
        let one_is_held_back = expected.was_held_back() || actual.was_held_back();
        if refusals == [true, true] && (one_is_held_back || !is_the_subject) {
            return found;
        }
        if expected.is_taken() != actual.is_taken() && refusals[0] != refusals[1] {
            let fact = format!("taken {}", actual.is_taken());
            let mut signs = expected.after.blocks_not_in(&actual.after).into_iter();
            let sign = signs.find_map(|block| shown_unlike(block, &actual.after)).or_else(|| {
                let mut signs = actual.after.blocks_not_in(&expected.after).into_iter();
                signs.find_map(|block| gone_from(block, &expected.after))
            });
            found.push(Difference::of(
                fact,
                expected.described(),
                actual.described(),
                [PAUSE].into_iter().chain(sign).collect(),
            ));
        }
        found.extend(self.in_views(&expected.after, &actual.after));
        found.extend(lost_write(expected, actual));
        if expected.dialogs.len() > actual.dialogs.len() && actual.is_taken() {
            let asks = format!("asks {}", quote(&expected.dialogs[0]));
            found.push(Difference::of("dialog".into(), asks, "goes ahead without asking".into(), Vec::new()));
        }
        found
    }

    pub fn in_views(&self, expected: &View, actual: &View) -> Vec<Difference> {
        let mut found = self.in_text(expected, actual);
        if let Some(order) = reordering(actual, expected).filter(|_| found.iter().all(|one| one.is_addition)) {
            let (ours, theirs) = ("lists the items in one order".into(), "lists them in another".into());
            found.push(Difference::of("order".into(), ours, theirs, vec![order]));
        }
        let controls = expected.controls.iter().filter(|control| !self.intended.contains(&control.slot));
        found.extend(controls.filter_map(|control| in_control(control, expected, actual)));
        found.extend(expected.readings.iter().filter_map(|reading| in_reading(reading, actual)));
        found
    }

    fn in_text(&self, expected: &View, actual: &View) -> Vec<Difference> {
        let blocks = |view| self.tokenized(view);
        let (mut missing, mut extra) = (blocks(expected), blocks(actual));
        // In the same layout each value has its place. In another, it may have moved or been joined to its label.
        let same_layout = missing.iter().map(|text| &text.block.css).eq(extra.iter().map(|text| &text.block.css));
        cancel(&mut missing, &mut extra, |ours, theirs| {
            ours.block.css == theirs.block.css && ours.tokens == theirs.tokens
        });
        if !same_layout {
            cancel(&mut missing, &mut extra, |ours, theirs| {
                ours.tokens == theirs.tokens && !(ours.block.has_id() && theirs.block.has_id())
            });
        }
        // Only now, since a text that has merely moved may stand in such a slot.
        for texts in [&mut missing, &mut extra] {
            texts.retain(|text| !self.intended.contains(&text.block.slot));
        }
        let is_new_wording = |text: &Text| {
            let is_asserted =
                self.asserted.iter().any(|asserted| text.block.text.contains(asserted) && !expected.shows(asserted));
            !is_asserted && self.actual_wording.explains(&text.block.text, expected)
        };
        let is_old_wording = |text: &Text| self.expected_wording.explains(&text.block.text, actual);
        let mut found = Vec::new();
        // A list's items may have been both extended and sorted anew.
        for place in [|block: &TextBlock| block.css.clone(), |block: &TextBlock| block.slot.clone()] {
            let is_extended =
                |ours: &Text, theirs: &Text| place(ours.block) == place(theirs.block) && theirs.extends(ours);
            let extended = cancel(&mut missing, &mut extra, is_extended).into_iter();
            for (ours, theirs) in extended.filter(|(_, theirs)| !is_new_wording(theirs)) {
                found.extend(text_difference(Some(&ours), Some(&theirs), expected, actual));
            }
        }
        for anywhere in [false, true] {
            let rewordings = cancel(&mut missing, &mut extra, |ours, theirs| {
                let is_in_its_place = ours.block.css == theirs.block.css || (ours.block.live && theirs.block.live);
                let is_shortened =
                    is_old_wording(ours) && theirs.tokens.iter().all(|token| ours.tokens.contains(token));
                let is_lengthened = ours.block.text.contains(char::is_alphabetic)
                    && theirs.block.text.to_lowercase().contains(&ours.block.text.to_lowercase());
                match anywhere {
                    false => is_in_its_place && (is_new_wording(theirs) || is_shortened),
                    true => {
                        (is_old_wording(ours) || is_lengthened) && is_new_wording(theirs) && ours.has_numbers_of(theirs)
                    }
                }
            });
            for (ours, theirs) in rewordings.into_iter().filter(|(ours, theirs)| !ours.has_numbers_of(theirs)) {
                found.extend(text_difference(
                    Some(&ours.only_numbers()),
                    Some(&theirs.only_numbers()),
                    expected,
                    actual,
                ));
            }
        }
        // A new label brings its value with it.
        let labels: Vec<&TextBlock> = extra.iter().filter(|text| is_new_wording(text)).map(|text| text.block).collect();
        let has_new_label = |text: &Text| {
            let label = actual.blocks.windows(2).find(|pair| std::ptr::eq(&pair[1], text.block)).map(|pair| &pair[0]);
            has_digit(&text.block.text) && labels.iter().any(|new| label.is_some_and(|label| std::ptr::eq(*new, label)))
        };
        extra.retain(|text| !is_new_wording(text) && !has_new_label(text));
        if !same_layout {
            // "A paid B" is not "B paid A", wherever it stands.
            let sorted = |text: &Text| text.tokens.iter().copied().map(String::from).collect::<BTreeSet<_>>();
            let is_shuffled =
                |ours: &Text, theirs: &Text| ours.block.slot == theirs.block.slot && sorted(ours) == sorted(theirs);
            for (ours, theirs) in cancel(&mut missing, &mut extra, is_shuffled) {
                found.extend(text_difference(Some(&ours), Some(&theirs), expected, actual));
            }
            for ours in &mut missing {
                ours.tokens.retain(|token| !extra.iter_mut().any(|theirs| take(&mut theirs.tokens, token)));
            }
        }
        for (ours, theirs) in cancel(&mut missing, &mut extra, |ours, theirs| ours.block.css == theirs.block.css) {
            found.extend(text_difference(Some(&ours), Some(&theirs), expected, actual));
        }
        found.extend(missing.iter().filter_map(|ours| text_difference(Some(ours), None, expected, actual)));
        found.extend(extra.iter().filter_map(|theirs| text_difference(None, Some(theirs), expected, actual)));
        found
    }

    fn tokenized<'v>(&self, view: &'v View) -> Vec<Text<'v>> {
        let text = |block: &'v TextBlock| {
            let is_steady =
                |place: &usize| !self.volatile.get(&block.slot).is_some_and(|places| places.contains(place));
            let words = block.text.split(' ').enumerate().filter(|(place, _)| is_steady(place));
            Text { block, tokens: words.flat_map(|(_, word)| exact_tokens(word)).collect() }
        };
        view.blocks.iter().map(text).collect()
    }
}

/// A block, with the tokens of it that nothing accounts for so far.
struct Text<'v> {
    block: &'v TextBlock,
    tokens: Vec<&'v str>,
}

impl<'v> Text<'v> {
    fn only_numbers(&self) -> Text<'v> {
        Text { block: self.block, tokens: self.tokens.iter().copied().filter(|token| has_digit(token)).collect() }
    }

    /// "Small lot, from 0 kg" extends "From 0 kg".
    fn extends(&self, other: &Text) -> bool {
        let mut own = self.tokens.iter().map(|token| token.to_lowercase());
        let is_longer = !other.tokens.is_empty() && self.tokens.len() > other.tokens.len();
        is_longer && other.tokens.iter().all(|token| own.any(|own| own == token.to_lowercase()))
    }

    /// "At most 5" and "6 is more than 5" agree in their numbers.
    fn has_numbers_of(&self, other: &Text) -> bool {
        let [ours, theirs] = [self.only_numbers().tokens, other.only_numbers().tokens].map(BTreeSet::from_iter);
        ours.is_subset(&theirs) || theirs.is_subset(&ours)
    }
}

/// Takes the pairs that match out of the two lists.
fn cancel<T>(ours: &mut Vec<T>, theirs: &mut Vec<T>, matches: impl Fn(&T, &T) -> bool) -> Vec<(T, T)> {
    let mut pairs = Vec::new();
    for one in std::mem::take(ours) {
        match theirs.iter().position(|other| matches(&one, other)) {
            Some(place) => pairs.push((one, theirs.remove(place))),
            None => ours.push(one),
        }
    }
    pairs
}

fn take(tokens: &mut Vec<&str>, token: &str) -> bool {
    tokens.iter().position(|other| *other == token).map(|place| tokens.remove(place)).is_some()
}

fn count_in(view: &View, selector: &str) -> usize {
    view.blocks.iter().filter(|block| block.css == selector).count()
}

fn text_difference(ours: Option<&Text>, theirs: Option<&Text>, expected: &View, actual: &View) -> Option<Difference> {
    let [all_ours, all_theirs] = [ours, theirs].map(|text| text.map(|text| text.tokens.clone()).unwrap_or_default());
    if all_ours == all_theirs {
        return None;
    }
    let (mut missing, mut extra) = (all_ours.clone(), all_theirs);
    cancel(&mut missing, &mut extra, |one, other| one == other);
    let missing = missing.iter().map(|token| format!("-{token}"));
    let mut facts: BTreeSet<String> = missing.chain(extra.iter().map(|token| format!("+{token}"))).collect();
    if facts.is_empty() {
        facts.insert(format!("order of {}", all_ours.join(" ")));
    }
    let is_addition = theirs.is_some_and(|theirs| {
        let length = |view: &View, item: &Item| view.lists().get(item.list.as_str()).map_or(0, Vec::len);
        let is_new_item = theirs.block.item.as_ref().is_some_and(|item| length(actual, item) > length(expected, item));
        !is_new_item && ours.is_none_or(|ours| ours.tokens.is_empty() || theirs.extends(ours))
    });
    let [ours, theirs] = [ours, theirs].map(|text| text.map(|text| text.block));
    let shows = |block: Option<&TextBlock>| match block {
        Some(block) => format!("shows {} on {}", quote(&block.text), actual.page()),
        None => "does not show that".to_owned(),
    };
    let exactly = |block: &TextBlock| {
        expect(css(&block.css), Conditions { exact_text: Some(block.text.clone()), ..Conditions::default() })
    };
    let expectation = match (ours, theirs) {
        (Some(ours), _) => shown_unlike(ours, actual).unwrap_or_else(|| exactly(ours)),
        (None, Some(theirs)) => gone_from(theirs, expected)
            .unwrap_or_else(|| expect(css(&theirs.css), Conditions { visible: Some(false), ..Conditions::default() })),
        (None, None) => return None,
    };
    let text = |block: Option<&TextBlock>| block.map(|block| block.text.clone()).unwrap_or_default();
    Some(Difference {
        facts,
        slot: theirs.or(ours)?.slot.clone(),
        expected_text: text(ours),
        actual_text: text(theirs),
        expected: shows(ours),
        actual: shows(theirs),
        expectations: vec![PAUSE, expectation],
        is_addition,
    })
}

/// A control's caption is text, so here only its state and its value count.
fn in_control(ours: &Control, expected: &View, actual: &View) -> Option<Difference> {
    let is_same = |other: &&Control| other.css == ours.css && other.name == ours.name;
    let theirs = actual.controls.iter().find(is_same).or_else(|| actual.counterpart(ours, expected));
    let state = |control: &Control| match control.state {
        State::Hidden if control.hover.is_some() => "within reach",
        State::Usable => "within reach",
        State::Hidden => "hidden",
        State::Covered => "covered",
        State::Disabled => "disabled",
    };
    let none = Conditions::default();
    let (expected, actual, conditions) = match theirs {
        None if ours.takes_input() && ours.is_usable() => ("within reach".to_owned(), "missing".to_owned(), none),
        None => return None,
        // Whether something is over a control depends on the scroll position too, and shows when a move is made.
        Some(theirs) if state(ours) != state(theirs) && ![ours.state, theirs.state].contains(&State::Covered) => {
            let conditions = match ours.state {
                State::Hidden => Conditions { visible: Some(false), ..none },
                state => Conditions { visible: Some(true), enabled: Some(state != State::Disabled), ..none },
            };
            (state(ours).to_owned(), state(theirs).to_owned(), conditions)
        }
        Some(_) if ours.state == State::Hidden => return None,
        Some(theirs) if ours.field.options.len() != theirs.field.options.len() => {
            let options = |control: &Control| format!("with {} options", control.field.options.len());
            (options(ours), options(theirs), none)
        }
        Some(theirs)
            if ours.value.trim() != theirs.value.trim()
                && (ours.kind != Kind::Select || theirs.field.options.contains(&ours.value)) =>
        {
            let conditions = match ours.kind {
                Kind::Toggle => Conditions { checked: Some(ours.value == "true"), ..none },
                _ => Conditions { value: Some(ours.value.clone()), ..none },
            };
            (format!("set to {}", quote(&ours.value)), format!("set to {}", quote(&theirs.value)), conditions)
        }
        Some(_) => return None,
    };
    let (fact, expectations) = (format!("{ours} {expected}, not {actual}"), vec![expect(css(&ours.css), conditions)]);
    let difference = Difference::of(fact, format!("has {ours} {expected}"), format!("has it {actual}"), expectations);
    Some(Difference { slot: ours.slot.clone(), ..difference })
}

fn in_reading(ours: &Reading, actual: &View) -> Option<Difference> {
    let theirs = actual.readings.iter().find(|other| other.css == ours.css && other.name == ours.name)?;
    let wanted = [(ours.name.clone(), ours.value.clone())].into();
    let conditions = match ours.is_style {
        _ if ours.value == theirs.value => return None,
        true => Conditions { style: wanted, ..Conditions::default() },
        false => Conditions { attribute: wanted, ..Conditions::default() },
    };
    let has = |reading: &Reading| format!("gives {} the {} {}", reading.css, reading.name, quote(&reading.value));
    Some(Difference::of(has(theirs), has(ours), has(theirs), vec![expect(css(&ours.css), conditions)]))
}

fn new_error(expected: &MoveResult, actual: &MoveResult) -> Option<Difference> {
    let known = errors(expected);
    let error = errors(actual).into_iter().find(|error| !known.iter().any(|old| old.kind == error.kind))?;
    let expectations = match error.kind {
        ErrorKind::Exception => vec![PAUSE, Action::ExpectNoErrors],
        _ => expected
            .requests
            .iter()
            .filter(|request| {
                !actual.requests.iter().any(|again| again.url == request.url && again.status == request.status)
            })
            .take(1)
            .map(answered)
            .collect(),
    };
    Some(Difference::of(error.did.clone(), expected.described(), error.did, expectations))
}

/// A write that is no longer made, or that lacks what was typed.
fn lost_write(expected: &MoveResult, actual: &MoveResult) -> Option<Difference> {
    let write = expected.writes().next().filter(|_| !expected.is_turned_down(None))?;
    let request = format!("{} {}", write.method, path_pattern(&write.url));
    if !actual.requests.iter().any(is_write) {
        let (sends, sends_nothing) = (format!("sends {request}"), "sends nothing to the server".to_owned());
        return expected.is_taken().then(|| Difference::of(request, sends, sends_nothing, vec![answered(write)]));
    }
    let carries = |result: &MoveResult, word: &str| {
        result.writes().any(|write| write.body.as_ref().is_none_or(|body| body.contains(word)))
    };
    let typed = expected.made.acts.iter().filter_map(|act| match &act.action {
        Action::Fill { value, .. } if !act.control.as_ref().is_some_and(Control::is_password) => {
            Some(value.replace(UNIQUE, ""))
        }
        _ => None,
    });
    let words = typed.filter_map(|value| pattern!("[A-Za-z0-9]{4,}").find(&value).map(|word| word.as_str().to_owned()));
    let lost =
        words.into_iter().find(|word| write.body.is_some() && carries(expected, word) && !carries(actual, word))?;
    let sends = format!("sends {} with {request}", quote(&lost));
    actual.writes().next().map(|_| Difference::of(sends.clone(), sends, "leaves it out".into(), Vec::new()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Exception,
    Server,
    MissingFile,
    /// A value that a language prints when a computation has gone wrong.
    NonValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppError {
    pub kind: ErrorKind,
    /// A phrase that follows a copy's name, and that is the same wherever this error is met.
    pub did: String,
}

/// What went wrong in a move, whatever the app was meant to do.
pub fn errors(result: &MoveResult) -> Vec<AppError> {
    let error = |kind, did| AppError { kind, did };
    let first_lines = result.exceptions.iter().filter_map(|message| message.lines().next());
    let mut found: Vec<AppError> =
        first_lines.map(|line| error(ErrorKind::Exception, format!("throws {}", quote(line)))).collect();
    for request in result.failed_requests() {
        let path = path_pattern(&request.url);
        if request.status >= Some(500) {
            found.push(error(ErrorKind::Server, format!("fails on the server at {path}")));
        } else if matches!(request.resource.as_str(), "script" | "stylesheet") {
            let name = path.rsplit('/').next().unwrap_or_default();
            found.push(error(ErrorKind::MissingFile, format!("does not find {name}")));
        }
    }
    let non_value = pattern!(r"(?-u:\b)(NaN|undefined|Infinity|Invalid Date)(?-u:\b)|\[object [A-Z]");
    let printed = result.after.blocks.iter().find_map(|block| non_value.find(&block.text));
    found.extend(printed.map(|value| error(ErrorKind::NonValue, format!("shows {}", quote(value.as_str())))));
    found
}

#[cfg(test)]
mod tests;
