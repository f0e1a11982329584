//! Writes a pipelined datapath as a module.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use askama::Template;

use super::bits::{Bit, Bits};
use super::pipeline::Pipeline;

#[derive(Template)]
#[template(path = "operator.v", escape = "none")]
struct Module<'a> {
    name: &'a str,
    clock_mhz: u32,
    latency: u32,
    inputs: Vec<Signal>,
    stages: Vec<Stage>,
    result: Signal,
    /// Signals of which some bits are never read.
    partly_unused: Vec<String>,
}

#[derive(Default)]
struct Stage {
    /// Those that open it.
    registers: Vec<Signal>,
    wires: Vec<Signal>,
}

struct Signal {
    name: String,
    range: String,
    value: String,
}

struct Writer<'a> {
    pipeline: &'a Pipeline<'a>,
    /// The step, stage and index of every bit that was spelled.
    read: BTreeSet<(usize, u32, usize)>,
}

pub fn module(name: &str, pipeline: &Pipeline, clock_mhz: u32) -> String {
    let mut writer = Writer { pipeline, read: BTreeSet::new() };
    let mut inputs = Vec::new();
    let mut stages: Vec<Stage> = (0..=pipeline.latency).map(|_| Stage::default()).collect();
    let mut declared = Vec::new();
    for (id, step) in pipeline.steps.iter().enumerate() {
        let born = pipeline.stages[id];
        match &step.expression {
            None => inputs.push(writer.signal(id, born, String::new())),
            Some(_) if !pipeline.is_used(id) => continue,
            Some(expression) => {
                let value =
                    step.operands.iter().enumerate().fold(expression.clone(), |text, (number, bits)| {
                        text.replace(&format!("#{number}"), &writer.spell(bits, born))
                    });
                stages[born as usize].wires.push(writer.signal(id, born, value));
            }
        }
        let last = pipeline.last_reads[id].iter().flatten().copied().max().unwrap_or(born);
        for stage in born + 1..=last {
            let carried = Bits(writer.range(id, stage).map(|index| Bit::Of { step: id, index }).collect());
            let value = writer.spell(&carried, stage - 1);
            stages[stage as usize].registers.push(writer.signal(id, stage, value));
        }
        declared.extend((born..=last).map(|stage| (id, stage)));
    }
    let result = Signal {
        name: "y".into(),
        range: format!("[{}:0]", pipeline.result.width() - 1),
        value: writer.spell(&pipeline.result, pipeline.latency),
    };
    let partly_unused = declared
        .into_iter()
        .filter(|&(id, stage)| {
            writer.range(id, stage).any(|index| !writer.read.contains(&(id, stage, index)))
        })
        .map(|(id, stage)| writer.name(id, stage))
        .collect();
    Module { name, clock_mhz, latency: pipeline.latency, inputs, stages, result, partly_unused }.to_string()
        + "\n"
}

impl Writer<'_> {
    fn signal(&self, id: usize, stage: u32, value: String) -> Signal {
        let range = self.range(id, stage);
        Signal { name: self.name(id, stage), range: format!("[{}:{}]", range.end(), range.start()), value }
    }

    fn name(&self, id: usize, stage: u32) -> String {
        let step = &self.pipeline.steps[id];
        let name =
            if step.expression.is_some() { format!("{}_{id}", step.name) } else { step.name.to_owned() };
        if stage == self.pipeline.stages[id] { name } else { format!("{name}_s{stage}") }
    }

    /// The bits of a step that its signal in `stage` holds.
    fn range(&self, id: usize, stage: u32) -> RangeInclusive<usize> {
        let reads = &self.pipeline.last_reads[id];
        let is_held = |last: &Option<u32>| stage == self.pipeline.stages[id] || *last >= Some(stage);
        reads.iter().position(is_held).unwrap_or(0)..=reads.iter().rposition(is_held).unwrap_or(0)
    }

    fn spell(&mut self, bits: &Bits, stage: u32) -> String {
        self.read.extend(bits.sources().map(|(step, index)| (step, stage, index)));
        let mut parts = Vec::new();
        let mut rest = &bits.0[..];
        while let Some(&first) = rest.first() {
            let (length, text) = match first {
                Bit::Constant(_) => constant_run(rest),
                Bit::Of { step, index } => self.signal_run(rest, step, index, stage),
            };
            parts.push(text);
            rest = &rest[length..];
        }
        parts.reverse();
        if parts.len() == 1 { parts.remove(0) } else { format!("{{{}}}", parts.join(", ")) }
    }

    /// How many of `bits` make one slice or one repeated bit, and its text.
    fn signal_run(&self, bits: &[Bit], step: usize, low: usize, stage: u32) -> (usize, String) {
        let name = self.name(step, stage);
        let repeats = bits.iter().take_while(|&&bit| bit == bits[0]).count();
        if repeats > 1 {
            return (repeats, format!("{{{repeats}{{{name}[{low}]}}}}"));
        }
        let length =
            bits.iter().zip(low..).take_while(|&(&bit, index)| bit == Bit::Of { step, index }).count();
        let high = low + length - 1;
        let text = match length {
            _ if self.range(step, stage) == (low..=high) => name,
            1 => format!("{name}[{low}]"),
            _ => format!("{name}[{high}:{low}]"),
        };
        (length, text)
    }
}

fn constant_run(bits: &[Bit]) -> (usize, String) {
    let length = bits.iter().take(64).take_while(|bit| matches!(bit, Bit::Constant(_))).count();
    let value =
        bits[..length].iter().rev().fold(0, |value, &bit| value << 1 | u64::from(bit == Bit::Constant(true)));
    (length, format!("{length}'h{value:x}"))
}
