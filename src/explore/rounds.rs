//! The walks that make up a whole exploration, and the sign-in that they start from.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::diff::Diff;
use super::moves::{Appetite, Move};
use super::walker::Itinerary;
use super::words::pattern;
use crate::error::{did_you_mean, usage};
use crate::journey::{Action, Journey, Suite};
use crate::trial::{Lab, Subject};

const PHONE: [u32; 2] = [390, 780];
const MAX_SIGN_INS_TRIED: usize = 3;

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
        Limits { login: None, max_actions: 160, max_seconds: 120 }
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
        let flows = &lab.suite.flows;
        let of_flow = |name: &str| Login::new(Some(name), flows[name].iter().map(|step| step.action.clone()).collect());
        if let Some(name) = named.filter(|name| flows.contains_key(*name)) {
            let login = of_flow(name);
            return match subject.run(&setting(lab, login.actions.clone()), &lab.options()).await?.failure {
                Some(failure) => Err(usage!("--login: the flow {name} fails: {}", failure.message)),
                None => Ok(Some(login)),
            };
        }
        let mut candidates: Vec<Login> = flows.keys().map(|name| of_flow(name)).collect();
        candidates.sort_by_key(|login| login.actions.len());
        candidates.extend(lab.suite.journeys.iter().filter(|journey| !journey.hidden).filter_map(Login::opening_of));
        candidates.retain(|login| login.actions.iter().any(fills_password));
        candidates.dedup_by(|one, other| one.actions == other.actions);
        for login in candidates.into_iter().take(MAX_SIGN_INS_TRIED) {
            if subject.run(&setting(lab, login.actions.clone()), &lab.options()).await?.passed {
                return Ok(Some(login));
            }
        }
        Ok(None)
    }

    fn new(flow: Option<&str>, mut actions: Vec<Action>) -> Login {
        if !matches!(actions.first(), Some(Action::Goto(_))) {
            actions.insert(0, Action::Goto("/".into()));
        }
        Login { flow: flow.map(String::from), actions }
    }

    /// A journey's steps up to sending its password, if it goes on to do more. One that ends there may be a refusal.
    fn opening_of(journey: &Journey) -> Option<Login> {
        let actions: Vec<Action> = journey.steps.iter().map(|step| step.action.clone()).collect();
        let password = actions.iter().position(fills_password)?;
        let sends = |action: &Action| matches!(action, Action::Click { .. } | Action::Press { .. });
        let sent = password + actions[password..].iter().position(sends)?;
        actions[sent + 1..].iter().any(Action::acts).then(|| Login::new(None, actions[..=sent].to_vec()))
    }
}

fn fills_password(action: &Action) -> bool {
    let Action::Fill { target, value } = action else { return false };
    value.contains("{{env.") || pattern!("(?i)pass|pwd|secret").is_match(&target.to_string())
}

/// An unnamed journey that starts from the project's own browser state.
pub fn setting(lab: &Lab, actions: impl IntoIterator<Item = Action>) -> Journey {
    let storage_state = lab.config.browser.storage_state.as_ref().map(|path| lab.config.folder.join(path));
    Journey { storage_state, ..Journey::new("", actions) }
}

/// A plain walk, one on a phone, one in another order and with more values, and with a login one without it.
pub fn rounds(lab: &Lab, diff: &Diff, login: Option<&Login>, limits: &Limits) -> Vec<Itinerary> {
    let home = vec![Move::goto("/")];
    let share = |percent: usize| (limits.max_actions.saturating_mul(percent)).div_ceil(100);
    let first_pages =
        lab.suite.journeys.iter().filter(|journey| !journey.hidden).filter_map(|journey| match journey.steps.first() {
            Some(crate::journey::Step { action: Action::Goto(url), .. }) if login.is_none() => Some(url.clone()),
            _ => None,
        });
    let plain = Itinerary {
        setting: setting(lab, []),
        opening: login.map_or(home.clone(), |login| Move::scripted(&login.actions)),
        entries: diff.entries(&lab.config).into_iter().chain(first_pages).collect(),
        max_moves: share(50),
        appetite: Appetite { misfills: 3, signed_in: login.is_some(), ..Appetite::default() },
        links_first: false,
        deadline: Instant::now() + Duration::from_secs(limits.max_seconds),
    };
    let phone = Itinerary {
        setting: Journey { viewport: PHONE, ..plain.setting.clone() },
        max_moves: share(8),
        appetite: Appetite { misfills: 0, ..plain.appetite.clone() },
        ..plain.clone()
    };
    let signed_out = Itinerary {
        opening: home,
        max_moves: share(8),
        appetite: Appetite { signed_in: false, ..plain.appetite.clone() },
        ..plain.clone()
    };
    let varied = Itinerary {
        max_moves: share(if login.is_some() { 34 } else { 42 }),
        appetite: Appetite { misfills: 4, variety: true, ..plain.appetite.clone() },
        ..plain.clone()
    };
    let rounds = [Some(plain), Some(phone), Some(varied), login.and(Some(signed_out))];
    rounds.into_iter().flatten().filter(|round| round.max_moves > 0).collect()
}
