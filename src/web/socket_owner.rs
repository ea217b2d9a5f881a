//! Tells whether a connection comes from this user. The page's address shows in a browser's
//! command line, which other users of the machine can read.

#[cfg(target_os = "linux")]
pub(crate) use linux::is_this_user;

/// Only Linux says who owns a socket. Elsewhere the token alone decides.
#[cfg(not(target_os = "linux"))]
pub(crate) fn is_this_user(_stream: &std::net::TcpStream) -> bool {
    true
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io::{BufRead, BufReader};
    use std::net::{SocketAddr, TcpStream};

    use crate::base::dirs::variable;

    const TABLES: [&str; 2] = ["/proc/net/tcp", "/proc/net/tcp6"];
    /// A table can skip a row while other sockets come and go, so it is read several times.
    const ATTEMPTS: usize = 3;
    const ROOT: u32 = 0;

    pub(crate) fn is_this_user(stream: &TcpStream) -> bool {
        let (Ok(theirs), Ok(ours)) = (stream.peer_addr(), stream.local_addr()) else {
            return false;
        };
        // Under WSL the browser's socket belongs to Windows, and is in no table here.
        if variable("WSL_DISTRO_NAME").is_some() || File::open(TABLES[0]).is_err() {
            return true;
        }
        let Some(owner) = owner(theirs, ours) else {
            return false;
        };
        // Root can read the token anyway, and port forwarders often run as root.
        owner == ROOT
            || owner == rustix::process::geteuid().as_raw()
            || variable("SUDO_UID") == Some(owner.to_string())
    }

    /// The user who holds the socket that connects `from` to `to`.
    fn owner(from: SocketAddr, to: SocketAddr) -> Option<u32> {
        for table in TABLES.repeat(ATTEMPTS) {
            let Ok(file) = File::open(table) else {
                continue;
            };
            for row in BufReader::new(file).lines().map_while(Result::ok) {
                if let Some(owner) = owner_in_row(&row, from, to) {
                    return Some(owner);
                }
            }
        }
        None
    }

    /// `None` if this row of the kernel's table is about another socket.
    pub(crate) fn owner_in_row(row: &str, from: SocketAddr, to: SocketAddr) -> Option<u32> {
        let fields: Vec<_> = row.split_whitespace().collect();
        let [_, local, remote, _, _, _, _, user, _, inode, ..] = fields[..] else {
            return None;
        };
        // A socket that was closed has no inode, and is listed as root's.
        if inode == "0" || !is_address(local, from) || !is_address(remote, to) {
            return None;
        }
        user.parse().ok()
    }

    /// An IPv6 socket that speaks IPv4 has the IPv4 address at the end of its own.
    fn is_address(field: &str, address: SocketAddr) -> bool {
        let SocketAddr::V4(address) = address else {
            return false;
        };
        let ip = u32::from_ne_bytes(address.ip().octets());
        let ipv6_prefix = u32::from_ne_bytes([0, 0, 0xff, 0xff]);
        let plain = format!("{ip:08X}:{:04X}", address.port());
        field == plain || field == format!("{ipv6_prefix:024X}{plain}")
    }
}

#[cfg(all(test, target_os = "linux", target_endian = "little"))]
mod tests {
    use std::net::TcpStream;

    use super::*;

    fn owner(row: &str) -> Option<u32> {
        linux::owner_in_row(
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
