//! A stand-in for Anchor Browser. Its API and its sockets speak TLS, each session is a real Chromium, and it refuses
//! the requests that the vendor's schema would.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request as Handshake, Response as Upgrade};
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::Response;
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::model::server::{json_response, only_fields, require};
use crate::support::Project;

pub const KEY: &str = "sk-anchor-93f1c07a5be24d68";

pub struct Anchor {
    api: String,
    certificate: String,
    state: Shared,
    runtime: Option<tokio::runtime::Runtime>,
}

/// Each happens once, to the next request that it fits.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    CreateRefused(u16),
    /// The session starts, and the caller hears of a gateway's failure.
    CreateMisreported,
    /// The session starts, and the connection breaks in the middle of the answer.
    CreateCutOff,
    CreateSlow,
    CreateWithoutAddress,
    EndRefused(u16),
    SocketRefused(u16),
    /// The socket drops when this DevTools command comes.
    SocketDropped(&'static str),
}

#[derive(Default)]
pub struct State {
    pub faults: VecDeque<Fault>,
    /// The method and path of each API request.
    pub requests: Vec<String>,
    pub connections: usize,
    running: Vec<Session>,
    complaints: Vec<String>,
    socket_port: u16,
}

type Shared = Arc<Mutex<State>>;

struct Session {
    id: String,
    tags: Value,
    /// Absent in a colleague's session, which is only there to be left alone.
    browser: Option<Chromium>,
}

/// A Chromium with a DevTools port, and with a page open as the vendors' have.
pub struct Chromium {
    pub socket: String,
    process: Child,
    _profile: tempfile::TempDir,
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Chromium {
    pub fn start() -> Chromium {
        let profile = tempfile::tempdir().unwrap();
        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --remote-debugging-port=0 about:blank";
        let mut command = Command::new(super::headless_shell());
        command.args(quiet.split_whitespace()).arg(format!("--user-data-dir={}", profile.path().display()));
        command.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let mut process = command.stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let socket = log.find_map(|line| Some(line.strip_prefix("DevTools listening on ")?.to_owned()));
        std::thread::spawn(move || log.count());
        Chromium { socket: socket.expect("Chromium did not start"), process, _profile: profile }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ =
            nix::sys::signal::killpg(nix::unistd::Pid::from_raw(self.process.id() as i32), nix::sys::signal::SIGKILL);
        let _ = self.process.wait();
    }
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

impl Anchor {
    pub fn start(faults: &[Fault]) -> Anchor {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = rustls::pki_types::PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "it is the provider that the binary uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth();
        let acceptor =
            TlsAcceptor::from(Arc::new(config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap()));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let listen = || TlsListener(runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap(), acceptor.clone());
        let (api, mut sockets) = (listen(), listen());
        let address = format!("https://{}", api.0.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State {
            faults: faults.iter().copied().collect(),
            running: vec![Session { id: "colleague".to_owned(), tags: json!(["proofloop"]), browser: None }],
            socket_port: sockets.0.local_addr().unwrap().port(),
            ..State::default()
        }));
        let router = axum::Router::new().fallback(answer).with_state(state.clone());
        runtime.spawn(axum::serve(api, router).into_future());
        let shared = state.clone();
        runtime.spawn(async move {
            loop {
                tokio::spawn(relay(axum::serve::Listener::accept(&mut sockets).await.0, shared.clone()));
            }
        });
        Anchor { api: address, certificate: identity.cert.pem(), state, runtime: Some(runtime) }
    }

    /// The binary with `--browser anchor`, set to use and trust this stand-in.
    pub fn command(&self, project: &Project, args: &[&str]) -> Command {
        std::fs::write(project.beside("anchor.pem"), &self.certificate).unwrap();
        let mut command = project.command(&[args, &["--browser", "anchor"]].concat());
        command.env("ANCHORBROWSER_BASE_URL", &self.api).env("SSL_CERT_FILE", project.beside("anchor.pem"));
        command.env("ANCHOR_API_KEY", KEY);
        command
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Asserts that every fault happened, every request was valid, and only the colleague's session still runs.
    #[track_caller]
    pub fn assert_left_clean(&self) {
        let state = self.state();
        assert_eq!(state.complaints, [""; 0]);
        assert_eq!(state.running.iter().map(|session| &session.id).collect::<Vec<_>>(), ["colleague"]);
        assert!(state.faults.is_empty(), "a fault was never met, after {:?}", state.requests);
    }
}

impl Drop for Anchor {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner).running.clear();
    }
}

impl State {
    fn take_fault(&mut self, fits: impl Fn(&Fault) -> bool) -> Option<Fault> {
        self.faults.remove(self.faults.iter().position(fits)?)
    }

    fn complain(&mut self, complaint: String) -> Response {
        self.complaints.push(complaint.clone());
        error(400, &complaint)
    }
}

fn error(status: u16, message: &str) -> Response {
    let mut response = json_response(status, json!({ "error": { "code": status, "message": message } }));
    response.headers_mut().insert("retry-after", 0.into());
    response
}

async fn answer(
    axum::extract::State(shared): axum::extract::State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    shared.lock().unwrap().requests.push(format!("{method} {}", uri.path()));
    let key = headers.get("anchor-api-key").map_or("", |key| key.to_str().unwrap());
    if key != KEY {
        return error(401, &format!("Invalid API key {key}"));
    }
    if (&method, uri.path()) == (&Method::POST, "/v1/sessions") {
        let is_json = headers.get("content-type").is_some_and(|kind| kind == "application/json");
        return create(shared, serde_json::from_slice(&body).ok().filter(|_| is_json).unwrap_or_default()).await;
    }
    let mut state = shared.lock().unwrap();
    match (method, uri.path().strip_prefix("/v1/sessions/")) {
        // The tag filter is ignored, which a careful client survives.
        (Method::GET, Some("all/status")) => {
            let item = |it: &Session| json!({ "session_id": it.id, "status": "running", "tags": it.tags });
            json_response(200, json!({ "data": { "items": state.running.iter().map(item).collect::<Vec<_>>() } }))
        }
        (Method::DELETE, Some(id)) if id != "all" => {
            if let Some(Fault::EndRefused(status)) = state.take_fault(|it| matches!(it, Fault::EndRefused(_))) {
                return error(status, "Try again");
            }
            match state.running.extract_if(.., |session| session.id == id).count() {
                0 => error(404, "Session not found"),
                _ => json_response(200, json!({ "data": { "status": "success" } })),
            }
        }
        (method, _) => state.complain(format!("unexpected {method} {uri}")),
    }
}

fn check_options(body: &Value) -> Result<(), String> {
    let (session, browser) = (&body["session"], &body["browser"]);
    only_fields(body, &["session", "browser", "integrations"])?;
    only_fields(session, &["initial_url", "tags", "recording", "proxy", "timeout", "live_view"])?;
    only_fields(&session["timeout"], &["max_duration", "idle_timeout"])?;
    only_fields(browser, &["adblock", "popup_blocker", "headless", "viewport", "tracing"])?;
    require(session["tags"].as_array().is_some_and(|tags| tags.iter().all(Value::is_string)), "tags are strings")?;
    let ends = |limit: &str| session["timeout"][limit].as_i64() > Some(0);
    require(ends("max_duration") && ends("idle_timeout"), "a session must end by itself")?;
    let switches = [&session["recording"], &browser["adblock"], &browser["popup_blocker"], &browser["tracing"]];
    require(switches.iter().all(|it| **it == json!({ "active": false })), "recording and blocking must be off")
}

async fn create(shared: Shared, body: Value) -> Response {
    if let Err(complaint) = check_options(&body) {
        return shared.lock().unwrap().complain(complaint);
    }
    let is_for_create =
        |it: &Fault| !matches!(it, Fault::EndRefused(_) | Fault::SocketRefused(_) | Fault::SocketDropped(_));
    let fault = shared.lock().unwrap().take_fault(is_for_create);
    if let Some(Fault::CreateRefused(status)) = fault {
        return error(status, "No capacity");
    }
    let (id, browser) = (uuid::Uuid::new_v4().to_string(), tokio::task::block_in_place(Chromium::start));
    let port = {
        let mut state = shared.lock().unwrap();
        state.running.push(Session { id: id.clone(), tags: body["session"]["tags"].clone(), browser: Some(browser) });
        state.socket_port
    };
    match fault {
        Some(Fault::CreateSlow) => tokio::time::sleep(Duration::from_secs(2)).await,
        Some(Fault::CreateMisreported) => return error(502, "Bad gateway"),
        Some(Fault::CreateWithoutAddress) => return json_response(200, json!({ "data": { "id": id } })),
        Some(Fault::CreateCutOff) => {
            let parts = [Ok("{\"data\""), Err(std::io::Error::from(std::io::ErrorKind::ConnectionReset))];
            return Response::new(Body::from_stream(futures::stream::iter(parts)));
        }
        _ => {}
    }
    // As in the vendor's SDK, the address has no path and holds the key.
    let address = format!("wss://127.0.0.1:{port}?apiKey={KEY}&sessionId={id}");
    json_response(200, json!({ "data": { "id": id, "cdp_url": address } }))
}

/// The DevTools address of the session that a handshake names, or the status that refuses it.
fn admit(state: &mut State, uri: &Uri) -> Result<String, u16> {
    if let Some(Fault::SocketRefused(status)) = state.take_fault(|it| matches!(it, Fault::SocketRefused(_))) {
        return Err(status);
    }
    let is_named = |session: &&Session| *uri == *format!("/?apiKey={KEY}&sessionId={}", session.id);
    let browser = state.running.iter().find(is_named).and_then(|session| session.browser.as_ref());
    let socket = browser.ok_or(401_u16)?.socket.clone();
    state.connections += 1;
    Ok(socket)
}

#[allow(clippy::result_large_err, reason = "the handshake's callback has this type")]
async fn relay(stream: TlsStream<TcpStream>, shared: Shared) -> Option<()> {
    let mut target = String::new();
    let check = |handshake: &Handshake, upgrade: Upgrade| {
        target = admit(&mut shared.lock().unwrap(), handshake.uri()).map_err(|status| {
            let mut refusal = ErrorResponse::new(None);
            *refusal.status_mut() = StatusCode::from_u16(status).unwrap();
            refusal
        })?;
        Ok(upgrade)
    };
    let (mut to_client, mut from_client) =
        async_tungstenite::tokio::accept_hdr_async(stream, check).await.ok()?.split();
    let direct = TcpStream::connect(&*url::Url::parse(&target).unwrap().socket_addrs(|| None).unwrap()).await.ok()?;
    direct.set_nodelay(true).unwrap();
    let (mut to_browser, mut from_browser) =
        async_tungstenite::tokio::client_async(target, direct).await.ok()?.0.split();
    loop {
        tokio::select! {
            command = from_client.next() => {
                let command = command?.ok()?;
                let method = serde_json::from_str::<Value>(command.to_text().ok()?).ok()?["method"].take();
                let drops = |it: &Fault| matches!(it, Fault::SocketDropped(at) if method == *at);
                if shared.lock().unwrap().take_fault(drops).is_some() {
                    return None;
                }
                to_browser.send(command).await.ok()?;
            }
            // Some proxies turn text into binary frames.
            event = from_browser.next() => to_client.send(Message::Binary(event?.ok()?.into_data())).await.ok()?,
        }
    }
}
