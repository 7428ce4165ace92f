//! Whether the app took what a move sent or turned it down, told from what the page did and never from what it says.

use std::collections::BTreeSet;

use crate::data::journey::Action;
use crate::page::driver::{MoveResult, is_write};
use crate::page::effects::was_taken;
use crate::page::view::{Kind, State, TextBlock, View};
use crate::page::words::{page_of, skeleton};

impl MoveResult {
    /// The text that the move brought up.
    pub fn appeared(&self) -> Vec<&TextBlock> {
        self.after.blocks_not_in(&self.before)
    }

    pub fn is_navigation(&self) -> bool {
        self.made.navigates() || self.made.control().is_some_and(|control| control.kind == Kind::Link)
    }

    pub fn sent_a_write(&self) -> bool {
        self.requests.iter().any(is_write)
    }

    /// Whether it sent a write other than a sign-in, which leaves the app's records as they were.
    pub fn sent_data(&self) -> bool {
        self.sent_a_write() && !self.made.sends_password()
    }

    /// Whether it sent a write, or changed what the browser keeps other than by loading a page.
    pub fn stores_data(&self) -> bool {
        self.sent_a_write() || (!self.made.navigates() && self.before.storage != self.after.storage)
    }

    /// Whether the page, the browser's storage and the server were all left as they were.
    pub fn did_nothing(&self) -> bool {
        let is_quiet = !self.sent_a_write() && self.dialogs.is_empty() && self.before.storage == self.after.storage;
        is_quiet && self.after.is_unchanged_from(&self.before)
    }

    /// Whether a control could not be used, or the browser refused to send its form.
    pub fn was_held_back(&self) -> bool {
        let went_nowhere = !self.made.only_enters() && self.stayed_on_document() && !self.sent_a_write();
        self.failure.is_some() || (self.after.invalid_focus && went_nowhere)
    }

    /// Whether the move plainly had its way: it left its form behind, stored something, or changed a list.
    pub fn is_taken(&self) -> bool {
        let MoveResult { before, after, .. } = self;
        if self.is_plainly_refused() {
            return false;
        }
        // A server often answers a bad entry with the same form, at the address that it was posted to.
        let answers_a_post = self.writes().any(|write| write.resource == "document" && write.status < Some(300));
        let keeps_form = !fields(before).is_empty() && fields(before).is_subset(&fields(after));
        let moved_on = match answers_a_post {
            true => !keeps_form,
            false => before.page() != after.page() || (!fields(before).is_empty() && fields(after).is_empty()),
        };
        let stored = before.storage != after.storage && self.stayed_on_document();
        let lists = after.lists();
        let resized = before.lists().iter().any(|(list, items)| lists.get(list).map_or(0, Vec::len) != items.len());
        moved_on || stored || resized || self.writes().any(|write| write.resource != "document")
    }

    /// Whether a form is still where it was, and nothing came of it. A search that finds nothing has gone to another address.
    pub fn is_left_standing(&self) -> bool {
        (self.sent_a_write() || self.after.url == self.before.url) && !self.is_taken() && !was_taken(self)
    }

    /// Whether the app turned the move down. `usual` is the same move with the journey's own values.
    pub fn is_turned_down(&self, usual: Option<&MoveResult>) -> bool {
        let Some(usual) = usual.filter(|_| !self.is_plainly_refused()) else { return self.is_plainly_refused() };
        if self.is_taken() {
            return false;
        }
        // A form that stores nothing answers in one place, as with a price. One that posts may use the same place for
        // thanks and for complaints.
        let mark = |block: &TextBlock| if usual.sent_a_write() { skeleton(&block.text) } else { block.slot.clone() };
        let marks = |result: &MoveResult| result.appeared().into_iter().map(mark).collect::<BTreeSet<_>>();
        usual.is_taken() || (!marks(usual).is_empty() && marks(usual).is_disjoint(&marks(self)))
    }

    pub fn is_plainly_refused(&self) -> bool {
        let is_sent_elsewhere = match self.made.acts.as_slice() {
            [act] => matches!(&act.action, Action::Goto(url) if page_of(url) != self.after.page()),
            _ => false,
        };
        let wants_password_again = self.made.sends_password() && self.after.asks_for_password() && {
            fields(&self.before) == fields(&self.after)
        };
        self.was_held_back()
            || self.is_error_page()
            || self.failed_requests().any(is_write)
            || is_sent_elsewhere
            || wants_password_again
    }

    /// Whether the server's page says on purpose that this entry, or this visitor, is not allowed.
    pub fn was_denied(&self) -> bool {
        let is_denial =
            |status: u16| matches!(status, 401 | 403) || (self.sent_a_write() && (400..500).contains(&status));
        self.failure.is_none() && !self.after.url.is_empty() && self.status().is_some_and(is_denial)
    }

    /// What the move did, as a phrase that follows the name of a copy.
    pub fn described(&self) -> String {
        if let Some(failure) = &self.failure {
            return format!("does not let the step be taken: {}", failure.message);
        }
        if let Some(status) = self.status().filter(|status| *status >= 400) {
            return format!("answers {status} at {}", self.after.page());
        }
        let mut appeared = self.appeared();
        appeared.sort_by_key(|block| (!block.live, block.in_layout, block.control));
        match appeared.first() {
            _ if self.was_held_back() => "has the browser hold the form back".to_owned(),
            Some(block) => format!("shows {} on {}", crate::page::words::quote(&block.text), self.after.page()),
            None => "shows nothing new".to_owned(),
        }
    }
}

fn fields(view: &View) -> BTreeSet<&str> {
    let shown = view.controls.iter().filter(|control| control.state != State::Hidden && !control.in_layout);
    shown.filter(|control| matches!(control.kind, Kind::Field | Kind::Select)).map(|field| field.caption()).collect()
}
