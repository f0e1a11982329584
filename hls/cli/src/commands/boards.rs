//! `weir boards`

use weir_boards::{Board, Package, Target};

use crate::console;
use crate::failure::Result;

pub fn run() -> Result {
    list(Package::from_environment()?)
}

pub fn list(package: Option<Package>) -> Result {
    let packaged = package.map(|package| package.boards).unwrap_or_default();
    let mut boards = Board::built_in()?;
    for (name, file) in packaged {
        boards.retain(|board| board.name != name);
        boards.push(Board { name, ..Board::read(&file)? });
    }
    let width = boards.iter().map(|board| board.name.len()).max().unwrap_or(0);
    for Target { board, device, clock_mhz } in boards.into_iter().map(Target::new) {
        let (banks, bandwidth) = (&board.memory.banks, board.memory.max_bandwidth);
        let memory = format!(
            "{} x {} bits, {bandwidth} MB/s, latency {}",
            banks.len(),
            banks[0].width,
            banks[0].latency
        );
        console::out(format!("{:width$}  {}, {clock_mhz} MHz; memory {memory}\n", board.name, device.name));
    }
    Ok(())
}
