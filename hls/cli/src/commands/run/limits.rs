//! A job's `[limits]`.

use weir_ir::Diagnostic;
use weir_job::Job;
use weir_report::Report;
use weir_runtime::Record;

pub fn exceeded(job: &Job, report: &Report, record: &Record) -> Vec<Diagnostic> {
    let Some(limits) = &job.file.limits else { return Vec::new() };
    let mut figures = vec![
        (&limits.cycles, record.cycles.unwrap_or(0), "the count of cycles".to_owned()),
        (&limits.luts, report.area.luts, "the estimate of LUTs".to_owned()),
        (&limits.ffs, report.area.ffs, "the estimate of registers".to_owned()),
        (&limits.rams, report.area.rams, "the estimate of RAMs".to_owned()),
        (&limits.dsps, report.area.dsps, "the estimate of DSPs".to_owned()),
    ];
    for each in report.kernels.iter().flat_map(|kernel| &kernel.loops) {
        figures.push((
            &limits.ii,
            each.ii.into(),
            format!("the II of the loop at {}", each.at.position(&report.files)),
        ));
    }
    let over = figures.into_iter().filter_map(|(limit, value, what)| {
        let limit = limit.as_ref().filter(|limit| value > *limit.get_ref())?;
        Some(job.refuse(limit.span(), format!("{what} is {value}, over the limit of {limit}")))
    });
    over.collect()
}
