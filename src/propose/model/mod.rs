//! Asks a model for edits.

pub async fn repair(case: &super::Case<'_>, model: &crate::llm::Model) -> anyhow::Result<bool> {
    Ok(false)
}
