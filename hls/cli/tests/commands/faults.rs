//! Bad input and bad runs end with a status and a cause.

use crate::{COPY, Desk, JOB};

#[test]
fn bad_input_is_refused_with_file_line_and_cause() {
    let desk = Desk::new();
    desk.write("syntax.cl", &COPY.replace("+ 1;", "+;"));
    desk.write("recursion.cl", "int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); }\nkernel void k(global int *a) { *a = f(*a); }");
    desk.write("malformed.toml", &JOB.replace("count = 4 }", "count = 4"));
    desk.write("misfit.toml", &JOB.replace(", 4]", "]"));
    desk.write("lost.toml", &JOB.replace("copy.cl", "lost.cl"));
    desk.write("board.xml", "<board name=\"b\">\n<global_mem></board>");
    desk.expect("weir compile lost.cl", 1, &["lost.cl: error: cannot read"]);
    desk.expect(
        "weir compile syntax.cl",
        1,
        &["syntax.cl:3:22: error: expected expression", "3 |     to[i]"],
    );
    desk.expect("weir compile recursion.cl", 1, &["recursion.cl:1:", "recurs"]);
    desk.expect("weir compile copy.cl --board board.xml", 1, &["board.xml:2:"]);
    desk.expect("weir run malformed.toml", 1, &["malformed.toml:5:1: error: "]);
    desk.expect("weir run misfit.toml", 1, &["misfit.toml:7:8: error: `copy` takes 3 arguments"]);
    desk.expect("weir run lost.toml", 1, &["lost.toml:1:10: error: cannot read lost.cl"]);
    desk.expect("weir run copy.cl", 1, &["copy.cl: error: this is no job file"]);
    desk.write("huge.toml", &"#".repeat(17 << 20));
    desk.expect("weir run huge.toml", 1, &["limit of 16 MiB"]);
    desk.expect("weir run copy.toml --shard 3/2", 2, &["I/N"]);
    assert!(!desk.path("weir-out").exists());
}

#[test]
fn a_stray_write_names_its_kernel_and_the_nearest_buffer() {
    let desk = Desk::new();
    desk.write("copy.toml", &JOB.replace(", 4]", ", 5]").replace("8] }", "8, 9] }").replace("9, 9]", "9]"));
    desk.expect(
        "weir run copy.toml --literal",
        1,
        &["copy.cl:3:", "kernel `copy` writes outside", "byte 16 of the nearest, `to`"],
    );
    desk.expect("weir run copy.toml --emulate", 1, &["copy.cl:3:", "byte 16 of the nearest, `to`"]);
}

#[test]
fn a_deadlock_names_the_cycle_and_the_depth_that_clears_it() {
    let desk = Desk::new();
    desk.write(
        "lock.cl",
        "channel int data __attribute__((depth(2))), go;
        kernel void a(int n) { for (int i = 0; i < n; i++) write_channel_intel(data, i);
          mem_fence(CLK_CHANNEL_MEM_FENCE); write_channel_intel(go, n); }
        kernel void b(global int *out) { int n = read_channel_intel(go);
          for (int i = 0; i < n; i++) out[0] = read_channel_intel(data); }",
    );
    desk.write(
        "lock.toml",
        r#"source = "lock.cl"
        buffers.out = { type = "int", count = 1 }
        launch = [{ kernel = "a", args = [500] }, { kernel = "b", args = ["out"], queue = 1 }]"#,
    );
    let cycle = "kernel `a` waits for `b`, which waits for `a`";
    desk.expect("weir run lock.toml", 1, &[cycle, "lock.cl:2:", "lock.cl:4:", "a depth of 500 for `data`"]);
}

#[test]
fn a_trap_ends_the_run_at_its_line() {
    let desk = Desk::new();
    desk.write(
        "copy.cl",
        &COPY.replace("    to[i] =", "    if (from[i] == 7) __builtin_trap(); else to[i] ="),
    );
    desk.expect("weir run copy.toml --literal", 1, &["copy.cl:3:"]);
    desk.expect("weir run copy.toml --emulate", 1, &["copy.cl:3:"]);
}

#[test]
fn a_bug_gives_status_70_and_a_folder_that_shows_it_again() {
    let desk = Desk::new();
    // An importer that answers nonsense stands for any fault within weir.
    let broken = |mut command: std::process::Command| {
        command.env("WEIR_IMPORT", "/bin/true").env("TMPDIR", desk.path("")).output().unwrap()
    };
    let output = broken(desk.command("weir run copy.toml"));
    let text = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(70), "{text}");
    let folder = text.trim_end().rsplit_once("with the folder ").unwrap().1;

    std::fs::remove_file(desk.path("copy.cl")).unwrap();
    let mut again = std::process::Command::new("sh");
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_weir")).with_file_name("");
    again.arg(format!("{folder}/reproduce.sh")).env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    assert_eq!(broken(again).status.code(), Some(70));
}
