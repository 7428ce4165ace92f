//! `proofloop schema`: JSON Schemas, made from the types that read and write the files.

use schemars::generate::SchemaSettings;

use crate::data::config::Config;
use crate::data::journey::JourneyFile;
use crate::report::RunReport;

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Subject {
    Config,
    Journeys,
    Report,
}

pub fn text(subject: Subject) -> String {
    // Editors' TOML extensions know this draft best.
    let generator = SchemaSettings::draft07().into_generator();
    let schema = match subject {
        Subject::Config => generator.into_root_schema_for::<Config>(),
        Subject::Journeys => generator.into_root_schema_for::<JourneyFile>(),
        Subject::Report => generator.into_root_schema_for::<RunReport>(),
    };
    format!("{:#}", schema.as_value())
}
