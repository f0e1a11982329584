//! Replaces each array by its banks, and each stage's accesses by those of whole words.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use weir_analysis::Dependence;
use weir_boards::Target;
use weir_ir::{
    Access, BigUint, Binary, Kernel, Memory, MemoryAttributes, MemoryId, Op, OpKind, Order, Place,
    PrimaryMap, Sign, Stmt, Value,
};
use weir_opt::{rewrite_bodies, substitute};
use weir_rtl::ram::{Ram, RamSite};

use crate::algebra::Algebra;
use crate::align::{self, Lane};
use crate::crossbar::{Command, Crossbar};
use crate::mapped::{MappedMemory, Site};
use crate::wires::{Slice, Wires};
use crate::wiring::Wiring;

pub struct Rewritten {
    pub kernel: Kernel,
    pub dependences: Vec<Dependence>,
    pub memories: Vec<MappedMemory>,
}

pub fn rewrite(
    algebra: &Algebra,
    wirings: &[Wiring],
    dependences: &[Dependence],
    target: &Target,
) -> Rewritten {
    let mut kernel = Kernel { memories: PrimaryMap::new(), ..algebra.analysis.kernel.clone() };
    for l in kernel.loops.values_mut() {
        l.fresh.clear();
        l.pragmas.ivdep.retain(|ivdep| !matches!(ivdep.array, Some(Place::OnChip(_))));
    }
    let mut arrays: Vec<_> = wirings.iter().map(|wiring| Banked::new(&mut kernel, wiring)).collect();
    let mut stages = HashMap::new();
    for (index, wiring) in wirings.iter().enumerate() {
        stages.extend(wiring.array.uses.iter().map(|access| (access.access, (index, access.stage))));
    }
    let mut loaded = HashMap::new();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Op(value) if stages.contains_key(&value) => {
            let (index, stage) = stages[&value];
            arrays[index].build_stage(&mut Wires::new(b, algebra), stage, &mut loaded);
        }
        _ => b.body.push(stmt),
    });
    substitute(&mut kernel, &loaded);
    let dependences = translate(&arrays, dependences);
    let memories =
        arrays.iter().enumerate().flat_map(|(index, array)| array.memories(&kernel, index, target)).collect();
    Rewritten { kernel, dependences, memories }
}

/// An array in the new kernel.
struct Banked<'a> {
    wiring: &'a Wiring<'a>,
    /// By bank, for those that are RAMs or ROMs; with the index of the copy in use, where there are several.
    ids: BTreeMap<u64, (MemoryId, Option<Value>)>,
    contents: Option<Vec<Vec<u8>>>,
    /// The bundles and the uses of each stage that is still to be built.
    stages: HashMap<usize, (Vec<usize>, Vec<usize>)>,
    /// By bundle, then by bank.
    sites: Vec<BTreeMap<u64, Value>>,
}

impl<'a> Banked<'a> {
    fn new(kernel: &mut Kernel, wiring: &'a Wiring<'a>) -> Self {
        let (array, plan, contents) = (wiring.array, &wiring.scored.plan, wiring.contents());
        let mut ids = BTreeMap::new();
        for (bank, _) in (0u64..).zip(&wiring.banks).filter(|(_, bank)| bank.is_read && !wiring.is_logic()) {
            let Memory { name, span, space, .. } = array.memory;
            let id = kernel.memories.push(Memory {
                name: if wiring.banks.len() > 1 { format!("{name}_bank{bank}") } else { name.clone() },
                span: *span,
                space: *space,
                bytes: plan.depth * plan.layout.word_bytes,
                element_bytes: plan.layout.word_bytes,
                shape: vec![plan.depth],
                contents: contents.as_ref().map(|banks| banks[bank as usize].clone()),
                copies: plan.copies,
                attributes: MemoryAttributes::default(),
            });
            let copy = array.fresh_in.and_then(|holder| {
                kernel.loops[holder].fresh.push(id);
                (plan.copies > 1).then(|| {
                    let (kind, width) = (OpKind::CopyIndex(id), plan.copies.next_power_of_two().ilog2());
                    let op = Op {
                        kind,
                        args: Default::default(),
                        width,
                        no_wrap: Default::default(),
                        span: *span,
                        name: None,
                    };
                    let copy = kernel.ops.push(op);
                    kernel.loops[holder].body.insert(0, Stmt::Op(copy));
                    copy
                })
            });
            ids.insert(bank, (id, copy));
        }
        let mut stages: HashMap<_, (Vec<_>, Vec<_>)> = HashMap::new();
        for bundle in 0..wiring.traffic.bundles.len() {
            stages.entry(wiring.request_of(bundle).stage).or_default().0.push(bundle);
        }
        for (index, access) in array.uses.iter().enumerate() {
            stages.entry(access.stage).or_default().1.push(index);
        }
        Self { wiring, ids, contents, stages, sites: vec![BTreeMap::new(); wiring.traffic.bundles.len()] }
    }

    fn build_stage(&mut self, w: &mut Wires, stage: usize, loaded: &mut HashMap<Value, Value>) {
        let Some((bundles, uses)) = self.stages.remove(&stage) else { return };
        let Wiring { array, words, traffic, .. } = self.wiring;
        let (stores, loads): (Vec<_>, Vec<_>) = uses.into_iter().partition(|&index| array.uses[index].writes);
        let mut lanes = HashMap::new();
        for index in stores {
            w.b.span = w.b.kernel.ops[array.uses[index].access].span;
            lanes.insert(
                index,
                align::scatter(w, &array.uses[index], &words.placements[index], words.lane_bytes),
            );
        }
        let mut replies = HashMap::new();
        for index in bundles {
            let bundle = &traffic.bundles[index];
            let accesses: Vec<_> = self.wiring.uses_of(index).map(|index| array.uses[index].access).collect();
            w.b.span = w.b.kernel.ops[accesses[0]].span;
            let volatile = accesses.iter().any(|&access| w.b.kernel.is_volatile(access));
            let starts = || bundle.route.starts.iter().copied().zip(bundle.requests.iter().copied());
            let commands =
                starts().map(|(start, request)| (start, self.command(w, request, &lanes))).collect();
            let mut crossbar = Crossbar::default();
            let commands = crossbar.send(w, &bundle.motions, commands);
            let is_built = |&&bank: &&u64| self.wiring.banks[bank as usize].is_read;
            let site = |&bank: &u64| (bank, self.site(w, bank, commands[&bank], volatile));
            let sites: BTreeMap<_, _> = bundle.route.banks.iter().filter(is_built).map(site).collect();
            if !self.wiring.request_of(index).writes {
                let words = crossbar.receive(w, sites.clone());
                replies.extend(starts().map(|(start, request)| (request, words[&start])));
            }
            if !self.wiring.is_logic() {
                self.sites[index] = sites;
            }
        }
        for index in loads {
            let (access, placement) = (&array.uses[index], &words.placements[index]);
            let old = w.b.kernel.ops[access.access].clone();
            w.b.span = old.span;
            let words: Vec<_> = placement.requests.iter().map(|request| replies[request]).collect();
            let value = align::gather(w, access, placement, &words);
            w.b.kernel.ops[value].name = old.name;
            loaded.insert(access.access, value);
        }
    }

    fn command(&self, w: &mut Wires, index: usize, lanes: &HashMap<usize, Vec<Option<Lane>>>) -> Command {
        let Wiring { array, words, rows, shape, scored, .. } = self.wiring;
        let request = &words.requests[index];
        let row = w.number(rows[index], scored.plan.layout.rows().next_power_of_two().ilog2().max(1));
        if !request.writes {
            let enables =
                request.parts.iter().map(|&(index, _)| w.b.kernel.ops[array.uses[index].access].args[0]);
            let enables: Vec<_> = enables.collect();
            let enable = enables[1..].iter().fold(enables[0], |any, &one| w.binary(Binary::Or, any, one));
            return Command { enable, row, data: None };
        }
        let mut word = vec![None; shape.lanes as usize];
        for &(index, part) in &request.parts {
            for (lane, &above) in word.iter_mut().zip(lanes[&index].iter().skip(part * shape.lanes as usize))
            {
                *lane = align::overlay(w, *lane, above);
            }
        }
        let (enable, data) = align::pack(w, &word, words.lane_bytes);
        Command { enable, row, data: Some(data) }
    }

    fn site(
        &self,
        w: &mut Wires,
        bank: u64,
        Command { enable, row, data }: Command,
        volatile: bool,
    ) -> Value {
        let (plan, word_bits) = (&self.wiring.scored.plan, self.wiring.shape.word_bits);
        let word_bytes = plan.layout.word_bytes as u32;
        let Some(&(id, copy)) = self.ids.get(&bank) else {
            let bytes =
                self.contents.iter().flat_map(|banks| banks[bank as usize].chunks(word_bytes as usize));
            return w.op(OpKind::Table(bytes.map(BigUint::from_bytes_le).collect()), &[row], word_bits);
        };
        // The copies of a row lie side by side, so that a power of two of them needs no arithmetic.
        let row = Slice::of(row, 0, plan.layout.rows().next_power_of_two().ilog2());
        let bits = plan.depth.next_power_of_two().ilog2().max(1);
        let word = match copy {
            None => w.join(&[row, Slice::zeros(bits - row.width)]),
            Some(copy) if plan.copies.is_power_of_two() => w.join(&[w.whole(copy), row]),
            Some(copy) => {
                let (row, copies) =
                    (w.join(&[row, Slice::zeros(bits - row.width)]), w.constant(plan.copies.into(), bits));
                let first = w.op(OpKind::Multiply(Sign::Unsigned), &[row, copies], bits);
                let copy = w.resize(copy, Sign::Unsigned, bits);
                w.binary(Binary::Add, first, copy)
            }
        };
        let address = w.join(&[Slice::zeros(word_bytes.ilog2()), w.whole(word)]);
        let access = |order| Access {
            place: Place::OnChip(id),
            align: word_bytes,
            order: if volatile { Order::Volatile } else { order },
        };
        match data {
            Some(data) => w.b.op(OpKind::Store(access(Order::Plain)), &[enable, address, data], 0),
            // The last word of an access that may be misaligned can lie past the end.
            None => w.b.op(OpKind::Load(access(Order::Speculative)), &[enable, address], word_bits),
        }
    }

    fn memories(&self, kernel: &Kernel, report: usize, target: &Target) -> Vec<MappedMemory> {
        let Wiring { scored, shape, .. } = self.wiring;
        let build = scored.plan.build;
        let ports = |bank: u64| self.wiring.banks[bank as usize].allocation.sites_by_port();
        let memory = |(&bank, &(id, _)): (&u64, &(MemoryId, _))| {
            let (seats, ports) = (&self.wiring.banks[bank as usize].seats, ports(bank));
            let access = |bundle: usize| self.sites[bundle][&bank];
            let ram = Ram {
                style: build.style,
                word_bytes: shape.word_bits / 8,
                lanes: shape.lanes,
                depth: shape.depth,
                double_pump: build.double_pump,
                contents: kernel.memories[id].contents.clone(),
                sites: (seats.iter())
                    .map(|seat| RamSite {
                        writes: self.wiring.request_of(seat.bundle).writes,
                        port: seat.port,
                        line: kernel.ops[access(seat.bundle)].span.line,
                    })
                    .collect(),
                replicas: build.wiring(&ports),
            };
            let (load, address_bits) = (ram.load_timing(target), ram.address_bits());
            let store = weir_boards::Timing { input: load.input, ..Default::default() };
            let sites = seats.iter().zip(&ram.sites).map(|(seat, site)| Site {
                access: access(seat.bundle),
                port: seat.port,
                turn: seat.turn,
                timing: if site.writes { store } else { load },
                address_bits,
            });
            let area = build.usage(*shape, &ports, target).total_area(target);
            MappedMemory { id, report, sites: sites.collect(), ram, area, target: target.clone() }
        };
        self.ids.iter().map(memory).collect()
    }
}

/// An operation of the old kernel, or one of the bundles that have replaced it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End {
    Kept(Value),
    Bundle(usize, usize),
}

/// Sites inherit the dependences of their accesses, but for those between different banks.
fn translate(arrays: &[Banked], dependences: &[Dependence]) -> Vec<Dependence> {
    let mut bundles: HashMap<Value, Vec<End>> = HashMap::new();
    for (index, Banked { wiring, .. }) in arrays.iter().enumerate() {
        for bundle in 0..wiring.traffic.bundles.len() {
            for access in wiring.uses_of(bundle) {
                let ends = bundles.entry(wiring.array.uses[access].access).or_default();
                ends.extend(Some(End::Bundle(index, bundle)).filter(|end| ends.last() != Some(end)));
            }
        }
    }
    let ends = |value: Value| bundles.get(&value).cloned().unwrap_or_else(|| vec![End::Kept(value)]);
    let mut between_ends: IndexMap<_, u64> = IndexMap::new();
    for &Dependence { from, to, carrier, distance } in dependences {
        let later = ends(to);
        for (from, &to) in ends(from).into_iter().flat_map(|from| later.iter().map(move |to| (from, to))) {
            let least = between_ends.entry((from, to, carrier)).or_insert(distance);
            *least = distance.min(*least);
        }
    }
    let sites = |end| match end {
        End::Kept(value) => vec![value],
        End::Bundle(array, bundle) => arrays[array].sites[bundle].values().copied().collect(),
    };
    let mut between_sites: IndexMap<_, u64> = IndexMap::new();
    for ((from, to, carrier), distance) in between_ends {
        let pairs: Vec<_> = match (from, to) {
            // Only this kernel sees an on-chip array, so even its volatile accesses need no order between banks.
            (End::Bundle(a, from), End::Bundle(b, to)) if a == b => {
                let [from, to] = [&arrays[a].sites[from], &arrays[b].sites[to]];
                from.iter().filter_map(|(bank, &from)| Some((from, *to.get(bank)?))).collect()
            }
            _ => sites(from)
                .into_iter()
                .flat_map(|from| sites(to).into_iter().map(move |to| (from, to)))
                .collect(),
        };
        for (from, to) in pairs {
            let least = between_sites.entry((from, to, carrier)).or_insert(distance);
            *least = distance.min(*least);
        }
    }
    between_sites
        .into_iter()
        .map(|((from, to, carrier), distance)| Dependence { from, to, carrier, distance })
        .collect()
}
