//! Runs the `sh` blocks of the manual. Each line of a `text` block after one has to be in what it prints.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{COPY, Desk, JOB};

/// What installs, serves or takes minutes has only its targets or its flags checked.
const STAND_INS: &str = r#"
make() { if [ "$1" = -C ]; then command make "$@"; else command make -n -C "$CHECKOUT" "$@" >/dev/null; fi; }
weir() { case $1 in explore | synth) command weir "$@" --help ;; *) command weir "$@" ;; esac; }
weir-fuzz() { command weir-fuzz "$@" --help; }
"#;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// It looks like a built checkout, with a suite of jobs.
fn furnish() -> Desk {
    let desk = Desk(tempfile::tempdir().unwrap());
    desk.write("jobs/copy.cl", COPY);
    ["jobs/copy.toml", "jobs/again.toml"].into_iter().for_each(|name| desk.write(name, JOB));
    run(&desk, r#"cp -r "$CHECKOUT/examples" . && mkdir target && ln -s "$BUILT" target/release"#);
    desk
}

fn run(desk: &Desk, script: &str) -> String {
    let built = Path::new(env!("CARGO_BIN_EXE_weir")).with_file_name("");
    let path = format!("{}:{}", built.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell.arg("-ec").arg(format!("{STAND_INS}{script}")).current_dir(&desk.0).env("PATH", path);
    shell.env("CHECKOUT", checkout()).env("BUILT", built).env_remove("MAKEFLAGS");
    let output =
        shell.envs([("SLURM_ARRAY_TASK_ID", "1"), ("SLURM_ARRAY_TASK_COUNT", "2")]).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{script}\n{text}");
    text
}

#[test]
fn the_commands_of_each_page_run_and_print_what_it_shows() {
    let docs = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let mut blocks = 0;
    for page in pages.chain([checkout().join("README.md")]) {
        let (desk, mut printed) = (furnish(), None);
        for block in fs::read_to_string(&page).unwrap().split("```").skip(1).step_by(2) {
            match (block.split_once('\n').unwrap(), printed.take()) {
                (("sh", script), _) => (printed, blocks) = (Some(run(&desk, script)), blocks + 1),
                (("text", lines), Some(printed)) => {
                    lines
                        .lines()
                        .for_each(|line| assert!(printed.contains(line), "no `{line}` in:\n{printed}"));
                }
                _ => {}
            }
        }
    }
    assert!(blocks > 15);
}
