//! A short account of the pages that walks have seen, for later walks and for a model that is to write journeys.

use std::collections::BTreeSet;

use anyhow::Result;

use super::rounds::{Limits, Login, plain_walk};
use super::walker::Walker;
use crate::compare::diff::Diff;
use crate::page::driver::Recording;
use crate::page::view::View;
use crate::page::words::page_of;
use crate::trial::{Lab, Subject};

const MAX_ACTIONS: usize = 25;
const RECORDS_OF_A_KIND: usize = 2;
const MAX_LINES_A_PAGE: usize = 60;

#[derive(Default)]
pub struct Outline {
    /// Each page, and a line for each control and text that it has had.
    pages: Vec<(String, Vec<String>)>,
    /// The pages that those link to.
    linked: BTreeSet<String>,
    /// The addresses of records that were there from the start, in the order of their links.
    pub records: Vec<String>,
}

impl Outline {
    /// Walks `subject` once for its outline.
    pub async fn of(lab: &Lab, subject: &Subject) -> Result<Outline> {
        let (diff, mut outline) = (Diff::default(), Outline::default());
        let login = Login::find(lab, subject, None).await?;
        let plan = plain_walk(lab, &diff, login.as_ref(), &Limits { max_actions: MAX_ACTIONS, ..Limits::default() });
        if let Some(recording) = Walker::new(lab, subject, &diff, plan).next_tour(None).await? {
            outline.add(&recording);
        }
        Ok(outline)
    }

    pub(super) fn add(&mut self, recording: &Recording) {
        for view in recording.results.iter().filter(|result| result.went_through()).map(|result| &result.after) {
            self.add_view(view);
        }
        let untouched = recording.results.iter().take_while(|result| !result.sent_data());
        let links = untouched.flat_map(|result| &result.after.controls);
        for href in links.filter(|link| link.item.is_some()).filter_map(|link| link.href.as_ref()) {
            let likes = self.records.iter().filter(|known| page_of(known) == page_of(href));
            if page_of(href).contains('*') && likes.count() < RECORDS_OF_A_KIND && !self.records.contains(href) {
                self.records.push(href.clone());
            }
        }
    }

    pub fn add_view(&mut self, view: &View) {
        let page = view.page();
        let index = self.pages.iter().position(|(known, _)| *known == page).unwrap_or_else(|| {
            self.pages.push((page, Vec::new()));
            self.pages.len() - 1
        });
        let controls = view.controls.iter().filter(|control| control.is_usable());
        self.linked.extend(controls.clone().filter_map(|control| control.href.as_deref()).map(page_of));
        let texts =
            view.blocks.iter().filter(|block| !block.control).map(|block| crate::page::words::quote(&block.text));
        let lines = &mut self.pages[index].1;
        for line in controls.map(ToString::to_string).chain(texts) {
            if lines.len() < MAX_LINES_A_PAGE && !lines.contains(&line) {
                lines.push(line);
            }
        }
    }

    /// The pages whose addresses hold no id.
    pub fn addresses(&self) -> impl Iterator<Item = String> {
        self.pages.iter().map(|(page, _)| page.clone()).filter(|page| !page.contains('*'))
    }

    pub fn unseen_page_count(&self) -> usize {
        self.linked.iter().filter(|linked| self.pages.iter().all(|(page, _)| page != *linked)).count()
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }
}

impl std::fmt::Display for Outline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.pages.iter().try_for_each(|(page, lines)| writeln!(f, "{page}\n  {}", lines.join("\n  ")))
    }
}
