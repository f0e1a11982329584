//! `aoc`, for Makefiles that were written for it.

mod flags;
mod link;

use std::path::{Path, PathBuf};

use weir_boards::{DEFAULT_BOARD, Package};
use weir_compiler::Options;
use weir_runtime::{Binary, Files, publish_file};

use self::flags::{Action, Flags};
use crate::build::{self, is_container};
use crate::commands::boards;
use crate::console;
use crate::failure::Result;

/// Makefiles cut the version from the line with `Build`.
pub const VERSION: &str = concat!(
    "weir ",
    env!("CARGO_PKG_VERSION"),
    ", in place of the FPGA SDK for OpenCL\nVersion 19.1.0 Build 0 is the one whose flags and macros it follows\n"
);
const WRONG_USAGE: i32 = 2;

pub fn main() -> Result {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let flags = Flags::parse(words).unwrap_or_else(|cause| {
        console::err(format!("error: {cause}\n  `aoc -help` lists the flags\n"));
        std::process::exit(WRONG_USAGE)
    });
    let package =
        flags.package.as_deref().map_or_else(Package::from_environment, |root| Package::read(root).map(Some));
    match flags.action {
        Action::Help => console::out(include_str!("help.txt")),
        Action::Version => console::out(VERSION),
        Action::ListBoards => boards::list(package?)?,
        _ => compile(&flags, package?)?,
    }
    Ok(())
}

fn compile(flags: &Flags, package: Option<Package>) -> Result {
    if !flags.ignored.is_empty() {
        console::err(format!("note: weir makes no bitstream, and ignores {}\n", flags.ignored.join(" ")));
    }
    if flags.waveform {
        console::err("note: for a waveform, run the host with WEIR_TRACE=FILE.fst\n");
    }
    let first = &flags.inputs[0];
    let (output, folder) = output_names(flags);
    if flags.shared || first.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
        return Ok(publish_file(&output, &weir_frontend::pack_library(&flags.inputs)?)?);
    }
    let mut options = Options {
        flags: flags.front_end.clone(),
        literal: flags.literal,
        budget_percent: flags.budget_percent,
        ..Options::new(build::target(&find_board(flags.board.as_deref(), package), flags.clock_mhz)?)
    };
    // The front end takes the sources after the first as it takes libraries.
    options
        .flags
        .extend(flags.inputs[1..].iter().map(|input| format!("-l{}", Path::new(".").join(input).display())));
    if flags.action == Action::Check {
        let board = options.target.board.name.clone();
        console::warn(&weir_frontend::check(
            first,
            &weir_frontend::Options { flags: options.flags, top: None, board },
        )?);
        return Ok(());
    }
    let binary = console::with_status(&first.display().to_string(), |status| {
        status.set("compiling");
        make_binary(first, flags, &mut options)
    })?;
    write(&binary, flags, &output, &folder)
}

/// A later stage keeps what an earlier one built, unless it is told of another board or clock.
fn make_binary(source: &Path, flags: &Flags, options: &mut Options) -> Result<Binary> {
    let mut binary = if flags.inputs.iter().any(|input| is_container(input)) {
        link::link(&flags.inputs)?
    } else {
        build::load(source, options)?
    };
    let earlier = (binary.board.clone(), binary.clock_mhz);
    if flags.board.is_some() && binary.board != *options.target.board {
        (binary.board, binary.clock_mhz) = ((*options.target.board).clone(), options.target.clock_mhz);
    }
    binary.clock_mhz = flags.clock_mhz.unwrap_or(binary.clock_mhz);
    options.target = binary.target();
    binary.hardware = match binary.hardware.take() {
        _ if flags.emulator => None,
        Some(hardware) if (&earlier.0, earlier.1) == (&binary.board, binary.clock_mhz) => Some(hardware),
        _ => Some(build::make_hardware(&binary, options)?),
    };
    Ok(binary)
}

fn write(binary: &Binary, flags: &Flags, output: &Path, folder: &Path) -> Result {
    if let Some(hardware) = &binary.hardware {
        let mut files = Files::default();
        hardware.add_rtl(&mut files, &binary.target());
        hardware.add_reports(&mut files, "reports/");
        files.add("reports/report.html", weir_explorer::report_page(&hardware.report, None, true));
        files.add("report.json", hardware.report.to_json());
        match folder.is_file() {
            true => console::warn_of(format!("{} is a file, so there are no reports", folder.display())),
            false => files.publish(folder, &flags.inputs)?,
        }
        if flags.report {
            console::out(hardware.report.summary());
        }
    }
    publish_file(output, &binary.to_bytes())?;
    if flags.verbose {
        let (output, board) = (output.display(), &binary.board.name);
        console::out(format!("aoc: wrote {output} for {board}; weir runs it, and it is no bitstream\n"));
    }
    Ok(())
}

/// The file, and the folder beside it.
fn output_names(flags: &Flags) -> (PathBuf, PathBuf) {
    let folder = match &flags.output {
        Some(named) if is_container(named) => named.with_extension(""),
        Some(named) => named.clone(),
        None => flags.inputs[0].file_stem().unwrap_or_default().into(),
    };
    let extension = match flags.action {
        Action::Object => "aoco",
        Action::Rtl => "aocr",
        _ => "aocx",
    };
    (folder.with_added_extension(extension), folder)
}

fn find_board(wanted: Option<&str>, package: Option<Package>) -> String {
    let Package { default_board, boards } =
        package.unwrap_or(Package { default_board: None, boards: Vec::new() });
    let name = wanted.or(default_board.as_deref()).unwrap_or(DEFAULT_BOARD);
    let packaged = boards.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
    packaged.map_or(name.into(), |(_, file)| file.to_string_lossy().into_owned())
}
