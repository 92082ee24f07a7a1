//! Lowers the five kinds of tree block to the one representation.

use smallvec::SmallVec;

use crate::base::{Numbering, counted};
use crate::symbol::Symbol;
use crate::syntax::ast::{BlockKind, Head, Item, ItemKind, Script, Term, TermId, TreeRule};
use crate::syntax::{Diagnostic, Span};
use crate::trees::{Grammar, Node, NonterminalId, Rule};
use crate::weight::Weight;

type Result<T> = std::result::Result<T, Diagnostic>;
type Links = SmallVec<[NonterminalId; 4]>;

struct Block<'a> {
    script: &'a Script,
    kind: BlockKind,
    states: Numbering<&'a str>,
    /// For each state and side, its number of parameters and the place that first showed it.
    ranks: Vec<[Option<(usize, Span)>; 2]>,
}

/// Each error costs a search for a near name.
const MOST_ERRORS: usize = 100;

/// `weights` has one for each item. Fails with the first error of each item.
pub fn tree_block<W: Weight>(
    script: &Script,
    kind: BlockKind,
    items: &[Item<TreeRule>],
    weights: Vec<W>,
) -> std::result::Result<Grammar<W>, Vec<Diagnostic>> {
    let (mut block, mut errors) =
        (Block { script, kind, states: Numbering::default(), ranks: Vec::new() }, Vec::new());
    for rule in items.iter().filter_map(Item::rule) {
        match block.head(rule) {
            Ok(head) => _ = block.states.number(head),
            Err(error) => errors.push(error),
        }
    }
    // Without all the heads, states would seem to lack rules.
    if !errors.is_empty() {
        return Err(errors);
    }
    block.ranks = vec![[None; 2]; block.states.len()];
    let (root_word, mut starts, mut rules) =
        (if kind == BlockKind::Wta { "final" } else { "start" }, Vec::new(), Vec::new());
    let lower = |(item, weight): (&Item<TreeRule>, W)| {
        match (&item.kind, kind == BlockKind::Wta) {
            (ItemKind::Start(name), false) | (ItemKind::Final(name), true) => {
                let start = block.state(&name.text, name.span)?;
                (0..2).try_for_each(|side| block.agree(start, side, 0, name.span))?;
                starts.push((start, weight));
            }
            (ItemKind::Start(name) | ItemKind::Final(name), _) => {
                return Err(Diagnostic::new(format!(
                    "in a {} block, the root's state is marked with `{root_word}`",
                    kind.name()
                ))
                .at(name.span));
            }
            (ItemKind::Rule(rule), _) => rules.push(block.rule(rule, weight)?),
        }
        Ok(())
    };
    errors.extend(items.iter().zip(weights).map(lower).filter_map(Result::err).take(MOST_ERRORS));
    if items.iter().all(|item| item.rule().is_some()) {
        errors.push(
            Diagnostic::new(format!("this {} has no {root_word} state", kind.name()))
                .with_hint(format!("add a line such as `{root_word} s`")),
        );
    }
    if errors.is_empty() {
        Ok(Grammar::new(
            block.states.keys().iter().map(|&name| name.into()).collect(),
            starts,
            rules,
        ))
    } else {
        Err(errors)
    }
}

/// The number in `x1`, `x2`, ….
fn variable(term: &Term) -> Option<usize> {
    bare(term)
        .filter(|_| term.children.is_empty())?
        .strip_prefix('x')
        .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?
        .parse()
        .ok()
}

fn bare(term: &Term) -> Option<&str> {
    if let Head::Bare(name) = &term.head { Some(name) } else { None }
}

fn is_epsilon(term: &Term) -> bool {
    matches!(bare(term), Some("ε" | "eps")) && term.children.is_empty()
}

fn not_linear(message: String, span: Span) -> Diagnostic {
    Diagnostic::new(message)
        .at(span)
        .with_hint("rules must be linear and nondeleting: each variable stands once on each side")
}

impl<'a> Block<'a> {
    fn head(&self, rule: &TreeRule) -> Result<&'a str> {
        let (term, shape) = match self.kind {
            BlockKind::Wta => (&self.script[rule.right], "S(np, vp) -> s"),
            BlockKind::Grammar => (&self.script[rule.left], "s -> S(np, vp)"),
            BlockKind::Wtt => (&self.script[rule.left], "q(S(x1, x2)) -> S(q(x2), q(x1))"),
            BlockKind::Stag | BlockKind::Scftg => {
                (&self.script[rule.left], "s -> S(a[1], b[2]) : S(b[2], a[1])")
            }
        };
        let is_synchronous = matches!(self.kind, BlockKind::Stag | BlockKind::Scftg);
        let fits = term.children.len() == usize::from(self.kind == BlockKind::Wtt)
            && term.link.is_none()
            && rule.second.is_some() == is_synchronous;
        let misshapen = || {
            Diagnostic::new(format!("this is not a rule of a {} block", self.kind.name()))
                .at(term.span)
                .with_hint(format!("its rules look like {shape}"))
        };
        bare(term).filter(|_| fits).ok_or_else(misshapen)
    }

    fn state(&self, name: &str, span: Span) -> Result<NonterminalId> {
        self.states.find(name).map(NonterminalId).ok_or_else(|| {
            let diagnostic = Diagnostic::new(format!("the state `{name}` has no rules")).at(span);
            diagnostic
                .with_hint(format!("if it is meant as a word, write \"{name}\""))
                .suggesting(name, self.states.keys().iter().copied())
        })
    }

    fn agree(&mut self, state: NonterminalId, side: usize, rank: usize, span: Span) -> Result<()> {
        let (known, first) = *self.ranks[state.index()][side].get_or_insert((rank, span));
        if known == rank {
            return Ok(());
        }
        let (name, what) = (
            self.states.keys()[state.index()],
            if self.kind == BlockKind::Stag { "foot node" } else { "parameter" },
        );
        let message = format!(
            "here `{name}` has {} on the {} side, but elsewhere {known}",
            counted(rank, what),
            ["source", "target"][side]
        );
        Err(Diagnostic::new(message)
            .at(span)
            .with_label(first, format!("{} here", counted(known, what))))
    }

    /// The nodes of a term in pre-order. `special` gives those that are not labels, and whether to
    /// go into their children.
    fn lower(
        &self,
        root: TermId,
        mut special: impl FnMut(&'a Term, bool) -> Result<Option<(Node, bool)>>,
    ) -> Result<Vec<Node>> {
        let (mut nodes, mut pending) = (Vec::new(), vec![root]);
        while let Some(id) = pending.pop() {
            let term = &self.script[id];
            let label = |symbol| (Node::Label(symbol, term.children.len() as u32), true);
            let fault = |message: &str| Err(Diagnostic::new(message).at(term.span));
            let (node, descend) = match (
                if is_epsilon(term) { None } else { special(term, id == root)? },
                &term.head,
            ) {
                (Some(found), _) => found,
                _ if term.link.is_some() => {
                    return fault("only the states of stag and scftg blocks take a link number");
                }
                (_, Head::Foot) => return fault("only a stag block has foot nodes"),
                (_, Head::Sequence) if matches!(self.kind, BlockKind::Wta | BlockKind::Grammar) => {
                    return fault("an automaton's rules have trees, not strings");
                }
                (_, Head::Sequence) => label(Symbol::EPSILON),
                _ if is_epsilon(term) => label(Symbol::EPSILON),
                (_, Head::Bare(name) | Head::Quoted(name)) => label(Symbol::named(name)),
            };
            nodes.push(node);
            pending.extend(term.children.iter().rev().filter(|_| descend));
        }
        Ok(nodes)
    }

    fn rule<W>(&mut self, rule: &TreeRule, weight: W) -> Result<Rule<W>> {
        let (name, span) = (self.head(rule)?, self.script[rule.left].span);
        let head = self.state(name, span)?;
        let (links, [source, target]) = match (self.kind, rule.second) {
            (BlockKind::Wta | BlockKind::Grammar, _) => {
                let (links, nodes) = self.automaton_term(
                    if self.kind == BlockKind::Wta { rule.left } else { rule.right },
                    name,
                )?;
                return Ok(Rule::of_automaton(head, weight, links, nodes.into()));
            }
            (_, Some(second)) => self.synchronous_terms(head, span, [rule.right, second])?,
            (_, None) => self.transducer_terms(self.script[rule.left].children[0], rule.right)?,
        };
        Ok(Rule::new(head, weight, links, source.into(), target.into()))
    }

    /// A bare leaf is a state. In a wta, one that is the whole left side is a label unless it names
    /// another state.
    fn automaton_term(&self, root: TermId, head: &str) -> Result<(Links, Vec<Node>)> {
        let mut links = Links::new();
        let nodes = self.lower(root, |term, is_root| {
            let is_label = |name: &&str| {
                self.kind == BlockKind::Wta
                    && is_root
                    && (*name == head || self.states.find(*name).is_none())
            };
            let Some(name) = bare(term)
                .filter(|name| term.children.is_empty() && term.link.is_none() && !is_label(name))
            else {
                return Ok(None);
            };
            links.push(self.state(name, term.span)?);
            Ok(Some((Node::Link(links.len() as u32 - 1, 0), false)))
        })?;
        Ok((links, nodes))
    }

    fn transducer_terms(&self, left: TermId, right: TermId) -> Result<(Links, [Vec<Node>; 2])> {
        let (mut variables, mut spans) = (Numbering::default(), Vec::new());
        let source = self.lower(left, |term, _| {
            let Some(number) = variable(term) else { return Ok(None) };
            if (variables.number(number) as usize) < spans.len() {
                return Err(not_linear(
                    format!("`x{number}` stands twice on the left side"),
                    term.span,
                ));
            }
            spans.push(term.span);
            Ok(Some((Node::Link(spans.len() as u32 - 1, 0), false)))
        })?;
        let mut links = vec![None; spans.len()];
        let target = self.lower(right, |term, _| {
            if let Some(number) = variable(term) {
                return Err(Diagnostic::new(format!("`x{number}` needs a state to translate it"))
                    .at(term.span)
                    .with_hint(format!("write q(x{number}), with a state for q")));
            }
            let (Some(name), &[only]) = (bare(term), &term.children[..]) else { return Ok(None) };
            let (Some(number), span) = (variable(&self.script[only]), self.script[only].span)
            else {
                return Ok(None);
            };
            let link = variables.find(&number).ok_or_else(|| {
                Diagnostic::new(format!("`x{number}` is not on the left side")).at(span)
            })?;
            if links[link as usize].replace(self.state(name, term.span)?).is_some() {
                return Err(not_linear(
                    format!("this rule copies `x{number}`, by using it twice"),
                    span,
                ));
            }
            Ok(Some((Node::Link(link, 0), false)))
        })?;
        let used = |(at, link): (usize, Option<_>)| {
            link.ok_or_else(|| {
                not_linear(format!("this rule deletes `x{}`", variables.keys()[at]), spans[at])
            })
        };
        Ok((links.into_iter().enumerate().map(used).collect::<Result<_>>()?, [source, target]))
    }

    fn synchronous_terms(
        &mut self,
        head: NonterminalId,
        span: Span,
        sides: [TermId; 2],
    ) -> Result<(Links, [Vec<Node>; 2])> {
        let (mut numbers, mut links, mut terms) =
            (Numbering::default(), Links::new(), [Vec::new(), Vec::new()]);
        let mut seen: Vec<[Option<&Term>; 2]> = Vec::new();
        for (side, root) in sides.into_iter().enumerate() {
            let mut parameters: Vec<(usize, Span)> = Vec::new();
            terms[side] = self.lower(root, |term, _| {
                let parameter = if self.kind == BlockKind::Stag {
                    matches!(term.head, Head::Foot).then_some(1)
                } else {
                    variable(term)
                };
                if let Some(number) =
                    parameter.filter(|_| term.link.is_none() && term.children.is_empty())
                {
                    parameters.push((number, term.span));
                    return Ok(Some((Node::Parameter(number.saturating_sub(1) as u32), false)));
                }
                let (Some(name), Some(number)) = (bare(term), &term.link) else {
                    let unlinked = bare(term).filter(|name| {
                        term.children.is_empty() && self.states.find(*name).is_some()
                    });
                    let hint =
                        |name| format!("write {name}[1] on both sides, or \"{name}\" for the word");
                    return unlinked.map_or(Ok(None), |name| {
                        Err(Diagnostic::new(format!("the state `{name}` has no link number"))
                            .at(term.span)
                            .with_hint(hint(name)))
                    });
                };
                let (state, link) = (self.state(name, term.span)?, numbers.number(number) as usize);
                links.resize(numbers.len(), state);
                seen.resize(numbers.len(), [None; 2]);
                if seen[link][side].replace(term).is_some() {
                    return Err(not_linear(
                        format!("the link [{number}] stands twice on one side"),
                        term.span,
                    ));
                }
                if links[link] != state {
                    return Err(Diagnostic::new(format!(
                        "the link [{number}] joins two different states"
                    ))
                    .at(term.span));
                }
                if self.kind == BlockKind::Stag && term.children.len() > 1 {
                    return Err(Diagnostic::new("a state adjoins at one subtree")
                        .at(term.span)
                        .with_hint("for more parameters, use an scftg block"));
                }
                Ok(Some((Node::Link(link as u32, term.children.len() as u32), true)))
            })?;
            parameters.sort_by_key(|&(number, _)| number);
            if let Some((expected, &(number, span))) =
                (1..).zip(&parameters).find(|(expected, (number, _))| number != expected)
            {
                let message = match self.kind {
                    BlockKind::Stag => "this side has two foot nodes".into(),
                    _ if number == 0 => "parameters are numbered from `x1`".into(),
                    _ if number < expected => {
                        format!("this rule copies `x{number}`, by using it twice")
                    }
                    _ => format!("this rule deletes `x{expected}`"),
                };
                return Err(not_linear(message, span));
            }
            self.agree(head, side, parameters.len(), span)?;
        }
        for ((&state, uses), number) in links.iter().zip(&seen).zip(numbers.keys()) {
            for (side, term) in uses.iter().enumerate() {
                let alone = || {
                    not_linear(
                        format!("the link [{number}] is on one side only"),
                        uses[1 - side].map_or(span, |term| term.span),
                    )
                };
                let term = term.ok_or_else(alone)?;
                self.agree(state, side, term.children.len(), term.span)?;
            }
        }
        Ok((links, terms))
    }
}
