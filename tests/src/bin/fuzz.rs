//! Long runs of the generated kernels.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use weir_tests::campaign::{batches, run_batch, settings};
use weir_tests::generate::{finish, generate};

/// Compares generated kernels on this CPU, in the interpreter after each stage, and in RTL.
#[derive(Parser)]
struct Arguments {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// Simulate the Verilog too.
    #[arg(long)]
    rtl: bool,
    /// How many simpler kernels to try for each fault.
    #[arg(long, default_value_t = 150)]
    shrink: usize,
    /// Stop after the batch that brings this many faults.
    #[arg(long, default_value_t = 10)]
    max_faults: usize,
    /// Print the kernels instead.
    #[arg(long)]
    print: bool,
    /// Where each failure goes, as a source and a job file.
    #[arg(short, default_value = "target/fuzz")]
    output: PathBuf,
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let seeds = arguments.from..arguments.from + arguments.count;
    if arguments.print {
        seeds.for_each(|seed| println!("{}", finish(&generate(seed).source)));
        return Ok(ExitCode::SUCCESS);
    }
    fs::create_dir_all(&arguments.output)?;
    let (mut faults, mut refusals, mut next) = (0, 0, seeds.start);
    for batch in batches(seeds) {
        next = batch.end;
        eprint!("seed {}\r", batch.start);
        for mut finding in run_batch(batch.clone(), &settings(batch.start, arguments.rtl)) {
            if finding.failure.refusal {
                refusals += 1;
            } else {
                faults += 1;
                finding.shrink(arguments.shrink);
            }
            let name = format!("seed_{}", finding.seed);
            let path = arguments.output.join(&name).with_extension("cl");
            fs::write(&path, finding.source())?;
            fs::write(path.with_extension("toml"), finding.case.job(&format!("{name}.cl")))?;
            println!("{}: {}", path.display(), finding.failure);
        }
        if faults >= arguments.max_faults {
            break;
        }
    }
    println!(
        "{} seeds: {faults} faults, {refusals} refusals; go on with --from {next}",
        next - arguments.from
    );
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
