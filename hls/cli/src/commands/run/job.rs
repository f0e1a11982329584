//! One job, from its file to its results.

use std::fs;
use std::path::Path;

use weir_compiler::Options;
use weir_explorer::report_page;
use weir_ir::Diagnostic;
use weir_job::{Job, differences};
use weir_runtime::{
    Binary, Checks, Emulator, Engine, Files, Hardware, Outcome, Plan, Simulator, file_error, publish_file,
};

use super::{Arguments, limits};
use crate::build::{is_container, load, make_hardware, read_container};
use crate::console::{self, Status};
use crate::failure::{Failure, Result};
use crate::reproducer;

/// How far `--check` lets floats differ where the source allows sums to be reordered.
const REASSOCIATION_TOLERANCE: f64 = 1e-3;
const TRACE: &str = "trace.fst";

pub struct JobRun<'a> {
    pub arguments: &'a Arguments,
    pub folder: &'a Path,
    pub status: &'a Status,
    pub printed: &'a mut Vec<u8>,
}

impl JobRun<'_> {
    /// Gives the cycles. A run that ends writes its results, even if they are not the expected ones.
    pub fn run(&mut self, path: &Path, options: &Options) -> Result<Option<u64>> {
        let job = Job::read(path)?;
        reproducer::note_inputs(job.input_files());
        let (source, mut options) = (job.source(), options.clone());
        options.flags.splice(0..0, job.flags()?);
        options.top = options.top.or(job.file.launches.first().map(|launch| launch.kernel.get_ref().clone()));
        if let Err(error) = fs::metadata(&source) {
            let cause = format!("cannot read {}: {error}", source.display());
            return Err(job.refuse(job.file.source.span(), cause).into());
        }
        self.status.set("compiling");
        let mut binary =
            if is_container(&source) { read_container(&source)? } else { load(&source, &options)? };
        let plan = Plan::new(&job, &binary.program)?;
        options.target = binary.target();
        let hardware = match binary.hardware.take() {
            _ if self.arguments.emulate => None,
            Some(hardware) => Some(hardware),
            None => Some(make_hardware(&binary, &options)?),
        };

        let (mut files, mut faults) = (Files::default(), Vec::new());
        let outcome = match &hardware {
            None => self.watch(
                &plan,
                &binary,
                &mut Emulator::new(&binary.program, Checks::Source, self.arguments.max_cycles)?,
            )?,
            Some(hardware) => {
                hardware.add_rtl(&mut files, &binary.target());
                hardware.add_reports(&mut files, "");
                let outcome = self.simulate(&plan, &binary, hardware, &mut files)?;
                let page = report_page(&hardware.report, Some(&outcome.record), !is_container(&source));
                files.add("report.html", page);
                faults.extend(limits::exceeded(&job, &hardware.report, &outcome.record));
                outcome
            }
        };
        outcome.buffers.iter().for_each(|(name, array)| files.add(format!("{name}.npy"), array.to_npy()));
        files.add("run.json", outcome.record.to_json());
        files.publish(self.folder, &job.input_files())?;
        if self.arguments.check {
            faults.extend(self.disagreement(&plan, &binary, &outcome, path)?);
        }
        faults.extend(plan.mismatches(&outcome));
        Failure::if_any(faults).map(|()| outcome.record.cycles)
    }

    fn simulate(
        &mut self,
        plan: &Plan,
        binary: &Binary,
        hardware: &Hardware,
        files: &mut Files,
    ) -> Result<Outcome> {
        let Arguments { stall_seed, max_cycles, trace, .. } = *self.arguments;
        let trace = trace.then(tempfile::NamedTempFile::new).transpose();
        let trace = trace
            .map_err(|error| file_error(&std::env::temp_dir(), format!("cannot write here: {error}")))?;
        let options = weir_sim::Options {
            stall_seed,
            max_cycles,
            trace: trace.as_ref().map(|file| file.path().into()),
        };
        self.status.set("building the simulation");
        let mut simulator = Simulator::new(&binary.program, hardware, &binary.target(), &options)?;
        let outcome = self.watch(plan, binary, &mut simulator);
        let wants_cause = simulator.emulator_knows_more();
        drop(simulator);
        match (trace.and_then(|file| fs::read(file).ok()), &outcome) {
            (Some(waveform), Ok(_)) => files.add(TRACE, waveform),
            (Some(waveform), Err(_)) => publish_file(&self.folder.join(TRACE), &waveform)?,
            (None, _) => {}
        }
        let cause = wants_cause.then(|| self.emulate_quietly(plan, binary).err()).flatten();
        Ok(outcome.map_err(|symptom| cause.unwrap_or(symptom))?)
    }

    fn watch(
        &mut self,
        plan: &Plan,
        binary: &Binary,
        engine: &mut dyn Engine,
    ) -> std::result::Result<Outcome, Diagnostic> {
        plan.run(engine, &binary.board.memory, &mut |engine| {
            self.status
                .set(engine.cycle().map_or("emulating".into(), |cycle| format!("simulating cycle {cycle}")));
            console::warn(&engine.take_warnings());
            let text = engine.take_printed();
            if !text.is_empty() && !self.arguments.is_suite() {
                console::out(&text);
            }
            self.printed.extend(text);
        })
    }

    fn emulate_quietly(
        &self,
        plan: &Plan,
        binary: &Binary,
    ) -> std::result::Result<(Outcome, Vec<u8>), Diagnostic> {
        self.status.set("emulating");
        let mut emulator = Emulator::new(&binary.program, Checks::Source, None)?;
        let outcome = plan
            .run(&mut emulator, &binary.board.memory, &mut |engine| console::warn(&engine.take_warnings()))?;
        Ok((outcome, emulator.take_printed()))
    }

    fn disagreement(
        &self,
        plan: &Plan,
        binary: &Binary,
        got: &Outcome,
        path: &Path,
    ) -> Result<Option<Diagnostic>> {
        let (wanted, printed) = self.emulate_quietly(plan, binary)?;
        let reorders = binary.program.kernels.iter().any(|kernel| kernel.attributes.reassociate);
        let mut help = Vec::new();
        for ((name, got), (_, wanted)) in got.buffers.iter().zip(&wanted.buffers) {
            let tolerance = if reorders && wanted.holds_floats() { REASSOCIATION_TOLERANCE } else { 0.0 };
            help.extend(differences(name, &got.bytes, wanted, tolerance));
        }
        // Work-items and kernels print in any order.
        let [got_text, wanted_text] = [self.printed.clone(), printed].map(|mut text| {
            text.sort_unstable();
            text
        });
        help.extend((got_text != wanted_text && !reorders).then(|| "they print different text".to_owned()));
        help.extend(
            (got.record.captured != wanted.record.captured)
                .then(|| "io channels send different counts".to_owned()),
        );
        let disagreement =
            Diagnostic { help, ..file_error(path, "the Verilog's results are not the emulator's") };
        let verdict = "unless the kernel has a race or reads what it never wrote, this is a bug in weir";
        Ok((!disagreement.help.is_empty()).then(|| disagreement.with_help(verdict)))
    }
}
