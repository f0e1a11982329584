//! Each reader as a function that must not panic, whatever its bytes. `fuzz.sh` links this with libFuzzer.

use std::path::Path;
use std::sync::LazyLock;

use weir_boards::{Board, Target};
use weir_ir::Program;
use weir_job::{Array, Job};
use weir_runtime::{Binary, Checks, Emulator, Plan};

static PROGRAM: LazyLock<Program> =
    LazyLock::new(|| weir_ir::parse("", include_str!("../seeds/ir/sum.ir")).expect("the seed is right"));

/// Says whether the reader accepts the bytes.
pub fn read(reader: &str, bytes: &[u8]) -> bool {
    let text = || String::from_utf8_lossy(bytes).into_owned();
    match reader {
        "dialect" => weir_frontend::rewrite_dialect(bytes).0 != bytes,
        "ir" => ir(&text()),
        "board" => board(&text()),
        "job" => job(text()),
        "npy" => npy(bytes),
        "aocx" => aocx(bytes),
        _ => panic!("there is no reader `{reader}`"),
    }
}

fn ir(text: &str) -> bool {
    let Ok(program) = weir_ir::parse("", text) else { return false };
    let printed = program.to_string();
    assert_eq!(weir_ir::parse("", &printed).map(|again| again.to_string()), Ok(printed));
    true
}

fn board(text: &str) -> bool {
    let Ok(board) = Board::parse(Path::new("board_spec.xml"), text) else { return false };
    let target = Target::new(board);
    std::hint::black_box((target.period(), target.warning(), target.board.memory.interleaved_banks()));
    true
}

fn job(text: String) -> bool {
    let Ok(job) = Job::parse(Path::new("/nowhere/job.toml"), text) else { return false };
    // Large buffers only take time, and files are not the job's text.
    let mut entries = job.file.buffers.values().chain(job.file.expect.values()).map(|entry| entry.get_ref());
    let is_slow = |count: u64| (1 << 12..=1 << 32).contains(&count);
    !entries.any(|entry| entry.file.is_some() || entry.count.is_some_and(is_slow))
        && job.flags().is_ok()
        && Plan::new(&job, &PROGRAM).is_ok()
}

fn npy(bytes: &[u8]) -> bool {
    let Ok(array) = Array::from_npy(bytes) else { return false };
    assert_eq!(Array::from_npy(&array.to_npy()).map(|again| again.bytes), Ok(array.bytes));
    true
}

/// The bytes are edits to a container's JSON, four each: where, how many bytes go, and what comes
/// instead. The checksum is then made to fit, since no mutation would get past it.
fn aocx(edits: &[u8]) -> bool {
    static SAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let board = Board::find("a10gx").expect("it is built in");
        Binary { board, clock_mhz: 240, program: PROGRAM.clone(), hardware: None }.to_bytes()
    });
    let lines: Vec<_> = SAMPLE.split(|&byte| byte == b'\n').collect();
    let mut json = lines[3].to_vec();
    for &[low, high, dropped, byte] in edits.as_chunks().0.iter().take(64) {
        let at = usize::from(u16::from_le_bytes([low, high])) % (json.len() - 3);
        json.splice(at..at + usize::from(dropped % 4), [byte]);
    }
    let file = [lines[0], lines[1], blake3::hash(&json).to_hex().as_bytes(), &json].join(&b'\n');
    Binary::from_bytes(&file).is_ok_and(|binary| {
        std::hint::black_box(binary.target().period());
        Emulator::new(&binary.program, Checks::Source, None).is_ok()
    })
}

/// What libFuzzer calls. `WEIR_READER` names the reader.
///
/// # Safety
/// `data` points to `size` bytes.
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
pub unsafe extern "C" fn test_one_input(data: *const u8, size: usize) -> i32 {
    static READER: LazyLock<String> = LazyLock::new(|| std::env::var("WEIR_READER").unwrap_or_default());
    // SAFETY: the caller promises it.
    read(&READER, unsafe { std::slice::from_raw_parts(data, size) });
    0
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn files_are_read_as_other_systems_save_them() {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let (path, job) = (Path::new("a"), include_str!("../seeds/job/sum.toml"));
        let steps = |text| Job::parse(path, text).unwrap().steps(&PROGRAM).unwrap();
        assert_eq!(steps(saved(job)), steps(job.into()));
        let board = include_str!("../../../board-specs/boards/pac_a10.xml");
        assert_eq!(Board::parse(path, &saved(board)).unwrap(), Board::parse(path, board).unwrap());

        let matrix = include_bytes!("../seeds/npy/matrix.npy");
        for (old, new, cause) in [("<i2", ">i2", "big-endian"), ("False", "True ", "Fortran order")] {
            let header = String::from_utf8_lossy(&matrix[10..]).replace(old, new);
            assert!(
                Array::from_npy(&[&matrix[..10], header.as_bytes()].concat()).unwrap_err().contains(cause)
            );
        }
    }

    /// A file whose name starts with `bad` once made its reader panic.
    #[test]
    fn the_seeds_are_read() {
        let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        for folder in list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds")) {
            for seed in list(&folder) {
                let accepted = read(&name(&folder), &fs::read(&seed).unwrap());
                assert!(accepted || name(&seed).starts_with("bad"), "{}", seed.display());
            }
        }
    }
}
