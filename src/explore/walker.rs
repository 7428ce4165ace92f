//! Chooses the next move, so that one tab gets as far into a site as it can.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use tokio::sync::mpsc::UnboundedSender;

use super::route::{is_lasting, route};
use crate::compare::diff::Diff;
use crate::data::journey::{Action, Journey};
use crate::page::driver::{Driver, MoveResult, Recording};
use crate::page::effects::was_taken;
use crate::page::moves::{self, Intent, Move, MoveOptions};
use crate::page::values;
use crate::page::view::View;
use crate::page::words::page_of;
use crate::trial::{Lab, Subject};

/// New tabs that a walk may open to get back to moves that it had to leave behind.
const MAX_TOURS: usize = 4;
/// Moves on one page, and while something that the diff touches is waiting.
const MAX_ON_PAGE: usize = 14;
const MAX_IN_PASSING: usize = 4;
/// Further rows that a second walk gives the action of one row.
const MORE_ROWS: usize = 3;
/// Links of one list: to records of one kind, and to pages of their own.
const MAX_RECORDS: usize = 2;
const MAX_IN_MENU: usize = 8;
const MAX_WAYS_TO_A_PAGE: usize = 5;
const MAX_PAGES_A_CONTROL: usize = 3;
/// What the diff touches may have this many times the usual moves.
const FAVOUR: usize = 3;
/// Moves after the last one that the diff touches, to see what came of it on other pages.
const AFTERMATH: usize = 30;
/// Times that a page is loaded again to see what later moves did to it.
const MAX_REVISITS: usize = 2;

/// What one walk is to do. Counts bound it first, so that it goes the same way on a busy machine.
#[derive(Clone)]
pub struct WalkPlan {
    /// Has the viewport, clock and storage.
    pub setting: Journey,
    /// Made first: a page load, a sign-in or a journey's steps.
    pub opening: Vec<Move>,
    /// Pages to load even if no link leads to them.
    pub entries: Vec<String>,
    /// Not counting the opening.
    pub max_moves: usize,
    pub options: MoveOptions,
    pub breadth: Breadth,
    pub deadline: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Does what a page offers before leaving it.
    PageByPage,
    /// Sees many pages, rather than much of each.
    LinksFirst,
    LinksOnly,
}

/// A move that was on offer and has not been made.
struct Pending {
    offer: Move,
    touched: bool,
    /// The move that brought it into sight, if loading the page does not.
    opener: Option<Move>,
    /// The recording, and how many of its results came before.
    seen: (usize, usize),
    /// This recording cannot get back to it.
    stranded: bool,
}

struct Page {
    url: String,
    /// How many moves had changed the app's state when the page was last seen.
    age: usize,
    revisits_left: usize,
}

pub struct Walker<'a> {
    lab: &'a Lab,
    subject: &'a Subject,
    diff: &'a Diff,
    pub plan: WalkPlan,
    recordings: Vec<Recording>,
    moves_left: usize,
    tried: BTreeSet<String>,
    /// Moves made on each page and in each list.
    spent: BTreeMap<String, usize>,
    pending: Vec<Pending>,
    pages: Vec<Page>,
    age: usize,
    searched_for_code: bool,
    /// The addresses that this walk has been at.
    visited: BTreeSet<String>,
    /// The keys of password forms that were sent in vain, which a sign-up may yet make work.
    refused_sign_ins: Vec<String>,
    /// Moves since the last one that the diff touches, if there was one.
    since_touched: Option<usize>,
}

impl<'a> Walker<'a> {
    pub fn new(lab: &'a Lab, subject: &'a Subject, diff: &'a Diff, plan: WalkPlan) -> Walker<'a> {
        Walker {
            lab,
            subject,
            diff,
            moves_left: plan.max_moves,
            plan,
            recordings: Vec::new(),
            tried: BTreeSet::new(),
            spent: BTreeMap::new(),
            pending: Vec::new(),
            pages: Vec::new(),
            age: 0,
            searched_for_code: false,
            visited: BTreeSet::new(),
            refused_sign_ins: Vec::new(),
            since_touched: None,
        }
    }

    /// Walks in a new tab until nothing is left within reach, or the listener goes. `None` once the whole walk is over.
    pub async fn next_tour(&mut self, listener: Option<UnboundedSender<MoveResult>>) -> Result<Option<Recording>> {
        let Some(opening) = self.next_opening() else { return Ok(None) };
        let mut driver = Driver::open(self.lab, self.subject, &self.plan.setting).await?;
        driver.listener = listener;
        for step in &opening {
            if !driver.make(step).await?.is_some_and(MoveResult::went_through) {
                break;
            }
        }
        while self.has_budget() && !driver.is_abandoned() {
            self.look_for_code(&driver).await;
            self.note(&driver.results);
            if !self.advance(&mut driver).await? {
                break;
            }
        }
        let recording = driver.finish(&self.plan.setting).await?;
        self.recordings.push(recording.clone());
        Ok(Some(recording))
    }

    fn has_budget(&self) -> bool {
        let is_covered = self.since_touched.is_some_and(|moves| moves >= AFTERMATH) && !self.has_touched_waiting();
        self.moves_left > 0
            && (!is_covered || self.plan.breadth == Breadth::LinksOnly)
            && Instant::now() < self.plan.deadline
    }

    fn has_touched_waiting(&self) -> bool {
        let waits = |left: &Pending| {
            left.touched
                && !left.stranded
                && left.offer.intent <= Intent::Follow
                && !self.tried.contains(&left.offer.key)
        };
        !self.plan.entries.is_empty() || self.pending.iter().any(waits)
    }

    fn touches(&self, offer: &Move) -> bool {
        self.diff.focus.touches(offer)
    }

    fn next_opening(&mut self) -> Option<Vec<Move>> {
        if self.recordings.is_empty() {
            return Some(self.plan.opening.clone());
        }
        if !self.has_budget() || self.recordings.len() >= MAX_TOURS {
            return None;
        }
        let is_worth_a_tour = |left: &Pending| {
            let is_slight = matches!(left.offer.intent, Intent::Misfill(_) | Intent::Retreat);
            self.is_wanted(&left.offer) && (left.touched || !(is_slight || self.plan.options.variety))
        };
        let worthy = self.pending.iter().enumerate().filter(|(_, left)| is_worth_a_tour(left));
        let (index, _) = worthy.min_by_key(|(_, left)| (!left.touched, left.offer.intent.clone()))?;
        let (recording, results) = self.pending.remove(index).seen;
        self.pages.clear();
        self.pending.iter_mut().for_each(|left| left.stranded = true);
        let opening = route(&self.recordings[recording].results[..results]);
        self.moves_left = self.moves_left.checked_sub(opening.len())?;
        Some(opening)
    }

    /// Makes the best next move. False if there is none.
    async fn advance(&mut self, driver: &mut Driver) -> Result<bool> {
        if let Some(entry) = self.next_entry(&driver.view()) {
            self.make(driver, &Move::goto(&entry)).await?;
            self.since_touched = Some(0);
            return Ok(true);
        }
        for limit in [Intent::Follow, Intent::Destroy, Intent::SignOut] {
            let elsewhere = self.best_elsewhere(&driver.view(), &limit);
            let is_urgent = elsewhere.is_some_and(|index| self.pending[index].touched);
            let can_wait = |offer: &Move| is_urgent && offer.intent == Intent::Follow && !self.touches(offer);
            if let Some(offer) = self.best_here(&driver.view(), &limit).filter(|offer| !can_wait(offer)) {
                let signs_out = offer.intent == Intent::SignOut;
                self.attempt(driver, offer).await?;
                return Ok(!signs_out);
            }
            if let Some(index) = elsewhere {
                self.return_to(driver, index).await?;
                return Ok(true);
            }
            if let Some(page) = self.pages.iter_mut().find(|page| page.age < self.age && page.revisits_left > 0) {
                (page.age, page.revisits_left) = (self.age, page.revisits_left - 1);
                let url = page.url.clone();
                let load = if url == driver.view().url { Move::load(Action::Reload) } else { Move::goto(&url) };
                // Going to another route of the same document keeps all that the page holds in memory.
                if self.make(driver, &load).await?.is_some_and(|it| it.went_through() && it.status().is_none()) {
                    self.make(driver, &Move::load(Action::Reload)).await?;
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next page that the diff names, once this page has only links left.
    fn next_entry(&mut self, view: &Arc<View>) -> Option<String> {
        let pages = &self.pages;
        self.plan.entries.retain(|entry| !pages.iter().any(|page| page_of(&page.url) == page_of(entry)));
        // A link is the better way there, since that is how users come.
        let leads_there = |offer: Move| {
            let href = offer.control().and_then(|control| control.href.as_deref()).map(page_of);
            offer.intent < Intent::Follow || self.plan.entries.iter().any(|entry| href == Some(page_of(entry)))
        };
        let is_done_here = || !self.best_here(view, &Intent::Follow).is_some_and(leads_there);
        (!self.plan.entries.is_empty() && is_done_here()).then(|| self.plan.entries.remove(0))
    }

    fn best_here(&self, view: &Arc<View>, limit: &Intent) -> Option<Move> {
        let offers = moves::offered(view, &self.plan.options).into_iter();
        offers.filter(|offer| offer.intent <= *limit && self.is_wanted(offer)).min_by_key(|offer| self.rank(offer))
    }

    fn best_elsewhere(&self, view: &View, limit: &Intent) -> Option<usize> {
        let is_worth_the_way =
            |left: &Pending| left.touched || left.offer.intent != Intent::Retreat || !self.plan.options.variety;
        let within_reach = |left: &Pending| {
            !left.stranded && left.offer.intent <= *limit && is_worth_the_way(left) && self.is_wanted(&left.offer)
        };
        let waiting = self.pending.iter().enumerate().filter(|(_, left)| within_reach(left));
        waiting.min_by_key(|(_, left)| (!left.touched, left.offer.home.url != view.url)).map(|best| best.0)
    }

    fn rank(&self, offer: &Move) -> (bool, Intent, bool) {
        let intent = match &offer.intent {
            Intent::Misfill(_) => Intent::Misfill(String::new()),
            // A second walk takes fields before buttons, to meet them in other states. So does one that has just
            // paged or sorted, since filters interact with those.
            Intent::Adjust if self.plan.options.variety || offer.home.url.contains('?') => Intent::Load,
            intent => intent.clone(),
        };
        let touched = self.touches(offer);
        (self.plan.breadth == Breadth::LinksFirst && intent != Intent::Follow && !touched, intent, !touched)
    }

    fn is_wanted(&self, offer: &Move) -> bool {
        if self.tried.contains(&offer.key)
            || (self.plan.breadth == Breadth::LinksOnly && offer.intent != Intent::Follow)
        {
            return false;
        }
        let touched = self.touches(offer);
        // Where a link leads is compared without following it.
        let leads_nowhere_new = offer.control().is_some_and(|control| {
            let Some(href) = control.href.as_deref().map(address) else { return false };
            let is_record = control.item.is_some() && !control.in_layout && self.plan.breadth != Breadth::LinksOnly;
            href == address(&offer.home.url) || (self.visited.contains(&href) && !touched && !is_record)
        });
        let has_room = |(account, limit): (String, usize)| {
            let spent = self.spent.get(&account).copied().unwrap_or(0);
            match offer.intent {
                _ if touched => spent < limit * FAVOUR,
                Intent::Press | Intent::Adjust if spent >= MAX_IN_PASSING && self.has_touched_waiting() => false,
                _ => spent < limit,
            }
        };
        !leads_nowhere_new && self.accounts(offer).into_iter().all(has_room)
    }

    /// What a move counts against, and how many moves each allows.
    fn accounts(&self, offer: &Move) -> Vec<(String, usize)> {
        let Some(control) = offer.control() else { return Vec::new() };
        let is_tour = self.plan.breadth == Breadth::LinksOnly;
        match (&offer.intent, control.href.as_deref().map(page_of)) {
            (Intent::Follow, Some(page)) => {
                // Sorting, paging and filtering make ever new addresses for one page. A link from elsewhere means more.
                let is_same_page = page == offer.home.page();
                let ways = if is_tour && is_same_page { 1 } else { MAX_WAYS_TO_A_PAGE };
                let folder = page.rsplit_once('/').map_or("", |(folder, _)| folder.trim_end_matches("/#"));
                let is_record = control.item.is_some() && !control.in_layout && !is_tour;
                let list =
                    (format!("{} {folder}", control.slot), if folder.is_empty() { MAX_IN_MENU } else { MAX_RECORDS });
                [(format!("to {page} {is_same_page}"), ways)].into_iter().chain(is_record.then_some(list)).collect()
            }
            (Intent::Press | Intent::Adjust, _) => {
                // A control may be on every page without being in a part that is marked as shared.
                let name = if control.class.is_empty() { &control.skeleton } else { &control.class };
                let everywhere = (format!("{} {name}", control.css), MAX_PAGES_A_CONTROL);
                [(offer.home.page(), MAX_ON_PAGE)]
                    .into_iter()
                    .chain(control.item.is_none().then_some(everywhere))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    async fn attempt(&mut self, driver: &mut Driver, offer: Move) -> Result<()> {
        self.tried.insert(offer.key.clone());
        for (account, _) in self.accounts(&offer) {
            *self.spent.entry(account).or_default() += 1;
        }
        let made = self.make(driver, &offer).await?;
        self.since_touched = if self.touches(&offer) { Some(0) } else { self.since_touched };
        let Some(result) = made else { return Ok(()) };
        self.learn_from(&result);
        // A question and its yes are one move to a user, so the yes is given even when the moves have run out.
        let asked = !result.dialogs.is_empty() && result.after.is_unchanged_from(&result.before);
        if let Some(accepting) = offer.accepting().filter(|_| asked) {
            self.note(&driver.results);
            return self.make(driver, &accepting).await.map(drop);
        }
        if offer.key.ends_with(moves::SEND) && !offer.sends_password() && result.is_left_standing() {
            return self.guess_again(driver, &offer).await;
        }
        for again in self.repeats(&offer, &result) {
            self.note(&driver.results);
            if self.moves_left == 0 || self.make(driver, &again).await?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// In a second walk, what only repeating a move brings out: a second record, the page after next, or several of a
    /// list's records together.
    fn repeats(&self, offer: &Move, result: &MoveResult) -> Vec<Move> {
        let Some(own) = offer.control().filter(|own| self.plan.options.variety && result.had_effect() && !own.opens)
        else {
            return Vec::new();
        };
        let mut likes = moves::offered(&result.after, &self.plan.options);
        likes.retain(|next| next.key == offer.key);
        let (mut same, others): (Vec<Move>, Vec<Move>) =
            likes.into_iter().partition(|next| next.control().is_some_and(|it| it.item == own.item));
        let is_repeatable = matches!(offer.intent, Intent::Submit | Intent::Press) && result.stayed_on_document();
        same.truncate(usize::from(is_repeatable));
        let is_for_rows = matches!(offer.intent, Intent::Press | Intent::Adjust) && own.item.is_some();
        same.into_iter().chain(others.into_iter().take(if is_for_rows { MORE_ROWS } else { 0 })).collect()
    }

    /// Sends a refused form once more, with likelier values. Later walks start from those.
    async fn guess_again(&mut self, driver: &mut Driver, refused: &Move) -> Result<()> {
        let Some(button) = refused.control() else { return Ok(()) };
        if !self.plan.options.picky.insert(moves::key_of(&refused.home, button)) {
            return Ok(());
        }
        let again = moves::offered(&refused.home, &self.plan.options).into_iter().find(|next| next.key == refused.key);
        if let Some(again) = again.filter(|again| !again.actions().eq(refused.actions())) {
            self.note(&driver.results);
            if driver.view().counterpart(button, &refused.home).is_none() {
                self.make(driver, &Move::goto(&refused.home.url)).await?;
            }
            self.make(driver, &again).await?;
        }
        Ok(())
    }

    async fn make(&mut self, driver: &mut Driver, next: &Move) -> Result<Option<MoveResult>> {
        self.moves_left = self.moves_left.saturating_sub(1);
        let result = driver.make(next).await?.cloned();
        self.age += usize::from(result.as_ref().is_some_and(MoveResult::stored_something));
        self.since_touched = self.since_touched.map(|moves| moves + 1);
        Ok(result)
    }

    /// Takes back or rules out other moves, by how this one went.
    fn learn_from(&mut self, result: &MoveResult) {
        let Move { key, intent, .. } = &result.made;
        if *intent == Intent::Adjust && result.had_effect() {
            self.tried.insert(format!("{key}{}", moves::WITH_ENTER));
        } else if let Some(typing) = key.strip_suffix(moves::SEND).filter(|_| !result.made.sends_password()) {
            // A field that is sent with Enter need not also be typed in.
            self.tried.insert(typing.to_owned());
        } else if *intent == Intent::Submit && result.made.sends_password() {
            if was_taken(result) || result.before.page() != result.after.page() {
                let refused = std::mem::take(&mut self.refused_sign_ins);
                self.tried.retain(|tried| !refused.contains(tried));
            } else {
                self.refused_sign_ins.push(key.clone());
            }
        }
    }

    /// Gets back to where a pending move was on offer, and makes it.
    async fn return_to(&mut self, driver: &mut Driver, index: usize) -> Result<()> {
        self.pending[index].stranded = true;
        let Pending { offer, opener, .. } = &self.pending[index];
        let (key, url, opener) = (offer.key.clone(), offer.home.url.clone(), opener.clone());
        for step in way_to(&url, &driver.results, 3).into_iter().flatten().chain(opener) {
            self.make(driver, &step).await?;
            let offers = moves::offered(&driver.view(), &self.plan.options);
            if let Some(offer) = offers.into_iter().find(|offer| offer.key == key) {
                self.note(&driver.results);
                return self.attempt(driver, offer).await;
            }
        }
        Ok(())
    }

    /// Remembers the page, and the moves on it for later.
    fn note(&mut self, results: &[MoveResult]) {
        let Some(result) = results.last().filter(|result| result.went_through()) else { return };
        let view = &result.after;
        let answers_a_write = result
            .requests
            .iter()
            .rfind(|request| request.resource == "document")
            .is_some_and(crate::page::driver::is_write);
        self.visited.insert(address(&view.url));
        match self.pages.iter_mut().find(|page| page_of(&page.url) == view.page()) {
            Some(page) if !result.stayed_on_document() => page.age = self.age,
            None if is_lasting(&view.url, results) && !answers_a_write => {
                let revisits_left = if view.is_blank_form() { 0 } else { MAX_REVISITS };
                self.pages.push(Page { url: view.url.clone(), age: self.age, revisits_left });
            }
            _ => {}
        }
        let opener = (result.stayed_on_document() && result.before.url == view.url).then(|| result.made.clone());
        for offer in moves::offered(view, &self.plan.options) {
            let known = self.pending.iter().position(|left| left.offer.key == offer.key);
            let is_stale =
                |index: usize| self.pending[index].stranded && self.pending[index].seen.0 < self.recordings.len();
            if !self.tried.contains(&offer.key) && known.is_none_or(is_stale) {
                self.pending.retain(|left| left.offer.key != offer.key);
                let (touched, seen) = (self.touches(&offer), (self.recordings.len(), results.len()));
                self.pending.push(Pending { offer, touched, opener: opener.clone(), seen, stranded: false });
            }
        }
    }

    /// Once a field asks for a voucher or the like, looks for one in what the site has sent to the browser.
    async fn look_for_code(&mut self, driver: &Driver) {
        if self.searched_for_code
            || !driver.view().controls.iter().any(|control| control.takes_input() && values::wants_code(control))
        {
            return;
        }
        self.searched_for_code = true;
        let code = &mut self.plan.options.code;
        *code = driver.results.iter().find_map(|result| values::find_code(&result.after.all_text));
        let requests =
            driver.results.iter().rev().flat_map(|result| &result.requests).filter(|request| request.method == "GET");
        let mut files: Vec<_> =
            requests.filter(|request| matches!(request.resource.as_str(), "fetch" | "xhr" | "script")).collect();
        files.sort_by_key(|request| request.resource == "script");
        let base_path = self.subject.url().path().trim_end_matches('/').to_owned();
        for file in files.into_iter().take(12) {
            if code.is_none() {
                let body = self.subject.fetch(&format!("{base_path}{}", file.url)).await.unwrap_or_default();
                *code = values::find_code(&crate::base::redact::text(&String::from_utf8_lossy(&body)));
            }
        }
    }
}

/// An address without the default file name.
fn address(url: &str) -> String {
    url.replacen("/index.html", "/", 1)
}

/// Moves that lead to `url`. A new record's page is reached by links, because its address differs from run to run.
fn way_to(url: &str, results: &[MoveResult], hops: usize) -> Option<Vec<Move>> {
    let here = &results.last()?.after;
    let link_on = |view: &Arc<View>| {
        let link = view.controls.iter().find(|control| control.is_usable() && control.href.as_deref() == Some(url))?;
        (view.url != url).then(|| Move::click(view, link))
    };
    if here.url == url {
        return Some(vec![Move::load(Action::Reload)]);
    }
    if is_lasting(url, results) {
        return Some(vec![Move::goto(url)]);
    }
    if let Some(link) = link_on(here) {
        return Some(vec![link]);
    }
    let link = results.iter().rev().find_map(|result| link_on(&result.after))?;
    let mut way = way_to(&link.home.url, results, hops.checked_sub(1)?)?;
    way.push(link);
    Some(way)
}
