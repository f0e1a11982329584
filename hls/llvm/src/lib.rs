//! From LLVM IR to the loop IR.
