//! The addresses in journeys and evidence, which are relative to the app's base URL.

use percent_encoding::percent_decode_str;
use url::{Host, Position, Url};

#[derive(Clone, Debug)]
pub struct Base(Url);

impl Base {
    pub fn new(url: &Url) -> Base {
        Base(url.clone())
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    pub fn owns(&self, url: &Url) -> bool {
        url.origin() == self.0.origin()
    }

    /// Where `goto` leads: below the base's own path, and with its query.
    pub fn resolve(&self, path: &str) -> Option<Url> {
        if let Some(absolute) = absolute(path) {
            return Some(absolute);
        }
        let mut url = self.0.join(&format!("{}/{}", self.prefix(), path.trim_start_matches('/'))).ok()?;
        let own: Vec<&str> = pairs(url.query()).collect();
        let key = |pair: &str| pair.split('=').next().map(str::to_owned);
        let kept = pairs(self.0.query()).filter(|pair| !own.iter().any(|other| key(other) == key(pair)));
        let query = kept.chain(own.iter().copied()).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Some(url)
    }

    /// A URL as evidence shows it: a bare path on the app's origin, without the base's own query.
    pub fn shorten(&self, url: &str) -> String {
        match Url::parse(url) {
            Ok(url) if self.owns(&url) && url.scheme() != "blob" => {
                self.without_own_query(url)[Position::BeforePath..].to_owned()
            }
            _ => url.to_owned(),
        }
    }

    /// Whether the page at `url` is the one that `expect_url` asks for.
    pub fn is_page(&self, url: &str, wanted: &str) -> bool {
        let prefix = self.prefix();
        let spells_prefix = wanted.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let is_foreign = Url::parse(url).is_ok_and(|url| !self.owns(&url));
        let as_written = spells_prefix || is_foreign || !wanted.starts_with('/');
        self.is_below_base(url, wanted) || as_written && self.matches(url, wanted)
    }

    /// Like [`Base::is_page`], but an app below a path may well call an API beside it.
    pub fn is_request(&self, url: &str, wanted: &str) -> bool {
        self.is_below_base(url, wanted) || self.matches(url, wanted)
    }

    fn is_below_base(&self, url: &str, wanted: &str) -> bool {
        wanted.starts_with('/') && self.matches(url, &format!("{}{wanted}", self.prefix()))
    }

    fn matches(&self, url: &str, wanted: &str) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let Ok(wanted) = url.join(wanted) else { return false };
        let (url, wanted) = (self.without_own_query(url), self.without_own_query(wanted));
        let segments = |url: &Url| url.path().split('/').map(decoded).collect::<Vec<_>>();
        let (actual, pattern) = (segments(&url), segments(&wanted));
        let agrees = |actual: Option<&str>, wanted: Option<&str>| {
            wanted.filter(|it| !it.is_empty()).is_none_or(|wanted| actual.map(decoded) == Some(decoded(wanted)))
        };
        url[..Position::BeforeUsername] == wanted[..Position::BeforeUsername]
            && url[Position::BeforeHost..Position::AfterPort] == wanted[Position::BeforeHost..Position::AfterPort]
            && actual.len() == pattern.len()
            && actual.iter().zip(&pattern).all(|(actual, pattern)| pattern == b"*" || pattern == actual)
            && agrees(url.query(), wanted.query())
            && agrees(url.fragment(), wanted.fragment())
    }

    fn prefix(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    fn without_own_query(&self, mut url: Url) -> Url {
        if self.0.query().is_some() {
            let rest = pairs(url.query()).filter(|pair| !pairs(self.0.query()).any(|own| own == *pair));
            let rest = rest.collect::<Vec<_>>().join("&");
            url.set_query(Some(rest.as_str()).filter(|rest| !rest.is_empty()));
        }
        url
    }
}

/// Whether only this machine can reach `url`.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether an entry of `allow_hosts` covers `url`: its host, its host and port, or `*.` and a domain above it.
pub fn host_matches(url: &Url, entry: &str) -> bool {
    let (host, entry) = (url.host_str().unwrap_or_default(), entry.to_lowercase());
    match entry.strip_prefix('*') {
        Some(domain) => domain.starts_with('.') && host.ends_with(domain),
        None => entry == host || url.port_or_known_default().is_some_and(|port| entry == format!("{host}:{port}")),
    }
}

fn absolute(path: &str) -> Option<Url> {
    Url::parse(path).ok().filter(|url| ["http", "https", "about", "data"].contains(&url.scheme()))
}

fn pairs(query: Option<&str>) -> impl Iterator<Item = &str> {
    query.unwrap_or_default().split('&').filter(|pair| !pair.is_empty())
}

fn decoded(text: &str) -> Vec<u8> {
    percent_decode_str(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn base(url: &str) -> Base {
        Base::new(&url.parse().unwrap())
    }

    #[test]
    fn goto_keeps_the_path_and_query_of_the_base() {
        let resolve = |url, path| base(url).resolve(path).unwrap().to_string();
        assert_eq!(resolve("http://a.test", "/x?q=1#top"), "http://a.test/x?q=1#top");
        assert_eq!(resolve("http://a.test/app?t=9", "/x?q=1"), "http://a.test/app/x?t=9&q=1");
        assert_eq!(resolve("http://a.test/app/?t=9", "x?t=1"), "http://a.test/app/x?t=1");
        assert_eq!(resolve("http://a.test/app/", "/"), "http://a.test/app/");
        assert_eq!(resolve("http://a.test", "//b.test/x"), "http://a.test/b.test/x");
        assert_eq!(resolve("http://a.test", "file://host/x"), "http://a.test/file://host/x");
        assert_eq!(resolve("http://a.test/?t=9", "https://b.test/x"), "https://b.test/x");
    }

    #[test]
    fn a_star_stands_for_one_segment_and_a_query_counts_only_where_given() {
        let is_page = |wanted| base("http://a.test").is_page("http://a.test/caf%C3%A9/7?q=1#top", wanted);
        for wanted in ["/café/7", "/café/*", "/*/7?q=1", "/café/7#top", "http://a.test/café/7"] {
            assert!(is_page(wanted), "{wanted}");
        }
        for wanted in ["/*", "/café/7/", "/café/7?q=2", "/café/7#end", "http://b.test/café/7"] {
            assert!(!is_page(wanted), "{wanted}");
        }
    }

    #[test]
    fn a_page_that_left_the_base_path_is_not_the_expected_one() {
        let base = base("http://a.test/app/?t=9");
        assert!(base.is_page("http://a.test/app/x?t=9&q=1", "/x?q=1"));
        assert!(base.is_page("http://a.test/app/x", "/app/x"));
        assert!(!base.is_page("http://a.test/x", "/x"));
        assert!(base.is_request("http://a.test/api/x", "/api/x"));
        assert_eq!(base.shorten("http://a.test/app/x?t=9&q=1"), "/app/x?q=1");
    }

    #[test]
    fn a_wildcard_host_covers_only_subdomains() {
        let allows = |url: &str, entry| host_matches(&url.parse().unwrap(), entry);
        assert!(allows("https://cdn.a.test/x", "*.a.test") && allows("https://a.test", "A.test:443"));
        assert!(!allows("https://evila.test", "*.a.test") && !allows("https://a.test", "a.test:80"));
    }
}
