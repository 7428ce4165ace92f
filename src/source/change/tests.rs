use proptest::prelude::*;

use super::*;
use crate::data::patch::testing::seeded;

/// The two versions of a file that is written with `«before¦after»` at each place.
fn versions(path: &str, marked: &str) -> (SourceFile, SourceFile) {
    let version = |group| SourceFile::new(path, pattern!("(?s)«(.*?)¦(.*?)»").replace_all(marked, group).into_owned());
    (version("$1"), version("$2"))
}

/// Each row is a path, a marked text and what `read` should say of it.
#[track_caller]
fn assert_rows(rows: &[(&str, &str, &[&str])], read: impl Fn(&Change) -> Vec<String>) {
    let mut wrong = Vec::new();
    for (path, marked, expected) in rows {
        let (before, after) = versions(path, marked);
        let found = read(&Change::between(Some(&before), &after));
        if found != *expected {
            wrong.push(format!("{path}: {marked:?} gives {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn replaced(file: &SourceFile, range: &Range<usize>, text: &str) -> SourceFile {
    file.with_text([&file.text[..range.start], text, &file.text[range.end..]].concat())
}

#[test]
fn code_is_told_from_markup_styles_and_comments() {
    let rows: &[(&str, &str, &[&str])] = &[
        ("a.js", "go(«1¦2»);\n\n// «a¦b»\n\nif (a)« ¦  »b();", &["code", "other", "other"]),
        ("a.js", "«¦/*\n»go();\n«¦*/\n»", &["code", "code"]),
        ("a.jsx", "a = <p className='«a¦b»'>«Hi¦Ho» {n}\n<br />\n{«n¦m»}</p>;", &["other", "code"]),
        ("a.py", "def f():\n    '«a¦b»'\n    if a:\n        b()\n«    ¦»    c()\n", &["other", "code"]),
        ("a.py", "say('a«¦ »\\nb')", &["code"]),
        ("a.rb", "# «a¦b»\n\ngo «a¦b»", &["other", "code"]),
        ("a.php", "<p>«Hi¦Ho»</p>\n<?php\n// «a¦b»\n\ngo($«a¦b»);\n", &["other", "other", "code"]),
        ("a.erb", "<p>«Hi¦Ho» <%= a %>\n\n<%# «a¦b» %>\n\n<%«¦=» a %>", &["other", "other", "code"]),
        ("a.ejs", "<p>«Hi¦Ho» <%= a %>\n\n<% go(«a¦b») %>", &["other", "code"]),
        (
            "a.html",
            "<p>«Hi¦Ho» {{ a }}{# «a¦b» #}\n\n«¦{% else %}»\n\n<script>«a¦b»</script>",
            &["other", "code", "code"],
        ),
        ("a.html", "«¦{# »{{ a }}«¦ #}»\n\n<style>«a¦b» {}</style>", &["code", "other"]),
        ("a.vue", "<p class='«a¦b»' :id='a'>\n\n<b @click='«a¦b»'>", &["other", "code"]),
        ("a.svelte", "<p>«Hi¦Ho» {a}\n\n{«a¦b»}</p>", &["other", "code"]),
        ("a.astro", "---\ngo(«a¦b»);\n---\n{a && <p>«Hi¦Ho»</p>}\n\n<p id={«a¦b»} />", &["code", "other", "code"]),
        ("a.css", "a { top: «1¦2»px }", &["other"]),
        ("a.go", "go(«a¦b»)\n\n«¦  »b()", &["code", "other"]),
    ];
    let kind = |place: &ChangedPlace| if place.touches_code { "code" } else { "other" }.to_owned();
    assert_rows(rows, |change| change.places().iter().map(kind).collect());
}

#[test]
fn literals_are_new_only_in_code_and_only_beyond_those_that_were_there() {
    let rows: &[(&str, &str, &[&str])] = &[
        ("a.js", "f(«1, 'a'¦\"a\", 1, 2.5, `b${3}`, ''»); // «¦4»", &["2.5", "'b${3}'", "3", "''"]),
        ("a.tsx", "let a: «A¦string» = <p id=\"«a¦b»\">«¦5 {6}»</p>;", &["6"]),
        ("a.py", "f(«a¦7, f'b{c}'») # «¦8»", &["7", "'b{c}'"]),
        ("a.rb", "f(«a¦7, 'b'»)", &["7", "'b'"]),
        ("a.php", "<p>«¦5»</p><?php\nf(«$a¦7, 'b', \"c $d\"»);", &["7", "'b'", "'c $d'"]),
        ("a.erb", "«¦5 »<%= «a¦7» %><%= f «a¦'b'» %>", &["7", "'b'"]),
        ("a.ejs", "«¦5 »<%= «a¦7» %>", &["7"]),
        ("a.html", "«¦5 »{{ «a¦'b'» }}{% with n=«a¦7» %}", &["'b'", "7"]),
        ("a.twig", "{{ path(a, {id: «a¦7»}) }}", &["7"]),
        ("a.vue", "<p :id='«a¦7»' title='«¦5»'>{{ «a¦8» }}</p>", &["7", "8"]),
        ("a.svelte", "<p id='a {«a¦7»}'>«¦5 »{«a¦'b'»}</p>", &["7", "'b'"]),
        ("a.astro", "---\nconst a = «b¦7»;\n---\n<p>«¦5 »{«a¦8»}</p>", &["7", "8"]),
        ("a.go", "f(«a¦7, \"b\", c2»)", &["7", "'b'"]),
    ];
    assert_rows(rows, |change| {
        let spell = |Literal { kind, value, range }| {
            assert_eq!(change.after.text[range], value);
            if kind == LiteralKind::String { format!("'{value}'") } else { value }
        };
        change.new_literals().into_iter().map(spell).collect()
    });
    let (before, after) = versions("a.js", "f(«a¦1», 1);\ng(1);");
    assert_eq!(Change::between(Some(&before), &after).new_literals()[0].range, 2..3);
    assert_eq!(Change::between(None, &after).new_literals().len(), 3);
}

#[test]
fn changed_conditions_are_found_and_can_be_forced() {
    let rows: &[(&str, &str, &[&str])] = &[
        ("a.js", "if (a« && b¦») c(); if (d) e();", &["-a && b", "a: true"]),
        ("a.js", "«¦try {\n  »if (a) b();«¦\n} finally {}»", &[]),
        ("a.js", "«if (a) return;\n¦»while (\n  b\n«  && c\n¦») d();", &["-a", "-b\n  && c", "b: true, loop"]),
        ("a.jsx", "a = <p>{«b¦!b» && <i />}</p>;", &["-b", "!b: true"]),
        ("a.py", "x = «a¦a if b else c»\n\nif «d¦e»:\n    pass", &["-d", "b: True", "e: True"]),
        ("a.rb", "go «if¦unless» a", &["-a", "a: true"]),
        ("a.php", "<?php if ($a «>¦>=» 1): ?>a<?php endif ?>", &["-$a > 1", "$a >= 1: true"]),
        ("a.blade.php", "@if («¦!»f($a)) (a) @endif", &["-f($a)", "!f($a): true"]),
        ("a.erb", "<% if «a¦b» %>a<% end %>", &["-a", "b: true"]),
        ("a.ejs", "<% if («a¦b») { %>a<% } %>", &["-a", "b: true"]),
        ("a.html", "{%- if «a¦not a» -%}a{% endif %}", &["-a", "not a: 1 == 1"]),
        ("a.twig", "{{ «a¦b» ? 1 : 2 }}", &["-a", "b: 1 == 1"]),
        ("a.hbs", "{{#if «a¦b»}}a{{/if}}", &["-a", "b: true"]),
        ("a.vue", "<p v-if='«a¦b»'></p>", &["-a", "b: true"]),
        ("a.svelte", "{#if a}a{:else if «b¦c»}b{/if}", &["-b", "c: true"]),
        ("a.astro", "<p>{«a¦b» ? <i>a</i> : null}</p>", &["-a", "b: true"]),
    ];
    assert_rows(rows, |change| {
        let removed = change.removed_conditions().into_iter().map(|it| format!("-{}", &change.old_text()[it.range]));
        let changed = change.changed_conditions().into_iter().map(|Condition { range, truth, is_loop, .. }| {
            assert!(replaced(change.after, &range, truth.never).parses(), "{}", change.after.text);
            format!("{}: {}{}", &change.after.text[range], truth.always, if is_loop { ", loop" } else { "" })
        });
        removed.chain(changed).collect()
    });
}

#[test]
fn a_new_handler_can_be_made_to_rethrow() {
    let rows: &[(&str, &str, &[&str])] = &[
        ("a.js", "try { a() } catch {«¦ b() »}", &["try { a() } catch (error) { throw error; }"]),
        ("a.js", "try { «a¦b»() } catch {}", &[]),
        ("a.ts", "a()«¦.catch(log)»;", &["a().catch((error) => { throw error; });"]),
        ("a.js", "a().then(b«¦, e => { c(); throw e }»);", &["rethrows"]),
        ("a.js", "try {} catch (e) { «¦if (a) return; »throw e }", &["try {} catch (error) { throw error; }"]),
        ("a.py", "try:\n  a()\nexcept «A¦B»:\n  b()\n  c()\n", &["try:\n  a()\nexcept B:\n  raise\n"]),
        ("a.py", "try:\n  a()\nexcept A:\n  «pass¦raise B()»\n", &["rethrows"]),
        ("a.php", "<?php try {} catch (A|B) {«¦ b(); »}", &["<?php try {} catch (A|B $error) { throw $error; }"]),
        ("a.php", "<?php try {} catch (A $e) {«¦ throw $e; »}", &["rethrows"]),
        (
            "a.rb",
            "begin\n a\nrescue A => e\n raise«¦ if b»\nend",
            &["begin\n a\nrescue A => e; raise;\n raise if b\nend"],
        ),
        ("a.rb", "a«¦ rescue nil»", &["a rescue raise"]),
        ("a.rb", "def a\n b\n«¦rescue\n raise\n»end", &["rethrows"]),
        ("a.erb", "<% begin %>«¦<% rescue %><%= a %>»<% end %>", &["<% begin %><% rescue; raise; %><%= a %><% end %>"]),
        (
            "a.svelte",
            "<p onclick={() => a()«¦.catch(b)»} />",
            &["<p onclick={() => a().catch((error) => { throw error; })} />"],
        ),
    ];
    assert_rows(rows, |change| {
        let spell = |Handler { rethrow, rethrows, .. }| {
            let rethrowing = replaced(change.after, &rethrow.range, &rethrow.text);
            assert!(rethrowing.parses(), "{}", rethrowing.text);
            if rethrows { "rethrows".to_owned() } else { rethrowing.text }
        };
        change.new_handlers().into_iter().map(spell).collect()
    });
}

#[test]
fn phrases_are_what_a_user_might_read() {
    let rows: &[(&str, &str, &[&str])] = &[
        (
            "a.html",
            "<td>A &amp;\n b</td><td><i title='C'>{{ d }} e<!-- f --><script>g('H')</script>",
            &["A & b", "C", "e", "H"],
        ),
        ("a.js", "a('It\\'s', `<p>B ${c} d</p>`); // e", &["It's", "B", "d"]),
        ("a.jsx", "a = <p title='B'>C {d}</p>;", &["B", "C"]),
        ("a.py", "a(f'B {c} d')", &["B", "d"]),
        ("a.rb", "a \"B #{c} d\"", &["B", "d"]),
        ("a.php", "<p>A</p><?php b(\"C $d e\"); $f->g();", &["A", "C", "e"]),
        ("a.erb", "<p>A <%= b 'C' %></p>", &["A", "C"]),
        ("a.vue", "<p :title='a' @click='b(\"C\")'>D {{ e }}</p>", &["D", "C"]),
        ("a.svelte", "{#if a}<p>B {c}</p>{/if}", &["B"]),
        ("a.astro", "---\nconst a = 'B';\n---\n<p>C {d && <i>E</i>}</p>", &["C", "B", "E"]),
        ("a.css", "a::after { content: 'B' }", &["B"]),
        ("a.json", "[\"\\u00c9 a\", 1]", &["É a"]),
    ];
    assert_rows(rows, |change| phrases(change.after));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_change_in_any_language_can_be_read(
        texts in prop::array::uniform2(
            r#"(<a |<script>|</|<\?php |<\?=|\?>|<%|%>|\{#if |\{% if |%\}|---\n|@if\(|rescue |catch|if |[>"'`=+?#%\\(){}é1a\n ]){0,16}"#
        ),
        extension in prop::sample::select(&["html", "vue", "svelte", "astro", "php", "erb", "tsx", "py", "rb", "go"][..]),
    ) {
        let [before, after] = texts.map(|text| SourceFile::new(&format!("a.{extension}"), text));
        let change = Change::between(Some(&before), &after);
        let mut ranges: Vec<Range<usize>> = change.places().into_iter().map(|place| place.after).collect();
        ranges.extend(change.new_literals().into_iter().map(|literal| literal.range));
        ranges.extend(change.changed_conditions().into_iter().map(|condition| condition.range));
        ranges.extend(change.new_handlers().into_iter().map(|handler| handler.rethrow.range));
        prop_assert!(ranges.into_iter().all(|range| after.text.get(range).is_some()));
        prop_assert!(phrases(&after).iter().all(|phrase| !phrase.is_empty()));
    }
}
