//! Finds and starts a Chromium on this machine.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStderr, Command};

use super::Link;
use super::cdp::Connection;
use crate::base::cleanup::Cleanup;

const VARIABLES: [&str; 2] = ["PROOFLOOP_CHROMIUM", "CHROME"];
const NO_SANDBOX_VARIABLE: &str = "PROOFLOOP_NO_CHROMIUM_SANDBOX";

/// The headless shell comes first: it starts, and opens a page, about four times faster.
const PROGRAMS: &[&str] = &[
    "chromium-headless-shell",
    "chrome-headless-shell",
    "headless_shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
const PLAYWRIGHT_PROGRAMS: &[&str] = &[
    "chrome-headless-shell",
    "headless_shell",
    "chrome",
    "Chromium.app/Contents/MacOS/Chromium",
    "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
];

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    // Nothing but the page under test uses the network.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-quic",
    "--disable-sync",
    "--metrics-recording-only",
    "--no-default-browser-check",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    // Pages behave as they do under Playwright.
    "--allow-pre-commit-input",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-dev-shm-usage",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
    "--window-size=1280,720",
    // Fewer processes start sooner, and pass fewer messages.
    "--disable-gpu",
    "--enable-features=NetworkServiceInProcess2",
];
/// Those that Playwright turns off, and those that cost each context a process or each navigation a compositor.
const DISABLED_FEATURES: &[&str] = &[
    "AimEnabled",
    "AutofillServerCommunication",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "BlockOriginHeaderModificationOnRedirect",
    "DialMediaRouteProvider",
    "GlobalMediaControls",
    "HttpsUpgrades",
    "InitialWebUI",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreloadTopChromeWebUI",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "ThirdPartyStoragePartitioning",
    "Translate",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
];

/// Chromium speaks DevTools on descriptors 3 and 4. It exits when they close, so even after proofloop is killed the
/// shell is left to remove the profile, which it gets as `$0`.
const WRAPPER: &str = r#""$@" 3<&0 4>&1 </dev/null >/dev/null; exec >&-; rm -rf "$0""#;

/// What the browser needs of the environment. The rest may hold keys.
const INHERITED: &[&str] = &["PATH", "HOME", "USER", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "CHROME_DEVEL_SANDBOX"];
const INHERITED_PARTS: &[&str] = &["_PROXY", "XDG_", "FONTCONFIG_", "LD_LIBRARY_PATH", "CHROMIUM_FLAGS"];

/// Each program that can fetch a browser, with its command. Ubuntu's apt has only a snap, so apt comes last.
const INSTALLERS: [(&str, &str); 4] = [
    ("npx", "npx playwright-core install --with-deps --only-shell chromium"),
    ("uvx", "uvx playwright install --with-deps --only-shell chromium"),
    ("brew", "brew install --cask google-chrome"),
    ("apt-get", "sudo apt-get install chromium-headless-shell"),
];

fn how_to_get() -> String {
    let command = INSTALLERS.iter().find(|(program, _)| which::which(program).is_ok());
    let install = command.map_or("Install Google Chrome".to_owned(), |(_, command)| format!("Run `{command}`"));
    format!("{install}, or set PROOFLOOP_CHROMIUM to the path of a browser")
}

pub fn find() -> Result<PathBuf> {
    let named = VARIABLES.iter().find_map(|name| Some((name, std::env::var_os(name).filter(|it| !it.is_empty())?)));
    if let Some((variable, program)) = named {
        return which::which(&program)
            .map_err(|_| anyhow!("{variable} names {}, which is not a program. {}", program.display(), how_to_get()));
    }
    let found = PROGRAMS.iter().find_map(|program| which::which(program).ok()).or_else(in_playwright_cache);
    found.with_context(|| format!("no Chromium was found. {}", how_to_get()))
}

fn in_playwright_cache() -> Option<PathBuf> {
    let cache = std::env::var_os("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from);
    let cache = cache.or_else(|| Some(dirs::cache_dir()?.join("ms-playwright")))?;
    let children = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut builds: Vec<PathBuf> = children(cache).flat_map(children).collect();
    builds.sort_by(|a, b| b.cmp(a));
    let mut programs = PLAYWRIGHT_PROGRAMS.iter().flat_map(|name| builds.iter().map(move |build| build.join(name)));
    programs.find(|program| program.is_file())
}

pub async fn launch(cleanup: &Cleanup) -> Result<Link> {
    let program = find()?;
    let profile = tempfile::Builder::new().prefix("proofloop-").tempdir().context("cannot make a browser profile")?;
    let mut child = command(&program, profile.path()).spawn().context("cannot start sh to run the browser")?;
    let (Some(input), Some(output), Some(errors), Some(id)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take(), child.id())
    else {
        bail!("{} ended at once", program.display());
    };
    let connection = Connection::over_pipes(input, output);
    let log = tokio::spawn(first_lines(errors));
    let (closing, downloads) = (connection.clone(), Some(profile.path().join("downloads")));
    cleanup.defer(async move {
        // The profile is thrown away, so there is nothing to shut down gently for.
        let _ = killpg(Pid::from_raw(id as i32), Signal::SIGKILL);
        closing.close();
        child.wait().await?;
        remove(profile.keep()).await
    });
    match Link::greet(connection).await {
        Ok(link) => Ok(Link { downloads, ..link }),
        Err(error) => {
            let log = tokio::time::timeout(Duration::from_secs(1), log).await.ok().and_then(Result::ok);
            Err(start_failure(&program, &log.filter(|log| !log.is_empty()).unwrap_or_else(|| error.to_string())))
        }
    }
}

fn command(program: &Path, profile: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(WRAPPER).arg(profile).arg(program).args(FLAGS);
    command.arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")));
    command.arg(format!("--user-data-dir={}", profile.display()));
    // Chromium refuses to sandbox itself as root.
    if nix::unistd::geteuid().is_root() || std::env::var_os(NO_SANDBOX_VARIABLE).is_some_and(|it| !it.is_empty()) {
        command.arg("--no-sandbox");
    }
    let inherited = std::env::vars_os().filter(|(name, _)| {
        let name = name.to_string_lossy().to_uppercase();
        INHERITED.contains(&name.as_str()) || INHERITED_PARTS.iter().any(|part| name.contains(part))
    });
    command.env_clear().envs(inherited).env("TZ", "UTC");
    // Its temporary files go with the profile, unless that makes the path of its socket too long.
    if profile.as_os_str().len() < 56 {
        command.env("TMPDIR", profile);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    command
}

/// Drains the browser's log, and keeps its beginning in case it fails to start.
async fn first_lines(errors: ChildStderr) -> String {
    let mut lines = BufReader::new(errors).split(b'\n');
    let mut kept = String::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        if kept.len() < 2000 {
            kept.extend(String::from_utf8_lossy(&line).chars().take(500).chain(['\n']));
        }
    }
    kept
}

fn start_failure(program: &Path, log: &str) -> anyhow::Error {
    let lacks_sandbox = ["No usable sandbox", "SUID sandbox", "new namespace"].iter().any(|sign| log.contains(sign));
    let advice = match lacks_sandbox {
        true => format!(
            "\nThis machine does not let Chromium sandbox itself. Allow unprivileged user namespaces, or set \
             {NO_SANDBOX_VARIABLE}=1 to run pages without that protection."
        ),
        false => String::new(),
    };
    anyhow!("{} did not start: {}{advice}", program.display(), log.trim())
}

/// A dying child of the browser may still add a file.
async fn remove(profile: PathBuf) -> Result<()> {
    for _ in 0..20 {
        if std::fs::remove_dir_all(&profile).is_ok() || !profile.exists() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    bail!("cannot remove the browser's profile {}", profile.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_sandbox_comes_with_a_way_out() {
        let error = start_failure(Path::new("chromium"), "FATAL: No usable sandbox! If you are running on Ubuntu");
        assert!(error.to_string().contains(NO_SANDBOX_VARIABLE));
        assert!(!start_failure(Path::new("chromium"), "libnss3.so: not found").to_string().contains("sandbox"));
    }
}
