//! Blocks of rows, and merging them.

use fastrand::Rng;

use crate::support::{Folder, random_string};

#[test]
fn blocks_merge_into_the_bytes_of_one_run() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let reads = |count: usize, random: &mut Rng| {
        (0..count)
            .map(|at| format!(">{}\n{}\n", at % 2, random_string(random, "ACGT", 0..16)))
            .collect::<String>()
    };
    folder.write("data.fa", reads(310, random)).write("train.fa", reads(70, random));
    let cases: [&[&str]; 9] = [
        &["spectrum(2) / 3 + spectrum(3) / 7", "--strategy", "spectra"],
        &["mismatch(DNA, 3, 1) / 3", "--strategy", "smoothed", "--normalize"],
        &["gapped_kmer(4, 2) / 7", "--strategy", "slide"],
        &["weighted_degree(5)", "--strategy", "aligned"],
        &["gappy(2, 0.7)", "--strategy", "features"],
        &["gappy(3, 0.7)", "--strategy", "unrolled", "--normalize"],
        &["gappy(3, 0.7)", "--strategy", "program"],
        &["reverse_complement(gappy(2, 0.3))", "--degree", "2"],
        &["gappy(3, 0.7)", "--against", "train.fa", "--normalize"],
    ];
    for (at, case) in cases.into_iter().enumerate() {
        let whole = ["npy", "npy", "csv", "libsvm"][at % 4];
        let gram =
            |more: &[&str]| folder.run(&[&["gram", case[0], "data.fa"], &case[1..], more].concat());
        let names = [0, 1, 2, 3].map(|block| format!("{block}.npy"));
        let wanted = [
            ["--block", "1/3"],
            ["--rows", "104..104"],
            ["--rows", "105..206"],
            ["--block", "3/3"],
        ];
        wanted
            .iter()
            .zip(&names)
            .for_each(|([flag, rows], name)| _ = gram(&[flag, rows, "-o", name]));
        let [merged, single] = ["merged", "single"].map(|name| format!("{name}.{whole}"));
        gram(&["-o", &single]);
        folder.run(&["merge", &names[2], &names[0], &names[3], &names[1], "-o", &merged]);
        assert!(folder.read(&merged) == folder.read(&single), "{case:?}");
    }
    let exact = |more: &[&str]| {
        folder.run(&[&["gram", "gappy(2, 1/3)", "train.fa", "--exact"], more].concat())
    };
    assert_eq!(exact(&["--block", "1/2"]) + &exact(&["--block", "2/2"]), exact(&[]));
}

#[test]
fn blocks_that_do_not_fit_are_refused() {
    let folder = Folder::new();
    folder.write("a.txt", "ab\nbc\nca\n").write("b.txt", "ab\nbc\ncc\n");
    for (name, code, data, block) in [
        ("1", "1", "a", "1/3"),
        ("2", "1", "a", "2/3"),
        ("3", "1", "a", "3/3"),
        ("k", "2", "a", "3/3"),
        ("d", "1", "b", "3/3"),
        ("e", "1", "a", "1/9"),
    ] {
        folder.run(&[
            "gram",
            &format!("spectrum({code})"),
            &format!("{data}.txt"),
            "--block",
            block,
            "-o",
            &format!("{name}.npy"),
        ]);
    }
    assert_eq!(
        folder.run(&["merge", "3.npy", "1.npy", "e.npy", "2.npy"]),
        "2\t1\t1\n1\t2\t1\n1\t1\t2\n"
    );
    folder.write("cut.npy", &folder.read("3.npy")[..140]);
    let fails = |blocks: &[&str], part| {
        folder.fails(&[&["merge", "-o", "out.npy", "1.npy"], blocks].concat(), 1, part)
    };
    fails(&["3.npy"], "no block has the rows 2..2");
    fails(&["2.npy"], "no block has the rows 3..3");
    fails(&["2.npy", "2.npy", "3.npy"], "row 2 is in this block and also");
    fails(&["2.npy", "k.npy"], "k.npy: its kernel, data or options");
    fails(&["2.npy", "d.npy"], "d.npy: its kernel, data or options");
    fails(&["2.npy", "cut.npy"], "cut.npy: this is not a whole block");
    assert!(!folder.path("out.npy").exists());
    folder.fails(&["gram", "spectrum(1)", "a.txt", "--rows", "2..4"], 1, "there is no row 4");
    folder.fails(&["gram", "spectrum(1)", "a.txt", "--block", "0/4"], 2, "from 1 up");
}
