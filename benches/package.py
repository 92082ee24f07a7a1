"""Times the Python package beside its command and scikit-learn, on generated data and one thread.

pip install '.[sklearn]' && cargo build --release
python benches/package.py target/release/wfst
"""

import random
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from sklearn.feature_extraction.text import CountVectorizer

import wfst
from timing import least_seconds
from wfst.sklearn import Features

ALPHABETS = {"DNA": "ACGT", "proteins": "ACDEFGHIKLMNPQRSTVWY"}


def strings(alphabet: str, count: int, length: int) -> list[str]:
    generator = random.Random(0)
    return ["".join(generator.choices(alphabet, k=length)) for _ in range(count)]


def time_gram(program: str) -> None:
    for kernel, count in [("spectrum(5)", 4000), ("gappy(4, 0.5)", 2000), ("spectrum(3)", 50)]:
        reads = strings("ACGT", count, 120)
        Path("reads.txt").write_text("\n".join(reads))
        command = [program, "gram", kernel, "reads.txt", "--threads", "1", "-o", "K.npy"]
        other = least_seconds(partial(subprocess.run, command, check=True))
        own = least_seconds(partial(wfst.gram, kernel, reads))
        print(f"gram, {kernel}, {count} reads: command {other:.4f} s, Python {own:.4f} s, {other / own:.1f}x")


def time_features() -> None:
    for name, alphabet in ALPHABETS.items():
        texts = strings(alphabet, 10_000, 200)
        peer = CountVectorizer(analyzer="char", ngram_range=(5, 5), lowercase=False)
        assert peer.fit_transform(texts[:100]).sum() == Features("spectrum(5)").fit_transform(texts[:100]).sum()
        other = least_seconds(partial(peer.fit_transform, texts))
        own = least_seconds(partial(Features("spectrum(5)").fit_transform, texts))
        print(f"5-grams of {name}: CountVectorizer {other:.3f} s, Features {own:.3f} s, {other / own:.1f}x")


def time_apply() -> None:
    rule = wfst.eval('rewrite { "n" -> "m" when _ "p" + "b"; "c" -> "k" }')
    words = strings(ascii_lowercase, 100_000, 8)
    batch = least_seconds(partial(rule.apply, words)) / len(words)
    single = least_seconds(lambda: [rule.apply(word) for word in words]) / len(words)
    print(f"apply: {batch * 1e6:.2f} µs for each word of a list, {single * 1e6:.2f} µs for each call")


def time_import() -> None:
    code = "import numpy, time; start = time.perf_counter(); import wfst; print(time.perf_counter() - start)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
    print(f"import wfst after numpy: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    command_path = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), wfst.settings(threads=1):
        time_gram(command_path)
        time_features()
        time_apply()
        time_import()
