//! `aoc` and `aocl`.

use crate::{Desk, JOB};

#[test]
fn each_stage_feeds_the_next() {
    let desk = Desk::new();
    let text =
        desk.expect("aoc -c copy.cl -literal --board pac_a10 --report -seed=3 -high-effort", 0, &["II 1"]);
    assert_eq!(text.lines().filter(|line| line.starts_with("note: ")).count(), 1);
    desk.expect("aoc -rtl copy.aoco", 0, &[]);
    desk.expect("aoc copy.aocr -o bin/v1.2", 0, &[]);
    assert!(
        desk.path("copy/reports/report.json").exists() && desk.path("bin/v1.2/rtl/kernel_system.v").exists()
    );
    assert!(desk.read("bin/v1.2.aocx").lines().next().unwrap().contains("no FPGA bitstream"));
    desk.expect("aocl program acl0 bin/v1.2.aocx", 0, &["copy for pac_a10 at 240 MHz"]);

    desk.write("copy.toml", &JOB.replace("copy.cl", "bin/v1.2.aocx"));
    desk.expect("weir run copy.toml --emulate", 0, &[]);
    desk.write("bin/v1.2.aocx", "\u{7f}ELF");
    desk.expect("weir run copy.toml", 1, &["cannot run a bitstream"]);
    desk.expect("aoc copy.cl -baord=x", 2, &["`-baord=x`"]);
}

#[test]
fn several_sources_make_one_program() {
    let desk = Desk::new();
    desk.write("src/more.cl", "#include \"one.h\"\nkernel void more(global int *a) { *a = ONE; }");
    desk.write("src/one.h", "#define ONE 1");
    desk.expect("aoc -march=emulator copy.cl src/more.cl -o both.aocx", 0, &[]);
    desk.expect("aocl env both.aocx", 0, &["copy, more", "to emulate"]);
}

#[test]
fn a_board_package_gives_the_default_board() {
    let desk = Desk::new();
    let board = include_str!("../../../../board-specs/boards/pac_a10.xml").replace("pac_a10", "ours");
    desk.write("bsp/hardware/ours/board_spec.xml", &board);
    desk.write(
        "bsp/board_env.xml",
        r#"<board_env name="bsp"><hardware dir="hardware" default="ours"/></board_env>"#,
    );
    desk.expect("aoc -list-boards -board-package=bsp", 0, &["ours", "a10gx"]);
    let mut aoc = desk.command("aoc -march=emulator copy.cl");
    assert!(aoc.env("AOCL_BOARD_PACKAGE_ROOT", desk.path("bsp")).status().unwrap().success());
    desk.expect("aocl env copy.aocx", 0, &["for ours"]);
}

#[test]
fn the_sdk_folder_has_what_makefiles_look_for() {
    let desk = Desk::new();
    desk.expect("aocl sdk-root sdk", 0, &[]);
    assert!(desk.path("sdk/host/include/CL/opencl.h").exists() && desk.path("sdk/bin/aoc").exists());
    let version = desk.expect("aoc --version", 0, &[]);
    assert_eq!(&version.lines().find(|line| line.contains("Build")).unwrap()[8..10], "19");
}

#[test]
fn objects_link_by_the_names_of_their_channels() {
    let desk = Desk::new();
    let (send, take) = ("write_channel_intel(spare, 1); write_channel_intel(link, 5);", "read_channel_intel");
    desk.write("a.cl", &format!("channel int spare, link;\nkernel void send() {{ {send} }}\n"));
    desk.write(
        "b.cl",
        &format!("channel int link;\nkernel void take(global int *to) {{ *to = {take}(link); }}\n"),
    );
    desk.write("wide.cl", &desk.read("b.cl").replace("channel int", "channel long"));
    for name in ["a", "b", "wide"] {
        desk.expect(&format!("aoc -c -march=emulator {name}.cl"), 0, &[]);
    }
    desk.expect("aoc a.aoco b.aoco -o both.aocx", 0, &[]);
    let launches = "launch = [{ kernel = 'send' }, { kernel = 'take', args = ['to'], queue = 1 }]";
    let data = "buffers.to = { type = 'int', count = 1 }\nexpect.to = { values = [5] }";
    desk.write("both.toml", &format!("source = 'both.aocx'\n{data}\n{launches}\n"));
    desk.expect("weir run both.toml --check", 0, &["equal to the emulator"]);
    desk.expect("aoc a.aoco wide.aoco", 1, &["wide.aoco", "channel `link` another size"]);
    desk.expect("aoc a.aoco a.aoco", 1, &["a kernel `send` too"]);
    desk.expect("aoc a.aoco b.cl", 1, &["b.cl", "with -c first"]);
}
