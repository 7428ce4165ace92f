//! Finds the responses to swap so that the browser sees a patch without the app being restarted.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Subject;
use crate::base::address::path_of;
use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::patch::Overwrite;

/// Bodies by URL path.
pub type Responses = Vec<(String, Arc<Vec<u8>>)>;

#[derive(Default)]
pub struct Swaps {
    /// The scripts and style sheets that pages asked the app for.
    assets: Mutex<BTreeSet<String>>,
    /// For each file, the URL paths that answer with exactly its bytes.
    served_at: tokio::sync::Mutex<HashMap<String, Vec<String>>>,
}

impl Swaps {
    pub fn note(&self, results: &[JourneyResult]) {
        let requests = results.iter().flat_map(|result| &result.requests);
        let assets = requests.filter(|it| it.url.starts_with('/') && ["script", "stylesheet"].contains(&&*it.resource));
        let paths = assets.map(|request| path_of(&request.url).to_owned());
        self.assets.lock().extend(paths);
    }

    /// `None` unless the app serves every one of the files as it is.
    pub async fn responses(&self, config: &Config, baseline: &Subject, overwrites: &[Overwrite]) -> Option<Responses> {
        if config.app.build.is_some() {
            return None;
        }
        let mut served_at = self.served_at.lock().await;
        let mut responses = Responses::new();
        for Overwrite { path, bytes } in overwrites {
            if !served_at.contains_key(path) {
                served_at.insert(path.clone(), self.find_urls(baseline, path).await);
            }
            let body = Arc::new(bytes.clone()?);
            let urls = served_at.get(path).filter(|urls| !urls.is_empty())?;
            responses.extend(urls.iter().map(|url| (url.clone(), body.clone())));
        }
        Some(responses)
    }

    async fn find_urls(&self, baseline: &Subject, path: &str) -> Vec<String> {
        let Ok(Some(bytes)) = baseline.read(path).await else { return Vec::new() };
        let mut same_name = self.assets.lock().clone();
        same_name.retain(|url| Path::new(url).file_name() == Path::new(path).file_name());
        let mut urls = Vec::new();
        for url in same_name {
            if baseline.fetch(&url).await.as_ref() == Some(&bytes) {
                urls.push(url);
            }
        }
        urls
    }
}
