//! Tests of the binary, as one test program so that it links once.

mod support;

mod agent;
mod bench;
mod browser;
mod ci;
mod cloud;
mod explore;
mod faults;
mod history;
mod layers;
mod memory;
mod model;
mod playwright;
mod proof;
mod report;
mod sandbox;
mod search;
mod setup;
mod traces;
mod verify;
mod workflow;
