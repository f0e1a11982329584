//! The IR as text, one statement a line. `docs/ir.md` gives the grammar.

mod names;
mod parse;
mod print;
mod words;

#[cfg(test)]
mod tests;

pub use parse::parse;
