fn main() -> std::process::ExitCode {
    weir::supervise(weir::aoc::main)
}
