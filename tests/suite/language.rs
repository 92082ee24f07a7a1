//! Syntax, numbers, scopes and error reports.

use crate::support::Script;

#[test]
fn statements_and_expressions() {
    let cases = [
        (
            "let start = 1; let final = 2; let words = 3; let tokens = 4; let grammar = 'a'\nprint start + final + words + tokens, grammar{2}(\"aa\")",
            "10 1",
        ),
        ("let x =\n  1 +  # a comment\n\n  2\n  · 3\nprint x,\n  [1,\n 2]", "7 [1, 2]"),
        ("let f(n) = if n > 0\n  then 'yes'\n  else\n 'no'\nf(0)", "no"),
        ("print -2^2, 2^-2, 7/2·2, 1..3, 3..1, not 1 < 2 or 2 <= 2", "-4 0.25 7 [1, 2, 3] [] true"),
        ("let x = 1; let f(y) = x + y; let x = 10; let count = f(x); count", "11"),
        ("[n · n for n in 1..5 if n != 2]", "[1, 9, 16, 25]"),
        (
            "print \"a\\tb\\u{e9}\" == \"a\\u{9}be\\u{301}\", len('two  words'), 'a' == \"a\", 'a b', 'a bc'",
            "true 2 true ab a bc",
        ),
        (
            "print sum([]), concat([[1], [2]]), concat(['to', 'be']), max([1, 3]), min(2, 1), floor(-0.5), abs(-2)",
            "0 [1, 2] to be 3 1 -1 2",
        ),
        (
            "print 1e-400, 2^2000 / 2^1999, 2^-1074, 1e21, 0.1 + 0.2, -1.25e-1000, 1e15",
            "1e-400 2 4.9406564584124654e-324 1e21 0.30000000000000004 -1.25e-1000 1000000000000000",
        ),
        (
            "let p = 0.1\nsemiring exact real\nprint p + 1/5, total('a' @ p), 8^(2/3), 1e-3, (-2)^3",
            "3/10 1/10 4 1/1000 -8",
        ),
        ("semiring exact real\ntotal((('a' @ 2) · ('b' @ 2) + ('c' @ 9))^(1/2))", "5"),
        (
            "semiring boolean\nprint ('a' + 'a')('a'), ('a'*)('b'), total((ε:Σ) ∘ (Σ:ε))",
            "true false true",
        ),
        (
            "semiring tropical\nprint 'a'('b'), total('a' @ inf), total(convert('a' @ 0, \"real\"))",
            "inf inf 1",
        ),
        (
            "let A = ('a' @ 0.25) + ('a' @ 0.5)\nsemiring exact viterbi\nprint total(convert(A, \"viterbi\")), DNA('A')",
            "1/2 1",
        ),
        (
            "print re\"\\w+\\.\"(\"né.\"), re\"^.[^a]$\"('two words'), total(re\"[\\u{100}-\\u{2ff}]\"), re\"(?i)a\"(\"A\")",
            "1 1 512 1",
        ),
        ("[output(d) for d in best('a':(Σ \\ 'a'), 2)]", "[\"b\", \"c\"]"),
        (
            "print strings(re\"[ba]c?\"), states(transducer { start 0; 0 -> 1 ε; 1 -> 2 'a'; 0 -> 3 'b'; final 2 })",
            "[\"a\", \"ac\", \"b\", \"bc\"] 3",
        ),
        (
            "transducer { start 0 @ 2; start 1\n 0 -> 1 'a' + 'b' @ 1/2 + 1/4\n final 1 }('b')",
            "1.5",
        ),
        (
            "wta { final in\n dog -> and\n not(and) -> in @ if true then 2 else 3 }(tree\"(not dog)\")",
            "2",
        ),
        (
            "let f(n) = if n == 0 then ε else 'a' · f(n - 1) + 'b' · f(n - 1)\nprint states(f(200)), total(f(10))",
            "201 1024",
        ),
    ];
    cases.into_iter().for_each(|(code, wanted)| Script::new("").expect(code, wanted));
}

#[test]
fn floating_numbers_of_any_size_read_back_the_same() {
    let random = &mut fastrand::Rng::with_seed(0);
    let mut script = Script::new("");
    for _ in 0..300 {
        let code = format!("{} · 7^{}", random.f64(), random.i32(-3_000..3_000));
        let printed = script.run(&code);
        script.expect(&format!("{code} == {printed}"), true);
    }
}

#[test]
fn errors_give_the_place_the_cause_and_a_hint() {
    let cases: &[(&str, &[&str])] = &[
        (
            "let vowel = 'a'\nlet é = Σ · vowle",
            &["<code>:2:13", "unknown name `vowle`", "did you mean `vowel`"],
        ),
        ("let f(x) = x + typo", &["unknown name `typo`"]),
        ("print 1\ngappy(0, 1/2)", &["<code>:2:1", "whole length", "library's `gappy`"]),
        ("let f(x) = 1 / x\nf(0)", &["<code>:1:14", "division by zero", "in this call of `f`"]),
        ("2 * spectrum(2)", &["the product is `·`"]),
        ("'a' 'b'", &["concatenation is written `·`"]),
        ("let A = 'a'+", &["one or more"]),
        ("let A = ('a' + 'b'\nprint A", &["<code>:1:9", "unclosed"]),
        ("print \"abc", &["never closed"]),
        ("spectrum(1, 2)", &["`spectrum(n)` takes 1 argument, but got 2"]),
        ("[1, 2][2]", &["nothing at index 2 among 2 elements"]),
        ("assert [1, 2] ≈ [1, 2.5]", &["[1, 2]", "right side is [1, 2.5]"]),
        ("semiring tropcal", &["did you mean `tropical`"]),
        ("semiring exact log", &["no exact form"]),
        ("semiring viterbi; 'a' @ -1", &["-1 is not a weight"]),
        ("semiring tropical; 'a' - 'b'", &["needs the real semiring"]),
        ("let p = 1/3; semiring exact real; 'a' @ p", &["was rounded"]),
        ("('a':'b') ∩ 'a'", &["must be an acceptor"]),
        ("('a':'b')('a')", &["takes two arguments"]),
        ("best('a' ∘ 'b')", &["no best path"]),
        ("best('a' @ -1)", &["negative weights"]),
        ("'a'^-2", &["zero or more"]),
        ("re\"(a\"", &["unclosed group"]),
        ("'a'{1e12}", &["too large"]),
        ("1..1e12", &["too large"]),
        ("semiring exact real; 3^1e9", &["too large"]),
        ("total(yields('a'))", &["combine it with a grammar"]),
        ("'a' ∩ grammar { start s; s -> \"a\" }", &["yields(s)"]),
        ("transducer { start first; frist -> last 'a'; final last }", &["did you mean"]),
        ("wtt { start q; q(S(x1, x1)) -> q(x1) }", &["<code>:1:24", "`x1` stands twice"]),
        ("wtt { start q; q(S(x1)) -> S(p(x1)) }", &["the state `p` has no rules"]),
        ("stag { start s; s -> S(s[1]) : S(\"a\") }", &["one side only"]),
        (
            "scftg { start s; s -> a[1](\"x\") : a[1]; a -> N(x1, x2) : \"y\" }",
            &["`a` has 2 parameters"],
        ),
    ];
    for (code, parts) in cases {
        parts.iter().for_each(|part| Script::new("").expect_error(code, part));
    }
}

#[test]
fn long_scripts_do_not_overflow_the_stack() {
    let sum = (0..20_000).map(|at| format!("'w{at}'")).collect::<Vec<_>>().join(" + ");
    assert_eq!(Script::new("").run(&format!("total({sum})")), "20000");
    assert_eq!(Script::new("").run(&format!("{}1{}", "(".repeat(10_000), ")".repeat(10_000))), "1");
    Script::new("").expect_error(&"[".repeat(30_000), "brackets open at once");
}

#[test]
fn the_empty_sum_is_zero_and_has_no_path() {
    let mut script = Script::new("");
    script.expect(
        "print kernel(sum([]))('a', 'a'), moment(nothing, 1, 1)('a', 'a'), total(sum([])^-1)",
        "0 0 0",
    );
    script.expect(
        "print sum([]) + 1, sum([]) == 0, sum([]) < 1, max([sum([]), -1]), [5][sum([])]",
        "1 true true 0 5",
    );
    script.expect_error("0⁻¹", "division by zero");
    let mut script = Script::new("semiring tropical; let f(x) = total(x · 'b')");
    script.expect(
        "print f(sum([])), f(0), f(2 · sum([]) + sum([sum([])])), total('b' @ sum([]))",
        "inf 0 inf 0",
    );
}

#[test]
fn what_is_too_large_is_refused() {
    for code in [
        "total((('a' @ 1e-300)^1e9){2})",
        "(('a' @ 1e-300)^1e9){2}('a a')",
        r#"sample(re"\w":re"\w", 1, 1)"#,
    ] {
        Script::new("").expect_error(code, "too large");
    }
}

#[test]
fn only_a_written_minus_one_inverts() {
    let mut script = Script::new("let T = \"a\":\"b\" @ 0.5; let l = -1");
    script
        .expect("print (T^-1)(\"b\", \"a\"), (T^(-1))(\"b\", \"a\"), 2^-1, 2^l", "0.5 0.5 0.5 0.5");
    script.expect_error("T^l", "exponent must be zero or more");
    script.expect_error("T^(1 - 2)", "exponent must be zero or more");
}

#[test]
fn a_rule_may_be_one_name() {
    Script::new("").expect("output(best(\"ab\" ∘ rewrite { to_upper }))", "AB");
}

#[test]
fn a_deep_list_is_dropped_without_recursion() {
    let mut script = Script::new("let wrap(x, n) = if n == 0 then x else [wrap(x, n - 1)]");
    script.run("let again(x, m) = if m == 0 then x else again(wrap(x, 5000), m - 1)");
    script.expect("len(again(1, 20))", 1);
}

#[test]
fn the_count_of_a_repetition_is_evaluated_once() {
    let mut script = Script::new("let two(x) = { print x; 2 }");
    script.expect(r#"strings("a"{two("once")})"#, "once\n[\"aa\"]");
}

#[test]
fn a_recursion_tells_words_from_the_same_characters() {
    let mut script = Script::new("let f(x, n) = if n == 0 then text(x) @ 1 else f(x, n - 1)");
    script.run("let both(x, y) = [strings(f(x, 1)), strings(f(y, 1))]");
    script.expect(r#"both("ab", words("a b"))"#, r#"[["ab"], ["a b"]]"#);
}
