//! Searches small edits that the evidence points to, with no model.

pub async fn repair(case: &super::Case<'_>) -> anyhow::Result<bool> {
    Ok(false)
}
