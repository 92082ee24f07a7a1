//! Trees, tree rules, and derivations with their two sides aligned.

use super::sketch::{LEVEL_HEIGHT, Mark, Sketch, colour};
use super::svg::{Anchor, Canvas, text_width};
use super::{PictureFormat, check_size, dot, symbol_text, weight_text};
use crate::base::{Result, counted};
use crate::strings::{Path, Side};
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, Rule, Tree, TreeDerivation};
use crate::weight::Weight;

const ROW_WIDTH: f64 = 900.0;

fn mark(label: Symbol, arity: u32, group: Option<usize>) -> Mark {
    let text = if label == Symbol::EPSILON && arity > 0 { "·".into() } else { symbol_text(label) };
    Mark { text, arity: arity as usize, group, is_state: false }
}

fn check_nodes(count: usize) -> Result<()> {
    check_size(count, || counted(count, "node"))
}

pub fn tree(tree: &Tree, format: PictureFormat) -> Result<String> {
    check_nodes(tree.nodes().len())?;
    Ok(alone(
        &Sketch::new(
            tree.nodes().iter().map(|&(label, arity)| mark(label, arity, None)).collect(),
            false,
        ),
        None,
        format,
    ))
}

fn alone(sketch: &Sketch, caption: Option<String>, format: PictureFormat) -> String {
    if format == PictureFormat::Dot {
        return dot::graph(
            sketch
                .statements("n", false)
                .into_iter()
                .chain(caption.map(|caption| format!("label={}", dot::label(&[caption])))),
        );
    }
    let mut canvas = Canvas::new();
    sketch.paint(&mut canvas, [0.0; 2], 1.0);
    caption.into_iter().for_each(|caption| {
        canvas.text(
            [sketch.width / 2.0, sketch.depth as f64 * LEVEL_HEIGHT + 32.0],
            Anchor::Middle,
            &caption,
            "",
        )
    });
    canvas.finish()
}

/// The source grows down and the target up. What one rule makes has one colour, and its words are
/// joined.
pub fn derivation<W: Weight>(
    derivation: &TreeDerivation<W>,
    format: PictureFormat,
) -> Result<String> {
    let (nodes, caption) = (
        Side::BOTH.map(|side| derivation.nodes(side)),
        format!("weight {}", weight_text(&derivation.weight)),
    );
    let is_pair = nodes[0] != nodes[1];
    check_nodes(nodes[0].len() + if is_pair { nodes[1].len() } else { 0 })?;
    let [source, target] = nodes.map(|nodes| {
        Sketch::new(
            nodes.into_iter().map(|(step, label, arity)| mark(label, arity, Some(step))).collect(),
            is_pair,
        )
    });
    if !is_pair {
        return Ok(alone(&source, Some(caption), format));
    }
    let words = |sketch: &Sketch, group| {
        (0..sketch.marks.len())
            .filter(|&at| sketch.marks[at].arity == 0 && sketch.marks[at].group == group)
            .collect::<Vec<_>>()
    };
    let mut links = Vec::new();
    for group in
        source.marks.iter().map(|mark| mark.group).collect::<std::collections::BTreeSet<_>>()
    {
        // A rule does not say which of its words go together, so they are paired in order.
        let (read, written) = (words(&source, group), words(&target, group));
        let count =
            if read.is_empty() || written.is_empty() { 0 } else { read.len().max(written.len()) };
        links.extend((0..count).map(|at| {
            (read[at * read.len() / count], written[at * written.len() / count], colour(group))
        }));
    }
    if format == PictureFormat::Dot {
        let links = links.iter().map(|(from, to, ink)| {
            format!("s{from} -> t{to} [dir=none, style=dashed, color=\"{ink}\"]")
        });
        let level = |prefix: &str, sketch: &Sketch| {
            let leaves = sketch.marks.iter().enumerate().filter(|(_, mark)| mark.arity == 0);
            format!(
                "{{ rank=same;{} }}",
                leaves.map(|(at, _)| format!(" {prefix}{at};")).collect::<String>()
            )
        };
        let rest =
            [level("s", &source), level("t", &target), format!("label={}", dot::label(&[caption]))];
        return Ok(dot::graph(
            [source.statements("s", false), target.statements("t", true)]
                .into_iter()
                .flatten()
                .chain(links)
                .chain(rest),
        ));
    }
    let (mut canvas, height) =
        (Canvas::new(), (source.depth + target.depth) as f64 * LEVEL_HEIGHT + 90.0);
    let (above, below) = (
        source.paint(&mut canvas, [-source.width / 2.0, 0.0], 1.0),
        target.paint(&mut canvas, [-target.width / 2.0, height], -1.0),
    );
    for ([x, y], [to_x, to_y], ink) in
        links.into_iter().map(|(from, to, ink)| (above[from], below[to], ink))
    {
        canvas.curve(
            &[[x, y + 11.0], [x, y + 40.0], [to_x, to_y - 40.0], [to_x, to_y - 11.0]],
            ink,
            r#" stroke-dasharray="4 3""#,
        );
    }
    canvas.text([0.0, height + 32.0], Anchor::Middle, &caption, "");
    Ok(canvas.finish())
}

/// Each symbol read stands above the one written with it.
pub fn path<W: Weight>(path: &Path<W>, format: PictureFormat) -> Result<String> {
    check_size(path.steps.len(), || counted(path.steps.len(), "step"))?;
    let (caption, columns) = (
        format!("weight {}", weight_text(&path.weight)),
        path.steps.iter().map(|step| step.map(symbol_text)),
    );
    if format == PictureFormat::Dot {
        let steps = columns.enumerate().map(|(at, [read, written])| {
            format!("{at} -> {} [label={}]", at + 1, dot::label(&[format!("{read}:{written}")]))
        });
        return Ok(dot::graph(
            [
                "rankdir=LR".into(),
                "node [shape=circle]".into(),
                "0".into(),
                format!("label={}", dot::label(&[caption])),
            ]
            .into_iter()
            .chain(steps),
        ));
    }
    let (mut canvas, mut left) = (Canvas::new(), 0.0);
    for [read, written] in columns {
        let (width, ink) = (
            text_width(&read).max(text_width(&written)) + 14.0,
            colour((read != written).then_some(1)),
        );
        let (x, style) = (left + width / 2.0, format!(r#" fill="{ink}""#));
        canvas.text([x, 0.0], Anchor::Middle, &read, &style);
        canvas.line([x, 11.0], [x, 33.0], ink);
        canvas.text([x, 44.0], Anchor::Middle, &written, &style);
        left += width;
    }
    canvas.text([left / 2.0, 76.0], Anchor::Middle, &caption, "");
    Ok(canvas.finish())
}

/// Each rule as `state → source : target`, with linked states in one colour.
pub fn grammar<W: Weight>(grammar: &Grammar<W>, format: PictureFormat) -> Result<String> {
    let sides = &Side::BOTH[..if grammar.is_automaton() { 1 } else { 2 }];
    let nodes =
        grammar.rules.iter().flat_map(|rule| sides.iter().map(|&side| rule.term(side).len())).sum();
    check_size(nodes, || counted(grammar.rules.len(), "rule"))?;
    let grammar = grammar.without_silent_links()?;
    let weighed = |text: &str, weight: &W| {
        if *weight == W::one() { text.into() } else { format!("{text} @ {}", weight_text(weight)) }
    };
    let starts =
        grammar.starts.iter().map(|(start, weight)| weighed(&grammar.names[start.index()], weight));
    let caption = if grammar.starts.is_empty() {
        "no derivation".into()
    } else {
        format!("start: {}", starts.collect::<Vec<_>>().join(", "))
    };
    let sketch = |rule: &Rule<W>, side: Side| {
        let node = |node: &Node| match *node {
            Node::Label(label, arity) => mark(label, arity, None),
            Node::Parameter(at) => {
                Mark { text: format!("x{}", at + 1), arity: 0, group: None, is_state: true }
            }
            Node::Link(link, arity) => {
                let name = &grammar.names[rule.links[link as usize].index()];
                let text =
                    if sides.len() == 1 { name.clone() } else { format!("{name}[{}]", link + 1) };
                Mark { text, arity: arity as usize, group: Some(link as usize), is_state: true }
            }
        };
        Sketch::new(rule.term(side).iter().map(node).collect(), false)
    };
    let rules = grammar.rules.iter().map(|rule| {
        let sketches: Vec<Sketch> = sides.iter().map(|&side| sketch(rule, side)).collect();
        (format!("{} →", grammar.names[rule.head.index()]), sketches, weighed("", &rule.weight))
    });
    if format == PictureFormat::Dot {
        let cluster = |(at, (head, sketches, weight)): (usize, (String, Vec<Sketch>, String))| {
            let inside = sketches
                .iter()
                .zip(["s", "t"])
                .flat_map(|(sketch, side)| sketch.statements(&format!("r{at}{side}"), false));
            let colon = (sides.len() == 2).then(|| {
                format!("{{ rank=same; r{at} [label=\":\", shape=plaintext, width=0.1]; r{at}s0 -> r{at} -> r{at}t0 [style=invis] }}")
            });
            let inside = inside.chain(colon);
            format!(
                "subgraph cluster{at} {{ label={}; {} }}",
                dot::label(&[head + &weight]),
                inside.collect::<Vec<_>>().join("; ")
            )
        };
        return Ok(dot::graph(
            rules.enumerate().map(cluster).chain([format!("label={}", dot::label(&[caption]))]),
        ));
    }
    let (mut canvas, mut x, mut y, mut bottom) = (Canvas::new(), 0.0, 44.0, 0.0_f64);
    canvas.text([0.0; 2], Anchor::Start, &caption, "");
    for (head, sketches, weight) in rules {
        let width = text_width(&head)
            + sketches.iter().map(|sketch| sketch.width + 12.0).sum::<f64>()
            + text_width(&weight)
            + 20.0;
        let height = sketches.iter().map(|sketch| sketch.depth).max().unwrap_or(0) as f64
            * LEVEL_HEIGHT
            + 40.0;
        if x > 0.0 && x + width > ROW_WIDTH {
            (x, y) = (0.0, bottom + 32.0);
        }
        canvas.rectangle([x, y - 20.0], [width, height], r##" rx="6" fill="none" stroke="#ccc""##);
        canvas.text([x + 10.0, y], Anchor::Start, &head, "");
        canvas.text([x + width - 10.0, y], Anchor::End, &weight, "");
        let mut left = x + 16.0 + text_width(&head);
        for (at, sketch) in sketches.iter().enumerate() {
            if at > 0 {
                canvas.text([left - 6.0, y], Anchor::Middle, ":", "");
            }
            sketch.paint(&mut canvas, [left, y], 1.0);
            left += sketch.width + 12.0;
        }
        (x, bottom) = (x + width + 12.0, bottom.max(y - 20.0 + height));
    }
    Ok(canvas.finish())
}
