//! What names and messages seem to mean. The lists are English; a probe that finds no known word does not assume one.

/// The words of code or prose in lower case, with a space around each: `isAdmin_x` gives ` is admin x `.
pub fn spaced(text: &str) -> String {
    let words = pattern!(r"\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+").find_iter(text);
    words.fold(" ".to_owned(), |line, word| line + &word.as_str().to_lowercase() + " ")
}

/// Whether `text` holds one of `phrases`, which are in lower case and parted by `|`.
pub fn mentions(text: &str, phrases: &str) -> bool {
    let words = spaced(text);
    phrases.split('|').any(|phrase| words.contains(&format!(" {phrase} ")))
}

/// Whether a message tells the user that something was refused or went wrong.
pub fn is_complaint(message: &str) -> bool {
    const COMPLAINTS: &str = "error|errors|invalid|valid|wrong|incorrect|failed|required|must|cannot|can t|could not|\
        couldn t|unable|denied|forbidden|unknown|not found|not allowed|not match|already|too|at least|at most|needs|\
        missing|expired|unavailable|sorry|try again|please|enter|give|choose|fill|alert|blank";
    mentions(message, COMPLAINTS) && !is_success(message)
}

/// Whether a message tells the user that something was done.
pub fn is_success(message: &str) -> bool {
    let done = pattern!(
        r"(?x) \ (thanks?|success\w*|congratulations)\ 
        | \ (saved|sent|deleted|removed|added|created|updated|placed|booked|confirmed|submitted|subscribed|applied
            |received|published|cancell?ed|registered|uploaded|changed|copied|(signed|logged)\ (in|out|up))
          \ ($|(to|from|for|as)\ )"
    );
    done.is_match(&spaced(message)) && !mentions(message, "not|t|cannot|never|already|no|must")
}

/// Whether a function of this name keeps, sends or changes data.
pub fn changes_data(name: &str) -> bool {
    const VERBS: &str = "push|unshift|set item|save|store|persist|write|insert|commit|execute|submit|send|post|put|\
        create|update|delete|place|reset|fetch";
    mentions(name, VERBS)
}

/// A URL without its query.
pub fn path_of(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

/// The last part of a URL's or a file's path.
pub fn file_name(path: &str) -> &str {
    path_of(path).rsplit('/').next().unwrap_or_default()
}

/// The letters and digits of a text in lower case, so that it is found however it is split, spaced or quoted.
pub fn letters(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The numbers in a text, read with either a point or a comma before the decimals.
pub fn numbers(text: &str) -> Vec<f64> {
    let found = pattern!(r"([0-9]+(?:[,._][0-9]{3}\b)*)(?:[.,]([0-9]+))?").captures_iter(text);
    let parsed = found.filter_map(|number| {
        let decimals = number.get(2).map_or("0", |decimals| decimals.as_str());
        format!("{}.{decimals}", number[1].replace([',', '.', '_'], "")).parse().ok()
    });
    parsed.collect()
}

/// Whether two numbers are one amount, perhaps in cents on one side.
pub fn same_amount(a: f64, b: f64) -> bool {
    [(a, b), (a * 100.0, b), (a, b * 100.0)].iter().any(|(a, b)| (a - b).abs() < 1e-6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_into_words_in_any_case_style() {
        assert_eq!(spaced("user.isAdmin && CSRF_TOKEN"), " user is admin csrf token ");
        assert!(mentions("localStorage.setItem", "set item"));
        assert!(!mentions("author", "auth"));
    }

    #[test]
    fn messages_are_told_apart_by_their_tone() {
        for message in ["Thank you, please call again", "Draft saved!", "It was added to your list"] {
            assert!(is_success(message) && !is_complaint(message), "{message}");
        }
        for message in ["It could not be saved", "Enter a date", "That name is already registered"] {
            assert!(is_complaint(message) && !is_success(message), "{message}");
        }
        assert!(!is_success("Saved searches") && !is_complaint("Saved searches"));
    }

    #[test]
    fn amounts_are_read_as_pages_write_them() {
        assert_eq!(numbers("$1,204.50 or 3,5 kg in 2 boxes"), [1204.5, 3.5, 2.0]);
        assert!(same_amount(730.0, 7.3) && !same_amount(73.0, 7.3));
    }
}
