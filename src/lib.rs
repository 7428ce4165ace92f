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

mod base;
mod browser;
mod cli;
mod compare;
mod coverage;
mod data;
mod demo;
mod diagnose;
mod experiment;
mod explore;
mod forge;
mod gate;
mod git;
mod history;
mod ledger;
mod llm;
mod memory;
mod page;
mod proof;
mod propose;
mod referee;
mod report;
mod sandbox;
mod scenario;
mod setup;
mod source;
mod telemetry;
mod trial;
mod workflow;

pub use cli::main;
