//! Compares what two copies show after the same move. Text that the diff spells out is wording; the rest was computed.

use super::{Defect, Ruling, Symptom};
use crate::compare::diff::Diff;
use crate::data::journey::{Action, Conditions, Locator};
use crate::page::driver::MoveResult;
use crate::page::effects::{PAUSE, expect, gone_from, reordering, shown_unlike, was_taken};
use crate::page::moves::{Intent, css};
use crate::page::values::{AWKWARD, MARKUP};
use crate::page::view::{Control, Item, Kind, TextBlock, View};
use crate::page::words::{self, UNIQUE, quote};

struct Comparison<'a> {
    diff: &'a Diff,
    old: &'a MoveResult,
    new: &'a MoveResult,
    /// Text that only the old copy shows, and that nothing has taken the place of.
    lost: Vec<&'a TextBlock>,
    gained: Vec<&'a TextBlock>,
    ruling: Ruling,
}

pub fn compare(diff: &Diff, old: &MoveResult, new: &MoveResult) -> Ruling {
    let (lost, gained) = (old.after.blocks_not_in(&new.after), new.after.blocks_not_in(&old.after));
    let mut comparison = Comparison { diff, old, new, lost, gained, ruling: Ruling::default() };
    comparison.typed_text();
    comparison.mangled_text();
    let pairs = comparison.take_pairs();
    // Under a new caption, the same place may rightly show another thing.
    let is_caption =
        |block: &TextBlock| !block.control && !block.in_layout && !block.live && diff.adds_text(&block.text);
    let has_new_caption = pairs.iter().map(|(_, is)| is).chain(&comparison.gained).any(|block| is_caption(block));
    let has_new_figure =
        comparison.gained.iter().any(|block| !block.in_layout && !words::numbers(&block.text).is_empty());
    let is_recounted = |(was, is): &(&TextBlock, &TextBlock)| words::numbers(&was.text) != words::numbers(&is.text);
    comparison.ruling.explains_figures = has_new_caption && has_new_figure && pairs.iter().any(is_recounted);
    for (was, is) in pairs {
        comparison.replaced_text(was, is, has_new_caption);
    }
    comparison.lists();
    comparison.order();
    comparison.defaults();
    comparison.missing_response();
    comparison.lost_text();
    comparison.lingering_text();
    comparison.field_values();
    comparison.switches();
    comparison.stray_links();
    comparison.note_wording();
    comparison.ruling
}

impl<'a> Comparison<'a> {
    fn suspect(&mut self, defect: Defect, place: &str, what: String, expectation: Option<Action>) {
        let Some(expectation) = expectation else { return };
        let held_before = match &expectation {
            Action::ExpectText(text) => self.new.before.shows(text),
            Action::ExpectNoText(text) => !self.new.before.shows(text),
            _ => {
                self.old.stayed_on_document()
                    && self.old.before.blocks_not_in(&self.new.before).is_empty()
                    && !self.old.had_effect()
            }
        };
        self.ruling.symptoms.push(Symptom {
            defect,
            subject: what.clone(),
            description: match self.old.made.intent {
                Intent::Load => format!("the page {} {what}", self.old.after.page()),
                _ => format!("after {}, {} {what}", self.old.made, self.old.after.page()),
            },
            signature: format!("{} {place}", words::path_pattern(&self.old.after.url)),
            expectations: held_before.then_some(PAUSE).into_iter().chain([expectation]).collect(),
            rests_on_figures: false,
        });
    }

    /// Like `suspect`, for what other figures would explain.
    fn suspect_figures(&mut self, defect: Defect, place: &str, what: String, expectation: Option<Action>) {
        let known = self.ruling.symptoms.len();
        self.suspect(defect, place, what, expectation);
        self.ruling.symptoms[known..].iter_mut().for_each(|symptom| symptom.rests_on_figures = true);
    }

    /// Pairs each lost text with the one that took its place.
    fn take_pairs(&mut self) -> Vec<(&'a TextBlock, &'a TextBlock)> {
        let title = |block: &TextBlock| block.item.as_ref().map(|item| words::skeleton(&item.title));
        type Test<'t> = &'t dyn Fn(&TextBlock, &TextBlock) -> bool;
        let tests: [Test; 3] = [
            &|was, is| was.css == is.css && title(was) == title(is) && (was.has_id() || resembles(was, is)),
            &|was, is| was.slot == is.slot && was.item.is_some() && title(was) == title(is),
            &|was, is| {
                was.item.is_none()
                    && words::skeleton(&was.text).len() > 3
                    && words::skeleton(&was.text) == words::skeleton(&is.text)
            },
        ];
        let mut pairs = Vec::new();
        for test in tests {
            self.lost.retain(|was| {
                let found = self.gained.iter().position(|is| test(was, is));
                found.map(|index| pairs.push((*was, self.gained.remove(index)))).is_none()
            });
        }
        pairs
    }

    fn replaced_text(&mut self, was: &TextBlock, is: &TextBlock, has_new_caption: bool) {
        let (old_words, new_words) = (words::word_set(&was.steady), words::word_set(&is.steady));
        let (old_numbers, new_numbers) = (words::numbers(&was.text), words::numbers(&is.text));
        let junk = pattern!(r"(?-u:\b)(undefined|NaN|null|Invalid Date)(?-u:\b)|\[object ");
        let is_junk = junk.is_match(&is.text) && !junk.is_match(&was.text);
        let is_reworded = self.diff.rewords(&was.steady, &is.steady) || self.diff.spells_out(&was.text, &is.text);
        let recounted = old_numbers != new_numbers && old_numbers.len() == new_numbers.len();
        // A word that was cut short or left out is a matter of style. One that stands for another is a new result, and so is
        // one whose forms the changed lines choose between, as with "item" and "items".
        let is_variant = |word: &String, others: &std::collections::BTreeSet<String>| {
            let is_form = |other: &&String| other.starts_with(word) || word.starts_with(*other);
            let is_chosen = |other: &String| [word, other].iter().all(|form| self.diff.keeps_word(form));
            others.contains(word) || others.iter().filter(is_form).any(|other| !is_chosen(other))
        };
        let swapped = old_words.iter().any(|word| !is_variant(word, &new_words))
            && new_words.iter().any(|word| !is_variant(word, &old_words))
            && !self.new.after.shows(&was.text);
        self.ruling.explains_figures |=
            self.diff.spells_out(&was.text, &is.text) && self.diff.repeats_number(&was.text, &is.text);
        let is_meant = has_new_caption
            || was.control
            || self.diff.adds_text(&is.text)
            || (was.steady.contains('…') != is.steady.contains('…'));
        let what = format!("shows {} where it showed {}", quote(&is.text), quote(&was.text));
        if is_junk {
            self.suspect(Defect::WrongResult, &was.slot, what, shown_unlike(was, &self.new.after));
        } else if !is_reworded && !self.diff.changes_records() && (recounted || (swapped && !is_meant)) {
            self.suspect_figures(Defect::WrongResult, &was.slot, what, shown_unlike(was, &self.new.after));
        } else if !was.is_typed() {
            self.ruling.changes.push(format!("{} is now {}", quote(&was.text), quote(&is.text)));
        }
    }

    /// What the user typed is no longer shown.
    fn typed_text(&mut self) {
        let typed = pattern!(r"[A-Za-z]+[ ._]\{\{unique\}\}");
        for block in self.lost.clone() {
            let Some(value) =
                typed.find_iter(&block.text).map(|value| value.as_str()).find(|value| !self.new.after.holds(value))
            else {
                continue;
            };
            let first_word = value.split([' ', '.', '_']).next().unwrap_or(value);
            let is_shortened = self.gained.iter().any(|other| other.text.contains(first_word));
            let around = typed.replace_all(&block.text, "");
            if !is_shortened && !self.diff.removes_text(&around) && !self.diff.removes_markup() {
                let what = format!("no longer shows {}, which the user typed", quote(value));
                self.suspect(Defect::LostData, &block.slot, what, Some(Action::ExpectText(value.to_owned())));
            }
        }
    }

    /// What the user typed is shown with its odd characters changed, or read as markup.
    fn mangled_text(&mut self) {
        let is_cut_short = |block: &TextBlock| block.text.contains('…') || block.text.contains("...");
        let mangled = self.lost.iter().find_map(|was| {
            let tail = [MARKUP, AWKWARD].into_iter().find(|tail| was.text.contains(tail))?;
            let is = self.gained.iter().find(|is| is.css == was.css && is.is_typed() && !is_cut_short(is))?;
            (!is.text.to_lowercase().contains(tail)).then_some((*was, *is))
        });
        if let Some((was, is)) = mangled {
            let what = format!("shows typed text as {} where it showed {}", quote(&is.text), quote(&was.text));
            self.suspect(Defect::WrongResult, &was.slot, what, shown_unlike(was, &self.new.after));
        }
    }

    /// Text is no longer in the document, and nothing has taken its place. A list's items are counted in `lists`.
    fn lost_text(&mut self) {
        let (diff, view) = (self.diff, &self.new.after);
        let old = &self.old.after;
        let is_lost = |block: &&TextBlock| {
            let text = words::steady_part(&block.text);
            let is_taken_out = (diff.removes_text(text) && !diff.adds_text(text)) || diff.makes_conditional(text);
            let is_emptied = view.blanks.contains(&block.css);
            let has_row =
                block.item.as_ref().is_none_or(|item| view.blocks.iter().any(|it| it.item.as_ref() == Some(item)));
            // New text beside it may say the same in other words, or in another form.
            let is_replaced = self.gained.iter().any(|other| {
                let is_new = !old.holds(&other.text) && (diff.adds_text(&other.text) || diff.adds_markup());
                other.slot == block.slot || (is_new && are_near(&block.css, &other.css))
            });
            // A menu that is closed may hold the same words.
            let is_gone = !view.shows(text) && view.count_of(text) < old.count_of(text);
            (is_emptied || has_row) && !content_of(text).is_empty() && is_gone && !is_replaced && !is_taken_out
        };
        let is_plain = !diff.removes_markup() && !diff.changes_records();
        if let Some(block) = self.lost.iter().copied().find(is_lost).filter(|_| is_plain) {
            let what = format!("no longer shows {}", quote(&block.text));
            self.suspect(Defect::LostData, &block.slot, what, shown_unlike(block, view));
        }
    }

    /// A list has fewer or more items. One with as many may only be in another order, across its pages.
    fn lists(&mut self) {
        let (old, new) = (self.old, self.new);
        let (old_lists, new_lists) = (old.after.lists(), new.after.lists());
        let count = |items: &[&Item], title: &str| {
            items.iter().filter(|item| words::steady(&item.title) == words::steady(title)).count()
        };
        let filters = !old.made.navigates() && old.stayed_on_document();
        for (list, was) in &old_lists {
            let is = new_lists.get(list).map_or(&[][..], Vec::as_slice);
            let is_missing = |item: &&&Item| {
                let title = content_of(&item.title);
                let is_there =
                    if filters && new.before.shows(title) { new.after.shows(title) } else { new.after.holds(title) };
                !is_there && !title.is_empty() && !self.diff.removes_text(title)
            };
            let is_surplus = |item: &&&Item| {
                count(is, &item.title) > count(was, &item.title)
                    && (filters || item.title.contains(UNIQUE))
                    && !self.diff.adds_text(&item.title)
            };
            let was_removed = is.is_empty() && self.diff.removes_markup();
            let agreed_before =
                || old.before.lists().get(list).map(Vec::len) == new.before.lists().get(list).map(Vec::len);
            let is_put_away = is.is_empty()
                && filters
                && old.before.lists().get(list) == Some(was)
                && was.iter().all(|item| new.after.holds(&item.title));
            if self.diff.changes_records() || was_removed || is_put_away {
                continue;
            } else if was.len().min(is.len()) > 1
                && was.len() != is.len()
                && self.diff.resizes_list(was.len(), is.len())
            {
                self.ruling.explains_figures = true;
            } else if let Some(item) = was.iter().find(is_missing).filter(|_| is.len() < was.len()) {
                let expectation = Action::ExpectText(words::steady_part(&item.title).to_owned());
                self.suspect_figures(
                    Defect::LostData,
                    list,
                    format!("no longer lists {}", quote(&item.title)),
                    Some(expectation),
                );
            } else if let Some(item) =
                is.iter().find(is_surplus).filter(|_| is.len() > was.len() && (!filters || agreed_before()))
            {
                let rows = Locator { has_text: Some(words::steady_part(&item.title).to_owned()), ..css(list) };
                let expectation =
                    expect(rows, Conditions { count: Some(count(was, &item.title)), ..Conditions::default() });
                self.suspect_figures(
                    Defect::WrongResult,
                    list,
                    format!("has an entry too many: {}", quote(&item.title)),
                    Some(expectation),
                );
                self.ruling.symptoms.last_mut().into_iter().for_each(|symptom| symptom.expectations.insert(0, PAUSE));
            }
        }
    }

    /// The copies listed alike before the move, and it has brought other items to the front. An order that a page
    /// starts out with shows before any move, and is the author's choice.
    fn order(&mut self) {
        let (old, new) = (self.old, self.new);
        let titles = |view: &View, list: &str| -> Vec<String> {
            view.lists().get(list).into_iter().flatten().map(|item| words::steady(&item.title)).collect()
        };
        let lists = old.after.lists();
        let parted = lists.iter().find_map(|(list, was)| {
            let [ours, theirs, ours_before, theirs_before] =
                [&old.after, &new.after, &old.before, &new.before].map(|view| titles(view, list));
            let place = ours.iter().zip(&theirs).position(|(ours, theirs)| ours != theirs)?;
            let is_reworded = self.diff.rewords(&ours[place], &theirs[place]);
            let agreed =
                old.before.page() == old.after.page() && !ours_before.is_empty() && ours_before == theirs_before;
            // An item that is only missing or surplus is told as that, in `lists`.
            let is_told = self.ruling.symptoms.iter().any(|symptom| symptom.signature.ends_with(list));
            (agreed && !is_reworded && !is_told).then(|| (*list, place, was[place]))
        });
        if let Some((list, place, item)) = parted.filter(|_| !self.diff.changes_records()) {
            let text = Some(words::steady_part(&item.title).to_owned());
            let expectation =
                expect(Locator { nth: Some(place as i64), ..css(list) }, Conditions { text, ..Conditions::default() });
            let what = format!("no longer has {} as entry {} of its list", quote(&item.title), place + 1);
            self.suspect_figures(Defect::WrongResult, list, what, Some(expectation));
        } else if reordering(&old.after, &new.after).is_some() {
            self.ruling.changes.push(format!("{} lists its entries in another order", old.after.page()));
        }
    }

    /// A page that starts out sorted or set in another way, as the diff says, rightly shows other figures.
    fn defaults(&mut self) {
        let (old, new, focus) = (&self.old.after, &self.new.after, &self.diff.focus);
        let new_lists = new.lists();
        let is_resorted = old.lists().iter().any(|(list, was)| {
            new_lists
                .get(list)
                .is_some_and(|is| is.len() == was.len() && is.iter().zip(was).any(|(is, was)| is.title != was.title))
        });
        let mut choices = old.controls.iter().filter(|control| matches!(control.kind, Kind::Select | Kind::Toggle));
        let is_reset =
            choices.any(|was| was.item.is_none() && new.counterpart(was, old).is_some_and(|is| is.value != was.value));
        self.ruling.explains_figures |= self.old.made.navigates()
            && ((is_resorted && !old.url.contains('?') && focus.edits(pattern!("sort|reverse|order_?by|^(a|de)sc$")))
                || (is_reset && focus.edits(pattern!("^(selected|checked|option)$"))));
    }

    /// The message or panel with which the app answered the move no longer comes.
    fn missing_response(&mut self) {
        let (old, new) = (self.old, self.new);
        if old.made.navigates()
            || self.diff.removes_markup()
            || self.gained.iter().any(|block| !new.before.shows(&block.text) && self.diff.adds_text(&block.text))
        {
            return;
        }
        let appeared = old.after.blocks_not_in(&old.before);
        let is_missing = |block: &TextBlock| {
            self.lost.iter().any(|lost| std::ptr::eq(*lost, block)) && !new.after.shows(words::steady_part(&block.text))
        };
        let all_missing = old.stayed_on_document()
            && appeared.iter().all(|block| is_missing(block) && !new.before.shows(&block.text));
        let telling = |block: &&&TextBlock| {
            block.item.is_none()
                && (block.live || all_missing)
                && is_missing(block)
                && !self.diff.removes_text(&block.text)
        };
        if let Some(block) = appeared.iter().find(telling) {
            self.suspect(
                Defect::NoEffect,
                &block.slot,
                format!("no longer shows {}", quote(&block.text)),
                shown_unlike(block, &new.after),
            );
        }
    }

    /// What the move used to put away, such as a dialog, stays.
    fn lingering_text(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut vanished = old.before.blocks_not_in(&old.after);
        vanished.retain(|block| block.item.is_none() && !old.after.blocks.iter().any(|now| now.css == block.css));
        let lingers = |block: &&TextBlock| {
            new.before.shows(&block.text) && self.gained.iter().any(|other| other.steady == block.steady)
        };
        if old.stayed_on_document()
            && new.stayed_on_document()
            && !self.diff.changes_records()
            && vanished.iter().all(lingers)
            && let Some((block, expectation)) =
                vanished.iter().find_map(|block| Some((block, gone_from(block, &old.after)?)))
        {
            self.suspect(
                Defect::NoEffect,
                &block.slot,
                format!("still shows {}", quote(&block.text)),
                Some(expectation),
            );
        }
    }

    /// A field lost what the user had entered, opens with another value, holds another number, or is no longer emptied.
    fn field_values(&mut self) {
        let (old, new) = (self.old, self.new);
        for was in old.after.controls.iter().filter(|control| control.takes_input()) {
            let here = new.after.counterpart(was, &old.after);
            let Some(is) = here.filter(|is| is.css == was.css && words::steady(&is.value) != words::steady(&was.value))
            else {
                continue;
            };
            let earlier = |result: &MoveResult, control: &Control| {
                result.before.counterpart(control, &result.after).map(|control| control.value.clone())
            };
            let is_entered = old.made.controls().any(|used| used.css == was.css);
            // Emptying a form once it is taken is a matter of style.
            let is_forgotten = !was.value.is_empty()
                && old.before.page() == old.after.page()
                && !new.is_taken()
                && !was_taken(new)
                && (is_entered
                    || earlier(old, was).as_ref() == Some(&was.value) && earlier(new, is) == earlier(old, was))
                && !new.stayed_on_document();
            let is_lost = is_forgotten || (was.value.contains(UNIQUE) && !is_entered);
            let is_kept = was.value.is_empty()
                && is.value.contains(UNIQUE)
                && old.made.intent == Intent::Submit
                && old.stayed_on_document();
            let is_computed = old.stayed_on_document()
                && earlier(old, was) == earlier(new, is)
                && earlier(old, was).is_some_and(|value| value != was.value)
                && (was.kind != Kind::Field
                    || (was.value.parse::<f64>().is_ok() && words::numbers(&was.value) != words::numbers(&is.value)));
            // A new default is written in the diff. A record's value is not.
            let is_written = |field: &Control| {
                [Some(&field.value), field.chosen_value()].into_iter().flatten().any(|it| self.diff.edits_value(it))
            };
            let opens_otherwise = old.made.navigates()
                && was.kind != Kind::Toggle
                && !was.value.is_empty()
                && old.before.shows(&was.value)
                && !self.diff.changes_records()
                && !is_written(was)
                && !is_written(is);
            let conditions = match was.kind {
                Kind::Toggle => Conditions { checked: Some(was.value == "true"), ..Conditions::default() },
                Kind::Select => {
                    let Some(value) = was.chosen_value() else { continue };
                    Conditions { value: Some(value.clone()), ..Conditions::default() }
                }
                _ => Conditions { value: Some(was.value.clone()), ..Conditions::default() },
            };
            if is_lost || is_kept || is_computed || opens_otherwise {
                let what = format!("has {} in {was}, where it had {}", quote(&is.value), quote(&was.value));
                let defect = if is_lost { Defect::LostData } else { Defect::WrongResult };
                self.suspect(defect, &was.slot, what, Some(expect(css(&was.css), conditions)));
            }
        }
    }

    /// A button that is on or off, such as a favourite's star, stood alike before the move and does not now.
    fn switches(&mut self) {
        let (old, new) = (&self.old.after, &self.new.after);
        let differing = old.controls.iter().filter(|was| !was.switches.is_empty()).find_map(|was| {
            let is = new.counterpart(was, old).filter(|is| is.css == was.css && is.name == was.name)?;
            let earlier = |result: &MoveResult| Some(result.before.counterpart(was, old)?.switches.clone());
            let has_agreed = earlier(self.old).is_some() && earlier(self.old) == earlier(self.new);
            (has_agreed && is.switches.keys().eq(was.switches.keys()) && is.switches != was.switches).then_some(was)
        });
        if let Some(was) = differing {
            let expectation =
                expect(css(&was.css), Conditions { attribute: was.switches.clone(), ..Conditions::default() });
            self.suspect(
                Defect::WrongResult,
                &was.slot,
                format!("has {was} switched the other way"),
                Some(expectation),
            );
        }
    }

    /// A link into the site now leads off it, where no walk follows.
    fn stray_links(&mut self) {
        let (old, new) = (&self.old.after, &self.new.after);
        let strays = |was: &&Control| {
            let is = new.counterpart(was, old).filter(|is| is.kind == Kind::Link && is.name == was.name);
            is.is_some_and(|is| is.href.is_none() && !self.diff.adds_address(&is.written_href))
        };
        let any_leaves =
            new.controls.iter().filter(|is| is.leaves).count() > old.controls.iter().filter(|was| was.leaves).count();
        let links = old.controls.iter().filter(|was| any_leaves && was.href.is_some() && was.is_usable());
        if let Some(was) = links.into_iter().find(strays) {
            let attribute = [("href".to_owned(), was.written_href.clone())].into();
            let expectation = expect(css(&was.css), Conditions { attribute, ..Conditions::default() });
            self.suspect(Defect::WrongPlace, &was.slot, format!("has {was} lead off the site"), Some(expectation));
        }
    }

    fn note_wording(&mut self) {
        let removed =
            self.lost.iter().filter(|block| self.diff.removes_text(&block.text) && !self.new.after.shows(&block.text));
        let added =
            self.gained.iter().filter(|block| self.diff.adds_text(&block.text) && !self.old.after.shows(&block.text));
        let notes = removed.map(|block| (block, "is no longer shown")).chain(added.map(|block| (block, "is new")));
        self.ruling
            .changes
            .extend(notes.map(|(block, how)| format!("{} {how}", quote(words::steady_part(&block.text)))));
    }
}

/// The steady part of a text, without separators such as "»" around it.
fn content_of(text: &str) -> &str {
    words::steady_part(text).trim_matches(|c: char| !c.is_alphanumeric())
}

/// Whether one element is within the other's grandparent.
fn are_near(one: &str, other: &str) -> bool {
    let grandparent = |css: &'_ str| css.rsplitn(3, " > ").last().unwrap_or_default().to_owned();
    one.starts_with(&grandparent(other))
        || other.starts_with(&grandparent(one))
        || !one.contains(" > ")
        || !other.contains(" > ")
}

/// Whether two texts in the same place are versions of one text, rather than one pushed aside by another.
fn resembles(was: &TextBlock, is: &TextBlock) -> bool {
    let (old, new) = (words::word_set(&was.steady), words::word_set(&is.steady));
    was.item.is_some()
        || (was.live && is.live)
        || (was.control && is.control)
        || old.intersection(&new).count() * 2 >= old.len().max(new.len()).saturating_sub(1)
}
