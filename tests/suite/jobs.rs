//! Scripts that read data, learn and save, beside the commands that do the same.

use crate::support::{Folder, root};

fn eval(folder: &Folder, code: &str) -> String {
    folder.run(&["eval", code]).trim_end().into()
}

#[test]
fn lines_are_cut_as_tokens_says() {
    let folder = Folder::new();
    folder.write("a.txt", "\u{feff}to be\r\n\r\nor");
    assert_eq!(eval(&folder, r#"[len(x) for x in lines("a.txt")]"#), "[5, 0, 2]");
    assert_eq!(eval(&folder, r#"tokens words; [len(x) for x in lines("a.txt")]"#), "[2, 0, 1]");
    folder.write("bad.txt", b"a\n\xff\n").fails(&["eval", r#"lines("bad.txt")"#], 1, "bad.txt");
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let saved = [
        "name,price\ntea,1.5\n\"a, b\",2\n",
        "name\tprice\r\ntea\t1.5\r\na, b\t2",
        "\u{feff}sep=;\nname;price\ntea;1.5\n;\n\na, b;2\n",
        "Prices of 2020\n\nname,price\ntea,1.5\n\"a, b\",2\n",
        "Prices,\n,\nname,price\ntea,1.5\n\"a, b\",2\n",
        "name,price,,\ntea,1.5,,\n\"a, b\",2,,\n",
    ];
    for text in saved {
        let rows = eval(folder.write("t.csv", text), r#"table("t.csv")"#);
        assert_eq!(rows, r#"[["name", "price"], ["tea", "1.5"], ["a, b", "2"]]"#, "{text}");
    }
    let read = ["eval", r#"table("t.csv")"#];
    folder.write("t.csv", "a,b\n1,2\n3,4,5\n6,7\n").fails(&read, 1, "3 fields");
    folder.write("t.csv", "a,b;c\n1,2;3\n").fails(&read, 1, "separator");
    assert_eq!(eval(&folder, r#"table("t.csv", separator = ";")[1]"#), r#"["1,2", "3"]"#);
}

#[test]
fn a_table_loses_no_row_and_no_space() {
    let folder = Folder::new();
    let read = ["eval", r#"table("t.tsv")"#];
    for (text, wanted) in [
        ("Rome\nAustin, TX\nReno, NV\n", r#"[["Rome"], ["Austin, TX"], ["Reno, NV"]]"#),
        ("&\t and \n%\t percent\n", r#"[["&", " and "], ["%", " percent"]]"#),
    ] {
        assert_eq!(folder.write("t.tsv", text).run(&read).trim_end(), wanted);
    }
    folder.write("t.tsv", "you know\t\t\na\tb\t1\nx\ty\t2\n").fails(&read, 1, "could be a title");
    folder.write("t.tsv", "# of items\tname\n1\ta\n2\tb\n").fails(&read, 1, "could be a comment");
    folder.write("t.tsv", "old\tnew\nuh\num\ner\na\tb\n").fails(&read, 1, "1 field");
    folder.write("t.tsv", format!("a\tb\t\n{}1\t2\t3\n", "1\t2\t\n".repeat(300)));
    assert_eq!(eval(&folder, r#"table("t.tsv")[301]"#), r#"["1", "2", "3"]"#);

    folder.write("t.csv", "old word, new\ncolour, color\n");
    let kept = r#"tokens words; [b for [a, b] in table("t.csv") if a != "old word"]"#;
    assert_eq!(eval(&folder, kept), "['color']");
}

#[test]
fn save_never_replaces_what_the_script_has_read() {
    let folder = Folder::new();
    folder.run(&["compile", r#""a":"b""#, "-o", "m.wfm"]);
    let before = folder.read("m.wfm");
    folder.fails(&["eval", r#"save(load("m.wfm")*, "./m.wfm")"#], 1, "m.wfm");
    folder.fails(&["eval", r#"save(Σ, "m.fst")"#], 1, "alphabet");
    assert!(folder.read("m.wfm") == before && !folder.path("m.fst").exists());
    folder.run(&["eval", r#"save("a":"b", "n.wfm")"#]);
    assert_eq!(folder.read("n.wfm"), before);
}

#[test]
fn named_arguments_of_load_agree_with_its_string() {
    let folder = Folder::new();
    folder.write("m", "0\t1\t1\t2\t0.5\n1\n").write("my table.syms", "<eps>\t0\na\t1\nb\t2\n");
    let named = r#"load("m", format = "att", tool = "openfst", weights = "probabilities", symbols = "my table.syms")"#;
    assert_eq!(eval(&folder, &format!(r#"{named}("a", "b")"#)), "0.5");
    assert_eq!(eval(&folder, r#"load("m", "att openfst probabilities")("1", "2")"#), "0.5");
    folder.fails(&["eval", r#"load("m", "att", tool = "xfst")"#], 1, "\"foma\"");
}

#[test]
fn a_script_learns_what_the_command_does() {
    let folder = Folder::new();
    for name in ["train", "test"] {
        let path = root().join(format!("examples/data/motif.{name}.fasta"));
        folder.write(&format!("{name}.fa"), std::fs::read(path).unwrap());
    }
    let data = r#"spectrum(3), sequences("train.fa"), labels("train.fa")"#;
    folder.run(&["svm", "train", "spectrum(3)", "train.fa", "-C", "2", "-o", "command.wfm"]);
    folder.run(&["eval", &format!(r#"save(svm({data}, C = 2), "script.wfm")"#)]);
    let predicted = |model| folder.run(&["svm", "predict", model, "test.fa", "--decision"]);
    assert_eq!(predicted("script.wfm"), predicted("command.wfm"));

    let in_script =
        eval(&folder, r#"join(decision(load("command.wfm"), sequences("test.fa")), " ")"#);
    let by_command = predicted("command.wfm");
    assert_eq!(in_script.split(' ').count(), 4);
    for (own, line) in in_script.split(' ').zip(by_command.lines()) {
        let other: f64 = line.split('\t').nth(1).unwrap().parse().unwrap();
        assert!((own.parse::<f64>().unwrap() - other).abs() < 1e-5);
    }

    let table = folder.run(&["svm", "cv", "spectrum(3)", "train.fa", "-C", "2"]);
    let accuracy = eval(&folder, &format!("round(cross_validate({data}, C = 2), 6)"));
    assert!(table.contains(&format!("\t{accuracy}\t")), "{accuracy} in {table}");
}

#[test]
fn a_script_trains_what_the_command_does() {
    let folder = Folder::new();
    let machine = r#"("a" + "b" + "ab")*"#;
    folder.write("data.txt", "ab\nabab\naab\nb\n");
    folder.run(&["train", machine, "data.txt", "--iterations", "3", "-o", "m.wfm"]);
    let wanted = eval(&folder, r#"load("m.wfm")("aab")"#);
    for examples in [r#""data.txt""#, r#"lines("data.txt")"#] {
        assert_eq!(eval(&folder, &format!(r#"train({machine}, {examples}, 3)("aab")"#)), wanted);
    }
    folder.fails(&["eval", r#"train("a"*, ["a", "b"])"#], 1, "skip_underivable");
}
