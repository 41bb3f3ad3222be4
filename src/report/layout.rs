//! Puts a graph's nodes in layers, and orders each layer so that few edges cross.
//!
//! The page shows changing parts of the graph, with cards that open and close, so it keeps this order and spaces them.

use rust_sugiyama::configure::{Config, RankingType};

use crate::value::guard;

/// An edge costs a node in each layer that it crosses, so longer ones have no say in the order.
const LONGEST_EDGE: usize = 4;
/// Swapping neighbours removes further crossings, and takes quadratic time.
const MOST_NODES_SWAPPED: usize = 100;

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub layer: usize,
    /// Comparable across layers, and lower for what is nearer the top.
    pub height: f64,
}

/// The length of the longest path to `node`. An edge that closes a cycle does not count.
fn depth(node: usize, inputs: &[Vec<usize>], known: &mut [Option<Option<usize>>]) -> Option<usize> {
    if let Some(depth) = known[node] {
        return depth;
    }
    known[node] = Some(None);
    let deepest = inputs[node].iter().filter_map(|input| guard::grow(|| depth(*input, inputs, known))).max();
    *known[node].insert(Some(deepest.map_or(0, |deepest| deepest + 1)))
}

/// A position for each of `count` nodes. The edges are distinct.
pub fn layout(count: usize, edges: &[(usize, usize)]) -> Vec<Position> {
    let (mut inputs, mut known) = (vec![Vec::new(); count], vec![None; count]);
    edges.iter().for_each(|(from, to)| inputs[*to].push(*from));
    let at_depth = |node| Position { layer: depth(node, &inputs, &mut known).unwrap_or(0), height: 0.0 };
    let mut positions: Vec<Position> = (0..count).map(at_depth).collect();

    let length = |from: usize, to: usize| positions[to].layer.saturating_sub(positions[from].layer);
    let short = edges.iter().filter(|(from, to)| (1..=LONGEST_EDGE).contains(&length(*from, *to)));
    let edges: Vec<(u32, u32)> = short.map(|(from, to)| (*from as u32, *to as u32)).collect();
    let nodes: Vec<(u32, (f64, f64))> = (0..count as u32).map(|node| (node, (10.0, 10.0))).collect();
    let config = Config { ranking_type: RankingType::Up, transpose: count <= MOST_NODES_SWAPPED, ..Config::default() };
    let mut parts = rust_sugiyama::from_vertices_and_edges(&nodes, &edges, &config);
    parts.sort_by_key(|(nodes, ..)| std::cmp::Reverse(nodes.len()));
    let mut top = 0.0;
    for (nodes, ..) in parts {
        nodes.iter().for_each(|(node, (height, _))| positions[*node].height = top + height);
        top += nodes.iter().map(|(_, (height, _))| *height).fold(0.0, f64::max) + config.vertex_spacing;
    }
    positions
}
