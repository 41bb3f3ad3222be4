//! Results that break off, and jobs that are cancelled, through a relay that sees and cuts HTTP/2's frames.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::{Folder, Run, server};
use crate::{Lake, SOURCE, project};

const DATA: u8 = 0;
const ROWS: &str = "SELECT id, repeat('x', 50) AS s FROM range(200000)";

#[derive(Clone, Copy)]
enum Fault {
    None,
    /// Closes the first so many connections, each once it has carried 2 MB.
    Cut(usize),
    /// Closes the connection there, and takes no other.
    Vanish,
}

struct Relay {
    folder: Folder,
    /// The messages that clients have sent.
    sent: Arc<Mutex<Vec<u8>>>,
    connections: Arc<AtomicUsize>,
}

fn frame(from: &mut TcpStream) -> Option<Vec<u8>> {
    let mut frame = vec![0; 9];
    from.read_exact(&mut frame).ok()?;
    frame.resize(9 + u32::from_be_bytes([0, frame[0], frame[1], frame[2]]) as usize, 0);
    from.read_exact(&mut frame[9..]).ok().map(|()| frame)
}

fn pump(from: &TcpStream, to: &TcpStream, mut passes: impl FnMut(&[u8]) -> bool + Send + 'static) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        while frame(&mut from).is_some_and(|frame| passes(&frame) && to.write_all(&frame).is_ok()) {}
        for side in [from, to] {
            let _ = side.shutdown(Shutdown::Both);
        }
    });
}

impl Relay {
    fn start(fault: Fault, options: &str) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let folder = project(&format!("sc://{}/{options}", listener.local_addr().unwrap()));
        let relay = Relay { folder, sent: Arc::default(), connections: Arc::default() };
        let (sent, connections) = (relay.sent.clone(), relay.connections.clone());
        std::thread::spawn(move || {
            for mut client in listener.incoming().map(Result::unwrap) {
                let (earlier, mut preface) = (connections.fetch_add(1, Ordering::Relaxed), [0; 24]);
                let is_gone = matches!(fault, Fault::Vanish) && earlier > 0;
                if is_gone || client.read_exact(&mut preface).is_err() || !preface.starts_with(b"PRI") {
                    continue;
                }
                let mut cluster = TcpStream::connect(server("SPARK").split('/').nth(2).unwrap()).unwrap();
                cluster.write_all(&preface).unwrap();
                let cuts = matches!(fault, Fault::Vanish) || matches!(fault, Fault::Cut(count) if earlier < count);
                let (sent, mut carried) = (sent.clone(), 0);
                pump(&cluster, &client, move |frame| {
                    carried += frame.len();
                    !cuts || carried < 2 << 20
                });
                pump(&client, &cluster, move |frame| {
                    sent.lock().unwrap().extend(frame[9..].iter().filter(|_| frame[3] == DATA));
                    true
                });
            }
        });
        relay
    }

    fn total(&self, select: &str, flags: &[&str]) -> Run {
        let total = format!(r#"List.Sum(Value.NativeQuery({SOURCE}, "{select}")[id])"#);
        self.folder.run(&[&["eval", "-e", &format!("try {total} otherwise 0")], flags].concat())
    }

    fn has_sent(&self, bytes: &[u8]) -> bool {
        self.sent.lock().unwrap().windows(bytes.len()).any(|window| window == bytes)
    }
}

/// The fields of an `InterruptRequest` that say "by this operation's id".
const INTERRUPT: &[u8] = &[0x20, 3, 0x32, 36];
const ENDLESS: &str = "SELECT max(xxhash64(id)) AS id FROM range(100000000000000)";

#[test_on::only(Spark)]
fn a_result_that_breaks_off_is_taken_up_with_no_row_lost_or_doubled() {
    let relay = Relay::start(Fault::Cut(2), "");
    assert_eq!(relay.total(ROWS, &[]).ok().stdout.trim(), "19999900000");
    assert_eq!(relay.connections.load(Ordering::Relaxed), 3);
}

#[test_on::only(Spark)]
fn a_cluster_that_goes_away_fails_the_read_even_under_try() {
    Relay::start(Fault::Vanish, "").total(ROWS, &[]).fails(&["no connection to sc://"]);
}

#[test_on::only(Spark)]
fn a_failure_after_some_rows_is_no_end(lake: Lake) {
    let select = "SELECT CASE WHEN id < 150000 THEN id ELSE raise_error('late') END AS id FROM range(200000)";
    let total = format!(r#"try List.Sum(Value.NativeQuery({SOURCE}, "{select}")[id]) otherwise 0"#);
    assert!(lake.value(&total, true).unwrap_err().contains("late"));
}

#[test_on::only(Spark)]
fn a_timeout_cancels_the_job() {
    let relay = Relay::start(Fault::None, "");
    relay.total("SELECT 1 AS id", &[]).ok();
    assert!(!relay.has_sent(INTERRUPT));
    relay.total(ENDLESS, &["--timeout", "8"]).fails(&["timed out"]);
    assert!(relay.has_sent(INTERRUPT));
}

#[cfg(unix)]
#[test_on::only(Spark)]
fn ctrl_c_cancels_the_job() {
    let relay = Relay::start(Fault::None, "");
    let query = format!(r#"Value.NativeQuery({SOURCE}, "{ENDLESS}")"#);
    let mut child = relay.folder.command(&["eval", "-e", &query]).stderr(std::process::Stdio::null()).spawn().unwrap();
    // Only the statement itself is followed by the options of a request, and not its description.
    while !relay.has_sent(&[ENDLESS.as_bytes(), &[0x2A]].concat()) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    }
    std::thread::sleep(Duration::from_millis(500));
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(relay.has_sent(INTERRUPT));
}

#[test_on::only(Spark)]
fn a_token_is_never_shown() {
    let relay = Relay::start(Fault::None, ";token=hunter2;x-cluster-key=hunter3hunter3");
    let echo = "SELECT raise_error(concat('hunter', id + 2, ' ', repeat('hunter' || 3, 2))) AS id FROM range(1)";
    relay.total(echo, &[]).fails(&["*** ***"]).never_says("hunter2").never_says("hunter3");
    relay.folder.run(&["doctor"]).ok().says(&["nothing is encrypted"]).never_says("hunter");
    let without_tls = Relay::start(Fault::None, ";use_ssl=true;token=hunter2");
    without_tls.folder.run(&["doctor"]).fails(&["TLS", "`use_ssl`"]).never_says("hunter");
    assert!(!without_tls.has_sent(b"pqfold"));
}
