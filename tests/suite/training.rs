//! Treebank grammars, and expectation maximisation.

use fastrand::Rng;

use crate::support::{Folder, Ring, near, random_string};
use crate::trees::{Grammar, KINDS};

fn likelihoods(report: &str) -> Vec<f64> {
    let values: Vec<f64> = report.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(values.windows(2).all(|pair| pair[1] >= pair[0] - 1e-9), "{report}");
    values
}

#[test]
fn a_treebank_gives_relative_frequencies_and_a_rule_for_rare_words() {
    let folder = Folder::new();
    folder.write("bank.ptb", "( (S (N dogs)\n  (V bark)) )\n(S (N dogs) (V run))\n(S (N cats) (V run))\n(N dogs)\n");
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
    folder.write("g.rtg", "s\ns -> S(a) # 0.1\ns -> S(b) # 0.3\ns -> s # 0.5\ns -> z # 0.1\na -> x\nb -> x\n");
    for (name, data) in [("brackets", "(S x)\n"), ("functional", "S(x)\n"), ("string", "x\n")] {
        let report = folder.write(name, data).run(&["train", "g.rtg", name, "--iterations", "1", "-o", "new.rtg"]);
        assert!(near(likelihoods(&report)[0], 0.8_f64.ln()) && likelihoods(&report)[1].abs() < 1e-12);
        assert_eq!(
            folder.run(&["eval", "[weight(d) for d in best(load(\"new.rtg\"), 3)] ≈ [3/8, 3/16, 1/8]"]),
            "true\n"
        );
    }
    folder.write("pairs.tsv", "a\tb\na\tb\na\tc\nd\td\n");
    let outcome = folder.attempt(&["train", "'a':'b' + 'a':'c' + 'e':'e'", "pairs.tsv", "-o", "t.wfm"]);
    assert!(outcome.errors.contains("pairs.tsv:4: the machine has no derivation"), "{}", outcome.errors);
    assert_eq!(folder.run(&["eval", "let T = load(\"t.wfm\"); print T('a', 'b') ≈ 2/3, T('e', 'e')"]), "true 0\n");
    folder.write("more.tsv", "a\tb\na\tc\ne\te\n").run(&[
        "train",
        "'a':'b' + 'a':'c' + 'e':'e'",
        "more.tsv",
        "--conditional",
        "-o",
        "t.wfm",
    ]);
    assert_eq!(folder.run(&["eval", "let T = load(\"t.wfm\"); print T('a', 'b'), T('e', 'e')"]), "0.5 1\n");
    folder.fails(&["train", "'a':'b'", "string", "-o", "t.wfm"], 1, "string:1: expected an input and an output");
}

#[test]
fn the_likelihood_never_falls_and_is_that_of_the_saved_machine() {
    let folder = Folder::new();
    for seed in 0..16 {
        let (random, kind) = (&mut Rng::with_seed(seed), KINDS[seed as usize % 4]);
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
        let line = |[x, y]: &[String; 2]| if kind == "grammar" { format!("{x}\n") } else { format!("{x}\t{y}\n") };
        folder
            .write("m.wfst", format!("let M = {}", grammar.code()))
            .write("data", pairs.iter().map(line).collect::<String>());
        let train = |threads| {
            folder.run(&["train", "m.wfst", "data", "--iterations", "6", "--threads", threads, "-o", "new.wfm"])
        };
        assert_eq!(train("1"), train("3"));
        let terms = pairs.iter().map(|[x, y]| format!("log(M('{x}', '{y}'))")).collect::<Vec<_>>().join(" + ");
        let own: f64 = folder.run(&["eval", &format!("let M = load(\"new.wfm\"); {terms}")]).trim().parse().unwrap();
        assert!((likelihoods(&train("1"))[6] - own).abs() < 1e-9);
    }
    let random = &mut Rng::with_seed(0);
    let pairs: String = (0..30)
        .map(|_| random_string(random, "ab", 1..7))
        .map(|x| format!("{x}\t{}\n", x.replacen('a', "", 1).replace('b', "c")))
        .collect();
    let edits = "((re\"[ab]\"?):(re\"[ac]\"?))*";
    let values = likelihoods(&folder.write("pairs", pairs).run(&["train", edits, "pairs", "-o", "edits.wfm"]));
    assert!(values[10] > values[0] + 10.0);
    assert_eq!(folder.run(&["eval", "output(best(\"bb\" ∘ load(\"edits.wfm\")))"]), "cc\n");
}
