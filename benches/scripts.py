"""Times scripts beside CPython on a generated file of a million lines, and the loading of a large string map.

python benches/scripts.py target/release/wfst
"""

import random
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from timing import least_seconds

READ = 'open("lines.txt").read().splitlines()'

# Each job is written in wfst and then in Python, and prints one number.
JOBS = {
    "lengths": ('sum([len(x) for x in lines("lines.txt")])', f"sum([len(x) for x in {READ}])"),
    "filter": ('len([x for x in lines("lines.txt") if contains(x, "ab")])', f'len([x for x in {READ} if "ab" in x])'),
    "split": (
        'len([split(x, " ")[0] for x in lines("lines.txt")])',
        f'len([x.split(" ")[0] for x in {READ}])',
    ),
    "distinct words": (
        'len(unique([w for x in lines("lines.txt") for w in split(x)]))',
        f"len(dict.fromkeys([w for x in {READ} for w in x.split()]))",
    ),
    "sort": ('len(sort(lines("lines.txt"))[0])', f"len(sorted({READ})[0])"),
}


def word(generator: random.Random) -> str:
    return "".join(generator.choices(ascii_lowercase, k=generator.randint(2, 10)))


def output(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def time_string_map(wfst: str, generator: random.Random) -> None:
    with Path("map.tsv").open("w") as file:
        for _ in range(135_000):
            print(word(generator) + word(generator), word(generator), sep="\t", file=file)
    seconds = least_seconds(partial(output, [wfst, "eval", 'states(load("map.tsv"))']))
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"string map of 135,000 rows  {seconds:.3f} s  {megabytes:.0f} MB")


def time_scripts(wfst: str, generator: random.Random) -> None:
    words = [word(generator) for _ in range(50_000)]
    with Path("lines.txt").open("w") as file:
        for _ in range(1_000_000):
            print(*generator.choices(words, k=generator.randint(1, 8)), file=file)
    for name, (ours, theirs) in JOBS.items():
        own_command = [wfst, "eval", ours]
        peer_command = [sys.executable, "-c", f"print({theirs})"]
        assert output(own_command) == output(peer_command)
        own = least_seconds(partial(output, own_command))
        peer = least_seconds(partial(output, peer_command))
        print(f"{name:16} CPython {peer:6.3f} s  wfst {own:6.3f} s  {peer / own:4.1f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        # The peak of memory is that of all children so far, so the map comes first.
        time_string_map(program, random.Random(0))
        time_scripts(program, random.Random(0))
