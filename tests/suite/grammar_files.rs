//! Tree machines in the files of other tools.

use std::f64::consts::LOG10_E;

use crate::support::{Folder, Script, near};

#[test]
fn tiburon_files() {
    let folder = Folder::new();
    let mut script = Script::new("semiring exact real");
    let load = |name: &str, text: &str| {
        format!("let M = load({:?})", folder.write(name, text).path(name).to_str().unwrap())
    };
    script.run(&load(
        "a.rtg",
        "% a title\nq % the start\nq -> S(n \"%\" \"n\") # 0.0000014999 @ 3\nn->dog # 1.5E-1\nn -> q2\nq2 -> *e*\n",
    ));
    script.expect("print M(tree\"(S dog % n)\"), M('% n')", "44997/200000000000 14999/10000000000");
    script.run(&load("a.cfg", "S\nS -> A b # 0.5\nA -> a\nA -> *e*\n"));
    script.expect("print M('a b'), output(best(yields('b') ∩ M))", "1/2 (S (A ε) b)");
    script.run(&load(
        "a.xr",
        "q\nq.S(x0:A x1:) -> T(q.x1 q.x0) # 0.5\nq.A(a) -> b\nq.B(a) -> \".\"\n",
    ));
    script.expect(
        "print M(tree\"(S (A a) (B a))\", tree\"(T . b)\"), M(tree\"(S (B a) (A a))\", tree\"(T b .)\")",
        "1/2 0",
    );
    script.run(&load("a.xrs", "q\nq.S(x0: x1:) -> q.x1 and q.x0\nq.a -> one\nq.b -> *e*\n"));
    script.expect("output(best(tree\"(S a b)\" ◁ M))", "and one");
    let faults = [
        ("c.xr", "q\nq.S(x0: x0:) -> q.x0\n", "c.xr:2: the left side has `x0` twice"),
        ("b.rtg", "q\nq -> S(a # 1\n", "b.rtg:2: a `(` is never closed"),
        ("c.rtg", "q\nq -> a # heavy\n", "c.rtg:2: `heavy` is not a number"),
        ("d.rtg", "s\nq -> a\n", "d.rtg:1: the start state `s` has no rules"),
    ];
    for (name, text, part) in faults {
        script.expect_error(&load(name, text), part);
    }
}

#[test]
fn in_tiburon_quotes_are_part_of_a_states_name() {
    let folder = Folder::new();
    let best = |name: &str| folder.run(&["eval", &format!("output(best(load(\"{name}\")))")]);
    folder.write("g.rtg", "s\ns -> S(\"big np\" \"n\" n C#) # 0.5\n\"big np\" -> x\n\"n\" -> y\n");
    assert_eq!(best("g.rtg"), "(S x y n C#)\n");
    folder.write("m.xrs", "\"q 1\"\n\"q 1\".S(\"x.y\":) -> at 9:30 r.\"x.y\"\nr.a -> b\n");
    assert_eq!(best("m.xrs"), "at 9:30 b\n");

    folder.write("g.cfg", "S\nS -> \"@NP\" . \"S\"\n\"@NP\" -> # a # 0.5\n");
    folder.run(&["compile", "g.cfg", "-o", "saved.cfg"]);
    assert!(folder.read("saved.cfg").starts_with(b"% TYPE CFG\nS\n"));
    assert_eq!(best("saved.cfg"), "(S (@NP # a) . S)\n");
    // This word and its category both need quotes, so the state gets another name.
    folder.run(&[
        "compile",
        r##"grammar { start s; s -> S(t); t -> "#"("#") }"##,
        "-o",
        "sign.cfg",
    ]);
    assert_eq!(best("sign.cfg"), "(S (t #))\n");
}

#[test]
fn nltk_grammars() {
    let folder = Folder::new();
    let parse = |grammar: &str, sentence: &str, semiring: &str| {
        folder.write("g.cfg", grammar).write("in.txt", sentence);
        folder.run(&["parse", "g.cfg", "in.txt", "-k", "5", "--semiring", semiring])
    };
    let weighted = "S -> NP 'sleeps' [1.0]\nNP -> 'Ann' [0.25] | 'Bo'[.75]\n";
    assert_eq!(parse(weighted, "Bo sleeps", "viterbi"), "1\t0.75\t(S (NP Bo) sleeps)\n");
    let cost: f64 =
        parse(weighted, "Ann sleeps", "tropical").split('\t').nth(1).unwrap().parse().unwrap();
    assert!(near(cost, 4.0_f64.ln()), "{cost}");

    let plain = "% start S/NP\n# A comment.\nDet -> 'the' | | 'the'\n\nS/NP -> Det N-1 \\\n   \"'s\" '#' '|'\nN-1 -> 'Det'\n";
    assert_eq!(
        parse(plain, "the Det 's # |", "viterbi"),
        "1\t1\t(S/NP (Det the) (N-1 Det) 's # |)\n"
    );
    assert_eq!(parse(plain, "Det 's # |", "viterbi"), "1\t1\t(S/NP (Det ε) (N-1 Det) 's # |)\n");
    assert_eq!(
        parse("% start here -> now\nS % not -> this\nS -> 'a'\n", "'a'", "viterbi"),
        "1\t1\t(S 'a')\n"
    );

    for (grammar, cause) in [
        ("S -> NP[NUM=?n] VP[NUM=?n]\n", "g.cfg:1: this is one of NLTK's feature grammars"),
        ("%start S\nS[-INV] -> 'a'\n", "g.cfg:2: this is one of NLTK's feature grammars"),
        ("S -> 'a' [0.5] | 'b'\n", "g.cfg:1: some right sides have a probability"),
        ("S -> 'a\n", "g.cfg:1: a quote is never closed"),
        ("S -> 'a'\n | 'b'\n", "g.cfg:2: expected a category"),
        ("S -> a b # 0.5\n", "g.cfg:1: expected a category or a quoted word, but found `#`"),
        ("S -> a b\n", "the start `S` derives no sentence"),
    ] {
        folder.write("g.cfg", grammar).fails(&["eval", "load(\"g.cfg\")"], 1, cause);
    }
}

/// Checks the best translation of a sentence, and the logarithm of its weight.
#[track_caller]
fn check_translation(folder: &Folder, machine: &str, sentence: &str, wanted: &str, score: f64) {
    let line = folder.write("in.txt", sentence).run(&["translate", machine, "in.txt", "-k", "1"]);
    let [_, weight, found] = line.trim_end().split('\t').collect::<Vec<_>>()[..] else {
        panic!("{line:?}")
    };
    assert_eq!(found, wanted);
    let found_score = weight.parse::<f64>().unwrap().ln();
    assert!(near(found_score, score), "{found_score} is not {score}");
}

#[test]
fn hiero_rules_get_what_cdec_adds() {
    let folder = Folder::new();
    folder.write("grammar.txt", "[X] ||| a b ||| p ||| F=5\n[X] ||| a ||| A [1999] ||| F=1\n");
    folder.write("more", "[X] ||| b ||| B\u{A0}b ||| F=1\n[X] ||| c d ||| C ||| F=1\n");
    let machine = r#"load(["grammar.txt", "more"], "weights.txt")"#;
    let both = "A [1999] B\u{A0}b";
    folder.write("weights.txt", "F -1\nGlue -0.5\nLanguageModel 2\nUnused 0\n");
    check_translation(&folder, machine, "a b", both, -2.5);
    check_translation(
        &folder,
        r#"load("grammar.txt", "weights.txt")"#,
        "a a",
        "A [1999] A [1999]",
        -2.5,
    );
    folder.write("weights.txt", "F -1\nWordPenalty 4\nSourceWordPenalty=1\nArity_0 -0.25\n");
    check_translation(&folder, machine, "a b", "p", -5.25 - 6.0 * LOG10_E);

    // The word c has a rule only in a phrase, and z has none.
    folder.write("weights.txt", "F -1\nPassThrough -7\nWordPenalty -1\n");
    folder.run(&["compile", machine, "-o", "saved.wfm"]);
    let score = -15.0 + 4.0 * LOG10_E;
    for (machine, score) in
        [(machine, score), ("saved.wfm", score), ("load(\"saved.wfm\")^2", 2.0 * score)]
    {
        check_translation(&folder, machine, "z a c", "z A [1999] c", score);
    }
    let with_model = format!("{machine} ▷ yields(((Σ \\ 'zz') + ('zz' @ 0.5))*)");
    check_translation(
        &folder,
        &with_model,
        "zz zz",
        "zz zz",
        -14.0 + 2.0 * LOG10_E + 0.25_f64.ln(),
    );

    folder.write("weights.txt", "F -1\nNonLatinCount -3\nLanguageModel_OOV 1\n");
    folder.fails(
        &["eval", machine],
        1,
        "cannot be computed here: `NonLatinCount`, `LanguageModel_OOV`",
    );
}

#[test]
fn hiero_rules_get_what_joshua_adds() {
    let folder = Folder::new();
    folder.write("grammar", "[X] ||| a ||| A ||| Rare=1 2 3\n[S] ||| b ||| B ||| 0 0\n");
    let glue = "[GOAL] ||| <s> ||| <s> ||| 0\n[GOAL] ||| [GOAL,1] [X,2] ||| [GOAL,1] [X,2] ||| -1\n\
                [GOAL] ||| [GOAL,1] </s> ||| [GOAL,1] </s> ||| 0\n";
    folder.write("glue", glue).write("plain", "[X] ||| a ||| A ||| Rare=1 2 3\n");
    let weights = "lm_0 1\ntm_pt_0 1\ntm_pt_1 0.5\ntm_glue_0 0.25\nRare -1\n";
    folder.write("w", format!("{weights}WordPenalty -1\nOOVPenalty 0.1\nPhrasePenalty 0.125\n"));
    for machine in [r#"load(["grammar", "glue"], "w")"#, r#"load("plain", "w")"#] {
        // The two sentence marks count as words.
        check_translation(
            &folder,
            machine,
            "a z",
            "A z",
            -4.5 + 0.125 - 10.0 + 0.5 + 4.0 * LOG10_E,
        );
        assert_eq!(folder.run(&["translate", machine, "in.txt", "-k", "9"]).lines().count(), 2);
    }
    folder.write("w", "tm_pt_0 1\ntm_other_0 1\n").fails(
        &["eval", "load(\"plain\", \"w\")"],
        1,
        "w:2: these weights",
    );
}

#[test]
fn hiero_rules_are_recognised_with_any_line_ending() {
    let folder = Folder::new();
    for ending in ["\n", "\r\n", "\r"] {
        folder.write("rules", ["# A comment.", "[Y] ||| a ||| b", ""].join(ending));
        assert_eq!(folder.run(&["eval", "total(load(\"rules\"))"]), "1\n");
    }
}
