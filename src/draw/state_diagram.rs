//! Circles joined by arrows with text on them. A state's loop stands above it, and its initial
//! weights below it.

use std::collections::BTreeMap;

use super::canvas::{Anchor, Canvas, LINE_HEIGHT, LINE_WIDTH, Point, text_width, towards};
use super::dot;
use super::layers::{Edge, Extent, Route, lay_out};

/// How far a loop, or the arrow from the initial weights, reaches out from its circle.
const LOOP_HEIGHT: f64 = 26.0;

/// A state, as it is shown.
pub struct State {
    /// The text in its circle.
    pub label: String,
    /// Whether paths start here.
    pub is_initial: bool,
    /// The weights of starting here. A single weight of one is left out.
    pub initial_weights: Vec<String>,
    /// Whether paths end here.
    pub is_final: bool,
}

/// A machine in which everything has become text.
#[derive(Default)]
pub struct Diagram {
    /// The states, by number.
    pub states: Vec<State>,
    /// The lines on each arrow, by the states that it leaves and enters.
    pub arrows: BTreeMap<(usize, usize), Vec<String>>,
}

impl State {
    /// Returns the radius of its outer circle.
    fn radius(&self) -> f64 {
        let inner = (text_width(&self.label) / 2.0 + 5.0).max(16.0);
        if self.is_final { inner + 4.0 } else { inner }
    }
}

impl Diagram {
    /// Returns the picture as DOT.
    pub fn as_dot(&self) -> String {
        let mut statements = vec!["rankdir=LR".to_owned()];
        for (at, state) in self.states.iter().enumerate() {
            let label = dot::label(&[&state.label]);
            let shape = if state.is_final { "doublecircle" } else { "circle" };
            let pen = if state.is_initial { 3 } else { 1 };
            statements.push(format!("{at} [label={label}, shape={shape}, penwidth={pen}]"));
            if !state.initial_weights.is_empty() {
                let weights = dot::label(&state.initial_weights);
                statements.push(format!("start{at} [label={weights}, shape=plaintext]"));
                statements.push(format!("start{at} -> {at}"));
            }
        }
        for ((from, to), lines) in &self.arrows {
            statements.push(format!("{from} -> {to} [label={}]", dot::label(lines)));
        }
        dot::graph(&statements)
    }

    /// Lays the picture out.
    pub fn paint(&self) -> Canvas {
        let rooms: Vec<Extent> = (0..self.states.len()).map(|at| self.room(at)).collect();
        let mut edges = Vec::new();
        for (&(from, to), lines) in &self.arrows {
            if from != to {
                edges.push(Edge { from, to, label: extent(lines) });
            }
        }
        let layout = lay_out(&rooms, &edges);

        let mut canvas = Canvas::default();
        if self.states.is_empty() {
            canvas.text([0.0; 2], Anchor::Start, "no path");
        }
        for (at, &centre) in layout.nodes.iter().enumerate() {
            self.paint_state(&mut canvas, at, centre);
        }
        for (edge, route) in edges.iter().zip(&layout.routes) {
            canvas.arrow(&self.curve(edge, route, &layout.nodes));
            write_above(&mut canvas, route.label, &self.arrows[&(edge.from, edge.to)]);
        }
        canvas
    }

    /// Returns the room that a state takes, with its loop and its initial weights.
    fn room(&self, at: usize) -> Extent {
        let state = &self.states[at];
        let radius = state.radius();
        let mut room = Extent { width: 2.0 * radius, above: radius, below: radius };
        if let Some(lines) = self.arrows.get(&(at, at)) {
            let text = extent(lines);
            room.width = room.width.max(text.width);
            room.above += text.above + LOOP_HEIGHT;
        }
        if !state.initial_weights.is_empty() {
            let text = extent(&state.initial_weights);
            room.width = room.width.max(text.width);
            room.below += text.above + LOOP_HEIGHT;
        }
        room
    }

    /// Draws a state, with its loop and its initial weights.
    fn paint_state(&self, canvas: &mut Canvas, at: usize, centre: Point) {
        let state = &self.states[at];
        let radius = state.radius();
        let [x, y] = centre;
        canvas.circle(centre, radius, if state.is_initial { 3.0 } else { LINE_WIDTH });
        if state.is_final {
            canvas.circle(centre, radius - 4.5, LINE_WIDTH);
        }
        canvas.text(centre, Anchor::Middle, &state.label);

        if let Some(lines) = self.arrows.get(&(at, at)) {
            // A cubic curve rises three quarters of the way to its controls.
            let control_y = y - radius - LOOP_HEIGHT * 4.0 / 3.0;
            let left = [x - 22.0, control_y];
            let right = [x + 22.0, control_y];
            let tail = towards(centre, left, radius);
            let tip = towards(centre, right, radius + 1.0);
            canvas.arrow(&[tail, left, right, tip]);
            write_above(canvas, [x, y - radius - LOOP_HEIGHT], lines);
        }

        let weights = &state.initial_weights;
        if !weights.is_empty() {
            let tail_y = y + radius + LOOP_HEIGHT;
            let tail = [x, tail_y];
            canvas.arrow(&[tail, tail, tail, [x, y + radius + 1.0]]);
            write_above(canvas, [x, tail_y + extent(weights).above + 2.0], weights);
        }
    }

    /// Returns the curve of an arrow between two states, which is level at each waypoint.
    fn curve(&self, edge: &Edge, route: &Route, centres: &[Point]) -> Vec<Point> {
        let leg_of = |state: usize, waypoint: Point| {
            leg(centres[state], self.states[state].radius() + 1.0, waypoint)
        };
        let stops = &route.waypoints;

        let mut points = leg_of(edge.from, stops[0]).to_vec();
        for (&[from_x, from_y], &[to_x, to_y]) in stops.iter().zip(&stops[1..]) {
            let middle = (from_x + to_x) / 2.0;
            points.extend([[middle, from_y], [middle, to_y], [to_x, to_y]]);
        }
        let [rim, near_rim, control, _] = leg_of(edge.to, stops[stops.len() - 1]);
        points.extend([control, near_rim, rim]);
        points
    }
}

/// Returns the cubic curve from the rim of a circle to a waypoint, which it meets level.
fn leg(centre: Point, radius: f64, waypoint: Point) -> [Point; 4] {
    let [x, y] = waypoint;
    let to_centre = centre[0] - x;
    let control = [x + to_centre.signum() * (to_centre.abs() - radius) * 0.6, y];
    [towards(centre, control, radius), towards(centre, control, radius + 4.0), control, waypoint]
}

/// Returns the room that [`write_above`] takes.
fn extent(lines: &[String]) -> Extent {
    Extent {
        width: lines.iter().map(|line| text_width(line)).fold(0.0, f64::max),
        above: lines.len() as f64 * LINE_HEIGHT + 2.0,
        below: 0.0,
    }
}

/// Writes centred lines, the last of them just above a point.
fn write_above(canvas: &mut Canvas, [x, y]: Point, lines: &[String]) {
    for (lines_below, line) in lines.iter().rev().enumerate() {
        let middle = y - 2.0 - (lines_below as f64 + 0.5) * LINE_HEIGHT;
        canvas.text([x, middle], Anchor::Middle, line);
    }
}
