//! What the user sees. A closed pipe is no error: whoever reads has seen enough.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use weir_ir::{Diagnostic, Position};

const LONGEST_EXCERPT: usize = 200;
const TERMINAL_TICK: Duration = Duration::from_millis(250);
const LOG_TICK: Duration = Duration::from_secs(30);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn out(text: impl AsRef<[u8]>) {
    let mut stdout = io::stdout();
    let _ = BARS.suspend(|| stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()));
}

pub fn err(text: impl AsRef<[u8]>) {
    let _ = BARS.suspend(|| io::stderr().write_all(text.as_ref()));
}

pub fn warn(warnings: &[Diagnostic]) {
    warnings.iter().for_each(|warning| err(render(warning)));
}

pub fn warn_of(message: impl std::fmt::Display) {
    err(format!("warning: {message}\n"));
}

/// The message, then the line that it is about, then its help.
pub fn render(diagnostic: &Diagnostic) -> String {
    let excerpt = diagnostic.at.as_ref().and_then(excerpt).unwrap_or_default();
    let help: String = diagnostic.help.iter().map(|line| format!("  {line}\n")).collect();
    format!("{}\n{excerpt}{help}", Diagnostic { help: Vec::new(), ..diagnostic.clone() })
}

fn excerpt(at: &Position) -> Option<String> {
    let index = at.line.checked_sub(1).filter(|_| std::path::Path::new(&at.file).is_file())?;
    let line = BufReader::new(File::open(&at.file).ok()?).split(b'\n').nth(index as usize)?.ok()?;
    let line =
        String::from_utf8_lossy(line.trim_ascii_end()).replace(|c: char| c.is_control() && c != '\t', " ");
    let before = line.chars().take(at.column.saturating_sub(1) as usize);
    let indent: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
    let caret = if at.column > 0 { format!("      | {indent}^\n") } else { String::new() };
    (line.len() <= LONGEST_EXCERPT).then(|| format!("{:>5} | {line}\n{caret}", at.line))
}

/// What long work is doing just now.
pub struct Status(ProgressBar);

impl Status {
    pub fn set(&self, doing: impl Into<String>) {
        self.0.set_message(doing.into());
    }
}

/// Shows the status of work that takes a while: in one line on a terminal, and now and then in a log.
pub fn with_status<T>(subject: &str, work: impl FnOnce(&Status) -> T) -> T {
    let style =
        ProgressStyle::with_template("{spinner} {prefix}: {wide_msg} {elapsed}").expect("it is well formed");
    let bar = &ProgressBar::hidden().with_style(style).with_prefix(subject.to_owned());
    let (working, ended) = mpsc::channel::<()>();
    let on_terminal = io::stderr().is_terminal();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let period = if on_terminal { TERMINAL_TICK } else { LOG_TICK };
            while ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                if !on_terminal {
                    err(format!("{subject}: {}, {} s\n", bar.message(), bar.elapsed().as_secs()));
                } else if bar.is_hidden() {
                    BARS.add(bar.clone());
                }
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work(&Status(bar.clone()))
    })
}
