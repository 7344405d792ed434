//! A relay in front of a real server that cuts a connection at a chosen COMMIT, or holds it up.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// How the body of the message begins that ends an AMQP 1.0 transaction.
const AMQP_DISCHARGE: &[u8] = b"\0\x53\x77\0\x53\x32";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loses {
    /// The server never hears of the commit.
    Request,
    /// The server commits, and the client never hears of it.
    Reply,
}

/// Returns the relay's port, and the number of commits that it has seen.
pub fn cutting(server: u16, commit: usize, loses: Loses) -> (u16, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let commits = Arc::new(AtomicUsize::new(0));
    let seen = Arc::clone(&commits);
    std::thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(("127.0.0.1", server)).unwrap();
            let (seen, doomed) = (Arc::clone(&seen), Arc::new(AtomicBool::new(false)));
            let is_doomed = Arc::clone(&doomed);
            relay(&server, &client, move |_| !is_doomed.load(Ordering::SeqCst));
            relay(&client, &server, move |bytes| {
                let is_commit = bytes.ends_with(b"COMMIT\0")
                    || bytes.windows(9).any(|word| word == b"; COMMIT;")
                    || bytes.windows(6).any(|word| word == AMQP_DISCHARGE);
                let is_chosen = is_commit && seen.fetch_add(1, Ordering::SeqCst) + 1 == commit;
                doomed.fetch_or(is_chosen, Ordering::SeqCst);
                !(is_chosen && loses == Loses::Request)
            });
        }
    });
    (port, commits)
}

/// Returns the relay's port, and a switch that makes it hold everything back, as a broken network does.
pub fn severable(server: u16) -> (u16, Arc<AtomicBool>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, switch) = (listener.local_addr().unwrap().port(), Arc::new(AtomicBool::new(false)));
    let is_severed = Arc::clone(&switch);
    let hold = move |_: &[u8]| {
        while is_severed.load(Ordering::SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        true
    };
    std::thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(("127.0.0.1", server)).unwrap();
            relay(&server, &client, hold.clone());
            relay(&client, &server, hold.clone());
        }
    });
    (port, switch)
}

pub fn relay(
    from: &TcpStream,
    to: &TcpStream,
    mut passes: impl FnMut(&[u8]) -> bool + Send + 'static,
) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !passes(&buffer[..length]) || to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    });
}
