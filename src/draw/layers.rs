//! A graph laid out from left to right, after Sugiyama, Tagawa and Toda.
//!
//! Nodes take the even layers, by their longest path once edges that close cycles are turned round.
//! An edge has a waypoint in each layer that it crosses, and one of those makes room for its label.
//! Sweeps by barycentre order each layer, and isotonic regression then moves its members as near to
//! their neighbours as their sizes allow.

use std::ops::Range;

use super::canvas::Point;
use crate::base::{Groups, post_order};

/// The number of passes that order the layers.
const SWEEPS: usize = 9;
/// The number of passes that move members towards their neighbours.
const RELAXATIONS: usize = 60;
/// The number of passes that straighten the edges.
const STRAIGHTENINGS: usize = 3;
/// The least space between two members of a layer.
const SPACING: f64 = 14.0;

/// The room that something takes around its point.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The width, which is centred on the point.
    pub width: f64,
    /// The height above the point.
    pub above: f64,
    /// The height below the point.
    pub below: f64,
}

/// An edge between two different nodes.
pub struct Edge {
    /// The node that it leaves.
    pub from: usize,
    /// The node that it enters.
    pub to: usize,
    /// The room that its label takes.
    pub label: Extent,
}

/// Where everything goes.
pub struct Layout {
    /// The point of each node.
    pub nodes: Vec<Point>,
    /// The route of each edge.
    pub routes: Vec<Route>,
}

/// The way that an edge takes.
pub struct Route {
    /// The points where it enters and leaves each layer between its ends, from its source to its
    /// target. It is level inside a layer, and crosses at least one.
    pub waypoints: Vec<Point>,
    /// The point of its label.
    pub label: Point,
}

/// A node, or the part of an edge that crosses one layer.
struct Member {
    /// Its layer, counted from the left.
    layer: usize,
    /// The room that it takes.
    extent: Extent,
    /// Its neighbours in the layer before.
    left: Vec<usize>,
    /// Its neighbours in the layer after.
    right: Vec<usize>,
    /// Its height or, while the layers are being ordered, its place in its layer.
    y: f64,
}

impl Member {
    /// Returns a member that has no neighbours yet.
    fn new(layer: usize, extent: Extent) -> Self {
        Self { layer, extent, left: Vec::new(), right: Vec::new(), y: 0.0 }
    }
}

/// The members that make up one edge.
struct Chain {
    /// All of them, from the left.
    members: Range<usize>,
    /// The one that holds the label.
    labelled: usize,
}

/// The neighbours that draw a member towards them.
#[derive(Clone, Copy)]
enum Pull {
    /// Those in the layer before.
    Left,
    /// Those in the layer after.
    Right,
    /// All of them.
    Both,
}

/// Lays out a graph, given the room that each node takes. Earlier nodes tend to be further left.
pub fn lay_out(nodes: &[Extent], edges: &[Edge]) -> Layout {
    let mut members = Vec::new();
    for (rank, &extent) in ranks(nodes.len(), edges).into_iter().zip(nodes) {
        members.push(Member::new(2 * rank, extent));
    }
    let chains: Vec<Chain> = edges.iter().map(|edge| add_chain(&mut members, edge)).collect();
    let layer_count = members.iter().map(|member| member.layer + 1).max().unwrap_or(0);
    let by_layer = members.iter().enumerate().map(|(at, member)| (member.layer, at));
    let mut layers = Groups::collect(layer_count, by_layer);

    order_layers(&mut members, &mut layers);
    for round in 0..RELAXATIONS {
        // In the first round, only the layers to the left have heights yet.
        let pull = if round == 0 { Pull::Left } else { Pull::Both };
        for layer in back_and_forth(round, layer_count) {
            settle(&mut members, &layers[layer], pull);
        }
    }
    for _ in 0..STRAIGHTENINGS {
        for chain in &chains {
            straighten(&mut members, &layers, chain.members.clone());
        }
    }

    let columns = columns(&members, &layers);
    let centre = |member: &Member| {
        let column = &columns[member.layer];
        [(column.start + column.end) / 2.0, member.y]
    };
    let mut routes = Vec::new();
    for (edge, chain) in edges.iter().zip(chains) {
        let mut waypoints = Vec::new();
        for member in &members[chain.members] {
            let column = &columns[member.layer];
            waypoints.extend([[column.start, member.y], [column.end, member.y]]);
        }
        if members[edge.from].layer > members[edge.to].layer {
            waypoints.reverse();
        }
        routes.push(Route { waypoints, label: centre(&members[chain.labelled]) });
    }
    Layout { nodes: members[..nodes.len()].iter().map(centre).collect(), routes }
}

/// Returns the layers from the left in an even pass, and from the right in an odd one.
fn back_and_forth(pass: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |step| if pass.is_multiple_of(2) { step } else { count - 1 - step })
}

/// Ranks each node after all its neighbours that precede it in reverse post-order. That order is
/// topological but for the edges that close cycles.
fn ranks(count: usize, edges: &[Edge]) -> Vec<usize> {
    let successors = Groups::collect(count, edges.iter().map(|edge| (edge.from, edge.to)));
    let both_ways = edges.iter().flat_map(|edge| [(edge.from, edge.to), (edge.to, edge.from)]);
    let neighbors = Groups::collect(count, both_ways);
    let (order, _) = post_order(count, 0..count, |node| successors[node].iter().copied());

    let mut ranks: Vec<Option<usize>> = vec![None; count];
    for node in order.into_iter().rev() {
        let highest = neighbors[node].iter().filter_map(|&other| ranks[other]).max();
        ranks[node] = Some(highest.map_or(0, |rank| rank + 1));
    }
    ranks.into_iter().flatten().collect()
}

/// Adds a member for each layer that an edge crosses.
fn add_chain(members: &mut Vec<Member>, edge: &Edge) -> Chain {
    let mut ends = [edge.from, edge.to];
    ends.sort_by_key(|&end| members[end].layer);
    let [left, right] = ends;
    let crossed = members[left].layer + 1..members[right].layer;
    debug_assert!(!crossed.is_empty(), "neighbours have different ranks");

    // The label goes near the middle, in an odd layer, where there are no nodes.
    let mut label_layer = crossed.start.midpoint(crossed.end) | 1;
    if label_layer >= crossed.end {
        label_layer -= 2;
    }

    let first = members.len();
    for layer in crossed.clone() {
        let extent = if layer == label_layer { edge.label } else { Extent::default() };
        members.push(Member::new(layer, extent));
    }
    let own = first..members.len();
    let mut previous = left;
    for next in own.clone().chain([right]) {
        members[previous].right.push(next);
        members[next].left.push(previous);
        previous = next;
    }
    Chain { members: own, labelled: first + label_layer - crossed.start }
}

/// Sorts each layer by the mean place of its members' neighbours in the layer just sorted, which
/// tends to leave few crossings.
fn order_layers(members: &mut [Member], layers: &mut Groups<usize>) {
    for sweep in 0..SWEEPS {
        let pull = if sweep.is_multiple_of(2) { Pull::Left } else { Pull::Right };
        for layer in back_and_forth(sweep, layers.len()) {
            let wish = |member: usize| mean_height(members, member, pull);
            layers[layer].sort_by(|&one, &other| wish(one).total_cmp(&wish(other)));
            for (place, &member) in layers[layer].iter().enumerate() {
                members[member].y = place as f64;
            }
        }
    }
}

/// Returns the mean height of the neighbours that pull a member, or its own if there are none.
fn mean_height(members: &[Member], member: usize, pull: Pull) -> f64 {
    let own = &members[member];
    let left: &[usize] = if matches!(pull, Pull::Right) { &[] } else { &own.left };
    let right: &[usize] = if matches!(pull, Pull::Left) { &[] } else { &own.right };
    let count = left.len() + right.len();
    if count == 0 {
        return own.y;
    }
    left.iter().chain(right).map(|&other| members[other].y).sum::<f64>() / count as f64
}

/// Adjacent members of a layer that move as one.
struct Pool {
    /// The sum of the shifts that they wish for.
    sum: f64,
    /// The number of members.
    count: usize,
}

impl Pool {
    /// Returns the shift that is nearest to all their wishes.
    fn shift(&self) -> f64 {
        self.sum / self.count as f64
    }
}

/// Moves the members of a layer as near to their neighbours as they can be without overlapping.
///
/// The members are stacked tightly, and then shifted. They stay apart as long as no shift is less
/// than the one above it, so the best shifts are found by pooling adjacent violators.
fn settle(members: &mut [Member], layer: &[usize], pull: Pull) {
    let mut stacked = Vec::new();
    let mut pools: Vec<Pool> = Vec::new();
    let mut bottom = 0.0;
    for &member in layer {
        let Extent { above, below, .. } = members[member].extent;
        stacked.push(bottom + above);
        let mut pool = Pool { sum: mean_height(members, member, pull) - bottom - above, count: 1 };
        while let Some(upper) = pools.pop_if(|upper| upper.shift() > pool.shift()) {
            pool.sum += upper.sum;
            pool.count += upper.count;
        }
        pools.push(pool);
        bottom += above + below + SPACING;
    }

    let shifts = pools.iter().flat_map(|pool| std::iter::repeat_n(pool.shift(), pool.count));
    for ((&member, y), shift) in layer.iter().zip(stacked).zip(shifts) {
        members[member].y = y + shift;
    }
}

/// Brings an edge's waypoints to one height, or as near to it as each one's neighbours in its layer
/// allow.
fn straighten(members: &mut [Member], layers: &Groups<usize>, chain: Range<usize>) {
    let waypoints = &members[chain.clone()];
    let rooms: Vec<Range<f64>> =
        waypoints.iter().map(|own| room(members, &layers[own.layer], own)).collect();
    // Rounding can make a room slightly inverted, which `clamp` would not take.
    let nearest_in = |room: &Range<f64>, y: f64| y.max(room.start).min(room.end);

    let mut level = waypoints.iter().map(|own| own.y).sum::<f64>() / waypoints.len() as f64;
    for room in &rooms {
        level = nearest_in(room, level);
    }
    for (waypoint, room) in members[chain].iter_mut().zip(&rooms) {
        waypoint.y = nearest_in(room, level);
    }
}

/// Returns the heights to which a member can move without touching the others of its layer.
fn room(members: &[Member], layer: &[usize], own: &Member) -> Range<f64> {
    let place = layer.partition_point(|&other| members[other].y < own.y);
    let mut room = f64::NEG_INFINITY..f64::INFINITY;
    if place > 0 {
        let upper = &members[layer[place - 1]];
        room.start = upper.y + upper.extent.below + SPACING + own.extent.above;
    }
    if let Some(&lower) = layer.get(place + 1) {
        let lower = &members[lower];
        room.end = lower.y - lower.extent.above - SPACING - own.extent.below;
    }
    room
}

/// Returns the left and the right side of each layer. Steep edges get a wider gap to bend in.
fn columns(members: &[Member], layers: &Groups<usize>) -> Vec<Range<f64>> {
    let mut columns = Vec::new();
    let mut right = 0.0;
    for layer in layers.iter() {
        let mut rise = 0.0_f64;
        let mut width = 0.0_f64;
        for &member in layer {
            let member = &members[member];
            width = width.max(member.extent.width);
            for &neighbor in &member.left {
                rise = rise.max((member.y - members[neighbor].y).abs());
            }
        }
        let left = right + 20.0 + 0.3 * rise;
        right = left + width;
        columns.push(left..right);
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_and_labels_never_overlap() {
        let extent = Extent { width: 30.0, above: 15.0, below: 15.0 };
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut edges = Vec::new();
            for _ in 0..12 {
                let from = random.usize(0..7);
                edges.push(Edge { from, to: (from + random.usize(1..7)) % 7, label: extent });
            }
            let layout = lay_out(&[extent; 7], &edges);

            let mut points = layout.nodes;
            points.extend(layout.routes.iter().map(|route| route.label));
            for (at, [x, y]) in points.iter().enumerate() {
                for [other_x, other_y] in &points[..at] {
                    let distance = (x - other_x).abs().max((y - other_y).abs());
                    assert!(distance >= 30.0, "seed {seed}");
                }
            }
        }
    }
}
