//! The strategies that sweep the grid of two strings, on random machines, against composition in
//! exact arithmetic.

use fastrand::Rng;
use rapidfuzz::distance::levenshtein;

use crate::support::{Folder, finish, float, matrix, near, random_string};

const VECTORS: [&str; 3] = ["widest", "avx2", "plain"];
const SKIP: &str = "(Σ:ε)* · (ε:Σ)*";

/// A kernel and some strings in a folder.
struct Job {
    /// The folder, which holds the strings as `data.tsv`.
    folder: Folder,
    /// The kernel.
    code: String,
    /// Its semiring.
    semiring: &'static str,
    /// The flags that say how to read the data.
    flags: &'static [&'static str],
}

impl Job {
    fn new(code: &str, semiring: &'static str, strings: &[String]) -> Self {
        let folder = Folder::new();
        let rows: Vec<String> = strings.iter().map(|string| format!("1\t{string}\n")).collect();
        folder.write("data.tsv", format!("label\ttext\n{}", rows.concat()));
        Self { folder, code: code.into(), semiring, flags: &[] }
    }

    fn arguments<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        [&["gram", &self.code, "data.tsv", "--semiring", self.semiring], self.flags, more].concat()
    }

    fn plan(&self, more: &[&str]) -> String {
        self.folder.attempt(&self.arguments(&[more, &["--explain"]].concat())).output
    }

    /// Returns the matrix by composition. Both triangles are computed, so a kernel that is wrongly
    /// taken for symmetric shows.
    fn by_definition(&self) -> Vec<Vec<f64>> {
        let mut arguments = self.arguments(&["--against", "data.tsv", "--strategy", "pairs"]);
        if !["log", "boolean"].contains(&self.semiring) {
            arguments.push("--exact");
        }
        let number = |text: &str| text.parse().unwrap_or_else(|_| float(&text.parse().unwrap()));
        let text = self.folder.run(&arguments);
        text.lines().map(|line| line.split('\t').map(number).collect()).collect()
    }

    #[track_caller]
    fn expect(&self, more: &[&str], vectors: &str, wanted: &[Vec<f64>]) {
        let arguments = self.arguments(more);
        let outcome = finish(self.folder.command(&arguments).env("WFST_VECTORS", vectors));
        assert_eq!(outcome.status, 0, "{arguments:?}: {}", outcome.errors);
        let found = matrix(&outcome.output).concat();
        let wanted = wanted.concat();
        assert_eq!(found.len(), wanted.len());
        for (at, (&found, &wanted)) in found.iter().zip(&wanted).enumerate() {
            // Costs of both signs may cancel.
            let is_cost = ["log", "tropical"].contains(&self.semiring);
            assert!(
                near(found, wanted) || (is_cost && (found - wanted).abs() < 1e-12),
                "{arguments:?} with {vectors}: entry {at} is {found} and not {wanted}"
            );
        }
    }

    /// Checks a strategy, with vector instructions that depend on the seed.
    #[track_caller]
    fn check(&self, strategy: &str, seed: u64) {
        self.expect(&["--strategy", strategy], VECTORS[seed as usize % 3], &self.by_definition());
    }
}

fn strings(random: &mut Rng, count: usize, longest: usize) -> Vec<String> {
    (0..count).map(|at| random_string(random, ["ab", "abcd"][at % 2], 0..longest + 1)).collect()
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// Returns one step that reads something, with one of some weights.
fn step(random: &mut Rng, weights: &[&str]) -> String {
    let labels =
        ["Σ:ε", "ε:Σ", "Σ:Σ", "Σ", "Σ", "'a':'b'", "'a':ε", "ε:'b'", "'b'", "Σ:'a'", "(Σ \\ 'a')"];
    format!("({} @ {})", pick(random, &labels), pick(random, weights))
}

fn expression(random: &mut Rng, weights: &[&str], depth: usize) -> String {
    if depth == 0 {
        return format!("({} + {})", step(random, weights), step(random, weights));
    }
    let first = expression(random, weights, depth - 1);
    let second = expression(random, weights, depth - 1);
    match random.usize(..5) {
        0 => format!("({first} + {second})"),
        1 => format!("({first} · {second}?)"),
        2 => format!("({first} + {second})*"),
        3 => format!("(({} · {first})* · {second})", step(random, weights)),
        _ => format!("({first} · {second})"),
    }
}

#[test]
fn wavefronts_follow_the_definition_in_every_semiring() {
    let semirings: [(&str, &[&str]); 6] = [
        ("real", &["1", "1/2", "3", "2/7"]),
        ("viterbi", &["1", "1/2", "3", "2/7"]),
        ("tropical", &["0", "1", "-2", "5/2", "9000"]),
        ("tropical", &["0", "1/3", "-2/7", "4"]),
        ("log", &["0", "1", "-1/2", "3"]),
        ("boolean", &["1"]),
    ];
    for seed in 0..48 {
        let random = &mut Rng::with_seed(seed);
        let (semiring, weights) = semirings[seed as usize / 3 % semirings.len()];
        let before = pick(random, &["ε", SKIP, "(Σ:Σ)*"]);
        let after = pick(random, &["ε", SKIP]);
        let code = format!("{before} · {} · {after}", expression(random, weights, 2));
        Job::new(&code, semiring, &strings(random, 5, 6)).check("wavefront", seed);
    }
}

#[test]
fn affine_gaps_follow_the_definition_in_every_semiring() {
    let semirings: [(&str, &[&str]); 5] = [
        ("real", &["3/4", "1/2", "2/7"]),
        ("viterbi", &["3/4", "1/2", "2/7"]),
        ("tropical", &["2", "1", "5/2", "100"]),
        ("tropical", &["1/7", "1/3", "4"]),
        ("log", &["1/2", "1", "3"]),
    ];
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let (semiring, weights) = semirings[seed as usize / 6];
        let mut weight = || pick(random, weights);
        let reward = if ["real", "viterbi"].contains(&semiring) { "3" } else { "-3" };
        let pair = format!("((Σ @ {reward}) + (Σ:Σ @ {}) + ('a':'b' @ {}))", weight(), weight());
        let mut gap = |step: &str| format!("(({step} @ {}) · ({step} @ {})*)", weight(), weight());
        let deletion = gap("Σ:ε");
        let insertion = gap("ε:Σ");
        let code = match seed % 6 {
            0 => format!("{SKIP} · {pair} · ({deletion}? · {insertion}? · {pair})* · {SKIP}"),
            1 => format!("{SKIP} · {pair} · (({deletion} + {insertion})? · {pair})* · {SKIP}"),
            2 => format!("({insertion}? · {deletion}? · {pair})* · {insertion}? · {deletion}?"),
            3 => format!("(({deletion} + {insertion})? · {pair})* @ {}", weight()),
            4 => format!("({pair} + (Σ:ε @ {}) + (ε:Σ @ {}))*", weight(), weight()),
            _ if ["real", "log"].contains(&semiring) => continue,
            _ => {
                format!("{SKIP} · ({pair} + (Σ:ε @ {}) + (ε:Σ @ {}))* · {SKIP}", weight(), weight())
            }
        };
        let mut strings = strings(random, 5, 7);
        strings.push(String::new());
        Job::new(&code, semiring, &strings).check("affine", random.u64(..3));
    }
}

#[test]
fn costs_beyond_sixteen_bits_are_computed_again() {
    let strings = ["a".repeat(70), "b".repeat(90), "ab".repeat(9), "c".into()];
    for pair in ["(Σ @ -1) + (Σ:Σ @ 20000)", "(Σ @ -600) + (Σ:Σ @ 1)"] {
        let job = Job::new(&format!("({pair} + (Σ:ε @ 290) + (ε:Σ @ 280))*"), "tropical", &strings);
        let wanted = matrix(&job.folder.run(&job.arguments(&["--strategy", "pairs"])));
        for strategy in ["affine", "wavefront"] {
            job.expect(&["--strategy", strategy], "widest", &wanted);
        }
    }
}

#[test]
fn a_cycle_that_reads_nothing_is_removed() {
    let job =
        Job::new("(((Σ:ε)? · (ε:Σ)? · Σ?) @ 1/5)*", "real", &strings(&mut Rng::with_seed(0), 5, 6));
    job.check("wavefront", 0);
}

#[test]
fn a_bounded_delay_becomes_a_band() {
    let code = "(Σ + (Σ:Σ @ 1) + ((Σ:ε) · Σ* · (ε:Σ) @ 2) + ((ε:Σ){2} · Σ · (Σ:ε){2} @ 1))*";
    let random = &mut Rng::with_seed(0);
    let strings: Vec<String> = (0..40).map(|_| random_string(random, "ab", 5..7)).collect();
    let job = Job::new(code, "tropical", &strings);
    assert!(job.plan(&[]).contains("in a band of 4 diagonals"), "{}", job.plan(&[]));
    job.check("wavefront", 0);
}

#[test]
fn long_alignments_are_normalized_beyond_the_range_of_doubles() {
    let common = random_string(&mut Rng::with_seed(0), "abcd", 110..111);
    let strings = [format!("ab{common}"), format!("{common}c"), "abc".into()];
    let local =
        format!("{SKIP} · (Σ @ 1000) · ((Σ:ε @ 1/9)* · (ε:Σ @ 1/9)* · (Σ @ 1000))* · {SKIP}");
    let global = "((Σ @ 1e-4) + (Σ:Σ @ 1e-5) + (Σ:ε @ 1e-3) + (ε:Σ @ 1e-3))*";
    for (code, semiring) in [(&local[..], "real"), (&local, "viterbi"), (global, "real")] {
        let job = Job::new(code, semiring, &strings);
        let wanted = job.folder.run(&job.arguments(&["--normalize", "--strategy", "pairs"]));
        for strategy in ["affine", "wavefront"] {
            job.expect(&["--normalize", "--strategy", strategy], "widest", &matrix(&wanted));
        }
    }
}

#[test]
fn edit_distances_follow_the_definition() {
    let weights = ["0", "1", "2", "1/2", "-1", "7"];
    for seed in 0..9 {
        let random = &mut Rng::with_seed(seed);
        let mut steps =
            vec!["(Σ @ 1)".to_owned(), "(Σ:ε @ 2)".to_owned(), "(ε:Σ @ 3/2)".to_owned()];
        steps.extend((0..4).map(|_| step(random, &weights)));
        let code = format!("({})* @ 3", steps.join(" + "));
        Job::new(&code, "tropical", &strings(random, 5, 19)).check("deltas", seed);
    }

    // These take several groups of lanes, several tables of symbols and several runs of sums.
    let random = &mut Rng::with_seed(0);
    let alphabet: String = ('一'..).take(150).chain(['a'; 150]).collect();
    let length = |at: usize| if at.is_multiple_of(40) { 260..300 } else { 0..9 };
    let strings: Vec<_> = (0..70).map(|at| random_string(random, &alphabet, length(at))).collect();
    let job = Job::new("edits(Σ, 1, 1, 1)", "tropical", &strings);
    assert!(job.plan(&[]).starts_with("deltas"), "{}", job.plan(&[]));
    let distances = |x: &String| {
        strings.iter().map(|y| levenshtein::distance(x.chars(), y.chars()) as f64).collect()
    };
    let wanted: Vec<Vec<f64>> = strings.iter().map(distances).collect();
    for vectors in VECTORS {
        job.expect(&[], vectors, &wanted);
    }
    let job = Job::new("edits(Σ, 4, 3, 2)", "tropical", &strings);
    let wanted = matrix(&job.folder.run(&job.arguments(&["--strategy", "affine"])));
    job.expect(&["--strategy", "deltas"], "widest", &wanted);
}

#[test]
fn a_best_path_may_run_along_the_edge_of_its_band() {
    let random = &mut Rng::with_seed(0);
    for padding in [31, 32, 33, 64] {
        let common: String = ('一'..).take(padding + 1).collect();
        let strings = [
            "a".repeat(padding) + &common,
            common + &"b".repeat(padding),
            random_string(random, "ab一", 2 * padding + 1..2 * padding + 3),
        ];
        let distances = |x: &String| {
            strings.iter().map(|y| levenshtein::distance(x.chars(), y.chars()) as f64).collect()
        };
        let wanted: Vec<Vec<f64>> = strings.iter().map(distances).collect();
        let flags = ["--strategy", "deltas", "--against", "data.tsv"];
        Job::new("edits(Σ, 1, 1, 1)", "tropical", &strings).expect(&flags, "widest", &wanted);
    }
}

#[test]
fn shifted_comparisons_follow_the_definition() {
    let leads = [
        "(ε + (Σ:ε @ 1/4) + (ε:Σ){2} / 3) · (Σ:Σ)*",
        "(Σ:Σ @ 9/10)* · ((Σ:ε @ 1/2)* + (ε:Σ @ 1/3)⁺)",
        "sum([(Σ:Σ){p} · (p + 1) for p in 0..4]) · (ε:Σ){0,5}",
        "(Σ:ε @ 2/3)* · (ε:Σ @ 3/2)*",
    ];
    let comparisons = [
        "Σ{3}",
        "(Σ / 3 + Σ{2} / 7 + 300 · Σ{4})",
        "(Σ + (Σ:Σ @ 1/2)){3}",
        "(Σ + (Σ:Σ)){5}",
        "re\"[abc]\"{2}",
        "(Σ · (Σ:Σ) · Σ - 5 · Σ{2})",
    ];
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let lead = leads[seed as usize % leads.len()];
        let code = format!("{lead} · {} · {SKIP}", comparisons[seed as usize / 2]);
        Job::new(&code, "real", &strings(random, 6, 11)).check("band", seed);
    }

    // These take several groups of lanes and several runs of sums.
    let random = &mut Rng::with_seed(0);
    let length = |at: usize| if at.is_multiple_of(40) { 260..300 } else { 0..9 };
    let strings: Vec<_> = (0..70).map(|at| random_string(random, "aaab", length(at))).collect();
    let job = Job::new(&format!("{} · Σ{{2}} · 255 · {SKIP}", leads[0]), "real", &strings);
    let wanted = matrix(&job.folder.run(&job.arguments(&["--strategy", "wavefront"])));
    job.expect(&["--strategy", "band"], "widest", &wanted);
}

#[test]
fn windows_are_weighted_by_what_surrounds_them() {
    let by_position = "sum([(Σ:ε){p} · (5 - p) / 3 for p in 0..4])";
    let by_content = "(('a':ε @ 1/2) + ((Σ \\ 'a'):ε @ 5/4))*";
    let pattern = "(Σ · (Σ:'#') + (ε:'#') · (Σ:'#') · Σ) · Σ";
    let cases = [
        format!("kernel({by_position} · Σ{{2}} · (Σ:ε)*)"),
        format!("kernel((Σ:ε @ 3/4)* · Σ{{1,2}} · {by_content})"),
        format!("kernel(({by_position} · Σ{{3}} · (Σ:ε)*) ∘ count((ε:'#') · Σ{{3}}))"),
        format!("kernel({by_content} · {pattern} · {by_position})"),
        format!("{by_content} · ({by_position})⁻¹ · (Σ + (Σ:Σ @ 1/2)){{3}} · {SKIP}"),
    ];
    for (seed, code) in (0..).zip(&cases) {
        let job = Job::new(code, "real", &strings(&mut Rng::with_seed(seed), 8, 9));
        let wanted = job.by_definition();
        let mut fitting = 0;
        for strategy in ["spectra", "smoothed", "slide"] {
            if job.plan(&["--strategy", strategy]).contains("weighted windows") {
                job.expect(&["--strategy", strategy], VECTORS[seed as usize % 3], &wanted);
                fitting += 1;
            }
        }
        assert!(fitting > 0, "{code}");
    }
}

#[test]
fn only_a_machine_that_is_its_own_inverse_is_mirrored() {
    let strings = strings(&mut Rng::with_seed(0), 5, 5);
    for code in [
        "(Σ + (Σ:ε @ 1/2)⁺ · (ε:Σ @ 1/2)⁺ + 'a':'b' + 'b':'a')*",
        "(Σ + (Σ:ε @ 1/2)⁺ · (ε:Σ @ 1/3)⁺)*",
        "(Σ:ε)* · Σ · (ε:Σ)*",
        "('a':ε)* · ('b':ε)* · (ε:'b')* · (ε:'a')* · (Σ:Σ)*",
        "(Σ + 'a':'b')* ∘ (Σ + 'b':'a' + 'a':'b')*",
    ] {
        let job = Job::new(code, "real", &strings);
        job.expect(&[], "widest", &job.by_definition());
    }
}

/// Returns a random acyclic acceptor as AT&T text, with parallel transitions and ε.
fn lattice(random: &mut Rng) -> String {
    let last = random.usize(1..5);
    let mut text = String::new();
    for from in 0..last {
        for number in 0..random.usize(1..4) {
            let to = if number == 0 { from + 1 } else { random.usize(from + 1..=last) };
            let symbol = pick(random, &["a", "a", "b", "c", "<eps>"]);
            let weight = pick(random, &["1", "0.5", "3", "0.125"]);
            text += &format!("{from} {to} {symbol} {symbol} {weight}\n");
        }
    }
    text + &format!("{last} 0.25\n{}\n", random.usize(..last))
}

fn job_on_lattices(code: &str, semiring: &'static str, random: &mut Rng) -> Job {
    let job = Job::new(code, semiring, &[]);
    let mut table = "label\ttext\n".to_owned();
    for number in 0..4 {
        job.folder.write(&format!("{number}.att"), lattice(random));
        table += &format!("1\t{number}.att\n");
    }
    job.folder.write("data.tsv", table);
    Job { flags: &["--lattice-semiring", "real"], ..job }
}

#[test]
fn moments_over_any_alphabet_are_those_of_the_machine() {
    for (seed, (length, order)) in (0..).zip([(1, 1), (1, 2), (1, 4), (2, 2), (2, 3), (3, 2)]) {
        let job = |code: String| job_on_lattices(&code, "real", &mut Rng::with_seed(seed));
        let wanted = job(format!("moment(re\"[abc]\", {length}, {order})")).by_definition();
        job(format!("moment(Σ, {length}, {order})")).expect(&[], "widest", &wanted);
    }
}

#[test]
fn programs_on_lattices_follow_the_definition() {
    let known = ["spectrum(2)", "gappy(2, 1/2)", "local_alignment(Σ + 'a':'b', 1/2, 1/3)"];
    let mut fitting = 0;
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let before = pick(random, &["ε", SKIP]);
        let after = pick(random, &["ε", SKIP]);
        let made_up = format!("{before} · {} · {after}", expression(random, &["1", "1/2", "3"], 2));
        let code = known.get(seed as usize).map_or(&made_up[..], |code| code);
        let job = job_on_lattices(code, "real", random);
        if job.plan(&["--strategy", "lattice"]).contains("lattice:") {
            job.check("lattice", seed);
            fitting += 1;
        } else {
            assert!(seed as usize >= known.len(), "{code}");
        }
    }
    assert!(fitting > 10, "{fitting}");
}

#[test]
fn a_lattice_may_have_weights_beyond_doubles_that_cancel() {
    let folder = Folder::new();
    folder.write("lattices/a.att", "0 1 a a 2000\n1 2 b b -2000\n1 2 a a -2000\n2\n");
    let flags = ["--lattice-semiring", "log", "--strategy", "lattice"];
    let found = folder.run(&[&["gram", "spectrum(1)", "lattices"], &flags[..]].concat());
    assert!(near(matrix(&found)[0][0], 10.0), "{found}");
}
