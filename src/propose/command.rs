//! Lets a coding agent's command line edit a scratch copy.

pub async fn repair(case: &super::Case<'_>, command: &str) -> anyhow::Result<bool> {
    Ok(false)
}
