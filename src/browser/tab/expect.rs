//! One check of each expectation.

use super::Tab;
use super::obstruction::{Attempt, Obstruction, Stop, quoted};
use crate::base::error::usage;
use crate::browser::clip;
use crate::browser::context::{Answer, Download, Progress};
use crate::data::evidence::FailureKind;
use crate::data::journey::{Action, Conditions, Locator};

/// Whether the step holds on a page where nothing has happened yet.
pub fn is_absence(action: &Action) -> bool {
    match action {
        Action::Expect { conditions, .. } => conditions.count == Some(0) || conditions.visible == Some(false),
        _ => matches!(action, Action::ExpectNoText(_) | Action::ExpectNoErrors),
    }
}

/// Whether the step shows that the journey means to be on this page, even if it is an error page.
pub fn finds_something(action: &Action) -> bool {
    match action {
        Action::Expect { .. } => !is_absence(action),
        Action::ExpectRequest { status, .. } => status.is_some_and(|status| status >= 400),
        _ => matches!(action, Action::ExpectText(_) | Action::ExpectTitle(_)),
    }
}

impl Tab {
    pub(super) async fn expect_element(&mut self, target: &Locator, conditions: &Conditions) -> Attempt {
        let others = Conditions { count: None, visible: None, ..conditions.clone() };
        let holds_of_nothing = others == Conditions::default()
            && matches!((conditions.count, conditions.visible), (Some(0), None) | (Some(0) | None, Some(false)));
        let scope = match self.enter(target).await {
            Err(Stop::Obstructed(frame)) if frame.kind == FailureKind::NotFound && holds_of_nothing => return Ok(()),
            entered => entered?,
        };
        scope.world.call::<()>("expectElement", (target, conditions, scope.is_visible)).await?;
        self.note_element(&scope.world).await;
        Ok(())
    }

    pub(super) async fn expect_text(&mut self, method: &str, text: &str) -> Attempt {
        let world = self.enter(&Locator { text: Some(text.to_owned()), ..Locator::default() }).await?.world;
        world.call::<()>(method, (text,)).await?;
        self.note_element(&world).await;
        Ok(())
    }

    pub(super) async fn expect_title(&self, wanted: &str) -> Attempt {
        let title: String = self.main_world().await?.call("title", ()).await?;
        if title.contains(wanted) {
            return Ok(());
        }
        let why = format!("the title {} lacks {}", quoted(&title), quoted(wanted));
        Err(Obstruction::page(FailureKind::Mismatch, why).comparing(wanted, title).into())
    }

    pub(super) fn expect_url(&self, wanted: &str) -> Attempt {
        let page = self.page();
        let actual = self.setup.base.shorten(&page.url);
        let obstruction = if !self.setup.base.is_page(&page.url, wanted) {
            Obstruction::page(
                FailureKind::Mismatch,
                format!("the page is at {}, not {}", quoted(&actual), quoted(wanted)),
            )
        } else if !page.loaded {
            Obstruction::page(
                FailureKind::Navigation,
                format!("the page at {} did not finish loading", quoted(&actual)),
            )
        } else {
            return Ok(());
        };
        Err(obstruction.comparing(wanted, actual).into())
    }

    pub(super) fn expect_request(&self, method: &str, path: &str, status: Option<u16>) -> Attempt {
        let (state, base) = (self.context.state(), &self.setup.base);
        let answers = &state.network.answers;
        let asked =
            answers.iter().filter(|it| it.method.eq_ignore_ascii_case(method) && base.is_request(&it.url, path));
        let statuses: Vec<u16> = asked.map(|answer| answer.status).collect();
        let (why, actual) = match (statuses.last(), status) {
            (Some(_), None) => return Ok(()),
            (Some(_), Some(wanted)) if statuses.contains(&wanted) => return Ok(()),
            (Some(actual), Some(wanted)) => (
                format!("{method} {path} was answered with {actual}, not {wanted}"),
                format!("{method} {path} {actual}"),
            ),
            (None, _) => {
                let mut others: Vec<_> = answers.iter().collect();
                others.sort_by_key(|answer| answer.method == "GET");
                let line = |it: &&Answer| format!("{} {} {}", it.method, clip(&base.shorten(&it.url), 100), it.status);
                let others = others.iter().take(5).map(line).collect::<Vec<_>>().join(", ");
                let actual = if others.is_empty() { "no request".to_owned() } else { others };
                (format!("no request {method} {path} was answered since the last action"), actual)
            }
        };
        let expected = format!("{method} {path}{}", status.map(|status| format!(" {status}")).unwrap_or_default());
        Err(Obstruction::page(FailureKind::Mismatch, why).comparing(expected, actual).into())
    }

    pub(super) fn expect_download(&self, wanted: &str, text: Option<&str>) -> Attempt {
        let miss = |why: String, expected: &str, actual: &str| {
            Err(Obstruction::page(FailureKind::Mismatch, why).comparing(expected, clip(actual, 2000)).into())
        };
        let downloads = self.context.state().downloads.since_last_action().to_vec();
        let Some(Download { name, file, progress, .. }) = downloads.iter().rfind(|it| it.is_named(wanted)) else {
            let names: Vec<&str> = downloads.iter().map(|download| download.name.as_str()).collect();
            let actual = if names.is_empty() { "no download".to_owned() } else { names.join(", ") };
            return miss(format!("no file {} was downloaded since the last action", quoted(wanted)), wanted, &actual);
        };
        match (file, progress, text) {
            (None, _, None) | (_, Progress::Complete, None) => Ok(()),
            (None, _, Some(_)) => {
                Err(Stop::Error(usage!("`expect_download` can read `text` only in the local browser")))
            }
            (_, Progress::Running, _) => {
                miss(format!("the download of {} did not end", quoted(name)), "a file", "a part")
            }
            (_, Progress::Failed, _) => miss(format!("the download of {} failed", quoted(name)), "a file", "no file"),
            (Some(file), Progress::Complete, Some(text)) => {
                let bytes = std::fs::read(file).map_err(|error| Stop::Error(error.into()))?;
                let (held, ..) = encoding_rs::UTF_8.decode(&bytes);
                match held.contains(text) {
                    true => Ok(()),
                    false => miss(format!("the file {} lacks {}", quoted(name), quoted(text)), text, &held),
                }
            }
        }
    }

    pub(super) fn expect_no_errors(&self) -> Attempt {
        let Some(exception) = self.context.state().log.exceptions.first().cloned() else { return Ok(()) };
        let place = exception.stack.first().map(|at| format!(" at {}:{}", at.url, at.line)).unwrap_or_default();
        let why = format!("the page threw {}{place}", exception.message.lines().next().unwrap_or_default());
        let obstruction = Obstruction::page(FailureKind::Exception, why).fatal();
        Err(obstruction.comparing("no uncaught exception", exception.message).into())
    }
}
