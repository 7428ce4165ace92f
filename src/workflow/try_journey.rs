//! Runs a journey that is given as text, and describes the page where it ends, so that its next step can be written.

use anyhow::Result;

use super::check::known;
use super::review::read_journey;
use super::{Conclusion, Run};
use crate::base::error::usage;
use crate::data::record::Side;
use crate::explore::Outline;
use crate::page::driver::Driver;
use crate::page::moves::{Act, Move};

pub async fn try_journey(run: &Run, text: &str) -> Result<(Conclusion, Outline)> {
    let lab = run.open_lab().await?;
    let journey = read_journey(&lab, text).map_err(|why| usage!("the journey is refused: {why}"))?;
    let mut driver = Driver::open_with(lab.baseline(), &journey, &lab.options()).await?;
    let acts = journey.steps.iter().map(|step| Act::plain(step.action.clone())).collect();
    let failure = driver.make(&Move { acts, ..Move::goto("") }).await?.and_then(|result| result.failure.clone());
    let mut outline = Outline::default();
    outline.add_view(&driver.view());
    let picture = driver.tab().picture().await?;

    let mut result = driver.finish(&journey).await?.evidence;
    (result.passed, result.failure, result.picture) = (failure.is_none(), failure, picture);
    let results = known(vec![result])?;
    run.ledger.record_journeys(Side::Baseline, None, 1, &results)?;
    let conclusion = match results[0].passed {
        true => Conclusion::healthy("The journey passes on the working tree."),
        false => Conclusion::failing("The journey fails on the working tree."),
    };
    Ok((conclusion, outline))
}
