//! What a deploy is of: a preview or production, and which app of a monorepo.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::deploy::Variables;
use crate::base::error::usage;
use crate::data::config;
use crate::forge::text;
use crate::git;

#[derive(Debug, PartialEq)]
pub struct Target {
    pub is_production: bool,
    /// What the host calls the app.
    pub project: Option<String>,
}

impl Target {
    pub fn of(event: &Value, variable: Variables) -> Target {
        let word = |pointer: &str| event.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let is_default_branch = |name: &str| !name.is_empty() && name == word("/repository/default_branch");
        let (is_production, project) = match variable("GITHUB_EVENT_NAME").as_deref() {
            Some("deployment_status") => {
                // Vercel leaves the flag unset, and names the environment as in "Production – shop".
                let environment = word("/deployment/environment");
                let (tier, project) = environment.split_once(" – ").unwrap_or((environment, ""));
                (event["deployment"]["production_environment"] == true || names_production(tier), project)
            }
            Some("repository_dispatch") => {
                let is_promoted = word("/action").ends_with(".promoted");
                let environment = word("/client_payload/environment");
                (is_promoted || names_production(environment), word("/client_payload/project/name"))
            }
            Some("status") => {
                let branches = event["branches"].as_array().into_iter().flatten().filter_map(|it| text(&it["name"]));
                let is_preview =
                    word("/context").ends_with("deploy-preview") || word("/target_url").contains("deploy-preview-");
                let project = word("/context").strip_prefix("netlify/").and_then(|rest| rest.split_once('/'));
                (!is_preview && branches.into_iter().any(|it| is_default_branch(&it)), project.unwrap_or_default().0)
            }
            Some("check_run") => {
                let project = word("/check_run/name").split_once(": ").unwrap_or_default().1;
                (is_default_branch(word("/check_run/check_suite/head_branch")), project)
            }
            // GitLab's variables, and Netlify's.
            _ => {
                let tiers = ["CI_ENVIRONMENT_TIER", "CI_ENVIRONMENT_NAME", "CONTEXT"].into_iter().filter_map(variable);
                (tiers.into_iter().any(|tier| names_production(&tier)), "")
            }
        };
        Target { is_production, project: Some(project.to_owned()).filter(|name| !name.is_empty()) }
    }
}

/// As in `Production`, `prod` and `production/eu`.
fn names_production(environment: &str) -> bool {
    pattern!(r"(?i)^prod(uction)?\b").is_match(environment)
}

/// Why a deploy of the host's project `deployed` is not of the app in `folder`, if it is not. `wanted` is `--project`.
pub fn other_app(deployed: &str, wanted: Option<&str>, folder: &Path) -> Result<Option<String>> {
    if let Some(wanted) = wanted {
        return Ok((wanted != deployed).then(|| format!("the deploy is of `{deployed}`, not of `{wanted}`")));
    }
    let files = git::top(folder).and_then(|top| git::files(&top)).unwrap_or_default();
    let configs = files.iter().filter(|file| file.ends_with(config::FILE_NAME));
    let apps: Vec<PathBuf> = configs.filter_map(|file| file.parent().map(Path::to_owned)).collect();
    if apps.len() < 2 || folder.ends_with(deployed) {
        return Ok(None);
    }
    match apps.iter().any(|app| app.ends_with(deployed)) {
        true => Ok(Some(format!("the deploy is of `{deployed}`, another app of this repository"))),
        false => Err(usage!(
            "the deploy is of `{deployed}`, and this repository has several apps; say what the host calls this one with --project"
        )),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_host_has_its_own_way_to_say_production_and_to_name_the_app() {
        let cloudflare = |branch| json!({ "check_run": { "name": "Cloudflare Pages: shop", "check_suite": { "head_branch": branch } } });
        let netlify = |context| json!({ "context": context, "branches": [{ "name": "main" }] });
        for (name, mut event, is_production, project) in [
            ("deployment_status", json!({ "deployment": { "environment": "Production – shop" } }), true, "shop"),
            (
                "deployment_status",
                json!({ "deployment": { "environment": "live", "production_environment": true } }),
                true,
                "",
            ),
            ("deployment_status", json!({ "deployment": { "environment": "product-tour" } }), false, ""),
            ("repository_dispatch", json!({ "action": "vercel.deployment.promoted" }), true, ""),
            (
                "repository_dispatch",
                json!({ "client_payload": { "environment": "preview", "project": { "name": "shop" } } }),
                false,
                "shop",
            ),
            ("status", netlify("deploy/netlify"), true, ""),
            ("status", netlify("netlify/shop/deploy-preview"), false, "shop"),
            ("check_run", cloudflare("main"), true, "shop"),
            ("check_run", cloudflare("topic"), false, "shop"),
        ] {
            event["repository"] = json!({ "default_branch": "main" });
            let target = Target::of(&event, &|variable| (variable == "GITHUB_EVENT_NAME").then(|| name.to_owned()));
            assert_eq!(
                (target.is_production, target.project.unwrap_or_default()),
                (is_production, project.into()),
                "{event}"
            );
        }
        assert!(
            Target::of(&Value::Null, &|name| (name == "CI_ENVIRONMENT_TIER").then(|| "production".into()))
                .is_production
        );
    }
}
