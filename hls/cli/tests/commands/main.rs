//! The commands, run as a user runs them.

mod aoc;
mod cache;
mod faults;
mod manual;
mod suites;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const COPY: &str = "kernel void copy(global const int *restrict from, global int *restrict to, int n) {
  for (int i = 0; i < n; i++)
    to[i] = from[i] + 1;
}
";
const JOB: &str = r#"source = "copy.cl"
[buffers]
from = { type = "int", values = [5, 6, 7, 8] }
to = { type = "int", count = 4 }
[[launch]]
kernel = "copy"
args = ["from", "to", 4]
[expect]
to = { values = [6, 7, 8, 9] }
"#;

/// A folder with `copy.cl` and `copy.toml`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::Builder::new().prefix("a desk").tempdir().unwrap());
        desk.write("copy.cl", COPY);
        desk.write("copy.toml", JOB);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command =
            Command::new(PathBuf::from(env!("CARGO_BIN_EXE_weir")).with_file_name(words.next().unwrap()));
        command.args(words).current_dir(&self.0);
        command
    }

    /// Checks the exit status, and that each phrase is somewhere in what it prints.
    #[track_caller]
    fn expect(&self, line: &str, status: i32, phrases: &[&str]) -> String {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(status), "{line}\n{text}");
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{line}\nlacks `{phrase}`:\n{text}"));
        text
    }
}

#[test]
fn the_example_runs_and_agrees_with_the_emulator() {
    let desk = Desk::new();
    desk.expect("weir example", 0, &["blur.toml"]);
    desk.expect("weir run blur.toml --check --literal --stall-seed 1", 0, &["equal to the emulator"]);
    assert!(
        desk.read("weir-out/smooth.npy").contains("<f4")
            && desk.read("weir-out/run.json").contains("\"blur\"")
    );
}

#[test]
fn a_container_of_the_first_format_still_runs() {
    let desk = Desk::new();
    desk.write("old.aocx", include_str!("format-1.aocx"));
    desk.write("copy.toml", &JOB.replace("copy.cl", "old.aocx"));
    desk.expect("weir run copy.toml --check", 0, &["equal to the emulator"]);
}

#[test]
fn a_trace_is_written_even_when_the_run_fails() {
    let desk = Desk::new();
    desk.expect("weir run copy.toml --literal --trace --max-cycles 50", 1, &["not ended after 50 cycles"]);
    assert!(desk.read("weir-out/trace.fst").len() > 1000);
}

#[test]
fn io_channels_are_fed_and_captured_and_printf_prints() {
    let desk = Desk::new();
    desk.write(
        "io.cl",
        r#"channel int in __attribute__((io("kernel_input_ch0")));
        channel short out __attribute__((io("kernel_output_ch0")));
        kernel void odd(int n) {
          for (int i = 0; i < n; i++) {
            int value = read_channel_intel(in);
            if (value & 1) write_channel_intel(out, value); else printf("%d is even, %.1f\n", value, 0.5f * i);
          }
        }"#,
    );
    let job = r#"source = "io.cl"
        buffers = { a = { type = "int", values = [1, 2, 3, -5] }, b = { type = "short", count = 4 } }
        io = { kernel_input_ch0 = "a", kernel_output_ch0 = "b" }
        launch = [{ kernel = "odd", args = [4] }]
        expect.b.values = [1, 3, -5, 0]"#;
    desk.write("io.toml", job);
    desk.expect("weir run io.toml --board p385a_sch_ax115 --check --stall-seed 2", 0, &["2 is even, 0.5\n"]);
    assert!(desk.read("weir-out/run.json").contains("\"kernel_output_ch0\": 3"));
    desk.write("io.toml", &job.replace("count = 4", "count = 2").replace(", -5, 0]", "]"));
    desk.expect(
        "weir run io.toml --board p385a_sch_ax115",
        1,
        &["io.toml:3", "sends more than the 2 values of `b`"],
    );
}

#[test]
fn only_what_weir_wrote_is_replaced() {
    let desk = Desk::new();
    desk.write("out/rtl/mine.v", "mine");
    desk.expect("weir run copy.toml --literal -o out", 0, &[]);
    desk.write("other.cl", "kernel void other(global int *a) { *a = 1; }");
    desk.expect("weir compile other.cl -o out", 0, &["kernel other"]);
    assert!(!desk.path("out/rtl/kernel_copy.v").exists() && !desk.path("out/run.json").exists());

    let report = desk.read("out/report.json");
    desk.write("other.cl", "kernel void other(");
    desk.expect("weir compile other.cl -o out", 1, &["other.cl:1:"]);
    assert_eq!((desk.read("out/report.json"), desk.read("out/rtl/mine.v")), (report, "mine".into()));

    desk.expect("weir run copy.toml --emulate -o .", 0, &[]);
    desk.write(
        "again.toml",
        &JOB.replace("{ values = [6, 7, 8, 9] }", "{ file = \"to.npy\" }").replace("4]", "3]"),
    );
    desk.expect(
        "weir run again.toml --emulate -o .",
        1,
        &["to.npy: error: a result would replace this input"],
    );
}
