//! Addresses as pages and requests spell them, which may be relative.

/// The address without its query and fragment.
pub fn path_of(address: &str) -> &str {
    address.split(['?', '#']).next().unwrap_or_default()
}
