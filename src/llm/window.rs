//! How many tokens a model's context holds, as far as its server has let on.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use regex::Regex;

/// Less than this cannot hold the instructions, some source and a reply.
const SMALLEST: u64 = 1500;

/// As llama.cpp, vLLM, OpenAI and Anthropic word it.
static STATED_SIZE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:context (?:length|size|window)\D{0,20}|tokens > )(\d{3,})").expect("the pattern is valid")
});

pub struct Window(AtomicU64);

/// The provider's refusal of a request that does not fit the model's context.
#[derive(Debug, thiserror::Error)]
#[error("{explanation}")]
pub struct Overflow {
    pub explanation: String,
    /// Our estimate of the prompt, and the longest reply.
    pub asked_tokens: u64,
}

impl Window {
    pub fn new(known_tokens: Option<u64>) -> Window {
        Window(AtomicU64::new(known_tokens.unwrap_or(u64::MAX)))
    }

    pub fn tokens(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    /// Shrinks to the size that the server states, or by a third if that is no news. `false` if too little is left.
    pub fn narrow(&self, overflow: &Overflow) -> bool {
        let too_many = overflow.asked_tokens.min(self.tokens());
        let stated = STATED_SIZE.captures(&overflow.explanation).and_then(|found| found[1].parse().ok());
        let tokens = stated.filter(|stated| *stated < too_many).unwrap_or(too_many / 3 * 2);
        self.0.store(tokens, Ordering::Relaxed);
        tokens >= SMALLEST
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overflow(explanation: &str) -> Overflow {
        Overflow { explanation: explanation.to_owned(), asked_tokens: 9000 }
    }

    #[test]
    fn the_size_is_read_from_the_servers_complaint() {
        for (complaint, tokens) in [
            ("HTTP 400: request (5100 tokens) exceeds the available context size (4096 tokens)", 4096),
            ("HTTP 400: This model's maximum context length is 8192 tokens. However, you requested 9100", 8192),
            ("HTTP 400: prompt is too long: 8400 tokens > 8000 maximum", 8000),
            ("HTTP 413: Payload too large", 6000),
        ] {
            let window = Window::new(None);
            assert!(window.narrow(&overflow(complaint)));
            assert_eq!(window.tokens(), tokens, "{complaint}");
        }
    }

    #[test]
    fn a_server_that_refuses_every_size_is_given_up_on() {
        let window = Window::new(None);
        let sizes = std::iter::from_fn(|| window.narrow(&overflow("context size (4096)")).then(|| window.tokens()));
        assert_eq!(sizes.collect::<Vec<_>>(), [4096, 2730, 1820]);
    }
}
