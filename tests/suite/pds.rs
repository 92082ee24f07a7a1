//! Exact checks of positive definiteness.

use fastrand::Rng;
use num_traits::{Signed, Zero};

use crate::kernels::catalogue;
use crate::support::{Folder, Q, Script, list, q};

/// A kernel with this matrix on the words w0, w1, …. The closure of nothing keeps a proof from
/// deciding it.
fn machine(matrix: &[Vec<Q>]) -> (String, String) {
    let entries = matrix.iter().enumerate().flat_map(|(i, row)| {
        row.iter().enumerate().map(move |(j, value)| format!("'w{i}':'w{j}' @ {value}"))
    });
    (
        format!("sum({}) + ('x':'y')⁺", list(entries)),
        list((0..matrix.len()).map(|i| format!("'w{i}'"))),
    )
}

/// Bᵀ D B, which is semi-definite exactly if D is, for a B of full row rank.
fn congruent(random: &mut Rng, size: usize, diagonal: &[Q]) -> Vec<Vec<Q>> {
    let mut order: Vec<usize> = (0..size).collect();
    random.shuffle(&mut order);
    let row = |k: usize| {
        order
            .iter()
            .map(|&at| {
                if at < k {
                    0
                } else if at == k {
                    3
                } else {
                    random.i64(-2..3)
                }
            })
            .collect()
    };
    let rows: Vec<Vec<i64>> = (0..diagonal.len()).map(row).collect();
    (0..size)
        .map(|i| {
            (0..size)
                .map(|j| rows.iter().zip(diagonal).map(|(row, d)| d * q(row[i] * row[j], 1)).sum())
                .collect()
        })
        .collect()
}

#[test]
fn samples_are_decided_exactly_and_witnesses_hold() {
    let folder = Folder::new();
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let size = if seed < 8 { 27 } else { random.usize(1..7) };
        let mut diagonal: Vec<Q> = (0..if seed % 2 == 0 { size } else { random.usize(1..=size) })
            .map(|_| q(random.i64(1..9), 7))
            .collect();
        let at = random.usize(..diagonal.len());
        diagonal[at] =
            [q(1, 1), q(-1, 3), q(1, 10).pow(25), -q(1, 10).pow(25)][seed as usize / 2 % 4].clone();
        let matrix = congruent(random, size, &diagonal);
        let ((kernel, words), definite) = (machine(&matrix), !diagonal[at].is_negative());
        Script::new("semiring exact real").expect(&format!("is_psd({kernel}, {words})"), definite);
        if !definite {
            folder
                .write("k.wfst", format!("let K = {kernel}"))
                .write("words.txt", (0..size).map(|i| format!("w{i}\n")).collect::<String>());
            let outcome =
                folder.attempt(&["pds", "k.wfst", "words.txt", "--exact", "--tokens", "words"]);
            let entry = |line: &str| {
                line.trim().split_once("  'w").map(|(c, word)| {
                    (word.trim_end_matches('\'').parse().unwrap(), c.parse().unwrap())
                })
            };
            let vector: Vec<(usize, Q)> = outcome.output.lines().filter_map(entry).collect();
            let value: Q = vector
                .iter()
                .flat_map(|(i, a)| {
                    vector.iter().map(|(j, b)| a.clone() * b * &matrix[*i][*j]).collect::<Vec<_>>()
                })
                .sum();
            assert!(
                outcome.status == 1
                    && value < Q::zero()
                    && outcome.output.contains(&format!("cᵀKc = {value} < 0")),
                "{}",
                outcome.output
            );
        }
    }
}

#[test]
fn rounding_refutes_nothing() {
    let mut script = Script::new(
        "let xs = [\"abcab\", \"bcabc\", \"abcab\", \"cab\", \"ab\", \"ba\", \"aab\", \"abb\", \"\"]",
    );
    script.expect(
        "is_psd(0.1 · gappy(1, 0.3) + 0.2 · gappy(1, 0.3) - 0.3 · gappy(1, 0.3), xs)",
        true,
    );
    script.expect("is_psd(gappy(1, 0.3) + 0.7 · spectrum(2) - 0.7 · spectrum(2), xs)", true);
    script.expect("is_psd(gappy(1, 0.3) - 0.000001 · spectrum(2), xs)", false);
}

#[test]
fn verdicts() {
    let mut script = Script::new("semiring exact real");
    for (code, _) in catalogue() {
        let verdict = script.run(&format!("pds({code})"));
        let is_asymmetric = code.contains("'A':'C'") || code.contains("1/5");
        let is_proved =
            !is_asymmetric && !code.contains("- spectrum") && !code.starts_with("(Σ:ε)*");
        assert_eq!(
            (verdict == "proved", is_asymmetric && verdict != "refuted"),
            (is_proved, false),
            "{code}: {verdict}"
        );
    }
    let cases = [
        ("subset_tree(1/2) + constant(2)", "proved"),
        ("subset_tree(-1/2)", "refuted"),
        ("count(Σ) ∘ (('a' @ 2) + (Σ \\ 'a')) ∘ count(Σ)⁻¹", "proved"),
        ("count(Σ) ∘ (('a' @ -2) + (Σ \\ 'a')) ∘ count(Σ)⁻¹", "refuted"),
        ("(2 · count(Σ)) ∘ count(Σ)⁻¹", "proved"),
        ("(-2 · count(Σ)) ∘ count(Σ)⁻¹", "refuted"),
        ("substitution('a':'a' + 'b':'b' + 2 · ('a':'b' + 'b':'a'), 1)", "refuted"),
        // Only symbols that the script never names, or strings longer than a blind search reaches,
        // refute these.
        ("(Σ \\ 'a'):'a' + 'a'", "refuted"),
        ("spectrum(1) + \"a long phrase\":\"another one\"", "refuted"),
        ("spectrum(1) - 20 · spectrum(12)", "refuted"),
        ("kernel((ε:'a')*)", "unknown"),
        ("kernel(ε:Σ)", "unknown"),
        ("spectrum(0)*", "unknown"),
        ("(spectrum(0) @ 1/2)*", "proved"),
        ("convert(spectrum(1), \"boolean\")", "refuted"),
        ("convert('a', \"viterbi\")", "unknown"),
    ];
    cases.into_iter().for_each(|(code, verdict)| script.expect(&format!("pds({code})"), verdict));
}

#[test]
fn the_command_shows_its_reasons() {
    let folder = Folder::new();
    let proof = folder.run(&["pds", "spectrum(2) + 3 · gappy(2, 0.5)"]);
    assert!(
        ["proved\n", "theorem 1", "multiple", "sum"].iter().all(|part| proof.contains(part)),
        "{proof}"
    );
    let asymmetric = folder.attempt(&["pds", "'a':'b'"]);
    assert!(
        asymmetric.status == 1
            && asymmetric.output.contains("K(\"a\", \"b\") = 1\n  K(\"b\", \"a\") = 0"),
        "{}",
        asymmetric.output
    );
    let unknown = folder.run(&["pds", "spectrum(1) - kernel(count(\"a\"))"]);
    assert!(
        unknown.starts_with("unknown") && unknown.contains("100 shortest strings"),
        "{unknown}"
    );
}
