//! Files as people save them.

use std::io::Write;

use crate::support::{Folder, Script};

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
        ("fasta.txt", "\u{feff}\r\n>a\r\nac\r\ngt \r\n\r\n>b\r\ncgAA\r\n; note\r\n>c\r\nTTT".into()),
        ("a.fq", "@a\nACGT\n+\n@+II\n@b\nCGAA\n+b\n++II\n\n@c\nttt\n+\nIII\n".into()),
        ("lines.txt", "ACGT\rCGAA \r\rTTT\r\r".into()),
        ("a.csv", "label,sequence\n1,ACGT\n1,\"CGAA\"\n,\n2,ttt\n".into()),
        ("b.csv", "Reads, March\n\n Sequence ;ID;LABEL;\nACGT;1;a;\nCGAA;2;\"b;c\";\nTTT;3;a;\n".into()),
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
    assert!(folder.attempt(&["gram", "spectrum(2)", "lines.txt"]).errors.contains("lines.txt:3: skipped 1 blank line"));
    assert_eq!(
        folder.write("accents.txt", "caf\u{e9}\ncafe\u{301}\n").run(&["gram", "spectrum(4)", "accents.txt"]),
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
        ("b.csv", b"label,text\n1,ok\n\n2,\"open\n3,more\n", "b.csv:4: a quote in this row is never closed"),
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
    folder.fails(&["gram", "subset_tree(1)", "c.txt"], 1, "c.txt:1: `acgt` is not a bracketed tree");
    folder.write("a.ptb", "(S a)\n(S (N a)\n").fails(
        &["gram", "subset_tree(1)", "a.ptb"],
        1,
        "a.ptb:2: a `(` of this tree is never closed",
    );
    let mixed = folder.write("mixed.txt", "ACGT\nACgt\n").attempt(&["gram", "mismatch(DNA, 2, 1)", "mixed.txt"]);
    assert!(mixed.status == 0 && mixed.errors.contains("mixed.txt:2: `g` is lower case"), "{}", mixed.errors);
}

#[test]
fn a_title_or_a_short_record_does_no_harm() {
    let folder = Folder::new();
    for text in [
        "Reads, March\n>a\nACGT\n>b\nCGAA\n>c\nTTT\n",
        "# made by hand\n>a\nACGT\n>b\nCGAA\n>c\nTTT\n",
        "Reads\n\nlabel;text\n1;ACGT\n1;CGAA\n2;TTT\n",
    ] {
        assert_eq!(folder.write("a.txt", text).run(&["gram", "spectrum(2)", "a.txt"]), CLEAN, "{text}");
    }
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
            found.len() == 5 && found[4][4] == 1.0 && found.concat().iter().all(|value| (0.0..=1.0).contains(value)),
            "{code}"
        );
        folder.run(&["svm", "train", code, "odd.fa", "-o", "m.wfm"]);
        let decisions = crate::support::matrix(&folder.run(&["svm", "predict", "m.wfm", "odd.fa", "--decision"]));
        assert!(decisions.len() == 5 && decisions.concat().iter().all(|value| value.is_finite()), "{code}");
    }
}

#[test]
fn substitution_matrices() {
    let folder = Folder::new();
    folder.write("toy.mat", "# Scores\n   A  R\nA  2 -1\nR -1  1\n").write("short.mat", "A R\nA 2\n");
    assert_eq!(folder.run(&["eval", "substitution(similarity(scores(\"toy.mat\"), 2), 2)(\"AAR\", \"AR\")"]), "10\n");
    folder.fails(&["eval", "scores(\"short.mat\")"], 1, "short.mat:2: expected a symbol and 2 scores");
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
        assert_eq!(folder.write(name, text).run(&["gram", "spectrum(1)", name]).lines().count(), rows, "{text:?}");
    }
    assert_eq!(folder.write("b.tsv", "label\ttext\n1\t\"a\tb\"\n").run(&["gram", "spectrum(1)", "b.tsv"]), "3\n");
    for text in ["1\tsome words\n0\tother\n1\ttext\n0\tbar\n", "1,some\n0,text\n1,bar\n", "foo\nbar\ntext\nbaz\n"] {
        folder.write("c.tsv", text).fails(&["gram", "spectrum(1)", "c.tsv"], 1, "no header has a column");
    }
    let titled = folder.write("d.csv", "Reads\n\ntext\nab\n").attempt(&["gram", "spectrum(1)", "d.csv"]);
    assert!(titled.errors.contains("d.csv:3: this is the header; skipped 1 line"), "{}", titled.errors);
}

#[test]
fn the_other_strand_warns_of_lower_case() {
    let folder = Folder::new();
    let outcome = folder.write("a.txt", "aac\ngtt\n").attempt(&["gram", "reverse_complement(spectrum(3))", "a.txt"]);
    assert!(outcome.errors.contains("a.txt:1: `a` is lower case"), "{}", outcome.errors);
}

#[test]
fn titles_and_joined_files_add_no_records() {
    let folder = Folder::new();
    let gram = |text: &str| folder.write("a.txt", text).attempt(&["gram", "spectrum(2)", "a.txt"]);
    let titles = "A line of title\n".repeat(50);
    let dresses = [
        "My data\nid,sequence\n1,ACGT\n2,GGT\n",
        "My data\nsequence\nACGT\nGGT\n",
        "My data\n@r\nACGT\n+\nIIII\n@s\nGGT\n+\nIII\n",
        "\u{FEFF}>r\nACGT\n\u{FEFF}>s\nGGT\n",
        &format!("{titles}>r\nACGT\n>s\nGGT\n"),
        &format!("{titles}sequence,label\nACGT,1\nGGT,2\n"),
        "# columns: id, sequence, label\n# made today\nid,sequence,label\n1,ACGT,1\n2,GGT,0\n",
        "Columns: id, sequence, class\nid,sequence,class\n1,ACGT,1\n2,GGT,0\n",
        "Run 5\nsample id\tsequence\ns1\tACGT\ns2\tGGT\n",
        "My reads\nsequence\nacgt\nggt\n",
        "Run 5\n>r\nAC GT\n>s\nGGT\n",
        "Sequences\n>r\nACGT\n>s\nGGT\n",
    ];
    dresses.iter().for_each(|text| assert_eq!(gram(text).output, "3\t1\n1\t2\n", "{text}"));
    assert!(gram("sequence\nACGT\n\nGGT\n").errors.contains("a.txt:3: skipped 1 blank line"));
    let prose = [
        "hello\n> a reply\nThanks\nbye\n",
        "hello\n@bob\nthanks\n+1\n",
        "Hi\nCall, text, email\nred, green, blue\nbye, bye, now\n",
    ];
    prose.iter().for_each(|text| assert_eq!(gram(text).output.lines().count(), 4, "{text}"));
    for text in ["seq,label\nACGT,1\n", "Run 5\nseq\tlabel\nACGT\t1\n", "sequence label\nACGT 1\n"] {
        assert!(gram(text).errors.contains("a.txt:1: no header has a column named"), "{text}");
    }
}
