//! From a source file to the loop IR, through clang and the importer.
