//! Runs clang or the importer, within limits.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};
use std::thread;

const MAX_CPU_SECONDS: u64 = 120;
const MAX_DATA_BYTES: u64 = 3 << 30;
const MAX_COMPLAINT_BYTES: u64 = 1 << 20;

/// A child that writes more than `max_output` is ended, with `ErrorKind::FileTooLarge`.
pub fn run(command: &mut Command, input: &[u8], max_output: u64) -> io::Result<Output> {
    // SAFETY: `confine` only makes system calls.
    unsafe { command.pre_exec(confine) };
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (Some(mut to), Some(from), Some(mut complaints)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped");
    };
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let read = thread::scope(|scope| {
        // A child that ends early breaks the pipe, and its status tells more than that error would.
        scope.spawn(move || to.write_all(input));
        scope.spawn(|| {
            (&mut complaints).take(MAX_COMPLAINT_BYTES).read_to_end(&mut stderr)?;
            io::copy(&mut complaints, &mut io::sink())
        });
        match from.take(max_output + 1).read_to_end(&mut stdout) {
            Ok(bytes) if bytes as u64 <= max_output => Ok(()),
            other => child.kill().and(other).and(Err(io::ErrorKind::FileTooLarge.into())),
        }
    });
    let status = child.wait()?;
    read.map(|()| Output { status, stdout, stderr })
}

/// A limit that is already lower stays, so failures are of no concern.
fn confine() -> io::Result<()> {
    let limits =
        [(libc::RLIMIT_CPU, MAX_CPU_SECONDS), (libc::RLIMIT_DATA, MAX_DATA_BYTES), (libc::RLIMIT_CORE, 0)];
    // SAFETY: these calls take plain numbers, and a pointer that outlives them.
    unsafe {
        for (resource, limit) in limits {
            let mut current = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            libc::getrlimit(resource, &mut current);
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit.min(current.rlim_cur), ..current });
        }
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    Ok(())
}

/// Why a child that gave no diagnostic failed.
pub fn cause_of_death(output: &Output) -> String {
    let complaint = String::from_utf8_lossy(&output.stderr);
    match output.status.signal() {
        Some(libc::SIGXCPU) => format!("it takes over {MAX_CPU_SECONDS} seconds"),
        _ if complaint.contains("out of memory") || complaint.contains("memory allocation of") => {
            format!("it needs over {} GiB of memory", MAX_DATA_BYTES >> 30)
        }
        _ => match complaint.lines().find_map(|line| line.strip_prefix("LLVM ERROR: ")) {
            Some(cause) => cause.to_owned(),
            None => "it is malformed, or nests too deeply".to_owned(),
        },
    }
}
