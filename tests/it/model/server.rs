//! An HTTP server on a loopback port of its own, for the stand-ins of hosted services.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

pub struct Server {
    pub url: String,
    runtime: Option<tokio::runtime::Runtime>,
}

pub struct Request {
    pub method: Method,
    /// As it was on the wire, percent-encoding included.
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Server {
    /// When `answer` gives `None`, the request is left hanging.
    pub fn start(answer: impl Fn(Request) -> Option<Response> + Send + Sync + 'static) -> Server {
        let answer = Arc::new(answer);
        let handler = move |method, uri: Uri, headers, body| async move {
            let (path, query) = (uri.path().to_owned(), uri.query().unwrap_or_default().to_owned());
            match answer(Request { method, path, query, headers, body }) {
                Some(response) => response,
                None => std::future::pending().await,
            }
        };
        let router = axum::Router::new().fallback(handler).layer(DefaultBodyLimit::disable());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(async move { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await });
        Server { url, runtime: Some(runtime) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Request {
    /// Empty if the header is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// `null` if the body is no JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

pub fn json_response(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

/// `Err(complaint)` unless the condition holds.
pub fn require(holds: bool, complaint: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint.to_owned()) }
}

/// Refuses an object that has other fields than `known`.
pub fn only_fields(object: &Value, known: &[&str]) -> Result<(), String> {
    let fields = object.as_object().ok_or_else(|| format!("{object} is not an object"))?;
    match fields.keys().find(|field| !known.contains(&field.as_str())) {
        Some(field) => Err(format!("{field}: extra inputs are not permitted")),
        None => Ok(()),
    }
}
