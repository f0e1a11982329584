//! Long runs of generated kernels and of Csmith's programs.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use weir_tests::campaign::{Depth, batches, run_batch, settings};
use weir_tests::generate::{FIRST_MEMORY_SEED, finish, generate};
use weir_tests::{Failure, csmith};

/// Compiling is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compares random kernels on this CPU, in the interpreter after each stage, and in RTL.
#[derive(Parser)]
struct Arguments {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// How far each kernel is taken.
    #[arg(long, default_value = "stages")]
    to: Depth,
    /// Csmith's C programs instead of generated OpenCL.
    #[arg(long)]
    csmith: bool,
    /// Kernels that try element types, access patterns and attributes on on-chip arrays.
    #[arg(long, conflicts_with = "csmith")]
    memories: bool,
    /// How many simpler kernels to try for each fault.
    #[arg(long, default_value_t = 100)]
    shrink: usize,
    /// Stop after the batch that brings this many faults.
    #[arg(long, default_value_t = 10)]
    max_faults: usize,
    /// Print the kernels instead.
    #[arg(long, conflicts_with = "csmith")]
    print: bool,
    /// Where each failure goes, as a source and a job file.
    #[arg(short, default_value = "target/fuzz")]
    output: PathBuf,
}

#[derive(Default)]
struct Tally {
    tried: u64,
    faults: usize,
    refusals: usize,
}

impl Tally {
    fn add(&mut self, job: &Path, failure: &Failure) {
        *if failure.refusal { &mut self.refusals } else { &mut self.faults } += 1;
        println!("{}: {failure}", job.display());
    }
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let first = if arguments.memories { arguments.from | FIRST_MEMORY_SEED } else { arguments.from };
    let seeds = first..first + arguments.count;
    if arguments.print {
        seeds.for_each(|seed| println!("{}", finish(&generate(seed).source)));
        return Ok(ExitCode::SUCCESS);
    }
    fs::create_dir_all(&arguments.output)?;
    let (mut tally, mut next) = (Tally::default(), seeds.start);
    for batch in batches(seeds) {
        eprint!("seed {}\r", batch.start);
        next = batch.end;
        if arguments.csmith {
            run_csmith(batch, &arguments, &mut tally)?;
        } else {
            run_generated(batch, &arguments, &mut tally);
        }
        if tally.faults >= arguments.max_faults {
            break;
        }
    }
    let Tally { tried, faults, refusals } = tally;
    println!("{tried} tried: {faults} faults, {refusals} refusals; go on with --from {next}");
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_generated(seeds: Range<u64>, arguments: &Arguments, tally: &mut Tally) {
    tally.tried += seeds.end - seeds.start;
    for mut finding in run_batch(seeds, arguments.to) {
        if !finding.failure.refusal {
            finding.shrink(arguments.shrink);
        }
        tally.add(&finding.save(&arguments.output), &finding.failure);
    }
}

fn run_csmith(seeds: Range<u64>, arguments: &Arguments, tally: &mut Tally) -> std::io::Result<()> {
    for seed in seeds {
        let folder =
            tempfile::Builder::new().prefix(&format!("csmith_{seed}_")).tempdir_in(&arguments.output)?;
        let result = csmith::run(seed, folder.path(), arguments.to);
        tally.tried += u64::from(result != Ok(false));
        if let Err(mut failure) = result {
            failure.detail += &format!("\n  with {}", settings(seed).flags());
            tally.add(&folder.keep().join("program.toml"), &failure);
        }
    }
    Ok(())
}
