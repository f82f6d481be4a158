//! Job objects.

use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus};
use std::{io, ptr};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_ACTIVE_PROCESS,
    JOBOBJECT_BASIC_LIMIT_INFORMATION, JobObjectBasicLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{BELOW_NORMAL_PRIORITY_CLASS, DETACHED_PROCESS};

use crate::process::{Launch, Priority};

/// A child in a job that the system kills when our handle to it closes.
pub struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub fn spawn(Launch { command, is_alone, .. }: Launch, priority: Priority) -> io::Result<Tree> {
        let mut flags = CreationFlags(0);
        if priority == Priority::Background {
            flags.0 |= BELOW_NORMAL_PRIORITY_CLASS;
        }
        // A console would need a process of its own.
        if is_alone {
            flags.0 |= DETACHED_PROCESS;
        }
        let child =
            CommandWrap::from(command).wrap(flags).wrap(JobObject).wrap(KillOnDrop).spawn()?;
        // The compiler takes far longer than this to reach the project's code.
        if is_alone && let Some(Err(error)) = child.process_handle().map(forbid_children) {
            log::warn!("the compiler is not kept from starting programs: {error}");
        }
        Ok(Tree(child))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((self.0.stdin().take()?, self.0.stdout().take()?, self.0.stderr().take()?))
    }

    pub fn kill(&mut self) {
        // Fails only if the job has already ended.
        drop(self.0.start_kill());
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }
}

/// Nests `process` in a job with room for no other. The job lasts for as long as its process.
fn forbid_children(process: BorrowedHandle) -> io::Result<()> {
    let limits = JOBOBJECT_BASIC_LIMIT_INFORMATION {
        LimitFlags: JOB_OBJECT_LIMIT_ACTIVE_PROCESS,
        ActiveProcessLimit: 1,
        ..Default::default()
    };
    let (class, size) = (JobObjectBasicLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: `limits` is the struct that `class` names, and the job's handle is new and checked.
    unsafe {
        let job = CreateJobObjectW(ptr::null(), ptr::null());
        let _owner = (!job.is_null()).then(|| OwnedHandle::from_raw_handle(job));
        let is_done = !job.is_null()
            && SetInformationJobObject(job, class, ptr::from_ref(&limits).cast(), size) != 0
            && AssignProcessToJobObject(job, process.as_raw_handle()) != 0;
        if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

/// A killed process exits with a code like any other.
pub fn was_killed(_status: ExitStatus) -> bool {
    false
}

/// Windows ends a process without asking. Jobs end the children, and the next start sweeps.
pub fn on_termination(_then: impl FnOnce(i32) + Send + 'static) -> io::Result<()> {
    Ok(())
}

/// The temporary directory is the user's own.
pub fn owner_only<'a, 'b, 'c>(
    builder: &'a mut tempfile::Builder<'b, 'c>,
) -> &'a mut tempfile::Builder<'b, 'c> {
    builder
}

pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    match original.is_dir() {
        true => std::os::windows::fs::symlink_dir(original, link),
        false => std::os::windows::fs::symlink_file(original, link),
    }
}

pub fn unbuffered_stdout() -> io::Result<std::fs::File> {
    Ok(std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?.into())
}
