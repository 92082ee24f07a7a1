//! Features as the columns of a matrix, and weights of records.

use fastrand::Rng;
use wfst::{
    Data, FeatureMap, Interpreter, Item, LabelOptions, Labelled, Machine, Settings, SparseRows,
    Svm, SvmOptions,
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
