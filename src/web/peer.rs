//! Whose connection this is. An address shows in a browser's command line, which other local users can read.

use std::net::TcpStream;

/// Only Linux says who owns a socket. Elsewhere the token alone decides.
#[cfg(not(target_os = "linux"))]
pub fn is_this_user(_stream: &TcpStream) -> bool {
    true
}

#[cfg(target_os = "linux")]
pub fn is_this_user(stream: &TcpStream) -> bool {
    use crate::base::dirs::variable;

    let (Ok(theirs), Ok(ours)) = (stream.peer_addr(), stream.local_addr()) else {
        return false;
    };
    // Under WSL the browser's socket is Windows', and in no table here.
    if variable("WSL_DISTRO_NAME").is_some() || std::fs::File::open("/proc/net/tcp").is_err() {
        return true;
    }
    // A table can skip a row while other sockets come and go.
    let owner = ["/proc/net/tcp", "/proc/net/tcp6"]
        .iter()
        .cycle()
        .take(6)
        .find_map(|table| {
            let rows =
                std::io::BufRead::lines(std::io::BufReader::new(std::fs::File::open(table).ok()?));
            rows.map_while(Result::ok)
                .find_map(|row| linux::owner(&row, theirs, ours))
        });
    let sudoer = variable("SUDO_UID").and_then(|id| id.parse().ok());
    // Root can read the token anyway, and port forwarders often run as root.
    owner.is_some() && [Some(rustix::process::geteuid().as_raw()), Some(0), sudoer].contains(&owner)
}

#[cfg(target_os = "linux")]
mod linux {
    use std::net::SocketAddr;

    /// The user who holds the socket from `from` to `to`, if this row of the kernel's table is that socket.
    pub fn owner(row: &str, from: SocketAddr, to: SocketAddr) -> Option<u32> {
        let fields: Vec<_> = row.split_whitespace().collect();
        let [_, local, remote, _, _, _, _, user, _, inode, ..] = fields[..] else {
            return None;
        };
        // A socket that was closed has no inode, and is listed as root's.
        (names(local, from) && names(remote, to) && inode != "0").then(|| user.parse().ok())?
    }

    /// An IPv6 socket that speaks IPv4 has that address at the end of its own.
    fn names(field: &str, address: SocketAddr) -> bool {
        let SocketAddr::V4(address) = address else {
            return false;
        };
        let ip = u32::from_ne_bytes(address.ip().octets());
        let mapped = u32::from_ne_bytes([0, 0, 0xff, 0xff]);
        let plain = format!("{ip:08X}:{:04X}", address.port());
        field
            .strip_suffix(&plain)
            .is_some_and(|rest| rest.is_empty() || rest == format!("{mapped:024X}"))
    }
}

#[cfg(all(test, target_os = "linux", target_endian = "little"))]
mod tests {
    use super::*;

    fn owner(row: &str) -> Option<u32> {
        linux::owner(
            row,
            "127.0.0.1:4096".parse().unwrap(),
            "127.0.0.1:8192".parse().unwrap(),
        )
    }

    #[test]
    fn a_row_names_the_owner_of_the_connecting_end() {
        assert_eq!(
            owner("1: 0100007F:1000 0100007F:2000 01 0:0 0:0 0 1001 0 77 1"),
            Some(1001)
        );
        assert_eq!(
            owner("1: 0100007F:2000 0100007F:1000 01 0:0 0:0 0 1000 0 78 1"),
            None
        );
        let ip = "0000000000000000FFFF00000100007F";
        assert_eq!(
            owner(&format!("1: {ip}:1000 {ip}:2000 01 0:0 0:0 0 1001 0 77 1")),
            Some(1001)
        );
    }

    #[test]
    fn a_closed_socket_does_not_pass_for_roots() {
        assert_eq!(
            owner("1: 0100007F:1000 0100007F:2000 05 0:0 0:0 0 0 0 0 1"),
            None
        );
    }

    #[test]
    fn our_own_connection_passes() {
        let listener = crate::web::address::listen(0).unwrap();
        let _client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        assert!(is_this_user(&listener.accept().unwrap().0));
    }
}
