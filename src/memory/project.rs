//! The name that a project's outcomes are filed under.

use crate::data::config::Config;
use crate::git;

/// The first that exists of the configured name, the repository's remote, its root commit and the folder. All but the
/// last survive a move or a new clone, and the remote survives a shallow one too.
pub fn project_name(config: &Config) -> String {
    if let Some(name) = config.memory.project.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
        return name.to_owned();
    }
    let folder = &config.folder;
    let remote = git::line(folder, &["config", "--get", "remote.origin.url"]).ok().and_then(|url| remote_name(&url));
    let root_commit = || {
        let root = git::line(folder, &["rev-list", "--max-parents=0", "--first-parent", "HEAD"]).ok()?;
        Some(format!("commit-{}", root.get(..12)?)).filter(|_| !git::is_shallow(folder))
    };
    match remote.or_else(root_commit) {
        Some(repository) => format!("{repository}/{}", git::prefix(folder)).trim_end_matches('/').to_owned(),
        None => folder.display().to_string(),
    }
}

/// Host and path, without the scheme, the port and the credentials. A remote that is a local folder has no name.
fn remote_name(remote: &str) -> Option<String> {
    let url = match remote.split_once(':')? {
        (_, rest) if rest.starts_with("//") => url::Url::parse(remote),
        (host, path) => url::Url::parse(&format!("ssh://{host}/{path}")),
    };
    let url = url.ok()?;
    let path = url.path().trim_matches('/').trim_end_matches(".git");
    Some(format!("{}/{path}", url.host_str()?).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_has_one_name() {
        for remote in [
            "git@forge.test:Team/app.git",
            "ssh://git@forge.test:2222/team/app.git",
            "https://ci:token@Forge.test/team/app/",
        ] {
            assert_eq!(remote_name(remote).as_deref(), Some("forge.test/team/app"));
        }
        assert_eq!((remote_name("/srv/app.git"), remote_name("file:///srv/app.git")), (None, None));
    }
}
