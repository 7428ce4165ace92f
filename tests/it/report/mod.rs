//! The review page, `show` and `merge`.

mod merge;
mod show;
