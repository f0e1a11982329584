//! From a kernel to a plan for each of its arrays.

use weir_analysis::{Analysis, Dependence};
use weir_boards::Target;
use weir_ir::{Diagnostic, Kernel, LoopId, MemoryAttributes, MemoryId, SecondaryMap, Value};

use crate::algebra::Algebra;
use crate::array::{Array, Context};
use crate::attributes::spell;
use crate::choose::{self, Resources};
use crate::search::{self, Goal, Scored, Search};
use crate::stages::sort_into_stages;
use crate::wiring::Wiring;
use crate::{forward, merge, report, rings, spacing};

/// Speed may take this share of what the shell leaves. The rest is for the logic and the FIFOs.
const COMFORTABLE_PERCENT: u64 = 80;

/// A kernel with its stores forwarded and its accesses in stages.
pub struct Prepared {
    pub kernel: Kernel,
    pub dependences: Vec<Dependence>,
    stages: SecondaryMap<Value, usize>,
    pub spaced_loops: Vec<LoopId>,
    /// What was done about each array's reads, modifications and writes.
    notes: SecondaryMap<MemoryId, Vec<String>>,
    unmerged: Vec<(MemoryId, String)>,
}

impl Prepared {
    pub fn new(kernel: &Kernel, target: &Target) -> Self {
        let with_rings = rings::make_rings(kernel);
        let kernel = with_rings.as_ref().unwrap_or(kernel);
        let analysis = Analysis::new(kernel);
        let mut dependences = analysis.dependences();
        let spacings = spacing::find(&analysis, &dependences, target);
        let mut forwardings = forward::find(&analysis, &dependences, target);
        forwardings.retain(|forwarding| !spacings.iter().any(|spacing| spacing.has(forwarding.load)));
        // Forwarding takes a load's dependences on the iterations just before to be met by its history.
        if forwardings.is_empty() && spacings.is_empty() {
            analysis.flatten(&mut dependences);
        }
        let mut kernel = kernel.clone();
        if !forwardings.is_empty() {
            forward::apply(&mut kernel, &forwardings, &mut dependences);
        }
        let spaced_loops =
            spacings.iter().map(|spacing| spacing::apply(&mut kernel, spacing, &mut dependences)).collect();
        let unmerged = merge::merge(&mut kernel);
        let mut notes: SecondaryMap<_, Vec<_>> = SecondaryMap::new();
        let forwarded = forwardings.iter().map(|it| (it.load, "stores in flight are forwarded to the read"));
        let waits = "an update too slow to forward waits, only while its address is in flight, at the read";
        for (load, text) in forwarded.chain(spacings.iter().map(|spacing| (spacing.first_load(), waits))) {
            let note = format!("{text} on line {}", kernel.ops[load].span.line);
            if let Some(memory) = kernel.memory_of(load).filter(|&memory| !notes[memory].contains(&note)) {
                notes[memory].push(note);
            }
        }
        let stages = sort_into_stages(&mut kernel, &dependences);
        Self { kernel, dependences, stages, spaced_loops, notes, unmerged }
    }
}

pub struct Planner<'a> {
    prepared: &'a Prepared,
    pub arrays: Vec<Array<'a>>,
    files: &'a [String],
    target: &'a Target,
}

impl<'a> Planner<'a> {
    pub fn new(
        prepared: &'a Prepared,
        algebra: &mut Algebra<'a>,
        files: &'a [String],
        target: &'a Target,
    ) -> Result<Self, Diagnostic> {
        let Prepared { dependences, stages, spaced_loops, .. } = prepared;
        let context =
            Context { analysis: algebra.analysis, dependences, stages, spaced_loops, files, target };
        Ok(Self { prepared, arrays: context.arrays(algebra)?, files, target })
    }

    pub fn options(&self, algebra: &mut Algebra, array: &Array, goal: Goal) -> Vec<Scored> {
        Search { array, target: self.target }.options(algebra, goal)
    }

    /// One for each array.
    pub fn choose(&self, algebra: &mut Algebra) -> Result<Vec<Scored>, Diagnostic> {
        let all = choose::available(self.target);
        let comfortable = all.map(|all| all * COMFORTABLE_PERCENT / 100);
        let alone = |array| search::best(array, &self.options(algebra, array, Goal::Best)).cloned();
        let best: Vec<_> = self.arrays.iter().filter_map(alone).collect();
        // Arrays bear on each other only through a loop that one of them slows, or by not fitting.
        let apart =
            self.arrays.len() == 1 || best.iter().zip(&self.arrays).all(|(best, a)| best.meets_least_ii(a));
        if best.len() == self.arrays.len() && apart && choose::fits(&best, comfortable, self.target) {
            return Ok(best);
        }
        let with_best = |(array, best): (&Array, Scored)| {
            search::frontier([vec![best], self.options(algebra, array, Goal::Every)].concat())
        };
        let options: Vec<_> = self.arrays.iter().zip(best).map(with_best).collect();
        if options.len() < self.arrays.len() {
            return Err(Diagnostic::bug("an array has no plan at all"));
        }
        let picks = [comfortable, all]
            .into_iter()
            .find_map(|limits| choose::solve(&self.arrays, &options, limits, self.target));
        let picks = picks.ok_or_else(|| self.too_large(&options, all))?;
        Ok(options.iter().zip(picks).map(|(options, pick)| options[pick].clone()).collect())
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let unmerged = self.prepared.unmerged.iter().map(|(id, text)| {
            let memory = &self.prepared.kernel.memories[*id];
            Diagnostic::warning(memory.span.position(self.files), format!("`{}`: {text}", memory.name))
        });
        unmerged.chain(self.arrays.iter().flat_map(|array| array.constraints.warnings.clone())).collect()
    }

    pub fn describe(&self, wiring: &Wiring) -> weir_report::Memory {
        let mut report = report::describe(&self.prepared.kernel, wiring, self.target);
        report.notes.extend_from_slice(&self.prepared.notes[wiring.array.id]);
        report
    }

    /// Names the resource that the cheapest plans overrun most, and the array that takes most of it.
    fn too_large(&self, options: &[Vec<Scored>], limits: Resources) -> Diagnostic {
        let device = &self.target.device;
        let cheapest = options.iter().filter_map(|options| options.iter().min_by_key(|option| option.cost));
        let needs: Vec<_> = cheapest.map(|option| choose::resources(option.usage, self.target)).collect();
        let total = |resource: usize| needs.iter().map(|needs| needs[resource]).sum::<u64>();
        let resource =
            (0..limits.len()).max_by_key(|&resource| total(resource) * 1024 / limits[resource].max(1));
        let resource = resource.unwrap_or(0);
        let largest = (0..needs.len()).max_by_key(|&index| needs[index][resource]).unwrap_or(0);
        let (memory, needed) = (self.arrays[largest].memory, needs[largest][resource]);
        let [block_rams, lut_rams] =
            [&device.block_ram, &device.lut_ram].map(|ram| format!("{} blocks", ram.name));
        let unit = ["LUTs", "registers", &block_rams, &lut_rams][resource];
        let others = match total(resource) - needed {
            0 => String::new(),
            rest => format!(" and the other arrays {rest}"),
        };
        let message = format!(
            "`{}` needs {needed} {unit}{others}, but the board has {}",
            memory.name, limits[resource]
        );
        let mut error = Diagnostic::error(memory.span.position(self.files), message);
        if memory.attributes != MemoryAttributes::default() {
            error = error.with_help(format!("it may fit without `{}`", spell(&memory.attributes)));
        }
        error.with_help("make it smaller, or pass it as a __global buffer, which lives in the board's memory")
    }
}
