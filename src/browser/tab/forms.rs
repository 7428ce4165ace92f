//! Filling fields, choosing options and attaching files.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chromiumoxide::cdp::browser_protocol::input::InsertTextParams;
use serde_json::{Value, json};

use super::Tab;
use super::obstruction::{Attempt, Stop};
use crate::base::error::usage;
use crate::base::redact;
use crate::data::journey::Locator;

/// Less of a secret than this says little, and masking it would shred other text.
const SHORTEST_REMAINS: usize = 4;
/// A remote browser gets the contents of a file in one message.
const LARGEST_REMOTE_UPLOAD: u64 = 50 << 20;

impl Tab {
    pub(super) async fn fill(&mut self, target: &Locator, value: &str) -> Attempt {
        let world = self.ready(target, &["visible", "editable"]).await?.world;
        let needs_typing: bool = world.call("fill", (value,)).await?;
        if needs_typing && value.is_empty() {
            self.strike("Delete").await?;
        } else if needs_typing {
            self.page().session.call(InsertTextParams::new(value)).await?;
        }
        // A field may cut a secret short or put dashes in it, and what it then holds is as secret.
        if redact::holds_secret(value)
            && let Ok(held) = world.call::<String>("heldValue", ()).await
            && held.len() >= SHORTEST_REMAINS
            && held != value
        {
            redact::register(&held);
        }
        Ok(())
    }

    pub(super) async fn select(&mut self, target: &Locator, value: &str) -> Attempt {
        self.ready(target, &["visible", "enabled"]).await?.world.call("select", (value,)).await
    }

    pub(super) async fn upload(&mut self, target: &Locator, files: &[PathBuf]) -> Attempt {
        if let Some(missing) = files.iter().find(|file| !file.exists()) {
            return Err(Stop::Error(usage!("the file to upload, {}, does not exist", missing.display())));
        }
        let world = self.ready(target, &[]).await?.world;
        world.call::<()>("fileInput", (files.len(),)).await?;
        if self.is_local && !files.is_empty() {
            let node = world.subject_node().await?;
            let paths: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
            let choice = json!({ "files": paths, "backendNodeId": node["backendNodeId"] });
            world.session.send("DOM.setFileInputFiles", choice).await?;
            return Ok(());
        }
        let payloads: anyhow::Result<Vec<Value>> = files.iter().map(|file| payload(file)).collect();
        world.call("setFiles", (payloads.map_err(Stop::Error)?,)).await
    }
}

fn payload(file: &Path) -> anyhow::Result<Value> {
    Ok(json!({
        "name": file.file_name().unwrap_or_default().to_string_lossy(),
        "mimeType": mime_guess::from_path(file).first_or_octet_stream().essence_str(),
        "buffer": BASE64.encode(crate::base::input::read_bytes(file, "file to upload", LARGEST_REMOTE_UPLOAD)?),
    }))
}
