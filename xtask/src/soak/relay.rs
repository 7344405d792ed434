//! Stands in front of a server, and cuts one of its connections on demand.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

pub struct Relay {
    /// The server's URL, with our port.
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    connections: u64,
    doom: Option<Doom>,
    cuts: u64,
}

#[derive(Clone, Copy)]
struct Doom {
    /// Later connections are the next process's, or those of the test itself.
    last_connection: u64,
    /// What the request must hold.
    word: &'static str,
    /// Whether the server still gets it, so that only its reply is lost.
    arrives: bool,
}

impl Relay {
    /// `url` is one on 127.0.0.1.
    pub fn to(url: &str) -> Result<Self> {
        let (start, rest) = url.split_once("127.0.0.1:").context("a server that is not ours")?;
        let (port, end) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (port, listener) = (port.parse::<u16>()?, TcpListener::bind("127.0.0.1:0")?);
        let url = format!("{start}{}{end}", listener.local_addr()?);
        let state = Arc::new(Mutex::default());
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                // A client that cannot be served sees its connection close, as without us.
                let server = TcpStream::connect(("127.0.0.1", port));
                let _ = server.and_then(|server| join(client, server, Arc::clone(&shared)));
            }
        });
        Ok(Self { url, state })
    }

    /// Dooms the next request with `word` in it, on a connection that is open now.
    pub fn cut(&self, word: &'static str, arrives: bool) {
        let mut state = locked(&self.state);
        state.doom = Some(Doom { last_connection: state.connections, word, arrives });
    }

    /// Dooms the next request of all, for a server to which only the job talks.
    pub fn cut_any(&self, arrives: bool) {
        locked(&self.state).doom = Some(Doom { last_connection: u64::MAX, word: "", arrives });
    }

    /// Calls off a cut that has met no request.
    pub fn spare(&self) {
        locked(&self.state).doom = None;
    }

    pub fn cuts(&self) -> u64 {
        locked(&self.state).cuts
    }
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn join(client: TcpStream, server: TcpStream, state: Arc<Mutex<State>>) -> std::io::Result<()> {
    let number = {
        let mut state = locked(&state);
        state.connections += 1;
        state.connections
    };
    let is_cut = Arc::new(AtomicBool::new(false));
    let loses_reply = Arc::clone(&is_cut);
    pass(server.try_clone()?, client.try_clone()?, move |_| !loses_reply.load(Ordering::SeqCst))?;
    pass(client, server, move |request| {
        let mut state = locked(&state);
        let is_meant = |doom: &mut Doom| {
            number <= doom.last_connection && String::from_utf8_lossy(request).contains(doom.word)
        };
        let Some(doom) = state.doom.take_if(is_meant) else { return true };
        state.cuts += 1;
        is_cut.store(true, Ordering::SeqCst);
        doom.arrives
    })
}

fn pass(
    mut from: TcpStream,
    mut to: TcpStream,
    passes: impl Fn(&[u8]) -> bool + Send + 'static,
) -> std::io::Result<()> {
    to.set_nodelay(true)?;
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !passes(&buffer[..length]) || to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    });
    Ok(())
}
