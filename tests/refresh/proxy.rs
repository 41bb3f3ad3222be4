//! Stands between pqfold and the test's server, to break in at a chosen statement.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub enum Action {
    Pass,
    /// Close the connection instead of sending this.
    Cut,
    /// Send this, and close the connection when the server has answered.
    LoseAnswer,
}

/// Gives the URL of a proxy for the database at `url`. `decide` sees what the client is about to send.
pub fn proxy(url: &str, decide: impl FnMut(&str) -> Action + Send + 'static) -> String {
    let mut url = url::Url::parse(url).unwrap();
    let server = url.socket_addrs(|| Some(5432)).unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(relay(server, decide))).unwrap();
    url.set_query(Some("sslmode=disable"));
    url.into()
}

/// The same for any server. It gives the port on loopback.
pub fn relay(server: Vec<SocketAddr>, decide: impl FnMut(&str) -> Action + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let decide = Arc::new(Mutex::new(decide));
    std::thread::spawn(move || {
        for client in listener.incoming() {
            let (client, server) = (client.unwrap(), TcpStream::connect(&server[..]).unwrap());
            let losing = Arc::new(Mutex::new(false));
            let (decide, is_losing) = (decide.clone(), losing.clone());
            pump(&server, &client, move |_| !*is_losing.lock().unwrap());
            pump(&client, &server, move |sent| match decide.lock().unwrap()(&String::from_utf8_lossy(sent)) {
                Action::Pass => true,
                Action::Cut => false,
                Action::LoseAnswer => {
                    *losing.lock().unwrap() = true;
                    true
                }
            });
        }
    });
    port
}

/// Copies bytes while `passes` agrees, and then closes both sides.
fn pump(from: &TcpStream, to: &TcpStream, mut passes: impl FnMut(&[u8]) -> bool + Send + 'static) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer)
            && passes(&buffer[..count])
            && to.write_all(&buffer[..count]).is_ok()
        {}
        for side in [from, to] {
            let _ = side.shutdown(Shutdown::Both);
        }
    });
}

/// Does `action` the first `times` times that the client sends `pattern`.
pub fn at(pattern: &'static str, mut times: usize, action: fn() -> Action) -> impl FnMut(&str) -> Action {
    move |sent| {
        if times == 0 || !sent.contains(pattern) {
            return Action::Pass;
        }
        times -= 1;
        action()
    }
}
