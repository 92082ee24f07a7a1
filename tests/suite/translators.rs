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
        "print lambdas(saved) == lambdas(T), sort(lambdas(read)[0..8]) == sort(lambdas(rules))",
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
    folder.write("odd", "[X] b\nc\n").fails(
        &["extract", "odd", "f", "-o", "r.scfg"],
        1,
        "cannot hold the word `[X]`",
    );
}
