//! Many jobs at once, as in CI.

use crate::{COPY, Desk, JOB};

#[test]
fn a_suite_runs_every_job_and_reports_each_in_junit() {
    let desk = Desk::new();
    desk.write("<wrong>.toml", &JOB.replace("8, 9]", "8, 10]"));
    desk.write("slow.toml", &format!("{JOB}[limits]\ncycles = 10\nii = 1\nluts = 5\n"));
    let text = desk.expect(
        "weir run slow.toml copy.toml <wrong>.toml --literal -o out --junit junit.xml",
        1,
        &[
            "to[3] is 9, not 10",
            "slow.toml:11:10: error: the count of cycles",
            "estimate of LUTs",
            "1 passed, 2 failed",
        ],
    );
    assert!(!text.contains("the II") && desk.path("out/copy/to.npy").exists());

    let junit = desk.read("junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let cases = junit.descendants().filter(|node| node.has_tag_name("testcase"));
    let verdicts = cases.map(|case| {
        (case.attribute("name").unwrap(), case.children().any(|part| part.has_tag_name("failure")))
    });
    assert_eq!(verdicts.collect::<Vec<_>>(), [("<wrong>", true), ("copy", false), ("slow", true)]);
}

#[test]
fn shards_share_out_the_jobs_in_whatever_order_they_are_named() {
    let desk = Desk::new();
    ["a.toml", "b.toml"].iter().for_each(|name| desk.write(name, JOB));
    desk.expect(
        "weir run a.toml b.toml copy.toml --emulate --shard 1/2",
        0,
        &["a: ok", "copy: ok", "2 passed"],
    );
    desk.expect("weir run b.toml copy.toml a.toml --emulate --shard 2/2", 0, &["b: ok", "1 passed"]);
    desk.expect("weir run a.toml b.toml --emulate --shard 3/3", 0, &["0 passed"]);
    assert!(desk.path("weir-out/b/run.json").exists());
}

#[test]
fn diff_shows_ii_area_and_cycles() {
    let desk = Desk::new();
    desk.expect("weir run copy.toml --literal -o old", 0, &[]);
    desk.write("copy.cl", &COPY.replace("  for", "#pragma ii 3\n  for"));
    desk.expect("weir run copy.toml --literal -o new", 0, &[]);
    desk.expect(
        "weir diff old new",
        0,
        &["kernel copy, loop at line 3, II: 1 -> 3", "\ncycles: ", "estimated "],
    );
    desk.expect("weir diff old old", 0, &["no change"]);
    desk.expect("weir diff old old/rtl", 1, &["no report.json"]);
}
