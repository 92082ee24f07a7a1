//! `wfst check`, and help for habits from other tools.

use crate::support::{Folder, Script, root};

/// The place of each error.
fn places(folder: &Folder, script: &str) -> Vec<String> {
    let outcome = folder.write("s.wfst", script).attempt(&["check", "s.wfst"]);
    let found: Vec<String> = outcome
        .errors
        .lines()
        .filter_map(|line| Some(line.split_once("╭─[ ")?.1.trim_end_matches(" ]").into()))
        .collect();
    assert_eq!(
        (outcome.status, &*outcome.output),
        (i32::from(!found.is_empty()), ""),
        "{}",
        outcome.errors
    );
    found
}

#[test]
fn every_error_is_reported_once_and_nothing_runs() {
    let folder = Folder::new();
    folder.write("lib.wfst", "let helper(x) = y\nprint 'ran'");
    let lines = [
        ("import \"lib.wfst\"", None),
        ("let A = (\"a\" + \"b\"", Some(9)),
        ("let B = A · “c", Some(13)),
        ("let C = 2 * B", Some(13)),
        ("let D = \"open (", Some(9)),
        ("print A, B, C, D, helper(1), draw(A, \"no.svg\"), error(\"stop\"), 1 / 0", None),
        ("print spectrun(2)", Some(7)),
        ("print helper(1, 2)", Some(7)),
        ("semiring tropic", Some(10)),
        ("let R = rewrite {", None),
        ("  \"a\" -> -> \"b\"", Some(10)),
        ("  \"a\" -> missing", Some(10)),
        ("  \"a\" \"b\" -> ε", Some(7)),
        ("}", None),
        ("let G = grammar { start s", None),
        ("  s -> S(nq, vp); np -> \"x\"", Some(10)),
        ("  vp -> VP(pn) }", Some(12)),
        ("print re\"(a\", R, G", Some(7)),
        ("let E = \"a\"+", Some(13)),
        ("let F = E)", Some(10)),
        ("print F", None),
    ];
    let own = (1..)
        .zip(lines)
        .filter_map(|(line, (_, column))| Some(format!("s.wfst:{line}:{}", column?)));
    let wanted: Vec<String> = ["lib.wfst:1:17".into()].into_iter().chain(own).collect();
    assert_eq!(places(&folder, &lines.map(|(line, _)| line).join("\n")), wanted);
    assert!(!folder.path("no.svg").exists());
    for example in root().join("examples").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if example.extension().is_some_and(|extension| extension == "wfst") {
            assert_eq!(places(&folder, &std::fs::read_to_string(example).unwrap()), [""; 0]);
        }
    }
}

#[test]
fn habits_get_our_spelling() {
    let cases = [
        ("2 * A", "the product is `·`"),
        ("2 ** 3", "`^`"),
        ("(A+) · B", "`X⁺`"),
        ("let C = A+\nprint C", "`X⁺`"),
        ("A .o. B", "composition is `∘`"),
        ("A @ B", "composition is `∘`"),
        ("A .x. B", "cross product"),
        ("A.i", "`X⁻¹`"),
        ("A B", "concatenation is written `·`"),
        ("A:0", "write `ε`"),
        ("rewrite { A -> 0 }", "write `ε`"),
        ("rewrite { A -> B || A _ }", "follows `when`"),
        ("A -> B", "rewrite {"),
        ("?* · A", "`Σ`"),
        (".* · A", "`Σ`"),
        ("{abc}", "in quotes"),
        ("[A | B]*", "parentheses group"),
        ("~A", "complement"),
        ("define C A;", "`let name"),
        ("export C = A;", "`let name"),
        ("A<0.5> · B", "X @ 1.5"),
        ("CDRewrite[A]", "rewrite {"),
        ("Optimize[A]", "did you mean `optimize`"),
        ("CDRewrite[A, B]", "round brackets"),
        ("rewrite { A -> B when .#. _ }", "BOS"),
        ("rewrite { A -> B / A _ }", "when"),
        ("rewrite { A -> B, B -> A }", "parallel"),
        ("grammar { start s; s -> S(s s) }", "comma"),
        ("print(1, 2)", "no brackets"),
        ("true && false", "`and`"),
        ("A{,3}", "X{0,3}"),
        ("A.star", "`X*`"),
        ("spectrum(k = 2)", "has no parameter `k`"),
        ("let C = A+\nC", "`X⁺`"),
        ("A // why", "comments start with `#`"),
    ];
    let mut script = Script::new("let A = \"a\"*; let B = \"b\"");
    cases.into_iter().for_each(|(code, hint)| script.expect_error(code, hint));
}

#[test]
fn editors_and_shells_know_the_language() {
    let grammar = std::fs::read_to_string(root().join("grammar/wfst.tmLanguage.json")).unwrap();
    let lexer = std::fs::read_to_string(root().join("src/syntax/lexer.rs")).unwrap();
    let tokens: Vec<&str> = lexer
        .lines()
        .filter_map(|line| line.trim().strip_prefix("#[token(\"")?.strip_suffix("\")]"))
        .collect();
    assert!(tokens.len() > 50);
    for token in tokens
        .into_iter()
        .filter(|token| !token.is_ascii() || token.chars().all(char::is_alphabetic))
    {
        assert!(grammar.contains(token.trim_end_matches('?')), "{token}");
    }
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::new().run(&["completions", shell]);
        assert!(script.contains("predict") && script.contains("no-normalize"), "{shell}");
    }
}
