//! Hosted and local models, behind one request and reply.

mod anthropic;
mod aws;
mod bedrock;
mod choice;
mod llama_cpp;
mod openai;
mod prompt;
mod transport;
mod window;
mod wire;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use crate::data::config::{self, Config};
use crate::data::record::Event;
use crate::data::record::Reply;
use crate::data::settings::Settings;
use crate::ledger::{Ledger, Record};

use prompt::estimate_tokens;
pub use prompt::{BYTES_PER_TOKEN, Prompt, bare_json, fence, object_schema, transcript_messages};
use transport::Transport;
use window::{Overflow, Window};
use wire::{Api, Completion, Question};

/// A shorter reply cannot hold an edit, so it is not worth paying for the prompt.
const SHORTEST_REPLY: u64 = 256;
/// Enough for an edit, though not for long reasoning. Every hosted model takes this as its limit.
const PLAIN_REPLY: u64 = 4096;
const PARALLEL_REQUESTS: usize = 4;

/// One run's access to a model.
pub struct Model {
    name: String,
    api: Box<dyn Api>,
    transport: Transport,
    limits: config::Model,
    window: Window,
    /// Set once the server has said that it cannot enforce a schema.
    schema_in_prompt: AtomicBool,
    replayed: AtomicUsize,
}

impl Model {
    /// The model that the flags, the config or the environment name, if any.
    pub fn configured(settings: &Settings, config: &Config) -> Result<Option<Model>> {
        let Some(choice) = choice::choose(settings, config)? else { return Ok(None) };
        let api = choice.connect()?;
        Ok(Some(Model {
            name: choice.to_string(),
            transport: Transport::new(api.as_ref())?,
            window: Window::new(api.context_tokens()),
            api,
            limits: config.model.clone(),
            schema_in_prompt: AtomicBool::new(false),
            replayed: AtomicUsize::new(0),
        }))
    }

    /// The most tokens that the next prompt should hold.
    pub fn prompt_budget(&self, ledger: &Ledger) -> u64 {
        let (window, reply) = (self.window.tokens(), self.limits.reply_tokens);
        let affordable = self.tokens_left(ledger).saturating_sub(reply.min(4 * SHORTEST_REPLY));
        self.limits.prompt_tokens.min(affordable).min(window - reply.min(window / 4))
    }

    /// Whether the model should choose `find_text` from a list, instead of copying it.
    pub fn constrains_find_text(&self) -> bool {
        self.limits.constrain_find_text.unwrap_or_else(|| self.api.is_self_hosted())
    }

    /// Asks and records the reply. A resumed run gets its recorded replies first. `None` means that the run's tokens
    /// are used up.
    pub async fn ask(&self, prompt: &Prompt, ledger: &Ledger) -> Result<Option<Reply>> {
        match self.replay(1, ledger).pop() {
            Some(reply) => Ok(Some(reply)),
            None => Ok(self.request(prompt, 1, ledger).await?.pop()),
        }
    }

    /// Like [`Model::ask`] for `count` replies to one prompt, or as many as the run's tokens still pay for. If the
    /// prompt overflows the model's context, [`Model::prompt_budget`] shrinks and `write` is called again.
    pub async fn sample(
        &self,
        write: impl Fn() -> Result<Prompt>,
        count: usize,
        ledger: &Ledger,
    ) -> Result<Vec<Reply>> {
        let replayed = self.replay(count, ledger);
        loop {
            match self.request(&write()?, count - replayed.len(), ledger).await {
                Err(error) if error.downcast_ref().is_some_and(|overflow| self.window.narrow(overflow)) => {
                    ledger.warn(format!("The prompt overflowed the context of {}, so it was shortened.", self.name));
                }
                replies => return Ok([replayed, replies?].concat()),
            }
        }
    }

    /// What `doctor` says: what works, or an error that says how to mend it.
    pub async fn examine(&self) -> Result<String> {
        let reply = self.complete(&Prompt::greeting(), SHORTEST_REPLY, None).await?;
        Ok(format!("{} answered in {} ms", self.name, reply.duration_ms))
    }

    /// After a failure no further request is begun, but replies that have been paid for are still used.
    async fn request(&self, prompt: &Prompt, count: usize, ledger: &Ledger) -> Result<Vec<Reply>> {
        let prompt = &prompt.masked();
        let room = self.window.tokens().saturating_sub(prompt.tokens()).max(SHORTEST_REPLY);
        let longest_reply = self.limits.reply_tokens.min(room);
        let Some((affordable, reply_tokens)) = afford(self.tokens_left(ledger), prompt.tokens(), longest_reply, count)
        else {
            return Ok(Vec::new());
        };
        let prompt_file = prompt.save(ledger)?;
        ledger.progress(&format!("asking {}", self.name));
        let at_once = if self.api.is_self_hosted() { 1 } else { PARALLEL_REQUESTS };
        let mut waiting =
            (0..affordable).map(|_| self.complete(prompt, reply_tokens, Some(ledger))).collect::<Vec<_>>();
        let mut running: FuturesUnordered<_> = waiting.drain(..at_once.min(affordable)).collect();
        let (mut replies, mut failure) = (Vec::new(), None);
        while let Some(answer) = running.next().await {
            match answer {
                Ok(reply) => {
                    let reply = Reply { prompt_file: Some(prompt_file.clone()), ..reply };
                    ledger.record(Event::ModelReplied(reply.clone()))?;
                    replies.push(reply);
                }
                Err(error) => {
                    waiting.clear();
                    failure.get_or_insert(error);
                }
            }
            running.extend(waiting.pop());
        }
        match failure {
            Some(error) if replies.is_empty() => return Err(error),
            Some(error) => ledger.warn(format!("Only {} of {affordable} samples arrived: {error:#}", replies.len())),
            None => {}
        }
        Ok(replies)
    }

    fn tokens_left(&self, ledger: &Ledger) -> u64 {
        let spend =
            |left: u64, reply: &Reply| left.saturating_sub(reply.input_tokens).saturating_sub(reply.output_tokens);
        recorded_replies(&ledger.records()).fold(self.limits.max_tokens, spend)
    }

    /// The next replies that were recorded before the run was resumed.
    fn replay(&self, count: usize, ledger: &Ledger) -> Vec<Reply> {
        let records = ledger.records();
        let resumed_at = records.iter().rposition(|record| matches!(record.event, Event::RunResumed)).unwrap_or(0);
        let used = self.replayed.load(Ordering::Relaxed);
        let replies: Vec<Reply> = recorded_replies(&records[..resumed_at]).skip(used).take(count).cloned().collect();
        self.replayed.fetch_add(replies.len(), Ordering::Relaxed);
        replies
    }

    async fn complete(&self, prompt: &Prompt, mut reply_tokens: u64, ledger: Option<&Ledger>) -> Result<Reply> {
        let started = Instant::now();
        let completion =
            self.send(prompt, &mut reply_tokens, ledger).await.with_context(|| format!("cannot ask {}", self.name))?;
        Ok(Reply {
            model: self.name.clone(),
            fault: completion.fault(reply_tokens),
            // Some compatible servers count nothing, and the run's cap must hold for them too.
            input_tokens: completion.input_tokens.unwrap_or_else(|| prompt.tokens()),
            output_tokens: completion.output_tokens.unwrap_or_else(|| estimate_tokens(&completion.text)),
            raw: completion.text,
            stop_reason: completion.stop_reason,
            duration_ms: started.elapsed().as_millis() as u64,
            prompt_file: None,
        })
    }

    /// Lowers `reply_tokens` for a model that cannot write so much.
    async fn send(&self, prompt: &Prompt, reply_tokens: &mut u64, ledger: Option<&Ledger>) -> Result<Completion> {
        let progress = |text: &str| ledger.into_iter().for_each(|ledger| ledger.progress(text));
        loop {
            let enforced = !self.schema_in_prompt.load(Ordering::Relaxed);
            let system = if enforced { prompt.system.clone() } else { prompt.system_with_schema() };
            let question = Question {
                system: &system,
                user: &prompt.user,
                png_base64: prompt.png_base64(),
                schema: enforced.then_some(&prompt.schema),
                reply_tokens: *reply_tokens,
                effort: self.limits.effort,
            };
            match self.transport.post(self.api.as_ref(), &self.api.body(&question), progress).await? {
                Ok(answer) => return self.api.read(&answer).context("the answer is not in the provider's format"),
                Err(rejection) if enforced && rejection.is_about_schema() => {
                    self.schema_in_prompt.store(true, Ordering::Relaxed);
                }
                Err(rejection) if *reply_tokens > PLAIN_REPLY && rejection.is_about_reply_limit() => {
                    *reply_tokens = PLAIN_REPLY;
                }
                Err(rejection) if rejection.is_about_length() => {
                    let explanation = rejection.explain(self.api.credentials());
                    anyhow::bail!(Overflow { explanation, asked_tokens: prompt.tokens() + *reply_tokens });
                }
                Err(rejection) => anyhow::bail!(rejection.explain(self.api.credentials())),
            }
        }
    }
}

fn recorded_replies(records: &[Record]) -> impl Iterator<Item = &Reply> {
    records.iter().filter_map(|record| match &record.event {
        Event::ModelReplied(reply) => Some(reply),
        _ => None,
    })
}

/// How many of the `wanted` replies the tokens `left` pay for at worst, and how long each may be.
fn afford(left: u64, prompt_tokens: u64, reply_tokens: u64, wanted: usize) -> Option<(usize, u64)> {
    // Room for reasoning gives way before a sample does.
    let share = left.checked_div(wanted as u64)?.saturating_sub(prompt_tokens).max(PLAIN_REPLY);
    let reply_limit = reply_tokens.min(share).min(left.checked_sub(prompt_tokens)?);
    let count = left.checked_div(prompt_tokens + reply_limit)?.min(wanted as u64) as usize;
    (count > 0 && reply_limit >= SHORTEST_REPLY.min(reply_tokens)).then_some((count, reply_limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_request_can_take_a_run_past_its_cap() {
        assert_eq!(afford(100_000, 2000, 4096, 3), Some((3, 4096)));
        assert_eq!(afford(100_000, 12_000, 16_000, 5), Some((5, 8000)));
        assert_eq!(afford(13_000, 2000, 4096, 3), Some((2, 4096)));
        assert_eq!(afford(3000, 2000, 4096, 3), Some((1, 1000)));
        assert_eq!(afford(2100, 2000, 4096, 1), None);
        assert_eq!(afford(2100, 2000, 100, 1), Some((1, 100)));
        assert_eq!(afford(1000, 2000, 4096, 1), None);
        assert_eq!(afford(100_000, 2000, 4096, 0), None);
    }
}
