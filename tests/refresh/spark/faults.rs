//! A run that is killed, held up or cut off between two of its statements.

use std::net::ToSocketAddrs;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use super::{change, daily, leftovers, orders_on_cluster};
use crate::database::delta::DeltaTable;
use crate::database::{Database, Engine};
use crate::project::*;
use crate::proxy::{Action, relay};

/// The URL of a proxy for a cluster.
pub fn through(cluster: &Database, decide: impl FnMut(&str) -> Action + Send + 'static) -> String {
    let server = cluster.url.split('/').nth(2).unwrap();
    let port = relay(server.to_socket_addrs().unwrap().collect(), decide);
    cluster.url.replacen(server, &format!("127.0.0.1:{port}"), 1)
}

#[derive(Clone, Copy)]
struct Case {
    settings: fn() -> String,
    /// Whether the source is on the cluster.
    is_inside: bool,
}

const APPEND: Case =
    Case { settings: || destination("Loaded", "method = 'append'\nwatermark = 'modified'"), is_inside: true };
const BLIND_APPEND: Case = Case { settings: || destination("Loaded", "method = 'append'"), is_inside: false };

/// A run whose connection stands still before one of its requests.
struct Held {
    child: Child,
    release: Sender<Action>,
}

impl Case {
    fn connect(self, project: &Project, cluster: &str) {
        project.settings_at(&(self.settings)(), if self.is_inside { cluster } else { &project.source.url }, cluster);
    }

    fn project(self) -> Project {
        let project = Project::from(Engine::Spark);
        orders_on_cluster(&project);
        self.connect(&project, &project.target.url);
        project
    }

    /// `None` if the run has ended without such a request. Later runs reach the cluster directly.
    fn hold(self, project: &Project, mut is_due: impl FnMut(&str) -> bool + Send + 'static) -> Option<Held> {
        let ((tell, reached), (release, released), mut is_over) = (channel(), channel(), false);
        let proxy = through(&project.target, move |sent| {
            if is_over || !is_due(sent) {
                return Action::Pass;
            }
            is_over = true;
            tell.send(()).unwrap();
            released.recv().unwrap_or(Action::Cut)
        });
        self.connect(project, &proxy);
        let mut command = project.command(&["refresh", "--now", NOW]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut has_ended = false;
        while !has_ended && reached.recv_timeout(Duration::from_millis(100)).is_err() {
            has_ended = child.try_wait().unwrap().is_some();
        }
        self.connect(project, &project.target.url);
        if has_ended {
            Run::from(child.wait_with_output().unwrap()).ok();
            return None;
        }
        Some(Held { child, release })
    }
}

impl Held {
    /// `action` says what becomes of the request.
    fn kill(mut self, action: Action) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        self.release.send(action).unwrap();
    }

    fn resume(self, action: Action) -> Run {
        self.release.send(action).unwrap();
        self.child.wait_with_output().unwrap().into()
    }
}

/// The statement that changes the rows.
fn is_load(sent: &str) -> bool {
    sent.contains("overtaken by the load")
}

/// The request after `writes` others that change something on the cluster. A renewed lease does not count.
fn after(mut writes: usize) -> impl FnMut(&str) -> bool {
    let mut has_claimed = false;
    move |sent| {
        let is_renewal = sent.contains("'claim'") && std::mem::replace(&mut has_claimed, true);
        let is_renewal = is_renewal && sent.matches("INSERT ").count() == 1 && !sent.contains("CREATE ");
        let is_write =
            ["INSERT ", "CREATE ", "MERGE ", "DROP ", "ALTER ", "DELETE "].iter().any(|it| sent.contains(it));
        let is_upload = sent.contains("_view") && !sent.contains("SELECT");
        if is_renewal || !(is_write || is_upload) {
            return false;
        }
        writes.checked_sub(1).map(|left| writes = left).is_none()
    }
}

fn rows(project: &Project) -> Vec<String> {
    if project.target.columns("loaded").is_empty() { Vec::new() } else { project.loaded("loaded", ORDER_COLUMNS) }
}

/// Kills the run that follows `prepare` before each write in turn. `then` goes on from there, and must bring about the
/// same rows whether the load has landed or not.
fn kill_before_each_write(case: Case, prepare: fn(&Project), then: fn(&Project), ids: &[&str]) {
    const MOST_WRITES: usize = 7;
    let round = |writes| {
        let project = &case.project();
        prepare(project);
        let old = rows(project);
        let mut is_next = after(if writes < MOST_WRITES { writes } else { MOST_WRITES + 1 });
        // The last round is that of a run which ends.
        let is_due = move |sent: &str| is_next(sent) || writes == MOST_WRITES - 1 && sent.contains("'landed'");
        let was_killed = case.hold(project, is_due).map(|held| held.kill(Action::Cut)).is_some();
        let found = rows(project);
        then(project);
        assert_eq!(project.loaded("loaded", "id"), ids, "after {writes} writes");
        let expected = project.source.rows(&format!("SELECT {ORDER_COLUMNS} FROM orders"));
        assert!(rows(project).iter().all(|row| expected.contains(row)), "after {writes} writes: {:?}", rows(project));
        assert_eq!(project.refresh().ok().query("Loaded")["rows_written"], 0);
        assert_eq!(leftovers(project), [""; 0], "after {writes} writes");
        (was_killed, old, found)
    };
    // Each waits for a lease to run out.
    let rounds: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..=MOST_WRITES).map(|writes| scope.spawn(move || round(writes))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (was_killed, old, new) = &rounds[MOST_WRITES];
    assert!(!was_killed && old != new);
    assert!(rounds.iter().all(|(.., found)| found == old || found == new), "{rounds:?}");
    assert!(
        [old, new].iter().all(|rows| rounds.iter().any(|(was_killed, _, found)| *was_killed && found == *rows)),
        "{rounds:?}"
    );
}

fn refresh(project: &Project) {
    project.refresh().ok();
}

fn load_and_add_rows(project: &Project) {
    refresh(project);
    change(project, "INSERT INTO orders VALUES (11, NULL, '2024-03-10 11:00:00', 1)");
}

const ELEVEN: [&str; 11] = ["1", "10", "11", "2", "3", "4", "5", "6", "7", "8", "9"];

#[test_on::only(Spark)]
fn a_kill_in_a_first_load_loses_nothing() {
    let case = Case { settings: || daily(""), is_inside: true };
    kill_before_each_write(case, |_| {}, refresh, &["10", "5", "6", "7", "8", "9"]);
}

#[test_on::only(Spark)]
fn after_a_kill_no_fingerprint_vouches_for_rows_that_may_have_changed() {
    let prepare = |project: &Project| {
        refresh(project);
        change(project, "UPDATE orders SET amount = 0, modified = NULL WHERE id = 6");
        change(project, "UPDATE orders SET placed = '2024-04-01 00:00:00' WHERE id = 7");
    };
    // The source is then as the old state describes it.
    let undo = |project: &Project| {
        change(project, "UPDATE orders SET amount = 60, modified = '2024-03-06 10:00:00' WHERE id = 6");
        change(project, "UPDATE orders SET placed = '2024-03-07 09:00:00' WHERE id = 7");
        refresh(project);
    };
    let case = Case { settings: || daily(""), is_inside: false };
    kill_before_each_write(case, prepare, undo, &["10", "5", "6", "7", "8", "9"]);
}

#[test_on::only(Spark)]
fn a_kill_in_an_append_doubles_nothing() {
    kill_before_each_write(APPEND, load_and_add_rows, refresh, &ELEVEN);
}

#[test_on::only(Spark)]
fn a_kill_in_a_merge_doubles_nothing() {
    let settings = || destination("Loaded", "method = 'merge'\nkey = ['id']\nwatermark = 'modified'");
    kill_before_each_write(Case { settings, is_inside: false }, load_and_add_rows, refresh, &ELEVEN);
}

#[test_on::only(Spark)]
fn status_tells_whether_a_killed_append_has_landed() {
    let project = &BLIND_APPEND.project();
    BLIND_APPEND.hold(project, is_load).unwrap().kill(Action::Cut);
    project.run(&["status"]).says(&["never refreshed"]);
    assert_eq!(rows(project).len(), 0);
    BLIND_APPEND.hold(project, |sent| sent.contains("'landed'")).unwrap().kill(Action::Cut);
    assert_eq!(project.run(&["status", "--format", "json"]).ok().query("Loaded")["runs"][0]["rows"], 10);
    assert_eq!(rows(project).len(), 10);
}

#[test_on::only(Spark)]
fn an_append_whose_answer_is_lost_is_not_repeated() {
    let project = &BLIND_APPEND.project();
    let mut is_cut_off = false;
    let proxy = through(&project.target, move |sent| match is_cut_off {
        true => Action::Cut,
        false if is_load(sent) => {
            is_cut_off = true;
            Action::LoseAnswer
        }
        false => Action::Pass,
    });
    BLIND_APPEND.connect(project, &proxy);
    project.refresh().fails(&["may or may not", "pqfold status"]).never_says("trying again");
    assert!([0, 10].contains(&rows(project).len()));
}

#[test_on::only(Spark)]
fn a_run_that_wakes_after_its_lease_cannot_land() {
    let project = &APPEND.project();
    load_and_add_rows(project);
    let held = APPEND.hold(project, is_load).unwrap();
    refresh(project);
    held.resume(Action::Pass).ok().says(&["taken over", "trying again"]);
    assert_eq!(project.loaded("loaded", "id"), ELEVEN);

    // This one has no stage that the next could drop.
    let other = Case { settings: || destination("Loaded", ""), is_inside: true };
    let held = other.hold(project, is_load).unwrap();
    change(project, "DELETE FROM orders WHERE id = 11");
    refresh(project);
    held.resume(Action::Pass).ok().says(&["taken over"]);
    assert_eq!(rows(project).len(), 10);
}

#[test_on::only(Spark)]
fn a_statement_that_may_still_run_is_stopped_before_the_table_is_read() {
    // Sail alters no table in the folder of its default schema, so there the statement is interrupted.
    let elsewhere = Case { settings: || (APPEND.settings)().replace("'loaded'", "'default.loaded'"), ..APPEND };
    for (case, table) in [(APPEND, "loaded"), (elsewhere, "default.loaded")] {
        let project = &case.project();
        load_and_add_rows(project);
        case.hold(project, is_load).unwrap().kill(Action::Cut);
        let run = project.refresh_at(NOW, &["-v"]).ok();
        assert!(run.stderr.find("pqfold.fence").unwrap() < run.stderr.find("MAX(").unwrap());
        assert_eq!(project.target.row(&format!("SELECT COUNT(*) FROM {table}")), "11");
        if table == "loaded" {
            // Delta fails any write that began before a change of the metadata.
            let details = project.target.cells("DESCRIBE EXTENDED loaded");
            let location =
                details.iter().find(|row| row[0].as_deref() == Some("Location")).unwrap()[1].clone().unwrap();
            let commits = DeltaTable(location.trim_start_matches("file://").into()).commits();
            assert!(commits[2].iter().any(|action| action["metaData"].is_object()));
        }
    }
}

#[test_on::only(Spark)]
fn a_statement_that_fails_changes_no_row() {
    let case = Case { settings: || daily(""), is_inside: true };
    let project = &case.project();
    let columns = [("id", "bigint"), ("placed", "timestamp"), ("modified", "timestamp"), ("amount", "bigint not null")];
    project.target.create_table("loaded", &columns);
    refresh(project);
    let old = rows(project);
    change(project, "UPDATE orders SET amount = NULL, modified = NULL WHERE id = 9; DELETE FROM orders WHERE id = 6");
    project.refresh().fails(&["amount"]).never_says("trying again");
    assert_eq!(rows(project), old);
    change(project, "UPDATE orders SET amount = 1 WHERE id = 9");
    project.refresh_at(NOW, &["-v"]).ok().never_says("pqfold.fence");
    project.assert_mirrored();
}
