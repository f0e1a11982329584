//! The emulator against Oclgrind: the time of the launches alone, on the same data.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use weir_job::Job;
use weir_runtime::{Checks, Emulator};
use weir_tests::files::stem;
use weir_tests::{Settings, Trial, pocl};

pub fn compare(paths: &[PathBuf], settings: &Settings) -> Result<(), Box<dyn Error>> {
    println!("| Kernel | Emulator (ms) | Oclgrind (ms) | Ratio |\n|---|--:|--:|--:|");
    let mut logarithms = 0.0;
    for path in paths {
        let [ours, theirs] = seconds(path, settings)?;
        println!("| {} | {:.1} | {:.1} | {:.1} |", stem(path), 1e3 * ours, 1e3 * theirs, theirs / ours);
        logarithms += (theirs / ours).ln();
    }
    println!(
        "\nGeometric mean: the emulator is {:.1} times as fast",
        (logarithms / paths.len() as f64).exp()
    );
    Ok(())
}

fn seconds(path: &Path, settings: &Settings) -> Result<[f64; 2], Box<dyn Error>> {
    let trial = Trial::load(Job::read(path)?, settings).map_err(|failure| failure.to_string())?;
    let started = Instant::now();
    let mut emulator = Emulator::new(&trial.loaded.program, Checks::Source, None)?;
    trial.plan.run(&mut emulator, &settings.options.target.board.memory, &mut |_| {})?;
    let ours = started.elapsed();
    let (_, theirs) = pocl::run_on("Oclgrind", &trial, &trial.job.source())?;
    Ok([ours, theirs].map(|time| time.as_secs_f64()))
}
