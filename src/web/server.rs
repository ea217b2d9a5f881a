//! Serves one review, with a thread for each connection, for as long as someone waits on it.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use super::Review;
use super::address::Address;
use super::presence::Presence;
use super::routes::Routes;
use crate::base::error::Result;

/// The port is free again, and every connection closed, when this returns.
pub fn run<T>(
    review: &Review,
    listener: TcpListener,
    address: &Address,
    wait: impl FnOnce(&Presence) -> Result<T>,
) -> Result<T> {
    let presence = &Presence::default();
    let routes = &Routes::new(review, presence, &address.token)?;
    thread::scope(|scope| {
        scope.spawn(move || {
            for stream in listener.incoming().take_while(|_| !presence.is_over()) {
                let serve = |stream| {
                    thread::Builder::new().spawn_scoped(scope, move || routes.serve(stream))
                };
                if stream.and_then(serve).is_err() {
                    // Out of threads or descriptors, until some connection ends.
                    thread::sleep(Duration::from_millis(10));
                }
            }
        });
        let _stop = Stop {
            presence,
            port: address.port,
        };
        wait(presence)
    })
}

/// Ends the threads when dropped, so that even a panic cannot leave the review waiting for them.
struct Stop<'a> {
    presence: &'a Presence,
    port: u16,
}

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.presence.end();
        // Nothing but a connection wakes the thread that accepts them.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}
