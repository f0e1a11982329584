//! The banking explorer, and the page of the report.
//!
//! A choice of attributes is judged by putting it on the array and running the whole compiler, so
//! its figures are those that `weir compile` gives once it stands in the source. The emulator
//! supplies trip counts and addresses. The pages are in `web/`, and are built into the binary.

mod array;
mod edit;
mod evaluate;
mod measure;
mod pages;
mod profile;
mod server;
mod session;
mod sources;
mod sweep;
mod worker;

pub use array::Array;
pub use evaluate::{Evaluation, Figures};
pub use measure::Measurement;
pub use pages::report_page;
pub use server::Server;
pub use session::{Design, Subject};
pub use sweep::{Point, table};

type Result<T> = std::result::Result<T, weir_ir::Diagnostic>;
