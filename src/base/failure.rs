//! What can go wrong in an algorithm. The layers above make an [`Error`](super::Error) of it, and
//! add the place.

use std::borrow::Cow;

use super::ErrorKind;
use super::limits::Cap;

/// The result of an algorithm.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why an algorithm has no result. The message of each variant says what it stands for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the sum diverges: a cycle has a total weight of one or more")]
    Diverges,
    #[error("the best weight is unbounded: it diverges, as each turn of a cycle improves it")]
    Unbounded,
    #[error("this sums over every symbol of the open alphabet Σ, which diverges")]
    OpenSum,
    #[error("{0} compares two features, which flag diacritics of the six usual kinds do not")]
    EqualityFlag(String),
    #[error("{0} is not a rational number")]
    Irrational(String),
    #[error("the sum over these recursive rules has no rational value that could be found")]
    IrrationalSum,
    #[error("{0} has no real value")]
    Undefined(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("{0} was rounded by floating-point arithmetic, so it cannot be an exact weight")]
    Rounded(String),
    #[error("{weight} is not a weight of the {semiring} semiring")]
    BadWeight { weight: String, semiring: &'static str },
    #[error("a machine's exponent must be zero or more, but is {0}")]
    NegativeExponent(String),
    #[error("derivations with negative weights cannot be ranked")]
    NegativeRank,
    #[error("machines of two semirings do not mix: one is {0} and the other {1}")]
    MixedSemirings(String, String),
    #[error("cannot combine {} with {}", kinds[0], kinds[1])]
    MixedKinds { kinds: [&'static str; 2], has_kernel: bool },
    #[error("{operation} needs the real semiring, but this is {semiring}")]
    NeedsReal { operation: &'static str, semiring: String },
    #[error("{0} must be an acceptor, but this machine's output differs from its input")]
    NotAcceptor(&'static str),
    #[error("{operation} does not apply to {operand}")]
    WrongKind { operation: &'static str, operand: String },
    #[error("`yields` alone allows trees of every shape and label, so there are infinitely many")]
    BareYields,
    #[error("these tree transducers cannot be composed into one: {0}")]
    NoComposition(&'static str),
    #[error(
        "this side of the tree machine is a string, so it cannot be matched with trees or with \
         another machine"
    )]
    StringSide,
    #[error("one side of a grammar with parameters or adjunction is in general no tree automaton")]
    NotRegular,
    #[error("a rule of this machine copies or deletes a subtree, so {0}")]
    Copying(&'static str),
    #[error("this machine cannot be determinized: {0}")]
    NotDeterminizable(Cow<'static, str>),
    #[error(
        "the subset construction of this tree automaton does not end: the ratios between the \
         weights of its states keep changing as trees grow"
    )]
    EndlessSubsets,
    #[error("there are infinitely many {0}")]
    Infinite(&'static str),
    #[error("this kernel is not built from T ∘ T⁻¹, so it has no features to list")]
    NoFeatures,
    #[error("a term of this kernel has a negative factor, so it is no dot product of features")]
    NegativeFeature,
    #[error("a kernel value is beyond the range of 64-bit floating point")]
    Overflow,
    #[error(
        "a kernel value is too small for 64-bit floating point, in which it would underflow to 0"
    )]
    Underflow,
    #[error("the strategy `{0}` applies to no term of this kernel on this data")]
    UnfitStrategy(String),
    #[error("floating-point arithmetic cannot decide whether these machines are equivalent")]
    UndecidedEquivalence,
    #[error("{0} must be a set of single symbols, such as DNA")]
    NotAlphabet(&'static str),
    #[error("K(x, x) is negative for some x, so the kernel cannot be normalized")]
    NegativeNorm,
    #[error("the values of the {0} semiring are costs, which cannot be normalized")]
    CostNorm(String),
    #[error("{0}")]
    BadRegex(String),
    #[error("the machine reads words, such as `{0}`, but the text is cut into characters")]
    ReadsWords(String),
    #[error("the machine reads `{0}` as characters, but the text is cut into words")]
    ReadsCharacters(String),
    #[error("too large: more than {} {what}", cap.size)]
    TooLarge { what: &'static str, cap: Cap },
    #[error(
        "a value is too large or too small: beyond the range of the SVM solver's single precision"
    )]
    SolverRange,
    #[error("this is too large to read as a picture: it has {0}")]
    Unreadable(String),
    #[error("a chart needs a tree machine and one sentence")]
    NoChart,
    #[error("there is no step {wanted}, since the steps of this derivation go from 0 to {last}")]
    NoSuchStep { wanted: usize, last: usize },
    #[error("{0} is no graph, so it can only be SVG or TikZ")]
    NotGraph(&'static str),
    #[error("interrupted")]
    Interrupted,
    #[error("K(x, y) is not K(y, x), so this is no kernel to learn with")]
    Asymmetric,
    #[error("no kernel of the list agrees with the labels better than chance")]
    NoAlignment,
}

impl Failure {
    /// Returns what sort of error it is to the library's user.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Interrupted => ErrorKind::Cancelled,
            Self::TooLarge { .. } | Self::Unreadable(_) => ErrorKind::Limit,
            Self::Diverges
            | Self::Unbounded
            | Self::OpenSum
            | Self::Irrational(_)
            | Self::IrrationalSum
            | Self::Undefined(_)
            | Self::DivisionByZero
            | Self::Infinite(_)
            | Self::Overflow
            | Self::Underflow
            | Self::SolverRange
            | Self::UndecidedEquivalence
            | Self::NotDeterminizable(_)
            | Self::EndlessSubsets
            | Self::NoComposition(_)
            | Self::NegativeNorm
            | Self::NoAlignment => ErrorKind::NoValue,
            _ => ErrorKind::Argument,
        }
    }

    /// Returns what the user can do about it.
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::TooLarge { cap, .. } => {
                return cap
                    .name
                    .map(|name| format!("if that is meant, raise it with ⟦limit {name}=N⟧"));
            }
            Self::SolverRange => "normalize the kernel, or scale it towards one",
            Self::MixedKinds { has_kernel: false, .. } => {
                "yields(s) is the tree automaton of a string or a string automaton"
            }
            Self::NoChart => {
                "write yields('some words') ◁ G; over a lattice, show(X) lists the states with their spans"
            }
            Self::Unreadable(_) => {
                "draw a part, such as x ∘ X, prune(X, t) or best(X); or raise ⟦limit picture=N⟧"
            }
            Self::ReadsWords(_) => {
                "write `tokens words` in the script or pass ⟦tokens words⟧; for tags among \
                 characters, pass ⟦tokens longest⟧"
            }
            Self::ReadsCharacters(_) => {
                "a word is written in single quotes, as 'cat'; or pass ⟦tokens chars⟧. If words of one \
                 letter are meant, name the whole word too, as in 'cat' -> 'cat'"
            }
            Self::Asymmetric => "`pds` shows a pair; T ∘ T⁻¹ is a kernel for any T",
            Self::Diverges => {
                "give the repeated part a smaller weight, or make sure that it consumes a symbol"
            }
            Self::Unbounded => "give the cycle a weight of at most one (a cost of at least zero)",
            Self::OpenSum => {
                "name the alphabet: write a set such as re\"[a-z]\" or DNA in place of Σ"
            }
            Self::Irrational(_) | Self::IrrationalSum => {
                "leave out `exact` to compute it in floating point"
            }
            Self::Rounded(_) => "compute it after the `semiring exact` statement, or pass ⟦exact⟧",
            Self::BadWeight { .. } => {
                "real takes any finite number, viterbi none below zero, and tropical and log any \
                 cost up to inf"
            }
            Self::NegativeExponent(_) => "only X^-1, the inverse, may be negative",
            Self::NegativeRank => "to treat the numbers as costs, use `semiring tropical`",
            Self::MixedSemirings(..) => {
                "choose the semiring before the machines are made, in a statement or with \
                 ⟦semiring⟧; or change one of them with convert(X, \"name\")"
            }
            Self::NotAcceptor(_) => "take one side of it with domain(X) or range(X)",
            Self::BareYields => "combine it with a grammar: yields(s) ∩ G, or yields(s) ◁ M",
            Self::NoComposition(_) => "apply them in turn to an input: range(t ◁ M) ◁ N",
            Self::StringSide => {
                "weigh it by a string acceptor with `yields`: M ▷ yields(L), or yields(s) ◁ M⁻¹"
            }
            Self::NotRegular => "`best`, `total` and products on the grammar itself all work",
            Self::EndlessSubsets => {
                "best_outputs(G, k) lists distinct trees without it; prune(G, t) or a product with \
                 yields(s) may leave finitely many"
            }
            Self::Copying(_) => "apply it to a tree: t ◁ M, or `wfst translate --trees`",
            Self::NotDeterminizable(_) => "`optimize` makes any machine smaller, as far as it can",
            Self::NegativeNorm => {
                "normalizing divides by √K(x, x), which only a PDS kernel is sure to have"
            }
            Self::CostNorm(_) => "use the real semiring",
            Self::Overflow => "use smaller weights or a lower degree",
            Self::Underflow => {
                "normalize the kernel, or use larger weights; gram(K, xs) in a script has a wider \
                 range"
            }
            Self::UnfitStrategy(_) => "leave out ⟦strategy⟧; ⟦explain⟧ shows the planner's choice",
            Self::UndecidedEquivalence => {
                "build both after the `semiring exact` statement, or pass ⟦exact⟧"
            }
            _ => return None,
        };
        Some(hint.into())
    }
}
