import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, SVR

import wfst

READS = "examples/data/motif.train.fasta"


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("classes", "flags", "libsvm"),
    [
        (2, [], SVC()),
        (
            4,
            ["-C", "3", "--class-weight", "balanced"],
            SVC(C=3, class_weight="balanced", decision_function_shape="ovo"),
        ),
        (5, ["--regression", "--epsilon", "0.2"], SVR(epsilon=0.2)),
    ],
)
def test_the_svm_agrees_with_libsvm(classes, flags, libsvm):
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=300)
    rows = [f"{label},{''.join(random.choice(list('ACGT' + 'ACGTA'[label]), 30))}\n" for label in labels]
    Path("train.csv").write_text("label,sequence\n" + "".join(rows[:200]))
    Path("test.csv").write_text("label,sequence\n" + "".join(rows[200:]))
    for name in ("train", "test"):
        run("wfst", "gram", "spectrum(3)", f"{name}.csv", "--against", "train.csv", "--normalize", "-o", f"{name}.npy")
    libsvm.set_params(kernel="precomputed", tol=1e-7).fit(np.load("train.npy"), labels[:200])
    run("wfst", "svm", "train", "spectrum(3)", "train.csv", "-o", "m.wfm", "--tolerance", "1e-7", *flags)
    predicted = run("wfst", "svm", "predict", "m.wfm", "test.csv", "--decision")
    ours, test = np.loadtxt(predicted.stdout.splitlines(), ndmin=2), np.load("test.npy")
    np.testing.assert_allclose(ours[:, 0], libsvm.predict(test), atol=1e-4)
    if classes == 2:
        np.testing.assert_allclose(ours[:, 1], libsvm.decision_function(test), atol=1e-4)
        assert float(predicted.stderr.split()[-1]) == pytest.approx(roc_auc_score(labels[200:], ours[:, 1]), abs=1e-6)
    elif classes == 4:
        np.testing.assert_allclose(ours[:, 1:], -libsvm.decision_function(test), atol=1e-4)


def test_the_other_tasks():
    run("wfst", "gram", "spectrum(5)", READS, "--normalize", "-o", "gram.npy")
    printed = run(sys.executable, "examples/tasks.py", "gram.npy", READS, "pca.png").stdout
    ranking, clustering = (float(line.split()[-1]) for line in printed.splitlines())
    assert ranking > 0.8 and clustering > 0.2
    assert Path("pca.png").read_bytes().startswith(b"\x89PNG")


def test_numpy_reads_a_block():
    run("wfst", "gram", "gappy(3, 0.7)", READS, "-o", "whole.npy")
    run("wfst", "gram", "gappy(3, 0.7)", READS, "--rows", "11..30", "-o", "block.npy")
    for mode in (None, "r"):
        np.testing.assert_array_equal(np.load("block.npy", mmap_mode=mode), np.load("whole.npy")[10:30])


def test_the_workflow_resumes_after_a_killed_job():
    wrapper = Path("flaky")
    wrapper.write_text(
        '#!/bin/sh\necho "$*" >> calls\n'
        'case "$*" in *"--block 3/4"*) [ -e killed ] || { touch killed; kill -9 $$; };; esac\nexec wfst "$@"\n'
    )
    wrapper.chmod(0o755)
    settings = [
        "kernel=gappy(3, 0.7) + kernel(count(any{2}))",
        f"data={READS}",
        "options=--normalize",
        "blocks=4",
        "wfst=./flaky",
    ]
    command = [sys.executable, "-m", "snakemake", "-s", "examples/cluster/Snakefile", "--cores", "2"]
    command += ["--keep-going", "--rerun-incomplete", "--config", *settings]
    assert subprocess.run(command, check=False, capture_output=True).returncode != 0
    assert Path("killed").exists() and not Path("gram.npy").exists()
    Path("calls").unlink()
    run(*command)
    block, merge = Path("calls").read_text().splitlines()
    assert "--block 3/4" in block and merge.startswith("merge")
    run("wfst", "gram", "gappy(3, 0.7) + spectrum(2)", READS, "--normalize", "-o", "single.npy")
    assert Path("gram.npy").read_bytes() == Path("single.npy").read_bytes()


def test_a_translator_is_learnt_tuned_and_scored():
    sources = ["red car", "red house", "car", "house", "red"]
    targets = ["voiture rouge", "maison rouge", "voiture", "maison", "rouge"]
    assert wfst.align_words(sources, targets)[0] == "0-1 1-0"
    language = wfst.ngrams([tuple(target.split()) for target in targets], 2)
    model = wfst.extract(sources, targets).with_output(wfst.yields(language))
    tuned = wfst.tune(model, sources, targets, iterations=1)
    assert wfst.score(tuned.translate(sources, beam=10), targets, "ser") == 0

    [(text, weight, features)] = tuned.translate("red car", k=1, beam=10, features=True)
    assert text == "voiture rouge"
    assert math.log(weight) == pytest.approx(sum(value * features[name] for name, value in wfst.lambdas(tuned)))


def test_trees_and_lattices_are_translated():
    model = wfst.eval('wtt { start q; q(S(x1, x2)) -> S(q(x2), q(x1)); q("one") -> "eins"; q("two") -> "zwei" }')
    assert model.translate(wfst.Tree("(S one two)")) == "zwei eins"
    assert model.translate([wfst.eval("'one' · (('one' @ 0.25) + 'two')")]) == [("zwei", "eins")]
