//! The worker's messages, and the watch that ends it if M does not give way to them.

use std::io;
use std::process::exit;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use lsp_server::Message;

use crate::value::guard;

/// How long M may go on once it has been told to stop. Only a step that never looks at the time does.
const GRACE: Duration = Duration::from_secs(2);

enum Signal {
    Begin { limit: Duration, gives_way: bool },
    End,
    Message,
}

pub struct Inbox {
    messages: Receiver<Message>,
    has_news: Arc<AtomicBool>,
    watch: Sender<Signal>,
}

impl Inbox {
    /// The process ends with its standard input.
    pub fn open() -> io::Result<Inbox> {
        let ((sender, messages), (watch, signals)) = (mpsc::channel(), mpsc::channel());
        let inbox = Inbox { messages, has_news: Arc::default(), watch };
        let (has_news, watch) = (inbox.has_news.clone(), inbox.watch.clone());
        thread::Builder::new().spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut io::stdin().lock()) {
                let _ = (sender.send(message), watch.send(Signal::Message));
                has_news.store(true, Ordering::SeqCst);
            }
            exit(0)
        })?;
        thread::Builder::new().spawn(move || end_when_overdue(&signals))?;
        Ok(inbox)
    }

    pub fn wait(&self) -> Option<Message> {
        self.messages.recv().ok()
    }

    pub fn take(&self) -> Option<Message> {
        self.has_news.store(false, Ordering::SeqCst);
        self.messages.try_recv().ok()
    }

    /// Whether a message may have come since the last [`Inbox::take`].
    pub fn has_news(&self) -> bool {
        self.has_news.load(Ordering::SeqCst)
    }

    /// Runs M for at most `limit`. With `gives_way`, a message interrupts it too.
    pub fn evaluate<T>(&self, limit: Duration, gives_way: bool, work: impl FnOnce() -> T) -> T {
        guard::stop_on(if gives_way { self.has_news.clone() } else { Arc::default() });
        let _ = self.watch.send(Signal::Begin { limit, gives_way });
        let result = guard::within(Some(limit), work);
        let _ = self.watch.send(Signal::End);
        guard::stop_on(Arc::default());
        result
    }
}

fn end_when_overdue(signals: &Receiver<Signal>) {
    let mut running: Option<(Instant, bool)> = None;
    loop {
        let left = running.map_or(Duration::MAX, |(deadline, _)| deadline.saturating_duration_since(Instant::now()));
        running = match (signals.recv_timeout(left), running) {
            (Ok(Signal::Begin { limit, gives_way }), _) => Some((Instant::now() + limit + GRACE, gives_way)),
            (Ok(Signal::End), _) => None,
            (Ok(Signal::Message), Some((deadline, true))) => Some((deadline.min(Instant::now() + GRACE), true)),
            (Ok(Signal::Message), running) => running,
            (Err(RecvTimeoutError::Timeout), _) => exit(1),
            (Err(RecvTimeoutError::Disconnected), _) => return,
        };
    }
}
