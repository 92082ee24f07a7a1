//! The rules of a tree machine, each in a panel, in the notation of the machine's author.

use super::panels::{self, Panel, Piece};
use super::sketch::{Mark, Sketch};
use super::{PictureFormat, at_weight, check_size, symbol_text, weighed};
use crate::base::{Result, counted};
use crate::strings::Side;
use crate::trees::{Grammar, LeftSide, Node, NonterminalId, Notation, RuleOutline, unless_one};
use crate::weight::Weight;

/// Draws every rule of a grammar, with linked states in one colour.
pub fn grammar<W: Weight>(grammar: &Grammar<W>, format: PictureFormat) -> Result<String> {
    let mut nodes = 0;
    for rule in &grammar.rules {
        nodes += rule.source.len();
        if !grammar.is_automaton() {
            nodes += rule.target.len();
        }
    }
    check_size(nodes, || counted(grammar.rules.len(), "rule"))?;

    let grammar = grammar.without_silent_links()?;
    // A rewrite rule cannot say that parts of its output are equal.
    let notation = if grammar.copies(Side::Output) { Notation::Scftg } else { grammar.notation() };
    let painter = Painter { notation, names: grammar.names.distinct() };
    let mut roots = Vec::new();
    for (start, weight) in &grammar.starts {
        roots.push(weighed(painter.name(*start), unless_one(weight).as_ref()));
    }
    let caption = if roots.is_empty() {
        "no derivation".into()
    } else {
        format!("{}: {}", notation.root_word(), roots.join(", "))
    };

    let mut panels = Vec::new();
    for rule in &grammar.rules {
        let mut pieces = painter.pieces(rule.outline());
        if let Some(weight) = unless_one(&rule.weight) {
            pieces.push(Piece::Text(at_weight(&weight)));
        }
        panels.push(Panel(pieces));
    }
    Ok(panels::draw(&panels, &caption, format))
}

/// What the rules of one picture share.
struct Painter {
    /// The notation that they are drawn in.
    notation: Notation,
    /// The name of each state.
    names: Vec<String>,
}

impl Painter {
    /// Returns the name of a state.
    fn name(&self, state: NonterminalId) -> String {
        self.names[state.index()].clone()
    }

    /// Returns a rule without its weight.
    fn pieces(&self, rule: RuleOutline) -> Vec<Piece> {
        let tree = |marks| Piece::Tree(Sketch::new(marks));
        let head = tree(vec![Mark::state(self.name(rule.head), 0, None)]);
        let arrow = Piece::Text("→".into());
        match self.notation {
            Notation::Wta => vec![tree(self.side(rule, rule.source)), arrow, head],
            Notation::Grammar => vec![head, arrow, tree(self.side(rule, rule.source))],
            Notation::Wtt => {
                let left = LeftSide::of(rule.source, rule.links.len());
                vec![tree(self.pattern(rule, &left)), arrow, tree(self.replacement(rule, &left))]
            }
            Notation::Stag | Notation::Scftg => {
                let source = tree(self.side(rule, rule.source));
                let target = tree(self.side(rule, rule.target));
                vec![head, arrow, source, Piece::Text(":".into()), target]
            }
        }
    }

    /// Returns one term of a rule, with a state at each link.
    fn side(&self, rule: RuleOutline, term: &[Node]) -> Vec<Mark> {
        let mut marks = Vec::new();
        for &node in term {
            let Node::Link(link, _) = node else {
                marks.push(self.mark(node));
                continue;
            };
            let link = link as usize;
            let mut name = self.name(rule.links[link]);
            if self.notation == Notation::Stag && node.arity() == 0 {
                // The arrow sets a site for substitution apart from one for adjunction.
                name.push('↓');
            }
            let mut mark = Mark::state(name, node.arity(), Some(link));
            if !self.notation.is_for_automata() {
                mark.link = Some(link + 1);
            }
            marks.push(mark);
        }
        marks
    }

    /// Returns the left side of a rewrite rule: its state above a tree with variables.
    fn pattern(&self, rule: RuleOutline, left: &LeftSide) -> Vec<Mark> {
        let mut marks = vec![Mark::state(self.name(rule.head), 1, None)];
        let numbers = left.numbers();
        for &node in &left.nodes {
            marks.push(match node {
                Node::Link(own, _) => match left.root(own) {
                    Some(label) => self.mark(Node::Deleted(Some(label))),
                    None => variable(numbers[own as usize]),
                },
                other => self.mark(other),
            });
        }
        marks
    }

    /// Returns the right side of a rewrite rule, in which each variable has a state above it.
    fn replacement(&self, rule: RuleOutline, left: &LeftSide) -> Vec<Mark> {
        let numbers = left.numbers();
        let mut marks = Vec::new();
        for &node in rule.target {
            let Node::Link(link, _) = node else {
                marks.push(self.mark(node));
                continue;
            };
            let number = numbers[left.variables[link as usize] as usize];
            let name = self.name(rule.links[link as usize]);
            marks.push(Mark::state(name, 1, Some(number - 1)));
            marks.push(variable(number));
        }
        marks
    }

    /// Returns the mark for a node that is not a link.
    fn mark(&self, node: Node) -> Mark {
        match node {
            Node::Label(label, arity) => Mark::label(label, arity, None),
            Node::Parameter(_) if self.notation == Notation::Stag => {
                Mark::sign("∗".into(), 0, None)
            }
            Node::Parameter(at) => Mark::sign(format!("x{}", at + 1), 0, None),
            Node::Copies(_) => Mark::sign("=".into(), node.arity(), None),
            Node::Deleted(Some(label)) => Mark::sign(format!("{}(*)", symbol_text(label)), 0, None),
            Node::Deleted(None) => Mark::sign("*".into(), 0, None),
            Node::Link(..) => unreachable!("each notation draws links in its own way"),
        }
    }
}

/// Returns the mark for a variable of a rewrite rule, from one. Each has a colour of its own.
fn variable(number: usize) -> Mark {
    Mark::sign(format!("x{number}"), 0, Some(number - 1))
}
