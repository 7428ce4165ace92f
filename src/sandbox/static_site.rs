//! Serves a folder as a static host would.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tower_http::services::ServeFile;

use super::relay::without_delay;
use super::tree::resolve_within;
use crate::data::config::App;

pub struct StaticSite {
    /// No link may lead out of this folder.
    boundary: PathBuf,
    folder: PathBuf,
    base_path: String,
    fallback: Option<String>,
    visits: Arc<AtomicU64>,
}

#[derive(Debug, PartialEq, Eq)]
enum Found {
    File(PathBuf),
    /// A folder, asked for without its closing slash.
    Folder,
    Nothing,
}

/// The path that the app is served under, with a slash at each end.
pub fn base_path(app: &App) -> String {
    match app.base_path.as_deref().unwrap_or_default().trim_matches('/') {
        "" => "/".to_owned(),
        path => format!("/{path}/"),
    }
}

impl StaticSite {
    pub fn new(boundary: PathBuf, folder: PathBuf, app: &App, visits: Arc<AtomicU64>) -> StaticSite {
        StaticSite { boundary, folder, base_path: base_path(app), fallback: app.fallback.clone(), visits }
    }

    pub async fn serve(self, listener: TcpListener) {
        let listener = without_delay(listener);
        axum::serve(listener, axum::Router::new().fallback(answer).with_state(Arc::new(self))).await.ok();
    }

    fn find(&self, url_path: &str, wants_page: bool) -> Found {
        let url_path = percent_decode_str(url_path).decode_utf8_lossy();
        let Some(path) = url_path.strip_prefix(&self.base_path) else {
            return if format!("{url_path}/") == self.base_path { Found::Folder } else { Found::Nothing };
        };
        if path.split('/').any(is_hidden) {
            return Found::Nothing;
        }
        let is_folder = self.resolve(path).is_some_and(|real| real.is_dir());
        if is_folder && !url_path.ends_with('/') {
            return Found::Folder;
        }
        let file = if is_folder { format!("{path}index.html") } else { path.to_owned() };
        // A missing script or picture must stay a 404, or the fallback would hide the fault.
        let fallback = self.fallback.as_deref().filter(|_| wants_page);
        let mut choices = std::iter::once(file.as_str()).chain(fallback);
        choices.find_map(|path| self.resolve(path).filter(|real| real.is_file())).map_or(Found::Nothing, Found::File)
    }

    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let folder = resolve_within(&self.boundary, &self.folder)?;
        let real = resolve_within(&self.boundary, &folder.join(path.trim_start_matches('/')))?;
        let below = real.strip_prefix(&folder).or_else(|_| real.strip_prefix(&self.boundary)).ok()?;
        let hidden = below.iter().any(|name| is_hidden(&name.to_string_lossy()));
        (!hidden).then_some(real)
    }
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}

async fn answer(State(site): State<Arc<StaticSite>>, request: Request) -> Response {
    site.visits.fetch_add(1, Relaxed);
    let uri = request.uri().clone();
    let mut response = match site.find(uri.path(), wants_page(&request)) {
        Found::Folder => {
            let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            let location = format!("/{}/{query}", uri.path().trim_start_matches('/'));
            (StatusCode::MOVED_PERMANENTLY, [(header::LOCATION, location)]).into_response()
        }
        _ if ![Method::GET, Method::HEAD].contains(request.method()) => {
            (StatusCode::METHOD_NOT_ALLOWED, Html("Method not allowed")).into_response()
        }
        Found::Nothing => (StatusCode::NOT_FOUND, Html("Not found")).into_response(),
        Found::File(path) => send(&path, request).await,
    };
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

fn wants_page(request: &Request) -> bool {
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let by_a_tool = !request.headers().contains_key("sec-fetch-dest");
    accepted.contains("text/html") || (by_a_tool && Path::new(request.uri().path()).extension().is_none())
}

async fn send(path: &Path, mut request: Request) -> Response {
    // An edit can keep a file's size and second, so nothing is ever "not modified".
    for condition in [header::IF_MODIFIED_SINCE, header::IF_NONE_MATCH] {
        request.headers_mut().remove(condition);
    }
    match ServeFile::new(path).try_call(request).await {
        Ok(response) => response.into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
