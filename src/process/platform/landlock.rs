//! Confines a child with Landlock, on kernels that have it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use super::linux::checked;

pub fn can_confine_writes() -> bool {
    let ruleset = Ruleset::default().handle_access(AccessFs::WriteFile).and_then(Ruleset::create);
    ruleset.is_ok_and(|ruleset| Option::<OwnedFd>::from(ruleset).is_some())
}

pub fn confine(
    mut command: Command,
    writable: &[PathBuf],
    program: Option<&Path>,
) -> anyhow::Result<Command> {
    let writing = AccessFs::from_write(ABI::V3);
    let mut ruleset = Ruleset::default().handle_access(writing)?;
    // The kernel also checks the program's loader.
    let runnable = program.and_then(|program| Some((program, loader(program).ok()?)));
    if runnable.is_some() {
        ruleset = ruleset.handle_access(AccessFs::Execute)?;
    }
    let runnable = runnable
        .iter()
        .flat_map(|(program, loader)| loader.as_deref().into_iter().chain([*program]));
    let writable = writable.iter().map(PathBuf::as_path).chain([Path::new("/dev/null")]);
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(writable, writing))?
        .add_rules(path_beneath_rules(runnable, AccessFs::Execute))?;
    let Some(ruleset) = Option::<OwnedFd>::from(ruleset) else {
        log::info!("this kernel has no Landlock, so the compiler is not confined");
        return Ok(command);
    };
    // SAFETY: the closure only makes system calls, on a descriptor that it owns.
    unsafe {
        command.pre_exec(move || {
            checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0).into())?;
            checked(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0))
                .map(drop)
        })
    };
    Ok(command)
}

/// The interpreter that a 64-bit little-endian ELF program names, unless it is static.
fn loader(program: &Path) -> io::Result<Option<PathBuf>> {
    const PT_INTERP: u64 = 3;
    let mut file = File::open(program)?;
    let mut bytes_at = |offset: u64, length: u64| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        file.by_ref().take(length.min(4096)).read_to_end(&mut bytes).map(|_| bytes)
    };
    if bytes_at(0, 6)? != b"\x7fELF\x02\x01" {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let number =
        |bytes: Vec<u8>| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let (table, size, count) = (bytes_at(0x20, 8)?, bytes_at(0x36, 2)?, bytes_at(0x38, 2)?);
    let [table, size, count] = [table, size, count].map(number);
    for header in (0..count).map(|index| table.saturating_add(index * size)) {
        if number(bytes_at(header, 4)?) == PT_INTERP {
            let [start, length] = [bytes_at(header + 8, 8)?, bytes_at(header + 32, 8)?].map(number);
            let name = bytes_at(start, length.saturating_sub(1))?;
            return Ok(Some(String::from_utf8_lossy_owned(name).into()));
        }
    }
    Ok(None)
}
