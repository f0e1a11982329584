//! Host programs against the driver. They need the commands, which `cargo build --workspace` builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const DEVICES: [&str; 2] = ["emulator", "rtl"];

/// A folder in which weir is on the PATH, and is the one OpenCL platform.
struct Desk(TempDir);

fn built() -> PathBuf {
    weir_frontend::importer_path().expect("the workspace is built").with_file_name("")
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::Builder::new().prefix("a desk").tempdir().unwrap());
        let driver = std::env::current_exe().unwrap().with_file_name("libweir_opencl.so");
        fs::write(desk.path("weir.icd"), driver.to_str().unwrap()).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Gives all that a shell command prints, once it has worked.
    fn sh(&self, line: &str) -> String {
        let path = format!("{}:{}", built().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command
            .args(["-ec", line])
            .current_dir(&self.0)
            .env("PATH", path)
            .env("OCL_ICD_VENDORS", self.0.path());
        let output = command.env("HERE", source("")).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{line}: {}\n{text}", output.status);
        text
    }

    fn cycles(&self, run: &str) -> Vec<u64> {
        let run: serde_json::Value = serde_json::from_slice(&fs::read(self.path(run)).unwrap()).unwrap();
        run["launches"].as_array().unwrap().iter().map(|launch| launch["cycles"].as_u64().unwrap()).collect()
    }

    fn with_api_test() -> Self {
        let desk = Self::new();
        desk.sh("cc -Wall -Wextra -Werror \"$HERE/tests/api.c\" -pthread -lOpenCL -o api");
        desk
    }
}

#[test]
fn clinfo_lists_the_device_with_no_error() {
    let text = Desk::new().sh("WEIR_BOARD=pac_a10 clinfo");
    assert!(text.contains("pac_a10 : weir RTL simulation") && text.contains("Intel(R) FPGA"), "{text}");
    assert!(!text.contains("error") && !text.contains('<'), "{text}");
}

#[test]
fn pyopencl_uses_weir_and_pocl_in_one_process() {
    let desk = Desk::new();
    desk.sh("cp /etc/OpenCL/vendors/pocl.icd .");
    for device in DEVICES {
        let environment = format!("WEIR_DEVICE={device} PYOPENCL_NO_CACHE=1");
        desk.sh(&format!("{environment} /usr/bin/python3 \"$HERE/tests/both_platforms.py\""));
    }
}

#[test]
fn buffers_events_and_threads_work_and_the_run_replays() {
    let desk = Desk::with_api_test();
    for device in DEVICES {
        assert_eq!(desk.sh(&format!("WEIR_DEVICE={device} WEIR_RUN_DIR={device} ./api all")), "took 64\n");
        desk.sh(&format!("weir run {device}/job.toml --emulate -o again"));
    }
}

#[test]
fn a_deadlock_and_a_stray_write_are_errors_that_the_host_outlives() {
    let desk = Desk::with_api_test();
    for device in DEVICES {
        let text = desk.sh(&format!("WEIR_DEVICE={device} WEIR_HANG_SECONDS=0 ./api faults"));
        let says = |words| text.contains(words);
        assert!(
            says("<source>:7") && says("`link`") && says("outside every buffer") && says("`a`"),
            "{text}"
        );
    }
}

#[test]
fn a_makefile_for_aoc_builds_and_its_times_are_the_cycles() {
    let desk = Desk::new();
    let text = desk.sh("cp \"$HERE\"/../../examples/host/* . && WEIR_RUN_DIR=run make");
    let nanoseconds =
        text.split("0 of 4096 results are wrong, after ").nth(1).and_then(|rest| rest.split(' ').next());
    let cycles = desk.cycles("run/run.json");
    assert!(nanoseconds.unwrap().parse::<u64>().unwrap().abs_diff(cycles[1] * 1000 / 240) <= 1, "{text}");
    assert!(cycles[1] < 5000 && desk.path("squares/reports/report.json").exists());

    desk.sh("weir run run/job.toml -o again");
    assert_eq!(desk.cycles("again/run.json"), cycles);
    let refusal = desk.sh("head -c 999 squares.aocx >cut && mv cut squares.aocx && ! ./host");
    assert!(refusal.contains("damaged or cut short"), "{refusal}");
}

#[test]
fn io_channels_are_files_in_the_hosts_folder() {
    let desk = Desk::new();
    let kernels = r#"channel char in __attribute__((io("kernel_input_ch0"))), out __attribute__((io("kernel_output_ch0")));
        kernel void produce(global int *a, int n) { for (int i = 0; i < 4; i++) write_channel_intel(out, read_channel_intel(in) - 32); }
        kernel void consume(global int *a, int n) { for (int i = 0; i < n; i++) a[i] = (i - 100) * (i - 100); }"#;
    desk.sh("cp \"$HERE\"/../../examples/host/* . && printf weir >kernel_input_ch0");
    fs::write(desk.path("squares.cl"), kernels).unwrap();
    desk.sh("make BOARD='p385a_sch_ax115 -literal' && WEIR_DEVICE=emulator ./host");
    assert_eq!(desk.sh("cat kernel_output_ch0"), "WEIRWEIR");
}
