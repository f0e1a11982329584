//! What went wrong with a kernel, and where.

use std::cell::RefCell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use weir_ir::{Diagnostic, Severity};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub stage: &'static str,
    /// weir declined the kernel, and said why.
    pub refusal: bool,
    pub detail: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", if self.refusal { "refused by" } else { "fault in" }, self.stage, self.detail)
    }
}

impl Failure {
    pub fn fault(stage: &'static str, detail: impl ToString) -> Self {
        Self { stage, refusal: false, detail: detail.to_string() }
    }

    pub(crate) fn of_compiler(stage: &'static str, diagnostic: &Diagnostic) -> Self {
        Self { stage, refusal: diagnostic.severity != Severity::Bug, detail: diagnostic.to_string() }
    }
}

thread_local! {
    /// While guarded work runs, the last panic.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Makes a panic into a fault, and prints nothing: shrinking meets the same one many times.
pub(crate) fn guarded<T>(
    stage: &'static str,
    work: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match PANIC.take() {
            Some(_) => PANIC.set(Some(panic.to_string().replace('\n', " "))),
            None => print(panic),
        }));
    });
    let outer = PANIC.replace(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let message = PANIC.replace(outer).unwrap_or_default();
    result.unwrap_or_else(|_| Err(Failure::fault(stage, message)))
}
