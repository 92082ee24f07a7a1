//! Treebank grammars, and expectation maximisation.

use fastrand::Rng;

use crate::support::{Folder, Ring, near, random_string};
use crate::trees::{Grammar, KINDS};

fn likelihoods(report: &str) -> Vec<f64> {
    let values: Vec<f64> =
        report.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(values.windows(2).all(|pair| pair[1] >= pair[0] - 1e-9), "{report}");
    values
}

#[test]
fn a_treebank_gives_relative_frequencies_and_a_rule_for_rare_words() {
    let folder = Folder::new();
    folder.write(
        "bank.ptb",
        "( (S (N dogs)\n  (V bark)) )\n(S (N dogs) (V run))\n(S (N cats) (V run))\n(N dogs)\n",
    );
    let weigh = |rare: &str| {
        folder.run(&[
            "eval",
            "--exact",
            &format!("let G = treebank(\"bank.ptb\"{rare}); print G('cats bark'), G('<unk> run'), total(G)"),
        ])
    };
    assert_eq!((weigh(", 0"), weigh("")), ("1/16 0 1\n".into(), "3/80 3/40 1\n".into()));
    folder.write("in.txt", "mice run\n");
    assert_eq!(
        folder.run(&["parse", "treebank(\"bank.ptb\")", "in.txt", "--unknown", "<unk>"]),
        "(S (N mice) (V run))\n"
    );
}

#[test]
fn one_step_gives_the_expected_counts() {
    let folder = Folder::new();
    // The one example has the posteriors 1/4 and 3/4, and passes a unary cycle once on average.
    folder.write(
        "g.rtg",
        "s\ns -> S(a) # 0.1\ns -> S(b) # 0.3\ns -> s # 0.5\ns -> z # 0.1\na -> x\nb -> x\n",
    );
    for (name, data) in [("brackets", "(S x)\n"), ("functional", "S(x)\n"), ("string", "x\n")] {
        let report = folder.write(name, data).run(&[
            "train",
            "g.rtg",
            name,
            "--iterations",
            "1",
            "-o",
            "new.rtg",
        ]);
        assert!(
            near(likelihoods(&report)[0], 0.8_f64.ln()) && likelihoods(&report)[1].abs() < 1e-12
        );
        assert_eq!(
            folder.run(&[
                "eval",
                "[weight(d) for d in best(load(\"new.rtg\"), 3)] ≈ [3/8, 3/16, 1/8]"
            ]),
            "true\n"
        );
    }
    folder.write("pairs.tsv", "a\tb\na\tb\na\tc\nd\td\n");
    let arguments = ["train", "'a':'b' + 'a':'c' + 'e':'e'", "pairs.tsv", "-o", "t.wfm"];
    folder.fails(&arguments, 1, "pairs.tsv:4: the machine has no derivation");
    assert!(!folder.path("t.wfm").exists());
    let outcome = folder.attempt(&[&arguments[..], &["--skip-underivable"]].concat());
    assert!(
        outcome.status == 0 && outcome.errors.contains("leaving out 1 of 4 examples"),
        "{}",
        outcome.errors
    );
    assert_eq!(
        folder.run(&["eval", "let T = load(\"t.wfm\"); print T('a', 'b') ≈ 2/3, T('e', 'e')"]),
        "true 0\n"
    );
    folder.write("more.tsv", "a\tb\na\tc\ne\te\n").run(&[
        "train",
        "'a':'b' + 'a':'c' + 'e':'e'",
        "more.tsv",
        "--conditional",
        "-o",
        "t.wfm",
    ]);
    assert_eq!(
        folder.run(&["eval", "let T = load(\"t.wfm\"); print T('a', 'b'), T('e', 'e')"]),
        "0.5 1\n"
    );
    folder.fails(
        &["train", "'a':'b'", "string", "-o", "t.wfm"],
        1,
        "string:1: expected an input and an output",
    );
}

#[test]
fn the_likelihood_never_falls_and_is_that_of_the_saved_machine() {
    let folder = Folder::new();
    for seed in 0..16 {
        let random = &mut Rng::with_seed(seed);
        let kind = KINDS[seed as usize % 4];
        let grammar = Grammar::random(random, kind, Ring::Real);
        let all: Vec<_> = grammar
            .derivations(0)
            .into_iter()
            .filter(|d| d.0.iter().all(|tree| (1..6).contains(&tree.leaves().len())))
            .collect();
        let Some(pairs) = (0..20)
            .map(|_| random.choice(&all).map(|d| d.0.clone().map(|tree| tree.leaves().join(" "))))
            .collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let line = |[x, y]: &[String; 2]| {
            if kind == "grammar" { format!("{x}\n") } else { format!("{x}\t{y}\n") }
        };
        folder
            .write("m.wfst", format!("let M = {}", grammar.code()))
            .write("data", pairs.iter().map(line).collect::<String>());
        let train = |threads| {
            folder.run(&[
                "train",
                "m.wfst",
                "data",
                "--iterations",
                "6",
                "--threads",
                threads,
                "-o",
                "new.wfm",
            ])
        };
        assert_eq!(train("1"), train("3"));
        let terms = pairs
            .iter()
            .map(|[x, y]| format!("log(M('{x}', '{y}'))"))
            .collect::<Vec<_>>()
            .join(" + ");
        let own: f64 = folder
            .run(&["eval", &format!("let M = load(\"new.wfm\"); {terms}")])
            .trim()
            .parse()
            .unwrap();
        assert!((likelihoods(&train("1"))[6] - own).abs() < 1e-9);
    }
    let random = &mut Rng::with_seed(0);
    let pairs: String = (0..30)
        .map(|_| random_string(random, "ab", 1..7))
        .map(|x| format!("{x}\t{}\n", x.replacen('a', "", 1).replace('b', "c")))
        .collect();
    let edits = "((re\"[ab]\"?):(re\"[ac]\"?))*";
    let values = likelihoods(&folder.write("pairs", pairs).run(&[
        "train",
        edits,
        "pairs",
        "-o",
        "edits.wfm",
    ]));
    assert!(values[10] > values[0] + 10.0);
    assert_eq!(folder.run(&["eval", "output(best(\"bb\" ∘ load(\"edits.wfm\")))"]), "cc\n");
}

#[test]
fn conditional_weights_sum_to_at_most_one_for_each_input() {
    let folder = Folder::new();
    let train = |model: &str, data: &str| {
        let arguments =
            ["train", model, "data", "--conditional", "--iterations", "1", "-o", "new.wfm"];
        likelihoods(&folder.write("data", data).run(&arguments))
    };
    folder.write("overlap.xr", "q\nq.S(x0:) -> X(q.x0) # 0.5\nq.S(a) -> Y # 0.5\nq.a -> b\n");
    assert!(near(train("overlap.xr", "S(a)\tX(b)\nS(a)\t(Y)\n")[1], 0.25_f64.ln()));
    folder.write("idle.xr", "q\nq.x0: -> W(q.x0) # 0.5\nq.a -> b # 0.5\nq.c -> d # 0.5\n");
    let values = train("idle.xr", "(a)\tW(W(b))\n");
    assert!(
        near(values[0], 0.125_f64.ln()) && near(values[1], (4.0_f64 / 27.0).ln()),
        "{values:?}"
    );
    assert_eq!(folder.run(&["eval", "total(tree\"c\" ◁ load(\"new.wfm\")) ≈ 1"]), "true\n");
    folder.write(
        "apart.xr",
        "q\nq.S(x0:A) -> X(r.x0) # 0.5\nq.S(x0:B) -> Y(r.x0) # 0.5\nr.A(a) -> a\nr.B(a) -> a\n",
    );
    assert_eq!(train("apart.xr", "S(A(a))\tX(a)\nS(B(a))\tY(a)\n"), [0.0, 0.0]);
    train("(\"a\":\"b\" + \"c\":\"d\" + ε:\"x\")*", "a\txb\nc\td\n");
    assert_eq!(folder.run(&["eval", "total(\"ac\" ∘ load(\"new.wfm\")) ≈ 1"]), "true\n");
    folder.write("g.rtg", "q\nq -> a\n").fails(
        &["train", "g.rtg", "data", "--conditional", "-o", "o.rtg"],
        1,
        "needs a transducer",
    );
}

#[test]
fn corpora_have_counts_and_comments() {
    let folder = Folder::new();
    folder.write("g.rtg", "q\nq -> S(a b)\nq -> a\n");
    let train = |data: &str| {
        likelihoods(&folder.write("data", data).run(&["train", "g.rtg", "data", "-o", "o.rtg"]))[1]
    };
    for data in
        ["% a note\nS(a b) # 3\na\n", "% a note\n(S a\n b) # 3\n(a)\n", "(S a b) # 2\n(S a b)\na\n"]
    {
        assert!(near(train(data), 3.0 * 0.75_f64.ln() + 0.25_f64.ln()), "{data}");
    }
    assert!(near(train("(S a b)\na\n"), 0.25_f64.ln()));
    folder.write("data", "S(a b) # 0\n").fails(
        &["train", "g.rtg", "data", "-o", "o.rtg"],
        1,
        "data:1: a count must",
    );
    folder.write("data", "% b\n").fails(
        &["train", "g.rtg", "data", "-o", "o.rtg"],
        1,
        "read as a string",
    );
    let fit = |machine: &str, data: &str| {
        folder.write("data", data).run(&["train", machine, "data", "-o", "o.wfm"])
    };
    assert_eq!(fit("g.rtg", "(\nS\na\nb\n)\n"), fit("g.rtg", "(S a b)"));
    assert_eq!(fit("DNA*", ">x\nAC\nG\n>y\nTT\n"), fit("DNA*", "ACG\nTT\n"));
    let plain = fit("(Σ:Σ)*", "a\tb\n");
    assert_eq!(fit("(Σ:Σ)*", "\"input\"\t\"output\"\n\"a\"\t\"b\"\t\n"), plain);
    folder.write("titled.tsv", "Pairs\ninput\toutput\na\tb\n");
    assert_eq!(folder.run(&["train", "(Σ:Σ)*", "titled.tsv", "-o", "o.wfm"]), plain);
}

#[test]
fn tiburons_examples_have_a_line_for_each_part() {
    let folder = Folder::new();
    folder.write("m.xr", "q\nq.S(a) -> T(b)\nq.S(a) -> b\n");
    folder.write("m.xrs", "q\nq.S(a) -> \"(\" b\nq.S(a) -> *e*\n");
    folder.write("g.rtg", "q\nq -> S(a b)\nq -> a\n");
    for (machine, data, flags) in [
        ("m.xr", "% counts\n3\nS(a) % a tree\nT(b)\n\n1\nS(a)\nb\n", &[][..]),
        ("m.xr", "S(a)\nb\nS(a)\nT(b)\nS(a)\nT(b)\nS(a)\nT(b)\n", &[]),
        ("m.xrs", "3\nS(\"a\")\n\"(\" \"b\"\n1.0\nS(a)\n*e*\n", &[]),
        ("g.rtg", "3\nS(a b)\n1\na\n", &[]),
        ("g.rtg", "3\n\"a\" b\n1\na\n", &["--format", "tiburon"]),
    ] {
        let report = folder
            .write("data", data)
            .run(&[&["train", machine, "data", "-o", "o.wfm"], flags].concat());
        assert!(near(likelihoods(&report)[1], 3.0 * 0.75_f64.ln() + 0.25_f64.ln()), "{data}");
    }
    folder.write("data", "S(a)\nb\nS(a)\n");
    folder.fails(
        &["train", "m.xr", "data", "-o", "o.wfm"],
        1,
        "data:3: the file ends inside this example",
    );
    folder.write("tied.xr", "q\nq.S(a) -> T(b) @ 1\nq.S(a) -> b # 0.5 @ 1\n");
    folder.fails(&["train", "tied.xr", "data", "-o", "o.wfm"], 1, "tied.xr:3: this rule is tied");
}

#[test]
fn a_corpus_that_could_be_something_else_is_refused_with_the_flag_that_settles_it() {
    let folder = Folder::new();
    folder.write("g.rtg", "q\nq -> S(a)\nq -> a\nq -> \"S(a)\"\nq -> 3\n");
    folder.write("m.xr", "q\nq.S(a) -> T(b)\nq.S(a) -> b\n");
    for (machine, data, cause, flag) in [
        ("g.rtg", "a\nS(a)\n", "data:2: this looks like a tree", "--trees"),
        ("g.rtg", "a\nS(a)\n", "data:2: this looks like a tree", "--strings"),
        ("g.rtg", "3\na\n", "data:1: every other line is a number", "--format lines"),
        ("m.xr", "S(a)\tb\nS(a)\tT(b)\n", "data:2: this looks like a tree", "--trees=output"),
        ("Σ*", "yes\tab\nno\tba\n", "data:1: this line has a tab", "--format lines"),
        ("(Σ:Σ)*", "a\nb\n", "data:1: expected an input and an output", "--format tiburon"),
    ] {
        let mut arguments = vec!["train", machine, "data", "-o", "o.wfm"];
        folder.write("data", data).fails(&arguments, 1, cause);
        folder.fails(&arguments, 1, flag);
        arguments.extend(flag.split(' '));
        folder.run(&arguments);
    }
    folder.write("data", "Pairs\ninput\toutput\na\tb\n");
    folder.fails(
        &["train", "(Σ:Σ)*", "data", "-o", "o.wfm"],
        1,
        "data:1: expected an input and an output",
    );
}

#[test]
fn a_class_learns_each_symbol_of_the_data() {
    let folder = Folder::new();
    let train = |machine: &str, data: &str, flags: &[&str]| {
        let arguments =
            [&["train", machine, "data", "--iterations", "3", "-o", "new.wfm"], flags].concat();
        likelihoods(&folder.write("data", data).run(&arguments))[3]
    };
    let holds = |claim: &str| {
        folder.run(&["eval", &format!("let E = load(\"new.wfm\"); {claim}")]) == "true\n"
    };
    for class in ["Σ", "re\"[a-z]\"", "re\"[^0-9]\""] {
        // Two of five steps read a, one reads b, and two stop.
        let found = train(&format!("{class}*"), "ab\na\n", &[]);
        assert!(near(found, 4.0 * 0.4_f64.ln() + 0.2_f64.ln()), "{class}: {found}");
        assert!(holds("[E(\"b\"), E(\"z\"), total(E)] ≈ [0.08, 0, 1]"), "{class}");

        let pairs = format!("({class}:{class})*");
        assert!(
            near(train(&pairs, "ab\tab\nab\tac\n", &["--conditional"]), 0.25_f64.ln()),
            "{class}"
        );
        assert!(
            holds("[E(\"ab\", \"ac\"), E(\"ab\", \"zz\"), total(\"bab\" ∘ E)] ≈ [0.5, 0, 1]"),
            "{class}"
        );
        assert!(near(train(&pairs, "ab\tab\nab\tac\n", &[]), -2.0 * 54.0_f64.ln()), "{class}");
        assert!(holds("total(E) ≈ 1"), "{class}");
    }

    let edits = "(Σ + Σ:Σ + Σ:ε + ε:Σ)*";
    for flags in [&[][..], &["--conditional"]] {
        let found = train(edits, "abc\tac\nba\tbba\nc\tb\n", flags);
        let own = "log(E(\"abc\", \"ac\") * E(\"ba\", \"bba\") * E(\"c\", \"b\"))";
        let own =
            folder.run(&["eval", &format!("let E = load(\"new.wfm\"); {}", own.replace('*', "·"))]);
        assert!(found < 0.0 && near(found, own.trim().parse().unwrap()), "{found} {own}");
    }
    assert!(holds("total(\"cab\" ∘ E) ≈ 1"));

    train("(Σ + \"a\":\"b\" + \"q\":\"k\")*", "a\ta\na\tb\na\tb\na\tb\n", &["--conditional"]);
    assert!(holds("[E(\"az\", \"bz\"), E(\"q\", \"q\")] ≈ [0.75, 0.5]"));
}

#[test]
fn a_treebank_drops_annotations_unless_asked_to_keep_them() {
    let folder = Folder::new();
    let notice =
        "*x*x*x*x*x*x*\n*x*  Copyright (C) 1995  *x*\n\n( @0y0012sx )\n( END_OF_TEXT_UNIT )\n";
    let tree =
        "( (S (NP-SBJ-1 (-LRB- -LRB-) (N well-1))\n (VP=2 (V go) (S (NP (-NONE- *T*-1))))) )\n";
    folder.write("t.mrg", format!("{notice}{tree}( (X (-NONE- *)) )\n{tree}"));
    for (arguments, wanted) in [
        ("", "(S (NP (-LRB- -LRB-) (N well-1)) (VP (V go)))"),
        (", \"tags\"", "(S (NP-SBJ (-LRB- -LRB-) (N well-1)) (VP (V go)))"),
        (", 0, \"indices\"", "(S (NP-1 (-LRB- -LRB-) (N well-1)) (VP=2 (V go)))"),
    ] {
        let machine = format!("treebank(\"t.mrg\"{arguments})");
        assert_eq!(folder.run(&["eval", &format!("output(best({machine}))")]).trim(), wanted);
    }
    let whole = "(S (NP-SBJ-1 (-LRB- -LRB-) (N well-1)) (VP=2 (V go) (S (NP (-NONE- *T*-1)))))";
    folder.write("one.mrg", format!("<S ID=1>\n{tree}</S>\n"));
    let weight = format!("treebank(\"one.mrg\", 0, \"traces indices tags\")(tree\"{whole}\")");
    assert_eq!(folder.run(&["eval", &weight]), "0.25\n");
    folder.fails(&["eval", "treebank(\"t.mrg\", \"all\")"], 1, "unknown option `all`");
    folder.write("stray.mrg", "(S a)\nb\n").fails(
        &["eval", "treebank(\"stray.mrg\")"],
        1,
        "stray.mrg:2: expected a",
    );

    folder.write("same.mrg", format!("{notice}{tree}"));
    let report = folder.run(&[
        "train",
        "treebank(\"same.mrg\", 0)",
        "same.mrg",
        "--iterations",
        "1",
        "-o",
        "o.wfm",
    ]);
    assert_eq!(likelihoods(&report), [0.0, 0.0]);
}

#[test]
fn bracketed_trees_are_peoples_text() {
    let folder = Folder::new();
    folder
        .write("t.ptb", "(S cafe\u{301} 10\u{A0}000)\n")
        .write("in.txt", "caf\u{E9} 10\u{A0}000\n");
    assert_eq!(
        folder.run(&["parse", "treebank(\"t.ptb\")", "in.txt"]),
        "(S caf\u{E9} 10\u{A0}000)\n"
    );
}
