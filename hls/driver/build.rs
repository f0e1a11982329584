fn main() {
    // The ICD loader exports the same names, and the dispatch table has to hold ours.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // The scheduler's thread lives as long as the process.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
