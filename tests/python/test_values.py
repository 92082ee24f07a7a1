"""Values on their way into the language and back, and machines as objects."""

import copy
import doctest
import inspect
import pickle
import pydoc
import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wfst


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual(root, page):
    blocks = re.findall(r"```pycon\n(.*?)```", (root / page).read_text(), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted > 0 and outcome.failed == 0


@pytest.mark.parametrize(
    "value",
    [3, -0.5, True, 10**30 + 1, Fraction(1, 3), Fraction(7**9000, 2), float("inf"), Decimal("1e-500"), "", "naïve 語",
     ("to", "be"), ("a", "b"), (), [1, ["x", [("a b",)]]], wfst.Tree("(S (NP I) sleep)")],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_a_value_comes_back_as_it_went(value):
    back = wfst.eval("x", x=value)
    assert back == value
    assert type(back) is (Fraction if value == 10**30 + 1 else type(value))


def test_arrays_columns_and_iterators_are_lists():
    for numbers in [np.arange(4), pd.Series(range(4), index=list("dcba")), range(4), iter(range(4)), (0, 1, 2, 3)]:
        assert wfst.eval("xs", xs=numbers) == [0, 1, 2, 3]
    assert wfst.eval("[x, y, z]", x=np.float32(0.5), y=np.int8(2), z=np.True_) == [0.5, 2, True]
    assert wfst.eval("xs", xs={"a": 1}) == [["a", 1]]


def test_records_in_any_dress_give_one_matrix():
    texts = ["abab", "babb"]
    column = pd.Series(texts, index=[7, 3])
    dresses = [
        tuple(texts), iter(texts), np.array(texts), np.array(texts, dtype=object), np.array(texts)[:, None],
        column, column.astype("category"), column.to_frame("text"), [list(text) for text in texts],
        np.array([list(text) for text in texts]), [wfst.Machine(text) for text in texts],
    ]  # fmt: skip
    for records in dresses:
        assert wfst.gram("spectrum(2)", records).tolist() == [[5, 3], [3, 3]]
    assert wfst.gram("spectrum(2)", [], texts).shape == (0, 2)
    assert wfst.gram("semiring exact real; gappy(2, 1/3)", ["ab"]).tolist() == [[Fraction(1, 81)]]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ("abab", "one string"),
        ([b"ab"], "decode"),
        ({"id": "ab"}, "mapping"),
        ({"ab", "ba"}, "no order"),
        (np.array([["ab", "label"]]), "one column"),
        (pd.Series(["ab", pd.NA], dtype="string"), "a value is missing"),
        (pd.Series(["ab", None]), "index 1: a value is missing"),
        (["ab", 3], "index 1: expected a string"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "one column"),
    ],
)
def test_what_is_no_record_is_refused(records, cause):
    with pytest.raises(wfst.ArgumentError, match=cause):
        wfst.gram("spectrum(2)", records)


def test_operators_are_those_of_the_language():
    with wfst.settings(exact=True):
        A = wfst.regex("a|ab") + Fraction(1, 3) * wfst.Machine("b")
        T = A.cross("x") / 4
        machines = {
            "T ∘ T⁻¹": T @ T.inverse(),
            '"a" ∘ T': "a" @ T,
            'A · "b" + "b" · A': A * "b" | "b" * A,
            'A ∩ "b"': A & "b",
            "A^2 - A": A**2 - A,
            "-A · 2": np.int64(2) * -A,
            "A* + A⁺ + A? + A{2} + A{1,2}": sum([A.star(), A.plus(), A.optional(), A.repeat(2), A.repeat(1, 2)]),
            'A \\ "a"': A.without("a"),
            '"b" ◁ T ▷ "x"': T.with_input("b").with_output("x"),
        }
        strings = ["", "a", "b", "x", "ab", "bb", "bab"]
        for code, machine in machines.items():
            wanted = wfst.gram(wfst.eval(code, A=A, T=T), strings)
            assert wanted.any() and (wfst.gram(machine, strings) == wanted).all(), code


def test_a_string_is_cut_as_the_machine_says():
    rule = wfst.eval("tokens words; rewrite { 'a' -> 'an' when _ 'apple' }")
    assert rule.apply("a apple") == "an apple" and rule("a apple", "an apple") == 1
    assert wfst.best("a apple" @ rule).output == ("an", "apple")
    assert rule.apply([("a", "apple"), ("a",)]) == [("an", "apple"), ("a",)]
    with pytest.raises(wfst.ArgumentError, match="holds a space"):
        rule.apply(("a apple",))


def test_one_line_and_many_get_the_same_answers():
    rule = wfst.eval('semiring tropical; re"[ab]*" ∘ rewrite { "a" -> "b" + ("c" @ 1) }')
    lines = ["ab", "x", "", "b" * 2000] * 50
    assert [rule.apply(line) for line in lines] == rule.apply(lines) == rule.apply(pd.Series(lines))
    assert rule.apply(lines[:3]) == ["bb", None, ""]
    assert rule.apply(["a", "x"], k=3) == [[("b", 0), ("c", 1)], []]


def test_parsing_gives_trees():
    grammar = wfst.treebank(Path("examples/data/trees.ptb"))
    tree = grammar.parse("dogs bark")
    assert tree == wfst.Tree("S", [wfst.Tree("(NP dogs)"), wfst.Tree("VP", ["bark"])])
    assert (tree.label, tree.children[0].words) == ("S", ("dogs",))
    assert grammar.parse(["cows bark", "dogs bark"]) == [None, tree]
    assert grammar.parse("dogs moo", unknown="<unk>").words == ("dogs", "moo")
    assert wfst.gram("subset_tree(1)", [tree, str(tree)]).tolist() == [[6, 6], [6, 6]]


def test_objects_survive_pickling():
    odd = wfst.Tree("a (b", ["", "c d"])
    assert pickle.loads(pickle.dumps(odd)) == odd
    machine = wfst.eval("semiring exact tropical; tokens words; 'to be' @ 1/3")
    assert pickle.loads(pickle.dumps(machine))("to be") == Fraction(1, 3)
    model = pickle.loads(pickle.dumps(wfst.svm(wfst.spectrum(1), ["aa", "bb"], [1, 2])))
    assert wfst.predict(model, ["a"]) == [1]
    assert copy.deepcopy(machine) is machine
    assert pickle.loads(pickle.dumps(wfst.yield_))(odd) == ("c d",)


def test_a_verdict_has_its_reasons():
    proved = wfst.pds("spectrum(2)")
    assert proved and proved == "proved" and proved.theorems and not proved.witness
    swap = wfst.eval('"a":"b" + "b":"a"')
    refuted = wfst.pds(swap)
    assert not refuted and refuted.name == "refuted"
    vector = {record.strip('"'): number for record, number in refuted.witness}
    assert sum(vector[x] * vector[y] * swap(x, y) for x in vector for y in vector) < 0


def test_every_name_of_the_library_is_there_with_its_help(root):
    signatures = re.findall(r"^### `(\w+)(\(.*\))?`", (root / "docs/library.md").read_text(), re.MULTILINE)
    assert len(signatures) > 100
    for name, parameters in signatures:
        name = "yield_" if name == "yield" else name
        value = getattr(wfst, name)
        assert name in dir(wfst)
        if parameters:
            assert value.__doc__ and re.match(r"\((\w+)", parameters)[1] in inspect.signature(value).parameters
    assert "edits(A, substitution=1" in pydoc.render_doc(wfst.edits, renderer=pydoc.plaintext)
    assert wfst.gappy(λ=0.5, n=2)("cat", "car") == 0.0625
    assert {"spectrum", "Machine"} <= set(wfst.__all__) and not {"sum", "eval"} & set(wfst.__all__)
    with pytest.raises(AttributeError):
        _ = wfst.spectra


def test_a_script_keeps_its_functions():
    Path("s.wfst").write_text("## Adds k.\nlet add(x, y = k) = x + y\nlet fs = [add]\nprint add(1)")
    script = wfst.run("s.wfst", k=10)
    assert (script.add(1), script["fs"][0](1, y=2), dir(script)) == (11, 3, ["add", "fs", "k"])
    assert "Adds k." in script.add.__doc__
    assert wfst.eval("f(2)(x, x)", f=wfst.spectrum, x="aba") == 2
    assert wfst.eval("let a = 1; let b = 2") == 2 and wfst.eval("assert true") is None
    with pytest.raises(AttributeError, match="no `spectrum`"):
        _ = script.spectrum


def test_the_stubs_fit_the_module(root):
    Path("use.py").write_text(
        "import wfst\nK: wfst.Machine = wfst.spectrum(3) + wfst.DNA\nwfst.gappy(2, λ=0.5)\nwfst.gappy(2, decay=0.5)\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "use.py"], capture_output=True, text=True, check=False
    )
    assert re.findall(r"use.py:(\d+): error", checked.stdout) == ["4"], checked.stdout
    stub = (root / "python/wfst/_native.pyi").read_text()
    for name, value in vars(wfst._native).items():
        members = [own for own in vars(value) if not own.startswith("_")] if inspect.isclass(value) else []
        assert name.startswith("_") or all(re.search(rf"\b{own}[(:]", stub) for own in [name, *members]), name


def test_apply_takes_lattices_and_a_beam():
    machine = wfst.eval('("a":"y") · ("b":ε @ 0.01) + ("a":"x" @ 0.5) · ("b":ε)')
    lattice = wfst.eval('"ab" + "zz"')
    assert machine.apply(lattice) == "x"
    assert machine.apply([lattice, wfst.eval('"zz" + "z"')], beam=1) == ["y", None]
    assert machine.apply("ab", beam=1) == "y"


def test_every_analysis_is_listed(root):
    analyser = wfst.run(root / "examples/morphology.wfst").analyser
    assert analyser.apply(["watches", "uncat"], all=True) == [[("watch+N+Pl", 0), ("watch+V+3Sg", 1)], []]
    with pytest.warns(UserWarning, match="infinitely many"):
        assert len(wfst.eval('"a":Σ').apply("a", all=True)) == 100
    with pytest.raises(wfst.Error, match="either"):
        analyser.apply("cats", 2, all=True)


def test_views_charts_and_tikz():
    grammar = wfst.eval('grammar { start s; s -> S(s, s) @ 0.5; s -> "a" @ 0.5 }')
    parses = wfst.yields(("a", "a")) & grammar
    assert wfst.chart(parses)[-1] == ["s", 0, 2, 0.125]
    assert ">s @ 0.125<" in wfst.draw(parses, view="chart")
    assert ">step 1 of 3 @ 0.5<" in wfst.draw(wfst.best(parses), step=1)
    assert "\\begin{tikzpicture}" in wfst.draw(wfst.best(parses), "tikz", view="run")
