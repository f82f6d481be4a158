//! What Linux does better than the portable code.

use std::io::{self, PipeWriter};
use std::net::TcpStream;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// From `asm-generic/fcntl.h`; the `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// Our end of a pipe whose closing, even by our death, makes the kernel kill a process group.
///
/// Unlike the parent-death signal it reaches grandchildren and does not depend on a thread.
pub struct Lifeline {
    _ours: PipeWriter,
}

impl Lifeline {
    pub fn spawn(mut command: Command) -> io::Result<(Child, Lifeline)> {
        let (theirs, ours) = io::pipe()?;
        let fd = theirs.as_raw_fd();
        // SAFETY: the closure only makes system calls, on a descriptor that outlives the spawn.
        unsafe {
            command.pre_exec(move || {
                let group = -libc::getpid();
                for (operation, value) in [
                    (libc::F_SETOWN, group),
                    (F_SETSIG, libc::SIGKILL),
                    (libc::F_SETFL, libc::O_ASYNC),
                    (libc::F_SETFD, 0),
                ] {
                    checked(libc::fcntl(fd, operation, value).into())?;
                }
                Ok(())
            })
        };
        Ok((command.spawn()?, Lifeline { _ours: ours }))
    }
}

pub fn wait_until_gone(pid: u32) {
    // SAFETY: takes no pointer.
    let opened = checked(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) });
    // SAFETY: the kernel has just returned this descriptor, and nothing else owns it.
    let process = opened.map(|fd| unsafe { OwnedFd::from_raw_fd(fd as i32) });
    if process.and_then(|process| wait_readable(&process)).is_err() {
        super::poll_until_gone(pid);
    }
}

/// Whether the other end of a loopback connection is this user's or root's. True where the kernel
/// does not list it, as for a Windows client of a server in WSL.
pub fn is_same_user(stream: &TcpStream) -> bool {
    let (Ok(peer), Ok(local)) = (stream.peer_addr(), stream.local_addr()) else {
        return false;
    };
    let ports = [peer.port(), local.port()].map(|port| format!(":{port:04X}"));
    // SAFETY: takes no argument and cannot fail.
    let user = unsafe { libc::geteuid() }.to_string();
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    tables.iter().flatten().flat_map(|table| table.lines()).all(|row| {
        match row.split_whitespace().collect::<Vec<_>>()[..] {
            [_, from, to, _, _, _, _, owner, ..]
                if from.ends_with(&ports[0]) && to.ends_with(&ports[1]) =>
            {
                owner == user || owner == "0"
            }
            _ => true,
        }
    })
}

/// Blocks until `fd` has input (true) or has hung up (false).
pub(super) fn wait_readable(fd: &OwnedFd) -> io::Result<bool> {
    let mut watched = libc::pollfd { fd: fd.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    loop {
        // SAFETY: `watched` is one valid `pollfd`.
        match checked(unsafe { libc::poll(&mut watched, 1, -1) }.into()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // The kernel was interrupted while it looked.
            Ok(_) if watched.revents == libc::POLLERR => {}
            done => return done.map(|_| watched.revents & libc::POLLIN != 0),
        }
    }
}

pub(super) fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
