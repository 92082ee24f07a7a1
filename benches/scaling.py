"""Times every command and built-in function on generated inputs of three sizes, in floating and exact arithmetic.

    python benches/scaling.py target/release/wfst [PART OF A NAME]

Each size is ten times the one before. `growth` is the last time over the one before, as a multiple of what the job needs,
so a figure well above one is a fault. The status is 1 if there is one above three, or a job fails.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    """`n` in the code or the command is the size, and the job needs time in proportion to n to the power."""

    code: str
    usual: int
    power: float = 1
    exact: int | None = None


# A job gets those of these definitions that it needs.
PRELUDE = {
    "ws": 'strings(load("words{n}.txt"))',
    "xs": 'strings(load("reads{n}.txt"))',
    "x": 'concat(strings(load("dna{n}.txt")))',
    "y": "reverse(x)",
    "L": "sum([ws[i] @ 1 / (2 + i - 7 · floor(i / 7)) for i in 0..len(ws) - 1])",
    "R": 'grammar { start s; s -> S(w, s) @ 1/2; s -> w @ 1/2; w -> "A" @ 1/4; w -> "C" @ 1/4; w -> "G" @ 1/4; w -> "T" @ 1/4 }',
    "W": 'wtt { start q; q(S(x1, x2)) -> S(q(x2), q(x1)) @ 1/2; q("A") -> "T"; q("T") -> "A"; q("C") -> "G"; q("G") -> "C" }',
    "B": 'treebank("trees{n}.ptb")',
}
FUNCTIONS = [
    Job("len([k for k in 1..n if abs(k) > floor(k / 2)]) + sum(1..n) + min(1..n) + max(1..n)", 100_000),
    Job("len(concat([[k] for k in 1..n])) + len(reverse(x)) + len([x[k] for k in 0..len(x) - 1])", 20_000),
    Job("sum([exp(log(k)) + sqrt(k) for k in 1..n])", 100_000, exact=0),
    Job("choose(n, 5) + choose(n, floor(n / 20))", 20_000, 2),
    Job("states(L) + total(L) + weight(best(L))", 20_000),
    Job("total((L / (2 · total(L)))*)", 10_000),
    Job("len(paths(L)) + len(strings(L)) + len(sample(L, n, 1))", 10_000),
    Job("len(best((L / 2)*, n)) + len(best_outputs(L, n))", 10_000),
    Job("states(prune(L, 1/2)) + states(push(L)) + states(reverse(L)) + states(L^2)", 10_000),
    Job("states(rmepsilon(L? · L?))", 300, 1),
    Job("states(determinize(L)) + states(minimize(L)) + states(optimize(L))", 10_000),
    Job("states(domain(L:ε)) + states(range(ε:L)) + states(inputs(L))", 10_000),
    Job("equivalent(L, reverse(reverse(L)))", 10_000),
    Job("states(Σ* \\ L) + states(minimize(L) ∩ L)", 10_000),
    Job("states(L ∩ L)", 300, 2),
    Job('states(prefer(L, Σ*)) + states(lenient(L, "a" · Σ*))', 5_000),
    Job('total(convert(L, "viterbi"))', 10_000),
    Job('states("a"{n}) + states("a"{0,n}) + states(re"[ab]{n}")', 20_000),
    Job('states(rewrite { inputs(L) -> "x" })', 100),
    Job('len(steps(best(x ∘ rewrite { "A" -> "T" when "C" _ } ∘ to_lower*)))', 20_000),
    Job("len([best(w ∘ to_upper*) for w in ws])", 1_000),
    Job('len([best(["1", "40", "123"][k - 3 · floor(k / 3)] ∘ spell_number) for k in 1..n])', 1_000),
    Job("let M = minimize(L); len([M(w) for w in ws])", 5_000),
    Job("semiring tropical; edits(Σ, 1, 1, 1)(x, y)", 200, 2, 30),
    Job("spectrum(5)(x, y) + mismatch(DNA, 4, 1)(x, y)", 50_000, exact=2_000),
    Job("gapped_kmer(6, 4)(x, y) + reverse_complement(spectrum(3))(x, y)", 20_000, exact=2_000),
    Job("gappy(3, 1/2)(x, y)", 20_000, exact=0),
    Job("gappy(3, 1/2)(x, y) + substrings(1/2)(x, y)", 300, 2.3, 30),
    Job("weighted_degree(4)(x, y) + locality_improved([1, 2, 1], 2)(x, y)", 20_000, exact=1_000),
    Job("moment(DNA, 2, 2)(x, y) + polynomial(spectrum(2), 3, 1)(x, y)", 20_000, exact=1_000),
    Job('substitution(similarity(scores("scores.txt"), 2), 3)(x, y)', 5_000, exact=300),
    Job("len(features(spectrum(8), x)) + spectrum(3)(L, L)", 10_000, exact=2_000),
    Job("len(gram(spectrum(4), xs)) + len(explain(spectrum(4), xs))", 200, 2, 50),
    Job("is_psd(spectrum(2) - spectrum(1) / 9, xs)", 30, 3),
    Job("pds(sum([spectrum(2) @ k for k in 1..n]))", 1_000),
    Job("total(yields(x) ∩ R) + weight(best(yields(x) ∩ R))", 10_000, 1, 0),
    Job("total(yields(x) ∩ R) + weight(best(yields(x) ∩ R))", 100, 2),
    Job("len(yield(output(best(yields(x) ◁ (R ◁ W)))))", 10_000, 1, 0),
    Job(
        "len(show(best(yields(x) ∩ R))) + len(rules(best(yields(x) ∩ R))) + len(shares(best(yields(x) ∩ R)))",
        10_000,
        1,
        0,
    ),
    Job("len(best(R, n)) + len(best_outputs(R, n)) + len(best_yields(R, n)) + len(sample(R, n, 1))", 5_000),
    Job("let t = output(best(yields(x) ∩ R)); subset_tree(1/2)(t, t) · R(t)", 200, 2, 30),
    Job("states(B) + len(show(B)) + states(prune(B, 1e-9)) + weight(best(B ∩ B))", 2_000),
    Job("states(B + B) + states(B^2) + states(domain(B ◁ W)) + states(W ∘ W)", 2_000),
    Job("len(draw(concat([w? for w in ws])))", 2, 2),
]
COMMANDS = [
    Job("check script{n}.wfst", 5_000),
    Job("run script{n}.wfst", 5_000),
    Job("< script{n}.wfst", 2_000),
    Job("compile words{n}.txt -o words{n}.wfm && wfst info words{n}.wfm", 30_000),
    Job(
        "compile words{n}.txt -o words{n}.att && wfst compile words{n}.att --semiring tropical -o words{n}.fst", 30_000
    ),
    Job("compile 'treebank(\"trees{n}.ptb\")' -o g{n}.rtg && wfst info g{n}.rtg", 5_000),
    Job('apply \'rewrite { "a" -> "b" when _ "c" }\' words{n}.txt', 50_000),
    Job('apply \'rewrite { "a" ->? "b" }\' words{n}.txt -k 3', 5_000),
    Job("parse 'treebank(\"trees{n}.ptb\")' sentences.txt --pass-unknown", 2_000),
    Job("translate 'grammar { start s; s -> S(s, s) @ 1/3; s -> \"a\" }' long{n}.txt", 15, 3),
    Job("train 're\"[a-z]\"*' words{n}.txt -o t.wfm --iterations 3", 10_000, exact=0),
    Job("train 'treebank(\"trees{n}.ptb\")' trees{n}.ptb -o t.wfm --iterations 3", 1_000, exact=0),
    Job("gram 'spectrum(4)' reads{n}.fa -o k.npy", 500, 2, 50),
    Job("gram 'gappy(3, 1/2)' reads{n}.fa -o k.tsv", 300, 2, 10),
    Job("gram 'subset_tree(1/2)' trees{n}.ptb -o k.npy", 300, 2, 20),
    Job("gram 'spectrum(4)' reads{n}.fa --block 1/1 -o b.npy && wfst merge b.npy -o k.npy", 500, 2, 0),
    Job("pds 'spectrum(3) - spectrum(2) / 99' reads{n}.fa || true", 30, 3),
    Job("draw 'spectrum(4)' reads{n}.fa -o k.svg", 1_000, 2, 50),
    Job("svm train 'spectrum(5)' reads{n}.fa -o m{n}.wfm", 1_000, 2),
    Job("svm predict m1000.wfm reads{n}.fa", 30_000),
    Job("svm features m{n}.wfm && wfst svm fold m{n}.wfm -o a.wfm", 1_000),
    Job("svm cv 'spectrum(k)' reads{n}.fa --param k=3..4", 300, 2),
    Job("align 'spectrum(k)' reads{n}.fa --param k=2..5", 500, 2),
]


def generate(folder: Path, size: int, job: str) -> None:
    draw = random.Random(size)

    def text(alphabet: str, length: int) -> str:
        return "".join(draw.choices(alphabet, k=length))

    def tree(depth: int) -> str:
        children = [tree(depth - 1) for _ in range(draw.randint(1, 3))] if depth else [text("abcdefgh", 4)]
        return f"({text('NVPA', 1)}{depth} {' '.join(children)})"

    lines: dict[str, tuple[int, Callable[[int], str]]] = {
        "words{n}.txt": (size, lambda _: text("abcdefghijklmnop", draw.randint(4, 9))),
        "dna{n}.txt": (1, lambda _: text("ACGT", size)),
        "reads{n}.txt": (size, lambda _: text("ACGT", 60)),
        "reads{n}.fa": (size, lambda at: f">{at % 2}\n{text('ACGT' + 'AT' * (at % 2), 60)}"),
        "trees{n}.ptb": (size, lambda _: tree(3)),
        "long{n}.txt": (1, lambda _: "a " * size),
        "script{n}.wfst": (size, lambda at: f'let v{at} = total("w{at}" @ {at}) + {f"v{at - 1}" if at else 0}'),
        "sentences.txt": (20, lambda _: " ".join(text("abcdefgh", 4) for _ in range(8))),
        "scores.txt": (1, lambda _: "  A C G T\nA 2 0 1 0\nC 0 2 0 1\nG 1 0 2 0\nT 0 1 0 2"),
    }
    for name, (count, line) in lines.items():
        path = folder / name.replace("{n}", str(size))
        if name in job and not path.exists():
            path.write_text("".join(line(at) + "\n" for at in range(count)))


def seconds(program: str, folder: Path, job: Job, size: int, flag: str) -> float:
    """Infinite if the job fails, or takes more than 15 seconds."""
    if job in FUNCTIONS:
        _, semiring, source = job.code.rpartition("semiring tropical; ")
        for name, value in reversed(PRELUDE.items()):
            source = f"let {name} = {value}\n{source}" if re.search(rf"\b{name}\b", source) else source
        source, command = f"{semiring}let n = {size}\n{source}", "run job.wfst"
    else:
        source, command = job.code, job.code.replace("{n}", str(size))
    generate(folder, size, source)
    (folder / "job.wfst").write_text(source.replace("{n}.", f"{size}.").replace(']{n}"', f']{{{size}}}"'))
    start = time.perf_counter()
    line = f"wfst() {{ timeout 15 '{program}' {flag} \"$@\"; }}; wfst {command}"
    done = subprocess.run(line, shell=True, check=False, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode != 0:
        print(done.stderr.decode()[:300], end="")
    return time.perf_counter() - start if done.returncode == 0 else float("inf")


def main(program: str, wanted: str, folder: Path) -> bool:
    is_even = True
    for job in (job for job in FUNCTIONS + COMMANDS if wanted in job.code):
        for flag, usual in (("", job.usual), ("--exact", job.usual if job.exact is None else job.exact)):
            if usual > 0:
                times = [seconds(program, folder, job, size, flag) for size in (max(usual // 10, 2), usual, usual * 10)]
                growth = times[2] / times[1] / 10**job.power
                is_even &= growth <= 3
                figures = " ".join(f"{1000 * each:7.0f}" for each in times)
                print(f"{figures} ms  growth {growth:4.1f}  n={usual:<7}{flag:8}{job.code[:90]}", flush=True)
    return is_even


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(str(Path(sys.argv[1]).resolve()), "".join(sys.argv[2:]), Path(scratch)))
