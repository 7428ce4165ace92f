//! The files that a context's pages download.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Pages, text};
use crate::browser::cdp::Session;
use crate::browser::clip;

/// A download beyond either limit is cancelled, so that a page cannot fill the disk.
const MOST_FILES: usize = 20;
const MOST_BYTES: f64 = 64e6;

#[derive(Default)]
pub struct Downloads {
    context: String,
    /// Absent for a browser on another machine, which is told to save nothing.
    folder: Option<PathBuf>,
    all: Vec<Download>,
    before_last_action: usize,
}

#[derive(Clone)]
pub struct Download {
    id: String,
    /// What the browser would call the file.
    pub name: String,
    pub file: Option<PathBuf>,
    pub progress: Progress,
}

#[derive(Clone, Copy)]
pub enum Progress {
    Running,
    Complete,
    Failed,
}

impl Download {
    /// `*` stands for any characters.
    pub fn is_named(&self, wanted: &str) -> bool {
        let parts: Vec<String> = wanted.split('*').map(regex::escape).collect();
        regex::Regex::new(&format!("^{}$", parts.join(".*"))).is_ok_and(|pattern| pattern.is_match(&self.name))
    }
}

impl Downloads {
    pub(super) fn watch(browser: &Session, context: &str, folder: Option<PathBuf>) -> Downloads {
        let folder = folder.map(|folder| folder.join(context));
        let mut behaviour = json!({ "behavior": "deny", "browserContextId": context, "eventsEnabled": true });
        if let Some(folder) = &folder {
            // Each file is named by its id, so the page has no say in where it goes.
            behaviour["behavior"] = "allowAndName".into();
            behaviour["downloadPath"] = folder.to_string_lossy().into();
        }
        browser.post("Browser.setDownloadBehavior", behaviour);
        Downloads { context: context.to_owned(), folder, all: Vec::new(), before_last_action: 0 }
    }

    pub fn begin_action(&mut self) {
        self.before_last_action = self.all.len();
    }

    pub fn since_last_action(&self) -> &[Download] {
        &self.all[self.before_last_action..]
    }

    /// Every context hears of every download in the browser.
    pub(super) fn apply(&mut self, browser: &Session, method: &str, params: &Value, pages: &Pages) {
        let id = text(&params["guid"]);
        let cancel = || browser.post("Browser.cancelDownload", json!({ "guid": id, "browserContextId": self.context }));
        if method == "Browser.downloadWillBegin" && pages.has_frame(text(&params["frameId"])) {
            if self.all.len() >= MOST_FILES {
                return cancel();
            }
            let (name, file) =
                (clip(text(&params["suggestedFilename"]), 300), self.folder.as_ref().map(|it| it.join(id)));
            self.all.push(Download { id: id.to_owned(), name, file, progress: Progress::Running });
        } else if let Some(download) = self.all.iter_mut().find(|download| download.id == id) {
            match text(&params["state"]) {
                "completed" => download.progress = Progress::Complete,
                "canceled" => download.progress = Progress::Failed,
                _ if params["receivedBytes"].as_f64() > Some(MOST_BYTES) => cancel(),
                _ => {}
            }
        }
    }
}

impl Drop for Downloads {
    fn drop(&mut self) {
        // What stays goes with the browser's profile.
        self.folder.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    }
}
