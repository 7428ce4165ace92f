//! The things that a user could do next on a page.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::values::{self, Samples};
use super::view::{Control, Kind, State, View};
use super::words::{self, UNIQUE, path_pattern, quote};
use crate::data::journey::{Action, DialogAnswer, Locator};

/// Ends the key of a move that types a search and then presses Enter.
pub const WITH_ENTER: &str = "enter";
/// Ends the key of a move that sends a form with good values.
pub const SEND: &str = "send";

const MOST_FILTERS: usize = 4;

/// One thing done, such as following a link or filling in a form and sending it.
#[derive(Clone, Debug)]
pub struct Move {
    /// The same wherever and whenever this thing is on offer.
    pub key: String,
    pub intent: Intent,
    pub acts: Vec<Act>,
    /// The view that the acts' controls are from.
    pub home: Arc<View>,
    /// It is from one of the project's own journeys or flows.
    pub scripted: bool,
}

#[derive(Clone, Debug)]
pub struct Act {
    pub action: Action,
    pub control: Option<Control>,
    /// Those that found the control in every run so far. The action holds the first.
    pub locators: Vec<Locator>,
}

/// In the order that a walk prefers: what builds up state comes before what leaves the page or tears state down.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// Loads an address.
    Load,
    /// Sends a form with one bad value, described as in "an empty Name".
    Misfill(String),
    Submit,
    Press,
    /// Changes one field.
    Adjust,
    /// Cancels, closes or goes back.
    Retreat,
    Follow,
    Destroy,
    SignOut,
}

/// How much of a page is on offer.
#[derive(Clone, Debug, Default)]
pub struct MoveOptions {
    /// Bad values to try in each form.
    pub misfills: usize,
    /// Also those that the browser itself refuses. A comparison need not try them, since it sees the rules.
    pub declared_misfills: bool,
    /// Also the last item of each list, other options, and fields of forms by themselves.
    pub variety: bool,
    /// A form with a password is left alone, since it could lock the walk out.
    pub signed_in: bool,
    /// Goes after free text.
    pub tail: &'static str,
    /// A voucher code or the like that the site's own files give away.
    pub code: Option<String>,
    pub samples: Samples,
    /// The keys of the buttons whose forms have refused made-up values.
    pub picky: BTreeSet<String>,
}

impl Act {
    pub fn plain(action: Action) -> Act {
        Act { action, control: None, locators: Vec::new() }
    }

    pub fn on(control: &Control, action: impl FnOnce(Locator) -> Action) -> Act {
        Act { action: action(css(&control.css)), control: Some(control.clone()), locators: Vec::new() }
    }

    pub fn fill(control: &Control, value: String) -> Act {
        Act::on(control, |target| match control.kind {
            Kind::Select => Action::Select { target, value },
            _ => Action::Fill { target, value },
        })
    }

    pub fn enter(control: &Control) -> Act {
        Act::on(control, |target| Action::Press { key: "Enter".into(), on: Some(target) })
    }

    pub fn click(control: &Control) -> Act {
        Act::on(control, |target| Action::Click {
            target,
            position: None,
            dialog: None,
            popup: control.popup,
            modifiers: Vec::new(),
        })
    }

    /// Points the action at the first of `locators`.
    pub fn aim(&mut self, locators: Vec<Locator>) {
        use Action::*;
        if let Some(first) = locators.first()
            && let DoubleClick(target)
            | Hover(target)
            | Check(target)
            | Uncheck(target)
            | Click { target, .. }
            | Fill { target, .. }
            | Select { target, .. }
            | Upload { target, .. }
            | Drag { target, .. }
            | Press { on: Some(target), .. } = &mut self.action
        {
            *target = first.clone();
        }
        self.locators = locators;
    }
}

pub fn css(selector: &str) -> Locator {
    Locator { css: Some(selector.to_owned()), ..Locator::default() }
}

impl Move {
    pub fn load(action: Action) -> Move {
        Move {
            key: format!("{action:?}"),
            intent: Intent::Load,
            acts: vec![Act::plain(action)],
            home: Arc::default(),
            scripted: false,
        }
    }

    pub fn goto(url: &str) -> Move {
        Move::load(Action::Goto(url.to_owned()))
    }

    pub fn click(view: &Arc<View>, control: &Control) -> Move {
        let intent = intent_of(control, if control.kind == Kind::Link { Intent::Follow } else { Intent::Press });
        Move::new(view, control, "", intent, vec![Act::click(control)])
    }

    fn new(view: &Arc<View>, control: &Control, variant: &str, intent: Intent, mut acts: Vec<Act>) -> Move {
        if let Some(host) = &control.hover {
            let host = Control { css: host.clone(), item: control.item.clone(), ..Control::default() };
            acts.insert(0, Act::on(&host, Action::Hover));
        }
        Move { key: format!("{}|{variant}", key_of(view, control)), intent, acts, home: view.clone(), scripted: false }
    }

    /// A journey's actions as moves. Fields go together with the action that follows them.
    pub fn scripted<'a>(actions: impl IntoIterator<Item = &'a Action>) -> Vec<Move> {
        let actions: Vec<&Action> = actions.into_iter().filter(|action| action.acts()).collect();
        let enters = |action: &Action| matches!(action, Action::Fill { .. } | Action::Select { .. });
        let groups = actions.chunk_by(|action, next| enters(action) && next.target().is_some());
        groups
            .map(|group| Move {
                key: format!("{group:?}"),
                intent: match group {
                    [Action::Goto(_) | Action::Reload | Action::Back] => Intent::Load,
                    [.., last] if enters(last) => Intent::Adjust,
                    [_] => Intent::Press,
                    _ => Intent::Submit,
                },
                acts: group.iter().map(|action| Act::plain((*action).clone())).collect(),
                home: Arc::default(),
                scripted: true,
            })
            .collect()
    }

    /// The same move, saying yes to the question that it raises.
    pub fn accepting(&self) -> Option<Move> {
        let mut again = self.clone();
        let Action::Click { dialog: answer @ None, .. } = &mut again.acts.last_mut()?.action else { return None };
        *answer = Some(DialogAnswer::Accept);
        again.key.push_str("|accept");
        Some(again)
    }

    /// The control that sets the move off.
    pub fn control(&self) -> Option<&Control> {
        self.acts.last()?.control.as_ref()
    }

    /// The controls that it uses, without those that are only hovered.
    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        self.acts.iter().filter(|act| !matches!(act.action, Action::Hover(_))).filter_map(|act| act.control.as_ref())
    }

    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.acts.iter().map(|act| act.action.clone())
    }

    pub fn sends_password(&self) -> bool {
        self.controls().any(Control::is_password)
    }

    /// Whether it ends on an entry, so that the page answers with no button pressed.
    pub fn only_enters(&self) -> bool {
        self.acts.last().is_some_and(|act| act.action.enters())
    }

    pub fn navigates(&self) -> bool {
        matches!(self.intent, Intent::Load | Intent::Follow)
    }
}

/// The move as the subject of a sentence.
impl std::fmt::Display for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.acts.last().map(|act| &act.action), self.control()) {
            (Some(Action::Goto(url)), _) => write!(f, "opening {url}"),
            (Some(Action::Reload), _) => write!(f, "reloading the page"),
            (Some(Action::Fill { .. }), Some(control)) => write!(f, "typing in {control}"),
            (Some(Action::Select { value, .. }), Some(control)) => write!(f, "choosing {} in {control}", quote(value)),
            (Some(Action::Press { key, .. }), Some(control)) => write!(f, "pressing {key} in {control}"),
            (Some(Action::DoubleClick(_)), Some(control)) => write!(f, "double-clicking {}", quote(control.caption())),
            (Some(Action::Drag { .. }), Some(control)) => write!(f, "dragging {}", quote(control.caption())),
            (_, Some(control)) => write!(f, "clicking {control}"),
            (Some(action), None) => write!(f, "the step {action}"),
            (None, None) => write!(f, "waiting"),
        }
    }
}

/// Names a control so that it is tried once: once a site if pages share it, and once a list if items repeat it.
pub fn key_of(view: &View, control: &Control) -> String {
    if let Some(href) = &control.href {
        let name = if control.item.is_some() && !control.in_layout { "" } else { &control.skeleton };
        return format!("{} {name}", kind_of_address(href));
    }
    let page = if control.in_layout { String::new() } else { words::page_of(&path_pattern(&view.url)) };
    match control.item.as_deref() {
        Some(title) if title != control.name => format!("{page} {}", control.slot),
        _ if control.skeleton.is_empty() => format!("{page} {} {}", control.slot, control.name),
        _ => format!("{page} {:?} {} {}", control.kind, control.skeleton, control.id),
    }
}

/// The page and the words of the query: `?sort=name&page=2` is of one kind with `?sort=name&page=3`.
pub fn kind_of_address(href: &str) -> String {
    format!(
        "{}?{}",
        words::page_of(href),
        href.split_once('?').map(|(_, query)| words::skeleton(query)).unwrap_or_default()
    )
}

fn intent_of(control: &Control, usual: Intent) -> Intent {
    let name = format!("{} {}", control.caption(), control.href.as_deref().unwrap_or_default()).to_lowercase();
    match () {
        _ if pattern!("(sign|log).?(out|off)").is_match(&name) => Intent::SignOut,
        _ if pattern!("delete|remove|destroy|clear|reset|discard|archive|trash|^empty|^[×✕✖✗🗑x] $").is_match(&name) => {
            Intent::Destroy
        }
        _ if usual == Intent::Press && pattern!("^(cancel|close|dismiss|back|prev)").is_match(&name) => Intent::Retreat,
        _ => usual,
    }
}

fn is_off_limits(control: &Control) -> bool {
    let file = pattern!(r"(?i)\.(pdf|zip|gz|csv|xlsx?|docx?|png|jpe?g|gif|svg|webp|mp[34]|xml|json|txt|ics)$");
    control.leaves
        || control.href.as_deref().is_some_and(|href| file.is_match(&path_pattern(href)))
        || pattern!("(delete|close|deactivate).* account").is_match(&control.skeleton)
}

/// Every move that the page offers, in the page's order. Several may share a key.
pub fn offered(view: &Arc<View>, options: &MoveOptions) -> Vec<Move> {
    let mut controls: Vec<&Control> = view.controls.iter().filter(|control| !is_off_limits(control)).collect();
    if options.variety {
        controls.reverse();
    }
    // A record that the walk made itself can be made again in every run of a journey.
    controls.sort_by_key(|control| {
        (control.in_layout, !control.item.as_deref().is_some_and(|title| title.contains(UNIQUE)))
    });
    let mut moves: Vec<Move> = controls.into_iter().flat_map(|control| using(view, control, options)).collect();
    moves.extend(rename_in_place(view));
    moves
}

/// The moves that `control` sets off.
fn using(view: &Arc<View>, control: &Control, options: &MoveOptions) -> Vec<Move> {
    let form = control.form.as_deref();
    let fields: Vec<&Control> =
        form.into_iter().flat_map(|form| view.fields_of(form)).filter(|field| field.is_usable()).collect();
    let button = view.controls.iter().find(|other| sends(other) && other.form == control.form);
    if sends(control) && !fields.is_empty() {
        let is_first = button.is_some_and(|button| button.css == control.css);
        let misfills = if is_first { options.misfills } else { 0 };
        return submissions(view, control, &fields, &MoveOptions { misfills, ..options.clone() });
    }
    let waits_for_button = button.is_some() && !options.variety;
    match control.kind {
        _ if !control.is_usable() => Vec::new(),
        Kind::Link | Kind::Button => vec![Move::click(view, control)],
        _ if waits_for_button || control.is_password() => Vec::new(),
        Kind::Toggle => vec![Move::new(view, control, "", Intent::Adjust, vec![Act::click(control)])],
        Kind::Select | Kind::Field => {
            let Some(value) = value_for(view, control, options) else { return Vec::new() };
            let fill = Act::fill(control, value);
            let mut moves = vec![Move::new(view, control, "", Intent::Adjust, vec![fill.clone()])];
            let is_line = is_line(control);
            if is_line && button.is_none() && values::is_search(control) {
                moves.push(Move::new(view, control, WITH_ENTER, Intent::Adjust, vec![fill, Act::enter(control)]));
            } else if is_line && button.is_none() {
                moves.extend(submissions(view, control, &[control], options));
            }
            moves
        }
    }
}

/// Whether the control sends its form. It may be disabled until the form is filled in.
fn sends(control: &Control) -> bool {
    control.submits
        && matches!(control.state, State::Usable | State::Disabled)
        && !control.opens
        && intent_of(control, Intent::Press) == Intent::Press
}

/// The form sent by `trigger`, first with bad values and then with good ones.
fn submissions(view: &Arc<View>, trigger: &Control, fields: &[&Control], options: &MoveOptions) -> Vec<Move> {
    let has_password = fields.iter().any(|field| field.is_password());
    if options.signed_in && has_password {
        return Vec::new();
    }
    let mut groups_chosen = BTreeSet::new();
    let is_picky = options.picky.contains(&key_of(view, trigger));
    let mut enter = |field: &Control| match field.kind {
        Kind::Toggle if field.value == "true" || field.item.is_some() => None,
        Kind::Toggle => groups_chosen.insert(field.field.key.clone()).then(|| Act::on(field, Action::Check)),
        // What signs up must also sign in.
        Kind::Field if has_password => {
            values::fitting(&Control { value: String::new(), ..field.clone() }, 0).map(|value| Act::fill(field, value))
        }
        Kind::Field if is_picky && !values::is_search(field) => {
            let earlier = fields.iter().take_while(|other| other.css != field.css);
            let place = earlier.filter(|other| other.field.r#type == field.field.r#type).count();
            Some(Act::fill(field, options.samples.second_guess(field, value_for(view, field, options)?, place)))
        }
        _ => value_for(view, field, options).map(|value| Act::fill(field, value)),
    };
    let good: Vec<Act> = fields.iter().take(20).filter_map(|field| enter(field)).collect();
    let send = |mut acts: Vec<Act>, variant: &str, intent| {
        acts.push(if trigger.takes_input() { Act::enter(trigger) } else { Act::click(trigger) });
        Move::new(view, trigger, variant, intent, acts)
    };
    let mut misfills = Vec::new();
    for (index, act) in good.iter().enumerate() {
        let Some(field) = act.control.as_ref().filter(|field| field.kind == Kind::Field && !values::is_search(field))
        else {
            continue;
        };
        let mut bad_values = values::unfitting(field, fields.iter().any(|other| other.field.required));
        bad_values.retain(|bad| options.declared_misfills || !(bad.declared && trigger.validates));
        for (rank, bad) in bad_values.into_iter().enumerate() {
            let (mut acts, flaw) = (good.clone(), format!("{} {}", bad.flaw, field.caption()));
            acts[index] = Act::fill(field, bad.value);
            misfills.push((rank, send(acts, &flaw, Intent::Misfill(flaw.clone()))));
        }
    }
    misfills.sort_by_key(|(rank, _)| *rank);
    let misfills = misfills.into_iter().map(|(_, misfill)| misfill).take(options.misfills);
    // All of a list's filters at once leave nothing to look at.
    let filters = if is_filter(view, trigger, fields) { fields } else { &[] };
    let alone = filters.iter().take(MOST_FILTERS).filter_map(|field| {
        let act = match field.kind {
            Kind::Field if is_line(field) => Act::fill(field, listed_word(view, field, options)?),
            _ => good.iter().find(|act| act.control.as_ref().is_some_and(|own| own.css == field.css))?.clone(),
        };
        Some((field.kind == Kind::Field, send(vec![act], &field.css, Intent::Submit)))
    });
    let mut alone: Vec<(bool, Move)> = alone.collect();
    alone.sort_by_key(|(is_typed, _)| *is_typed);
    let whole = (alone.is_empty() || good.len() > 1).then(|| send(good.clone(), SEND, Intent::Submit));
    // What copes with every value may not cope with none.
    let marks_needs = fields.iter().any(|field| field.field.required);
    let is_needed = |field: &Control| match field.kind {
        _ if marks_needs => field.field.required || field.field.r#type == "radio",
        Kind::Field => field.field.r#type != "textarea",
        _ => field.field.r#type == "radio",
    };
    let least: Vec<Act> = good.iter().filter(|act| act.control.as_ref().is_some_and(is_needed)).cloned().collect();
    let bare = options.variety && filters.is_empty() && (1..good.len()).contains(&least.len());
    let bare = bare.then(|| send(least, "bare", Intent::Submit));
    misfills.chain(alone.into_iter().map(|(_, alone)| alone)).chain(whole).chain(bare).collect()
}

/// Whether the form may be one that narrows or sorts a list: it posts nothing, and needs none of its fields.
fn is_filter(view: &View, trigger: &Control, fields: &[&Control]) -> bool {
    let is_optional = |field: &&Control| !field.field.required && !field.is_password() && field.item.is_none();
    let has_list = view.blocks.iter().any(|block| block.item.is_some() && !block.in_layout);
    let has_choice = fields.iter().any(|field| field.kind == Kind::Select);
    has_list && has_choice && fields.iter().all(is_optional) && !trigger.wiring.to_lowercase().contains(" post ")
}

fn is_line(control: &Control) -> bool {
    matches!(control.field.r#type.as_str(), "text" | "search" | "email")
}

/// A word that a search of the page's list should find. The second walk prefers one with accents or in another script, and
/// types it in lower case, which the search should not mind.
fn listed_word(view: &View, control: &Control, options: &MoveOptions) -> Option<String> {
    let titles = view.blocks.iter().filter(|block| !block.in_layout).filter_map(|block| block.item.as_ref());
    let terms = titles.flat_map(|item| item.title.split(' ')).filter(|term| {
        term.len() >= 4 && term.chars().all(char::is_alphabetic) && !term.eq_ignore_ascii_case(&control.value)
    });
    let term = terms.min_by_key(|term| options.variety && term.is_ascii())?;
    Some(if options.variety { term.to_lowercase() } else { term.to_owned() })
}

fn value_for(view: &View, control: &Control, options: &MoveOptions) -> Option<String> {
    if control.kind == Kind::Select {
        let mut others = control.field.options.iter().filter(|option| **option != control.value);
        return if options.variety { others.next() } else { others.next_back() }.cloned();
    }
    if values::wants_code(control) && options.code.is_some() {
        return options.code.clone();
    }
    if let Some(word) = listed_word(view, control, options).filter(|_| values::is_search(control)) {
        return Some(word);
    }
    // Each field of a form gets a word of its own, with a spare one after it for an edit.
    let fields: Vec<&Control> = control.form.iter().flat_map(|form| view.fields_of(form)).collect();
    let place = fields.iter().position(|field| field.css == control.css).unwrap_or(0);
    let start: usize = fields.first().unwrap_or(&control).caption().bytes().map(usize::from).sum();
    let variant = start + 2 * place + usize::from(options.variety);
    let value = values::fitting(control, variant)?;
    let is_free_text = value.ends_with(&format!(" {UNIQUE}")) && control.field.pattern.is_empty();
    let has_room = control.field.max_length.is_none_or(|length| length >= value.len() + options.tail.len());
    Some(if is_free_text && has_room { value + options.tail } else { value })
}

/// A double click on a record that the walk made, which is how many lists edit in place.
fn rename_in_place(view: &Arc<View>) -> Option<Move> {
    let block = view.blocks.iter().find(|block| block.is_typed() && block.item.is_some())?;
    // Such an item has controls of its own, and its text is none of them.
    let title = block.item.as_ref().map(|item| &item.title);
    let mut own = view.controls.iter().filter(|control| control.item.as_ref() == title).peekable();
    if own.peek().is_none() || own.any(|control| control.css == block.css || control.name == block.text) {
        return None;
    }
    let text = Control { name: block.text.clone(), css: block.css.clone(), ..Control::default() };
    let target = Locator { text: Some(block.text.clone()), ..Locator::default() };
    let key = format!("{}|double", key_of(view, &Control { slot: block.slot.clone(), name: String::new(), ..text }));
    Some(Move {
        key,
        intent: Intent::Adjust,
        acts: vec![Act::plain(Action::DoubleClick(target))],
        home: view.clone(),
        scripted: false,
    })
}

/// The moves that put `control` to the test: its own, and those of its form.
pub fn involving(view: &Arc<View>, control: &Control, options: &MoveOptions) -> Vec<Move> {
    let mut moves = offered(view, &MoveOptions { misfills: usize::MAX, declared_misfills: true, ..options.clone() });
    moves.retain(|offer| match &offer.intent {
        Intent::Misfill(flaw) if control.takes_input() => flaw.ends_with(control.caption()),
        _ => offer.controls().any(|used| used.css == control.css),
    });
    let misfills = moves.iter().filter(|offer| matches!(offer.intent, Intent::Misfill(_))).count();
    moves.drain(misfills.min(3)..misfills);
    moves
}
