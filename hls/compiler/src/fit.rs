//! Makes a design fit its device: first with less parallelism, then with shared operators.

use weir_boards::Area;
use weir_ir::{Diagnostic, Span};
use weir_parallel::Means;
use weir_report::Report;

use crate::{Design, Loaded, Options, Workloads, build, lower, normalise, parallelise};

const MOST_TURNS: u32 = 64;
/// More turns have to shrink a design at least to this share, or they are not the cure.
const PROGRESS: f64 = 0.98;
/// What is kept of an overspent resource, beyond taking off the excess. It is cubed at each attempt.
const FIRST_CUT: f64 = 0.95;
const LAST_CUT: f64 = 0.01;
const LAST_CUT_OF_LANES: f64 = 0.8;
/// With more LUTs than this for each DSP, the DSPs do not count the lanes.
const LUTS_PER_DSP: u64 = 2000;
const NAMED_PARTS: usize = 5;

/// In the order of [`Area::to_array`].
const RESOURCES: [&str; 4] = ["LUTs", "registers", "RAM blocks", "DSPs"];

pub fn fit(mut loaded: Loaded, options: &Options, workloads: Workloads) -> Result<Design, Diagnostic> {
    let all = Means::all(&options.target, options.budget_percent);
    let (program, budget) = (normalise(&mut loaded, &mut |_, _| {})?, all.room);
    let (mut options, mut means, mut cut) = (options.clone(), all, FIRST_CUT);
    let mut planned = parallelise(&program, &options, means);
    let mut plain = None;
    let (optimised, design) = loop {
        let (expected, is_recast, is_as_written) =
            (planned.area, planned.is_recast, planned.program == program);
        let attempt = lower(loaded.clone(), planned, &options.target, &mut |_, _| {})
            .and_then(|optimised| Ok((build(&optimised, &options, 1, workloads)?, optimised)));
        match attempt {
            // The optimiser plans by a rougher model than the report's.
            Ok((design, _)) if cut > LAST_CUT && overspends(&design.report, budget) => {
                // The model may have misjudged only the kernel's new form.
                if is_recast && plain.is_none() {
                    let means = Means { may_recast: false, ..means };
                    plain = Some((means, parallelise(&program, &options, means), cut));
                }
                let rooms = smaller_rooms(means.room, expected, design.report.area, budget, cut);
                let smaller = rooms.into_iter().map(|room| Means { room, ..means });
                let plans = smaller.map(|means| (means, parallelise(&program, &options, means), cut.powi(3)));
                let best = plans.min_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles)).expect("there is a room");
                (means, planned, cut) = plain.take_if(|plain| plain.1.cycles < best.1.cycles).unwrap_or(best);
                continue;
            }
            Ok((design, _)) if scarcest(&design.report).1 <= 1.0 => return Ok(design),
            Ok((design, optimised)) if is_as_written => break (optimised, design),
            Err(error) if is_as_written || error.severity == weir_ir::Severity::Bug => return Err(error),
            // What the optimiser spends is never the reason for a refusal.
            Ok(_) if options.budget_percent > 4 => {
                options.budget_percent = options.budget_percent * 2 / 3;
                (means.room, plain) = (Means::all(&options.target, options.budget_percent).room, None);
            }
            _ => options.literal = true,
        }
        planned = parallelise(&program, &options, means);
    };

    let (unshared, mut smallest) = (excess(&design.report), design.report);
    let mut turns = (scarcest(&smallest).1.ceil().min(MOST_TURNS.into()) as u32).next_power_of_two();
    while let Ok(mut design) = build(&optimised, &options, turns, workloads) {
        let fill = scarcest(&design.report).1;
        if fill <= 1.0 {
            let at = largest_parts(&smallest)[0].0.position(&smallest.files);
            let message = format!(
                "the design would need {unshared}, so up to {turns} operations share each large operator"
            );
            design
                .warnings
                .push(Diagnostic::warning(at, message).with_help("the report gives the II of each loop"));
            return Ok(design);
        }
        if fill > PROGRESS * scarcest(&smallest).1 || turns >= MOST_TURNS {
            break;
        }
        (smallest, turns) = (design.report, 2 * turns);
    }
    Err(refusal(&smallest))
}

/// Rooms that scale what the optimiser `expected` to spend by how far the `built` design is over its budget.
/// Too much RAM may be due to the tiles, or to the banks and replicas that lanes need of them.
fn smaller_rooms(room: Area, expected: Area, built: Area, budget: Area, cut: f64) -> Vec<Area> {
    let scaled = |shares: [f64; 4]| {
        Area::from_array(std::array::from_fn(|index| {
            let (room, expected, share) = (room.to_array()[index], expected.to_array()[index], shares[index]);
            if share < 1.0 { (room.min(expected) as f64 * share * cut) as u64 } else { room }
        }))
    };
    let shares @ [luts, ffs, rams, dsps] = budget.shares_of(built);
    let lanes = rams.powi(2) * cut;
    let by_lanes = if expected.dsps > expected.luts / LUTS_PER_DSP {
        [luts, ffs, 1.0, dsps.min(lanes)]
    } else {
        [luts.min(lanes), ffs, 1.0, dsps]
    };
    let may_cut_lanes = rams < 1.0 && cut > LAST_CUT_OF_LANES;
    [Some(scaled(shares)), may_cut_lanes.then(|| scaled(by_lanes))].into_iter().flatten().collect()
}

/// What the source itself asks for may exceed the budget.
fn overspends(report: &Report, budget: Area) -> bool {
    report.kernels.iter().flat_map(|kernel| &kernel.parallelism).any(|note| note.cost.is_some())
        && report.area.saturating_sub(budget) != Area::default()
}

/// The index of the resource of which the design needs the greatest share, and that share.
fn scarcest(report: &Report) -> (usize, f64) {
    let shares = report.area.shares_of(report.available).into_iter().enumerate();
    shares.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are resources")
}

fn excess(report: &Report) -> String {
    let (resource, _) = scarcest(report);
    let [needed, available] = [report.area, report.available].map(|area| area.to_array()[resource]);
    format!("about {needed} {}, and board `{}` has {available}", RESOURCES[resource], report.board)
}

/// The lines that take most of the scarcest resource, largest first.
fn largest_parts(report: &Report) -> Vec<(Span, u64)> {
    let (resource, _) = scarcest(report);
    let of = |area: &Area| area.to_array()[resource];
    let lines = report.kernels.iter().flat_map(|kernel| &kernel.area_by_line);
    let mut parts: Vec<_> =
        lines.map(|part| (Span { file: part.file, line: part.line, column: 0 }, of(&part.area))).collect();
    parts.extend(report.channels.iter().map(|channel| (channel.at, of(&channel.area))));
    parts.sort_by_key(|&(_, amount)| std::cmp::Reverse(amount));
    parts
}

fn refusal(report: &Report) -> Diagnostic {
    let (parts, name) = (largest_parts(report), RESOURCES[scarcest(report).0]);
    let message = format!("the design does not fit: it needs {}", excess(report));
    let mut error = Diagnostic::error(parts[0].0.position(&report.files), message);
    for (span, amount) in parts.into_iter().take(NAMED_PARTS).filter(|&(_, amount)| amount > 0) {
        error = error.with_help(format!("{}: {amount} {name}", span.position(&report.files)));
    }
    error.with_help("unroll less, make the arrays smaller, or choose a larger board with --board")
}
