//! Finds the smallest part of the changes since a good revision whose reversal repairs the journeys.

pub async fn repair(case: &super::Case<'_>, base: &str) -> anyhow::Result<bool> {
    Ok(false)
}
