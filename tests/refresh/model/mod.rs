//! Random changes to a source and to a destination, with a refresh after some of them. What the destination must then
//! hold is worked out here, without pqfold and without SQL.
//!
//! Each episode takes the next kind of query and a new pair of databases. `PQFOLD_TEST_MODEL_STEPS` and
//! `PQFOLD_TEST_MODEL_SEED` make it run longer, and differently.

mod expected;
mod query;
mod world;

use query::{QUERIES, Query};
use world::World;

use crate::support::Engine;

const LONGEST_EPISODE: u64 = 250;

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

fn episode(mut world: World, steps: u64) -> Result<(), String> {
    (0..steps).try_for_each(|_| world.step()).and_then(|()| world.refresh())
}

fn episodes(target: Engine, prepare: fn(&mut World)) {
    let (seed, steps) =
        (number("PQFOLD_TEST_MODEL_SEED", 1), number("PQFOLD_TEST_MODEL_STEPS", 40 * QUERIES.len() as u64));
    let length = (steps / QUERIES.len() as u64).clamp(1, LONGEST_EPISODE);
    for (turn, query) in (0..steps.div_ceil(length)).zip(QUERIES.into_iter().cycle()) {
        let seed = seed * 1_000_000 + turn;
        let mut world = World::new(target, query, None, seed);
        prepare(&mut world);
        episode(world, length).unwrap_or_else(|difference| panic!("{query:?} with seed {seed}: {difference}"));
    }
}

#[test_on::each_destination]
fn the_destination_holds_what_it_must(target: Engine) {
    episodes(target, |_| {});
}

#[test_on::only(Spark)]
fn a_cluster_that_loads_itself_holds_what_it_must(target: Engine) {
    episodes(target, World::move_to_cluster);
}

#[test]
fn the_maximum_alone_drifts() {
    assert!(episode(World::new(Engine::Sqlite, Query::Stamped, Some("max"), 1), LONGEST_EPISODE).is_err());
}
