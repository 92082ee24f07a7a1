"""The jobs of everyday.py. Each writes its files into the current folder, and says how both programs do it."""

import math
import operator
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import edlib
import jiwer
import kenlm
import nltk
import numpy as np
import pynini
import sacrebleu
from hmmlearn.hmm import CategoricalHMM
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

import wfst
from wfst.sklearn import SVC


@dataclass
class Job:
    peer_name: str
    peer: Callable[[], Any]
    ours: Callable[[], Any]
    agree: Callable[[Any, Any], bool] = operator.eq


@dataclass
class Setup:
    program: Path
    data: Path

    def lines(self, name: str) -> list[str]:
        return (self.data / name).read_text().splitlines()

    def plain_words(self) -> list[str]:
        return [word for word in self.lines("words.txt") if re.fullmatch("[a-z]+", word)]

    def command(self, arguments: str) -> Callable[[], str]:
        return shell(f"{self.program} --threads 1 {arguments}")

    def script(self, code: str) -> Callable[[], str]:
        Path("job.wfst").write_text(code)
        return self.command("run job.wfst")


def shell(command: str) -> Callable[[], str]:
    return lambda: subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def foma(script: str, then: str = "") -> Callable[[], str]:
    Path("job.foma").write_text(script)
    return shell("foma -q -f job.foma" + then)


def write(path: str, lines: list[str]) -> None:
    Path(path).write_text("".join(line + "\n" for line in lines))


def same_lines(theirs: str, ours: str) -> bool:
    return [line for line in theirs.splitlines() if line] == ours.splitlines()


def same_states(theirs: str, ours: str) -> bool:
    return bool(re.findall(r"(\d+) states", theirs)[-1] == ours.strip())


def mostly_equal(theirs: list[Any], ours: list[Any]) -> bool:
    """Ties may be broken either way."""
    return sum(left == right for left, right in zip(theirs, ours, strict=True)) >= 0.97 * len(theirs)


def best_string(lattice: pynini.Fst) -> str:
    return str(pynini.shortestpath(lattice).string())


def print_as_text(setup: Setup) -> Job:
    write("text.txt", setup.lines("text.txt"))
    setup.command("""compile 'semiring tropical; let G = backoff(ngrams(lines("text.txt"), 8), ε)' -o named.fst""")()
    shell("fstsymbols --clear_isymbols --clear_osymbols named.fst g.fst")()
    return Job(
        "OpenFst",
        shell("fstprint g.fst peer.att; wc -l < peer.att"),
        setup.command("compile g.fst --dialect openfst -o ours.att; wc -l < ours.att"),
    )


def compile_from_text(setup: Setup) -> Job:
    print_as_text(setup).peer()
    return Job(
        "OpenFst",
        shell("fstcompile peer.att peer.fst"),
        setup.command("compile peer.att --semiring tropical -o ours.fst"),
        lambda theirs, ours: pynini.Fst.read("peer.fst").num_states() == pynini.Fst.read("ours.fst").num_states(),
    )


def all_substrings(setup: Setup) -> Job:
    write("words.txt", setup.plain_words())
    return Job(
        "foma",
        foma("read text words.txt\ndefine W\nregex [W .o. [?:0* ?* ?:0*]].l;\nprint size\n"),
        setup.script('semiring boolean\nprint states(minimize(range(load("words.txt") ∘ count(Σ*))))'),
        same_states,
    )


def subset_construction(setup: Setup) -> Job:
    return Job(
        "foma",
        foma("regex [a|b]* a [a|b]^16;\nprint size\n"),
        setup.script('semiring boolean\nprint states(minimize(("a" + "b")* · "a" · ("a" + "b"){16}))'),
        same_states,
    )


def reversible_words(setup: Setup) -> Job:
    write("words.txt", setup.plain_words())
    return Job(
        "foma",
        foma("read text words.txt\ndefine W\nregex W & W.r;\nprint words > peer.txt\n", " > log; sort peer.txt"),
        setup.script('let W = load("words.txt")\nfor word in strings(W ∩ reverse(W)) do print word'),
        lambda theirs, ours: sorted(theirs.split()) == sorted(ours.split()),
    )


def list_words(setup: Setup) -> Job:
    write("words.txt", setup.plain_words())
    return Job(
        "foma",
        foma("read text words.txt\ndefine W\nregex W (s|{ing});\nprint words > peer.txt\n", " > log; cat peer.txt"),
        setup.script('for word in strings(load("words.txt") · ("s" + "ing")?) do print word'),
        lambda theirs, ours: sorted(theirs.split()) == sorted(ours.split()),
    )


def syllabify(setup: Setup) -> Job:
    write("words.txt", setup.plain_words())
    Path("job.wfst").write_text(
        'let V = re"[aeiouy]"; let C = re"[a-z]" \\ V\nlet R = rewrite longest { C* · V⁺ · C* · (ε:".") when _ C · V }'
    )
    consonants = "|".join(sorted(set(ascii_lowercase) - set("aeiouy")))
    return Job(
        "foma",
        foma(
            f'define V [a|e|i|o|u|y];\ndefine C [{consonants}];\nregex C* V+ C* @-> ... "." || _ C V;\nsave stack r.bin\n',
            " > log; flookup -i -x r.bin < words.txt",
        ),
        setup.command("apply job.wfst words.txt"),
        same_lines,
    )


def mark_keywords(setup: Setup) -> Job:
    write("text.txt", setup.lines("text.txt")[:10_000])
    write("keys.txt", random.Random(0).sample([word for word in setup.plain_words() if len(word) > 4], 500))
    Path("job.wfst").write_text('let R = rewrite longest { (ε:"<") · load("keys.txt") · (ε:">") }')
    return Job(
        "foma",
        foma(
            'read text keys.txt\ndefine K\nregex K @-> "<" ... ">";\nsave stack r.bin\n',
            " > log; flookup -i -x r.bin < text.txt",
        ),
        setup.command("apply job.wfst text.txt"),
        same_lines,
    )


def look_up_one_word(setup: Setup) -> Job:
    path = setup.data / "cmudict.dict"
    setup.command(f"""compile 'optimize(load("{path}"))' -o d.wfm""")()
    entries = [line.split("#")[0].split() for line in setup.lines("cmudict.dict")]
    pairs = [f"{' '.join(word.split('(')[0]).replace('0', '%0')}\n{' '.join(phones)}\n" for word, *phones in entries]
    write("d.txt", pairs)
    foma("read spaced-text d.txt\nsave stack d.bin\n")()
    write("word.txt", ["transducer"])
    return Job(
        "foma",
        shell("flookup -i -x d.bin < word.txt"),
        setup.command("apply d.wfm word.txt"),
        lambda theirs, ours: theirs.strip() == ours.strip().replace(" ", ""),
    )


def fuzzy_search(setup: Setup) -> Job:
    words = setup.plain_words()
    generator = random.Random(0)
    queries = [word[:2] + generator.choice(ascii_lowercase) + word[3:] for word in generator.sample(words, 1000)]
    write("words.txt", words)

    def peer() -> list[list[str]]:
        distances = process.cdist(queries, words, scorer=Levenshtein.distance, score_cutoff=2, dtype=np.uint8)
        return [sorted(words[at] for at in np.flatnonzero(row <= 2)) for row in distances]

    def ours() -> list[list[str]]:
        near = wfst.eval('semiring tropical; (Σ* · edit(re"[a-z]")){0,2} · Σ* ∘ load("words.txt")')
        return [sorted(word for word, _ in found) for found in near.apply(queries, all=True)]

    return Job("RapidFuzz", peer, ours)


def align_long_dna(setup: Setup) -> Job:
    first = "".join(setup.lines("dna.fa")[1::2])[:3000].upper()
    generator = random.Random(0)
    second = "".join(generator.choice(["", "A", "CG"]) if generator.random() < 0.1 else base for base in first)
    return Job(
        "edlib",
        lambda: edlib.align(first, second, task="path")["editDistance"],
        lambda: wfst.eval("semiring tropical; weight(best(x ∘ edits(DNA) ∘ y))", x=first, y=second),
    )


def split_into_words(setup: Setup) -> Job:
    text = setup.lines("text.txt")
    counts = Counter(word for line in text for word in line.split())
    total = counts.total()
    rows = [(word, word + " ", str(math.log(total / count))) for word, count in counts.items()]
    joined = [line.replace(" ", "") for line in text[:2000]]

    def peer() -> list[str]:
        model = pynini.string_map(rows).closure().arcsort()
        return [best_string(line @ model) for line in joined]

    def ours() -> Any:
        model = wfst.eval(
            "semiring tropical; sum([a:b @ number(cost) for [a, b, cost] in rows])*", rows=map(list, rows)
        )
        return model.apply(joined)

    return Job("Pynini", peer, ours, mostly_equal)


def phone_keypad(setup: Setup) -> Job:
    text = [line for line in setup.lines("text.txt") if re.fullmatch("[a-z ]+", line)]
    keys = str.maketrans(ascii_lowercase + " ", "222333444555666777788899990")
    typed = [line.translate(keys) for line in text[:200]]
    write("text.txt", text)
    model = """'semiring tropical; let G = backoff(ngrams(lines("text.txt"), 6), ε)'"""
    write(
        "bytes.syms", ["<eps> 0", "<space> 32", "<unk> 1"] + [f"{letter} {ord(letter)}" for letter in ascii_lowercase]
    )
    setup.command(f"compile {model} --symbols bytes.syms -o named.fst")()
    shell("fstsymbols --clear_isymbols --clear_osymbols named.fst g.fst")()
    pairs = [[letter.translate(keys), letter] for letter in ascii_lowercase + " "]

    def peer() -> list[str]:
        model = pynini.Fst.read("g.fst").arcsort()
        keypad = pynini.string_map(pairs).closure().optimize()
        return [best_string(line @ keypad @ model) for line in typed]

    def ours() -> Any:
        code = 'semiring tropical; sum([key:letter for [key, letter] in pairs])* ∘ load("g.fst", labels = "unicode")'
        return wfst.eval(code, pairs=pairs).apply(typed)

    return Job("Pynini", peer, ours, mostly_equal)


def hidden_markov_model(model: CategoricalHMM, symbols: list[str], states: list[str]) -> Any:
    """The transducer from the symbols to the states that emit them, without their zeros."""
    emissions = [[[symbols[at], row[at]] for at in np.flatnonzero(row)] for row in model.emissionprob_]
    code = """
        let emit = [sum([(symbol:states[q]) @ p for [symbol, p] in emissions[q]]) for q in 0..len(states) - 1]
        let numbers = 0..len(states) - 1
        transducer {
          start first
          first -> q emit[q] @ starts[q] for q in numbers
          p -> q emit[q] @ moves[p][q] for p in numbers for q in numbers
          final q for q in numbers
        }"""
    names = [(state,) for state in states]
    emissions = [[[(symbol,), p] for symbol, p in row] for row in emissions]
    return wfst.eval(code, emissions=emissions, states=names, starts=model.startprob_, moves=model.transmat_)


def tag_words(setup: Setup) -> Job:
    tagged = [re.findall(r"\(([^ ()]+) ([^ ()]+)\)", line) for line in setup.lines("train.ptb")]
    tags = sorted({tag for sentence in tagged for tag, _ in sentence})
    words = sorted({word for sentence in tagged for _, word in sentence})
    numbers = {word: at for at, word in enumerate(words)}
    moves = np.full((len(tags), len(tags)), 0.1)
    emissions = np.zeros((len(tags), len(words)))
    for sentence in tagged:
        for (before, _), (after, _) in pairwise(sentence):
            moves[tags.index(before), tags.index(after)] += 1
        for tag, word in sentence:
            emissions[tags.index(tag), numbers[word]] += 1
    model = CategoricalHMM(len(tags), n_features=len(words))
    model.startprob_ = np.full(len(tags), 1 / len(tags))
    model.transmat_ = moves / moves.sum(axis=1, keepdims=True)
    model.emissionprob_ = emissions / emissions.sum(axis=1, keepdims=True)
    sentences = [tuple(word for _, word in sentence) for sentence in tagged]

    def peer() -> list[str]:
        column = np.array([[numbers[word]] for sentence in sentences for word in sentence])
        return [tags[at] for at in model.predict(column, [len(sentence) for sentence in sentences])]

    def ours() -> list[str]:
        return [tag for found in hidden_markov_model(model, words, tags).apply(sentences) for tag in found]

    return Job("hmmlearn", peer, ours, mostly_equal)


def baum_welch(setup: Setup) -> Job:
    reads = [read for read in map(str.upper, setup.lines("dna.fa")[1::2]) if set(read) <= set("ACGT")]
    generator = np.random.default_rng(0)
    count = 8
    start = CategoricalHMM(count, n_features=4)
    start.startprob_ = np.full(count, 1 / count)
    start.transmat_ = generator.dirichlet(np.ones(count), count)
    start.emissionprob_ = generator.dirichlet(np.ones(4), count)
    column = np.array([["ACGT".index(base)] for read in reads for base in read])
    lengths = [len(read) for read in reads]

    def peer() -> CategoricalHMM:
        model = CategoricalHMM(count, n_features=4, n_iter=10, tol=0, init_params="", implementation="scaling")
        model.startprob_ = start.startprob_
        model.transmat_ = start.transmat_
        model.emissionprob_ = start.emissionprob_
        return model.fit(column, lengths)

    def ours() -> Any:
        return wfst.train(wfst.domain(hidden_markov_model(start, list("ACGT"), list("abcdefgh"))), reads, iterations=10)

    def agree(theirs: CategoricalHMM, own: Any) -> bool:
        # Our model also learns where a read ends, and the peer's does not.
        cost_of_end = 1 + math.log(sum(lengths) / len(lengths))
        own_score = sum(math.log(own(read)) + cost_of_end for read in reads)
        return math.isclose(theirs.score(column, lengths), own_score, rel_tol=0.01)

    return Job("hmmlearn", peer, ours, agree)


def estimate_characters(setup: Setup) -> Job:
    write("text.txt", [" ".join(line.replace(" ", "_")) for line in setup.lines("text.txt")])
    return Job(
        "KenLM",
        shell("lmplz -o 6 -S 500M --discount_fallback < text.txt > peer.arpa; grep ^ngram peer.arpa"),
        setup.command("""compile 'tokens words; ngrams(lines("text.txt"), 6)' -o ours.arpa; grep ^ngram ours.arpa"""),
    )


def score_one_by_one(setup: Setup) -> Job:
    text = setup.lines("text.txt")
    write("text.txt", text[::2])
    setup.command("""compile 'tokens words; ngrams(lines("text.txt"), 3)' -o g.arpa""")()
    theirs = kenlm.Model("g.arpa")
    own = wfst.eval('semiring tropical; tokens words; load("g.arpa")')
    return Job(
        "KenLM",
        lambda: [-math.log(10) * theirs.score(line) for line in text[1::2]],
        lambda: [own(line) for line in text[1::2]],
        lambda left, right: bool(np.allclose(left, right, rtol=1e-4)),
    )


def generate_sentences(setup: Setup) -> Job:
    write("text.txt", setup.lines("text.txt"))
    setup.command("""compile 'semiring log; tokens words; push(ngrams(lines("text.txt"), 2))' -o g.fst""")()
    return Job(
        "OpenFst",
        shell(
            "fstrandgen --select=log_prob --npath=2000 --seed=1 g.fst | fstprint | awk 'NF > 2 && $4 != \"<eps>\"' | wc -l"
        ),
        setup.command("""eval 'for d in sample(load("g.fst"), 2000, 1) do print output(d)' | wc -w"""),
        lambda theirs, ours: math.isclose(int(theirs), int(ours), rel_tol=0.15),
    )


def spoilt(lines: list[str]) -> list[str]:
    generator = random.Random(0)
    return [" ".join(["so"] + [word for word in line.split() if generator.random() < 0.9]) for line in lines]


def word_error_rate(setup: Setup) -> Job:
    references = setup.lines("text.txt")
    results = spoilt(references)
    return Job(
        "jiwer",
        lambda: 100 * jiwer.wer(references, results),
        lambda: wfst.eval('tokens words; score(xs, ys, by = "wer")', xs=results, ys=references),
        math.isclose,
    )


def bleu(setup: Setup) -> Job:
    references = setup.lines("text.txt")[:3000]
    results = spoilt(references)
    return Job(
        "sacreBLEU",
        lambda: sacrebleu.corpus_bleu(results, [references], tokenize="none").score,
        lambda: wfst.eval('tokens words; score(xs, ys, by = "bleu")', xs=results, ys=references),
        math.isclose,
    )


def all_parses(setup: Setup) -> Job:
    Path("g.cfg").write_text(
        "S -> NP VP\nPP -> P NP\nNP -> Det N | NP PP | 'I'\nVP -> V NP | VP PP\n"
        "Det -> 'a'\nN -> 'man' | 'hill'\nV -> 'saw'\nP -> 'on'\n"
    )
    sentence = tuple(("I saw a man" + " on a hill" * 8).split())
    return Job(
        "NLTK",
        lambda: len(list(nltk.ChartParser(nltk.CFG.fromstring(Path("g.cfg").read_text())).parse(sentence))),
        lambda: len(wfst.load("g.cfg").parse(sentence, k=100_000)),
    )


def classify_questions(setup: Setup) -> Job:
    rows = [line.split("\t") for line in setup.lines("questions.tsv")[1:]]
    labels = [label for label, _ in rows[500:]]
    texts = [text for _, text in rows]
    counts = CountVectorizer(analyzer="char", ngram_range=(2, 4), lowercase=False, dtype=float)
    theirs = make_pipeline(counts, Normalizer(), OneVsOneClassifier(LinearSVC(loss="hinge", tol=1e-2)))
    own = SVC("spectrum(2) + spectrum(3) + spectrum(4)")
    return Job(
        "scikit-learn",
        lambda: theirs.fit(texts[500:], labels).predict(texts[:500]).tolist(),
        lambda: own.fit(texts[500:], labels).predict(texts[:500]).tolist(),
        mostly_equal,
    )


JOBS = [
    print_as_text,
    compile_from_text,
    all_substrings,
    subset_construction,
    reversible_words,
    list_words,
    syllabify,
    mark_keywords,
    look_up_one_word,
    fuzzy_search,
    align_long_dna,
    split_into_words,
    phone_keypad,
    tag_words,
    baum_welch,
    estimate_characters,
    score_one_by_one,
    generate_sentences,
    word_error_rate,
    bleu,
    all_parses,
    classify_questions,
]
