//! Training and prediction, against the solver's own front end on matrices from the kernels'
//! formulas.

use std::io::{BufRead, BufReader, Write};

use fastrand::Rng;
use libsvm_rs::{KernelType, SvmNode, SvmParameter, SvmProblem, SvmType};

use crate::kernels::{catalogue, sample};
use crate::support::{Folder, Script, float, matrix, random_string, root};

pub fn table(labels: impl IntoIterator<Item = impl ToString>, strings: &[String]) -> String {
    labels.into_iter().zip(strings).fold("label\ttext\n".into(), |text, (label, string)| {
        text + &format!("{}\t{string}\n", label.to_string())
    })
}

/// Class c tends to hold the c-th motif.
pub fn planted(random: &mut Rng, count: usize, classes: usize) -> (Vec<usize>, Vec<String>) {
    let string = |class: usize| {
        let motif = if random.f64() < 0.85 { ["", "GATC", "TTAG"][class] } else { "" };
        (
            class,
            random_string(random, "ACGT", 4..12) + motif + &random_string(random, "ACGT", 4..12),
        )
    };
    (0..count).map(|at| at % classes).map(string).unzip()
}

fn decisions(folder: &Folder, arguments: &[&str]) -> Vec<Vec<f64>> {
    matrix(&folder.run(&[&["svm", "predict", "--decision"], arguments].concat()))
}

#[track_caller]
fn assert_close(found: &[Vec<f64>], wanted: &[Vec<f64>], tolerance: f64, context: &str) {
    let found = found.concat();
    let wanted = wanted.concat();
    assert_eq!(found.len(), wanted.len(), "{context}");
    for (found, wanted) in found.iter().zip(wanted) {
        assert!(
            (found - wanted).abs() <= tolerance * wanted.abs().max(1.0),
            "{context}: {found} is not {wanted}"
        );
    }
}

#[test]
fn decisions_are_those_of_libsvm() {
    libsvm_rs::set_quiet(true);
    let folder = Folder::new();
    let random = &mut Rng::with_seed(1);
    let formula = catalogue().into_iter().find(|(code, _)| *code == "spectrum(3)").unwrap().1;
    let kernel = |x: &str, y: &str| {
        float(&formula(x, y)) / (float(&formula(x, x)) * float(&formula(y, y))).sqrt()
    };
    let base =
        SvmParameter { kernel_type: KernelType::Precomputed, eps: 1e-7, ..SvmParameter::default() };
    let cases = [
        (2, vec![], base.clone()),
        (3, vec!["-C", "10"], SvmParameter { c: 10.0, ..base.clone() }),
        (
            3,
            vec!["--class-weight", "0=0.2,2=3"],
            SvmParameter { weight: vec![(0, 0.2), (2, 3.0)], ..base.clone() },
        ),
        (
            2,
            vec!["--class-weight", "balanced"],
            SvmParameter { weight: vec![(0, 41.0 / 42.0), (1, 41.0 / 40.0)], ..base.clone() },
        ),
        (
            3,
            vec!["--regression", "--epsilon", "0.3"],
            SvmParameter { svm_type: SvmType::EpsilonSvr, p: 0.3, ..base },
        ),
    ];
    for (classes, flags, parameters) in cases {
        let ((labels, training), (_, test)) =
            (planted(random, 41, classes), planted(random, 12, classes));
        let row = |(number, x): (i32, &String)| {
            let values =
                std::iter::once(number.into()).chain(training.iter().map(|y| kernel(x, y)));
            (0..).zip(values).map(|(index, value)| SvmNode { index, value }).collect::<Vec<_>>()
        };
        let problem = SvmProblem {
            labels: labels.iter().map(|&label| label as f64).collect(),
            instances: (1..).zip(&training).map(row).collect(),
        };
        let model = libsvm_rs::train::svm_train(&problem, &parameters);
        let is_regression = flags.contains(&"--regression");
        let reference = |x| {
            let mut values = vec![0.0; if is_regression { 1 } else { classes * (classes - 1) / 2 }];
            let predicted = libsvm_rs::predict::predict_values(&model, &row((0, x)), &mut values);
            // Where three classes tie, LIBSVM takes the first, but this port of it the last.
            let is_tie =
                matches!(values[..], [a, b, c] if (a > 0.0) == (c > 0.0) && (a > 0.0) != (b > 0.0));
            let predicted = if is_tie { 0.0 } else { predicted };
            // LIBSVM's values are positive for the earlier class.
            std::iter::once(predicted)
                .chain(values.iter().map(|value| -value).filter(|_| !is_regression))
                .collect()
        };
        folder.write("train.tsv", table(&labels, &training)).write("test.txt", test.join("\n"));
        for cache in ["100", "0.001"] {
            folder.run(
                &[
                    &[
                        "svm",
                        "train",
                        "spectrum(3)",
                        "train.tsv",
                        "-o",
                        "m.wfm",
                        "--tolerance",
                        "1e-7",
                        "--cache",
                        cache,
                    ],
                    &flags[..],
                ]
                .concat(),
            );
            let wanted: Vec<_> = test.iter().map(reference).collect();
            assert_close(
                &decisions(&folder, &["m.wfm", "test.txt"]),
                &wanted,
                1e-4,
                &format!("{flags:?} {cache}"),
            );
        }
    }
}

#[test]
fn a_folded_model_decides_as_its_support_vectors_do() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(2);
    let mut folded = 0;
    let mut automata = 0;
    let test = [sample(random, 12, 9), vec!["ACGT".repeat(100)]].concat();
    folder
        .write("test.tsv", table(std::iter::repeat(0), &test[..12]))
        .write("long.tsv", table(std::iter::repeat(0), &test[12..]));
    for (at, (code, _)) in catalogue()
        .into_iter()
        .enumerate()
        .filter(|(_, (code, _))| !code.contains("'A':'C'") && !code.contains("1/5"))
    {
        let (labels, training) = planted(random, 60, 2 + at % 2);
        folder.write(
            "train.tsv",
            table(&labels, &training.iter().map(|string| string[..8].into()).collect::<Vec<_>>()),
        );
        let normalizes = at % 3 > 0 && !code.contains(" - ");
        folder.run(
            &[
                &["svm", "train", code, "train.tsv", "-o", "m.wfm", "-C", "0.1"],
                &["--no-normalize"][..usize::from(!normalizes)],
            ]
            .concat(),
        );
        let plain = decisions(&folder, &["m.wfm", "test.tsv", "--no-fold"]);
        let values =
            |rows: &[Vec<f64>]| rows.iter().map(|row| row[1..].to_vec()).collect::<Vec<_>>();
        assert_close(
            &values(&decisions(&folder, &["m.wfm", "test.tsv"])),
            &values(&plain),
            1e-8,
            code,
        );
        if folder.run(&["info", "m.wfm"]).contains("folded") {
            let [fast, plain] = [&[][..], &["--no-fold"]]
                .map(|more| values(&decisions(&folder, &[&["m.wfm", "long.tsv"], more].concat())));
            assert_close(&fast, &plain, 1e-8, code);
            folded += 1;
        }
        let outcome = folder.attempt(&["svm", "fold", "m.wfm", "--classes", "1,0", "-o", "a.wfm"]);
        if outcome.status != 0 {
            assert!(outcome.errors.contains("features"), "{code}: {}", outcome.errors);
            continue;
        }
        let [a, k] = ["a.wfm", "m.wfm"].map(|name| folder.path(name));
        let mut script = Script::new(&format!(
            "let A = load({a:?}); let K = load({k:?}); let f(x) = {}",
            outcome.output
        ));
        for (x, row) in test.iter().zip(&plain) {
            if !normalizes || script.run(&format!("K({x:?}, {x:?})")) != "0" {
                assert_close(
                    &[vec![script.run(&format!("f({x:?})")).parse().unwrap()]],
                    &[vec![-row[1]]],
                    1e-8,
                    code,
                );
            }
        }
        automata += 1;
    }
    assert!(folded >= 15 && automata >= 25, "{folded} {automata}");
}

#[test]
fn the_heaviest_features_are_the_planted_motifs() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(3);
    let (labels, strings) = planted(random, 300, 3);
    folder.write("train.tsv", table(labels, &strings));
    let heaviest = |code: &str, data: &str| {
        folder.run(&["svm", "train", code, data, "-o", "m.wfm"]);
        let listed = folder.run(&["svm", "features", "m.wfm", "-n", "1"]);
        listed
            .lines()
            .skip(1)
            .map(|line| line.split('\t').step_by(2).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };
    assert_eq!(heaviest("spectrum(4)", "train.tsv")[..2], ["2 TTAG", "1 GATC"]);
    let marked = |at: usize| {
        random_string(random, "AC", 2..3)
            + ["AAC", "GAT", "AAC", "GCT"][at % 4]
            + &random_string(random, "AC", 3..4)
    };
    folder.write(
        "aligned.tsv",
        table((0..80).map(|at| at % 2), &(0..80).map(marked).collect::<Vec<_>>()),
    );
    assert_eq!(
        heaviest("kernel(positional((ε:'=') · Σ · (Σ:'_') · (ε:'=') · Σ))", "aligned.tsv"),
        ["1 =G_=T at 3", "0 =A_=C at 3"]
    );
}

#[test]
fn labels_come_from_columns_headers_or_files() {
    let folder = Folder::new();
    let [positive, negative] = [["GGGA", "AGGG", "GGCG"], ["TTTA", "ATTT", "TTCT"]];
    let fasta = |strings: [&str; 3], header: &dyn Fn(usize) -> String| {
        (0..3).map(|at| format!(">{}\n{}\n", header(at), strings[at])).collect::<String>()
    };
    let named = |strings| fasta(strings, &|at| format!("read{at}"));
    folder.write("train_pos.fa", named(positive)).write("train_neg.fa", named(negative));
    folder.write("pos/a.fa", named(positive)).write("neg/a.fa", named(negative));
    folder.write(
        "first.fa",
        fasta(positive, &|_| "pos".into()) + &fasta(negative, &|_| "neg".into()),
    );
    folder.write(
        "keyed.fa",
        fasta(positive, &|at| format!("r{at} label=pos"))
            + &fasta(negative, &|at| format!("s{at} Label=neg")),
    );
    folder
        .write(
            "a.csv",
            "Reads\n\nclass;Sequence\npos;ggga\npos;AGGG\npos;GGCG\nneg;TTTA\nneg;ATTT\nneg;TTCT\n",
        )
        .write("new.txt", "gggg\ntttt\n");
    let mut models = Vec::new();
    let ways: [&[&str]; 6] = [
        &["train_pos.fa", "train_neg.fa"],
        &["pos/a.fa", "neg/a.fa"],
        &["pos=train_pos.fa", "neg=neg/a.fa"],
        &["first.fa"],
        &["keyed.fa"],
        &["a.csv", "--label-column", "class"],
    ];
    for data in ways {
        folder.run(&[&["svm", "train", "spectrum(2)", "-o", "m.wfm"], data].concat());
        assert_eq!(folder.run(&["svm", "predict", "m.wfm", "new.txt"]), "pos\nneg\n", "{data:?}");
        assert!(
            folder
                .attempt(&[&["svm", "predict", "m.wfm"], data].concat())
                .errors
                .contains("On 6 records: accuracy 1, AUC 1"),
            "{data:?}"
        );
        models.push(folder.read("m.wfm"));
    }
    assert!(models[..5].iter().all(|model| *model == models[0]));
    assert!(
        folder
            .attempt(&["svm", "predict", "m.wfm", "a.csv"])
            .errors
            .contains("On 6 records: accuracy 1")
    );
    let unlabelled = folder.attempt(&["svm", "predict", "m.wfm", "train_pos.fa", "--names"]);
    assert_eq!(
        (&*unlabelled.output, &*unlabelled.errors),
        ("read0\tpos\nread1\tpos\nread2\tpos\n", "")
    );
    let scored = folder
        .write("b.csv", "label,text\npos,GGGG\npos,TTTT\nneg,TTTT\nodd,GG\n")
        .attempt(&["svm", "predict", "m.wfm", "b.csv"])
        .errors;
    assert!(
        scored.contains("`odd` at b.csv:5") && scored.contains("accuracy 0.5, AUC 0.75"),
        "{scored}"
    );

    let fails = |data: &[&str], part| {
        folder.fails(&[&["svm", "train", "spectrum(2)", "-o", "m.wfm"], data].concat(), 1, part)
    };
    fails(&["train_pos.fa"], "3 records have 3 different labels");
    fails(&["new.txt"], "new.txt:1: this record has no label");
    fails(&["x=train_pos.fa"], "needs two classes");
    fails(&["first.fa", "--regression"], "first.fa:1: the label `pos` is not a number");
    fails(&["first.fa", "--class-weight", "yes=2"], "the classes are neg, pos");
    std::fs::copy(folder.path("first.fa"), folder.path("second.fa")).unwrap();
    fails(&["first.fa", "second.fa"], "--labels records");
    folder.fails(
        &["svm", "train", "spectrum(9)", "first.fa", "-o", "m.wfm"],
        1,
        "nothing to learn",
    );
    folder.fails(
        &["svm", "train", "count(Σ) ∘ ('G':'T') ∘ count(Σ)⁻¹", "first.fa", "-o", "m.wfm"],
        1,
        "is not K(y, x)",
    );
    folder.fails(
        &["svm", "train", "1e60 · spectrum(1)", "first.fa", "--no-normalize", "-o", "m.wfm"],
        1,
        "single precision",
    );
    folder.fails(&["svm", "predict", "m.wfm", "new.txt", "-o", "new.txt"], 1, "also an input");
    assert_eq!(folder.read("m.wfm"), models[5]);
}

#[test]
fn labels_that_could_mislead_are_refused_or_read_rightly() {
    let folder = Folder::new();
    let train = |data: &[&str]| {
        folder.attempt(&[&["svm", "train", "spectrum(1)", "-o", "m.wfm"], data].concat()).errors
    };
    folder
        .write("part_0.fa", ">1\nGG\n>1\nGA\n>0\nTT\n>0\nTA\n")
        .write("part_1.fa", ">0\nTT\n>0\nTC\n");
    assert!(train(&["part_0.fa", "part_1.fa"]).contains("--labels records"));
    assert!(
        train(&["part_0.fa", "part_1.fa", "--labels", "records"]).contains("Classes: 0 (4), 1 (2)")
    );
    assert!(
        folder
            .attempt(&["svm", "predict", "m.wfm", "part_0.fa", "part_1.fa"])
            .errors
            .contains("accuracy 1,")
    );
    folder.write("rows.txt", "1,GG\n0,TT\n0,TA\n").fails(
        &["svm", "predict", "m.wfm", "rows.txt"],
        1,
        "table with no header",
    );
    assert!(
        folder
            .write("rna.txt", "GU\nUU\nAU\n")
            .attempt(&["svm", "predict", "m.wfm", "rna.txt"])
            .errors
            .contains("such as `U`")
    );

    let replicates = ["pos/a.txt", "pos/b.txt", "neg/a.txt", "neg/b.txt"];
    replicates.iter().for_each(|name| _ = folder.write(name, "ac\n"));
    assert!(train(&replicates).contains("LABEL=FILE"));
    folder.write("reads.pos", ">r\nac\n").write("reads.neg", "ac\n");
    assert!(train(&["reads.pos", "reads.neg"]).contains("Classes: neg (1), pos (1)"));
    assert!(folder.run(&["svm", "predict", "m.wfm", "reads.pos", "--decision"]).ends_with("\t0\n"));
    assert!(
        folder
            .write("q.fa", ">a label=\"T cell\"\nA\n>b label=\"T reg\" x\nC\n")
            .path("q.fa")
            .exists()
            && train(&["q.fa"]).contains("T cell (1), T reg (1)")
    );
    folder
        .write("some.fa", ">a label=x\nA\n>b\nC\n")
        .write("joined.csv", "label,text\na,x\nLabel,text\nb,y\n");
    assert!(
        train(&["some.fa"]).contains("some.fa:3: this record has no label")
            && train(&["joined.csv"]).contains("joined.csv:3: this row repeats the header")
    );
    assert_eq!(
        folder.write("one.csv", "sequence\nA\n\"\"\n\nA\n").run(&[
            "gram",
            "spectrum(1)",
            "one.csv"
        ]),
        "1\t0\t1\n0\t0\t0\n1\t0\t1\n"
    );

    // Left out in turn, each of these is predicted as the middle of the others.
    folder.write("n.csv", "label,text\n0,a\n1,b\n5,c\n");
    let scores = folder.run(&[
        "svm",
        "cv",
        "spectrum(1)",
        "n.csv",
        "--regression",
        "--epsilon",
        "0",
        "-C",
        "100",
        "--folds",
        "3",
    ]);
    assert!(
        scores.contains(&format!("\t{:.5}\t", ((9.0 + 2.25 + 20.25) / 3.0_f64).sqrt())),
        "{scores}"
    );
}

#[test]
fn trees_and_lattices_are_classified_and_released_models_open() {
    let folder = Folder::new();
    folder.write(
        "trees.tsv",
        "label\ttext\nq\t(S (W who) (V is))\nq\t(S (W why) (V is))\ns\t(S (N it) (V is))\ns\t(S (N he) (V was))\n",
    );
    folder.write("new.ptb", "(S (W how)\n (V was))\n(S (N she) (V is))\n").run(&[
        "svm",
        "train",
        "subset_tree(0.5)",
        "trees.tsv",
        "-o",
        "t.wfm",
    ]);
    folder
        .write("a.wfst", "(\"ab\" @ 0.9) + (\"ba\" @ 0.1)")
        .write("b.wfst", "(\"ab\" @ 0.2) + (\"ba\" @ 0.8)");
    folder.write("list.csv", "label,text\n1.5,a.wfst\n-1,b.wfst\n").write("new.txt", "ab\nba\n");
    folder.run(&[
        "svm",
        "train",
        "spectrum(2)",
        "list.csv",
        "--regression",
        "--epsilon",
        "0",
        "-C",
        "100",
        "--no-normalize",
        "-o",
        "l.wfm",
    ]);
    let released = |name: &str| {
        root().join(format!("tests/models/{name}.v1.wfm")).to_str().unwrap().to_owned()
    };
    for model in ["t.wfm", &released("tree-svm")] {
        assert_eq!(folder.run(&["svm", "predict", model, "new.ptb"]), "q\ns\n");
    }
    for model in ["l.wfm", &released("lattice-svm")] {
        assert_close(
            &decisions(&folder, &[model, "new.txt"]),
            &[vec![13.0 / 7.0, -12.0 / 7.0]],
            1e-5,
            model,
        );
    }
    let classes = folder.write("reads.txt", "ggagg\nttatt\nccacc\n").run(&[
        "svm",
        "predict",
        &released("string-svm"),
        "reads.txt",
    ]);
    assert_eq!(classes, "g\nt\nc\n");
}

#[test]
fn predictions_stream() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(4);
    let (labels, strings) = planted(random, 50, 2);
    folder.write("train.tsv", table(&labels, &strings)).run(&[
        "svm",
        "train",
        "spectrum(3)",
        "train.tsv",
        "-o",
        "m.wfm",
    ]);
    let wanted = folder.run(&["svm", "predict", "m.wfm", "train.tsv", "--decision"]);
    // Each text ends inside the next record, and the answer comes before the rest is sent.
    let [x, y] = [&strings[0], &strings[1]];
    let texts = [
        [format!("{x}\n"), format!("{y}\n")],
        [format!(">a\n{x}\n>b\n{}\n", &y[..3]), format!("{}\n", &y[3..])],
        [format!("@a\n{x}\n+\n{x}\n@b\n{y}\n"), format!("+\n{y}\n")],
        [format!("text\n{x}\"\n"), format!("{y}\n")],
        [format!("text,note\n{x},a\n{y},\"b\n"), "c\"\n".into()],
    ];
    for [first, second] in texts {
        let mut child = folder.spawn(&["svm", "predict", "m.wfm", "--decision"]);
        let mut input = child.stdin.take().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        input.write_all(first.as_bytes()).unwrap();
        let answer = output.next().unwrap().unwrap();
        // The stray quote is a symbol of its record.
        assert!(answer == wanted.lines().next().unwrap() || first.ends_with("\"\n"), "{first}");
        input.write_all(second.as_bytes()).unwrap();
        drop(input);
        assert_eq!(
            output.map(Result::unwrap).collect::<Vec<_>>(),
            [wanted.lines().nth(1).unwrap()],
            "{first}"
        );
        assert!(child.wait().unwrap().success());
    }
    let many: String =
        strings.iter().map(|string| format!(">read\n{string}\n")).collect::<String>().repeat(2_000);
    assert!(
        folder.write("many.fa", &many).run(&["svm", "predict", "m.wfm", "many.fa", "--decision"])
            == wanted.repeat(2_000)
    );
    folder.write("many.fa", many + "A>C\n").fails(
        &["svm", "predict", "m.wfm", "many.fa", "-o", "out.txt"],
        1,
        "many.fa:200001: ",
    );
    assert!(!folder.path("out.txt").exists());
}

#[test]
fn cross_validation_scores_what_training_on_the_rest_would() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(5);
    let (labels, strings) = planted(random, 14, 2);
    folder.write("all.tsv", table(&labels, &strings));
    let search = |more: &[&str]| {
        folder.attempt(
            &[
                &[
                    "svm",
                    "cv",
                    "spectrum(k)",
                    "all.tsv",
                    "--param",
                    "k=1,3",
                    "-C",
                    "1,5",
                    "--folds",
                    "14",
                ],
                more,
            ]
            .concat(),
        )
    };
    let outcome = search(&["-o", "best.wfm"]);
    let rows: Vec<Vec<&str>> =
        outcome.output.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(
        rows.iter().map(|row| row[..2].join(" ")).collect::<Vec<_>>(),
        ["k=1 1", "k=1 5", "k=3 1", "k=3 5"]
    );
    let train = |row: &[&str], data| {
        folder.run(&[
            "svm",
            "train",
            &format!("spectrum({})", &row[0][2..]),
            data,
            "-C",
            row[1],
            "-o",
            "m.wfm",
        ])
    };
    for row in [&rows[1], &rows[3]] {
        let is_right = |&out: &usize| {
            let (others, texts): (Vec<_>, Vec<_>) =
                (0..14).filter(|&at| at != out).map(|at| (labels[at], strings[at].clone())).unzip();
            folder.write("rest.tsv", table(others, &texts)).write("one.txt", &strings[out]);
            train(row, "rest.tsv");
            folder.run(&["svm", "predict", "m.wfm", "one.txt"]).trim() == labels[out].to_string()
        };
        assert_close(
            &matrix(row[2]),
            &[vec![(0..14).filter(is_right).count() as f64 / 14.0]],
            1e-5,
            row[0],
        );
    }
    train(rows.iter().rev().max_by(|a, b| a[2].cmp(b[2])).unwrap(), "all.tsv");
    assert_eq!(folder.read("best.wfm"), folder.read("m.wfm"));
    assert_eq!(search(&["--cache", "0.0002"]).output, outcome.output);
    folder
        .write("k.wfst", "let K(k) = spectrum(k)")
        .write("fixed.wfst", "let k = 2\nlet K = spectrum(k)");
    assert_eq!(
        folder.run(&[
            "svm", "cv", "k.wfst", "all.tsv", "--param", "k=1,3", "-C", "1,5", "--folds", "14"
        ]),
        outcome.output
    );
    folder.fails(
        &["svm", "cv", "fixed.wfst", "all.tsv", "--param", "k=1..3"],
        1,
        "does not use the parameter `k`",
    );
}

#[test]
fn learnt_weights_maximize_the_centred_alignment() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(6);
    let size = 130;
    let (labels, strings) = planted(random, size, 3);
    folder.write("all.tsv", table(&labels, &strings));
    let centred = |matrix: Vec<Vec<f64>>| {
        let means: Vec<f64> =
            matrix.iter().map(|row| row.iter().sum::<f64>() / size as f64).collect();
        let mean = means.iter().sum::<f64>() / size as f64;
        (0..size * size)
            .map(|at| matrix[at / size][at % size] - means[at / size] - means[at % size] + mean)
            .collect::<Vec<_>>()
    };
    let cosine = |a: &[f64], b: &[f64]| {
        let [ab, aa, bb] =
            [(a, b), (a, a), (b, b)].map(|(a, b)| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>());
        ab / (aa * bb).sqrt()
    };
    let gram = |code: &str| centred(matrix(&folder.run(&["gram", code, "all.tsv"])));
    let codes = ["spectrum(1)", "spectrum(3)", "spectrum(4)", "spectrum(6)", "weighted_degree(2)"];
    for flags in [&[][..], &["--regression"]] {
        let value =
            |a: usize, b: usize| if flags.is_empty() { f64::from(a == b) } else { (a * b) as f64 };
        let target = centred(
            labels.iter().map(|&a| labels.iter().map(|&b| value(a, b)).collect()).collect(),
        );
        let report = folder.run(
            &[
                &[
                    "align",
                    &format!("[{}, constant(1)]", codes.join(", ")),
                    "all.tsv",
                    "-o",
                    "k.wfm",
                ],
                flags,
            ]
            .concat(),
        );
        let field = |line: usize, at: usize| {
            report
                .lines()
                .nth(line + 1)
                .unwrap()
                .split('\t')
                .nth(at)
                .unwrap()
                .parse::<f64>()
                .unwrap()
        };
        let sum = gram("k.wfm");
        let best = cosine(&gram("k.wfm"), &target);
        assert!((best - field(6, 3)).abs() < 1e-4 && field(5, 1) == 0.0, "{report}");
        for (at, own) in codes.map(gram).iter().enumerate() {
            assert!((cosine(own, &target) - field(at, 3)).abs() < 1e-4, "{report}");
            // At the maximum, the slope is zero along a kernel that is used, and points down along
            // any other.
            let slope = cosine(own, &target) - best * cosine(own, &sum);
            assert!(slope < 1e-9 && (field(at, 1) == 0.0 || slope > -1e-9), "{slope}\n{report}");
        }
        assert!(folder.run(&["pds", "k.wfm"]).starts_with("proved"));
    }
    folder.fails(
        &["align", "[spectrum(1), spectrum(1) - spectrum(2)]", "all.tsv"],
        1,
        "[1] is not PDS",
    );
}

#[test]
fn predictions_are_scored_only_against_labels() {
    let folder = Folder::new();
    let two = ">0\nAAAA\n>1\nCCCC\n";
    folder.write("d_0.fa", two).write("d_1.fa", format!("{two}{two}>2\nCCCC\n"));
    let scores =
        |data: &[&str]| folder.attempt(&[&["svm", "predict", "m.wfm"], data].concat()).errors;
    folder.run(&["svm", "train", "spectrum(2)", "d_0.fa", "-o", "m.wfm"]);
    assert!(scores(&["d_0.fa", "d_1.fa"]).contains("accuracy 0.857143"));
    folder.run(&["svm", "train", "spectrum(2)", "d_0.fa", "--regression", "-o", "m.wfm"]);
    folder
        .write("part_1.txt", "AAAA\n")
        .write("part_2.txt", "CCCC\n")
        .write("s.fa", format!("{two}>2\nAC\n"));
    assert_eq!(scores(&["part_1.txt", "part_2.txt"]) + &scores(&["s.fa"]), "");
}

#[test]
fn labels_that_may_be_one_class_are_refused_by_every_command() {
    let folder = Folder::new();
    let commands: [&[&str]; 5] = [
        &["svm", "train", "spectrum(1)", "d.csv", "-o", "m.wfm"],
        &["svm", "cv", "spectrum(1)", "d.csv", "--folds", "2"],
        &["align", "spectrum(1)", "d.csv"],
        &["gram", "spectrum(1)", "d.csv", "-o", "k.libsvm"],
        &["draw", "spectrum(1)", "d.csv"],
    ];
    for [first, second] in [["1.1", "1.10"], ["Co", "CO"], ["7", "07"]] {
        folder.write("d.csv", format!("label,text\n{first},aa\n{second},ab\n9,cc\n9,cd\n"));
        for command in commands {
            folder.fails(command, 1, &format!("d.csv:3: the labels `{first}` and `{second}`"));
        }
        for (reading, classes) in [("same", 2), ("distinct", 3)] {
            let with_flag =
                |command: &[&str]| folder.run(&[command, &["--label-spellings", reading]].concat());
            with_flag(commands[0]);
            assert!(folder.run(&["info", "m.wfm"]).contains(&format!("{classes} classes")));
            with_flag(commands[3]);
            let text = String::from_utf8(folder.read("k.libsvm")).unwrap();
            let mut numbers: Vec<f64> =
                text.lines().map(|row| row.split(' ').next().unwrap().parse().unwrap()).collect();
            numbers.dedup();
            assert_eq!(numbers.len(), classes);
        }
    }
    folder.write("d.csv", "label,text\n+1,aa\n1.0,ab\n-1,cc\n−1,cd\n");
    assert!(
        folder
            .attempt(commands[0])
            .errors
            .contains("Classes: -1 (2), +1 (2); the positive one is +1")
    );
    folder.write("new.csv", "label,text\n01,aa\n").fails(
        &["svm", "predict", "m.wfm", "new.csv"],
        1,
        "`+1` and `01`",
    );
}

#[test]
fn the_first_of_two_files_is_the_positive_class() {
    let folder = Folder::new();
    folder.write("a.fa", ">r\nAAAA\n").write("z.fa", ">r\nCCCC\n");
    for (files, sign) in [(["a.fa", "z.fa"], 1.0), (["z.fa", "a.fa"], -1.0)] {
        let report = folder
            .attempt(&[&["svm", "train", "spectrum(2)", "-o", "m.wfm"], &files[..]].concat())
            .errors;
        assert!(report.contains(&format!("the positive one is {}", &files[0][..1])), "{report}");
        assert_eq!(
            folder.run(&["svm", "predict", "m.wfm", "a.fa", "--decision"]),
            format!("a\t{sign}\n")
        );
    }
}
