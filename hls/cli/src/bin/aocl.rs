fn main() -> std::process::ExitCode {
    weir::supervise(weir::aocl::main)
}
