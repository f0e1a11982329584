//! Runs that share a cache, and runs that are cut off.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::{Desk, JOB};

fn start(desk: &Desk, cache: &str, line: &str) -> Child {
    let mut command = desk.command(line);
    // SAFETY: `signal` may be called after a fork. A shell's background jobs inherit an ignored SIGINT.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    command.env("WEIR_CACHE", desk.path(cache)).stdout(Stdio::null()).process_group(0).spawn().unwrap()
}

fn entries(cache: &Path) -> usize {
    fs::read_dir(cache.join("entries")).unwrap().count()
}

/// The living processes whose folder is within this one.
fn working_in(folder: &Path) -> usize {
    let folders = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|process| process.path().join("cwd").read_link().ok());
    folders.filter(|own| own.starts_with(folder)).count()
}

fn wait_until(holds: impl Fn() -> bool) {
    let mut tries = (0..60_000).inspect(|_| std::thread::sleep(Duration::from_millis(2)));
    assert!(tries.any(|_| holds()), "it never happened");
}

#[test]
fn a_cache_outlasts_kills_serves_eight_runs_at_once_and_can_be_moved() {
    let desk = Desk::new();
    let cache = desk.path("cache");
    for (signal, whole_group, status) in
        [(libc::SIGTERM, false, Some(143)), (libc::SIGINT, true, Some(130)), (libc::SIGKILL, true, None)]
    {
        let mut run = start(&desk, "cache", "weir run copy.toml --literal");
        wait_until(|| working_in(&cache) > 0);
        let id = run.id() as libc::pid_t;
        // SAFETY: the process is this test's child, and leads a group of its own.
        unsafe { libc::kill(if whole_group { -id } else { id }, signal) };
        assert_eq!(run.wait().unwrap().code(), status);
        wait_until(|| working_in(&cache) == 0);
        assert!(entries(&cache) == 0 && !desk.path("weir-out").exists());
    }

    let runs = [0; 8].map(|_| start(&desk, "cache", "weir run copy.toml --literal"));
    assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 8]);
    assert_eq!(entries(&cache), 2, "the runtime and one model");

    fs::rename(&cache, desk.path("moved")).unwrap();
    desk.write("sizes.toml", &JOB.replace("count = 4", "count = 3").replace("4]", "3]").replace(", 9]", "]"));
    assert!(start(&desk, "moved", "weir run sizes.toml --literal").wait().unwrap().success());
    assert_eq!(entries(&desk.path("moved")), 2, "other sizes and arguments need no build");
    assert!(
        start(&desk, "moved", "weir run copy.toml --literal --board ecp5_sram").wait().unwrap().success()
    );
    assert_eq!(entries(&desk.path("moved")), 3, "the runtime is used where it now lies");
}

#[test]
fn a_long_run_of_a_large_design_changes_to_an_optimised_build_and_keeps_its_state() {
    let desk = Desk::new();
    desk.write(
        "mix.cl",
        "kernel void mix(global const uint *restrict in, global uint *restrict out, int rounds) {
          uint state[12] = {0};
          for (int i = 0; i < rounds; i++) {
        #pragma unroll
            for (int lane = 0; lane < 12; lane++) state[lane] += in[(i * (2 * lane + 1)) & 255] ^ i;
          }
          for (int lane = 0; lane < 12; lane++) out[lane] = state[lane];
        }",
    );
    let job = r#"source = "mix.cl"
        buffers = { in = { type = "uint", count = 256, random = [0, 99] }, out = { type = "uint", count = 12 } }
        launch = [{ kernel = "mix", args = ["in", "out", ROUNDS] }]"#;
    let is_optimised = || {
        let mut entries = fs::read_dir(desk.path("cache/entries")).unwrap().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with("optimised"))
    };
    let optimised_at = [1, 50_000, 200_000, 800_000].into_iter().position(|rounds| {
        desk.write("mix.toml", &job.replace("ROUNDS", &rounds.to_string()));
        assert!(start(&desk, "cache", "weir run mix.toml --literal --check").wait().unwrap().success());
        is_optimised()
    });
    assert!(optimised_at.is_some());
}
