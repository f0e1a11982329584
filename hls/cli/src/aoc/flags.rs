//! aoc's command line. A flag has one dash or two, and its value follows `=` or a space.

use std::path::PathBuf;

use weir_compiler::DEFAULT_BUDGET_PERCENT;

use crate::build::parse_clock;

/// These matter only to Quartus or to aoc's own optimiser. The first list takes a value.
const IGNORED_WITH_VALUE: [&str; 15] = [
    "seed",
    "no-interleaving",
    "sw-dimm-partition-size",
    "const-cache-bytes",
    "bsp-flow",
    "parallel",
    "opt-arg",
    "llc-arg",
    "sysinteg-arg",
    "util",
    "add-ini",
    "num-reorder",
    "timing-failure-allowed-slack",
    "max-mem-percent-with-replication",
    "hyper-optimized-handshaking",
];
/// Of these a value may follow `=`.
const IGNORED: [&str; 24] = [
    "profile",
    "profile-shared-counters",
    "high-effort",
    "fast-compile",
    "incremental",
    "incremental-grouping",
    "incremental-input-dir",
    "incremental-flow",
    "global-ring",
    "duplicate-ring",
    "force-single-store-ring",
    "sw-dimm-partition",
    "ecc",
    "save-temps",
    "dont-error-if-large-area-est",
    "auto-pipeline",
    "no-hardware-kernel-invocation-queue",
    "emulator-channel-depth-model",
    "fast-emulator",
    "legacy-emulator",
    "no-env-check",
    "dsp-mode",
    "time",
    "O3",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    Help,
    Version,
    ListBoards,
    Check,
    Object,
    Rtl,
    #[default]
    Executable,
}

#[derive(Debug, Default, PartialEq)]
pub struct Flags {
    pub action: Action,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub board: Option<String>,
    pub package: Option<PathBuf>,
    pub clock_mhz: Option<u32>,
    pub emulator: bool,
    /// The input is a library's source.
    pub shared: bool,
    pub report: bool,
    pub verbose: bool,
    pub waveform: bool,
    pub literal: bool,
    pub budget_percent: u32,
    pub front_end: Vec<String>,
    pub ignored: Vec<String>,
}

impl Flags {
    pub fn parse(words: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let mut flags = Self { budget_percent: DEFAULT_BUDGET_PERCENT, ..Self::default() };
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match word.strip_prefix("--").or(word.strip_prefix('-')) {
                Some(flag) => flags.take(flag, &mut words).map_err(|cause| format!("`{word}`: {cause}"))?,
                None => flags.inputs.push(word.into()),
            }
        }
        let needs_input = !matches!(flags.action, Action::Help | Action::Version | Action::ListBoards);
        if needs_input && flags.inputs.is_empty() {
            Err("there is no file to compile".into())
        } else {
            Ok(flags)
        }
    }

    fn take(&mut self, flag: &str, rest: &mut impl Iterator<Item = String>) -> Result<(), String> {
        let (name, joined) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut value = || joined.map(str::to_owned).or_else(|| rest.next()).ok_or("it needs a value");
        match name {
            "h" | "help" => self.action = Action::Help,
            "V" | "version" => self.action = Action::Version,
            "list-boards" => self.action = Action::ListBoards,
            "fsyntax-only" => self.action = Action::Check,
            "c" => self.action = Action::Object,
            "rtl" | "s" => self.action = Action::Rtl,
            "o" => self.output = Some(value()?.into()),
            "board" => self.board = Some(value()?),
            "board-package" => {
                self.package = Some(value()?.into()).filter(|path: &PathBuf| !path.as_os_str().is_empty())
            }
            "fmax" | "clock" => {
                self.clock_mhz = Some(parse_clock(value()?.to_ascii_lowercase().trim_end_matches("mhz"))?)
            }
            "march" => match &*value()? {
                "emulator" => self.emulator = true,
                "simulator" => self.emulator = false,
                _ => return Err("expected `emulator` or `simulator`".into()),
            },
            "shared" => self.shared = true,
            "report" => self.report = true,
            "v" => self.verbose = true,
            "q" | "quiet" => self.verbose = false,
            "ghdl" => self.waveform = true,
            "literal" => self.literal = true,
            "budget" => {
                self.budget_percent =
                    value()?.parse().ok().filter(|&share| share <= 100).ok_or("expected 0 to 100")?;
            }
            "D" | "U" | "I" | "l" | "L" => self.front_end.push(format!("-{name}{}", value()?)),
            _ if IGNORED_WITH_VALUE.contains(&name) => self.ignored.push(format!("-{name}={}", value()?)),
            _ if IGNORED.contains(&name) => self.ignored.push(format!("-{flag}")),
            _ => {
                let word = format!("-{flag}");
                weir_frontend::check_flags(std::slice::from_ref(&word))
                    .map_err(|_| "aoc has no such flag here")?;
                self.front_end.push(word);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags, String> {
        Flags::parse(line.split(' ').map(str::to_owned))
    }

    #[test]
    fn old_and_new_spellings_agree() {
        let new =
            parse("-board=pac_a10 -clock=300MHz k.cl -seed=3 -DN=2 -legacy-emulator -fp-relaxed").unwrap();
        let old =
            parse("k.cl --board pac_a10 --fmax 300 --seed 3 -D N=2 --legacy-emulator --fp-relaxed").unwrap();
        assert_eq!(old, new);
        assert_eq!((new.clock_mhz, new.front_end.join(" ")), (Some(300), "-DN=2 -fp-relaxed".into()));
    }

    #[test]
    fn a_wrong_flag_is_named() {
        assert_eq!(parse("k.cl -baord=x").unwrap_err(), "`-baord=x`: aoc has no such flag here");
        assert_eq!(parse("k.cl -o").unwrap_err(), "`-o`: it needs a value");
    }
}
