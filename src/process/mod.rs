//! Child processes, what they may use, and everything that differs between systems.
//!
//! A [`Child`] and all its descendants end when it is dropped, and also when this process dies
//! without dropping anything. All `unsafe` in the crate is in `platform`.

mod cancel;
mod child;
mod launch;
mod logging;
mod output;
#[allow(unsafe_code)]
mod platform;
mod pool;
mod private_dir;

pub use cancel::{Cancel, Cancelled};
pub use child::{Child, LOOK_INTERVAL, Trouble};
pub use launch::{Launch, Priority};
pub use logging::{guarded, start_log};
pub use output::{Entry, Output, Transcript, excerpt, run};
pub use platform::{
    Waker, can_confine_writes, is_same_user, manage_heap, note_work_ended, on_termination, symlink,
    unbuffered_stdout, was_killed, when_gone,
};
pub use pool::{MIN_RESIDENTS, Meter, Pool, Slot, Tenant};
pub use private_dir::{TempFailure, private_subdirectory};

/// To be called just before the process exits.
pub fn clean_up() {
    private_dir::remove();
    logging::flush_log();
}
