//! Features as the columns of a matrix, training on them, and weights of records.

use fastrand::Rng;
use wfst::{
    Data, FeatureMap, Interpreter, Item, LabelOptions, Labelled, Machine, Settings, Solver,
    SparseRows, Svm, SvmOptions,
};

use crate::kernels::{catalogue, sample};
use crate::support::{Script, float};
use crate::svm::planted;

fn machine(code: &str) -> Machine {
    Interpreter::new(Settings::default(), std::io::sink()).machine(code).unwrap()
}

fn dense(rows: &SparseRows, width: usize) -> Vec<Vec<f64>> {
    let mut matrix = Vec::new();
    for ends in rows.offsets.windows(2) {
        let entries = ends[0] as usize..ends[1] as usize;
        assert!(rows.columns[entries.clone()].is_sorted_by(|one, next| one < next));
        let mut row = vec![0.0; width];
        for at in entries {
            row[rows.columns[at] as usize] = rows.values[at];
        }
        matrix.push(row);
    }
    matrix
}

#[test]
fn rows_have_the_kernel_as_their_dot_product() {
    let random = &mut Rng::with_seed(0);
    let mut mapped = 0;
    for (code, formula) in catalogue() {
        let known = sample(random, 4, 7);
        let new = sample(random, 3, 7);
        let (map, rows) = match FeatureMap::fit_transform(&machine(code), &Data::new(&known)) {
            Ok(fitted) => fitted,
            Err(error) => {
                assert!(error.to_string().contains("features"), "{code}: {error}");
                continue;
            }
        };
        let mut names = map.names();
        names.sort();
        names.dedup();
        assert_eq!(names.len(), map.column_count(), "{code}");

        let new_rows = dense(&map.transform(&Data::new(&new)).unwrap(), names.len());
        for (x, left) in known.iter().zip(dense(&rows, names.len())) {
            for (y, right) in new.iter().zip(&new_rows) {
                let found: f64 = left.iter().zip(right).map(|(left, right)| left * right).sum();
                let wanted = float(&formula(x, y));
                assert!((found - wanted).abs() <= 1e-10 * wanted.abs(), "{code} {x} {y}: {found}");
            }
        }
        mapped += 1;
    }
    assert!(mapped >= 20, "{mapped}");
}

#[test]
fn columns_are_named_and_take_lattices() {
    let kernel = machine("spectrum(1) + 4 · gapped_kmer(2, 1) + kernel(count(\"a\"))");
    let map = FeatureMap::fit(&kernel, &Data::new(["ab"])).unwrap();
    let mut names = map.names();
    names[2..4].sort();
    assert_eq!(names, ["a", "b", ".b", "a.", "a (2)"]);
    let lattice = Item::Lattice(machine("\"ab\" @ 0.5 + \"cb\" @ 0.25"));
    let mut values = map.transform(&Data::new([lattice])).unwrap().values;
    values[2..4].sort_by(f64::total_cmp);
    assert_eq!(values, [0.5, 0.75, 1.0, 1.5, 0.5]);
}

#[test]
fn a_weight_counts_as_so_many_copies() {
    let random = &mut Rng::with_seed(1);
    let kernel = machine("spectrum(3)");
    let (labels, strings) = planted(random, 40, 3);
    let counts: Vec<usize> = strings.iter().map(|_| random.usize(..4)).collect();
    let weights: Vec<f64> = counts.iter().map(|&count| count as f64).collect();
    let copies: Vec<usize> = (0..40).flat_map(|at| vec![at; counts[at]]).collect();
    let options = SvmOptions { tolerance: 1e-7, cost: 0.5, ..SvmOptions::default() };
    for regression in [false, true] {
        let labelled = |chosen: &[usize]| {
            let data = Data::new(chosen.iter().map(|&at| &strings[at]));
            let labels: Vec<usize> = chosen.iter().map(|&at| labels[at]).collect();
            Labelled::new(data, &labels, &LabelOptions { regression, ..LabelOptions::default() })
        };
        let weighted = labelled(&Vec::from_iter(0..40)).unwrap().with_weights(&weights).unwrap();
        let weighted = Svm::train(&kernel, &weighted, &options).unwrap();
        let copied = Svm::train(&kernel, &labelled(&copies).unwrap(), &options).unwrap();
        let found = weighted.predict(&Data::new(&strings)).unwrap();
        let wanted = copied.predict(&Data::new(&strings)).unwrap();
        for record in 0..40 {
            for (found, wanted) in found.decisions(record).iter().zip(wanted.decisions(record)) {
                assert!((found - wanted).abs() < 1e-4, "{found} is not {wanted}");
            }
        }

        let indices = weighted.support_indices().unwrap();
        for (vector, &index) in weighted.support_vectors().iter().zip(indices) {
            assert_eq!(vector.to_string(), strings[index]);
        }
        for &(vector, coefficient) in weighted.decision_functions()[0].coefficients {
            assert!(coefficient.abs() <= 0.5 * weights[indices[vector as usize]]);
        }
    }
}

#[test]
fn weights_are_checked() {
    let mut script =
        Script::new(r#"let xs = ["a", "aa", "b", "bb", "a"]; let ys = [1, 1, 2, 2, 2]"#);
    script.expect("cross_validate(spectrum(1), xs, ys, folds = 2, weights = [1, 1, 1, 1, 0])", 1);
    for (weights, part) in [
        ("[1, 1]", "5 records and 2 weights"),
        ("[1, -1, 1, 1, 1]", "record 2: a weight must be"),
        ("[0, 0, 1, 1, 1]", "needs two classes"),
        ("[0, 0, 0, 0, 0]", "every weight is zero"),
    ] {
        script.expect_error(&format!("svm(spectrum(1), xs, ys, weights = {weights})"), part);
    }
}

/// Lists all decision values of some records.
fn decisions(predictions: wfst::Result<wfst::Predictions>) -> Vec<f64> {
    let predictions = predictions.unwrap();
    (0..predictions.len()).flat_map(|record| predictions.decisions(record).to_vec()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64, code: &str) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).abs() <= tolerance, "{code}: {found} is not {wanted}");
    }
}

#[test]
fn features_train_the_model_that_the_matrix_does() {
    let random = &mut Rng::with_seed(2);
    let kernels = [
        "spectrum(2)",
        "gappy(2, 0.5) + 2 · weighted_degree(2) + constant(1)",
        "count(Σ{2}) ∘ (\"GA\" @ 9 + Σ{2}) ∘ count(Σ{2})⁻¹",
        "reverse_complement(spectrum(2))",
        "mismatch(DNA, 4, 1)",
        "gapped_kmer(4, 2) + spectrum(2)",
        "gkm(4, 2, 1)",
    ];
    for (at, code) in kernels.into_iter().enumerate() {
        let (labels, mut strings) = planted(random, 66, 2 + at % 2);
        // The one unknown base is rare enough to be kept out of the tables.
        strings[1] = "GACNGTA".into();
        strings[2] = String::new();
        strings[3] = strings[4].clone();
        let options = LabelOptions { regression: at % 3 == 2, ..LabelOptions::default() };
        let weights: Vec<f64> = strings.iter().map(|_| 0.5 + random.f64()).collect();
        let examples = Labelled::new(Data::new(&strings), &labels, &options).unwrap();
        let examples = examples.with_weights(&weights).unwrap();
        let test = Data::new(strings[1..12].iter().map(|string| string.replacen('A', "N", 1)));

        let [features, matrix] = [Solver::Features, Solver::Matrix].map(|solver| {
            let options = SvmOptions {
                solver: Some(solver),
                tolerance: 1e-5,
                cache_megabytes: if solver == Solver::Features && at == 3 { 0.008 } else { 100.0 },
                ..SvmOptions::default()
            };
            Svm::train(&machine(code), &examples, &options).unwrap()
        });
        for function in features.decision_functions() {
            let sum: f64 = function.coefficients.iter().map(|(_, coefficient)| coefficient).sum();
            assert!(sum.abs() < 1e-9, "{code}: {sum}");
        }
        let found = decisions(features.predict(&test));
        assert_close(&found, &decisions(matrix.predict(&test)), 1e-3, code);
        assert_close(&found, &decisions(features.unfolded_predictor().predict(&test)), 1e-9, code);
    }
}

#[test]
fn many_stencils_fold_as_the_support_vectors_decide() {
    let random = &mut Rng::with_seed(3);
    let (labels, mut strings) = planted(random, 60, 2);
    strings[0] += "NACGN";
    let mut script = Script::new(&format!("let xs = {strings:?}; let ys = {labels:?}"));
    for code in [
        "reverse_complement(gapped_kmer(4, 2))",
        "2 · kernel(count((Σ:\"A\") · Σ @ 3 + Σ · (re\"[^C]\":ε) · Σ + Σ))",
    ] {
        script.run(&format!("let model = svm({code}, xs, ys, normalize = false)"));
        script.run("let [A, bias] = fold(model)");
        for x in ["", "GATC", "ANNGATZCA", &strings[0]] {
            script.expect(&format!("abs(A({x:?}) + bias - decision(model, {x:?})) < 1e-9"), true);
        }
    }
    // The weight of a window of `gkm` is what that window adds on one strand.
    script.run("let model = svm(gkm(4, 3, 1), xs, ys, normalize = false)");
    script.run("let [class, window, weight] = heaviest(model, 1)[0]");
    script.expect("window", "GATC");
    script.expect_near(r#"(decision(model, window) - decision(model, "")) / weight"#, 2.0);
}
