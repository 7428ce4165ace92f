//! What the project as a whole says about itself, for rules to hold one place against.

pub mod blocks;
pub mod guards;
pub mod platform;
pub mod roles;
pub mod scopes;
pub mod shapes;
pub mod sheets;
pub mod site;
pub mod vocabulary;

pub use scopes::Scopes;
pub use site::Site;
pub use vocabulary::Vocabulary;
