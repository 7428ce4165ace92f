//! Reproduces a broken user journey in Chromium, repairs the app, and proves the fix in the browser.
//!
//! proofloop's interface is its command line, its config and its reports. The library exposes only the entry point.

/// A regular expression that is compiled once, on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod browser;
mod cleanup;
mod cli;
mod config;
mod demo;
mod diagnose;
mod document;
mod dotenv;
mod error;
mod evidence;
mod explore;
mod forge;
mod gate;
mod git;
mod hash;
mod http;
mod input;
mod interrupt;
mod journey;
mod ledger;
mod llm;
mod memory;
mod patch;
mod placeholder;
mod proof;
mod propose;
mod redact;
mod referee;
mod report;
mod sandbox;
mod scenario;
mod settings;
mod setup;
mod source;
mod telemetry;
mod trial;
mod workflow;

pub use cli::main;
