//! Verdicts as JUnit XML.

use askama::Template;

use super::Verdict;
use crate::failure::Failure;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Suite<'a> {
    verdicts: &'a [Verdict],
    failures: usize,
    errors: usize,
    seconds: f64,
}

pub fn render(verdicts: &[Verdict]) -> String {
    let failed = verdicts.iter().filter_map(|verdict| verdict.result.as_ref().err());
    let errors = failed.clone().filter(|failure| failure.is_bug()).count();
    let seconds = verdicts.iter().fold(0.0, |sum, verdict| sum + verdict.seconds);
    let text = Suite { verdicts, failures: failed.count() - errors, errors, seconds }.to_string();
    // XML cannot hold these characters, even escaped.
    text.replace(
        |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

impl Failure {
    fn headline(&self) -> &str {
        let first = self.0.iter().find(|diagnostic| diagnostic.severity != weir_ir::Severity::Warning);
        first.map_or("", |diagnostic| &diagnostic.message)
    }
}
