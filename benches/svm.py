"""Times `wfst svm train` and `predict` beside other programs, one thread each, and compares the decision values.

    pip install -r benches/requirements.txt
    python benches/svm.py target/release/wfst TRAIN.fasta TEST.fasta

The files hold DNA of one length, and each header is 0 or 1. wfst is timed as two whole processes. A peer is timed from
its strings in memory to its decision values, after its just-in-time compiler has run.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
import numpy as np
from gkmsvm import one_hot_encode, train_gkmsvm
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from timing import least_seconds

Values = NDArray[np.float64]
Peer = Callable[[list[str], list[int], list[str]], Values]


def read(path: str) -> tuple[list[str], list[int]]:
    records = [record.split() for record in Path(path).read_text().split(">")[1:]]
    return ["".join(record[1:]).upper() for record in records], [int(record[0]) for record in records]


def gkmsvm_lite(training: list[str], labels: list[int], test: list[str]) -> Values:
    negative, positive = ([s for s, label in zip(training, labels, strict=True) if label == own] for own in (0, 1))
    model = train_gkmsvm(positive, negative, kernel_type="direct", l=10, k=6, d=4, include_rc=False, device="cpu")
    return np.asarray(model(np.stack([one_hot_encode(s) for s in test])), dtype=np.float64).ravel()


def scikit_learn(training: list[str], labels: list[int], test: list[str]) -> Values:
    counts = CountVectorizer(analyzer="char", ngram_range=(5, 5), lowercase=False, dtype=np.float32)
    features = normalize(counts.fit_transform(training + test)).toarray()
    known, new = features[: len(training)], features[len(training) :]
    model = SVC(kernel="precomputed").fit(known @ known.T, labels)
    return np.asarray(model.decision_function(new @ known.T), dtype=np.float64)


def ours(program: str, kernel: str, training: str, test: str, model: str) -> Values:
    run = partial(subprocess.run, check=True, capture_output=True, text=True)
    run([program, "svm", "train", kernel, training, "-o", model, "--threads", "1"])
    lines = run([program, "svm", "predict", model, test, "--decision", "--threads", "1"]).stdout.splitlines()
    return np.array([float(line.split("\t")[1]) for line in lines])


def main(program: str, training: str, test: str, folder: Path) -> None:
    numba.set_num_threads(1)
    jobs: list[tuple[str, Peer]] = [("gapped_kmer(10, 6)", gkmsvm_lite), ("spectrum(5)", scikit_learn)]
    for kernel, peer in jobs:
        own = partial(ours, program, kernel, training, test, str(folder / "model.wfm"))
        other = partial(peer, *read(training), read(test)[0])
        with threadpool_limits(1):
            np.testing.assert_allclose(own(), other(), atol=5e-3)
            own_time, other_time = least_seconds(own), least_seconds(other)
        times = f"{other_time:6.3f} s  wfst {own_time:6.3f} s  {other_time / own_time:5.1f}x"
        print(f"{kernel:20} {peer.__name__:14} {times}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], sys.argv[3], Path(scratch))
