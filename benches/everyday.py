"""Times everyday jobs, most of them from other tools' tutorials, beside the best peer for each.

python benches/everyday.py target/release/wfst DATA [PART OF A JOB'S NAME ...]

The folder DATA holds these files:
  words.txt       a word list, such as Debian's wamerican
  text.txt        some 30,000 sentences in lower case, such as the verses of the King James Bible
  cmudict.dict    the CMU Pronouncing Dictionary
  train.ptb       trees, one on each line, such as GUM's
  dna.fa          DNA sequences, each on one line
  questions.tsv   a header, and a label and a text on each line, such as TREC's questions

It needs the Python package, benches/requirements.txt, and foma, OpenFst's tools and KenLM's on PATH.
A figure is processor time on one thread, and the results must agree. Python's start-up is not counted.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from threadpoolctl import threadpool_limits

import wfst
from everyday_jobs import JOBS, Setup
from timing import least_processor_seconds


def main() -> None:
    setup = Setup(program=Path(sys.argv[1]).resolve(), data=Path(sys.argv[2]).resolve())
    parts = sys.argv[3:] or [""]
    for prepare in JOBS:
        if not any(part in prepare.__name__ for part in parts):
            continue
        with tempfile.TemporaryDirectory() as folder, chdir(folder), wfst.settings(threads=1), threadpool_limits(1):
            job = prepare(setup)
            theirs, their_result = least_processor_seconds(job.peer)
            own, own_result = least_processor_seconds(job.ours)
            assert job.agree(their_result, own_result), f"{prepare.__name__}: the results differ"
        print(f"{prepare.__name__:24} {job.peer_name:14} {theirs:8.4f} s {own:8.4f} s {theirs / own:7.2f}x", flush=True)


main()
