//! `weir-import`, which weir runs for each source file.

fn main() -> std::io::Result<()> {
    weir_llvm::serve()
}
