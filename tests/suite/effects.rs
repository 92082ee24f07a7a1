//! Genomes, the effects of changes, probabilities and held-out predictions.

use fastrand::Rng;

use crate::support::{Folder, Script, matrix, random_string};
use crate::svm::{planted, table};

#[test]
fn an_effect_is_the_change_in_the_decision() {
    let random = &mut Rng::with_seed(0);
    let (labels, strings) = planted(random, 20, 2);
    let mut script = Script::new(&format!(
        "let xs = {strings:?}; let ys = {labels:?}
        let changed(x, at, new) = join([if i + 1 == at then new else x[i] for i in 0..len(x) - 1], \"\")"
    ));
    let long = random_string(random, "ACGT", 70..71);
    for (code, normalize, x) in [
        ("gkm(4, 2, 1)", true, "ACNGTTGACGATC"),
        ("spectrum(3) + constant(1) + gapped_kmer(2, 1)", true, &long),
        ("mismatch(DNA, 3, 1)", true, "ANC"),
        ("spectrum(4)", false, "GATCAGA"),
        ("gappy(2, 0.5)", true, "GATCA"),
    ] {
        script.run(&format!("let model = svm({code}, xs, ys, normalize = {normalize})"));
        script.run(&format!(
            "let x = {x:?}; let rows = effects(model, x)
            let after = decision(model, [changed(x, at, new) for [at, old, new, change] in rows])
            let before = decision(model, x)"
        ));
        script.expect("len(rows)", 3 * x.len() + x.matches('N').count());
        script.expect(
            "max([abs(a - before - row[3]) for [a, row] in zip(after, rows)]) < 1e-9",
            true,
        );
    }
}

/// Trains a model, and writes a genome in several ways. Returns the genome's second sequence.
fn prepare(folder: &Folder) -> String {
    let random = &mut Rng::with_seed(1);
    let (labels, strings) = planted(random, 20, 2);
    folder.write("train.tsv", table(labels, &strings));
    folder.run(&["svm", "train", "spectrum(2)", "train.tsv", "-o", "m.wfm"]);
    let bases = random_string(random, "ACGT", 23..24);
    let [a, b, c] = [&bases[..10], &bases[10..20], &bases[20..]];
    for name in ["plain.fa", "indexed.fa"] {
        folder.write(name, format!(">chr1 first\nACGT\n>chr2\n{a}\n{}\n{c}\n", b.to_lowercase()));
    }
    folder.write("indexed.fa.fai", "chr1\t4\t12\t4\t5\nchr2\t23\t23\t10\t11\n");
    folder.write(
        "ragged.fa",
        format!("\u{feff}>chr2 x\r\n{c}\r\n", c = [&a[..3], &a[3..], "", b, c].join("\r\n")),
    );
    bases
}

#[test]
fn regions_windows_and_variants_are_the_sequences_that_they_name() {
    let folder = Folder::new();
    let bases = prepare(&folder);
    let decide = |strings: &[&str]| {
        folder.write("x.txt", strings.join("\n"));
        let rows = matrix(&folder.run(&["svm", "predict", "m.wfm", "x.txt", "--decision"]));
        rows.iter().map(|row| row[1]).collect::<Vec<f64>>()
    };
    let last_column = |text: &str| -> Vec<f64> {
        text.lines().map(|line| line.rsplit('\t').next().unwrap().parse().unwrap()).collect()
    };
    folder.write("r.bed", "track name=x\r\nchr2\t2\t21\tpeak\r\n\r\nchr2 9 23\r\n");
    folder.write("v.vcf", format!("##x\n#CHROM\nchr2\t12\t.\t{}\tGG,<DEL>\n", &bases[11..14]));
    let variant = decide(&[&bases[9..16], &format!("{}GG{}", &bases[9..11], &bases[14..16])]);
    for genome in ["plain.fa", "indexed.fa", "ragged.fa"] {
        let run =
            |arguments: &[&str]| folder.run(&[&["svm"], arguments, &["--genome", genome]].concat());
        let regions = run(&["predict", "m.wfm", "r.bed", "--decision", "--names"]);
        assert!(regions.starts_with("peak\t") && regions.contains("\nchr2:9-23\t"), "{regions}");
        assert_eq!(last_column(&regions), decide(&[&bases[2..21], &bases[9..]]));

        let windows = run(&["scan", "m.wfm", "r.bed", "--window", "15", "--step", "4"]);
        assert!(windows.starts_with("chr2\t2\t17\t") && windows.contains("\nchr2\t6\t21\t"));
        assert_eq!(last_column(&windows), decide(&[&bases[2..17], &bases[6..21]]));

        let effects = run(&["effects", "m.wfm", "v.vcf", "--window", "5"]);
        assert!(effects.starts_with(&format!("chr2\t12\t{}\tGG\t", &bases[11..14])), "{effects}");
        assert_eq!(last_column(&effects), [variant[1] - variant[0]]);
        assert!(run(&["effects", "m.wfm", "r.bed"]).starts_with("chr2\t3\t"));
    }
    folder.write("one.bed", "chr2\t2\t21\n");
    folder.run(&["svm", "effects", "m.wfm", "one.bed", "--genome", "plain.fa", "-o", "e.svg"]);
    assert!(String::from_utf8(folder.read("e.svg")).unwrap().matches("<rect").count() >= 3 * 19);
}

#[test]
fn places_that_the_genome_lacks_are_refused_with_their_line() {
    let folder = Folder::new();
    prepare(&folder);
    folder.write("stale.fa", ">chr1\nACGTAC\n").write("stale.fa.fai", "chr1\t4\t6\t4\t5\n");
    folder.write("packed.fa", b"\x1f\x8b\x08");
    for (name, text, genome, part) in [
        ("a.bed", "chr1\t0\t4\nchr1\t2\t5\n", "plain.fa", "a.bed:2: this ends at base 5"),
        ("a.bed", "1\t0\t4\n", "plain.fa", "calls it `chr1`"),
        ("a.bed", "chr1\t3\t1\n", "plain.fa", "after its end"),
        ("a.bed", "chr1\t1e3\t4\n", "plain.fa", "a.bed:1: the start must be a whole number"),
        ("a.bed", "# nothing\n", "plain.fa", "no regions"),
        ("a.bed", "chr1\t0\t4\n", "stale.fa", "not what its index describes"),
        ("a.bed", "chr1\t0\t4\n", "packed.fa", "without compression"),
        ("a.bed", "chr1\t0\t4\n", "train.tsv", "must be FASTA"),
        (
            "a.vcf",
            "#\nchr1\t2\t.\tA\tT\n",
            "indexed.fa",
            "a.vcf:2: REF is `A`, but the genome has `C`",
        ),
        ("a.vcf", "chr1\t4\t.\tTA\tT\n", "plain.fa", "which has only 4"),
        ("a.vcf", "chr1\t0\t.\tA\tT\n", "plain.fa", "counts from 1"),
        ("a.vcf", "chr1\t1\t.\tA\t-\n", "plain.fa", "the base before it"),
    ] {
        folder.write(name, text).fails(
            &["svm", "effects", "m.wfm", name, "--genome", genome],
            1,
            part,
        );
    }
    assert!(folder.attempt(&["svm", "effects", "m.wfm", "a.vcf"]).errors.contains("--genome"));
}

#[test]
fn held_out_predictions_give_the_scores_and_the_probabilities() {
    let folder = Folder::new();
    let (labels, strings) = planted(&mut Rng::with_seed(2), 45, 3);
    folder.write("train.tsv", table(&labels, &strings));
    let scores = folder.run(&[
        "svm",
        "cv",
        "spectrum(4)",
        "train.tsv",
        "-C",
        "1",
        "--by",
        "auprc",
        "--held-out",
        "h.tsv",
        "--probabilities",
        "-o",
        "m.wfm",
    ]);
    assert!(scores.starts_with("kernel\tC\taccuracy\tAUC\tAUPRC\n"), "{scores}");
    let accuracy: f64 = scores.lines().nth(1).unwrap().split('\t').nth(2).unwrap().parse().unwrap();
    let lines = String::from_utf8(folder.read("h.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = lines.lines().map(|line| line.split('\t').collect()).collect();
    assert!(
        rows.iter().zip(&labels).all(|(row, label)| row.len() == 6 && row[1] == label.to_string())
    );
    assert!(
        (rows.iter().filter(|row| row[1] == row[2]).count() as f64 / 45.0 - accuracy).abs() < 1e-5
    );

    folder.write("new.txt", "CCGATCCC\nCCTTAGCC\n");
    for row in matrix(&folder.run(&["svm", "predict", "m.wfm", "new.txt", "--probabilities"])) {
        assert!((row[1..].iter().sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(row[1 + row[0] as usize] > 0.4, "{row:?}");
    }
    assert!(folder.run(&["info", "m.wfm"]).contains("version 2"));
    folder.run(&["svm", "train", "spectrum(4)", "train.tsv", "-o", "m.wfm"]);
    assert!(folder.run(&["info", "m.wfm"]).contains("version 1"));
    folder.fails(&["svm", "predict", "m.wfm", "new.txt", "--probabilities"], 1, "train it with");
}

/// A long record is folded, where a short one has each stretch slid along it.
#[test]
fn effects_in_a_long_record_are_those_of_predicting() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut dna =
        |length: usize| crate::support::random_string(&mut random, "ACGT", length..length + 1);
    let records: Vec<String> = (0..6).map(|_| dna(20)).collect();
    let long = dna(4_100);
    let mut script = crate::support::Script::new(&format!(
        "let model = svm(reverse_complement(gapped_kmer(4, 3)), {records:?}, [0, 1, 0, 1, 0, 1])
         let x = {long:?}
         let all = effects(model, x)"
    ));
    for at in [3, 6_000, 12_290] {
        script.run(&format!("let [place, _, new, change] = all[{at}]"));
        script.run("let y = x[0..place - 2] · new · x[place..len(x) - 1]");
        script.expect("abs(decision(model, y) - decision(model, x) - change) < 1e-12", true);
    }
}
