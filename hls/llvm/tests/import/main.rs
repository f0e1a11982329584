//! Source files go through the whole front end, and then run in the interpreter.

mod builtins;
mod dialect;
mod foreign;
mod language;
mod refusals;
mod support;
