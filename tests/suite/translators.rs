//! Extracting rules, tuning their λs, and scoring results.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::{Folder, Script};

type Span = std::ops::Range<usize>;

/// Lists Hiero's rules of one pair by their definition, as `source ||| target`.
fn hiero_rules(words: [&[String]; 2], links: &[[usize; 2]]) -> Vec<String> {
    let spans = |length: usize| {
        (0..length).flat_map(move |start| (start + 1..=length).map(move |end| start..end))
    };
    let mut cuts: Vec<[Span; 2]> = Vec::new();
    for cut in spans(words[0].len())
        .flat_map(|source| spans(words[1].len()).map(move |target| [source.clone(), target]))
    {
        let is_linked = |side: usize, at: usize| links.iter().any(|link| link[side] == at);
        if links.iter().all(|link| cut[0].contains(&link[0]) == cut[1].contains(&link[1]))
            && (0..2)
                .all(|side| is_linked(side, cut[side].start) && is_linked(side, cut[side].end - 1))
        {
            cuts.push(cut);
        }
    }
    let mut rules = Vec::new();
    for cut in &cuts {
        let inside: Vec<_> = cuts
            .iter()
            .filter(|own| cut[0].start <= own[0].start && own[0].end <= cut[0].end)
            .collect();
        let mut choices = vec![Vec::new()];
        for &first in &inside {
            choices.push(vec![first]);
            choices.extend(
                inside
                    .iter()
                    .filter(|second| first[0].end < second[0].start)
                    .map(|&second| vec![first, second]),
            );
        }
        for gaps in choices {
            let sides = [0, 1].map(|side| {
                let token = |at: usize| match gaps.iter().position(|gap| gap[side].contains(&at)) {
                    Some(gap) => (gaps[gap][side].start == at).then(|| format!("[X,{}]", gap + 1)),
                    None => Some(words[side][at].clone()),
                };
                cut[side].clone().filter_map(token).collect::<Vec<_>>()
            });
            let is_kept = |link: &[usize; 2]| {
                cut[0].contains(&link[0]) && gaps.iter().all(|gap| !gap[0].contains(&link[0]))
            };
            if sides[0].len() <= 5 && links.iter().any(is_kept) {
                rules.push(sides.map(|side| side.join(" ")).join(" ||| "));
            }
        }
    }
    rules
}

#[test]
fn hiero_rules_and_their_frequencies_follow_the_definition() {
    let random = &mut Rng::with_seed(5);
    let mut files = [String::new(), String::new(), String::new()];
    let mut counts: BTreeMap<String, f64> = BTreeMap::new();
    for _ in 0..60 {
        let words = ["ab", "xy"].map(|letters| {
            (0..random.usize(1..8))
                .map(|_| char::from(random.choice(letters.bytes()).unwrap()).to_string())
                .collect::<Vec<_>>()
        });
        let links: BTreeSet<[usize; 2]> = (0..random.usize(..7))
            .map(|_| [0, 1].map(|side| random.usize(..words[side].len())))
            .collect();
        let links = Vec::from_iter(links);
        for rule in hiero_rules([&words[0], &words[1]], &links) {
            *counts.entry(rule).or_default() += 1.0;
        }
        let links = links.iter().map(|[source, target]| format!("{source}-{target}")).collect();
        for (file, line) in files.iter_mut().zip([&words[0], &words[1], &links]) {
            *file += &format!("{}\n", line.join(" "));
        }
    }
    let folder = Folder::new();
    folder.write("f", &files[0]).write("e", &files[1]).write("a", &files[2]);
    folder.run(&[
        "extract",
        "f",
        "e",
        "--alignments",
        "a",
        "--translations",
        "1000",
        "-o",
        "rules.scfg",
    ]);
    let text = String::from_utf8(folder.read("rules.scfg")).unwrap();
    assert_eq!(text.lines().count(), counts.len());
    for line in text.lines() {
        let [_, source, target, features] = line.split(" ||| ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let values: Vec<f64> = features
            .split(' ')
            .map(|own| own.split_once('=').unwrap().1.parse().unwrap())
            .collect();
        let count = counts[&format!("{source} ||| {target}")];
        let unnumbered = |side: &str| side.replace("[X,2]", "[X,1]");
        for (at, side) in [source, target].into_iter().enumerate() {
            let alike = counts.iter().filter(|(rule, _)| {
                unnumbered(rule.split(" ||| ").nth(at).unwrap()) == unnumbered(side)
            });
            assert!(
                (values[at] - (count / alike.map(|own| own.1).sum::<f64>()).ln()).abs() < 1e-4,
                "{line}"
            );
        }
    }
}

#[test]
fn lexical_weights_average_over_the_links_of_a_word() {
    let folder = Folder::new();
    folder.write("f", "a b\na\n").write("e", "x\ny\n").write("a", "0-0 1-0\n0-0\n");
    folder.run(&["extract", "f", "e", "--alignments", "a", "-o", "rules"]);
    // The chance of x is the mean of 1/2 and 1, and a and b each have 1/2 given x.
    let rule = "[X] ||| a b ||| x ||| Forward=0 Backward=0 LexForward=-0.2877 LexBackward=-1.3863 Rarity=1\n";
    assert!(String::from_utf8(folder.read("rules")).unwrap().starts_with(rule));
}

/// Returns sentences of the form "noun verb adjective noun", their translations with the verb last and
/// the adjective after its noun, and the trees of both.
fn toy_text(random: &mut Rng, count: usize) -> [String; 4] {
    let mut texts = [const { String::new() }; 4];
    for _ in 0..count {
        let [subject, verb, adjective] = [(); 3].map(|()| random.u8(..6));
        let object = random.u8(6..12);
        texts[0] += &format!("n{subject} v{verb} a{adjective} n{object}\n");
        texts[1] += &format!("N{subject} N{object} A{adjective} V{verb}\n");
        texts[2] +=
            &format!("(S (N n{subject}) (VP (V v{verb}) (NP (A a{adjective}) (N n{object}))))\n");
        texts[3] +=
            &format!("(S (N N{subject}) (VP (NP (N N{object}) (A A{adjective})) (V V{verb})))\n");
    }
    texts
}

fn toy_folder() -> Folder {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(1);
    for (part, count) in [("train", 150), ("test", 20)] {
        for (extension, text) in ["f", "e", "ft", "et"].iter().zip(toy_text(random, count)) {
            folder.write(&format!("{part}.{extension}"), text);
        }
    }
    folder
}

#[test]
fn a_translator_is_learnt_from_strings_or_trees() {
    let folder = toy_folder();
    let wanted = String::from_utf8(folder.read("test.e")).unwrap();
    folder.run(&["extract", "train.f", "train.e", "--save-alignments", "links"]);
    assert_eq!(folder.read("links"), "0-0 1-3 2-2 3-1\n".repeat(150).as_bytes());
    folder.run(&[
        "compile",
        "tokens words; let L = ngrams(lines(\"train.e\"), 3)",
        "-o",
        "lm.arpa",
    ]);
    for (source, target, rules) in [
        ("f", "e", "r.scfg.gz"),
        ("f", "e", "r.wfm"),
        ("ft", "e", "r.wfm"),
        ("ft", "e", "r.xrs"),
        ("f", "et", "r.wfm"),
        ("ft", "et", "r.xr"),
    ] {
        folder.run(&[
            "extract",
            &format!("train.{source}"),
            &format!("train.{target}"),
            "-o",
            rules,
        ]);
        let spec = format!("load(\"{rules}\") ▷ yields(load(\"lm.arpa\"))");
        let input = format!("test.{source}");
        let flags: &[&str] = if source == "ft" { &["--trees"] } else { &[] };
        assert_eq!(
            folder.run(&[&["translate", &spec, &input, "--beam", "50"], flags].concat()),
            wanted,
            "{source} {target} {rules}"
        );
    }
    // Glue takes a node that no rule has, and a new word is copied.
    folder.run(&["extract", "train.ft", "train.e", "-o", "r.wfm"]);
    folder.write("odd", "(S (N n1) (N new) (VP (V v1) (NP (A a1) (N n7))) (N n2))");
    assert_eq!(folder.run(&["translate", "r.wfm", "odd", "--trees"]), "N1 new N7 A1 V1 N2\n");
}

#[test]
fn features_add_up_to_the_weight_and_tuning_gains() {
    let folder = toy_folder();
    let path = |name: &str| format!("{:?}", folder.path(name));
    let mut script = Script::new(&format!(
        "semiring viterbi; tokens words
let rules = extract({f}, {e}, rules = {scfg})
let L = ngrams(lines({e}), 2)
let M = with_lambdas(rules ▷ yields(L), [[\"Glue\", 30], [\"LM\", 0.1]])
let xs = lines({xs})
let ys = lines({ys})
let is_sum(M, row) = log(row[1]) ≈ sum([a[1] · b[1] for [a, b] in zip(lambdas(M), row[2])])
let adds_up(M) = unique([is_sum(M, row) for row in translate(M, 'n1 v1 new a2 n7', 9, beam = 50, features = true)])",
        f = path("train.f"), e = path("train.e"), xs = path("test.f"), ys = path("test.e"), scfg = path("r.scfg"),
    ));
    script.run("let T = tune(M, xs, ys, iterations = 4, k = 30)");
    script.expect("[score(translate(X, xs, beam = 200), ys) for X in [M, T]][1]", "100");
    script.expect("score(translate(M, xs, beam = 200), ys) < 30", "true");
    script.run(&format!(
        "let saved = load(save(T, {}))\nlet read = load({}) ▷ yields(L^0.5)",
        path("t.wfm"),
        path("r.scfg")
    ));
    script.expect(
        "[adds_up(X) for X in [M, T, T^2, saved, read]]",
        "[[true], [true], [true], [true], [true]]",
    );
    script.expect(
        "print lambdas(saved) == lambdas(T), lambdas(read)[0..8] == lambdas(rules)",
        "true true",
    );
    script.expect_error("with_lambdas(M, [[\"glue\", 1]])", "has no feature `glue`");

    let report =
        folder.run(&["tune", "t.wfm", "test.f", "test.e", "--iterations", "1", "-o", "again.wfm"]);
    assert!(
        report.starts_with("iteration 0\tbleu 100.00\n") && report.contains("\nLM\t"),
        "{report}"
    );
    let line =
        folder.run(&["translate", "again.wfm", "test.f", "--beam", "50", "-k", "1", "--features"]);
    assert!(line.split('\t').nth(3).unwrap().starts_with("Forward="), "{line}");
}

/// The figures are those that sacreBLEU 2 gives with `--tokenize none`.
#[test]
fn bleu_is_sacrebleus() {
    let mut script = Script::new(
        "let results = ['the cat sat on the mat', 'a a a a', '']
let first = ['the cat is on the mat', 'a b a', 'not translated']
let second = ['there is a cat on the mat', 'a a c d e', 'none']",
    );
    script.expect_near("score(results, first)", 24.60608780385093);
    script.expect_near("score(results, [first, second])", 29.221782352039483);
    script.expect("print score(['a b c'], ['a b c']), score(results, first, \"wer\") ≈ 500/11, score(results, first, \"ser\", 3)", "0 true 100");
}

#[test]
fn brackets_are_counted_as_evalb_does() {
    let folder = Folder::new();
    folder.write("gold", "(TOP (S (NP-SBJ (N I)) (VP (V give)\n (PRT (R up)) (NP (-NONE- *))) (. .)))\n\n(S (N a) (NP (NP (N b))))\n(S (N c))\n");
    folder.write(
        "parses",
        "(ROOT (S (NP (X I)) (VP (V give) (ADVP (R up) (. .)))))\n(S (NP (N a)) (NP (N b)))\n\n",
    );
    let figures =
        "f1\t85.71\nprecision\t85.71\nrecall\t85.71\nexact\t50.00\nsentences\t2\nskipped\t1\n";
    assert_eq!(folder.run(&["score", "parses", "gold"]), figures);
    assert!(folder.run(&["score", "parses", "gold", "--longest", "3"]).starts_with("f1\t66.67\n"));
    folder.write("other", "(S (N a))\n(S (N b))\n(S (N c))\n").fails(
        &["score", "other", "gold"],
        1,
        "other:1: this parse has other words",
    );
}

#[test]
fn texts_that_do_not_go_together_are_refused() {
    let folder = Folder::new();
    folder.write("f", "a b\nc\n").write("e", "\u{FEFF}x  y\r\n\r\nz\r\n\r\n").write("short", "x\n");
    folder.write("links", "0-0 1-1\n0-0\n").run(&[
        "extract",
        "f",
        "e",
        "--alignments",
        "links",
        "-o",
        "r.scfg",
    ]);
    folder.fails(&["extract", "f", "short", "-o", "r.scfg"], 1, "2 in f and 1 in short");
    folder.fails(&["extract", "f", "e", "-o", "r.fst"], 2, ".scfg");
    folder.fails(&["extract", "f", "e", "-o", "f"], 1, "input");
    for (links, message) in [
        ("1-1 2-2\n1-1\n", "links:1: the link 2-2 lies outside"),
        ("0-0\n", "alignments for 1 pair"),
        ("0:0\n", "links:1: expected a link"),
    ] {
        folder.write("links", links).fails(
            &["extract", "f", "e", "--alignments", "links", "-o", "r.scfg"],
            1,
            message,
        );
    }
    folder.write("padded", "z\n\n").fails(
        &["extract", "f", "padded", "-o", "r.scfg"],
        1,
        "padded:2: this line is empty",
    );
}

#[test]
fn a_word_that_hieros_text_cannot_hold_is_refused_before_aligning() {
    let folder = Folder::new();
    folder.write("f", "a b\nc\n").write("e", "x y\n[laughter] z\n");
    folder.fails(
        &["extract", "f", "e", "--save-alignments", "links", "-o", "r.scfg"],
        1,
        "e:2: Hiero's format cannot hold the word `[laughter]`",
    );
    assert!(!folder.path("links").exists());
    folder.fails(&["eval", r#"extract("e", "f", rules = "r.scfg")"#], 1, "e:2: Hiero's format");
    folder.run(&["extract", "f", "e", "-o", "r.wfm"]);
}

#[test]
fn the_extension_of_rules_must_suit_them() {
    let folder = Folder::new();
    folder.write("f", "a\n").write("e", "x\n").write("tree", "(S a)\n");
    for name in ["rules.gz", "rules.txt", "rules.scfg.gz"] {
        folder.run(&["extract", "f", "e", "-o", name]);
        assert_eq!(folder.run(&["translate", name, "f"]), "x\n");
    }
    for (source, name) in [("f", "r.csv"), ("f", "r.wfm.gz"), ("f", "r.xrs"), ("tree", "r.gz")] {
        folder.fails(&["extract", source, "e", "-o", name], 2, "the extension must be");
    }
}

#[test]
fn rules_have_the_same_features_as_text_and_as_a_model() {
    let folder = Folder::new();
    folder.write("f", "a\nb\n").write("e", "x\ny\n").write("in", "a new b\n");
    folder.write("glue", "[S] ||| [X,1] ||| [1]\n[S] ||| [S,1] [X,2] ||| [1] [2] ||| Glue=1\n");
    let [text, model] = ["r.scfg", "r.wfm"].map(|name| {
        folder.run(&["extract", "f", "e", "-o", name]);
        folder.run(&["translate", name, "in", "-k", "1", "--features"])
    });
    assert_eq!(text, model);
    assert!(text.contains(" PhrasePenalty=2 "), "{text}");
    let joined = r#"load(["r.scfg", "glue"])"#;
    assert_eq!(folder.run(&["translate", joined, "in", "-k", "1", "--features"]), model);
}

#[test]
fn a_power_of_a_language_model_is_its_lambda() {
    let folder = Folder::new();
    let mut script = Script::new(&format!(
        "semiring viterbi
let R = grammar {{ start s; s -> \"a\" }}
let L = \"a\" @ 0.25
let saved = load(save(R ▷ yields(L^0.5), {:?}))
let halves = [R ▷ yields(L^0.5), R ▷ yields(L)^0.5, (R ▷ yields(L^0.25))^2, R ▷ yields((L^2)^0.25), saved]",
        folder.path("m.wfm")
    ));
    script.expect(
        r#"unique([[lambdas(M)[1], total(M), total(with_lambdas(M, [["LM", 2]]))] for M in halves])"#,
        r#"[[["LM", 0.5], 0.5, 0.0625]]"#,
    );
    script.expect("lambdas((R ▷ yields(L))^2)[1]", r#"["LM", 2]"#);
    script.expect("total(R \\ yields(L^2))", "0");

    // A third is no floating number, and a square hides a sign.
    let mut script = Script::new("semiring exact real; let R = grammar { start s; s -> \"a\" }");
    script.expect("total(R ▷ yields(\"a\" @ 1/8)^(1/3))", "1/2");
    script.expect("lambdas((R ▷ yields((\"a\" @ 1/1024)^(1/10)))^3)[1]", r#"["LM", 0.3]"#);
    script.expect("total(convert(R ▷ yields(((\"a\" @ -3)^2)^(1/2)), \"real\"))", "3");
}

/// A sentence takes another way to its copied words, which serves as the definition.
#[test]
fn unknown_words_of_a_tree_are_copied_as_those_of_its_sentence() {
    let random = &mut Rng::with_seed(3);
    let mut script = Script::new(
        r#"semiring exact viterbi; tokens words
let M = wtt { start q; q(S(x1, x2)) -> S(q(x2), q(x1)) @ 1/3; q(S(x1, x2)) -> S(q(x1), q(x2)) @ 1/5
  q(T(x1, x2, x3)) -> S(q(x3), q(x1), q(x2)); q("a") -> "b" @ 1/7; q(N("a")) -> "c" @ 1/2
  q("<any other word>") -> "<any other word>" @ 1/17; q(N("<any other word>")) -> "<any other word>" }
let shape = grammar { start s; s -> S(N(w), T(w, w, w)); w -> "a"; w -> "<any other word>" }
let L = (Σ @ 1/11 + 'new1 new0' @ 1/2 + 'b new2' @ 1/13)*
let found(M, x) = sort(translate(M, x, 100000))"#,
    );
    for _ in 0..12 {
        let [first, second, third, fourth] =
            [(); 4].map(|()| *random.choice(&["a", "new0", "new1", "new2"]).unwrap());
        let tree = format!("tree\"(S (N {first}) (T {second} {third} {fourth}))\"");
        let wanted = script
            .run(&format!("found(shape ◁ (M ▷ yields(L)), '{first} {second} {third} {fourth}')"));
        assert!(wanted.contains(first.replace('a', "c").as_str()), "{wanted}");
        script.expect(&format!("found(M ▷ yields(L), {tree})"), wanted.trim_end());
    }
}

#[test]
fn trees_may_be_in_tiburons_notation() {
    let folder = Folder::new();
    folder.write("m.xrs", "q\nq.A(B(x0: x1:) C) -> q.x1 q.x0\nq.D -> d\nq.E -> e\n");
    folder.write("tiburon", "% a comment\nA(B(D E) C)\nA(B(\"E\" D) C) # 0.5\n");
    folder.write("brackets", "(A (B D E) C)\n(A (B E D) C)\n");
    assert_eq!(folder.run(&["translate", "m.xrs", "tiburon", "--trees"]), "e d\nd e\n");
    let figures = folder.run(&["score", "tiburon", "brackets"]);
    assert!(figures.starts_with("f1\t100.00\n") && figures.contains("sentences\t2\n"), "{figures}");
    for (text, message) in [("A(B(D E) C\n", "never closed"), ("7 (A b)\n", "outside any bracket")]
    {
        folder.write("bad", text).fails(&["translate", "m.xrs", "bad", "--trees"], 1, message);
    }
}

#[test]
fn sentences_may_start_with_a_bracket() {
    let folder = Folder::new();
    folder.write("f", "( applause ) thank you\n").write("tree", "(S (N a) (V b))\n");
    folder.fails(&["score", "f", "f"], 1, "pass --strings");
    assert!(folder.run(&["score", "f", "f", "--strings"]).starts_with("bleu\t100.00\n"));
    assert_eq!(folder.run(&["eval", r#"score("f", "f", strings = true)"#]), "100\n");
    folder.run(&["extract", "f", "f", "--strings", "-o", "r.wfm"]);
    folder.run(&["tune", "r.wfm", "f", "f", "--strings", "--iterations", "0", "-o", "t.wfm"]);
    folder.write("links", "0-1 1-3\n");
    folder.run(&[
        "extract",
        "tree",
        "f",
        "--strings=output",
        "--alignments",
        "links",
        "-o",
        "r.xrs",
    ]);
    assert_eq!(folder.run(&["translate", "r.xrs", "tree", "--trees"]), "( applause ) thank you\n");
}

#[test]
fn failed_parses_are_skipped() {
    let folder = Folder::new();
    folder.write("gold", "(S (N a))\n\n(S (N b))\n\n(S\n (N c))\n\n(S (N d))\n");
    folder.write("parses", "(())\n(S (N b))\n()\n(TOP ())\n");
    let figures = folder.run(&["score", "parses", "gold"]);
    assert!(figures.starts_with("f1\t100.00\n"), "{figures}");
    assert!(figures.ends_with("sentences\t1\nskipped\t3\n"), "{figures}");
    folder.write("parses", "(S (N a) (N b))\n()\n()\n()\n");
    folder.fails(&["score", "parses", "gold"], 1, "it has 2 words, not 1");
    folder.write("parses", "()\n(S (N x))\n()\n()\n");
    folder.fails(&["score", "parses", "gold"], 1, "word 1 is `x`, not `b`");
}

#[test]
fn an_empty_last_line_does_not_hide_a_missing_one() {
    let folder = Folder::new();
    folder.write("whole", "a b c\nd e f\ng h i\nj k l\n").write("blank", "\n\n\n\n");
    folder.write("shifted", "a b c\ng h i\nj k l\n\n").write("ended", "a b c\nd e f\ng h i\n\n");
    folder.fails(&["score", "shifted", "whole"], 1, "shifted:2: a line seems to be missing");
    folder.fails(&["score", "whole", "shifted"], 1, "shifted:4: this line is empty");
    folder.fails(&["score", "whole", "blank"], 1, "blank: this file has no sentences");
    let outcome = folder.attempt(&["score", "ended", "whole"]);
    assert!(outcome.output.contains("ser\t25.00\n"), "{}", outcome.output);
    assert!(outcome.errors.contains("ended:4: this last line is empty"), "{}", outcome.errors);
}

#[test]
fn tuning_says_what_is_wrong_with_its_arguments() {
    let folder = Folder::new();
    folder.write("f", "a\nb\n").write("e", "x\ny\n").run(&["extract", "f", "e", "-o", "r.wfm"]);
    let errors = |arguments: &[&str]| {
        folder.attempt(&[&["tune", "--iterations", "0", "-o", "t.wfm"], arguments].concat()).errors
    };
    assert_eq!(errors(&["r.wfm", "f", "e"]), "");
    assert!(errors(&["r.wfm", "e", "f"]).contains("may be swapped"));
    let no_results = errors(&["r.wfm", "f", "e", "-k", "0"]);
    assert!(no_results.contains("at least one") && !no_results.contains(":1"), "{no_results}");
    let one_failure = errors(&["wtt { start q; q(\"a\") -> \"x\" }", "f", "e"]);
    assert!(one_failure.contains("f:2: no result") && !one_failure.contains(" have none"));
}

#[test]
fn one_figure_is_that_of_the_whole_report_and_a_table_is_refused() {
    let folder = Folder::new();
    folder.write("out", "a b c d x\nb a\nc\n").write("ref", "a b c d e\na b c\nc\n");
    let report = folder.run(&["score", "out", "ref"]);
    for line in report.lines() {
        let name = line.split('\t').next().unwrap();
        assert_eq!(folder.run(&["score", "out", "ref", "--by", name]).trim_end(), line);
    }
    folder.fails(&["score", "out", "ref", "--by", "f1"], 1, "no figure for sentences");
    folder.write("out", "u1\ta b c d e\nu2\t\nu3\tc\n");
    folder.fails(&["score", "out", "ref"], 1, "each line has a tab");
}
