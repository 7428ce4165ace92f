//! `proofloop show`: serves the runs' pages on loopback, with buttons to decide.
//!
//! Any page in the user's browser can send requests to loopback, and a decision can write to the project. So every
//! address starts with a random token, the `Host` must be ours, and a decision must come from our own origin.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Form, Path, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;

use crate::base::error::usage;
use crate::base::hash::sha256;
use crate::base::interrupt;
use crate::base::text::{self, url_segment};
use crate::data::record::Decision;
use crate::data::settings::Settings;
use crate::report::html::{self, Listed, Served};
use crate::report::tone::Tone;
use crate::report::{self, Choice, HTML_FILE, RunReport, State as RunState};
use crate::{ledger, workflow};

const LISTED_RUNS: usize = 50;

const RESPONSE_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    // With `no-referrer`, a browser would send our own form without its origin.
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  proofloop show --open\n  proofloop show artifacts/suite/contact-button --port 8800"
)]
pub struct Args {
    /// A run's folder or id, or `suite` [default: the latest]
    #[arg(value_name = "RUN")]
    run: Option<PathBuf>,
    /// The port to listen on [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Open the page in your browser
    #[arg(long)]
    open: bool,
}

struct Site {
    settings: Settings,
    /// The run that was asked for, which may lie outside the project's own.
    first: PathBuf,
    token: String,
    port: u16,
    /// Two clicks at once must not both append to a ledger.
    deciding: tokio::sync::Mutex<()>,
    /// For each run, why a decision was refused. Its page says so once.
    refusals: parking_lot::Mutex<HashMap<String, String>>,
}

pub async fn run(args: Args, settings: Settings) -> Result<u8> {
    let suite = args.run.as_deref().and_then(workflow::find_suite);
    let (run, settings) =
        (args.run.filter(|_| suite.is_none()), Settings { out: suite.clone().or(settings.out), ..settings });
    let first = workflow::find_run(&settings, run.as_deref())?.canonicalize()?;
    load(&first)?;
    let port = args.port.unwrap_or(0);
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .map_err(|cause| usage!("cannot listen on port {port}: {cause}. Name another with --port"))?;
    let (token, port) = (uuid::Uuid::new_v4().simple().to_string(), listener.local_addr()?.port());
    let first_page =
        if suite.is_some() { String::new() } else { format!("{}/{HTML_FILE}", url_segment(&name_of(&first))) };
    let url = format!("http://127.0.0.1:{port}/{token}/{first_page}");
    report::say(if settings.json { text::json(&serde_json::json!({ "url": url })) } else { url.clone() });
    eprintln!("Anyone on this machine who has the address can approve. Press Ctrl-C to stop.");
    if args.open {
        open_in_browser(&url);
    }

    let site =
        Arc::new(Site { settings, first, token, port, deciding: Default::default(), refusals: Default::default() });
    let router = axum::Router::new()
        .route("/{token}/", get(index))
        .route("/{token}/{run}/report.html", get(page))
        .route("/{token}/{run}/decision", post(decide))
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .with_state(site);
    tokio::select! {
        served = axum::serve(listener, router) => served.context("the server stopped")?,
        () = interrupt::token().cancelled() => {}
    }
    Ok(0)
}

fn open_in_browser(url: &str) {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    if let Err(cause) = tokio::process::Command::new(opener).arg(url).stdout(std::process::Stdio::null()).spawn() {
        eprintln!("Cannot run {opener} ({cause}); open the address yourself.");
    }
}

fn name_of(folder: &FilePath) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Pages are drawn afresh from the record, so that a stored `report.html` never runs beside the token.
fn load(folder: &FilePath) -> Result<RunReport> {
    let mut report = report::build(folder, &ledger::read(folder)?);
    if !report.finished && ledger::is_held(folder) {
        report.mark_as_running();
    }
    Ok(report)
}

impl Site {
    /// The runs by their names in addresses. Where two folders have one name, the first is shown.
    fn runs(&self) -> Vec<(String, PathBuf)> {
        // A run that was named by its path needs no project around it.
        let others = workflow::list_runs(&self.settings).unwrap_or_default();
        let mut runs: Vec<(String, PathBuf)> = Vec::new();
        for folder in std::iter::once(self.first.clone()).chain(others) {
            if runs.iter().all(|(name, _)| *name != name_of(&folder)) {
                runs.push((name_of(&folder), folder));
            }
        }
        runs
    }

    fn folder(&self, run: &str) -> Result<PathBuf, Problem> {
        let found = self.runs().into_iter().find(|(name, _)| name == run);
        found.map(|(_, folder)| folder).ok_or(Problem(StatusCode::NOT_FOUND, "There is no such run.".into()))
    }

    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let host = header(header::HOST);
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        if !["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port)) {
            Some("This server answers only at its loopback address.")
        } else if sha256(token) != sha256(&self.token) {
            // Hashed, so that the time of the comparison tells nothing of the token.
            Some("Open the address that `proofloop show` printed.")
        } else if request.method() != Method::GET && header(header::ORIGIN) != format!("http://{host}") {
            Some("A decision must come from the review page itself.")
        } else {
            None
        }
    }
}

struct Problem(StatusCode, String);

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Problem {
        Problem(StatusCode::INTERNAL_SERVER_ERROR, text::printable(&format!("{error:#}")))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match site.refusal(&request) {
        Some(refusal) => (StatusCode::FORBIDDEN, refusal).into_response(),
        None => next.run(request).await,
    };
    response.headers_mut().extend(RESPONSE_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn index(State(site): State<Arc<Site>>) -> Result<Html<String>, Problem> {
    let runs = site.runs().into_iter().take(LISTED_RUNS);
    let mut runs: Vec<_> = runs.filter_map(|(name, folder)| Some((load(&folder).ok()?, name, folder))).collect();
    runs.sort_by_key(|(report, ..)| std::cmp::Reverse(report.started_at));
    let listed = runs.iter().map(|(report, name, folder)| Listed { name, folder, report });
    Ok(Html(html::index_page("Latest runs", Tone::Neutral, listed)?))
}

async fn page(State(site): State<Arc<Site>>, Path((_, run)): Path<(String, String)>) -> Result<Html<String>, Problem> {
    let (folder, refusal) = (site.folder(&run)?, site.refusals.lock().remove(&run));
    Ok(Html(html::run_page(&folder, &load(&folder)?, Some(&Served { refusal }))?))
}

#[derive(Deserialize)]
struct Answer {
    choice: Choice,
    #[serde(default)]
    note: String,
}

async fn decide(
    State(site): State<Arc<Site>>,
    Path((_, run)): Path<(String, String)>,
    Form(Answer { choice, note }): Form<Answer>,
) -> Result<Response, Problem> {
    let folder = site.folder(&run)?;
    let decision = if choice == Choice::Reject { Decision::Rejected } else { Decision::Approved };
    let note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
    let _one_at_a_time = site.deciding.lock().await;
    let (config, apply) = (site.settings.config.as_deref(), choice == Choice::Apply);
    // The page may have been drawn before someone decided in another tab or in a terminal.
    let report = load(&folder)?;
    let outcome = match report.state() {
        RunState::Decided(_) | RunState::Applied(_) if !report.choices().contains(&choice) => {
            Err(usage!("This run has been decided since that page was drawn, so nothing was done."))
        }
        _ => workflow::decide_for(&folder, config, decision, note, apply).await,
    };
    match outcome {
        Ok(outcome) => eprintln!("{}", text::printable(&outcome)),
        Err(error) => drop(site.refusals.lock().insert(run, text::printable(&format!("{error:#}")))),
    }
    // Also after a refusal, so that a reload does not send the form again.
    Ok(Redirect::to(HTML_FILE).into_response())
}
