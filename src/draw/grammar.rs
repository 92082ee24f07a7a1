//! The rules of a tree machine, each in a box as `state → source : target`.

use super::sketch::{Growth, Mark, Sketch};
use super::svg::{Anchor, Canvas, Point, text_width};
use super::{PictureFormat, check_size, dot, weight_text};
use crate::base::{Result, counted};
use crate::strings::Side;
use crate::trees::{Grammar, Node, NonterminalId};
use crate::weight::Weight;

/// The width after which boxes go into a new row.
const ROW_WIDTH: f64 = 900.0;
/// The space between two boxes, and between the two sides of a rule.
const GAP: f64 = 12.0;

/// A rule that is ready to be drawn.
struct RuleBox {
    /// Its state, with the arrow.
    head: String,
    /// Its terms, of which an automaton's rule has only one.
    sides: Vec<Sketch>,
    /// Its weight after an `@`, or nothing for a weight of one.
    weight: String,
}

/// Draws every rule of a grammar, with linked states in one colour.
pub fn grammar<W: Weight>(grammar: &Grammar<W>, format: PictureFormat) -> Result<String> {
    let sides: &[Side] = if grammar.is_automaton() { &[Side::Input] } else { &Side::BOTH };
    let mut nodes = 0;
    for rule in grammar.rules.iter() {
        for &side in sides {
            nodes += rule.term(side).len();
        }
    }
    check_size(nodes, || counted(grammar.rules.len(), "rule"))?;

    let grammar = grammar.without_silent_links()?;
    let mut starts = Vec::new();
    for (start, weight) in &grammar.starts {
        starts.push(format!("{}{}", grammar.names[start.index()], weight_suffix(weight)));
    }
    let caption = if starts.is_empty() {
        "no derivation".into()
    } else {
        format!("start: {}", starts.join(", "))
    };

    let mut boxes = Vec::new();
    for rule in grammar.rules.iter() {
        let states = link_texts(&rule.links, &grammar.names, sides);
        boxes.push(RuleBox {
            head: format!("{} →", grammar.names[rule.head.index()]),
            sides: sides.iter().map(|&side| sketch(rule.term(side), &states)).collect(),
            weight: weight_suffix(&rule.weight),
        });
    }
    Ok(match format {
        PictureFormat::Dot => as_dot(&boxes, &caption),
        PictureFormat::Svg => as_svg(&boxes, &caption),
    })
}

/// Returns ` @ weight`, or nothing for a weight of one.
fn weight_suffix<W: Weight>(weight: &W) -> String {
    if *weight == W::one() { String::new() } else { format!(" @ {}", weight_text(weight)) }
}

/// Returns what is written for each link of a rule: its state and, with two sides, its number.
fn link_texts(links: &[NonterminalId], names: &[String], sides: &[Side]) -> Vec<String> {
    let mut texts = Vec::new();
    for (number, state) in (1..).zip(links) {
        let name = &names[state.index()];
        texts.push(if sides.len() == 1 { name.clone() } else { format!("{name}[{number}]") });
    }
    texts
}

/// Lays out one side of a rule, given the text of each link.
fn sketch(term: &[Node], link_texts: &[String]) -> Sketch {
    let mark = |node: &Node| match *node {
        Node::Label(label, arity) => Mark::label(label, arity, None),
        Node::Parameter(at) => {
            Mark { text: format!("x{}", at + 1), arity: 0, group: None, is_state: true }
        }
        Node::Copies(count) => {
            Mark { text: "=".into(), arity: count as usize, group: None, is_state: true }
        }
        Node::Deleted(root) => {
            let text = root.map_or_else(|| "*".into(), |label| format!("{label}(*)"));
            Mark { text, arity: 0, group: None, is_state: true }
        }
        Node::Link(link, arity) => Mark {
            text: link_texts[link as usize].clone(),
            arity: arity as usize,
            group: Some(link as usize),
            is_state: true,
        },
    };
    Sketch::new(term.iter().map(mark).collect())
}

/// Draws each rule as a cluster.
fn as_dot(boxes: &[RuleBox], caption: &str) -> String {
    let mut statements = Vec::new();
    for (at, rule) in boxes.iter().enumerate() {
        let mut inside = vec![dot::caption(&format!("{}{}", rule.head, rule.weight))];
        for (sketch, side) in rule.sides.iter().zip(["s", "t"]) {
            inside.extend(sketch.statements(&format!("r{at}{side}"), Growth::Down));
        }
        if rule.sides.len() == 2 {
            // Invisible edges keep the colon between the two roots.
            inside.push(format!(
                "{{ rank=same; r{at} [label=\":\", shape=plaintext, width=0.1]; \
                 r{at}s0 -> r{at} -> r{at}t0 [style=invis] }}"
            ));
        }
        statements.push(format!("subgraph cluster{at} {{ {} }}", inside.join("; ")));
    }
    statements.push(dot::caption(caption));
    dot::graph(&statements)
}

/// Draws the rules in rows below the caption.
fn as_svg(boxes: &[RuleBox], caption: &str) -> String {
    let mut canvas = Canvas::default();
    canvas.text([0.0; 2], Anchor::Start, caption);

    let mut left = 0.0;
    let mut top = 24.0;
    let mut bottom = 0.0_f64;
    for rule in boxes {
        let [width, height] = rule.size();
        if left > 0.0 && left + width > ROW_WIDTH {
            left = 0.0;
            top = bottom + GAP;
        }
        rule.paint(&mut canvas, [left, top]);
        left = left + width + GAP;
        bottom = bottom.max(top + height);
    }
    canvas.finish()
}

impl RuleBox {
    /// Returns the width and the height of the box.
    fn size(&self) -> [f64; 2] {
        let sides_width: f64 = self.sides.iter().map(|sketch| sketch.width + GAP).sum();
        let sides_height = self.sides.iter().map(Sketch::height).fold(0.0, f64::max);
        let width = text_width(&self.head) + sides_width + text_width(&self.weight) + 20.0;
        [width, sides_height + 40.0]
    }

    /// Draws the box from its top left corner.
    fn paint(&self, canvas: &mut Canvas, [x, top]: Point) {
        let [width, height] = self.size();
        canvas.rectangle([x, top], [width, height], r##" rx="6" fill="none" stroke="#ccc""##);
        let y = top + 20.0;
        canvas.text([x + 10.0, y], Anchor::Start, &self.head);
        canvas.text([x + width - 10.0, y], Anchor::End, &self.weight);

        let mut left = x + 16.0 + text_width(&self.head);
        for (at, sketch) in self.sides.iter().enumerate() {
            if at > 0 {
                canvas.text([left - GAP / 2.0, y], Anchor::Middle, ":");
            }
            sketch.paint(canvas, [left, y], Growth::Down);
            left += sketch.width + GAP;
        }
    }
}
