//! The commands' outputs, streams and exit statuses.

use std::io::Write;

use crate::support::Folder;

#[test]
fn gram_writes_each_format() {
    let folder = Folder::new();
    folder
        .write("train.fasta", ">pos\nAAC\n>neg\nCC\n")
        .write("test.fasta", ">pos\nAC\n>other\nG\n>neg\n\n");
    for name in ["k.npy", "k.tsv", "k.CSV", "k.libsvm"] {
        assert_eq!(
            folder.run(&[
                "gram",
                "spectrum(1) / 2",
                "test.fasta",
                "--against",
                "train.fasta",
                "-o",
                name
            ]),
            ""
        );
    }
    assert_eq!(folder.read("k.tsv"), b"1.5\t1\n0\t0\n0\t0\n");
    assert_eq!(folder.read("k.CSV"), b"1.5,1\n0,0\n0,0\n");
    assert_eq!(folder.read("k.libsvm"), b"2 0:1 1:1.5 2:1\n3 0:2 1:0 2:0\n1 0:3 1:0 2:0\n");
    let npy = folder.read("k.npy");
    assert!(
        npy.starts_with(
            b"\x93NUMPY\x01\x00\x76\x00{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }"
        ) && npy[127] == b'\n'
    );
    assert_eq!(npy[128..], [1.5, 1.0, 0.0, 0.0, 0.0, 0.0].map(f64::to_le_bytes).concat());
    let normalized = folder.attempt(&["gram", "spectrum(2)", "test.fasta", "--normalize"]);
    assert_eq!(normalized.output, "1\t0\t0\n0\t0\t0\n0\t0\t0\n");
    assert!(
        normalized.errors.contains("0 for 2 records") && normalized.errors.contains("test.fasta:3"),
        "{}",
        normalized.errors
    );
    assert_eq!(
        folder.run(&["gram", "spectrum(1)", "train.fasta", "--semiring", "viterbi"]),
        "1\t1\n1\t1\n"
    );
}

#[test]
fn a_failure_leaves_earlier_files_alone() {
    let folder = Folder::new();
    folder.write("data.tsv", "text\nab\n").write("k.tsv", "earlier");
    folder.fails(&["gram", "kernel((ε:'a')* · Σ*)", "data.tsv", "-o", "k.tsv"], 1, "diverge");
    folder.fails(&["gram", "spectrum(1)", "data.tsv", "-o", "./data.tsv"], 1, "also an input");
    folder.fails(
        &["gram", "spectrum(1)", "data.tsv", "-o", "nowhere/k.tsv"],
        1,
        "nowhere/k.tsv: no such file",
    );
    assert_eq!(
        (folder.read("k.tsv"), folder.read("data.tsv")),
        ("earlier".into(), "text\nab\n".into())
    );
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn usage_errors_exit_with_two() {
    let folder = Folder::new();
    folder.fails(&["gram", "spectrum(1)", "-o", "k.xlsx"], 2, ".npy, .tsv, .csv or .libsvm");
    folder.fails(&["eval", "1", "--semiring", "complex"], 2, "viterbi");
    folder.fails(&["grma"], 2, "gram");
    folder.fails(&["gram", "missing.wfst"], 1, "missing.wfst: no such file");
    folder.fails(&["gram", "spectrum"], 1, "spectrum(n)");
}

#[test]
fn a_spec_is_a_script_a_file_or_an_expression() {
    let folder = Folder::new();
    folder
        .write("data.txt", "ab ab\n")
        .write("lib/parts.wfst", "semiring viterbi\nlet twice(K) = K + K");
    folder.write("lib/k.wfst", "import \"parts.wfst\"\nlet first = twice(spectrum(1))\nprint 'aside'\ntokens words\n## Counts words.\nlet last = spectrum(1)");
    assert_eq!(folder.run(&["gram", "lib/k.wfst", "data.txt"]), "4\n");
    assert_eq!(folder.run(&["gram", "lib/k.wfst", "data.txt", "--name", "first"]), "18\n");
    assert_eq!(folder.run(&["gram", "lib/k.wfst", "data.txt", "--tokens", "chars"]), "9\n");
    folder.fails(&["gram", "lib/k.wfst", "data.txt", "--name", "frist"], 1, "did you mean `first`");
    assert!(folder.run(&["info", "lib/k.wfst"]).contains("Counts words."));
    folder.write("loop.wfst", "import \"loop.wfst\"").fails(
        &["run", "loop.wfst"],
        1,
        "imports itself",
    );
    assert_eq!(folder.run(&["eval", "--exact", "semiring viterbi; total('a' @ 0.1)"]), "1/10\n");
}

#[test]
fn decoders_answer_each_line_in_order() {
    let folder = Folder::new();
    folder.write(
        "m.xr",
        "q\nq.S(x0: x1:) -> S(q.x1 q.x0) # 0.5\nq.a -> x # 0.5\nq.a -> y # 0.25\nq.b -> z\n",
    );
    folder.write("in.txt", "a b\n\nb c c\nb\n");
    let outcome = folder.attempt(&["translate", "m.xr", "in.txt"]);
    assert_eq!((outcome.status, &*outcome.output), (0, "z x\n\n\nz\n"));
    assert!(
        outcome.errors.contains("in.txt:2: no result: the line is empty")
            && outcome.errors.contains("in.txt:3: no result: unknown word `c`")
    );
    assert_eq!(
        folder.run(&["translate", "m.xr", "in.txt", "-k", "5"]),
        "1\t0.25\tz x\n1\t0.125\tz y\n4\t1\tz\n"
    );
    let mut child = folder.spawn(&["parse", "m.xr", "--threads", "3"]);
    child.stdin.take().unwrap().write_all("a b\r\nb\n".repeat(150).as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, "(S a b)\nb\n".repeat(150).as_bytes());
}

#[test]
fn training_labels_alone_decide_the_class_numbers() {
    let folder = Folder::new();
    folder
        .write("train.csv", "label,text\n1,a\n-1,a\n")
        .write("test.csv", "label,text\n1,a\n?,a\n-1,a\n");
    folder.run(&["gram", "spectrum(1)", "test.csv", "--against", "train.csv", "-o", "k.libsvm"]);
    assert_eq!(folder.read("k.libsvm"), b"1 0:1 1:1 2:1\n2 0:2 1:1 2:1\n-1 0:3 1:1 2:1\n");
}

#[test]
fn gram_writes_costs_and_refuses_what_has_no_meaning() {
    let folder = Folder::new();
    folder.write("s.txt", "abab\nab\n");
    assert_eq!(
        folder.run(&["gram", "spectrum(3)", "s.txt", "--semiring", "tropical"]),
        "0\tinf\ninf\tinf\n"
    );
    folder.fails(
        &["gram", "spectrum(1)", "s.txt", "--semiring", "log", "--exact"],
        1,
        "no exact arithmetic",
    );
    folder.fails(
        &["gram", "spectrum(1)", "s.txt", "--semiring", "log", "--normalize"],
        1,
        "are costs",
    );
    folder.fails(&["gram", "(-spectrum(1))", "s.txt", "--normalize"], 1, "is negative");
    folder.fails(&["gram", "(-spectrum(1))", "s.txt", "--normalize", "--exact"], 1, "is negative");
}
