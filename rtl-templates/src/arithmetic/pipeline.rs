//! Places the registers in a datapath: the fewest stages, then few register bits.

use std::collections::BTreeSet;

use weir_boards::{Area, Picoseconds, Timing};

use super::bits::Bits;
use super::datapath::{Datapath, Step};

pub struct Pipeline<'a> {
    pub steps: &'a [Step],
    pub result: Bits,
    pub latency: u32,
    /// Of each step.
    pub stages: Vec<u32>,
    /// For each bit of each step, the last stage that reads it.
    pub last_reads: Vec<Vec<Option<u32>>>,
}

fn sources(step: &Step) -> impl Iterator<Item = (usize, usize)> + '_ {
    step.operands.iter().flat_map(Bits::sources)
}

impl<'a> Pipeline<'a> {
    pub fn new(path: &'a Datapath, result: Bits) -> Self {
        let stages = earliest_stages(&path.steps, path.cycle);
        let latency = result.sources().map(|(step, _)| stages[step]).max().unwrap_or(0);
        let mut last_reads: Vec<_> = path.steps.iter().map(|step| vec![None; step.width]).collect();
        for (step, index) in result.sources() {
            last_reads[step][index] = Some(latency);
        }
        let mut pipeline = Self { steps: &path.steps, result, latency, stages, last_reads };
        pipeline.postpone(path.cycle);
        pipeline
    }

    /// Whether the result depends on the step.
    pub fn is_used(&self, step: usize) -> bool {
        self.last_reads[step].iter().any(Option::is_some)
    }

    /// From the result backwards, notes what each step reads, and moves it later where its operands
    /// are cheaper to carry than its result.
    fn postpone(&mut self, cycle: Picoseconds) {
        // The first stage that reads each step, and the time that the readers there need.
        let mut first_reads = vec![(self.latency, 0); self.steps.len()];
        for (id, step) in self.steps.iter().enumerate().rev() {
            if !self.is_used(id) || step.expression.is_none() {
                continue;
            }
            let (first_read, time_after) = first_reads[id];
            let fits_before = step.cost.delay.0 + time_after <= cycle.0;
            let earliest = self.stages[id];
            let latest = if fits_before { first_read } else { first_read.saturating_sub(1) }.max(earliest);

            let operands: BTreeSet<_> = sources(step).collect();
            let result_bits = self.last_reads[id].iter().flatten().count() as u32;
            let register_bits = |stage: u32| {
                let carried = |&(source, index): &(usize, usize)| {
                    stage.saturating_sub(self.last_reads[source][index].unwrap_or(0).max(earliest))
                };
                operands.iter().map(carried).sum::<u32>() + result_bits * (latest - stage)
            };
            let stage = (earliest..=latest).min_by_key(|&stage| register_bits(stage)).unwrap_or(earliest);

            self.stages[id] = stage;
            let time = step.cost.delay.0 + if stage == first_read { time_after } else { 0 };
            for (source, index) in operands {
                self.last_reads[source][index] = self.last_reads[source][index].max(Some(stage));
                let (first, longest) = first_reads[source];
                if stage < first || stage == first && time > longest {
                    first_reads[source] = (stage, time);
                }
            }
        }
    }

    pub fn timing(&self) -> Timing {
        let mut ready = vec![Picoseconds(0); self.steps.len()];
        let mut longest = vec![Picoseconds(0); self.latency as usize + 1];
        for (id, step) in self.steps.iter().enumerate().filter(|&(id, _)| self.is_used(id)) {
            let stage = self.stages[id];
            let chained = sources(step).filter(|&(source, _)| self.stages[source] == stage);
            ready[id] = chained.map(|(source, _)| ready[source]).max().unwrap_or_default() + step.cost.delay;
            longest[stage as usize] = longest[stage as usize].max(ready[id]);
        }
        let output = if self.latency == 0 { Picoseconds(0) } else { longest[self.latency as usize] };
        Timing { latency: self.latency, input: longest[0], output }
    }

    pub fn area(&self) -> Area {
        let with_registers = |id: usize| {
            let ffs =
                self.last_reads[id].iter().flatten().map(|last| u64::from(last - self.stages[id])).sum();
            self.steps[id].cost.area + Area { ffs, ..Area::default() }
        };
        (0..self.steps.len()).filter(|&id| self.is_used(id)).map(with_registers).sum()
    }
}

fn earliest_stages(steps: &[Step], cycle: Picoseconds) -> Vec<u32> {
    // The stage of each step, and when in it the step is done.
    let mut done: Vec<(u32, u32)> = Vec::with_capacity(steps.len());
    for step in steps {
        let (stage, start) = sources(step).map(|(source, _)| done[source]).max().unwrap_or_default();
        let delay = step.cost.delay.0;
        let fits = start == 0 || delay == 0 || start + delay <= cycle.0;
        done.push(if fits { (stage, start + delay) } else { (stage + 1, delay) });
    }
    done.into_iter().map(|(stage, _)| stage).collect()
}
