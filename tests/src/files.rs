//! Jobs from files. Comments in a source say how it is tested:
//!
//! | Comment | Means |
//! |---|---|
//! | `flags: ...` | the board, clock, budget, `--literal` and stall seed, as `weir run` takes them |
//! | `crosscheck: tolerance T` | how far floats may be from PoCL's |
//! | `expect: WORD...` | the source is refused, with each word in the message |

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use weir_boards::Target;
use weir_compiler::{DEFAULT_BUDGET_PERCENT, Options};
use weir_job::Job;

use crate::{Contents, Expected, Failure, Settings, Trial, pocl};

#[derive(Clone, Debug, Parser)]
pub struct Flags {
    #[arg(long, default_value = "a10gx")]
    board: String,
    #[arg(long)]
    clock: Option<u32>,
    #[arg(long, default_value_t = DEFAULT_BUDGET_PERCENT)]
    budget: u32,
    #[arg(long)]
    literal: bool,
    #[arg(long)]
    stall_seed: Option<u64>,
}

impl Flags {
    pub fn settings(&self) -> Settings {
        let mut target = Target::named(&self.board).expect("the flags name a board");
        target.clock_mhz = self.clock.unwrap_or(target.clock_mhz);
        let options = Options { literal: self.literal, budget_percent: self.budget, ..Options::new(target) };
        Settings { options, stall_seed: self.stall_seed }
    }
}

impl Settings {
    pub fn from_flags(flags: &str) -> Self {
        Flags::parse_from(["flags"].into_iter().chain(flags.split_whitespace())).settings()
    }

    pub fn flags(&self) -> String {
        let Options { target, literal, budget_percent, .. } = &self.options;
        let stalls = self.stall_seed.map(|seed| format!(" --stall-seed {seed}")).unwrap_or_default();
        let literal = if *literal { " --literal" } else { "" };
        format!(
            "--board {} --clock {} --budget {budget_percent}{literal}{stalls}",
            target.board.name, target.clock_mhz
        )
    }
}

/// The files of a folder of this crate, by name.
pub fn list(folder: &str) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).expect("the folder exists");
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn jobs(folder: &str) -> Vec<PathBuf> {
    list(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "toml")).collect()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The rest of the line after `key`.
pub fn comment(source: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(source).ok()?;
    Some(text.split_once(key)?.1.lines().next()?.trim().to_owned())
}

/// Reads a job, and holds the front end to PoCL, which runs `NAME.ref.cl` where there is one.
pub fn prepare(path: &Path, settings: &Settings) -> Result<(Trial, Contents), Failure> {
    let job = Job::read(path).map_err(|error| Failure::fault("the job", error))?;
    let reference = Some(path.with_extension("ref.cl")).filter(|it| it.exists()).unwrap_or(job.source());
    let own = comment(&job.source(), "// flags:").map(|flags| Settings::from_flags(&flags));
    let trial = Trial::load(job, own.as_ref().unwrap_or(settings))?;
    let contents = pocl::run(&trial, &reference).map_err(|error| Failure::fault("PoCL", error))?;
    if contents == trial.contents() {
        return Err(Failure::fault("the job", "it changes no buffer"));
    }
    let tolerance = comment(&reference, "crosscheck: tolerance");
    let tolerance = tolerance.and_then(|text| text.split(' ').next()?.parse().ok()).unwrap_or(0.0);
    let wanted =
        trial.check_source(&Expected { contents: contents.into_iter().map(Some).collect(), tolerance })?;
    Ok((trial, wanted))
}

/// A figure of a benchmark in an `anchors.csv`.
pub fn anchor(kernel: &str, column: &str) -> Option<u64> {
    let tables = [include_str!("../bench/anchors.csv"), include_str!("../polybench/anchors.csv")];
    tables.into_iter().find_map(|table| {
        let mut rows = table.lines().map(|line| line.split(','));
        let column = rows.next()?.position(|title| title == column)?;
        rows.find(|row| row.clone().next() == Some(kernel))?.nth(column)?.parse().ok()
    })
}
