//! The test that a date is in one of many ranges.

/// Planners prefer short statements.
pub const RANGES_IN_A_STATEMENT: usize = 256;
const BRANCHES: usize = 4;

/// The alternatives of a test for sorted `ranges`. They form a search tree, since a database without an index would
/// compare each row with every range of a flat list.
///
/// `between` tests for all from the start of one range to the end of another. `refined` joins such a test with the
/// alternatives within it.
pub fn search_tree<R, T>(ranges: &[R], between: &impl Fn(&R, &R) -> T, refined: &impl Fn(T, Vec<T>) -> T) -> Vec<T> {
    let branch = |part: &[R]| match part {
        [first, .., last] => Some(refined(between(first, last), search_tree(part, between, refined))),
        _ => part.first().map(|only| between(only, only)),
    };
    ranges.chunks(ranges.len().div_ceil(BRANCHES).max(1)).filter_map(branch).collect()
}
