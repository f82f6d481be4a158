//! Ends a child's sleep on demand: the fast path.
//!
//! nimsuggest polls for commands and sleeps 250 ms when there is none. A seccomp filter hands its
//! sleeps to us instead of the clock. We hold one for as long as there is nothing to do, and let it
//! return when a command is on its way. This needs nothing of the child, so static musl builds work
//! as glibc ones do, and an idle child uses no CPU at all.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io, mem, thread};

use anyhow::anyhow;
use libc::{seccomp_notif, seccomp_notif_resp, sock_filter, sock_fprog};
use parking_lot::{Condvar, Mutex};

use super::linux::{checked, wait_readable};

const RECEIVE: libc::Ioctl = libc::_IOWR::<seccomp_notif>(b'!' as u32, 0);
const SEND: libc::Ioctl = libc::_IOWR::<seccomp_notif_resp>(b'!' as u32, 1);

#[derive(Clone)]
pub struct Waker(Arc<Listener>);

struct Listener {
    fd: OwnedFd,
    state: Mutex<State>,
    caught: Condvar,
}

#[derive(Default)]
struct State {
    awake: bool,
    held: Option<u64>,
}

impl Waker {
    /// Ends the current sleep and every later one until [`Waker::rest`]. Ending just one would not
    /// do: the child may look for its command before its input thread has delivered it.
    pub fn wake(&self) {
        let mut state = self.0.state.lock();
        state.awake = true;
        if let Some(sleep) = state.held.take() {
            self.0.answer(sleep, 0);
        }
    }

    pub fn rest(&self) {
        self.0.state.lock().awake = false;
    }

    /// Whether the child, which must have nothing to do, really falls asleep in our hands.
    pub fn works(&self) -> bool {
        let mut state = self.0.state.lock();
        let patience = Duration::from_secs(1);
        self.0.caught.wait_while_for(&mut state, |state| state.held.is_none(), patience);
        state.held.is_some()
    }
}

/// Runs `spawn` so that the sleeps of the program called `sleeper` can be ended, even behind a
/// launcher that forks.
pub fn with_waker<T: Send>(
    sleeper: &'static str,
    spawn: impl FnOnce() -> anyhow::Result<T> + Send,
) -> anyhow::Result<(T, io::Result<Waker>)> {
    // A filter cannot be removed from the thread that installs it, so it gets a thread of its own.
    let (spawned, filter) = thread::scope(|scope| {
        let filtered = thread::Builder::new().spawn_scoped(scope, || {
            let filter = install_filter();
            (spawn(), filter)
        });
        filtered?.join().map_err(|_| anyhow!("the thread that starts {sleeper} panicked"))
    })?;
    let spawned = spawned?;
    let listener = match filter {
        Ok(fd) => Arc::new(Listener { fd, state: Mutex::default(), caught: Condvar::new() }),
        Err(error) => return Ok((spawned, Err(error))),
    };
    let waker = Waker(listener.clone());
    thread::Builder::new().name("waker".into()).spawn(move || listener.serve(sleeper))?;
    Ok((spawned, Ok(waker)))
}

fn install_filter() -> io::Result<OwnedFd> {
    if cfg!(not(target_pointer_width = "64")) {
        return Err(io::Error::other("32-bit systems are not supported"));
    }
    // Before 5.8 a listener is not told that its last process has gone.
    let release = sysinfo::System::kernel_version().unwrap_or_default();
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    if version < vec![5, 8] {
        return Err(io::Error::other("it needs Linux 5.8 or later"));
    }
    let step = |code: u32, jt, k| sock_filter { code: code as u16, jt, jf: 0, k };
    let jump_if_equal = libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K;
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(jump_if_equal, 2, libc::SYS_nanosleep as u32),
        step(jump_if_equal, 1, libc::SYS_clock_nanosleep as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_USER_NOTIF),
    ];
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // Without SPEC_ALLOW, older kernels slow a filtered process with a Spectre mitigation.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` points to `steps`, which outlives the call; the result is a new descriptor.
    unsafe {
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0).into())?;
        let fd = libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
        Ok(OwnedFd::from_raw_fd(checked(fd)? as i32))
    }
}

impl Listener {
    fn serve(&self, sleeper: &str) {
        let mut known_sleeper = None;
        while wait_readable(&self.fd).unwrap_or(false) {
            let Some(sleep) = self.receive() else { continue };
            if known_sleeper != Some(sleep.pid) && !is_named(sleep.pid, sleeper) {
                self.answer(sleep.id, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
                continue;
            }
            known_sleeper = Some(sleep.pid);
            let mut state = self.state.lock();
            let ended = if state.awake { Some(sleep.id) } else { state.held.replace(sleep.id) };
            if let Some(sleep) = ended {
                self.answer(sleep, 0);
            }
            self.caught.notify_one();
        }
    }

    /// `None` if the sleeper was interrupted or killed meanwhile.
    fn receive(&self) -> Option<seccomp_notif> {
        // SAFETY: the struct is plain integers, and the kernel wants it zeroed before it fills it.
        unsafe {
            let mut sleep: seccomp_notif = mem::zeroed();
            (libc::ioctl(self.fd.as_raw_fd(), RECEIVE, &mut sleep) == 0).then_some(sleep)
        }
    }

    /// Fails only if the sleeper no longer waits for the answer.
    fn answer(&self, id: u64, flags: u32) {
        let mut response = seccomp_notif_resp { id, val: 0, error: 0, flags };
        // SAFETY: `response` is the struct that this request takes.
        unsafe { libc::ioctl(self.fd.as_raw_fd(), SEND, &mut response) };
    }
}

fn is_named(thread: u32, name: &str) -> bool {
    fs::read_to_string(format!("/proc/{thread}/comm")).is_ok_and(|comm| comm.contains(name))
}
