//! Files as people save them.

use std::io::Write;

use crate::support::{Folder, finish};

const CLEAN: &str = "3\t1\t0\n1\t3\t0\n0\t0\t4\n";

#[test]
fn the_same_records_in_any_dress_give_the_same_matrix() {
    let fasta = ">a one\nACGT\n>b label=x\nCGAA\n>c\nTTT\n";
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(fasta.as_bytes()).unwrap();
    let utf16: Vec<u8> = "\u{feff}label\tsequence\r\n1\tACGT\r\n1\tCGAA\r\n2\tTTT\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files: Vec<(&str, Vec<u8>)> = vec![
        ("a.fasta", fasta.into()),
        ("a.FA.GZ", gzipped.finish().unwrap()),
        (
            "fasta.txt",
            "\u{feff}\r\n>a\r\nac\r\ngt \r\n\r\n>b\r\ncgAA\r\n; note\r\n>c\r\nTTT".into(),
        ),
        ("a.fq", "@a\nACGT\n+\n@+II\n@b\nCGAA\n+b\n++II\n\n@c\nttt\n+\nIII\n".into()),
        ("lines.txt", "ACGT\rCGAA \r\rTTT\r\r".into()),
        ("a.csv", "label,sequence\n1,ACGT\n1,\"CGAA\"\n,\n2,ttt\n".into()),
        (
            "b.csv",
            "Reads, March\n\n Sequence ;ID;LABEL;\nACGT;1;a;\nCGAA;2;\"b;c\";\nTTT;3;a;\n".into(),
        ),
        ("c.csv", "sequence\nACGT\nCGAA\nTTT\n".into()),
        ("tabs.csv", "id\ttext\n\"1\tACGT\n2\t\"CGAA\"\n3\"\tTTT\n".into()),
        ("unicode.txt", utf16),
    ];
    let folder = Folder::new();
    for (name, bytes) in files {
        assert_eq!(folder.write(name, bytes).run(&["gram", "spectrum(2)", name]), CLEAN, "{name}");
    }
    folder.write("named.csv", "read,class\nACGT,x\nCGAA,y\nTTT,x\n");
    assert_eq!(folder.run(&["gram", "spectrum(2)", "named.csv", "--column", "Read"]), CLEAN);
    assert!(
        folder
            .attempt(&["gram", "spectrum(2)", "lines.txt"])
            .errors
            .contains("lines.txt:3: skipped 1 blank line")
    );
    assert_eq!(
        folder.write("accents.txt", "caf\u{e9}\ncafe\u{301}\n").run(&[
            "gram",
            "spectrum(4)",
            "accents.txt"
        ]),
        "1\t1\n1\t1\n"
    );
    folder.write("a.ptb", "( (S (N a)\n   (V b)) )\n\n(S(N(a))(V(c)))\n");
    assert_eq!(folder.run(&["gram", "subset_tree(1)", "a.ptb"]), "6\t3\n3\t6\n");
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let cases: [(&str, &[u8], &str); 9] = [
        ("a.fasta", b"ACGT\n>a\nAC\n", "a.fasta:1: FASTA must start"),
        ("a.fastq", b"@a\nACGT\n+\nIIII\n@b\nAC\n", "a.fastq:5: this FASTQ record is cut short"),
        ("a.csv", b"label,sequence\n1,AC\n2,A,C\n", "a.csv:3: this row has 3 fields"),
        (
            "b.csv",
            b"label,text\n1,ok\n\n2,\"open\n3,more\n",
            "b.csv:4: a quote in this row is never closed",
        ),
        ("c.csv", b"id,read\n1,AC\n", "c.csv:1: no header has a column named `sequence` or `text`"),
        ("d.csv", b"text,Text\na,b\n", "two columns named `text`"),
        ("a.txt", b"fine\ncaf\xe9\n", "a.txt:2: this is not UTF-8"),
        ("b.txt", b"\n\n", "b.txt: there are no records"),
        ("c.txt", b"acgt\nggca\n", "c.txt:1: `a` is lower case"),
    ];
    let folder = Folder::new();
    for (name, bytes, part) in cases {
        folder.write(name, bytes).fails(&["gram", "mismatch(DNA, 2, 1)", name], 1, part);
    }
    folder.fails(&["gram", "kernel(count('the cat'))", "c.txt"], 1, "--tokens words");
    folder.fails(
        &["gram", "subset_tree(1)", "c.txt"],
        1,
        "c.txt:1: `acgt` is not a bracketed tree",
    );
    folder.write("a.ptb", "(S a)\n(S (N a)\n").fails(
        &["gram", "subset_tree(1)", "a.ptb"],
        1,
        "a.ptb:2: a `(` of this tree is never closed",
    );
}

#[test]
fn letter_case_is_folded_in_all_files_of_a_job_or_in_none() {
    let folder = Folder::new();
    folder.write("test.fa", ">a\nacgt\n").write("train.txt", "acgt\n").write("upper.txt", "ACGT\n");
    let gram = |more: &[&str]| folder.run(&[&["gram", "spectrum(3)"], more].concat());
    assert_eq!(gram(&["test.fa", "--against", "train.txt"]), "2\n");
    assert_eq!(gram(&["train.txt", "--against", "test.fa"]), "2\n");
    assert_eq!(gram(&["train.txt", "--against", "upper.txt"]), "0\n");
    assert_eq!(gram(&["train.txt", "--against", "upper.txt", "--case", "upper"]), "2\n");
    assert_eq!(gram(&["test.fa", "--against", "upper.txt", "--case", "keep"]), "0\n");

    let masked = ["gram", "mismatch(DNA, 2, 0)", "masked.txt"];
    folder.write("masked.txt", "ACGT\nACgt\n").fails(&masked, 1, "masked.txt:2: `g` is lower case");
    assert_eq!(folder.run(&[&masked[..], &["--case", "upper"]].concat()), "3\t3\n3\t3\n");
    assert_eq!(folder.run(&[&masked[..], &["--case", "keep"]].concat()), "3\t1\n1\t1\n");
    folder.fails(
        &["gram", "reverse_complement(spectrum(3))", "train.txt"],
        1,
        "train.txt:1: `a` is lower case",
    );
    folder.fails(&["gram", "kernel(count(\"ac\"))", "test.fa"], 1, "--case keep");
    assert_eq!(
        folder.write("prose.txt", "The cat\n").run(&["gram", "kernel(count(\"t\"))", "prose.txt"]),
        "1\n"
    );

    // A model's training data is part of the job.
    let predict = |data| folder.run(&["svm", "predict", "m.wfm", data]);
    folder.write("new.fa", ">a\naaaa\n>b\ncccc\n").write("new.txt", "aaaa\ncccc\n");
    for table in ["label,text\nx,aaa\ny,ccc\n", "label,text\nx,AAA\ny,CCC\n"] {
        folder.write("d.csv", table).run(&["svm", "train", "spectrum(2)", "d.csv", "-o", "m.wfm"]);
        assert_eq!(predict("new.fa"), "x\ny\n");
    }
    folder.fails(&["svm", "predict", "m.wfm", "new.txt"], 1, "--case upper");
}

#[test]
fn a_short_record_does_no_harm() {
    let folder = Folder::new();
    folder.write("odd.fa", ">1\n>0\nA\n>1\nNNNN\n>0\nACNGT\n>1\nACGT\n");
    for code in [
        "spectrum(3)",
        "mismatch(DNA, 3, 1)",
        "gappy(3, 0.5)",
        "gapped_kmer(4, 2)",
        "weighted_degree(3)",
        "reverse_complement(spectrum(3))",
    ] {
        let found = crate::support::matrix(&folder.run(&["gram", code, "odd.fa", "--normalize"]));
        assert!(
            found.len() == 5
                && found[4][4] == 1.0
                && found.concat().iter().all(|value| (0.0..=1.0).contains(value)),
            "{code}"
        );
        folder.run(&["svm", "train", code, "odd.fa", "-o", "m.wfm"]);
        let decisions = crate::support::matrix(&folder.run(&[
            "svm",
            "predict",
            "m.wfm",
            "odd.fa",
            "--decision",
        ]));
        assert!(
            decisions.len() == 5 && decisions.concat().iter().all(|value| value.is_finite()),
            "{code}"
        );
    }
}

#[test]
fn substitution_matrices() {
    let folder = Folder::new();
    folder
        .write("toy.mat", "# Scores\n   A  R\nA  2 -1\nR -1  1\n")
        .write("short.mat", "A R\nA 2\n");
    assert_eq!(
        folder
            .run(&["eval", "substitution(similarity(scores(\"toy.mat\"), 2), 2)(\"AAR\", \"AR\")"]),
        "10\n"
    );
    folder.fails(
        &["eval", "scores(\"short.mat\")"],
        1,
        "short.mat:2: expected a symbol and 2 scores",
    );
}

#[test]
fn tables_neither_gain_nor_lose_rows() {
    let folder = Folder::new();
    let cases = [
        ("a.csv", "text\n\"abc\ndef\"\n\"a, b\"\n", 2),
        ("a.csv", "text\nsend a note, text, or call\none, two, three\n", 2),
        ("a.csv", "text\n\"hello, text, me\"\nghi\njkl\n", 3),
        ("a.csv", "text\n\"Hi\" she said\n\"open\nshut\n", 3),
        ("a.csv", "Reads, March\nid,sequence\n1,AC\n", 1),
        ("a.csv", "Sequence\nid,sequence\n1,AC\n", 1),
        ("a.csv", "My reads\nsequence\nAC\n", 1),
        ("a.tsv", "Run\t7\nlabel\ttext\n1\t\"a\tb\"\n", 1),
        ("a.txt", "sequence\nACGT\nACGA\n", 2),
        ("a.txt", "@b\n\n+\n\n@c\nAG\n+\nII\n", 2),
        ("a.txt", "@b\n+1\nc\n", 3),
    ];
    for (name, text, rows) in cases {
        assert_eq!(
            folder.write(name, text).run(&["gram", "spectrum(1)", name]).lines().count(),
            rows,
            "{text:?}"
        );
    }
    assert_eq!(
        folder.write("b.tsv", "label\ttext\n1\t\"a\tb\"\n").run(&["gram", "spectrum(1)", "b.tsv"]),
        "3\n"
    );
    for text in [
        "1\tsome words\n0\tother\n1\ttext\n0\tbar\n",
        "1,some\n0,text\n1,bar\n",
        "foo\nbar\ntext\nbaz\n",
    ] {
        folder.write("c.tsv", text).fails(
            &["gram", "spectrum(1)", "c.tsv"],
            1,
            "no header has a column",
        );
    }
    let titled =
        folder.write("d.csv", "Reads\n\ntext\nab\n").attempt(&["gram", "spectrum(1)", "d.csv"]);
    assert!(
        titled.errors.contains("d.csv:3: this is the header; skipped 1 line"),
        "{}",
        titled.errors
    );
    let from_r = [
        "\"text\"\t\"label\"\n\"1\"\t\"a\\\"a\"\t1\n",
        "\"label\",\"text\"\n\"row 1\",1,\"aab\"\n",
        "\"text\"\n\"1\"\t\"aab\"\n",
        "\"\",\"text\"\n\"1\",\"aab\"\n",
    ];
    for text in from_r {
        assert_eq!(
            folder.write("r.tsv", text).run(&["gram", "spectrum(1)", "r.tsv"]),
            "5\n",
            "{text}"
        );
    }
    folder.write("long.csv", "label,text\n1,hello, world\n").fails(
        &["gram", "spectrum(1)", "long.csv"],
        1,
        "3 fields",
    );
}

#[test]
fn titles_are_skipped_only_where_the_format_is_known() {
    let folder = Folder::new();
    let titles = "A line of title\n".repeat(50);
    let dresses = [
        ("csv", "table", "My data\nid,sequence\n1,ACGT\n2,GGT\n"),
        ("csv", "table", "My data\nsequence\nACGT\nGGT\n"),
        ("csv", "table", "Reads,,\n,,\nlabel,text,\n1,ACGT,\n2,GGT,\n"),
        ("csv", "table", &format!("{titles}sequence,label\nACGT,1\nGGT,2\n")),
        (
            "csv",
            "table",
            "# columns: id, sequence, label\n# made today\nid,sequence,label\n1,ACGT,1\n2,GGT,0\n",
        ),
        ("csv", "table", "Columns: id, sequence, class\nid,sequence,class\n1,ACGT,1\n2,GGT,0\n"),
        ("tsv", "table", "Run 5\nsample id\tsequence\ns1\tACGT\ns2\tGGT\n"),
        ("fq", "fastq", "My data\n@r\nACGT\n+\nIIII\n@s\nGGT\n+\nIII\n"),
        ("fa", "fasta", &format!("{titles}>r\nACGT\n>s\nGGT\n")),
        ("fa", "fasta", "Sequences\n>r\nAC GT\n!a comment\n>s\nGGT\n"),
        ("fa", "fasta", "> r\nACGT\n> s\nGGT\n"),
        ("fa", "fasta", "# made by hand\n>r\nACGT\n\u{FEFF}>s\nGGT\n"),
    ];
    for (extension, format, text) in dresses {
        let name = format!("a.{extension}");
        assert_eq!(
            folder.write(&name, text).run(&["gram", "spectrum(2)", &name]),
            "3\t1\n1\t2\n",
            "{text}"
        );
        folder.write("a.txt", text).fails(
            &["gram", "spectrum(2)", "a.txt"],
            1,
            &format!("--format {format}"),
        );
        assert_eq!(
            folder.run(&["gram", "spectrum(2)", "a.txt", "--format", format]),
            "3\t1\n1\t2\n",
            "{text}"
        );
    }
}

#[test]
fn a_plain_file_keeps_every_line_or_is_refused() {
    let folder = Folder::new();
    let prose = [
        "hello\n> a reply\nOK\nbye\n",
        "hello\n@bob\nthanks\n+1\n",
        "@bob\nthanks\n+1\n",
        "call, text, or email me\nyes, no, or maybe\n",
        "it cost 1,000 dollars\nfine\n",
        "foo\nbar\ntext\nbaz\n",
        "ACGT TTGA\nGGCA ACGT\n",
        "4 8 15\n16 23 42\n",
    ];
    for text in prose {
        let matrix = folder.write("a.txt", text).run(&["gram", "spectrum(2)", "a.txt"]);
        assert_eq!(matrix.lines().count(), text.lines().count(), "{text}");
    }
    let doubtful = [
        ("> are you coming?\nYes, at noon.\n", "could be FASTA"),
        (">are you coming?\nYes, at noon.\n", "not like a sequence"),
        ("ACGTAC\t1\nTTGACA\t0\n", "table with no header"),
        ("ACGTAC 1\nTTGACA 0\n", "table with no header"),
        ("ACGTAC,1\n", "table with no header"),
        ("Reviews\n1,good, really\n0,bad\n1,fine\nThe end\n", "table with no header"),
        ("seq,label\nACGT,1\n", "table with no header"),
        ("sequence label\nACGT 1\n", "header of a table"),
        ("id, text\n1, fine\n", "header of a table"),
        ("track name=peaks\nchr1\t100\t400\nchr2\t50\t350\n", "BED"),
        ("chr1 100 400\n", "BED"),
        ("##fileformat=VCFv4.2\n", "VCF"),
    ];
    for (text, cause) in doubtful {
        folder.write("a.txt", text).fails(&["gram", "spectrum(2)", "a.txt"], 1, cause);
        let matrix = folder.run(&["gram", "spectrum(2)", "a.txt", "--format", "lines"]);
        assert_eq!(matrix.lines().count(), text.lines().count(), "{text}");
    }
    folder.write("peaks.BED", "chr1\n").fails(&["gram", "spectrum(2)", "peaks.BED"], 1, "BED");
}

#[test]
fn a_stray_quote_in_one_column_swallows_no_row() {
    let folder = Folder::new();
    folder.write("d.csv", "label,text\nx,aaa\ny,ccc\n").run(&[
        "svm",
        "train",
        "spectrum(2)",
        "d.csv",
        "-o",
        "m.wfm",
    ]);
    let rows = format!("text\n\"aa\n{}", "cc\n".repeat(2_000));
    let predicted = folder.write("a.csv", &rows).run(&["svm", "predict", "m.wfm", "a.csv"]);
    assert_eq!(predicted, format!("x\n{}", "y\n".repeat(2_000)));
    folder.write("b.csv", rows + "aa\"\n").fails(
        &["svm", "predict", "m.wfm", "b.csv"],
        1,
        "opened on line 2",
    );
}

#[test]
fn a_row_is_never_taken_for_the_header_or_for_a_record_of_another_kind() {
    let folder = Folder::new();
    for (name, text, cause) in [
        (
            "a.csv",
            "id,type,body\n1,img,\"hello, you\"\n2,text,hi\n3,img,x\n",
            "starts `id,type,body`",
        ),
        ("b.csv", "word,kind\ngood,1\nsequence,0\nbad,0\n", "no header"),
        ("c.csv", "sequence\nACGT\nsequence\nACGA\n", "c.csv:3: this row repeats the header"),
        ("d.fa", ">a\nACGT\nTotal: 1 sequence\n", "d.fa:3"),
    ] {
        folder.write(name, text).fails(&["gram", "spectrum(1)", name], 1, cause);
    }
}

#[test]
fn one_line_of_prose_is_a_record() {
    let folder = Folder::new();
    for line in ["my aunt cooks", "Paid 1,200 for it, awful"] {
        assert_eq!(folder.write("a.txt", line).run(&["gram", "constant(1)", "a.txt"]), "1\n");
    }
    folder.write("a.txt", "ACGT,1").fails(&["gram", "constant(1)", "a.txt"], 1, "could be a table");
}

#[test]
fn a_file_named_as_standard_input_takes_none_of_it() {
    let folder = Folder::new();
    folder.write("-", "other\n").write("words.txt", "abab\n");
    let input = std::fs::File::open(folder.path("words.txt")).unwrap();
    let outcome = finish(folder.command(&["gram", "spectrum(2)", "-"]).stdin(input));
    assert_eq!(outcome.output, "5\n", "{}", outcome.errors);
}
