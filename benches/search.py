"""Times searches, sums and lattice algorithms beside OpenFst's tools and Pynini, on one thread.

python benches/search.py target/release/wfst LEXICON.fst GRAMMAR.fst PHONES

The lexicon reads phones, numbered up to PHONES, and writes the words that the grammar reads. Disambiguation symbols
become ε. The lattices are made from the grammar's words.
It needs OpenFst's tools on PATH, and Pynini. Both programs are timed with the reading of their files.
"""

import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import chdir
from pathlib import Path

import pynini

from timing import least_seconds

Job = Callable[[], str]


def shell(command: str) -> Job:
    return lambda: subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def race(name: str, peer: Job, ours: Job, tolerance: float = 1e-4) -> None:
    """Each job gives some numbers, which must agree."""
    for theirs, own in zip(peer().split(), ours().split(), strict=True):
        assert math.isclose(float(theirs), float(own), rel_tol=tolerance, abs_tol=tolerance), (name, theirs, own)
    report(name, peer, ours)


def report(name: str, peer: Job, ours: Job) -> None:
    theirs = least_seconds(peer)
    own = least_seconds(ours)
    print(f"{name:44} {theirs:7.3f} s {own:7.3f} s {theirs / own:6.1f}x", flush=True)


def lattice(generator: random.Random, words: list[int], length: int, silent_share: float) -> pynini.Fst:
    """Each state has four transitions to the next three."""
    result = pynini.Fst()
    result.add_states(length + 1)
    result.set_start(0)
    result.set_final(length)
    for state in range(length):
        for _ in range(4):
            word = 0 if generator.random() < silent_share else generator.choice(words)
            target = min(length, state + generator.randint(1, 3))
            result.add_arc(state, pynini.Arc(word, word, generator.randrange(640) / 64, target))
    return result.connect()


def race_sums(wfst: str) -> None:
    shell("fstmap --map_type=to_log LG.fst | fstmap --map_type=times --weight=0.5 - log.fst")()
    for name, path in [("shortest distance, tropical", "LG.fst"), ("shortest distance, log", "log.fst")]:
        peer = shell(f"fstshortestdistance --reverse --delta=1e-6 {path} | sed -n '1s/.*\t//p'")
        race(name, peer, shell(f"""{wfst} eval --threads 1 'total(load("{path}"))'"""), tolerance=1e-2)


def race_lattice_algorithms(wfst: str, words: list[int]) -> None:
    for length in [2_000, 500_000]:
        lattice(random.Random(length), words, length, 0.15).write("lattice.fst")
        for tool, call in [("fstrmepsilon", "rmepsilon(X)"), ("fstprune --weight=8", "prune(X, 8)")]:
            spec = call.replace("X", 'load("lattice.fst")')
            ours = shell(f"{wfst} compile --threads 1 '{spec}' --numbers -o ours.fst")
            report(f"{call}, a lattice of {length:,} states", shell(f"{tool} lattice.fst peer.fst"), ours)


def best_costs(inputs: Iterable[pynini.Fst], path: str) -> str:
    machine = pynini.Fst.read(path)
    return " ".join(str(pynini.shortestpath(one @ machine).paths().weight()) for one in inputs)


def race_decoding(wfst: str, graph: pynini.Fst) -> None:
    strings = []
    for seed in range(1, 1001):
        path = pynini.randgen(graph, seed=seed, select="log_prob")
        strings.append([label for label in path.paths().ilabels() if label])
    strings = [string for string in strings if len(string) > 10]
    Path("phones.txt").write_text("".join(" ".join(map(str, string)) + "\n" for string in strings))
    inputs = [pynini.accep("".join(f"[{label}]" for label in string)) for string in strings]
    for spec in ['load("L.fst") ∘ load("G.fst")', 'load("LG.fst")']:
        ours = shell(f"{wfst} apply --threads 1 '{spec}' phones.txt --tokens words -k 1 | cut -f 2")
        race(f"decoding through {spec}", lambda: best_costs(inputs, "LG.fst"), ours)


def race_rescoring(wfst: str, words: list[int]) -> None:
    generator = random.Random(1)
    lattices = [lattice(generator, words, 60, 0) for _ in range(1_000)]
    Path("lattices").mkdir()
    for number, one in enumerate(lattices):
        one.write(f"lattices/{number:04}.fst")
    ours = shell(f"{wfst} apply --threads 1 G.fst lattices -k 1 | cut -f 2")
    paths = sorted(map(str, Path("lattices").iterdir()))
    race("rescoring 1,000 lattices", lambda: best_costs(map(pynini.Fst.read, paths), "G.fst"), ours)


def without_names(path: str) -> pynini.Fst:
    return pynini.Fst.read(path).set_input_symbols(None).set_output_symbols(None)


def main() -> None:
    wfst = str(Path(sys.argv[1]).resolve())
    marks = [(label, 0) for label in range(int(sys.argv[4]) + 1, 1_000)]
    lexicon = without_names(sys.argv[2]).relabel_pairs(ipairs=marks).arcsort("olabel")
    grammar = without_names(sys.argv[3]).project("output").arcsort("ilabel")
    graph = (lexicon @ grammar).arcsort("ilabel")
    # A word is drawn as often as the grammar lists it, so frequent ones meet their longer histories.
    words = [arc.ilabel for state in grammar.states() for arc in grammar.arcs(state) if arc.olabel]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, machine in [("L.fst", lexicon), ("G.fst", grammar), ("LG.fst", graph)]:
            machine.write(name)
        race_sums(wfst)
        race_lattice_algorithms(wfst, words)
        race_decoding(wfst, graph)
        race_rescoring(wfst, words)


if __name__ == "__main__":
    main()
