//! The studio's backend. It reads its pages from the working folder on every request.

use axum::extract::Form;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;

#[derive(Deserialize)]
struct Enquiry {
    name: String,
    email: String,
    message: String,
}

pub async fn serve() -> std::io::Result<()> {
    let routes = axum::Router::new()
        .route("/", get(|| page(StatusCode::OK, "index.html")))
        .route("/contact", get(|| page(StatusCode::OK, "contact.html")).post(receive))
        .route("/thanks", get(|| page(StatusCode::OK, "success.html")))
        .route("/static/site.css", get(styles))
        .fallback(|| page(StatusCode::NOT_FOUND, "not_found.html"));
    let port = std::env::var("PORT").unwrap_or_else(|_| "8000".to_owned());
    axum::serve(tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?, routes).await
}

async fn receive(Form(enquiry): Form<Enquiry>) -> Response {
    if enquiry.name.trim().is_empty() || !enquiry.email.contains('@') || enquiry.message.trim().is_empty() {
        return page(StatusCode::UNPROCESSABLE_ENTITY, "contact.html").await;
    }
    println!("received an enquiry of {} characters", enquiry.message.chars().count());
    Redirect::to("/thanks").into_response()
}

async fn page(status: StatusCode, template: &str) -> Response {
    match tokio::fs::read_to_string(format!("templates/{template}")).await {
        Ok(html) => (status, Html(html)).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{template}: {error}")).into_response(),
    }
}

async fn styles() -> Response {
    match tokio::fs::read("static/site.css").await {
        Ok(css) => ([(header::CONTENT_TYPE, "text/css")], css).into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}
