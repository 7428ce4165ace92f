//! Which proposers a run asks, and in what order.

use anyhow::Result;

use super::{Case, builtin, command, history, model};
use crate::base::error::usage;
use crate::data::config::Config;
use crate::data::patch::{Proposal, Proposer};
use crate::data::record::{Outcome, Recalled};
use crate::data::settings::{ProposerChoice, Settings};
use crate::history::History;
use crate::llm::Model;
use crate::referee::{Ruling, Screening};

pub enum Proposers {
    /// Memory, the model if there is one, then the built-in search.
    Auto(Option<Model>),
    Builtin,
    Model(Model),
    Command(String),
}

impl Proposers {
    pub fn chosen(settings: &Settings, config: &Config) -> Result<Proposers> {
        Ok(match settings.proposer {
            ProposerChoice::Auto => Proposers::Auto(Model::configured(settings, config)?),
            ProposerChoice::Builtin => Proposers::Builtin,
            ProposerChoice::Model => Proposers::Model(Model::configured(settings, config)?.ok_or_else(|| {
                usage!(
                    "--proposer model needs a model: give --model PROVIDER:ID, or set a key such as ANTHROPIC_API_KEY"
                )
            })?),
            ProposerChoice::Command => {
                Proposers::Command(command::command_line(settings.agent.as_ref().or(config.repair.command.as_ref()))?)
            }
        })
    }

    pub fn model(&self) -> Option<&Model> {
        match self {
            Proposers::Auto(model) => model.as_ref(),
            Proposers::Model(model) => Some(model),
            Proposers::Builtin | Proposers::Command(_) => None,
        }
    }

    /// Someone who names a proposer and no base wants that proposer's edit.
    fn asks(&self, history: &History) -> bool {
        matches!(self, Proposers::Auto(_)) || history.has_named_base()
    }

    /// Whether history is asked first, so that the diagnosis may as well wait for it.
    pub fn begins_with(&self, history: &History, hints: &[Recalled]) -> bool {
        let remembers =
            matches!(self, Proposers::Auto(_)) && hints.iter().any(|hint| hint.outcome == Outcome::Verified);
        self.asks(history) && !remembers
    }

    /// Asks each in turn, the cheapest and surest first, until the referee accepts an edit.
    pub async fn repair(&self, case: &Case<'_>) -> Result<bool> {
        if matches!(self, Proposers::Auto(_)) && from_memory(case).await? {
            return Ok(true);
        }
        if self.asks(case.history()) && history::repair(case).await? {
            return Ok(true);
        }
        match self {
            Proposers::Auto(Some(model)) => Ok(model::repair(case, model).await? || builtin::repair(case).await?),
            Proposers::Auto(None) | Proposers::Builtin => builtin::repair(case).await,
            Proposers::Model(model) => model::repair(case, model).await,
            Proposers::Command(line) => command::repair(case, line).await,
        }
    }
}

/// Tries the edits that were verified for a like symptom. They meet the same gate and proof as any other.
async fn from_memory(case: &Case<'_>) -> Result<bool> {
    for hint in case.hints.iter().filter(|hint| hint.outcome == Outcome::Verified) {
        if !matches!(case.screen(&hint.edits).await?, Screening::Green(_) | Screening::Partial(_)) {
            continue;
        }
        let proposal = Proposal {
            proposer: Proposer::Memory,
            rests_on_guess: hint.guess,
            root_cause: case.diagnosis.summary.clone(),
            reason: format!("Run {} verified this edit for a like symptom.", hint.run_id),
            edits: hint.edits.clone(),
            ..Proposal::default()
        };
        if matches!(case.submit(proposal).await?, Ruling::Accepted) {
            return Ok(true);
        }
    }
    Ok(false)
}
