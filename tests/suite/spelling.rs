//! Equivalent spellings of Unicode text, and how text is cut into symbols.

use crate::support::{Folder, Script};

#[test]
fn a_class_and_an_escape_mean_what_they_say() {
    let mut script =
        Script::new("let escaped = re\"[\\u{958}-\\u{95f}]\"; let typed = re\"[\u{958}\u{959}]\"");
    for class in ["escaped", "typed"] {
        script.expect(
            &format!("print {class}(\"\\u{{958}}\"), {class}(\"\u{958}\"), {class}(\"\u{915}\")"),
            "1 1 0",
        );
    }
    script.expect(
        "print len(\"e\\u{301}\"), len(\"e\u{301}\"), Σ(\"\\u{958}\"), len(\"\\n\u{301}\")",
        "2 1 1 2",
    );
    script.expect(
        "print re\"[\u{F900}-\u{F902}]\"(\"\\u{F901}\"), re\"[\u{F900}-\u{F902}]\"(\"\u{8D00}\")",
        "1 0",
    );
    script.expect(
        "print re\"[e\u{301}]+\"(\"\u{E9}\u{E9}\"), re\"[e\u{301}]\"(\"e\"), 1 =\u{338} 2",
        "1 0 true",
    );
    script.expect(
        "output(best(\"cafe\\u{301}\" ∘ rewrite { \"\\u{301}\" -> \"'\" when \"e\" _ }))",
        "cafe'",
    );
}

#[test]
fn a_loaded_machine_accepts_its_own_spellings_and_equivalent_ones() {
    let folder = Folder::new();
    folder.write("a.att", "0\t1\tk\tk\n1\t2\t\u{30C}\tV\n0\t2\t\u{95B}\tz\n2\n");
    folder.write("in.txt", "k\u{30C}\n\u{1E9}\n\u{95B}\n\u{91C}\u{93C}\n");
    assert_eq!(folder.run(&["apply", "a.att", "in.txt"]), "kV\nkV\nz\nz\n");
    assert_eq!(folder.run(&["eval", "output(best(\"k\u{30C}\" ∘ load(\"a.att\")))"]), "kV\n");

    folder
        .write("both.att", "0\t1\te\tx\n1\t2\t\u{301}\ty\n0\t2\t\u{E9}\tz\n2\n")
        .write("in.txt", "e\u{301}\n\u{E9}\n");
    assert_eq!(folder.run(&["apply", "both.att", "in.txt"]), "xy\nz\n");
    folder.write(
        "words.att",
        "0\t1\tcafe\u{301}\tone\n0\t1\tcaf\u{E9}\ttwo\n0\t1\tthe\u{301}\ttea\n1\n",
    );
    folder.write("in.txt", "cafe\u{301}\ncaf\u{E9}\nth\u{E9}\n");
    assert_eq!(
        folder.run(&["apply", "words.att", "in.txt", "--tokens", "words"]),
        "one\ntwo\ntea\n"
    );
}

#[test]
fn a_no_break_space_is_part_of_a_word() {
    Script::new("").expect("print len('10\u{A0}000 km'), len('a\u{3000}b')", "2 2");
}

#[test]
fn rules_that_could_never_match_the_text_are_refused() {
    let folder = Folder::new();
    folder.write("in.txt", "the cat at\n");
    let fails = |code, cause| folder.fails(&["apply", code, "in.txt"], 1, cause);
    fails("tokens words; rewrite { \"cat\" -> \"dog\" }", "reads `cat` as characters");
    fails(
        "tokens words; rewrite { 'the' -> 'a'; \"cat\" -> \"dog\" }",
        "reads `cat` as characters",
    );
    fails("rewrite { 'cat' -> 'dog' }", "reads words, such as");
    fails("tokens chars; rewrite { 'cat' -> 'dog' }", "reads words, such as");
    let apply = |code| folder.run(&["apply", code, "in.txt"]);
    assert_eq!(
        apply("tokens words; rewrite { 'a' -> 'an' when _ 'owl'; 't' -> 'tea' }"),
        "the cat at\n"
    );
    assert_eq!(
        apply("tokens words; rewrite { 'cat' -> \"cat\"; \"cat\" -> 'dog' }"),
        "the dog at\n"
    );
    fails("rewrite { 'a cat' -> 'cat' }", "reads words, such as `cat`");
    assert_eq!(apply("rewrite { \"cat\" -> 'NOUN'; 'NOUN' -> \"dog\" }"), "the dog at\n");
}

#[test]
fn a_rule_about_a_mark_applies_where_the_mark_is_written_and_nowhere_else() {
    let folder = Folder::new();
    folder.write("composed.txt", "caf\u{E9}\n").write("apart.txt", "cafe\u{301}\n");
    let unrelated = "rewrite { \"e\" -> \"i\"; \"\u{1ECD}\u{301}\" -> \"o\" }";
    assert_eq!(folder.run(&["apply", unrelated, "composed.txt"]), "caf\u{E9}\n");
    for rule in [r#"rewrite { "\u{301}" -> ε }"#, r#"rewrite { re"\p{M}" -> ε }"#] {
        assert_eq!(folder.run(&["apply", rule, "apart.txt"]), "cafe\n");
    }
}

#[test]
fn tags_among_characters_are_found_as_other_tools_find_them() {
    let folder = Folder::new();
    folder.write("a.att", "0\t1\ta\ta\n1\t2\t+P\tx\n1\t2\t+Pl\ts\n2\n");
    folder.write("in.txt", "a+Pl\na+P\n");
    assert_eq!(folder.run(&["apply", "a.att", "in.txt"]), "as\nax\n");
    folder.write("in.txt", "wait ... 1 2 12\n");
    let rules = "tokens words; rewrite { '. . .' -> '…'; '1 2' -> 'twelve' }";
    assert_eq!(folder.run(&["apply", rules, "in.txt"]), "wait ... twelve 12\n");
}
