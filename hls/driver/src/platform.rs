//! The platform and its one device, as the environment sets them up.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use opencl_sys::{CL_INVALID_DEVICE, CL_INVALID_PLATFORM, cl_int};
use weir_boards::{Package, Target};

use crate::object::{Kind, Object, Ref};
use crate::tell;

const DEFAULT_HANG_SECONDS: f64 = 5.0;

pub static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| Object::new(Platform));
/// There is none if the environment is wrong.
pub static DEVICE: LazyLock<Option<Ref<Device>>> =
    LazyLock::new(|| Device::from_environment().map_err(tell).ok().map(Object::new));

pub struct Platform;

pub struct Device {
    /// As `WEIR_BOARD` has it.
    pub board: String,
    /// What source is built for. An `.aocx` brings its own.
    pub target: Target,
    pub emulates: bool,
    pub run_folder: Option<PathBuf>,
    pub stall_seed: Option<u64>,
    pub max_cycles: Option<u64>,
    pub trace: Option<PathBuf>,
    /// How long kernels that are stuck wait for another of the host's threads to free them.
    pub patience: Duration,
}

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    fn from_environment() -> Result<Self, String> {
        let asks_for_emulator = ["INTELFPGA", "ALTERA"].iter().any(|vendor| {
            variable(&format!("CL_CONTEXT_EMULATOR_DEVICE_{vendor}")).is_some_and(|value| value != "0")
        });
        let emulates = match variable("WEIR_DEVICE").map(|value| value.to_ascii_lowercase()).as_deref() {
            None => asks_for_emulator,
            Some("rtl") => false,
            Some("emulator") => true,
            Some(other) => {
                return Err(format!("WEIR_DEVICE is `{other}`, and has to be `rtl` or `emulator`"));
            }
        };
        let board = variable("WEIR_BOARD")
            .map_or_else(Package::default_board_name, Ok)
            .map_err(|error| error.to_string())?;
        let seconds = number("WEIR_HANG_SECONDS")?.unwrap_or(DEFAULT_HANG_SECONDS);
        // The host may change its folder later.
        let path = |name| std::path::absolute(std::env::var_os(name)?).ok();
        Ok(Self {
            target: Target::named(&board).map_err(|error| format!("{}: {}", error.file, error.cause))?,
            board,
            emulates,
            run_folder: path("WEIR_RUN_DIR"),
            stall_seed: number("WEIR_STALL_SEED")?,
            max_cycles: number("WEIR_MAX_CYCLES")?,
            trace: path("WEIR_TRACE"),
            patience: Duration::try_from_secs_f64(seconds)
                .map_err(|error| format!("WEIR_HANG_SECONDS: {error}"))?,
        })
    }

    pub fn memory_bytes(&self) -> u64 {
        self.target.board.memory.banks.iter().map(|bank| bank.size).sum()
    }

    pub fn max_buffer_bytes(&self) -> u64 {
        self.memory_bytes() / 2
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

fn number<T: std::str::FromStr>(name: &str) -> Result<Option<T>, String> {
    variable(name)
        .map(|text| text.parse().map_err(|_| format!("{name} is `{text}`, and has to be a number")))
        .transpose()
}
