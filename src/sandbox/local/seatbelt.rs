//! Confinement by Seatbelt, which macOS offers through `sandbox-exec`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::host::View;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// Without it, no service can be found by its name.
const NAME_SERVER: &str = "/private/var/run/mDNSResponder";

pub struct Seatbelt {
    executable: PathBuf,
    view: View,
}

impl Seatbelt {
    /// `None` unless the system takes the rules and this program starts under them.
    pub fn detect(executable: &Path, view: View) -> Option<Seatbelt> {
        if !cfg!(target_os = "macos") {
            return None;
        }
        let seatbelt = Seatbelt { executable: executable.to_owned(), view };
        let mut trial = seatbelt.confine(Path::new("/var/empty"), Some(&[1]));
        let tried = trial.arg("--version").current_dir("/").stdin(Stdio::null()).output().ok()?;
        tried.status.success().then_some(seatbelt)
    }

    /// Runs this program with the copy in `folder`. With `ports`, it connects to those alone.
    pub fn confine(&self, folder: &Path, ports: Option<&[u16]>) -> Command {
        let mut command = Command::new(PROGRAM);
        command.arg("-p").arg(self.profile(folder, ports)).arg(&self.executable);
        command
    }

    /// Of the rules that match, the last one counts.
    fn profile(&self, folder: &Path, ports: Option<&[u16]>) -> String {
        let copy = format!("(subpath {})", quoted(folder));
        let mut rules = vec!["(version 1)\n(allow default)\n(deny file-write*)".to_owned()];
        rules.push(format!("(allow file-write* (subpath \"/dev\") {copy})"));
        for place in self.view.hidden.union(&self.view.shown) {
            let verdict = if self.view.hides(place) { "deny" } else { "allow" };
            rules.push(format!("({verdict} file-read-data (subpath {}))", quoted(place)));
        }
        // Bundlers list every folder above the project in search of their settings.
        let above = folder.ancestors().skip(1).chain([&*self.executable]);
        let above: String = above.map(|place| format!(" (literal {})", quoted(place))).collect();
        rules.push(format!("(allow file-read-data {copy}{above})"));
        if let Some(ports) = ports {
            let ports: String = ports.iter().map(|port| format!(" (remote tcp \"*:{port}\")")).collect();
            rules.push("(deny network-outbound)".to_owned());
            rules.push(format!("(allow network-outbound {copy} (literal \"{NAME_SERVER}\"){ports})"));
        }
        rules.join("\n")
    }
}

fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_rules_follow_outer_ones_and_paths_stay_text() {
        let hidden = ["/Users", "/Users/a/.nvm/\"app\""].map(PathBuf::from).into();
        let view = View { hidden, shown: ["/Users/a/.nvm".into()].into() };
        let profile = Seatbelt { executable: "/bin/tool".into(), view }.profile(Path::new("/t/copy"), Some(&[5432]));
        let expected = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath "/dev") (subpath "/t/copy"))
(deny file-read-data (subpath "/Users"))
(allow file-read-data (subpath "/Users/a/.nvm"))
(deny file-read-data (subpath "/Users/a/.nvm/\"app\""))
(allow file-read-data (subpath "/t/copy") (literal "/t") (literal "/") (literal "/bin/tool"))
(deny network-outbound)
(allow network-outbound (subpath "/t/copy") (literal "/private/var/run/mDNSResponder") (remote tcp "*:5432"))"#;
        assert_eq!(profile, expected);
    }
}
