//! The API of one running sandbox: its files, processes and ports.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::RwLock;
use url::Url;

use super::client::{self, HOLD_MS, Repeat, Reply, has_status};
use super::platform::{Platform, Record};
use crate::base::http;
use crate::data::evidence::CommandResult;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::log::Log;

const TRANSFER_TIMEOUT: Duration = Duration::from_secs(900);
/// A process that floods its log is not followed to the end.
const MOST_LOG_PAGES: usize = 200;
const STARTS: usize = 3;
const STOP_GRACE_MS: u64 = 300;

pub struct Toolbox {
    client: reqwest::Client,
    base: Url,
    token: RwLock<String>,
    platform: Platform,
    sandbox_id: String,
}

/// A process to start.
#[derive(Default)]
pub struct Job<'a> {
    pub arguments: Vec<String>,
    pub folder: Option<&'a str>,
    pub variables: Variables,
    /// Without one, the process is a server.
    pub timeout: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    pub id: String,
    tag: Option<String>,
    state: String,
    exit_code: Option<i64>,
    reason: Option<String>,
    signal: Option<String>,
    logs: Option<LogPage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogPage {
    frames: Vec<Frame>,
    next_cursor: Option<String>,
    eof: bool,
}

#[derive(Deserialize)]
struct Frame {
    data: String,
}

impl Process {
    pub fn has_ended(&self) -> bool {
        self.state == "terminal"
    }

    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0) && matches!(self.reason.as_deref(), None | Some("exited"))
    }

    pub fn result(&self, command: &str, output: &str) -> CommandResult {
        commands::result(command, self.succeeded(), self.ending(), output)
    }

    pub fn ending(&self) -> String {
        match (self.reason.as_deref(), &self.signal, self.exit_code) {
            (Some("timed_out"), ..) => "did not end in time".to_owned(),
            (_, Some(signal), _) => format!("was ended by {signal}"),
            (.., Some(code)) => format!("exited with {code}"),
            (reason, ..) => format!("ended as {}", reason.unwrap_or("lost")),
        }
    }
}

impl Toolbox {
    pub async fn connect(platform: &Platform, record: Record) -> Result<Toolbox> {
        let base = address(record.toolbox_proxy_url.as_deref().unwrap_or_default(), &record.id)?;
        let is_private = base.scheme() == "https" || http::is_loopback(&base) || platform.base.scheme() == "http";
        ensure!(is_private, "Daytona gave a toolbox address without TLS, which would expose the app's secrets");
        // A repeated request to create a sandbox is answered without a token.
        let token = match record.access_token {
            Some(token) => token,
            None => platform.access_token(&record.id).await?,
        };
        let (client, platform) = (client::new(&base)?, platform.clone());
        Ok(Toolbox { client, base, token: token.into(), platform, sandbox_id: record.id })
    }

    pub async fn upload(&self, path: &str, bytes: Vec<u8>) -> Result<()> {
        let bytes = axum::body::Bytes::from(bytes);
        let fill = |request: RequestBuilder| {
            let form = Form::new().part("file", Part::stream(bytes.clone()).file_name("file"));
            request.query(&[("path", path)]).multipart(form).timeout(TRANSFER_TIMEOUT)
        };
        self.send(Repeat::Harmless, Method::POST, "files/upload", fill)
            .await
            .context("cannot upload to the sandbox")?;
        Ok(())
    }

    pub async fn download(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.get("files/download", &[("path", path)]).await {
            Err(error) if has_status(&error, StatusCode::NOT_FOUND) => Ok(None),
            reply => Ok(Some(reply?.bytes)),
        }
    }

    pub async fn is_port_in_use(&self, port: u16) -> Result<bool> {
        Ok(self.get(&format!("port/{port}/in-use"), &[]).await?.json::<Value>()?["isInUse"] == true)
    }

    /// Runs a job to its end, and returns the end of what it wrote.
    pub async fn run(&self, job: &Job<'_>) -> Result<(Process, String)> {
        let mut process = self.start(job).await?;
        let log = Log::default();
        let first_page = process.logs.take();
        let (mut cursor, is_whole) = first_page.map_or((None, false), |page| page.add_to(&log));
        if !process.has_ended() {
            process = self.wait(&process.id, job.timeout.unwrap_or_default()).await?;
        }
        if !is_whole {
            self.read_log(&process.id, &mut cursor, &log).await?;
        }
        Ok((process, log.since(0)))
    }

    /// Starts a job exactly once, even if a reply is lost.
    pub async fn start(&self, job: &Job<'_>) -> Result<Process> {
        let tag = commands::unique_name("proofloop");
        let mut body = json!({ "argv": job.arguments, "env": job.variables, "tag": tag });
        let mut query = Vec::new();
        if let Some(folder) = job.folder {
            body["cwd"] = folder.into();
        }
        if let Some(timeout) = job.timeout {
            body["timeoutMs"] = json!(timeout.as_millis() as u64);
            query = vec![("waitMs", HOLD_MS.to_string()), ("logs", "text".to_owned())];
        }
        for _ in 0..STARTS {
            match self.send(Repeat::Harmful, Method::POST, "processes", |it| it.query(&query).json(&body)).await {
                Err(error) if client::is_in_doubt(&error) => {}
                started => return started?.json(),
            }
            let listed: Value = self.get("processes", &[("tag", &tag)]).await?.json()?;
            let mut processes = listed["items"].as_array().into_iter().flatten();
            if let Some(process) = processes.find(|process| process["tag"] == tag) {
                return Ok(Process::deserialize(process)?);
            }
        }
        bail!("the Daytona sandbox does not start commands")
    }

    pub async fn process(&self, id: &str) -> Result<Process> {
        self.get(&process_path(id, ""), &[]).await?.json()
    }

    /// Ends the process and all that it started.
    pub async fn stop(&self, process: &Process) -> Result<()> {
        let by_tag = json!({ "tag": process.tag });
        if self.send(Repeat::Harmless, Method::POST, "processes:kill", |it| it.json(&by_tag)).await.is_ok() {
            return Ok(());
        }
        // Not every sandbox can track descendants. A signal works everywhere.
        let (id, signal) = (&process.id, json!({ "signal": "SIGTERM", "escalateAfterMs": STOP_GRACE_MS }));
        match self.send(Repeat::Harmless, Method::POST, &process_path(id, "/signals"), |it| it.json(&signal)).await {
            Err(error) if !self.process(id).await?.has_ended() => Err(error),
            _ => self.wait(id, Duration::ZERO).await.map(drop),
        }
    }

    /// Adds what the process has written after `cursor` to `log`, and moves the cursor on.
    pub async fn read_log(&self, id: &str, cursor: &mut Option<String>, log: &Log) -> Result<()> {
        for _ in 0..MOST_LOG_PAGES {
            let query: Vec<_> = cursor.iter().map(|it| ("cursor", it.as_str())).chain([("encoding", "text")]).collect();
            let page: LogPage = self.get(&process_path(id, "/logs"), &query).await?.json()?;
            let was_empty = page.frames.is_empty();
            let (next, is_last) = page.add_to(log);
            *cursor = next.or(cursor.take());
            if was_empty || is_last {
                break;
            }
        }
        Ok(())
    }

    /// Waits for a process that should end within `expected`.
    async fn wait(&self, id: &str, expected: Duration) -> Result<Process> {
        let ended = async {
            loop {
                // This also answers when only the wait has run out, so the record decides.
                self.get(&process_path(id, "/wait"), &[("timeoutMs", &HOLD_MS.to_string())]).await?;
                let process = self.process(id).await?;
                if process.has_ended() {
                    return Ok(process);
                }
            }
        };
        let limit = expected.saturating_add(Duration::from_millis(2 * HOLD_MS));
        tokio::time::timeout(limit, ended).await.context("a process in the Daytona sandbox does not end")?
    }

    async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Reply> {
        self.send(Repeat::Harmless, Method::GET, path, |it| it.query(query)).await
    }

    /// A token that has expired is replaced once.
    async fn send(
        &self,
        repeat: Repeat,
        method: Method,
        path: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply> {
        let request =
            |token: &str| fill(self.client.request(method.clone(), http::below(&self.base, path)).bearer_auth(token));
        let token = self.token.read().await.clone();
        match client::send(repeat, || request(&token)).await {
            Err(error) if has_status(&error, StatusCode::UNAUTHORIZED) => {
                let fresh = self.platform.access_token(&self.sandbox_id).await?;
                *self.token.write().await = fresh.clone();
                client::send(repeat, || request(&fresh)).await
            }
            reply => reply,
        }
    }
}

impl LogPage {
    /// Returns where the next page begins, and whether there will be none.
    fn add_to(self, log: &Log) -> (Option<String>, bool) {
        self.frames.iter().for_each(|frame| log.add(frame.data.as_bytes()));
        (self.next_cursor.filter(|cursor| !cursor.is_empty()), self.eof)
    }
}

fn process_path(id: &str, rest: &str) -> String {
    format!("processes/{}{rest}", http::segment(id))
}

fn address(template: &str, id: &str) -> Result<Url> {
    let filled = template.replace("{sandbox_id}", id).replace("{sandboxId}", id);
    let url = Url::parse(&filled).context("Daytona gave no usable toolbox address")?;
    Ok(if filled == template { http::below(&url, &http::segment(id)) } else { url })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sandbox_is_named_in_the_address_or_after_it() {
        assert_eq!(address("https://{sandbox_id}.box.test/t", "a1").unwrap().as_str(), "https://a1.box.test/t");
        assert_eq!(address("https://box.test/t/", "a1").unwrap().as_str(), "https://box.test/t/a1");
    }
}
