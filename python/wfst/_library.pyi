# The library's names, for type checkers and editors. `WFST_BLESS=1 cargo test is_current` writes this file.
from typing import Any

from ._native import Machine
from ._types import Value

def abs(x: Value) -> Any:
    """The magnitude of a number."""

def floor(x: Value) -> Any:
    """The greatest whole number that is at most x."""

def mod(a: Value, b: Value) -> Any:
    """The remainder of a divided by b, which has the sign of b."""

def exp(x: Value) -> Any:
    """e to the power x or, for a kernel, the kernel with e to the power of each value. Under `exact` only exp(0) has a value."""

def log(x: Value) -> Any:
    """The natural logarithm. Under `exact` only log(1) has a value."""

def len(xs: Value) -> Any:
    """The number of elements of a list, or of symbols of a string."""

def sum(xs: Value) -> Any:
    """The sum of a list of numbers or of machines. The empty sum is 0, which also stands for the machine with no path."""

def concat(xs: Value) -> Any:
    """The concatenation of a list of strings, machines or lists; the product of numbers."""

def min(xs: Value, b: Value | None = ...) -> Any:
    """The least of a list, or of two values, in the order of `sort`."""

def max(xs: Value, b: Value | None = ...) -> Any:
    """The greatest of a list, or of two values, in the order of `sort`."""

def sort(xs: Value) -> Any:
    """A list in increasing order, with ties as they were. Strings go by their code points, and lists by their elements in turn. To sort by a key, sort pairs of the key and the element."""

def unique(xs: Value) -> Any:
    """The first of each set of equal elements, in their order."""

def contains(xs: Value, x: Value) -> Any:
    """Whether x is an element of a list, or a part of a string."""

def text(x: Value) -> Any:
    """What `print` would show, as a string of characters."""

def number(s: Value) -> Any:
    """The number that a string spells, as a decimal or as a fraction such as 1/3."""

def words(s: Value) -> Any:
    """A text as a string of words, which white space separates."""

def split(s: Value, separator: Value | None = ...) -> Any:
    """The list of the parts of a string between its separators. Without a separator, the parts between runs of white space."""

def join(xs: Value, separator: Value | None = ...) -> Any:
    """The `text` of each element, with a separator between them."""

def regex(pattern: Value) -> Any:
    """What `re\"…\"` gives, for a pattern that is computed."""

def error(message: Value) -> Any:
    """Stops the script with a message."""

def label(t: Value) -> Any:
    """The label of a tree's root. It equals both \"NP\" and 'NP'."""

def children(t: Value) -> Any:
    """The list of the trees below a tree's root. A leaf has none."""

def node(label: Value, children: Value | None = ...) -> Any:
    """The tree with a label above a list of trees. A string among them is a leaf."""

def yield_(t: Value) -> Any:
    """The leaves of a tree as a string of words, without those labelled ε."""

def yields(s: Value) -> Any:
    """The tree automaton of all trees whose yield is the string s, or is in the weighted string automaton s."""

def total(X: Value) -> Any:
    """The semiring sum over all paths or derivations. Cycles are solved; a sum that diverges is an error."""

def prune(X: Value, threshold: Value) -> Any:
    """The machine with only the transitions or rules of those derivations that weigh at least the best times the threshold: 0.01 keeps those within a factor of 100, and in `tropical` 5 keeps those that cost at most 5 more."""

def domain(X: Value) -> Any:
    """The acceptor of a machine's inputs, each weighted by the sum over its outputs."""

def range(X: Value) -> Any:
    """The acceptor of a machine's outputs, each weighted by the sum over its inputs."""

def inputs(X: Value) -> Any:
    """The acceptor that gives weight one to each string that some path of a string machine reads."""

def reverse(X: Value) -> Any:
    """A string or a list backwards, or the machine that reads and writes its strings backwards."""

def states(X: Value) -> Any:
    """The number of a machine's states that some path or derivation uses."""

def strings(A: Value) -> Any:
    """The distinct strings of an acceptor that has finitely many, as a sorted list."""

def best(X: Value, k: Value | None = ...) -> Any:
    """The best path or derivation, or an error that says where a string got stuck; with k, a list of up to k, best first. In `real` the best has the largest product. Where a path may hold any symbol, it holds an example."""

def best_outputs(X: Value, k: Value) -> Any:
    """Like `best(X, k)`, but only the best derivation of each distinct output, a string or a tree."""

def best_yields(X: Value, k: Value) -> Any:
    """Like `best_outputs`, but output trees with the same yield count as one."""

def paths(X: Value) -> Any:
    """All paths of a string machine that has finitely many, best first."""

def sample(X: Value, n: Value, seed: Value) -> Any:
    """A list of n random derivations, each drawn in proportion to its weight; a cost counts as −ln p. The same seed gives the same list."""

def trace(X: Value) -> Any:
    """As text to print: what each machine of a composition such as `x ∘ T`, and each rule of a `rewrite` block, writes on the best path. Without a path, it shows how far the string gets."""

def apply(T: Value, xs: Value, otherwise: Value | None = ..., beam: Value | None = ..., all: Value | None = ..., k: Value | None = ..., distinct: Value | None = ...) -> Any:
    """What `wfst apply` does: the best output of a string or a lattice, or of each of a list of them. One without an output is an error, unless `otherwise` is given to stand for it. With `beam`, only so many paths go on from each place in the input. With `all`, each gets the list of its distinct outputs, best first. With k, each gets a list of up to k `[output, weight]`, as from `translate`. T is prepared once for each call, and a list is rewritten in parallel."""

def alignments(T: Value, pairs: Value, otherwise: Value | None = ...) -> Any:
    """For each `[input, output]` of a list, its best path through T as a list of pieces `[input, output]`. The path is cut wherever it could end, so for `U*` the pieces are those of U. A pair without a path is an error, unless `otherwise` stands for it."""

def weight(d: Value) -> Any:
    """The weight of a derivation."""

def input(d: Value) -> Any:
    """The string or tree that a derivation reads."""

def output(d: Value) -> Any:
    """The string or tree that a derivation writes."""

def steps(d: Value) -> Any:
    """A derivation one step at a time, as a list of `[input, output]`. For a path these are the symbols of each transition. For trees they are both sides so far, with ⟨q⟩ for a state that is still to be rewritten."""

def rules(d: Value) -> Any:
    """For each tree model in the machine's expression, from left to right, the list of its rules that a derivation uses."""

def shares(d: Value) -> Any:
    """The factors of a derivation's weight: one for each tree model, as in `rules`, and a last for all lattices and coefficients."""

def show(X: Value) -> Any:
    """As text to print: a tree machine, products included, as a block that reads back, in its author's notation; or a derivation with each model's rules and share."""

def chart(X: Value) -> Any:
    """The parse chart of a product such as `yields(s) ◁ G`, as a list of `[state, from, to, weight]`, shortest first. The weight is the sum over the state's derivations of those words. For each parameter of the state, `[from, to]` of its argument follows. Items that no parse uses are listed too."""

def rmepsilon(X: Value) -> Any:
    """The same weights, with no transition that neither reads nor writes."""

def determinize(X: Value) -> Any:
    """The same weights, with one path for each input. X is an acceptor, or a transducer with one output for each input. It is an error if the subset construction cannot end, which for a machine with one path for each input means that there is no such machine. A tree automaton gets one run from the leaves up for each tree."""

def minimize(X: Value) -> Any:
    """The deterministic machine with the fewest states and the same weights. A string machine that cannot be determinized is optimized; for a tree automaton that is an error."""

def optimize(X: Value) -> Any:
    """The same weights in a smaller machine, as far as that can be had quickly. A cascade is optimized as it is composed."""

def push(X: Value) -> Any:
    """The same paths or derivations, with the weights moved towards the start, so that what can follow each state has a total of one."""

def flags(X: Value) -> Any:
    """X, in which each symbol that is named like a flag diacritic is one. A flag reads and writes nothing, but sets or tests a feature, and a path counts only if it passes all its tests."""

def counterexample(A: Value, B: Value) -> Any:
    """A list with a string or a tree that two acceptors or tree automata weigh differently, or an empty list if they are equivalent. Under `exact` this is decided exactly; floating weights may differ by a share of 10⁻⁹, and 10⁻¹² more for each symbol. It is an error if that can be neither proved for all strings nor refuted. Outside `real`, both must be determinizable."""

def ngrams(sentences: Value, n: Value) -> Any:
    """The back-off model of a list of strings with n-grams of up to n symbols: interpolated modified Kneser-Ney, as KenLM's `lmplz` estimates it. It saves as `.arpa`. For a model of words, write `tokens words` first."""

def backoff(G: Value, label: Value) -> Any:
    """The ordinary machine for a back-off model, in which backing off is a transition that reads `label`, such as ε or '#0', and writes nothing. It is what other tools take, and has more paths: it may back off for a word that is listed."""

def lexicon(D: Value) -> Any:
    """The machine from phones to any number of words, for a dictionary D from words to pronunciations, such as `load` reads from a `.dict` file. A pronunciation that is shared, or that begins another, ends in '#1', '#2' and so on, and '#0' is copied between words. So `lexicon(D) ∘ backoff(G, '#0')` can be determinized."""

def reciprocal(X: Value) -> Any:
    """Each path of a string machine with the inverse of its weight. Composing a lattice with that of an old model takes the model's scores off it."""

def lines(path: Value) -> Any:
    """The list of a file's lines, blank ones included, each cut as `tokens` says. As for all files, the path is relative to the script, gzip is undone, and \"-\" is standard input."""

def table(path: Value, separator: Value | None = ..., skip: Value | None = ...) -> Any:
    """The rows of a CSV or TSV file, header included, each a list of strings that are cut as `tokens` says. Blank rows and titles above the header are left out. Where the file does not show them, `separator` is a tab, a comma, a semicolon or a bar, and `skip` is the number of lines above the first row."""

def sequences(path: Value, format: Value | None = ..., column: Value | None = ..., case: Value | None = ..., trees: Value | None = ..., lattice_semiring: Value | None = ..., genome: Value | None = ..., lattice_symbols: Value | None = ...) -> Any:
    """The records of any data file that `wfst gram` reads: strings, trees or lattices. The other arguments are that command's flags. The records are trees if all can be read as such, unless `trees` says."""

def labels(path: Value, format: Value | None = ..., column: Value | None = ..., label_column: Value | None = ..., label_spellings: Value | None = ...) -> Any:
    """The label of each record of a data file, as a string."""

def scores(path: Value) -> Any:
    """The entries `[a, b, score]` of a substitution matrix in the layout of NCBI's BLOSUM and PAM files."""

def load(path: Value, format: Value | None = ..., tool: Value | None = ..., weights: Value | None = ..., labels: Value | None = ..., markup: Value | None = ..., acceptor: Value | None = ..., symbols: Value | None = ..., isymbols: Value | None = ..., osymbols: Value | None = ..., name: Value | None = ...) -> Any:
    """The machine or the SVM in a file, relative to the script. A binary file keeps its own semiring; a text format takes the current one. The other arguments settle what the file does not show. `format` is an extension, such as \"att\". `tool` is what wrote AT&T text: \"openfst\", \"foma\", \"hfst\", \"lttoolbox\" or \"k2\". `weights` is \"costs\" or \"probabilities\". `labels` says what numerals are: \"names\", \"numbers\", \"bytes\" or \"unicode\". `markup` is \"plain\" or \"pynini\", for a string map. `symbols`, `isymbols` and `osymbols` are paths of symbol tables. `name` picks one machine of a file of several, such as a `.far`. For Hiero rules, `path` may be a list, and `weights` is the path of the feature weights."""

def save(X: Value, path: Value, dialect: Value | None = ..., symbols: Value | None = ..., isymbols: Value | None = ..., osymbols: Value | None = ..., numbers: Value | None = ...) -> Any:
    """What `wfst compile` does: writes a machine in the format that the extension names, or an SVM as a `.wfm` file, and gives the path. An earlier file is replaced only by a complete one, and never if the script has read it."""

def treebank(path: Value, rare: Value | None = ..., vertical: Value | None = ..., horizontal: Value | None = ..., classes: Value | None = ..., keep: Value | None = ...) -> Any:
    """The tree automaton of a file of bracketed trees, by relative frequency. A word that occurs at most `rare` times is counted once more as `<unk>`; `wfst parse --unknown '<unk>'` then parses unseen words. With `classes`, those are told apart by shape and ending. A state has `vertical` labels, its own and those above it, and `horizontal` earlier siblings; the trees keep their labels. Traces, indices and function tags are dropped, unless `keep` names them: \"traces indices tags\"."""

def convert(X: Value, semiring: Value) -> Any:
    """The machine in another semiring, such as \"viterbi\" or \"exact real\". Between real or viterbi and log or tropical, p becomes −ln p and back; otherwise the numbers stay. The result is exact if the script is at that point."""

def draw(X: Value, path: Value | None = ..., labels: Value | None = ..., view: Value | None = ..., step: Value | None = ...) -> Any:
    """A picture of a machine, a tree, a derivation, or a matrix such as `gram` gives, whose rows are ordered by their labels. With a path that ends in .svg, .dot, or .tex or .tikz for TikZ, it is written there, relative to the script, and the result is that path. With \"svg\", \"dot\", \"tikz\" or no path, the result is the picture's text. `view` is \"run\" or \"steps\" for a tree derivation, and \"chart\" for a product such as `yields(s) ◁ G`. `step` draws a tree derivation after just so many rules."""

def is_psd(K: Value, xs: Value) -> Any:
    """Whether `gram(K, xs)` is symmetric and positive semi-definite, decided in rationals. A floating kernel is refuted only beyond a bound on rounding."""

def features(K: Value, x: Value) -> Any:
    """The list of `[u, φᵤ(x)]` with K(x, y) = Σ φᵤ(x) φᵤ(y), term by term. If K has coefficients or a diagonal D, each entry has a third number, the factor of that product."""

def explain(K: Value, xs: Value | None = ...) -> Any:
    """The strategy that `gram` would use and its estimated cost, for the list xs or for a thousand made-up operands."""

def hadamard(K1: Value, K2: Value) -> Any:
    """The kernel K1(x, y) × K2(x, y). It can be evaluated, added and scaled, but is no machine. `K1 · K2` is the convolution."""

def normalize(K: Value) -> Any:
    """The kernel K(x, y) / √(K(x, x) K(y, y)), which is 0 where either of those is. Like `hadamard`, it is no machine. Of a tree machine, it is the one in which the weights of each state's rules sum to one."""

def gaussian(K: Value, σ: Value) -> Any:
    """The kernel exp(−(K(x, x) − 2 K(x, y) + K(y, y)) / σ²). It is LIBSVM's and scikit-learn's RBF kernel with γ = 1/σ², on the features of K."""

def constant(c: Value) -> Any:
    """The kernel whose value is c for any two strings or trees."""

def both_ways(K: Value, R: Value) -> Any:
    """K summed over each argument as it is and as the transducer R rewrites its reversal: four terms in all."""

def over(A: Value, K: Value) -> Any:
    """The kernel K with the alphabet A, a set of single symbols such as `DNA`. Any other symbol matches nothing, not even itself, but keeps its place: it may be skipped, or lie in a gap."""

def subset_tree(λ: Value) -> Any:
    """The tree kernel of Collins and Duffy: Σ Δ(m, n) over pairs of inner nodes, where Δ is 0 if their productions differ and otherwise λ Π(1 + Δ) over their inner children. Leaves are not counted on their own, and fragments may stop at any node, unlike those of the subtree kernel."""

def subtree(λ: Value) -> Any:
    """The subtree kernel: the sum, over pairs of inner nodes with identical subtrees, of λ to the number of inner nodes in that subtree."""

def partial_tree(λ: Value, μ: Value) -> Any:
    """The partial tree kernel of Moschitti: Σ Δ(m, n) over pairs of nodes, leaves included, where Δ is 0 if their labels differ and otherwise μ (λ² + S). S sums over the pairs of equally long subsequences of their children: Π Δ, times λ for each child that is skipped between two others, as in KeLP."""

def svm(K: Value, xs: Value, labels: Value, C: Value | None = ..., normalize: Value | None = ..., regression: Value | None = ..., epsilon: Value | None = ..., class_weight: Value | None = ..., positive: Value | None = ..., tolerance: Value | None = ..., cache: Value | None = ..., label_spellings: Value | None = ..., weights: Value | None = ..., solver: Value | None = ..., probabilities: Value | None = ...) -> Any:
    """What `wfst svm train` does: a support vector machine for a list of records and a list of their labels, which are strings, numbers or conditions. The other arguments are that command's flags. `class_weight` is \"balanced\" or a list of `[label, factor]`. `weights` has a factor of C for each record, and 0 leaves it out."""

def predict(model: Value, xs: Value) -> Any:
    """The class, or for regression the number, that an SVM gives to a record or to each of a list. The classes are values like the labels that it was trained on, and strings if it was loaded from a file."""

def decision(model: Value, xs: Value) -> Any:
    """The decision value of a record or of each of a list, which is positive for the later of two classes. With more classes it is a list, with a value for each pair."""

def probabilities(model: Value, xs: Value) -> Any:
    """The probability of each class, in sorted order or with the positive one last, for a record or for each of a list. The model must be trained with `probabilities = true`."""

def held_out(K: Value, xs: Value, labels: Value, C: Value | None = ..., folds: Value | None = ..., seed: Value | None = ..., normalize: Value | None = ..., regression: Value | None = ..., epsilon: Value | None = ..., class_weight: Value | None = ..., positive: Value | None = ..., tolerance: Value | None = ..., cache: Value | None = ..., label_spellings: Value | None = ..., weights: Value | None = ..., solver: Value | None = ...) -> Any:
    """What `wfst svm cv --held-out` writes: the `decision` for each record by the model that was trained on the other folds."""

def cross_validate(K: Value, xs: Value, labels: Value, C: Value | None = ..., folds: Value | None = ..., seed: Value | None = ..., by: Value | None = ..., normalize: Value | None = ..., regression: Value | None = ..., epsilon: Value | None = ..., class_weight: Value | None = ..., positive: Value | None = ..., tolerance: Value | None = ..., cache: Value | None = ..., label_spellings: Value | None = ..., weights: Value | None = ..., solver: Value | None = ...) -> Any:
    """What `wfst svm cv` does for one kernel: the score of predicting each fold from the others. `by` is \"accuracy\", \"auc\" or \"auprc\", or for regression \"rmse\" or \"correlation\"; the first is the default. If C is a list, so is the result, and the Gram matrix is computed once."""

def heaviest(model: Value, n: Value | None = ...) -> Any:
    """What `wfst svm features` does: a list of `[class, feature, weight]` with the n features that weigh most for each class."""

def fold(model: Value, classes: Value | None = ...) -> Any:
    """What `wfst svm fold` does: `[A, bias]`, where A(x) plus the bias is the decision value, after dividing A(x) by √K(x, x) if the model is normalized. With more than two classes, `classes` is `[negative, positive]`."""

def align(kernels: Value, xs: Value, labels: Value, regression: Value | None = ..., label_spellings: Value | None = ...) -> Any:
    """What `wfst align` does: a weight for each of a list of kernels, such that their weighted sum is most like the labels."""

def train(M: Value, examples: Value, iterations: Value | None = ..., conditional: Value | None = ..., skip_underivable: Value | None = ..., counts: Value | None = ...) -> Any:
    """What `wfst train` does: the machine with its weights fitted by expectation maximisation. The examples are a list of strings or trees, a list of `[input, output]` for a transducer, or the path of a file. `counts` says how often each of a list was seen. The command makes 10 iterations by default, and this makes 5."""

def translate(M: Value, xs: Value, k: Value | None = ..., beam: Value | None = ..., unknown: Value | None = ..., pass_unknown: Value | None = ..., distinct: Value | None = ..., features: Value | None = ..., otherwise: Value | None = ...) -> Any:
    """What `wfst translate` does: the best translation of a sentence, a tree or a lattice, or of each of a list. One without a translation is an error, unless `otherwise` stands for it. With k, each answer is a list of up to k `[translation, weight]`, to which `features` adds a list of `[name, value]`."""

def parse(G: Value, xs: Value, k: Value | None = ..., beam: Value | None = ..., unknown: Value | None = ..., pass_unknown: Value | None = ..., distinct: Value | None = ..., features: Value | None = ..., otherwise: Value | None = ...) -> Any:
    """What `wfst parse` does: like `translate`, but it gives the best tree of each input. Of a tree, it takes just the words."""

def extract(sources: Value, targets: Value, alignments: Value | None = ..., min_count: Value | None = ..., translations: Value | None = ..., rules: Value | None = ..., strings: Value | None = ...) -> Any:
    """What `wfst extract` does: the translator with the rules of a parallel text. Each text is a path, or a list of sentences or trees. `alignments` is a path or a list of strings such as \"0-1 1-0\"; without it the words are aligned first. The rules are also written to the path `rules`. With `strings`, files hold sentences even if they look like trees."""

def align_words(sources: Value, targets: Value, strings: Value | None = ...) -> Any:
    """The links between the words of each pair, as `extract` finds them."""

def tune(M: Value, sources: Value, references: Value, iterations: Value | None = ..., k: Value | None = ..., seed: Value | None = ..., beam: Value | None = ..., unknown: Value | None = ..., pass_unknown: Value | None = ..., strings: Value | None = ...) -> Any:
    """What `wfst tune` does: the machine with its λs fitted for BLEU. The texts are as for `extract`. For several references, give a list of lists."""

def lambdas(M: Value) -> Any:
    """The list of `[name, λ]` for the features of a tree machine."""

def with_lambdas(M: Value, lambdas: Value) -> Any:
    """The tree machine with other λs, given as a list of `[name, λ]`. The others stay."""

def score(results: Value, references: Value, by: Value | None = ..., longest: Value | None = ..., strings: Value | None = ...) -> Any:
    """One figure of `wfst score`. `by` is \"bleu\", \"length_ratio\", \"wer\", \"cer\" or \"ser\", or for trees \"f1\", \"precision\", \"recall\", \"exact\" or \"skipped\"; the first is the default. The texts are as for `tune`."""

def effects(model: Value, x: Value, picture: Value | None = ...) -> Any:
    """What `wfst svm effects` does for one string: a list of `[position, old, new, change]`, with the change in the decision value for every single substitution. Positions count from 1. `picture` is the path of an SVG or TikZ file to draw them in."""

def variant_effects(model: Value, path: Value, genome: Value, window: Value | None = ...) -> Any:
    """What `wfst svm effects` does for a VCF file: a list of `[sequence, position, REF, ALT, change]`. `genome` is the path of a FASTA file."""

def scan(model: Value, x: Value, window: Value, step: Value | None = ...) -> Any:
    """What `wfst svm scan` does for one string: a list of `[start, end, decision]` for each whole window. As in BED, the start counts from 0."""

inf: float
"""Infinity: the zero of `tropical` and `log`."""

ε: str
"""The empty string."""

eps: str
"""The empty string: `ε` in ASCII."""

Σ: Machine
"""Any one symbol, including symbols that no script or model has seen. Alone it copies the symbol; `Σ:ε` deletes it."""

any: Machine
"""Any one symbol: `Σ` in ASCII."""

nothing: Machine
"""The machine with no path at all."""

DNA: Machine
"""One of the four bases A, C, G and T."""

RNA: Machine
"""One of the four bases A, C, G and U."""

PROTEIN: Machine
"""One of the 20 standard amino acids, in upper case."""

def sqrt(x: Value) -> Any:
    """The square root of a number."""

def choose(n: Value, k: Value) -> Any:
    """The binomial coefficient: the number of ways to choose k of n things."""

def zip(xs: Value, ys: Value) -> Any:
    """The pairs `[xs[i], ys[i]]`, as far as both lists or strings go."""

def enumerate(xs: Value) -> Any:
    """The pairs `[i, xs[i]]`, with i from 0."""

def mean(xs: Value) -> Any:
    """The mean of a list of numbers."""

def counts(xs: Value) -> Any:
    """Each distinct element with the number of times that it occurs, in the order of `sort`."""

def round(x: Value, digits: Value | None = ...) -> Any:
    """A number rounded to so many digits after the point. A half goes up."""

BOS: tuple[str, ...]
"""The start of the string, in the left context of a rewrite rule."""

EOS: tuple[str, ...]
"""The end of the string, in the right context of a rewrite rule."""

digit: Machine
"""One of the digits 0 to 9."""

letter: Machine
"""One letter of any script."""

lower: Machine
"""One lower-case letter of any script."""

upper: Machine
"""One upper-case letter of any script."""

space: Machine
"""One white-space character."""

punctuation: Machine
"""One punctuation mark of any script."""

to_lower: Machine
"""Rewrites one symbol to lower case, and copies one that has none. `to_lower*` does a whole string."""

to_upper: Machine
"""Rewrites one symbol to upper case, so ß to SS, and copies one that has none. `to_upper*` does a whole string."""

def equivalent(A: Value, B: Value) -> Any:
    """Whether two acceptors give every string the same weight, or two tree automata every tree. See `counterexample`."""

def prefer(T: Value, U: Value) -> Any:
    """Priority union: what T does for the inputs that it has a path for, and what U does for all others."""

def lenient(T: Value, C: Value) -> Any:
    """Karttunen's lenient composition: T ∘ C for the inputs on which that has a path, and T alone for all others."""

def edit(A: Value, substitution: Value | None = ..., insertion: Value | None = ..., deletion: Value | None = ...) -> Any:
    """One edit over the alphabet A: a symbol replaced by any of A, itself included, or inserted, or deleted, each with its weight."""

def edits(A: Value, substitution: Value | None = ..., insertion: Value | None = ..., deletion: Value | None = ...) -> Any:
    """Any number of edits. In `tropical`, `edits(Σ)(x, y)` is the Levenshtein distance."""

spell_number: Machine
"""Rewrites a whole number of up to 15 digits, with no leading zero, to American English words: \"121\" to
    \"one hundred twenty-one\". Its inverse reads them."""

def count(X: Value) -> Any:
    """Finds X anywhere in a string: `count(X)(x, u)` is |x|ᵤ times the weight of u in X."""

def positional(X: Value) -> Any:
    """Like `count`, but also writes where X starts: one `#` for each symbol before it, then `|`.
    `wfst svm features` shows such a feature as `ab at 3`."""

def kernel(T: Value) -> Any:
    """T ∘ T⁻¹: the dot product of what T writes for x and for y. It is PDS for any T."""

def spectrum(n: Value) -> Any:
    """The n-gram kernel of Leslie, Eskin and Noble: Σᵤ |x|ᵤ |y|ᵤ over all u of n symbols.
    It equals the dot product of scikit-learn's `CountVectorizer(analyzer=\"char\", ngram_range=(n, n))`, except that
    nothing is lower-cased and white space is not collapsed. Every symbol counts, N included, unless `over` names the
    alphabet."""

def substrings(λ: Value) -> Any:
    """All substrings at once: Σᵤ λ^(2|u|) |x|ᵤ |y|ᵤ over all u of at least one symbol.
    Each side contributes λ^|u|. Where a tool weighs a common substring by μ^|u|, its μ is λ²."""

def gappy(n: Value, λ: Value) -> Any:
    """The subsequence kernel of Lodhi et al.: Σᵤ φᵤ(x) φᵤ(y) over all u of exactly n symbols, where φᵤ(x) sums
    λ^(last − first + 1) over the ways that u is a subsequence of x.
    The `SubsequenceStringKernel` of strkernels adds all lengths up to n: `sum([gappy(k, λ) for k in 1..n])`."""

def mismatch(A: Value, k: Value, m: Value) -> Any:
    """The mismatch kernel of Leslie et al.: Σᵤ φᵤ(x) φᵤ(y) over all u in Aᵏ, where φᵤ(x) counts the windows of x that
    are within m substitutions of u. A is a set of single symbols, such as `DNA` or `PROTEIN`.
    A window with a symbol outside A counts nothing, and the rest of the sequence still counts. Two windows that
    differ in up to 2m places contribute; gkm-SVM's d bounds that distance instead, and is another kernel."""

def gapped_kmer(l: Value, k: Value) -> Any:
    """The gapped k-mer kernel of Ghandi et al.: the sum, over all pairs of a window of l symbols in x and one in y, of
    C(number of equal positions, k).
    This is the full count, on one strand. gkm-SVM and LS-GKM by default use estimated l-mer counts, ignore pairs with
    more than three mismatches, and add the other strand, which here is `reverse_complement(gapped_kmer(l, k))`."""

def weighted_degree(d: Value, shifts: Value | None = ...) -> Any:
    """The weighted degree kernel of Rätsch and Sonnenburg: Σₖ 2(d − k + 1)/(d(d + 1)) times the number of positions at
    which x and y have the same k-gram, for k from 1 to d. Strings of different lengths are aligned at the left.
    The `WeightedDegreeStringKernel` of strkernels leaves out the factor 2/(d(d + 1)).
    With `shifts`, it is the kernel of Rätsch, Sonnenburg and Schölkopf: k-grams that lie s positions apart, for s up to
    `shifts`, count too, with a factor of 1/(2(s + 1)). That form is no `T ∘ T⁻¹`, so it has no list of features."""

def locality_improved(w: Value, d: Value) -> Any:
    """The locality-improved kernel of Zien et al.: Σₚ (Σⱼ w[j] · [x and y agree at p + j])ᵈ over the windows of `len(w)`
    positions that lie inside both strings, aligned at the left.
    Zien et al. raise this sum to a second power, which here is `polynomial(K, degree)`."""

def moment(A: Value, n: Value, m: Value) -> Any:
    """The moment kernel of Cortes and Mohri: Σᵤ |x|ᵤᵐ |y|ᵤᵐ over all u in Aⁿ. On weighted automata it is the product of
    the m-th moments of the counts, not a power of their expectations. They are raw moments, not central ones.
    With more than 10,000 n-grams, as over Σ or a vocabulary, only those in the data are visited. The kernel is then no
    machine: it takes strings and acyclic automata, and has no list of features."""

def polynomial(K: Value, d: Value, c: Value | None = ...) -> Any:
    """(K(x, y) + c)ᵈ. It is LIBSVM's and scikit-learn's polynomial kernel with γ = 1, on the features of K."""

complement_base: Machine
"""Rewrites one base to its complement, IUPAC's ambiguity codes included. Any other symbol, such as N, stays."""

def reverse_complement(K: Value) -> Any:
    """A DNA kernel that ignores the strand: K(x, y) + K(x, y′) + K(x′, y) + K(x′, y′), with x′ the reverse complement of x.
    For a kernel that treats both strands alike, such as `spectrum`, that is twice K(x, y) + K(x, y′), the form that
    LS-GKM uses. Normalizing removes the difference.
    An unknown base, which is anything but A, C, G and T, matches nothing: see `over`. LS-GKM reads it as A instead."""

def similarity(scores: Value, base: Value) -> Any:
    """The transducer that gives each pair of symbols the weight base^score, from a list of `[a, b, score]` such as
    `scores(path)` returns. For BLOSUM62, whose scores are half bits, base `sqrt(2)` gives the odds ratios."""

def substitution(S: Value, k: Value) -> Any:
    """A spectrum kernel in which similar symbols match: the sum, over all pairs of a window of k symbols in x and one in
    y, of the product of S(a, b) over their positions. S weighs pairs of symbols, as `similarity` does.
    It is PDS if S is, which `pds` decides. Leslie and Kuang's substitution kernel instead counts neighbours above a
    threshold of probability; here there is no threshold."""

def gkm(l: Value | None = ..., k: Value | None = ..., d: Value | None = ...) -> Any:
    """The default kernel of LS-GKM (`gkmtrain -t 2 -l l -k k -d d`), on both strands: the dot product of the counts of
    l-mers as Ghandi et al. estimate them from gapped k-mers, over the pairs of windows with at most d mismatches.
    An unknown base is a mismatch with everything. LS-GKM reads it as A instead."""

def local_alignment(S: Value, opening: Value, extension: Value) -> Any:
    """The local alignment kernel of Saigo, Vert, Ueda and Akutsu: the sum over all local alignments, the empty one included.
    S weighs each pair of symbols, as `similarity` does. A gap weighs `opening` for its first symbol and `extension` for
    each further one. Their kernel has S = `similarity(scores, exp(β))`, and exp(−11β) and exp(−β) for the gaps.
    In `tropical`, with negated scores as the costs of S, it is the negated score of Smith and Waterman."""
