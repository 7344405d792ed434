//! A port that stays one server's, also while that is down.

use std::fmt;
use std::net::Ipv4Addr;

use tokio::net::TcpSocket;

/// Linux hands nobody a port that a socket is bound to. A server that asks for it by number gets it all
/// the same, since this socket never listens.
pub(crate) struct Port {
    pub number: u16,
    _claim: TcpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        let reserved = TcpSocket::new_v4().and_then(|socket| {
            socket.set_reuseaddr(true)?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            Ok(Self { number: socket.local_addr()?.port(), _claim: socket })
        });
        reserved.expect("a free port")
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(formatter)
    }
}
