//! Asks a model for edits, lets the browser choose among them, and tells the model why a round failed.

mod answer;
mod briefing;
mod excerpts;
mod observations;

use anyhow::Result;
use futures::future::try_join_all;

use super::Case;
use crate::data::patch::{Edit, Proposal, Proposer};
use crate::data::record::Reply;
use crate::llm::Model;
use crate::referee::{Ruling, Screening};

const PROPOSER: Proposer = Proposer::Model;

/// An answer that came to nothing, for the next round to learn from.
struct Setback {
    edits: Vec<Edit>,
    why: String,
}

pub async fn repair(case: &Case<'_>, model: &Model) -> Result<bool> {
    let mut setbacks = Vec::new();
    for _ in 0..case.config.repair.attempts {
        let prompt = || briefing::prompt(case, model, &setbacks);
        let replies = case.ask(model, prompt, case.config.model.samples.max(1) as usize).await?;
        if replies.is_empty() {
            let cap = case.config.model.max_tokens;
            case.warn(format!("Another request to the model could pass model.max_tokens ({cap}), so none was made."));
            break;
        }
        let proposals = read_replies(case, &replies, &mut setbacks)?;
        let (causes, proposals): (Vec<_>, Vec<_>) = proposals.into_iter().partition(|it| it.edits.is_empty());
        let has_declined = !causes.is_empty() && proposals.is_empty();
        causes.into_iter().try_for_each(|cause| case.decline(cause))?;
        // Asking again would only press it for a wrong edit.
        if has_declined {
            break;
        }
        for proposal in shortlist(case, proposals, &mut setbacks).await? {
            let edits = proposal.edits.clone();
            match case.submit(proposal).await? {
                Ruling::Accepted => return Ok(true),
                Ruling::Rejected { feedback } => setbacks.push(Setback { edits, why: feedback }),
            }
        }
    }
    Ok(false)
}

/// The distinct proposals in the replies. A reply that holds none is recorded as an attempt.
fn read_replies(case: &Case, replies: &[Reply], setbacks: &mut Vec<Setback>) -> Result<Vec<Proposal>> {
    let mut proposals: Vec<Proposal> = Vec::new();
    for reply in replies {
        match reply.fault.clone().map_or_else(|| answer::parse(&reply.raw), Err) {
            Ok(proposal) if proposals.iter().any(|known| known.edits == proposal.edits) => {}
            Ok(proposal) => proposals.push(proposal),
            Err(why) => {
                case.invalid_reply(PROPOSER, &why)?;
                setbacks.push(Setback { edits: Vec::new(), why });
            }
        }
    }
    Ok(proposals)
}

/// Screens several samples, and keeps those that repair something, the best and smallest first. If none does, it keeps
/// the one that came closest, whose full attempt tells the model most.
async fn shortlist(case: &Case<'_>, proposals: Vec<Proposal>, setbacks: &mut Vec<Setback>) -> Result<Vec<Proposal>> {
    if proposals.len() < 2 {
        return Ok(proposals);
    }
    case.progress(&format!("trying {} edits from the model", proposals.len()));
    let screenings = try_join_all(proposals.iter().map(|proposal| case.screen(&proposal.edits))).await?;
    let mut ranked: Vec<(Screening, Proposal)> = screenings.into_iter().zip(proposals).collect();
    ranked.sort_by_key(|(screening, _)| rank(screening));

    let count = |counts: fn(&Screening) -> bool| ranked.iter().filter(|(screening, _)| counts(screening)).count();
    let promising = count(|screening| matches!(screening, Screening::Green(_) | Screening::Partial(_)));
    let trials = count(|screening| !matches!(screening, Screening::Refused(_)));
    let summary = format!("{promising} of {} different samples made a failing journey pass.", ranked.len());
    case.note_search(PROPOSER, ranked.len(), trials, summary)?;

    for (screening, proposal) in ranked.split_off(promising.max(1)) {
        let why = match screening {
            Screening::Refused(refusal) => format!("The gate refused it. {refusal}"),
            Screening::Further(_) => "The journey got further, but still fails.".to_owned(),
            _ => "It repaired no journey, or broke another.".to_owned(),
        };
        setbacks.push(Setback { edits: proposal.edits, why });
    }
    Ok(with_rivals(ranked))
}

fn rank(screening: &Screening) -> (u8, usize) {
    match screening {
        Screening::Green(patch) => (0, patch.size()),
        Screening::Partial(patch) => (1, patch.size()),
        Screening::Further(patch) => (2, patch.size()),
        Screening::Failed => (3, 0),
        Screening::Refused(_) => (4, 0),
    }
}

/// Names, in each green proposal, the later ones that change the source in another way and are as green.
fn with_rivals(ranked: Vec<(Screening, Proposal)>) -> Vec<Proposal> {
    let green_diff = |screening: &Screening| match screening {
        Screening::Green(patch) => Some(patch.diff()),
        _ => None,
    };
    let proposals = ranked.iter().enumerate().map(|(index, (screening, proposal))| {
        let own = green_diff(screening);
        let rivals =
            ranked[index + 1..].iter().filter(|(other, _)| green_diff(other).is_some_and(|diff| Some(diff) != own));
        Proposal { rivals: rivals.map(|(_, rival)| describe(&rival.edits)).collect(), ..proposal.clone() }
    });
    proposals.collect()
}

fn describe(edits: &[Edit]) -> String {
    let one = |edit: &Edit| format!("in {}, `{}` to `{}`", edit.file_path, edit.find_text, edit.replace_text);
    edits.iter().map(one).collect::<Vec<_>>().join("; ")
}

/// At most about `limit` bytes from the start of the text.
fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    // Masked first: once cut in two, a secret is no longer recognised.
    let text = crate::base::redact::text(text);
    format!("{}[…]", &text[..text.floor_char_boundary(limit)])
}
