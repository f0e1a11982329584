//! Prints the loop IR of a source file: `dump FILE [--top NAME] [BUILD OPTIONS]`.

use std::path::Path;
use std::process::ExitCode;

use weir_frontend::Options;

fn main() -> ExitCode {
    let mut flags: Vec<_> = std::env::args().skip(1).collect();
    let path = flags.remove(0);
    let top =
        flags.first().is_some_and(|flag| flag == "--top").then(|| flags.drain(..2).next_back()).flatten();
    let loaded = weir_frontend::load(Path::new(&path), &Options { flags, top, board: "a10gx".to_owned() });
    let errors = loaded.map_or_else(
        |errors| errors,
        |loaded| {
            loaded.warnings.iter().for_each(|warning| eprintln!("{warning}"));
            print!("{}", loaded.program);
            weir_ir::verify(&loaded.program).err().into_iter().collect()
        },
    );
    errors.iter().for_each(|error| eprintln!("{error}"));
    ExitCode::from(u8::from(!errors.is_empty()))
}
