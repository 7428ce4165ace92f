//! A stand-in for Daytona that checks each request against the v2 contract, really runs the commands, and fails on cue.

mod machine;
mod platform;
mod previews;

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

pub use self::machine::NETWORK_POLICY;
use self::platform::Account;
use crate::model::server::json_response;
use crate::sandbox::leftovers;
use crate::support::{Project, Ran};

const KEY: &str = "dtn_stand-in-key-0123456789";

pub struct Daytona {
    service: Arc<Service>,
    _runtime: tokio::runtime::Runtime,
}

/// What goes wrong with one request.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// It is answered with this status and code, and has no effect.
    Refuse(u16, &'static str),
    /// The socket closes before it takes effect.
    DropRequest,
    /// The socket closes after it took effect.
    DropReply,
    /// It takes effect, but a gateway answers 502.
    BadGateway,
    /// It takes effect, and is answered only after [`Daytona::release`].
    Hold,
}

struct Service {
    account: Mutex<Account>,
    /// Each with the route that it waits for.
    faults: Mutex<Vec<(&'static str, Fault)>>,
    breaches: Mutex<Vec<String>>,
    released: Semaphore,
}

struct Call {
    method: Method,
    uri: Uri,
    query: HashMap<String, String>,
    headers: HeaderMap,
    body: Bytes,
}

impl Daytona {
    pub fn start() -> Daytona {
        #[allow(deprecated, reason = "it is the provider that proofloop is built with")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let [api, previews] = [(); 2].map(|()| runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
        let mut account = Account::default();
        account.api = format!("http://{}", api.local_addr().unwrap());
        account.preview_port = previews.local_addr().unwrap().port();
        let (faults, breaches) = Default::default();
        let service = Arc::new(Service { account: account.into(), faults, breaches, released: Semaphore::new(0) });
        let router = axum::Router::new().fallback(handle).layer(DefaultBodyLimit::disable());
        runtime.spawn(axum::serve(api, router.with_state(service.clone())).into_future());
        runtime.spawn(previews::serve(previews, service.clone()));
        Daytona { service, _runtime: runtime }
    }

    /// Spoils the next requests of a route, one fault each. A route is a method and how the path ends.
    pub fn inject(&self, route: &'static str, faults: &[Fault]) {
        self.service.faults.lock().unwrap().extend(faults.iter().map(|fault| (route, *fault)));
    }

    pub fn release(&self) {
        self.service.released.add_permits(1);
    }

    pub fn account(&self) -> MutexGuard<'_, Account> {
        self.service.account()
    }

    pub fn live_sandboxes(&self) -> Vec<String> {
        self.account().live().map(|sandbox| sandbox.id.clone()).collect()
    }

    /// The binary, set to use this stand-in.
    pub fn command(&self, project: &Project, args: &[&str]) -> Command {
        self.serving(project.command(args))
    }

    pub fn serving(&self, mut command: Command) -> Command {
        command.args(["--sandbox", "daytona"]);
        command.env("DAYTONA_V2_API_URL", &self.account().api).env("DAYTONA_API_KEY", KEY);
        command
    }

    pub fn run(&self, project: &Project, args: &[&str]) -> Ran {
        self.command(project, args).output().unwrap().into()
    }

    /// Asserts that the contract was kept, that every fault struck, and that no sandbox, folder or secret is left.
    #[track_caller]
    pub fn assert_clean(&self, project: &Project, ran: &Ran) {
        assert_eq!(*self.service.breaches.lock().unwrap(), [""; 0]);
        let unused = self.service.faults.lock().unwrap().clone();
        assert!(unused.is_empty(), "{unused:?} never struck\n{}", ran.stderr);
        assert_eq!((self.live_sandboxes(), leftovers(project)), (vec![], vec![]), "{}", ran.stderr);
        for secret in self.secrets() {
            assert!(!ran.stdout.contains(&secret) && !ran.stderr.contains(&secret), "{secret} in\n{}", ran.stderr);
        }
        self.assert_no_file_holds_a_secret(project);
    }

    #[track_caller]
    pub fn assert_no_file_holds_a_secret(&self, project: &Project) {
        let found = Command::new("grep").args(["-rliF", &self.secrets().join("\n")]).arg(project.beside("")).output();
        let found = Ran::from(found.unwrap());
        assert_eq!((found.code, found.stdout.as_str()), (1, ""));
    }

    fn secrets(&self) -> Vec<String> {
        self.account().tokens.iter().cloned().chain([KEY.to_owned()]).collect()
    }
}

async fn handle(
    State(service): State<Arc<Service>>,
    Query(query): Query<HashMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let call = Call { method, uri, query, headers, body };
    let fault = service.take_fault(&call);
    match fault {
        Some(Fault::Refuse(status, code)) => return refusal(status, code, &format!("refused {}", call.bearer())),
        Some(Fault::DropRequest) => drop_socket(),
        _ => {}
    }
    let reply = service.answer(&call).await.unwrap_or_else(|breach| {
        service.breaches.lock().unwrap().push(format!("{} {}: {breach}", call.method, call.uri));
        refusal(400, "BAD_REQUEST", &breach)
    });
    match fault {
        Some(Fault::DropReply) => drop_socket(),
        Some(Fault::BadGateway) => return refusal(502, "", "bad gateway"),
        Some(Fault::Hold) => service.released.acquire().await.unwrap().forget(),
        _ => {}
    }
    reply
}

/// Unwinding ends the connection's task, and this way prints nothing.
fn drop_socket() -> ! {
    std::panic::resume_unwind(Box::new(()))
}

fn refusal(status: u16, code: &str, message: &str) -> Response {
    json_response(status, json!({ "code": code, "message": message, "source": "API", "retry_after_seconds": 0 }))
}

impl Service {
    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap()
    }

    fn take_fault(&self, call: &Call) -> Option<Fault> {
        let mut faults = self.faults.lock().unwrap();
        let is_due = |route: &str| {
            route.split_once(' ').is_some_and(|(method, end)| call.method == method && call.uri.path().ends_with(end))
        };
        let index = faults.iter().position(|(route, _)| is_due(route))?;
        Some(faults.remove(index).1)
    }

    async fn answer(&self, call: &Call) -> Result<Response, String> {
        let ["toolbox", id, rest @ ..] = &call.segments()[..] else { return self.account().answer(call) };
        let Some(socket) = self.account().toolbox(id, call.bearer())? else {
            return Ok(refusal(409, "SANDBOX_NOT_RUNNING", "the sandbox is not running"));
        };
        let client = reqwest::Client::builder().unix_socket(socket).no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("http://toolbox/{}?{}", rest.join("/"), call.uri.query().unwrap_or_default());
        let request = client.request(call.method.clone(), url).header("content-type", call.header("content-type"));
        let exchange = async {
            let reply = request.body(call.body.clone()).send().await?;
            reqwest::Result::Ok((reply.status(), reply.bytes().await?))
        };
        match exchange.await {
            Ok((status, body)) if status == 400 => Err(String::from_utf8_lossy(&body).into_owned()),
            Ok(reply) => Ok(reply.into_response()),
            Err(_) => Ok(refusal(502, "", "the sandbox has gone")),
        }
    }
}

impl Call {
    fn segments(&self) -> Vec<&str> {
        self.uri.path().split('/').skip(1).collect()
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    fn bearer(&self) -> &str {
        self.header("authorization").strip_prefix("Bearer ").unwrap_or_default()
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}
