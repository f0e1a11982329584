//! The distinct plans of one array, each through the whole compiler.

use std::fmt::Write;

use serde::Serialize;
use weir_ir::{MemoryAttributes, Storage};
use weir_runtime::file_error;

use crate::{Array, Design, Figures, Measurement, Result, worker};

/// Cycles that differ by less than this count as equal.
const NOISE: f64 = 1.01;

#[derive(Clone, Debug, Serialize)]
pub struct Point {
    /// The text inside `__attribute__((...))`. With none, weir chooses.
    pub attributes: String,
    /// The same, field by field.
    pub settings: MemoryAttributes,
    pub as_written: bool,
    pub built_from: String,
    pub banks: u64,
    pub bank_width_bytes: u64,
    pub replicas: u64,
    /// Of the array alone.
    pub rams: u64,
    #[serde(flatten)]
    pub figures: Figures,
    /// No other plan is both as fast and as small.
    pub best_trade_off: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Measurement>,
}

impl Design {
    /// The fastest first, then the smallest. It includes the source as written, and weir's own choice.
    pub fn sweep(&self, array: &Array) -> Result<Vec<Point>> {
        *worker::lock(&self.swept) = Some(array.key.clone());
        let mut choices = vec![MemoryAttributes::default()];
        for choice in [array.attributes.clone()].into_iter().chain(self.candidates(array)?) {
            choices.extend((!choices.contains(&choice)).then_some(choice));
        }
        let is_wanted = || worker::lock(&self.swept).as_ref() == Some(&array.key);
        let outcomes = weir_compiler::threads::map(&choices, None, |choice| {
            is_wanted().then(|| self.point(array, choice))
        });
        let given_up =
            || file_error(&self.source, "the sweep gave way to a later one; choose the array again");
        let outcomes = outcomes.into_iter().collect::<Option<Vec<_>>>().ok_or_else(given_up)?;
        // Some plans do not fit the device, or miss an `ii` pragma.
        let mut points: Vec<_> = outcomes.iter().flatten().cloned().collect();
        if let (Some(Err(error)), []) = (outcomes.first(), &points[..]) {
            return Err(error.clone());
        }
        rank(&mut points);
        Ok(points)
    }

    fn candidates(&self, array: &Array) -> Result<Vec<MemoryAttributes>> {
        // Any attribute keeps the earlier stages from changing the array, as those of each plan will.
        let pinned = MemoryAttributes { storage: Some(Storage::AnyRam), ..MemoryAttributes::default() };
        let program =
            weir_compiler::optimise(self.loaded_with(array, &pinned), &self.options, &mut |_, _| {})?
                .unmapped;
        let kernel = &program.kernels[array.kernel_index];
        let Some(id) = array.id_in(kernel) else { return Ok(Vec::new()) };
        let candidates = weir_memory::sweep(kernel, &program.files, &self.options.target, id)?;
        Ok(candidates.into_iter().map(|candidate| candidate.attributes).collect())
    }

    fn point(&self, array: &Array, settings: &MemoryAttributes) -> Result<Point> {
        let evaluation = self.evaluate(array, settings)?;
        let memory = evaluation.memory.as_ref();
        Ok(Point {
            attributes: evaluation.attributes.clone(),
            settings: settings.clone(),
            as_written: *settings == array.attributes,
            built_from: memory.map_or("registers", |memory| &memory.built_from).to_owned(),
            banks: memory.map_or(1, |memory| memory.banks),
            bank_width_bytes: memory.map_or(array.bytes, |memory| memory.bank_width_bytes),
            replicas: memory.map_or(1, |memory| memory.replicas),
            rams: memory.map_or(0, |memory| memory.rams),
            figures: evaluation.figures.clone(),
            best_trade_off: false,
            measured: None,
        })
    }
}

/// Sorts into groups of about one speed, each from small to large, and marks the best.
fn rank(points: &mut [Point]) {
    points.sort_by_key(|point| point.figures.cycles);
    let (mut rest, mut smallest) = (points, f64::INFINITY);
    while let Some(fastest) = rest.first().map(|point| point.figures.cycles as f64) {
        let (group, slower) =
            rest.split_at_mut(rest.partition_point(|it| it.figures.cycles as f64 <= NOISE * fastest));
        group.sort_by(|a, b| a.figures.device_share.total_cmp(&b.figures.device_share));
        let least = group[0].figures.device_share;
        for point in group.iter_mut() {
            point.best_trade_off = least < smallest && point.figures.device_share == least;
        }
        (rest, smallest) = (slower, smallest.min(least));
    }
}

/// For a terminal.
pub fn table(points: &[Point]) -> String {
    let header =
        ["", "II", "cycles", "measured", "stalls", "RAMs", "LUTs", "registers", "banks", "attributes"];
    let header = header.map(String::from);
    let row = |point: &Point| {
        let Figures { ii, cycles, stalls, design_area: area, .. } = point.figures;
        let measured = point.measured.as_ref().map(|it| it.cycles.to_string()).unwrap_or_default();
        let attributes = match (point.attributes.as_str(), point.as_written) {
            ("", true) => "none: weir's choice, as written".to_owned(),
            ("", false) => "none: weir's choice".to_owned(),
            (text, true) => format!("{text}  (as written)"),
            (text, false) => text.to_owned(),
        };
        let [ii, stalls, rams, luts, ffs, banks] =
            [ii.into(), stalls, area.rams, area.luts, area.ffs, point.banks].map(|number| number.to_string());
        let mark = if point.best_trade_off { "*" } else { "" };
        let doubt = if point.figures.depends_on_data.is_some() { "~" } else { "" };
        [
            mark.to_owned(),
            ii,
            format!("{doubt}{cycles}"),
            measured,
            stalls,
            rams,
            luts,
            ffs,
            banks,
            attributes,
        ]
    };
    let rows: Vec<_> = [header].into_iter().chain(points.iter().map(row)).collect();
    let is_used = |column: usize| rows[1..].iter().any(|row| !row[column].is_empty());
    let mut text = String::new();
    for [numbers @ .., attributes] in &rows {
        for (column, cell) in numbers.iter().enumerate().filter(|&(column, _)| is_used(column)) {
            let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
            let _ = write!(text, "{cell:>width$}  ");
        }
        let _ = writeln!(text, "{attributes}");
    }
    text += "\n* no other plan is both as fast and as small. Cycles, stalls and the whole design's area are estimates.\n";
    if let Some(cause) = points.iter().find_map(|point| point.figures.depends_on_data.as_ref()) {
        let _ = writeln!(text, "~ depends on data: {cause}.");
    }
    if let Some(size) = points.first().and_then(|point| point.figures.assumed_size) {
        let _ = writeln!(
            text,
            "Each integer argument and the range are taken to be {size}; --job FILE gives real ones."
        );
    }
    text
}
