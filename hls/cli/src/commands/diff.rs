//! `weir diff`

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use weir_boards::Area;
use weir_report::Report;
use weir_runtime::file_error;

use crate::console;
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Arguments {
    old: PathBuf,
    new: PathBuf,
}

/// Each figure of a folder. The key pairs it with the other folder's, and the label is what is shown.
#[derive(Default)]
struct Figures(Vec<Figure>);

struct Figure {
    key: String,
    label: String,
    value: u64,
}

#[derive(Deserialize)]
struct Run {
    cycles: Option<u64>,
    launches: Vec<Launch>,
}

#[derive(Deserialize)]
struct Launch {
    kernel: String,
    cycles: Option<u64>,
}

pub fn run(Arguments { old, new }: &Arguments) -> Result {
    let (Figures(old), Figures(new)) = (Figures::of(old)?, Figures::of(new)?);
    let value = |figures: &[Figure], key: &str| {
        figures.iter().find(|figure| figure.key == key).map(|figure| figure.value)
    };
    let removed = old.iter().filter(|figure| value(&new, &figure.key).is_none());
    let changes = new.iter().chain(removed).filter_map(|Figure { key, label, .. }| {
        let change = match (value(&old, key), value(&new, key)) {
            (old, new) if old == new => return None,
            (Some(old @ 1..), Some(new)) => {
                format!("{old} -> {new} ({:+.1}%)", 100.0 * (new as f64 / old as f64 - 1.0))
            }
            (old, new) => {
                [old, new].map(|value| value.map_or("none".into(), |value| value.to_string())).join(" -> ")
            }
        };
        Some(format!("{label}: {change}\n"))
    });
    let text: String = changes.collect();
    console::out(if text.is_empty() { "no change in II, area or cycles\n" } else { &text });
    Ok(())
}

impl Figures {
    /// Of one design, or of each job in a suite's folder.
    fn of(folder: &Path) -> Result<Self> {
        let mut figures = Self::default();
        let entries = fs::read_dir(folder)
            .map_err(|error| file_error(folder, format!("cannot read the folder: {error}")))?;
        if !figures.read(folder, "")? {
            let mut found = false;
            for name in entries.flatten().map(|entry| entry.file_name()).collect::<BTreeSet<_>>() {
                found |= figures.read(&folder.join(&name), &format!("{}: ", name.display()))?;
            }
            if !found {
                return Err(file_error(folder, "there is no report.json or run.json here").into());
            }
        }
        Ok(figures)
    }

    fn read(&mut self, folder: &Path, prefix: &str) -> Result<bool> {
        let (report, run) =
            (read_json(&folder.join("report.json"))?, read_json::<Run>(&folder.join("run.json"))?);
        report.iter().for_each(|report| self.add_report(report, prefix));
        if let Some(run) = &run {
            run.cycles.into_iter().for_each(|cycles| self.add(format!("{prefix}cycles"), cycles));
            for (index, Launch { kernel, cycles }) in
                run.launches.iter().enumerate().filter(|_| run.launches.len() > 1)
            {
                cycles.iter().for_each(|&cycles| {
                    self.add(format!("{prefix}launch {index} ({kernel}), cycles"), cycles)
                });
            }
        }
        Ok(report.is_some() || run.is_some())
    }

    fn add_report(&mut self, report: &Report, prefix: &str) {
        self.add(format!("{prefix}clock in MHz"), report.clock_mhz.into());
        for kernel in &report.kernels {
            let prefix = format!("{prefix}kernel {}", kernel.name);
            // An edit moves lines, so loops are paired by their order.
            for (index, each) in kernel.loops.iter().enumerate() {
                let label = format!("{prefix}, loop at line {}, II", each.at.line);
                self.0.push(Figure { key: format!("{prefix} {index}"), label, value: each.ii.into() });
            }
            for (index, memory) in kernel.memories.iter().enumerate() {
                let namesakes =
                    kernel.memories[..index].iter().filter(|other| other.name == memory.name).count();
                for (what, value) in
                    [("banks", memory.banks), ("replicas", memory.replicas), ("RAMs", memory.rams)]
                {
                    let label = format!("{prefix}, memory {}, {what}", memory.name);
                    self.0.push(Figure { key: format!("{label} {namesakes}"), label, value });
                }
            }
        }
        let Area { luts, ffs, rams, dsps } = report.area;
        for (what, value) in [("LUTs", luts), ("registers", ffs), ("RAMs", rams), ("DSPs", dsps)] {
            self.add(format!("{prefix}estimated {what}"), value);
        }
    }

    fn add(&mut self, label: String, value: u64) {
        self.0.push(Figure { key: label.clone(), label, value });
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if !path.is_file() {
        return Ok(None);
    }
    let bytes = fs::read(path).map_err(|error| error.to_string());
    let value = bytes.and_then(|bytes| serde_json::from_slice(&bytes).map_err(|error| error.to_string()));
    Ok(Some(value.map_err(|cause| file_error(path, format!("cannot read the file: {cause}")))?))
}
