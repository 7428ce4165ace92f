//! Reviews a change: reports only the regressions that a browser has proved.

use anyhow::Result;

use super::{Conclusion, Run};
use crate::trial::Lab;

/// Compares `lab`'s baseline with the project at `base`. With `repair`, it goes on to a proved fix.
pub async fn review(run: &Run, lab: Lab, base: &str, repair: bool) -> Result<Conclusion> {
    unimplemented!()
}

/// Has the model turn a bug report into a journey that fails, and saves it for a person to confirm.
pub async fn reproduce_issue(run: &Run, lab: &Lab, model: &crate::llm::Model, issue: &str) -> Result<Conclusion> {
    unimplemented!()
}
