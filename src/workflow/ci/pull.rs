//! Tells the pull request: one comment, suggestions and a commit status. What cannot be posted becomes a note, and
//! never changes the verdict.

use std::path::Path;

use anyhow::Result;

use super::deploy::Deploy;
use crate::base::http::segment;
use crate::base::text::{count, printable};
use crate::data::record::Status;
use crate::forge::{COMMENT_LIMIT, CommitStatus, Forge, IfMissing, Pull, State, Vendor, suggestion};
use crate::git;
use crate::report::{RunReport, markdown};

pub struct Audience {
    pub pull: Option<Pull>,
    /// Absent without a token, and for a fork.
    forge: Option<Forge>,
    commit: Option<String>,
    link: Option<String>,
    /// The way from the repository's root to the project. It keeps apart the apps of a monorepo.
    prefix: String,
    suggested: bool,
    notes: Vec<String>,
}

impl Audience {
    pub async fn find(vendor: Option<Vendor>, deploy: &Deploy, prefix: String) -> Result<Audience> {
        let (mut forge, mut pull, mut notes) = (None, deploy.pull.clone(), Vec::new());
        if let Some(vendor) = vendor {
            forge = Forge::connect(vendor)?;
            if forge.is_none() {
                notes.push(format!("Nothing was posted, as there is no token in {}.", vendor.token_variables()[0]));
            }
        }
        if let (Some(forge), Some(commit), None) = (&forge, &deploy.commit, &pull) {
            match forge.pull_of(commit).await {
                Ok(found) => pull = found,
                Err(cause) => notes.push(format!("Cannot look up the commit's pull request: {cause}")),
            }
        }
        if pull.as_ref().is_some_and(|pull| pull.from_fork) {
            forge = None;
            notes = vec!["Nothing was posted and no protection secret was sent, as the change is from a fork.".into()];
        }
        let (commit, link) = (deploy.commit.clone(), vendor.and_then(Vendor::job_page));
        Ok(Audience { pull, forge, commit, link, prefix, suggested: false, notes })
    }

    pub fn context(&self) -> markdown::Context<'_> {
        markdown::Context {
            commit: self.commit.as_deref(),
            link: self.link.as_deref(),
            prefix: &self.prefix,
            suggested: self.suggested,
            notes: &self.notes,
        }
    }

    pub async fn tell(&mut self, report: &RunReport, project: &Path) {
        // A run that a newer push cancelled has nothing to say.
        if let Some(forge) = self.forge.take().filter(|_| report.status != Status::Interrupted) {
            match self.pull.clone() {
                Some(pull) if self.is_superseded(&pull, project) => {
                    self.notes.push("The comment was left alone, as the request has newer commits.".into());
                }
                Some(pull) => self.comment(&forge, &pull, report).await,
                None => eprintln!("No open pull request holds this commit, so there is no comment."),
            }
            if let Err(cause) = self.set_status(&forge, report).await {
                self.notes.push(format!("Cannot set the commit status: {cause}"));
            }
        }
        self.notes.iter().for_each(|note| eprintln!("{}", printable(note)));
    }

    /// Deploys can finish out of order, and an older one must not replace the news of a newer one.
    fn is_superseded(&self, pull: &Pull, project: &Path) -> bool {
        let newer = pull.head.as_ref().filter(|head| self.commit.as_ref() != Some(head));
        newer.is_some_and(|head| git::merge_base(project, head).ok() == self.commit)
    }

    async fn comment(&mut self, forge: &Forge, pull: &Pull, report: &RunReport) {
        if let Err(cause) = self.suggest(forge, pull, report).await {
            self.notes.push(format!("The patch is not offered as a suggestion: {cause}."));
        }
        let marker = format!("<!-- proofloop-report {} -->", segment(&format!("./{}", self.prefix)));
        let text = markdown::render(report, &self.context(), COMMENT_LIMIT - marker.len() - 1);
        let if_missing = if report.status == Status::Healthy { IfMissing::Skip } else { IfMissing::Write };
        match forge.update_comment(pull, &marker, &text, if_missing).await {
            Ok(done) => eprintln!("Request {}: {done}.", pull.number),
            Err(cause) => self.notes.push(format!("Cannot comment; check that the token may write there. {cause}")),
        }
    }

    async fn suggest(&mut self, forge: &Forge, pull: &Pull, report: &RunReport) -> Result<()> {
        let patch = report.verified_patch().filter(|_| report.review.ready_for_human_review);
        let Some((patch, head)) = patch.zip(pull.head.as_ref().or(self.commit.as_ref())) else { return Ok(()) };
        let changed = forge.changed_files(pull).await?;
        let suggestions = suggestion::plan(&patch.diff, &self.prefix, &changed).map_err(anyhow::Error::msg)?;
        let mut intro =
            format!("**proofloop proved this fix in the browser.** {}", markdown::prose(&report.review.root_cause));
        if suggestions.len() > 1 {
            intro += &format!(
                " It has {}, proved only together: commit them as one batch.",
                count(suggestions.len(), "part")
            );
        }
        if !report.review.remaining_risk.is_empty() {
            intro += " Read the remaining risk in proofloop's comment first.";
        }
        forge.suggest(pull, head, &suggestions, &intro).await?;
        self.suggested = true;
        Ok(())
    }

    async fn set_status(&self, forge: &Forge, report: &RunReport) -> Result<()> {
        let Some(commit) = &self.commit else { return Ok(()) };
        let state = match report.status {
            Status::Healthy => State::Success,
            Status::Error | Status::Interrupted => State::Error,
            _ => State::Failure,
        };
        let name = format!("proofloop/{}", self.prefix);
        let description = printable(&format!("{}. {}", report.headline(), report.summary));
        let (name, link) = (name.trim_end_matches('/'), self.link.as_deref());
        forge.set_status(&CommitStatus { commit, name, state, description: &description, link }).await
    }
}
