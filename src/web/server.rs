//! Serves one review, with a thread for each connection, for as long as someone waits on it.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread::{self, Scope};
use std::time::Duration;

use super::PageContent;
use super::address::Address;
use super::routes::Routes;
use super::tabs::Tabs;
use crate::base::error::Result;

/// Serves the page until `wait` returns. By then the port is free, and every connection closed.
pub(crate) fn run<T>(
    review: &PageContent,
    listener: TcpListener,
    address: &Address,
    wait: impl FnOnce(&Tabs) -> Result<T>,
) -> Result<T> {
    let tabs = &Tabs::new(address.is_fixed);
    let routes = &Routes::new(review, tabs, address)?;
    thread::scope(|scope| {
        scope.spawn(move || {
            for stream in listener.incoming() {
                if tabs.is_over() {
                    break;
                }
                if serve_in_thread(scope, routes, stream).is_err() {
                    // We are out of threads or descriptors, until some connection ends.
                    thread::sleep(Duration::from_millis(10));
                }
            }
        });
        let _shutdown = ShutdownOnDrop {
            tabs,
            port: address.port,
        };
        wait(tabs)
    })
}

fn serve_in_thread<'scope>(
    scope: &'scope Scope<'scope, '_>,
    routes: &'scope Routes,
    stream: io::Result<TcpStream>,
) -> io::Result<()> {
    let stream = stream?;
    thread::Builder::new().spawn_scoped(scope, move || routes.serve(stream))?;
    Ok(())
}

/// Ends the threads when dropped, so that even a panic cannot leave the review waiting for them.
struct ShutdownOnDrop<'a> {
    tabs: &'a Tabs,
    port: u16,
}

impl Drop for ShutdownOnDrop<'_> {
    fn drop(&mut self) {
        self.tabs.end();
        // Nothing but a connection wakes the thread that accepts them.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}
