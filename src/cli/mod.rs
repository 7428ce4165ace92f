//! Flags and exit codes.

use crate::base::text;
mod args;
mod bench;
mod ci;
mod connect;
mod doctor;
mod environment;
mod explore;
mod hook;
mod import;
mod init;
#[cfg(test)]
mod manual;
mod memory;
mod merge;
mod review;
mod runs;
mod schema;
mod show;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::base::error::{self, usage};
use crate::base::{interrupt, redact};
use crate::data::record::{Decision, Status};
use crate::data::settings::Settings;
use crate::ledger::SCHEMA_VERSION;
use crate::report::say;
use crate::{demo, sandbox, workflow};

/// Runs proofloop with the process's arguments. It sets environment variables, so call it before starting any thread.
pub fn main() -> ExitCode {
    if let Some(code) = sandbox::run_helper_process() {
        return code;
    }
    keep_memory_low();
    let cli = Cli::parse();
    if matches!(cli.command, Some(Command::Hook)) {
        hook::run(cli.settings);
        return ExitCode::SUCCESS;
    }
    let json = cli.settings.json;
    ExitCode::from(start(cli).unwrap_or_else(|error| {
        let status = if error.is::<interrupt::Stopped>() { Status::Interrupted } else { Status::Error };
        let exit_code = if status == Status::Error { error::exit_code(&error) } else { status.exit_code() };
        let summary = format!("{error:#}");
        let _ = writeln!(std::io::stderr(), "error: {}", text::printable(&summary));
        if json {
            let summary = redact::text(&summary);
            let report = serde_json::json!({
                "schema_version": SCHEMA_VERSION, "status": status, "exit_code": exit_code, "summary": summary,
            });
            say(format_args!("{report:#}"));
        }
        exit_code
    }))
}

/// Left to itself, glibc keeps a heap for each thread, and holds on to every buffer that a screenshot once needed.
fn keep_memory_low() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set the allocator's thresholds, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}

fn start(Cli { scenario, command, settings }: Cli) -> Result<u8> {
    if !matches!(command, Some(Command::ServeDemo | Command::Schema { .. } | Command::Completions { .. })) {
        environment::prepare(&settings, !matches!(command, Some(Command::Ci(_))))?;
    }
    block_on(async {
        match (scenario, command) {
            (Some(name), None) => Box::pin(workflow::suite::run(&name, &settings)).await,
            (None, Some(command)) => Box::pin(dispatch(command, settings)).await,
            (Some(_), Some(_)) => Err(usage!("--scenario stands in place of a command; give one or the other")),
            (None, None) => Err(usage!("give a command or --scenario; `proofloop --help` lists them")),
        }
    })
}

fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(interrupt::watched(command));
    runtime.shutdown_timeout(Duration::from_millis(500));
    outcome
}

async fn dispatch(command: Command, settings: Settings) -> Result<u8> {
    if settings.shard.is_some() && !matches!(command, Command::Check { .. } | Command::Bench(_)) {
        return Err(usage!("--shard works with check, bench and --scenario; a proof needs every journey"));
    }
    match command {
        Command::Check { url } => runs::check(settings, url).await,
        Command::Repair { base, issue } => runs::repair(settings, base, issue).await,
        Command::Verify(args) => runs::verify(settings, args).await,
        Command::Dispute { run, reason } => runs::dispute(&settings, &run, &reason),
        Command::Connect { name } => connect::run(name, &settings),
        Command::Mcp { wait } => {
            let wait = wait.map(|seconds| Duration::from_secs(seconds.into()));
            Box::pin(workflow::mcp::serve(settings, wait)).await.map(|()| 0)
        }
        Command::Hook => unreachable!("the hook sets itself up, since it must answer whatever goes wrong"),
        Command::Audit { run, rerun } => runs::audit(settings, run, rerun).await,
        Command::Resume(run) => runs::resume(settings, run).await,
        Command::Approve { decision, apply } => runs::decide(settings, decision, Decision::Approved, apply).await,
        Command::Reject(decision) => runs::decide(settings, decision, Decision::Rejected, false).await,
        Command::Review(args) => review::run(args, settings).await,
        Command::Ci(args) => ci::run(args, settings).await,
        Command::Show(args) => show::run(args, settings).await,
        Command::Init(args) => init::run(args, settings).await,
        Command::Explore(args) => explore::run(args, settings).await,
        Command::Import(args) => import::run(args, settings).await,
        Command::Doctor(args) => doctor::run(args, settings).await,
        Command::Memory(args) => memory::run(args, settings).await,
        Command::Bench(args) => bench::run(args, settings).await,
        Command::Neighbours { scenario } => bench::neighbours(&scenario, settings).await,
        Command::Merge(args) => merge::run(args, settings).await,
        Command::Prune { keep, undecided } => {
            say(format_args!("Runs removed: {}.", workflow::prune(&settings, keep, undecided)?));
            Ok(0)
        }
        Command::Schema { of } => {
            say(schema::text(of));
            Ok(0)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "proofloop", &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(0)
        }
        Command::ServeDemo => Ok(demo::serve().await.map(|()| 0)?),
    }
}
