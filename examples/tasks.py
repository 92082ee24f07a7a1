"""Ranking, clustering and kernel PCA in scikit-learn, on a Gram matrix from wfst.

    pip install matplotlib scikit-learn
    wfst gram 'spectrum(5)' examples/data/motif.train.fasta --normalize -o gram.npy
    python examples/tasks.py gram.npy examples/data/motif.train.fasta pca.png

Each header of the FASTA file starts with a number, or has `label=` and a number. A higher one ranks first.
"""

import re
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import KernelPCA
from sklearn.metrics import adjusted_rand_score
from sklearn.svm import SVC

Array = NDArray[np.float64]
MOST_PAIRS = 2000


def read_labels(fasta: Path) -> Array:
    headers = re.findall(r"^>(?:.*label=)?(\S+)", fasta.read_text(), re.MULTILINE)
    return np.array(headers, dtype=np.float64)


def rank(gram: Array, labels: Array) -> float:
    """Trains a ranking SVM on half of the records, and returns the share of the other half's pairs that it orders."""
    random = np.random.default_rng(0)
    known, new = np.array_split(random.permutation(len(labels)), 2)
    pairs = random.choice(known, (MOST_PAIRS, 2))
    first, second = pairs[labels[pairs[:, 0]] != labels[pairs[:, 1]]].T
    # A pair stands for the difference of its two feature vectors, so its kernel values are differences too.
    differences = gram[:, first] - gram[:, second]
    model = SVC(kernel="precomputed").fit(differences[first] - differences[second], labels[first] > labels[second])
    scores = model.decision_function(differences[new])
    should_lead = labels[new][:, None] > labels[new]
    return float((scores[:, None] > scores)[should_lead].mean())


def cluster(gram: Array, labels: Array) -> float:
    """Clusters without the labels, and returns the agreement with them: 0 is chance, and 1 is perfect."""
    model = SpectralClustering(len(set(labels)), affinity="precomputed", random_state=0)
    return float(adjusted_rand_score(labels, model.fit_predict(gram)))


def plot(gram: Array, labels: Array, picture: Path) -> None:
    points = KernelPCA(2, kernel="precomputed", random_state=0).fit_transform(gram)
    figure = Figure()
    axes = figure.subplots(
        subplot_kw={"title": "Kernel PCA", "xlabel": "first component", "ylabel": "second component"}
    )
    for label in np.unique(labels):
        axes.scatter(points[labels == label, 0], points[labels == label, 1], label=f"{label:g}")
    axes.legend(title="label")
    figure.savefig(picture)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    matrix, targets = np.load(sys.argv[1]), read_labels(Path(sys.argv[2]))
    print(f"pairs ranked rightly: {rank(matrix, targets):.2f}")
    print(f"adjusted Rand index: {cluster(matrix, targets):.2f}")
    plot(matrix, targets, Path(sys.argv[3]))
