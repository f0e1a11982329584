//! The flags that all compiling commands share, and the call of the compiler.

use std::path::Path;

use weir_boards::{CLOCK_RANGE_MHZ, DEFAULT_BOARD, Target};
use weir_compiler::{DEFAULT_BUDGET_PERCENT, Design, Loaded, Options};
use weir_runtime::{Binary, Hardware, file_error};

use crate::failure::Result;
use crate::{console, reproducer};

#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "The options of clBuildProgram are taken too: -cl-*, -w, -Werror, and -ffp-reassociate."
)]
pub struct BuildFlags {
    /// A board's name, or its board_spec.xml
    #[arg(long, value_name = "NAME|PATH", default_value = DEFAULT_BOARD)]
    pub board: String,
    /// The clock to build for [default: the board's]
    #[arg(long, value_name = "MHZ", value_parser = parse_clock)]
    pub clock: Option<u32>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for headers in this folder
    #[arg(short = 'I', value_name = "FOLDER")]
    pub includes: Vec<String>,
    /// Call the modules of this RTL library
    #[arg(short = 'l', value_name = "LIBRARY")]
    pub libraries: Vec<String>,
    /// Look for RTL libraries in this folder
    #[arg(short = 'L', value_name = "FOLDER")]
    pub library_folders: Vec<String>,
    /// The entry of an IR file that marks no kernel
    #[arg(long, value_name = "NAME")]
    pub top: Option<String>,
    /// Build the loops as written, with no parallelism beyond what pragmas ask for
    #[arg(long)]
    pub literal: bool,
    /// The share of the device that automatic parallelism may fill
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_BUDGET_PERCENT,
          value_parser = clap::value_parser!(u32).range(0..=100))]
    pub budget: u32,
    /// Where [`spell_for_clap`] puts the options that have one dash and a long name.
    #[arg(long = "build-option", hide = true)]
    pub others: Vec<String>,
}

pub fn parse_clock(text: &str) -> std::result::Result<u32, String> {
    let (low, high) = CLOCK_RANGE_MHZ.into_inner();
    let mhz = text.parse().ok().filter(|mhz| CLOCK_RANGE_MHZ.contains(mhz));
    mhz.ok_or(format!("expected a whole number of MHz from {low} to {high}"))
}

/// Whether the front end takes this word as it is.
pub fn is_build_option(word: &str) -> bool {
    word.starts_with("-cl-") || word.starts_with("-ffp-") || word == "-w" || word == "-Werror"
}

pub fn spell_for_clap(word: std::ffi::OsString) -> std::ffi::OsString {
    word.to_str()
        .filter(|word| is_build_option(word))
        .map(|word| format!("--build-option={word}").into())
        .unwrap_or(word)
}

impl BuildFlags {
    pub fn options(&self) -> Result<Options> {
        let target = target(&self.board, self.clock)?;
        let valued = [
            ("-D", &self.defines),
            ("-I", &self.includes),
            ("-l", &self.libraries),
            ("-L", &self.library_folders),
        ];
        let flags =
            valued.iter().flat_map(|(flag, values)| values.iter().map(move |value| format!("{flag}{value}")));
        Ok(Options {
            flags: flags.chain(self.others.iter().cloned()).collect(),
            top: self.top.clone(),
            literal: self.literal,
            budget_percent: self.budget,
            ..Options::new(target)
        })
    }
}

pub fn target(board: &str, clock_mhz: Option<u32>) -> Result<Target> {
    reproducer::note_inputs([board]);
    let target = Target::named(board)?;
    target.warning().into_iter().for_each(console::warn_of);
    Ok(Target { clock_mhz: clock_mhz.unwrap_or(target.clock_mhz), ..target })
}

/// Whether the file holds a program that is compiled already.
pub fn is_container(path: &Path) -> bool {
    path.extension()
        .is_some_and(|given| ["aocx", "aocr", "aoco"].iter().any(|known| given.eq_ignore_ascii_case(known)))
}

pub fn read_container(path: &Path) -> Result<Binary> {
    if path.exists() && !path.is_file() {
        return Err(file_error(path, "it is not a regular file").into());
    }
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read the file: {error}"));
    Ok(bytes.and_then(|bytes| Binary::from_bytes(&bytes)).map_err(|cause| file_error(path, cause))?)
}

/// Runs the front end, which gives all that the emulator needs.
pub fn load(path: &Path, options: &Options) -> Result<Binary> {
    reproducer::note_inputs([path]);
    let Loaded { program, warnings } = weir_compiler::load(path, options)?;
    reproducer::note_inputs(&program.files);
    console::warn(&warnings);
    let Target { board, clock_mhz, .. } = &options.target;
    Ok(Binary { board: (**board).clone(), clock_mhz: *clock_mhz, program, hardware: None })
}

/// Runs the rest of the compiler.
pub fn make_hardware(binary: &Binary, options: &Options) -> Result<Hardware> {
    let loaded = Loaded { program: binary.program.clone(), warnings: Vec::new() };
    let Design { rtl, manifest, report, warnings, .. } = weir_compiler::compile_loaded(loaded, options)?;
    if !options.flags.iter().any(|flag| flag == "-w") {
        console::warn(&warnings);
    }
    Ok(Hardware { rtl, manifest, report })
}
