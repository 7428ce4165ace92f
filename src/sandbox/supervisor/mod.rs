//! The process that runs a copy's commands from inside its confinement.
//!
//! It is this same program, started with [`ARGUMENT`]. Its three standard files are its only ties to the outside: the
//! control channel, the preview's listening socket and the app's log. When the channel closes, for whatever reason, it
//! ends everything that it started.

#[cfg(target_os = "linux")]
pub mod landlock;
#[cfg(not(target_os = "linux"))]
pub mod landlock {
    pub fn limits_files() -> bool {
        false
    }

    pub fn limits_ports() -> bool {
        false
    }
}
#[cfg(target_os = "linux")]
mod network;
mod processes;
pub mod protocol;
mod readiness;

use std::io;
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::{TcpListener, UnixStream};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use self::processes::{Process, Processes};
use self::protocol::{Launch, Plan, Reply, Request, Task};
use self::readiness::Answered;
use super::commands::{DAEMON_PATIENCE, Variables};
use super::log::Log;
use super::relay::{connect_locally, relay, serve_preview, without_delay};

pub const ARGUMENT: &str = "__supervise";

struct Supervisor {
    plan: Plan,
    processes: Processes,
    visits: Arc<AtomicU64>,
}

pub fn main() -> Result<()> {
    // The app runs as the same user, and must not be able to read or write this process's files and memory.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(supervise())
}

async fn supervise() -> Result<()> {
    let control = std::os::unix::net::UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    control.set_nonblocking(true)?;
    let (requests, replies) = UnixStream::from_std(control)?.into_split();
    let (mut requests, replies) = (BufReader::new(requests).lines(), Arc::new(Mutex::new(replies)));
    let Some(plan) = requests.next_line().await? else { return Ok(()) };
    let (plan, processes) = (serde_json::from_str(&plan)?, Processes::adopt()?);
    let supervisor = Arc::new(Supervisor { plan, processes, visits: Arc::default() });
    #[cfg(target_os = "linux")]
    supervisor.confine_itself()?;
    supervisor.offer_services().await?;
    while let Ok(Some(line)) = requests.next_line().await {
        let Ok(request) = serde_json::from_str::<Request>(&line) else { break };
        let (supervisor, replies) = (supervisor.clone(), replies.clone());
        tokio::spawn(async move {
            let reply = match &request.task {
                Task::Run => supervisor.run(&request).await,
                Task::Launch(launch) => supervisor.launch(&request, launch).await,
                Task::CountVisits => Ok(Reply { visits: supervisor.visits.load(Relaxed), ..Reply::default() }),
            };
            let reply = reply.unwrap_or_else(|error| failure(format!("could not be started: {error}")));
            protocol::send(&mut *replies.lock().await, &Reply { id: request.id, ..reply }).await
        });
    }
    supervisor.processes.end_all().await;
    Ok(())
}

impl Supervisor {
    #[cfg(target_os = "linux")]
    fn confine_itself(&self) -> Result<()> {
        if self.plan.own_network {
            let outside = self.plan.services.iter().filter_map(|(address, _)| match address.ip() {
                std::net::IpAddr::V4(ip) if !ip.is_loopback() => Some(ip),
                _ => None,
            });
            network::claim(&outside.collect::<Vec<_>>()).context("cannot give the sandbox its services' addresses")?;
        }
        self.plan.grants.iter().try_for_each(landlock::restrict).context("cannot apply Landlock")
    }

    async fn offer_services(&self) -> Result<()> {
        for (address, socket) in self.plan.services.clone() {
            let listener = match TcpListener::bind(address).await {
                // `localhost` has an IPv6 address only where the system has IPv6.
                Err(_) if address.is_ipv6() => continue,
                bound => bound.with_context(|| format!("cannot relay {address}"))?,
            };
            tokio::spawn(relay(without_delay(listener), move || UnixStream::connect(socket.clone())));
        }
        Ok(())
    }

    async fn run(&self, request: &Request) -> io::Result<Reply> {
        let log = Log::default();
        let mut process = self.processes.spawn(&self.plan, &request.command, &Variables::new(), log.pipe()?.into())?;
        let reply = match timeout(request.timeout, &mut process.ended).await {
            Ok(Ok(ending)) => Reply { passed: ending.success, ending: ending.words, ..Reply::default() },
            _ => {
                process.kill();
                failure(format!("did not end within {} s", request.timeout.as_secs()))
            }
        };
        Ok(Reply { log: log.since(0), ..reply })
    }

    async fn launch(&self, request: &Request, launch: &Launch) -> io::Result<Reply> {
        let log = io::stderr().as_fd().try_clone_to_owned()?;
        let mut app = self.processes.spawn(&self.plan, &request.command, &launch.variables, log)?;
        let (mut last_status, mut awaited) = (None, None);
        let answering = async {
            readiness::other_servers(launch, &mut awaited).await;
            readiness::answering_port(&self.plan, &request.command, launch, &mut last_status).await
        };
        let port = tokio::select! {
            port = timeout(request.timeout, answering) => port,
            ending = given_up(&mut app) => return Ok(failure(ending)),
        };
        let Ok(Answered { port, speaks_tls }) = port else {
            app.kill();
            let (path, seconds) = (&launch.readiness.path, request.timeout.as_secs());
            return Ok(failure(match (awaited, last_status) {
                (Some(port), _) => format!("did not listen on port {port} within {seconds} s"),
                (_, Some(status)) => format!("still answered {status} at {path} after {seconds} s"),
                _ => format!("did not answer at {path} on $PORT within {seconds} s"),
            }));
        };
        let mut other_ports = if self.plan.own_network { readiness::app_ports(&self.plan) } else { Vec::new() };
        other_ports.retain(|other| *other != port);
        self.open_preview(launch.port, port, other_ports.clone()).await?;
        let fixed_port = Some(port).filter(|port| *port != launch.port);
        Ok(Reply { passed: true, fixed_port, other_ports, speaks_tls, ..Reply::default() })
    }

    async fn open_preview(&self, given_port: u16, port: u16, others: Vec<u16>) -> io::Result<()> {
        let preview = std::net::TcpListener::from(io::stdout().as_fd().try_clone_to_owned()?);
        preview.set_nonblocking(true)?;
        // Connections that queued up meanwhile were meant for the app's previous start.
        while preview.accept().is_ok() {}
        tokio::spawn(serve_preview(TcpListener::from_std(preview)?, port, others, self.visits.clone()));
        // Commands such as `reset` look for the app at `$PORT`.
        if port != given_port
            && let Ok(alias) = TcpListener::bind((Ipv4Addr::LOCALHOST, given_port)).await
        {
            tokio::spawn(relay(without_delay(alias), move || connect_locally(port)));
        }
        Ok(())
    }
}

/// Waits until the start command's end shows that no app will answer.
async fn given_up(app: &mut Process) -> String {
    let Ok(ending) = (&mut app.ended).await else { return "was lost".to_owned() };
    if ending.success {
        sleep(DAEMON_PATIENCE).await;
    }
    format!("{} before it answered", ending.words)
}

fn failure(ending: String) -> Reply {
    Reply { ending, ..Reply::default() }
}
