"""Times wfst beside foma on generated rules and misspellings, as whole processes on one thread, and compares results.

apt install foma wamerican
python benches/rules.py target/release/wfst /usr/share/dict/american-english
"""

import random
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

from timing import least_seconds


def write(name: str, lines: list[str]) -> None:
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def symbols(text: str) -> str:
    return " ".join(f'"{symbol}"' for symbol in text)


def write_rules(generator: random.Random, words: list[str]) -> None:
    ours, theirs = [], []
    for word in generator.sample([word for word in words if len(word) > 4], 200):
        at, replacement = generator.randrange(1, len(word) - 3), generator.choice(ascii_uppercase)
        pattern = word[at : at + 2]
        left, right = (symbols(generator.choice([symbol, ""])) for symbol in (word[at - 1], word[at + 2]))
        ours.append(f'"{pattern}" -> "{replacement}"' + (f" when {left} _ {right}" if left or right else ""))
        theirs.append(
            f'[[{symbols(pattern)}] -> "{replacement}"' + (f" // {left} _ {right}]" if left or right else "]")
        )
    write("rules.wfst", ["let R = optimize(rewrite {", *ours, "})"])
    write("rules.foma", [f"regex {' .o. '.join(theirs)};", "save stack rules.bin"])


def misspell(generator: random.Random, word: str) -> str:
    for _ in range(generator.choice([1, 1, 2])):
        at, letter = generator.randrange(len(word)), generator.choice(ascii_lowercase)
        added, removed = generator.choice([("", 1), (letter, 0), (letter, 1)])
        word = word[:at] + added + word[at + removed :]
    return word


def race(name: str, ours: str, theirs: str) -> tuple[list[str], str]:
    """Prints the times, and gives the lines that wfst printed and the text that the peer did."""
    own, other = (
        least_seconds(partial(subprocess.run, f"{command} > {output}", shell=True, check=True))
        for command, output in ((f"{ours} --threads 1", "ours.txt"), (theirs, "theirs.txt"))
    )
    print(f"{name:28} foma {other:6.3f} s  wfst {own:6.3f} s  {other / own:5.1f}x")
    return Path("ours.txt").read_text().splitlines(), Path("theirs.txt").read_text()


def main(wfst: Path, words: list[str]) -> None:
    generator = random.Random(0)
    write("words.txt", words)
    write_rules(generator, words)
    race("compile 200 rules", f"{wfst} compile rules.wfst -o rules.wfm", "foma -q -f rules.foma")
    ours, theirs = race("apply them", f"{wfst} apply rules.wfm words.txt", "flookup -i rules.bin < words.txt")
    assert all(f"\t{own}\n" in block + "\n" for own, block in zip(ours, theirs.strip().split("\n\n"), strict=True))

    slips = [misspell(generator, word) for word in generator.sample([word for word in words if len(word) > 3], 5000)]
    write("slips.txt", slips)
    write("nearest.foma", ["read text words.txt", "set med-limit 1", *(f"apply med {slip}" for slip in slips)])
    nearest = f"""{wfst} apply --semiring tropical 'edits(Σ, 1, 1, 1) ∘ load("words.txt")' slips.txt -k 1"""
    ours, theirs = race("correct 5,000 misspellings", nearest, "foma -q -f nearest.foma")
    assert [line.split("\t")[1] for line in ours] == re.findall(r"Cost\[f\]: (\d+)", theirs)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program, dictionary = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).read_text().split()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(program, [word for word in dictionary if re.fullmatch("[a-z]+", word)])
