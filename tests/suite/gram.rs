//! Every Gram strategy against the kernels' formulas, with each kind of vector instruction and
//! number of threads.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;

use crate::kernels::{Tree, full_catalogue, sample};
use crate::support::{Folder, finish, float, matrix, near, q, random_string};

const STRATEGIES: [&str; 11] = [
    "spectra",
    "smoothed",
    "slide",
    "aligned",
    "features",
    "unrolled",
    "program",
    "band",
    "affine",
    "wavefront",
    "pairs",
];
const VECTORS: [&str; 3] = ["widest", "avx2", "plain"];

fn table(strings: &[String]) -> String {
    strings.iter().fold("label\ttext\n".into(), |text, string| text + &format!("1\t{string}\n"))
}

#[track_caller]
fn assert_matrix(
    text: &str,
    shape: (usize, usize),
    wanted: impl Fn(usize, usize) -> f64,
    context: &str,
) {
    let found = matrix(text);
    assert_eq!((found.len(), found[0].len()), shape, "{context}");
    for (i, j) in (0..shape.0).flat_map(|i| (0..shape.1).map(move |j| (i, j))) {
        assert!(
            near(found[i][j], wanted(i, j)),
            "{context}: entry {i}, {j} is {} and not {}",
            found[i][j],
            wanted(i, j)
        );
    }
}

#[test]
fn every_strategy_follows_every_formula() {
    let folder = Folder::new();
    let mut used = BTreeSet::new();
    for (seed, (code, formula)) in (0..).zip(full_catalogue()) {
        let strings = sample(&mut Rng::with_seed(100 + seed), 11, 10);
        let exact: Vec<Vec<f64>> = strings
            .iter()
            .map(|x| strings.iter().map(|y| float(&formula(x, y))).collect())
            .collect();
        let normalized = |i: usize, j: usize| {
            if exact[i][i] > 0.0 && exact[j][j] > 0.0 {
                exact[i][j] / (exact[i][i] * exact[j][j]).sqrt()
            } else {
                0.0
            }
        };
        folder
            .write("all.tsv", table(&strings))
            .write("rows.tsv", table(&strings[..3]))
            .write("columns.tsv", table(&strings[3..]));
        for strategy in STRATEGIES {
            let arguments = ["gram", code, "all.tsv", "--strategy", strategy];
            let plan = folder.attempt(&[&arguments[..], &["--explain"]].concat());
            if plan.status != 0 {
                assert!(
                    strategy != "pairs" && plan.errors.contains("applies to no term"),
                    "{code}: {}",
                    plan.errors
                );
                continue;
            }
            assert!(
                plan.output.contains(&format!("{strategy}:")),
                "{code} by {strategy}: {}",
                plan.output
            );
            used.insert((strategy, code));
            for vectors in VECTORS {
                let outcome = finish(folder.command(&arguments).env("WFST_VECTORS", vectors));
                assert_matrix(
                    &outcome.output,
                    (11, 11),
                    |i, j| exact[i][j],
                    &format!("{code} by {strategy} with {vectors} on {strings:?}"),
                );
            }
            let against = folder.run(&[
                "gram",
                code,
                "rows.tsv",
                "--against",
                "columns.tsv",
                "--normalize",
                "--strategy",
                strategy,
            ]);
            assert_matrix(
                &against,
                (3, 8),
                |i, j| normalized(i, j + 3),
                &format!("{code} by {strategy}, against and normalized"),
            );
        }
    }
    // The structure is found however the kernel is written.
    for (strategy, part) in [
        ("spectra", "transducer"),
        ("slide", "(Σ:ε) · (ε:Σ)"),
        ("smoothed", "mismatch"),
        ("aligned", "kernel(Σ:ε)*"),
        ("aligned", "locality"),
        ("unrolled", "moment"),
        ("features", ") · spectrum"),
        ("features", "(ε:Σ)* · kernel(Σ{2})"),
        ("program", "1/3)*"),
        ("band", "shifts"),
        ("affine", "local_alignment"),
        ("spectra", "reverse_complement(gapped_kmer"),
        ("smoothed", "reverse_complement(gapped_kmer"),
        ("slide", "reverse_complement(gapped_kmer"),
        ("unrolled", "over(DNA, gappy"),
        ("aligned", "over(DNA, weighted_degree"),
        ("aligned", "over(DNA, locality"),
    ] {
        assert!(
            used.iter().any(|(name, code)| *name == strategy && code.contains(part)),
            "{strategy} never ran on {part}"
        );
    }
}

/// Large enough for dense panels, several strips and several groups of lanes. The dynamic program
/// is the reference, as the test above has checked it against the formulas.
#[test]
fn strategies_agree_on_larger_data_and_threads_change_no_bit() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let strings: Vec<String> = (0..150)
        .map(|at| random_string(random, "ACGT", if at % 50 == 0 { 60..140 } else { 4..18 }))
        .collect();
    folder.write("data.txt", strings.join("\n"));
    let cases = [
        ("spectrum(2) + spectrum(4)", &["spectra", "slide", "features"][..]),
        ("mismatch(DNA, 4, 1)", &["spectra", "smoothed", "slide", "unrolled"]),
        ("gappy(3, 0.7)", &["features", "unrolled"]),
        // Its states form a cycle, which the dynamic program cannot take, so its features are the
        // reference.
        ("kernel((Σ:ε)* · Σ · ((Σ:ε){2} @ 0.5)* · Σ · (Σ:ε)*)", &["unrolled"]),
        ("weighted_degree(3)", &["aligned", "features"]),
    ];
    for (code, strategies) in cases {
        let run = |strategy: &str, threads: &str, vectors: &str| {
            let mut command = folder.command(&[
                "gram",
                code,
                "data.txt",
                "--strategy",
                strategy,
                "--threads",
                threads,
            ]);
            let outcome = finish(command.env("WFST_VECTORS", vectors));
            assert_eq!(outcome.status, 0, "{code} by {strategy}: {}", outcome.errors);
            outcome.output
        };
        let general = if code.starts_with("kernel") { "features" } else { "program" };
        let reference = matrix(&run(general, "2", "widest"));
        for (at, strategy) in strategies.iter().enumerate() {
            let text = run(strategy, "1", VECTORS[at % 3]);
            assert_matrix(
                &text,
                (150, 150),
                |i, j| reference[i][j],
                &format!("{code} by {strategy}"),
            );
            assert!(
                text == run(strategy, "3", VECTORS[at % 3]),
                "{code} by {strategy} depends on the threads"
            );
            let found = matrix(&text);
            assert!(
                (0..150).all(|i| (0..i).all(|j| found[i][j] == found[j][i])),
                "{code} by {strategy} is not symmetric"
            );
        }
    }
}

#[test]
fn counts_stay_exact_on_long_repetitive_strings() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let profile = |x: &str| {
        x.as_bytes().windows(3).fold(HashMap::<Vec<u8>, i64>::new(), |mut counts, window| {
            *counts.entry(window.to_vec()).or_default() += 1;
            counts
        })
    };
    // Lengths whose squares lie on both sides of 2¹⁶ and of 2²⁴.
    for length in [257, 259, 700, 4_101, 70_001] {
        let mut strings: Vec<String> =
            (0..70).map(|_| random_string(random, "AC", 3..12)).collect();
        strings.extend(["A".repeat(length), "A".repeat(length - 2) + "C", "AC".repeat(length / 2)]);
        folder.write("data.txt", strings.join("\n"));
        let profiles: Vec<_> = strings.iter().map(|x| profile(x)).collect();
        for (code, k) in [("spectrum(3)", 3), ("gapped_kmer(3, 1)", 1)] {
            let value = |u: &[u8], v: &[u8]| {
                num_integer::binomial(u.iter().zip(v).filter(|(a, b)| a == b).count() as i64, k)
            };
            let wanted = |i: usize, j: usize| {
                profiles[i]
                    .iter()
                    .flat_map(|(u, a)| profiles[j].iter().map(move |(v, b)| a * b * value(u, v)))
                    .sum::<i64>() as f64
            };
            for strategy in
                ["spectra", "smoothed", "features", "slide"].into_iter().filter(|&name| {
                    (name != "slide" || length == 259) && (name != "smoothed" || k == 1)
                })
            {
                let found =
                    matrix(&folder.run(&["gram", code, "data.txt", "--strategy", strategy]));
                assert!(
                    (0..73).all(|i| (0..73).all(|j| found[i][j] == wanted(i, j))),
                    "{code} by {strategy} at length {length}"
                );
            }
        }
    }
}

#[test]
fn long_windows_and_large_alphabets() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let common: Vec<String> = (0..400).map(|_| format!("w{}", random.u32(..100_000))).collect();
    let sentence = |_| common[random.usize(..200)..][..random.usize(20..200)].join(" ");
    folder.write("words.txt", (0..12).map(sentence).collect::<Vec<_>>().join("\n"));
    folder.write(
        "bits.txt",
        (0..6).map(|_| random_string(random, "AAAAAAAC", 20..90)).collect::<Vec<_>>().join("\n"),
    );
    let cases = [
        ("spectrum(17)", "words.txt", "spectra"),
        ("weighted_degree(3)", "words.txt", "aligned"),
        ("gappy(2, 0.5)", "words.txt", "features"),
        ("gapped_kmer(18, 16) + gapped_kmer(17, 3) / 3", "bits.txt", "slide"),
        ("locality_improved([1, 2, 3, 4, 5, 4, 3, 2, 1, 7], 2)", "bits.txt", "aligned"),
        ("kernel(((Σ:'#') @ 0.99)* · (ε:'|') · (Σ @ 0.9)⁺ · (Σ:ε)*)", "bits.txt", "aligned"),
    ];
    for (code, data, strategy) in cases {
        let tokens = if data == "words.txt" { "words" } else { "chars" };
        let run = |more: &[&str]| {
            folder.run(&[&["gram", code, data, "--tokens", tokens, "--strategy"], more].concat())
        };
        assert!(run(&[strategy, "--explain"]).contains(strategy), "{code}");
        let reference = matrix(&run(&["program"]));
        assert_matrix(
            &run(&[strategy]),
            (reference.len(), reference.len()),
            |i, j| reference[i][j],
            code,
        );
    }
}

#[test]
fn trees_and_lattices_are_data_too() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let trees: Vec<Tree> = (0..70).map(|_| Tree::random(random, 5)).collect();
    let text = |trees: &[Tree]| trees.iter().map(Tree::code).collect::<Vec<_>>().join("\n");
    folder.write("all.ptb", text(&trees)).write("some.ptb", text(&trees[..9]));
    let kernel = |i: usize, j: usize| float(&trees[i].kernel(&trees[j], &q(2, 5)));
    assert_matrix(&folder.run(&["gram", "subset_tree(0.4)", "all.ptb"]), (70, 70), kernel, "trees");
    let against = folder.run(&[
        "gram",
        "subset_tree(0.4)",
        "all.ptb",
        "--against",
        "some.ptb",
        "--degree",
        "2",
        "--coef0",
        "1",
    ]);
    assert_matrix(&against, (70, 9), |i, j| (kernel(i, j) + 1.0).powi(2), "trees against");

    folder
        .write("lattices/a.att", "0 1 x x 0.25\n0 1 y y 0.75\n1 2 x x\n2\n")
        .write("lattices/b.wfst", "let L = ('x' @ 0.5)* @ 0.5");
    folder.write("list.txt", "lattices/b.wfst\nlattices/a.att\n");
    assert_eq!(
        folder.run(&["gram", "spectrum(1)", "lattices", "--lattice-semiring", "real"]),
        "2.125\t1.25\n1.25\t1\n"
    );
    assert_eq!(
        folder.run(&["gram", "spectrum(1)", "list.txt", "--semiring", "real", "--degree", "2"]),
        "1\t1.5625\n1.5625\t4.515625\n"
    );
    folder.fails(&["gram", "spectrum(1)", "lattices"], 1, "--lattice-semiring");
    folder.write("costs.att", format!("0 1 x x {}\n1\n", 2_f64.ln()));
    assert_matrix(
        &folder.run(&["gram", "spectrum(1)", "costs.att", "--lattice-semiring", "log"]),
        (1, 1),
        |_, _| 0.25,
        "costs",
    );
}

#[test]
fn values_beyond_floats_are_normalized_or_refused() {
    let folder = Folder::new();
    folder.write("long.txt", format!("{}\n{}b\n", "a".repeat(300), "a".repeat(299)));
    for weight in ["0.01", "100"] {
        let code = format!("kernel((Σ:ε @ {weight})* · Σ)");
        assert_eq!(folder.run(&["gram", &code, "long.txt", "--normalize"]), "1\t0\n0\t1\n");
    }
    folder.fails(&["gram", "kernel((Σ:ε @ 100)*)", "long.txt"], 1, "beyond the range");
    folder.fails(&["gram", "kernel((ε:'a')* · (Σ:ε)*)", "long.txt"], 1, "diverge");
    folder.fails(&["gram", "kernel((Σ:Σ)*)", "long.txt"], 1, "name the alphabet");
}

#[test]
fn a_pair_of_long_strings_is_compared_by_counting() {
    let random = &mut Rng::with_seed(0);
    let [x, y] = [(); 2].map(|()| random_string(random, "ACGT", 150_000..150_001));
    let mut counts = HashMap::<&[u8], u64>::new();
    x.as_bytes().windows(8).for_each(|window| *counts.entry(window).or_default() += 1);
    let wanted: u64 = y.as_bytes().windows(8).filter_map(|window| counts.get(window)).sum();
    let mut script = crate::support::Script::new("");
    assert_eq!(
        script.run(&format!(
            "print spectrum(8)({x:?}, {y:?}), spectrum(8)({x:?}, {:?})",
            y.to_lowercase()
        )),
        format!("{wanted} 0")
    );
    let plan = script.run(&format!("print explain(spectrum(8), [{x:?}, {y:?}])"));
    assert!(plan.contains("spectra:") || plan.contains("features:"), "{plan}");
}

#[test]
fn huge_coefficients_restore_tiny_terms() {
    let folder = Folder::new();
    folder.write("s.txt", "abab\nab\n");
    for (code, unit) in [("1e300·gappy(2, 1e-100)", 1e-100), ("1e400·gappy(2, 1e-100)", 1.0)] {
        let text = folder.run(&["gram", code, "s.txt"]);
        assert_matrix(&text, (2, 2), |i, j| unit * [[5.0, 2.0], [2.0, 1.0]][i][j], code);
        folder.fails(&["gram", code, "s.txt", "--strategy", "features"], 1, "applies to no term");
    }
}

#[test]
fn a_strategy_that_applies_nowhere_is_an_error() {
    let folder = Folder::new();
    folder.write("s.txt", "abab\nab\n");
    folder.fails(
        &["gram", "gappy(2, 0.5)", "s.txt", "--strategy", "slide"],
        1,
        "`slide` applies to no term",
    );
    folder.fails(
        &["gram", "spectrum(2)", "s.txt", "--strategy", "slide", "--semiring", "viterbi"],
        1,
        "no term",
    );
    let plan = folder.run(&[
        "gram",
        "gappy(2, 0.5) + spectrum(2)",
        "s.txt",
        "--strategy",
        "slide",
        "--explain",
    ]);
    assert!(plan.contains("slide:"), "{plan}");
}

#[test]
fn a_limit_is_met_or_exceeded_whatever_the_threads() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    // The planner's sample sees only every second record, and nearly all features are in one that
    // it skips.
    let mut strings = vec!["A".repeat(10); 40];
    strings[1] = random_string(random, "ACGT", 3_000..3_001);
    folder.write("s.txt", strings.join("\n"));
    for (limit, status) in [("features=1500", 0), ("features=1000", 1)] {
        for threads in ["1", "2", "8"] {
            let options = ["--strategy", "features", "--limit", limit, "--threads", threads];
            let outcome =
                folder.attempt(&[&["gram", "spectrum(5)", "s.txt"], &options[..]].concat());
            assert_eq!(outcome.status, status, "{options:?}: {}", outcome.errors);
        }
    }
}

#[test]
fn the_planner_weighs_features_by_their_number() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let mut write = |name: &str, alphabet: &str, count: usize, length: usize| {
        let strings = (0..count).map(|_| random_string(random, alphabet, length..length + 1));
        folder.write(name, strings.collect::<Vec<_>>().join("\n"));
    };
    let wide: String = ('\u{4e00}'..'\u{5e00}').collect();
    write("long.txt", "ACGT", 3, 8_000);
    write("proteins.txt", "ACDEFGHIKLMNPQRSTVWY", 100, 1_000);
    write("rows.txt", &wide, 300, 10);
    write("columns.txt", &wide, 20_000, 10);
    for (arguments, strategy) in [
        (&["substrings(0.5)", "long.txt"][..], "a dynamic program"),
        (&["gappy(3, 0.5)", "proteins.txt"], "unrolled:"),
        (&["gappy(3, 0.5)", "rows.txt", "--against", "columns.txt"], "a dynamic program"),
    ] {
        let plan = folder.run(&[&["gram", "--explain"], arguments].concat());
        assert!(plan.contains(strategy), "{arguments:?}: {plan}");
    }
}

#[test]
fn windows_slide_over_an_alphabet_beyond_a_byte() {
    let random = &mut fastrand::Rng::with_seed(9);
    let folder = Folder::new();
    let alphabet: String = ('一'..).take(600).chain(['a'; 900]).chain(['b'; 300]).collect();
    let lines: Vec<String> =
        (0..70).map(|_| crate::support::random_string(random, &alphabet, 1..30)).collect();
    folder.write("s.txt", lines.join("\n"));
    let gram = |flags: &[&str]| {
        folder.run(&[&["gram", "gapped_kmer(4, 2)", "s.txt", "--strategy"], flags].concat())
    };
    assert!(gram(&["slide", "--explain"]).starts_with("slide"));
    assert_eq!(gram(&["slide"]), gram(&["pairs"]));
}
