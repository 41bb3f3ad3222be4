//! A source, a destination and a clock, and the random things that happen to them.

use std::collections::BTreeSet;

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use fastrand::Rng;

use super::expected::{Expected, Window};
use super::query::{Order, PAST_DAYS, Query, Row, Source};
use crate::project::{Project, Run};
use crate::spark::{copy_to_cluster, create_like};
use crate::support::{Database, Engine};

const CUSTOMERS: usize = 4;
const STATUSES: [&str; 3] = ["open", "OPEN", "held"];
const NAMED: &str = "CREATE VIEW named AS SELECT o.id, o.placed, o.modified, o.amount, c.name \
                     FROM orders AS o LEFT JOIN customers AS c ON c.id = o.customer";

pub struct World {
    project: Project,
    query: Query,
    /// Whether the query reads a copy of the source that is beside its destination.
    is_in_cluster: bool,
    random: Rng,
    now: NaiveDateTime,
    source: Source,
    next_id: i64,
    last_stamp: Option<NaiveDateTime>,
    /// The day of the last run.
    loaded: Option<NaiveDate>,
    held: Vec<Row>,
    damaged: BTreeSet<NaiveDate>,
    /// The ids to which a row of another table refers.
    referred: Option<BTreeSet<String>>,
}

fn constant(moment: Option<NaiveDateTime>) -> String {
    moment.map_or("NULL".to_owned(), |moment| format!("'{moment}'"))
}

impl World {
    pub fn new(target: Engine, query: Query, detect: Option<&str>, seed: u64) -> World {
        let source = Database::new(target.source());
        let is_shared = query == Query::InEngine && target == source.engine;
        let target = if is_shared { Database::open(target, &source.url) } else { Database::new(target) };
        let project = Project::of(source, target);
        let (id, number) = (if query == Query::Keyless { "bigint" } else { "bigint primary key" }, "bigint not null");
        let (moment, text) = ("timestamp", "varchar(20)");
        let columns = [
            ("id", id),
            ("placed", moment),
            ("modified", moment),
            ("customer", number),
            ("amount", number),
            ("status", text),
        ];
        project.source.create_table("orders", &columns);
        project.source.create_table("customers", &[("id", "bigint primary key"), ("name", text)]);
        project.source.insert("customers", &(0..CUSTOMERS).map(|id| format!("{id}, 'new'")).collect::<Vec<_>>());
        project.source.execute(NAMED);
        project.settings(&query.settings(detect));
        let mut world = World {
            project,
            query,
            is_in_cluster: false,
            random: Rng::with_seed(seed),
            now: "2023-12-20T08:00:00".parse().unwrap(),
            source: Source { names: vec!["new".to_owned(); CUSTOMERS], ..Source::default() },
            next_id: 0,
            last_stamp: None,
            loaded: None,
            held: Vec::new(),
            damaged: BTreeSet::new(),
            referred: None,
        };
        world.edit_query();
        let orders = if world.random.u8(0..4) == 0 { 250 } else { 30 };
        (0..orders).for_each(|_| world.insert());
        world
    }

    /// From here on the destination's cluster is the source too.
    pub fn move_to_cluster(&mut self) {
        let target = &self.project.target;
        ["orders", "customers"].iter().for_each(|table| create_like(&self.project, table));
        target.execute(NAMED);
        self.project.settings_at(&self.query.settings(None), &target.url, &target.url);
        self.is_in_cluster = true;
    }

    /// Mostly in the window, but also before it, after it or null, and often on an edge.
    fn some_moment(&mut self) -> Option<NaiveDateTime> {
        let days = if self.random.u8(0..8) == 0 { self.random.i64(-60..40) } else { self.random.i64(-20..=1) };
        let second = [0, 86_399, self.random.i64(0..86_400)][self.random.usize(0..3)];
        let moment = NaiveDateTime::from(self.now.date() + TimeDelta::days(days)) + TimeDelta::seconds(second);
        (self.random.u8(0..12) > 0).then_some(moment)
    }

    /// A late commit's stamp is older than those that are already there. A change column must be new in each write,
    /// but a watermark may also tie, be null, or be mistyped into the future.
    fn stamp(&mut self) -> Option<NaiveDateTime> {
        self.now += TimeDelta::seconds(1);
        let stamp = match (self.random.u8(0..20), self.query.has_buckets()) {
            (0..5, true) => Some(self.now - TimeDelta::days(3650)),
            (0..5, false) => Some(self.now - TimeDelta::minutes(self.random.i64(0..23 * 60))),
            (5..10, false) => self.last_stamp,
            (10..12, false) => None,
            (12, false) => Some(self.now + TimeDelta::days(3650)),
            _ => Some(self.now),
        };
        self.last_stamp = stamp;
        stamp
    }

    fn store(&mut self, id: i64, order: Order) {
        let Order { placed, modified, customer, amount, status } = &order;
        let row = format!("{id}, {}, {}, {customer}, {amount}, '{status}'", constant(*placed), constant(*modified));
        self.project.source.execute(&format!(
            "DELETE FROM orders WHERE id = {id}; INSERT INTO orders (id, placed, modified, customer, amount, status) VALUES ({row})"
        ));
        self.source.orders.insert(id, order);
    }

    fn some_order(&mut self) -> Order {
        let (placed, modified) = (self.some_moment(), self.stamp());
        let (customer, amount) = (self.random.usize(0..=CUSTOMERS), self.random.i64(0..60));
        Order { placed, modified, customer, amount, status: STATUSES[self.random.usize(0..STATUSES.len())] }
    }

    /// One of the newest orders, or now and then any.
    fn some_id(&mut self) -> Option<i64> {
        let among = if self.random.bool() { 8 } else { usize::MAX };
        self.random.choice(self.source.orders.keys().rev().take(among).copied())
    }

    fn insert(&mut self) {
        self.next_id += 1;
        let order = self.some_order();
        self.store(self.next_id, order);
    }

    fn update(&mut self, moves: bool, changes: bool) {
        let Some(id) = self.some_id() else { return };
        let (old, new) = (self.source.orders[&id].clone(), self.some_order());
        let (placed, modified) = (if moves { new.placed } else { old.placed }, new.modified);
        self.store(id, Order { placed, modified, ..if changes { new } else { old } });
    }

    fn delete(&mut self) {
        let Some(id) = self.some_id() else { return };
        self.project.source.execute(&format!("DELETE FROM orders WHERE id = {id}"));
        self.source.orders.remove(&id);
    }

    fn rename_customer(&mut self) {
        let (id, name) = (self.random.usize(0..CUSTOMERS), format!("name {}", self.random.u16(..)));
        self.project.source.execute(&format!("UPDATE customers SET name = '{name}' WHERE id = {id}"));
        self.source.names[id] = name;
    }

    /// A watermark does not reach back to the rows that a looser filter lets in.
    fn edit_query(&mut self) {
        if !matches!(self.query, Query::Append | Query::Merge) {
            self.source.least = self.random.i64(0..12);
        }
        self.query.write(&self.project, self.source.least);
    }

    fn add_column(&mut self) {
        if self.query == Query::Referenced
            && matches!(self.project.target.engine, Engine::Sqlite | Engine::Postgres | Engine::Delta)
        {
            self.project.source.execute(&format!("ALTER TABLE orders ADD more{} bigint", self.random.u32(..)));
        }
    }

    /// Deletes a row of the destination or, in Delta, a file.
    fn damage(&mut self) {
        let Some(last) = self.loaded.filter(|_| self.query.has_buckets() && self.query != Query::Staged) else {
            return;
        };
        let Some(row) = self.random.choice(&self.held).cloned() else { return };
        if matches!(self.query, Query::Policy | Query::Distinct) {
            return;
        }
        let mut cells = row.cells.split('|');
        let test = match self.query {
            Query::Grouped => format!("customer = {} AND amount = {}", cells.nth(1).unwrap(), cells.next().unwrap()),
            _ => format!("id = {}", row.key),
        };
        self.project.delete_by_hand("loaded", &test, self.random.usize(..));
        let mut left = self.found();
        let mut is_left =
            |row: &Row| left.iter().position(|cells| *cells == row.cells).map(|at| left.swap_remove(at)).is_some();
        let gone: Vec<Row> = self.held.extract_if(.., |row| !is_left(row)).collect();
        let buckets = gone.iter().filter_map(|row| row.day).map(|day| self.query.bucket_start(day));
        self.damaged.extend(buckets.filter(|start| *start <= last));
    }

    fn found(&self) -> Vec<String> {
        self.project.loaded("loaded", self.query.columns())
    }

    fn run(&self, more: &[&str]) -> Run {
        if self.is_in_cluster {
            ["orders", "customers"].iter().for_each(|table| copy_to_cluster(&self.project, table));
        }
        self.project.refresh_at(&self.now.format("%FT%T").to_string(), more)
    }

    fn window(&self) -> Window<'_> {
        let today = self.now.date();
        let from = self.loaded.into_iter().fold(today - TimeDelta::days(PAST_DAYS), NaiveDate::min);
        Window { query: self.query, from, today, damaged: &self.damaged }
    }

    /// Empties the source for one run, which must fail if the destination would lose many rows.
    fn outage(&mut self) -> Result<(), String> {
        let covered = self.held.iter().filter(|row| !self.query.has_buckets() || self.window().covers(row)).count();
        if covered < 100 || matches!(self.query, Query::Append | Query::Merge) {
            return Ok(());
        }
        let before = self.found();
        self.project.source.execute("DELETE FROM orders");
        let run = self.run(&[]);
        std::mem::take(&mut self.source.orders).into_iter().for_each(|(id, order)| self.store(id, order));
        let is_refused = run.code == Some(1) && run.stdout.contains("--allow-shrink") && self.found() == before;
        if is_refused { Ok(()) } else { Err(format!("an emptied source was loaded: {run:?}")) }
    }

    /// Refreshes, and says how the destination is not as it must be.
    pub fn refresh(&mut self) -> Result<(), String> {
        let run = self.run(&[]);
        if run.code != Some(0) {
            return Err(format!("at {}: {}", self.now, run.stderr));
        }
        let (result, window) = (self.query.result(&self.source), self.window());
        let expected = match self.query.has_buckets() {
            true => window.expected(&self.held, &result),
            false => Expected::of_whole(self.query, &self.held, &result),
        };
        self.loaded = Some(window.today);
        self.held = expected.accept(self.found()).map_err(|difference| format!("at {}: {difference}", self.now))?;
        self.damaged.clear();
        self.check_references()
    }

    /// The rows of another table go only with those to which they refer.
    fn check_references(&mut self) -> Result<(), String> {
        let target = &self.project.target;
        if self.query != Query::Referenced || matches!(target.engine, Engine::Delta | Engine::Spark) {
            return Ok(());
        }
        let ids: BTreeSet<String> = self.held.iter().map(|row| row.key.clone()).collect();
        let Some(referred) = &mut self.referred else {
            target.execute("CREATE UNIQUE INDEX loaded_id ON loaded (id)");
            target.execute("CREATE TABLE notes (id bigint, FOREIGN KEY (id) REFERENCES loaded (id) ON DELETE CASCADE)");
            target.execute("INSERT INTO notes SELECT id FROM loaded");
            self.referred = Some(ids);
            return Ok(());
        };
        referred.retain(|id| ids.contains(id));
        let notes: BTreeSet<String> = target.rows("SELECT id FROM notes").into_iter().collect();
        if notes == *referred { Ok(()) } else { Err(format!("the notes are {notes:?}, and not {referred:?}")) }
    }

    pub fn step(&mut self) -> Result<(), String> {
        match self.random.u8(0..100) {
            0..18 => self.insert(),
            18..31 => self.update(false, true),
            31..41 => self.update(true, false),
            41..51 => self.update(true, true),
            51..60 => self.delete(),
            60..64 => self.rename_customer(),
            64..72 => self.now += TimeDelta::minutes(self.random.i64(1..3000)),
            72 => self.now += TimeDelta::days(self.random.i64(13..45)),
            73 | 74 => self.edit_query(),
            75..80 => self.damage(),
            80 | 81 => self.outage()?,
            82 | 83 => self.add_column(),
            _ => self.refresh()?,
        }
        Ok(())
    }
}
