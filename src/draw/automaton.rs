//! String machines in the notation of Cortes and Mohri: a bold circle starts, a double one ends, an
//! arrow reads `input:output/weight`, and a final weight follows the state's number.

use std::collections::BTreeMap;

use super::layers::{Extent, lay_out};
use super::svg::{Anchor, Canvas, LINE_HEIGHT, Point, text_width, towards};
use super::{PictureFormat, check_size, dot, symbol_text, weight_text};
use crate::base::{Numbering, Result, counted};
use crate::strings::{StateId, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// Lines on one arrow, and parts of one class, that are shown.
const MOST_LINES: usize = 8;
const MOST_PARTS: usize = 6;
const LOOP_HEIGHT: f64 = 26.0;

struct State {
    label: String,
    /// With the weights of starting here, unless that is just one.
    initial: Option<Vec<String>>,
    is_final: bool,
}

/// The lines of each arrow, by the states that it joins.
type Arrows = BTreeMap<(usize, usize), Vec<String>>;

pub fn automaton<W: Weight>(machine: &Transducer<W>, format: PictureFormat) -> Result<String> {
    let size = || {
        format!(
            "{} and {}",
            counted(machine.state_count(), "state"),
            counted(machine.all_transitions().len(), "transition")
        )
    };
    check_size(machine.state_count(), size)?;
    let (numbers, is_weighted) =
        (numbering(machine), machine.weights().any(|weight| *weight != W::one()));
    let weighed = |text: String, weight: &W| {
        if is_weighted { format!("{text}/{}", weight_text(weight)) } else { text }
    };
    let number = |state: StateId| numbers.find(&state).unwrap_or(0) as usize;
    let mut parallel: BTreeMap<_, Vec<&Transition<W>>> = BTreeMap::new();
    machine
        .edges()
        .for_each(|(from, t)| parallel.entry((number(from), number(t.next))).or_default().push(t));
    check_size(machine.state_count() + parallel.len(), size)?;
    let is_acceptor = machine.is_acceptor();
    let arrows = parallel
        .into_iter()
        .map(|(ends, transitions)| (ends, lines(&transitions, is_acceptor, &weighed)))
        .collect();
    let state = |&id: &StateId| {
        let starts: Vec<&W> = machine
            .initial()
            .iter()
            .filter(|(start, _)| *start == id)
            .map(|(_, weight)| weight)
            .collect();
        let (label, is_final) = (number(id).to_string(), machine.is_final(id));
        State {
            label: if is_final { weighed(label, machine.final_weight(id)) } else { label },
            initial: (!starts.is_empty()).then(|| {
                if starts == [&W::one()] {
                    Vec::new()
                } else {
                    starts.into_iter().map(weight_text).collect()
                }
            }),
            is_final,
        }
    };
    let states: Vec<State> = numbers.keys().iter().map(state).collect();
    Ok(if format == PictureFormat::Dot {
        as_dot(&states, &arrows)
    } else {
        as_svg(&states, &arrows)
    })
}

/// A machine that starts in its first state keeps its numbers; any other is numbered breadth first.
fn numbering<W: Weight>(machine: &Transducer<W>) -> Numbering<StateId> {
    let (mut numbers, mut done) = (Numbering::default(), 0);
    machine.initial().iter().for_each(|&(state, _)| _ = numbers.number(state));
    while let Some(&state) = numbers.keys().get(done).filter(|_| numbers.keys()[0] != StateId(0)) {
        machine.transitions(state).iter().for_each(|t| _ = numbers.number(t.next));
        done += 1;
    }
    machine.states().for_each(|state| _ = numbers.number(state));
    numbers
}

/// More than four transitions that differ only in the symbol read become one, on a class.
fn lines<W: Weight>(
    transitions: &[&Transition<W>],
    is_acceptor: bool,
    weighed: &dyn Fn(String, &W) -> String,
) -> Vec<String> {
    let (mut kinds, mut groups) = (Numbering::default(), Vec::<Vec<&Transition<W>>>::new());
    for &t in transitions {
        let kind = kinds.number((
            t.input.symbol().is_some(),
            if t.is_identity() { Label::COPY } else { t.output },
            &t.weight,
        ));
        groups.resize_with(kinds.len(), Vec::new);
        groups[kind as usize].push(t);
    }
    let line = |input: String, t: &Transition<W>, is_class: bool| {
        weighed(
            if t.is_identity() && (is_acceptor || is_class) {
                input
            } else {
                format!("{input}:{}", label_text(t.output))
            },
            &t.weight,
        )
    };
    let group_lines = |group: &Vec<&Transition<W>>| {
        let class = Class::of_symbols(group.iter().filter_map(|t| t.input.symbol()));
        if group.len() > 4 && class.size() == Some(group.len()) {
            vec![line(class_text(&class), group[0], true)]
        } else {
            group
                .iter()
                .take(MOST_LINES + 1)
                .map(|t| line(label_text(t.input), t, t.input.is_class()))
                .collect()
        }
    };
    let mut all: Vec<String> = groups.iter().take(MOST_LINES + 1).flat_map(group_lines).collect();
    if all.len() > MOST_LINES {
        all.splice(MOST_LINES - 1.., [format!("… {} in all", transitions.len())]);
    }
    all
}

fn label_text(label: Label) -> String {
    label.class().map_or_else(|| symbol_text(label.symbol().unwrap_or_default()), class_text)
}

fn class_text(class: &Class) -> String {
    let listed = class.listed();
    let range = |(first, last): (char, char)| {
        let [from, to] = [first, last].map(|end| {
            if "-]^\\'".contains(end) {
                format!("\\{end}")
            } else {
                symbol_text(Symbol::of_char(end))
            }
        });
        [from.clone(), format!("{from}{to}"), format!("{from}-{to}")]
            [(last as usize - first as usize).min(2)]
        .clone()
    };
    let words = listed.listed_words().into_iter().map(|word| format!(" '{word}'"));
    let mut parts: Vec<String> =
        listed.char_ranges().into_iter().map(range).chain(words).take(MOST_PARTS + 1).collect();
    parts.get_mut(MOST_PARTS).into_iter().for_each(|more| *more = "…".into());
    if parts.is_empty() {
        "Σ".into()
    } else {
        format!("[{}{}]", if class.is_open() { "^" } else { "" }, parts.concat().trim_start())
    }
}

fn as_dot(states: &[State], arrows: &Arrows) -> String {
    let mut statements = vec!["rankdir=LR".to_owned()];
    for (at, State { label, initial, is_final }) in states.iter().enumerate() {
        let (shape, pen) = (
            if *is_final { "doublecircle" } else { "circle" },
            if initial.is_some() { 3 } else { 1 },
        );
        statements
            .push(format!("{at} [label={}, shape={shape}, penwidth={pen}]", dot::label(&[label])));
        if let Some(weights) = initial.as_ref().filter(|weights| !weights.is_empty()) {
            statements.extend([
                format!("start{at} [label={}, shape=plaintext]", dot::label(weights)),
                format!("start{at} -> {at}"),
            ]);
        }
    }
    statements.extend(
        arrows
            .iter()
            .map(|((from, to), lines)| format!("{from} -> {to} [label={}]", dot::label(lines))),
    );
    dot::graph(statements)
}

fn extent(lines: &[String]) -> Extent {
    Extent {
        width: lines.iter().map(|line| text_width(line)).fold(0.0, f64::max),
        above: lines.len() as f64 * LINE_HEIGHT + 2.0,
        below: 0.0,
    }
}

fn write_above(canvas: &mut Canvas, [x, y]: Point, lines: &[String]) {
    for (above, line) in (0..).zip(lines.iter().rev()) {
        canvas.text(
            [x, y - 2.0 - (f64::from(above) + 0.5) * LINE_HEIGHT],
            Anchor::Middle,
            line,
            "",
        );
    }
}

fn as_svg(states: &[State], arrows: &Arrows) -> String {
    let radius = |at: usize| {
        (text_width(&states[at].label) / 2.0 + 5.0).max(16.0)
            + if states[at].is_final { 4.0 } else { 0.0 }
    };
    let room = |at: usize| {
        let own = arrows.get(&(at, at)).map(|lines| extent(lines));
        let start = states[at]
            .initial
            .as_ref()
            .filter(|weights| !weights.is_empty())
            .map(|weights| extent(weights));
        Extent {
            width: own
                .iter()
                .chain(&start)
                .map(|extent| extent.width)
                .fold(2.0 * radius(at), f64::max),
            above: radius(at) + own.map_or(0.0, |own| own.above + LOOP_HEIGHT),
            below: radius(at) + start.map_or(0.0, |start| start.above + LOOP_HEIGHT),
        }
    };
    let between = arrows.iter().filter(|((from, to), _)| from != to);
    let edges: Vec<_> =
        between.clone().map(|(&(from, to), lines)| (from, to, extent(lines))).collect();
    let (layout, mut canvas) =
        (lay_out(&(0..states.len()).map(room).collect::<Vec<_>>(), &edges), Canvas::new());
    if states.is_empty() {
        canvas.text([0.0; 2], Anchor::Start, "no path", "");
    }
    for (at, (state, &centre @ [x, y])) in states.iter().zip(&layout.nodes).enumerate() {
        let radius = radius(at);
        canvas.circle(centre, radius, if state.initial.is_some() { 3.0 } else { 1.2 });
        if state.is_final {
            canvas.circle(centre, radius - 4.5, 1.2);
        }
        canvas.text(centre, Anchor::Middle, &state.label, "");
        if let Some(lines) = arrows.get(&(at, at)) {
            let [left, right] =
                [-22.0, 22.0].map(|side| [x + side, y - radius - LOOP_HEIGHT * 4.0 / 3.0]);
            canvas.arrow(&[
                towards(centre, left, radius),
                left,
                right,
                towards(centre, right, radius + 1.0),
            ]);
            write_above(&mut canvas, [x, y - radius - LOOP_HEIGHT], lines);
        }
        if let Some(weights) = state.initial.as_ref().filter(|weights| !weights.is_empty()) {
            let (tail, head) = ([x, y + radius + LOOP_HEIGHT], [x, y + radius + 1.0]);
            canvas.arrow(&[tail, tail, tail, head]);
            write_above(&mut canvas, [x, tail[1] + extent(weights).above + 2.0], weights);
        }
    }
    for ((&(from, to), lines), route) in between.zip(&layout.routes) {
        // From the rim of a state to a waypoint, which it meets level.
        let leg = |state: usize, point: Point| {
            let (centre, radius) = (layout.nodes[state], radius(state) + 1.0);
            let control = [
                point[0]
                    + (centre[0] - point[0]).signum()
                        * ((centre[0] - point[0]).abs() - radius)
                        * 0.6,
                point[1],
            ];
            [
                towards(centre, control, radius),
                towards(centre, control, radius + 4.0),
                control,
                point,
            ]
        };
        let stops = route.waypoints.as_flattened();
        let mut points = leg(from, stops[0]).to_vec();
        for pair in stops.windows(2) {
            let middle = (pair[0][0] + pair[1][0]) / 2.0;
            points.extend([[middle, pair[0][1]], [middle, pair[1][1]], pair[1]]);
        }
        points.extend(leg(to, stops[stops.len() - 1]).into_iter().rev().skip(1));
        canvas.arrow(&points);
        write_above(&mut canvas, route.label, lines);
    }
    canvas.finish()
}
