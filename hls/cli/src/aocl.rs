//! `aocl`, for Makefiles and scripts that were written for it.

use std::path::{Path, PathBuf};

use clap::Parser;
use weir_runtime::publish_file;

use crate::build::read_container;
use crate::commands::doctor;
use crate::failure::Result;
use crate::{aoc, console, sdk};

/// weir in place of aocl.
#[derive(Parser)]
#[command(name = "aocl")]
enum Verb {
    /// Print the flags with which to compile a host
    #[command(visible_alias = "cflags")]
    CompileConfig,
    /// Print the flags with which to link a host
    #[command(visible_alias = "linkflags")]
    LinkConfig,
    /// Print the part of link-config that is not libraries
    Ldflags,
    /// Print the libraries of link-config
    Ldlibs,
    /// Print a folder that INTELFPGAOCLSDKROOT can name
    SdkRoot {
        /// Write one here
        folder: Option<PathBuf>,
    },
    /// Check an .aocx; the host loads it by itself
    #[command(visible_alias = "flash")]
    Program { device: String, file: PathBuf },
    /// Say what an .aocx holds
    Env { file: PathBuf },
    /// As `weir doctor`
    #[command(visible_aliases = ["list-devices", "initialize"])]
    Diagnose { arguments: Vec<String> },
    /// Package RTL modules for `aoc -l`
    #[command(subcommand)]
    Library(Library),
    /// Print the version
    Version,
}

#[derive(clap::Subcommand)]
enum Library {
    /// Make an object of an RTL_SPEC file
    HdlCompPkg {
        file: PathBuf,
        #[arg(short)]
        output: Option<PathBuf>,
    },
    /// Make a library of objects
    Create {
        #[arg(required = true)]
        objects: Vec<PathBuf>,
        #[arg(short, required_unless_present = "name")]
        output: Option<PathBuf>,
        #[arg(long)]
        name: Option<PathBuf>,
        #[arg(long, hide = true)]
        vendor: Option<String>,
        #[arg(long, hide = true)]
        version: Option<String>,
    },
}

pub fn main() -> Result {
    let words = std::env::args_os().map(|word| match word.to_str() {
        Some(flag @ ("-name" | "-vendor" | "-version")) => format!("-{flag}").into(),
        _ => word,
    });
    match Verb::parse_from(words) {
        Verb::CompileConfig => say(&[format!("-I{}", sdk::root()?.join(sdk::INCLUDE).display())]),
        Verb::LinkConfig => say(&sdk::link_flags().concat()),
        Verb::Ldflags => say(&sdk::link_flags()[0]),
        Verb::Ldlibs => say(&sdk::link_flags()[1]),
        Verb::SdkRoot { folder: Some(folder) } => sdk::write(&folder)?,
        Verb::SdkRoot { folder: None } => console::out(format!("{}\n", sdk::root()?.display())),
        Verb::Program { file, .. } | Verb::Env { file } => describe(&file)?,
        Verb::Diagnose { .. } => doctor::run().map(|()| console::out("DIAGNOSTIC_PASSED\n"))?,
        Verb::Library(Library::HdlCompPkg { file, output }) => {
            publish_file(
                &output.unwrap_or(file.with_extension("aoco")),
                &weir_frontend::pack_library(&[file])?,
            )?;
        }
        Verb::Library(Library::Create { objects, output, name, .. }) => {
            let output = output.or(name).unwrap_or_default().with_extension("aoclib");
            publish_file(&output, &weir_frontend::pack_library(&objects)?)?;
        }
        Verb::Version => console::out(aoc::VERSION),
    }
    Ok(())
}

/// A Makefile hands these to the shell.
fn say(words: &[String]) {
    let quote = |word: &String| match word.contains(|c: char| !c.is_alphanumeric() && !"/-_.,+=".contains(c))
    {
        true => shlex::try_quote(word).unwrap_or_default().into_owned(),
        false => word.clone(),
    };
    console::out(words.iter().map(quote).collect::<Vec<_>>().join(" ") + "\n");
}

fn describe(file: &Path) -> Result {
    let binary = read_container(file)?;
    let kernels: Vec<_> = binary.program.kernels.iter().map(|kernel| &*kernel.name).collect();
    let purpose = if binary.hardware.is_some() { "simulate or emulate" } else { "emulate" };
    let (file, board, mhz) = (file.display(), &binary.board.name, binary.clock_mhz);
    console::out(format!(
        "{file} is no bitstream. It holds {} for {board} at {mhz} MHz, to {purpose}.\n",
        kernels.join(", ")
    ));
    Ok(())
}
