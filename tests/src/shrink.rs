//! Source text with marks around the parts that may be simplified, and the search that does so.
//!
//! A marked part is `OPEN`, what may replace it, `BODY`, its own text, `CLOSE`.

use std::ops::Range;

const OPEN: char = '\u{1}';
const BODY: char = '\u{2}';
const CLOSE: char = '\u{3}';

pub(crate) fn or_else(simpler: &str, text: String) -> String {
    format!("{OPEN}{simpler}{BODY}{text}{CLOSE}")
}

pub(crate) fn optional(text: String) -> String {
    or_else("", text)
}

/// Without marks, and indented by its braces.
pub fn render(marked: &str) -> String {
    let plain: String =
        marked.split(OPEN).map(|piece| piece.split_once(BODY).map_or(piece, |it| it.1)).collect();
    let mut depth = 0;
    let lines =
        plain.lines().map(|line| line.replace(CLOSE, "")).filter(|line| !line.is_empty()).map(|line| {
            depth -= usize::from(line.starts_with('}'));
            let indent = "  ".repeat(depth);
            depth += usize::from(line.ends_with('{'));
            format!("{indent}{line}\n")
        });
    lines.collect()
}

/// The marked parts with their replacements, longest first.
fn parts(marked: &str) -> Vec<(Range<usize>, &str)> {
    let (mut open, mut parts) = (Vec::new(), Vec::new());
    for (at, mark) in marked.match_indices([OPEN, CLOSE]) {
        if mark.starts_with(OPEN) {
            open.push(at);
        } else if let Some(start) = open.pop() {
            parts.push((start..at + 1, marked[start + 1..].split(BODY).next().unwrap_or_default()));
        }
    }
    parts.sort_by_key(|(range, simpler)| (!simpler.is_empty(), std::cmp::Reverse(range.len())));
    parts
}

/// Simplifies for as long as `still_fails` holds, asking it at most `attempts` times.
pub fn shrink(marked: &str, attempts: usize, mut still_fails: impl FnMut(&str) -> bool) -> String {
    let (mut best, mut attempts) = (marked.to_owned(), 0..attempts);
    // What could not go may be able to once something else has.
    let mut refused: Vec<String> = Vec::new();
    let mut progressed = false;
    loop {
        let untried =
            parts(&best).into_iter().find(|(range, _)| !refused.iter().any(|it| *it == best[range.clone()]));
        let Some((range, simpler)) = untried else {
            if !std::mem::take(&mut progressed) {
                return best;
            }
            refused.clear();
            continue;
        };
        if attempts.next().is_none() {
            return best;
        }
        let candidate = [&best[..range.start], simpler, &best[range.end..]].concat();
        if still_fails(&candidate) {
            (best, progressed) = (candidate, true);
        } else {
            refused.push(best[range].to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let sum = format!("x = {} + {};\n", or_else("1", "a".into()), or_else("1", "fault".into()));
        let marked = format!("{{\n{}{}}}\n", optional("y = 2;\n".into()), optional(sum));
        assert_eq!(render(&marked), "{\n  y = 2;\n  x = a + fault;\n}\n");
        let shrunk = shrink(&marked, 100, |text| text.contains("fault"));
        assert_eq!(render(&shrunk), "{\n  x = 1 + fault;\n}\n");
    }
}
