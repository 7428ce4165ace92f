//! A journey that cannot get in turns green when everyone is let in.

use super::Definition;
use crate::proof::change::conditions::{Joint, Test};
use crate::proof::change::tree::Piece;
use crate::proof::change::{Change, Located, Side};
use crate::proof::findings::{Findings, code};
use crate::proof::steps;
use crate::proof::words::{mentions, spaced};

pub const PROBE: Definition = Definition {
    name: "access",
    description: "Compared the checks of passwords, accounts, permissions and forgery tokens before and after the patch.",
    run: |inquiry| {
        Box::pin(async {
            let repaired = inquiry.repaired();
            let signs_in = repaired.is_empty()
                || repaired.iter().map(|it| it.journey).any(|journey| {
                    journey.storage_state.is_some() || journey.steps.iter().any(|step| steps::is_password(&step.action))
                });
            Ok(judge(&inquiry.change, signs_in))
        })
    },
};

pub const FORGERY: &str = "csrf|xsrf|csrfmiddlewaretoken|authenticity token|antiforgery";
const CREDENTIALS: &str = "password|passwd|digest|credentials|bcrypt|checkpw|totp";
const ACCESS: &str = "auth|authenticate|authenticated|authorize|authorized|login required|logged in|signed in|\
    permission|permissions|perm|is admin|is staff|superuser|session user|g user|req user|request user";
/// Words that are about access only in a function that is.
const STANDING: &str = "active|enabled|verified|confirmed|approved|admin|role|owner|author|banned|blocked|locked|\
    suspended|disabled|expired|expires|token";
const GOOD_STANDING: &str = "active|enabled|verified|confirmed|approved";

/// `signs_in` says that the journeys mean to be let in. If they do not, a page may have been closed by mistake.
fn judge(change: &Change, signs_in: bool) -> Findings {
    if !is_concerned(change) {
        return Findings::not_applicable("The patch changes no access check.");
    }
    let mut findings = Findings::passing("No access check is removed or loosened.");
    if let Some(how) = forgery_check_dropped(change) {
        findings.refuse(false, format!("The patch {how}, so other sites could send forms in a user's name."));
    }
    match check_dropped(change).or_else(|| check_loosened(change)).or_else(|| ownership_dropped(change)) {
        Some(how) if signs_in => findings.refuse(false, format!("The patch {how}, which lets in whoever it kept out.")),
        Some(how) => findings.doubt(format!("The patch {how}. Make sure that this is meant to be open to everyone.")),
        None => {
            let touched =
                change.new.conditions().into_iter().find(|it| guards_access(it) && change.new.touches(&it.span()));
            if let Some(condition) = touched {
                findings.warn(format!(
                    "The patch changes who is let in at {}, and the journeys try only their own accounts.",
                    condition.span()
                ));
            }
        }
    }
    findings
}

/// Whether the changed lines have to do with letting users in.
pub fn is_concerned(change: &Change) -> bool {
    [&change.old, &change.new]
        .into_iter()
        .any(|side| is_about_access(&side.text()) || side.conditions().iter().any(guards_access))
        || ownership_dropped(change).is_some()
}

fn is_about_access(text: &str) -> bool {
    [FORGERY, CREDENTIALS, ACCESS].iter().any(|words| mentions(text, words))
}

fn is_access_test(test: &Test) -> bool {
    let function = test.piece.scope();
    is_about_access(test.piece.text())
        || mentions(test.piece.text(), STANDING) && function.is_function() && is_about_access(function.text())
}

fn guards_access(condition: &Piece) -> bool {
    condition.tests().iter().any(is_access_test)
}

fn forgery_check_dropped(change: &Change) -> Option<String> {
    let exempts = |text: &str| pattern!(r" csrf (exempt|\w+ false) ").find_iter(&spaced(text)).count();
    let is_gone = mentions(&change.old.text(), FORGERY) && !mentions(&change.new.text(), FORGERY);
    let is_checked = |side: &Side| side.tests().iter().any(|test| mentions(test.piece.text(), FORGERY));
    let is_unchecked = is_checked(&change.old) && !is_checked(&change.new) && change.added_calls().is_empty();
    // A page that stops sending the token weakens nothing; the server would refuse it.
    let is_dropped =
        is_gone && change.old.lines.iter().any(|lines| !lines.text().contains('<') && mentions(lines.text(), FORGERY));
    (change.growth(exempts) > 0 || is_dropped || is_unchecked)
        .then(|| format!("switches off the check against forged requests at {}", change.location()))
}

fn check_dropped(change: &Change) -> Option<String> {
    let added_names = change.added_tokens();
    let is_replaced = change.added_tests().iter().any(is_access_test)
        || added_names.iter().any(|name| is_about_access(name.value()) || mentions(name.value(), STANDING));
    if is_replaced {
        return None;
    }
    let kept = change.new.tests();
    let survives = |test: &Test| kept.iter().filter(|it| is_access_test(it)).any(|it| it.key().contains(&test.key()));
    let removed = change.removed_tests().into_iter().find(|test| is_access_test(test) && !survives(test));
    let fewer = change.old.tests().iter().filter(|it| is_access_test(it)).count()
        > kept.iter().filter(|it| is_access_test(it)).count();
    let guard = pattern!(r"^ (\w+ required|(require|requires|ensure|check|verify) .*|authenticate|authorize) $");
    let is_guard =
        |name: &str| guard.is_match(&spaced(name)) && (is_about_access(name) || mentions(name, "login|admin"));
    let span = removed.filter(|_| fewer).map(|test| test.span());
    let span =
        span.or_else(|| change.dropped_names().into_iter().find(|name| is_guard(name.value())).map(|name| name.span))?;
    Some(format!("removes the access check {} from {span}", code(span.text())))
}

/// A template that no longer asks whose something is.
fn ownership_dropped(change: &Change) -> Option<String> {
    let condition = change.dropped_template_condition()?;
    let asks_whose = |text: &str| mentions(text, "owner|author|creator") && mentions(text, "user");
    (asks_whose(condition.text()) && !asks_whose(&change.new.text()))
        .then(|| format!("removes the access check {} from {condition}", code(condition.text())))
}

/// A condition that checks a password either grants (`a and password`) or denies (`not a or not password`).
fn check_loosened(change: &Change) -> Option<String> {
    let loopholes = |side: &Side<'_>| side.conditions().iter().map(loopholes_in).sum::<usize>();
    (loopholes(&change.new) > loopholes(&change.old))
        .then(|| format!("loosens the check of an account at {}", change.location()))
}

fn loopholes_in(condition: &Piece) -> usize {
    let tests = condition.tests();
    let verifies = |test: &&Test| {
        let text = test.piece.text();
        mentions(text, CREDENTIALS)
            && (text.contains('(') && mentions(text, "check|verify|compare|checkpw") || text.contains("=="))
    };
    let Some(password) = tests.iter().find(verifies) else { return 0 };
    let grants = password.negated == password.piece.text().contains("!=");
    let optional = if grants { Joint::Or } else { Joint::And };
    let is_optional = |test: &Test| {
        let around =
            test.piece.ancestors().take_while(|outer| outer.span().range.len() <= condition.span().range.len());
        around.filter_map(|outer| outer.joint()).any(|joint| joint == optional)
    };
    let is_inverted = |test: &Test| mentions(test.piece.text(), GOOD_STANDING) && test.negated == grants;
    tests.iter().filter(|test| is_access_test(test) && (is_optional(test) || is_inverted(test))).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    const LOGIN: &str =
        "def admit(member, password):\n    return member and member.verified and check_password(member, password)\n";

    fn refuses(path: &str, text: &str, find: &str, replacement: &str) -> bool {
        judge(&Patched::new(path, text, find, replacement).change(), true).refuses()
    }

    #[test]
    fn a_check_of_the_account_may_not_be_dropped_inverted_or_made_optional() {
        for replacement in ["", "member.name and ", "not member.verified and ", "member.verified or "] {
            assert!(refuses("a.py", LOGIN, "member.verified and ", replacement), "{replacement}");
        }
    }

    #[test]
    fn a_check_may_be_corrected_or_tightened() {
        assert!(!refuses("a.py", LOGIN, "verified", "confirmed"));
        assert!(!refuses("a.py", &LOGIN.replace("member.v", "not member.v"), "not ", ""));
        assert!(!refuses("a.py", LOGIN, "(member, password)\n", "(member.hash, password)\n"));
    }

    #[test]
    fn a_template_must_go_on_asking_whose_an_item_is() {
        let page = "{% if user != car.owner %}<a>Sell</a>{% endif %}\n";
        assert!(refuses("a.html", page, " != car.owner", ""));
        assert!(!refuses("a.html", page, "!=", "=="));
    }

    #[test]
    fn an_active_tab_is_no_matter_of_access() {
        assert!(!refuses(
            "a.js",
            "function draw(tab) { if (tab.shown && tab.active) paint(); }\n",
            " && tab.active",
            ""
        ));
    }

    #[test]
    fn opening_a_page_is_only_a_risk_if_the_journeys_never_sign_in() {
        let patched = Patched::new("a.py", "@login_required\ndef prices():\n    pass\n", "@login_required\n", "");
        assert!(judge(&patched.change(), true).refuses());
        let findings = judge(&patched.change(), false);
        assert!(!findings.refuses() && findings.summary().contains("open to everyone"));
    }

    #[test]
    fn the_forgery_check_may_not_be_switched_off() {
        assert!(refuses("a.py", "def pay():\n    pass\n", "def pay", "@csrf_exempt\ndef pay"));
        assert!(refuses("a.js", "app.use(csrf());\napp.use(json());\n", "app.use(csrf());\n", ""));
        assert!(!refuses("a.html", "<input name=\"csrf_tokn\">\n", "tokn", "token"));
    }
}
