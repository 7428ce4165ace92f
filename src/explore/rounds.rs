//! The walks that make up a whole exploration, and the sign-in that they start from.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::outline::Outline;
use super::walker::{Breadth, WalkPlan};
use crate::base::error::{did_you_mean, usage};
use crate::compare::diff::Diff;
use crate::data::journey::{Action, Journey, Suite};
use crate::page::driver::Driver;
use crate::page::moves::{Move, MoveOptions};
use crate::page::values::{self, Samples};
use crate::trial::{Lab, Subject};

const PHONE: [u32; 2] = [390, 780];
const MAX_SIGN_INS_TRIED: usize = 3;
/// A link to a file, or one that redirects, leads to no page of its own.
const FEW_PAGES: usize = 2;
/// Bad values for each form.
const MAX_MISFILLS: usize = 6;
/// Pages that were seen after signing in, and are asked for without.
const MAX_PRIVATE_PAGES: usize = 5;

/// The flags that `explore` and `review` share.
#[derive(clap::Args, Clone, Debug)]
pub struct Limits {
    /// The flow that signs in [default: the first that fills in a password and passes]
    #[arg(long, value_name = "FLOW")]
    pub login: Option<String>,
    /// The most actions to try
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_actions)]
    pub max_actions: usize,
    /// Stop trying new actions after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().max_seconds,
        value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub max_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { login: None, max_actions: 140, max_seconds: 120 }
    }
}

impl Limits {
    pub fn check(&self, suite: &Suite) -> Result<()> {
        let flows: Vec<&str> = suite.flows.keys().map(String::as_str).collect();
        match self.login.as_deref().filter(|name| !flows.contains(name)) {
            Some(name) => Err(usage!("--login: there is no flow `{name}`{}", did_you_mean(name, &flows))),
            None => Ok(()),
        }
    }
}

/// Steps that sign a user in.
pub struct Login {
    /// The flow's name, unless the steps are the start of a journey.
    pub flow: Option<String>,
    /// They begin by loading a page.
    pub actions: Vec<Action>,
}

impl Login {
    /// The named flow, or else the first flow or start of a journey that fills in a password and passes on `subject`.
    pub async fn find(lab: &Lab, subject: &Subject, named: Option<&str>) -> Result<Option<Login>> {
        Ok(Login::of_users(lab, subject, named, 1).await?.pop())
    }

    /// Like `find`, for at `most` so many different users. A named flow is the only one.
    pub async fn of_users(lab: &Lab, subject: &Subject, named: Option<&str>, most: usize) -> Result<Vec<Login>> {
        let flows = &lab.suite.flows;
        let of_flow = |name: &str| Login::new(Some(name), flows[name].iter().map(|step| step.action.clone()).collect());
        if let Some(name) = named.filter(|name| flows.contains_key(*name)) {
            let login = of_flow(name);
            return match subject.run(&setting(lab, login.actions.clone()), &lab.options()).await?.failure {
                Some(failure) => Err(usage!("--login: the flow {name} fails: {}", failure.message)),
                None => Ok(vec![login]),
            };
        }
        let mut candidates: Vec<Login> = flows.keys().map(|name| of_flow(name)).collect();
        candidates.sort_by_key(|login| login.actions.len());
        candidates.extend(lab.suite.journeys.iter().filter(|journey| !journey.hidden).filter_map(Login::opening_of));
        candidates.retain(|login| login.actions.iter().any(|action| matches!(action, Action::Fill { .. })));
        candidates.sort_by_key(|login| !login.actions.iter().any(names_password));
        candidates.dedup_by(|one, other| one.actions == other.actions);
        let (mut found, mut misses) = (Vec::<Login>::new(), 0);
        for login in candidates {
            if found.len() == most || misses == MAX_SIGN_INS_TRIED {
                break;
            } else if found.iter().any(|known| known.user() == login.user()) {
                continue;
            }
            let works = (login.actions.iter().any(names_password) || login.begins_at_a_password(lab, subject).await?)
                && subject.run(&setting(lab, login.actions.clone()), &lab.options()).await?.passed;
            misses += usize::from(!works);
            found.extend(works.then_some(login));
        }
        Ok(found)
    }

    fn user(&self) -> Option<&str> {
        self.actions.iter().find_map(Action::entry)
    }

    /// Whether its first entry is on a page that asks for a password, by whatever name.
    async fn begins_at_a_password(&self, lab: &Lab, subject: &Subject) -> Result<bool> {
        let way_there = setting(lab, self.actions.iter().take_while(|action| !action.enters()).cloned());
        Ok(Driver::view_after(lab, subject, &way_there).await?.asks_for_password())
    }

    fn new(flow: Option<&str>, mut actions: Vec<Action>) -> Login {
        if !matches!(actions.first(), Some(Action::Goto(_))) {
            actions.insert(0, Action::Goto("/".into()));
        }
        Login { flow: flow.map(String::from), actions }
    }

    /// A journey's steps up to sending its password, or else its first form, if it goes on to do more. One that ends there may be a refusal.
    fn opening_of(journey: &Journey) -> Option<Login> {
        let actions: Vec<Action> = journey.steps.iter().map(|step| step.action.clone()).collect();
        let password = actions.iter().position(names_password).or(actions.iter().position(Action::enters))?;
        let sends = |action: &Action| matches!(action, Action::Click { .. } | Action::Press { .. });
        let sent = password + actions[password..].iter().position(sends)?;
        actions[sent + 1..].iter().any(Action::acts).then(|| Login::new(None, actions[..=sent].to_vec()))
    }
}

fn names_password(action: &Action) -> bool {
    let Action::Fill { target, value } = action else { return false };
    value.contains("{{env.") || pattern!("(?i)pass|pwd|secret").is_match(&target.to_string())
}

/// An unnamed journey that starts from the project's own browser state.
pub fn setting(lab: &Lab, actions: impl IntoIterator<Item = Action>) -> Journey {
    let storage_state = lab.config.browser.storage_state.as_ref().map(|path| lab.config.folder.join(path));
    Journey { storage_state, ..Journey::new("", actions) }
}

/// A walk with values that fit, which may make all of the moves that `limits` allow.
pub fn plain_walk(lab: &Lab, diff: &Diff, login: Option<&Login>, limits: &Limits) -> WalkPlan {
    let visible = lab.suite.journeys.iter().filter(|journey| !journey.hidden);
    let is_signing_in = |action: &Action| login.is_some_and(|login| login.actions.contains(action));
    let first_pages = visible.filter_map(|journey| {
        match journey.steps.iter().map(|step| &step.action).find(|action| action.acts() && !is_signing_in(action))? {
            Action::Goto(url) => Some(url.clone()),
            _ => None,
        }
    });
    WalkPlan {
        setting: setting(lab, []),
        opening: login.map_or_else(|| vec![Move::goto("/")], |login| Move::scripted(&login.actions)),
        entries: diff.entries(&lab.config).into_iter().chain(first_pages).collect(),
        max_moves: limits.max_actions,
        options: MoveOptions {
            signed_in: login.is_some(),
            samples: Samples::of(&lab.suite.journeys),
            ..MoveOptions::default()
        },
        breadth: Breadth::PageByPage,
        deadline: Instant::now() + Duration::from_secs(limits.max_seconds),
    }
}

impl WalkPlan {
    /// The same walk, by a visitor who has not signed in.
    pub fn signed_out(&self, max_moves: usize) -> WalkPlan {
        let options = MoveOptions { signed_in: false, ..self.options.clone() };
        WalkPlan { opening: vec![Move::goto("/")], max_moves, options, ..self.clone() }
    }
}

/// One of the walks of a review.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// Only links: first if the change may show on any page, and else if the plain walk has left pages unseen.
    Pages,
    Plain,
    Phone,
    /// In another order, with other values and bad ones.
    Varied,
    SignedOut,
}

impl Round {
    /// The rounds that could show what the diff does.
    pub fn called_for(diff: &Diff, plain: &WalkPlan) -> Vec<Round> {
        let rounds = [
            (Round::Pages, diff.is_sweeping()),
            (Round::Plain, true),
            (Round::Pages, !diff.is_sweeping()),
            (Round::Phone, diff.focus.layout),
            (Round::Varied, diff.focus.logic),
            (Round::SignedOut, plain.options.signed_in),
        ];
        rounds.into_iter().filter_map(|(round, is_called_for)| is_called_for.then_some(round)).collect()
    }

    /// Whether the rounds before have left it anything to do.
    pub fn is_needed(self, outline: &Outline) -> bool {
        self != Round::Pages || outline.page_count() == 0 || outline.unseen_page_count() > FEW_PAGES
    }

    /// Its share of the `plain` walk's moves. `outline` has the pages of the rounds before.
    pub fn plan(self, plain: &WalkPlan, diff: &Diff, outline: &Outline) -> WalkPlan {
        let share = |percent: usize| plain.max_moves.saturating_mul(percent).div_ceil(100);
        match self {
            Round::Pages => WalkPlan { max_moves: share(60), breadth: Breadth::LinksOnly, ..plain.clone() },
            Round::Plain => WalkPlan { max_moves: share(48), ..plain.clone() },
            Round::Phone => {
                let setting = Journey { viewport: PHONE, ..plain.setting.clone() };
                WalkPlan { setting, max_moves: share(10), ..plain.clone() }
            }
            Round::Varied => {
                let misfills = if diff.focus.checks { MAX_MISFILLS } else { 0 };
                let tail = if diff.focus.escaping { values::MARKUP } else { values::AWKWARD };
                let options = MoveOptions { misfills, tail, variety: true, ..plain.options.clone() };
                WalkPlan { max_moves: share(34), options, ..plain.clone() }
            }
            Round::SignedOut => {
                let private = outline.addresses().filter(|_| diff.focus.logic).take(MAX_PRIVATE_PAGES);
                WalkPlan {
                    entries: plain.entries.iter().cloned().chain(private).collect(),
                    ..plain.signed_out(share(8))
                }
            }
        }
    }
}

impl std::fmt::Display for Round {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Round::Pages => "opening the pages of the base and the change side by side",
            Round::Plain => "walking the base and the change side by side",
            Round::Phone => "walking them on a narrow screen",
            Round::Varied => "walking them in another order, with other values",
            Round::SignedOut => "walking them without signing in",
        })
    }
}
