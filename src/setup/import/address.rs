//! Makes a recording's addresses relative, so that its journey runs on any copy of the app.

use url::{Origin, Url};

pub struct Site {
    /// That of the first page.
    origin: Option<Origin>,
    base_path: String,
}

impl Site {
    pub fn under(base_path: Option<&str>) -> Site {
        Site { origin: None, base_path: format!("/{}", base_path.unwrap_or_default().trim_matches('/')) }
    }

    /// The address, if it is on the site.
    pub fn own(&mut self, address: &str) -> Option<Url> {
        let url = Url::parse(address.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
        (*self.origin.get_or_insert(url.origin()) == url.origin()).then_some(url)
    }

    /// For `goto`.
    pub fn path(&self, url: &Url) -> String {
        format!("{}{}", self.below_base(url), &url[url::Position::AfterPath..])
    }

    /// For `expect_url`: without the query and the ids, which the next run may not share.
    pub fn pattern(&self, url: &Url) -> String {
        let segments = self.below_base(url).split('/').map(|segment| if is_id(segment) { "*" } else { segment });
        let route = url.fragment().filter(|it| it.starts_with(['/', '!']) && !it.split('/').any(is_id));
        segments.collect::<Vec<_>>().join("/") + &route.map(|route| format!("#{route}")).unwrap_or_default()
    }

    fn below_base<'a>(&self, url: &'a Url) -> &'a str {
        match url.path().strip_prefix(&self.base_path) {
            Some("") => "/",
            Some(rest) if rest.starts_with('/') => rest,
            _ => url.path(),
        }
    }
}

fn is_id(segment: &str) -> bool {
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    digits > 0 && (digits == segment.len() || (is_hex && segment.len() >= 16))
}
