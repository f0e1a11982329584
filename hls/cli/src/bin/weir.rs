fn main() -> std::process::ExitCode {
    weir::supervise(weir::commands::main)
}
