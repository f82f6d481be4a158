//! Child processes, what they may use, and everything that differs between systems.
//!
//! A [`Child`] and all its descendants end when it is dropped, and also when this process dies
//! without dropping anything. All `unsafe` in the crate is in `platform`.

mod cancel;
mod child;
#[allow(unsafe_code)]
mod platform;
mod pool;
mod private_dir;

pub use cancel::{Cancel, Cancelled};
pub use child::{Child, Entry, Output, Priority, Transcript, run};
pub use platform::{
    Waker, confine, is_same_user, on_termination, symlink_file, was_killed, when_gone,
};
pub use pool::{Pool, Slot, Tenant};
pub use private_dir::{private_subdirectory, remove_private_directory};
