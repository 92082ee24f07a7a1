"""Times `wfst gram` beside published packages on generated data, one thread each, and compares the matrices.

    pip install -r benches/requirements.txt
    python benches/peers.py target/release/wfst

wfst is timed as a whole process. A peer is timed from its strings in memory to its saved matrix.
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer
from strkernels import SubsequenceStringKernel, WeightedDegreeStringKernel
from threadpoolctl import threadpool_limits

from timing import least_seconds

Matrix = NDArray[np.float64]
DNA, PROTEIN = "ACGT", "ACDEFGHIKLMNPQRSTVWY"


def spectrum(strings: list[str]) -> Matrix:
    counts = CountVectorizer(analyzer="char", ngram_range=(5, 5), lowercase=False, dtype=np.float32)
    features = counts.fit_transform(strings)
    if features.shape[1] > 5000:
        return np.asarray((features @ features.T).toarray(), dtype=np.float64)
    dense = features.toarray()
    return np.asarray(dense @ dense.T, dtype=np.float64)


def subsequences(strings: list[str]) -> Matrix:
    return np.asarray(SubsequenceStringKernel(normalizer=None, maxlen=4, ssk_lambda=0.7)(strings, strings))


def weighted_degree(strings: list[str]) -> Matrix:
    # strkernels leaves out the factor 2 / (d (d + 1)).
    return np.asarray(WeightedDegreeStringKernel(normalizer=None, degree=6)(strings, strings) / 21)


JOBS: list[tuple[str, str, int, int, Callable[[list[str]], Matrix]]] = [
    ("spectrum(5)", DNA, 4000, 120, spectrum),
    ("spectrum(5)", PROTEIN, 4000, 150, spectrum),
    ("sum([gappy(n, 0.7) for n in 1..4])", PROTEIN, 200, 120, subsequences),
    ("weighted_degree(6)", DNA, 2000, 100, weighted_degree),
]


def save(path: Path, peer: Callable[[list[str]], Matrix], strings: list[str]) -> None:
    np.save(path, peer(strings))


def main(program: str, folder: Path) -> None:
    generator = random.Random(0)
    data, ours, theirs = (folder / name for name in ("data.txt", "ours.npy", "theirs.npy"))
    for kernel, alphabet, count, length, peer in JOBS:
        strings = ["".join(generator.choices(alphabet, k=length)) for _ in range(count)]
        data.write_text("\n".join(strings))
        command = [program, "gram", kernel, str(data), "--threads", "1", "-o", str(ours)]
        own = least_seconds(partial(subprocess.run, command, check=True))
        with threadpool_limits(1):
            other = least_seconds(partial(save, theirs, peer, strings))
        np.testing.assert_allclose(np.load(ours), np.load(theirs), rtol=1e-6)
        shape = f"{count} strings of {length} over {len(alphabet)} symbols"
        print(f"{kernel:36} {shape:38} peer {other:6.3f} s  wfst {own:6.3f} s  {other / own:5.1f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
