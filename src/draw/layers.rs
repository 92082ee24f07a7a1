//! A graph laid out from left to right, after Sugiyama, Tagawa and Toda.
//!
//! Nodes take the even layers, by their longest path once edges that close cycles are turned round.
//! An edge has a waypoint in each layer that it crosses, and one of those makes room for its label.
//! Sweeps by barycentre order each layer, and isotonic regression then moves its members as near to
//! their neighbours as their sizes allow.

use super::svg::Point;
use crate::base::{Groups, post_order};

const SWEEPS: usize = 9;
const RELAXATIONS: usize = 60;
const SPACING: f64 = 14.0;

/// The room that something takes around its point.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub width: f64,
    pub above: f64,
    pub below: f64,
}

pub struct Layout {
    pub nodes: Vec<Point>,
    pub routes: Vec<Route>,
}

pub struct Route {
    /// From the edge's source to its target, where it enters and leaves each layer between. It is
    /// level inside one.
    pub waypoints: Vec<[Point; 2]>,
    pub label: Point,
}

struct Member {
    layer: usize,
    extent: Extent,
    /// In the layer before, and in the one after.
    neighbors: [Vec<usize>; 2],
    y: f64,
}

/// No edge is a loop. Earlier nodes tend to be further left.
pub fn lay_out(nodes: &[Extent], edges: &[(usize, usize, Extent)]) -> Layout {
    let mut members: Vec<Member> = ranks(nodes.len(), edges)
        .into_iter()
        .zip(nodes)
        .map(|(rank, &extent)| Member::new(2 * rank, extent))
        .collect();
    let chains: Vec<(Vec<usize>, usize)> =
        edges.iter().map(|&edge| add_chain(&mut members, edge)).collect();
    let count = members.iter().map(|member| member.layer + 1).max().unwrap_or(0);
    let mut layers =
        Groups::collect(count, members.iter().enumerate().map(|(at, member)| (member.layer, at)));
    for sweep in 0..SWEEPS {
        for layer in (0..count).map(|step| if sweep % 2 == 0 { step } else { count - 1 - step }) {
            layers[layer].sort_by(|&a, &b| {
                mean_height(&members, a, &[sweep % 2]).total_cmp(&mean_height(
                    &members,
                    b,
                    &[sweep % 2],
                ))
            });
            layers[layer]
                .iter()
                .zip(0..)
                .for_each(|(&member, place)| members[member].y = f64::from(place));
        }
    }
    for round in 0..RELAXATIONS {
        let sides: &[usize] = if round == 0 { &[0] } else { &[0, 1] };
        (0..count).for_each(|step| {
            settle(
                &mut members,
                &layers[if round % 2 == 0 { step } else { count - 1 - step }],
                sides,
            )
        });
    }
    for (chain, _) in chains.iter().cycle().take(3 * chains.len()) {
        straighten(&mut members, &layers, chain);
    }
    // Steep edges get a wider gap to bend in.
    let (mut spans, mut right) = (Vec::new(), 0.0);
    for layer in layers.iter().map(|layer| layer.iter().map(|&at| &members[at])) {
        let rises = layer.clone().flat_map(|member| {
            member.neighbors[0].iter().map(|&other| (member.y - members[other].y).abs())
        });
        let left = right + 20.0 + 0.3 * rises.fold(0.0, f64::max);
        right = left + layer.map(|member| member.extent.width).fold(0.0, f64::max);
        spans.push([left, right]);
    }
    let centre = |member: &Member| [spans[member.layer].iter().sum::<f64>() / 2.0, member.y];
    let route =
        |(&(from, to, _), (chain, label)): (&(usize, usize, Extent), (Vec<usize>, usize))| {
            let mut waypoints: Vec<[Point; 2]> = chain
                .iter()
                .map(|&at| spans[members[at].layer].map(|x| [x, members[at].y]))
                .collect();
            if members[from].layer > members[to].layer {
                waypoints.as_flattened_mut().reverse();
            }
            Route { waypoints, label: centre(&members[label]) }
        };
    Layout {
        nodes: members[..nodes.len()].iter().map(centre).collect(),
        routes: edges.iter().zip(chains).map(route).collect(),
    }
}

impl Member {
    fn new(layer: usize, extent: Extent) -> Self {
        Self { layer, extent, neighbors: Default::default(), y: 0.0 }
    }
}

fn ranks(count: usize, edges: &[(usize, usize, Extent)]) -> Vec<usize> {
    let successors = Groups::collect(count, edges.iter().map(|&(from, to, _)| (from, to)));
    let neighbors =
        Groups::collect(count, edges.iter().flat_map(|&(from, to, _)| [(from, to), (to, from)]));
    let mut ranks = vec![None; count];
    for node in
        post_order(count, 0..count, |node| successors[node].iter().copied()).0.into_iter().rev()
    {
        ranks[node] = Some(
            neighbors[node]
                .iter()
                .filter_map(|&other| ranks[other])
                .map(|rank: usize| rank + 1)
                .max()
                .unwrap_or(0),
        );
    }
    ranks.into_iter().flatten().collect()
}

/// An edge's waypoints from the left, and the one with its label.
fn add_chain(
    members: &mut Vec<Member>,
    (from, to, label): (usize, usize, Extent),
) -> (Vec<usize>, usize) {
    let (left, right) =
        if members[from].layer < members[to].layer { (from, to) } else { (to, from) };
    let (first, layers) = (members.len(), members[left].layer + 1..members[right].layer);
    let labelled = layers.start.midpoint(layers.end) | 1;
    let labelled = if labelled < layers.end { labelled } else { labelled - 2 };
    members.extend(layers.clone().map(|layer| {
        Member::new(layer, if layer == labelled { label } else { Extent::default() })
    }));
    let chain: Vec<usize> = (first..members.len()).collect();
    for pair in [&[left], &chain[..], &[right]].concat().windows(2) {
        members[pair[0]].neighbors[1].push(pair[1]);
        members[pair[1]].neighbors[0].push(pair[0]);
    }
    (chain, first + labelled - layers.start)
}

/// Of a member's neighbours on some sides, or its own if there are none.
fn mean_height(members: &[Member], member: usize, sides: &[usize]) -> f64 {
    let neighbors = sides.iter().flat_map(|&side| &members[member].neighbors[side]);
    match neighbors.clone().count() {
        0 => members[member].y,
        count => neighbors.map(|&other| members[other].y).sum::<f64>() / count as f64,
    }
}

/// Pools adjacent violators: members that want the same room move as one, to the mean of their
/// wishes.
fn settle(members: &mut [Member], layer: &[usize], sides: &[usize]) {
    let (mut offsets, mut pools, mut bottom) = (Vec::new(), Vec::<(f64, usize)>::new(), 0.0);
    for &member in layer {
        let Extent { above, below, .. } = members[member].extent;
        offsets.push(bottom + above);
        let mut pool = (mean_height(members, member, sides) - bottom - above, 1);
        while let Some((sum, count)) =
            pools.pop_if(|(sum, count)| *sum / *count as f64 > pool.0 / pool.1 as f64)
        {
            pool = (pool.0 + sum, pool.1 + count);
        }
        pools.push(pool);
        bottom += above + below + SPACING;
    }
    let shifts =
        pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    layer
        .iter()
        .zip(offsets)
        .zip(shifts)
        .for_each(|((&member, offset), shift)| members[member].y = offset + shift);
}

/// Brings an edge's waypoints to one height, or as near to it as each one's neighbours in its layer
/// allow.
fn straighten(members: &mut [Member], layers: &Groups<usize>, chain: &[usize]) {
    let room = |&at: &usize| {
        let (own, layer) = (&members[at], &layers[members[at].layer]);
        let (before, after) =
            layer.split_at(layer.partition_point(|&other| members[other].y < own.y));
        let top = before.last().map_or(f64::NEG_INFINITY, |&other| {
            members[other].y + members[other].extent.below + SPACING + own.extent.above
        });
        let bottom = after.get(1).map_or(f64::INFINITY, |&other| {
            members[other].y - members[other].extent.above - SPACING - own.extent.below
        });
        (top, bottom)
    };
    let rooms: Vec<(f64, f64)> = chain.iter().map(room).collect();
    let mean = chain.iter().map(|&at| members[at].y).sum::<f64>() / chain.len() as f64;
    let level = rooms.iter().fold(mean, |level, &(top, bottom)| level.max(top).min(bottom));
    chain
        .iter()
        .zip(rooms)
        .for_each(|(&at, (top, bottom))| members[at].y = level.max(top).min(bottom));
}
