//! Tells the user what was built, which accesses collide, and why.

use std::collections::{BTreeMap, BTreeSet};

use weir_boards::Target;
use weir_ir::{Kernel, MemoryAttributes};
use weir_report::{Collision, Memory, MemoryAccess, MemoryKind};
use weir_rtl::ram::Style;

use crate::array::Body;
use crate::attributes::spell;
use crate::traffic::Demand;
use crate::wiring::{Bank, Wiring};

pub fn describe(kernel: &Kernel, wiring: &Wiring, target: &Target) -> Memory {
    let (array, plan) = (wiring.array, &wiring.scored.plan);
    let (kind, built_from) = match plan.build.style {
        _ if wiring.is_logic() => (MemoryKind::Rom, "logic"),
        Style::Registers => (MemoryKind::Registers, "registers"),
        style => {
            let ram = if style == Style::LutRam { &target.device.lut_ram } else { &target.device.block_ram };
            (if array.is_rom() { MemoryKind::Rom } else { MemoryKind::Ram }, ram.name.as_str())
        }
    };
    let accesses = accesses(kernel, wiring);
    let reporter = Reporter { wiring, accesses: &accesses };
    let collisions: Vec<_> = reporter.within_bodies().into_iter().chain(reporter.between_bodies()).collect();
    let area = wiring.scored.usage.total_area(target);
    Memory {
        name: array.memory.name.clone(),
        at: array.memory.span,
        kind,
        banks: plan.layout.banks(),
        bank_width_bytes: plan.layout.word_bytes,
        replicas: plan.most_replicas.into(),
        rams: area.rams,
        conflict_free: collisions.is_empty(),
        bytes: array.memory.bytes,
        element_bytes: array.memory.element_bytes,
        shape: array.memory.shape.clone(),
        built_from: built_from.to_owned(),
        banking: plan.layout.banking.clone(),
        bank_function: plan.layout.describe(),
        depth: plan.depth,
        copies: plan.copies,
        double_pumped: plan.build.double_pump,
        attributes: spell(&plan.attributes()),
        area,
        notes: reporter.notes(kernel),
        accesses,
        collisions,
    }
}

fn accesses(kernel: &Kernel, wiring: &Wiring) -> Vec<MemoryAccess> {
    let array = wiring.array;
    let mut ports = vec![BTreeSet::new(); array.uses.len()];
    for (number, bank) in (0u64..).zip(&wiring.banks) {
        for seat in &bank.seats {
            wiring.uses_of(seat.bundle).for_each(|access| _ = ports[access].insert((number, seat.port)));
        }
    }
    let describe = |(access, ports): (&crate::array::Use, BTreeSet<_>)| MemoryAccess {
        id: access.access.as_u32(),
        at: kernel.ops[access.access].span,
        store: access.writes,
        bytes: access.bytes,
        loop_line: array.bodies[access.body].id.map(|id| kernel.loops[id].span.line),
        ports: ports.into_iter().collect(),
    };
    array.uses.iter().zip(ports).map(describe).collect()
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

struct Reporter<'a> {
    wiring: &'a Wiring<'a>,
    accesses: &'a [MemoryAccess],
}

impl Reporter<'_> {
    /// For each body that waits for ports, the accesses of its most crowded bank.
    fn within_bodies(&self) -> Vec<Collision> {
        let wiring = self.wiring;
        let collision = |(body, &cycles): (usize, &u32)| {
            let Body { least_ii, is_innermost, .. } = wiring.array.bodies[body];
            // Around an inner loop, turns fit in the time that it takes.
            let free_turns = if is_innermost && cycles == least_ii { 1 } else { least_ii };
            let turns = |share: &Demand| share.reads + share.writes;
            let most = |bank: &Bank| bank.allocation.shares.get(body)?.iter().map(turns).max();
            let (number, bank) = wiring.banks.iter().enumerate().rev().max_by_key(|(_, bank)| most(bank))?;
            let waits = |port: usize| turns(&bank.allocation.shares[body][port]) > free_turns;
            let in_body = || bank.seats.iter().filter(|seat| wiring.request_of(seat.bundle).body == body);
            let writes = |bundle: usize| wiring.request_of(bundle).writes;
            let kinds: BTreeSet<_> =
                in_body().filter(|seat| waits(seat.port)).map(|seat| writes(seat.bundle)).collect();
            let seats: Vec<_> = in_body().filter(|seat| kinds.contains(&writes(seat.bundle))).collect();
            let ports = seats.iter().map(|seat| seat.port).collect::<BTreeSet<_>>().len();
            let bundles: Vec<_> = seats.iter().map(|seat| seat.bundle).collect();
            let (who, why) = (self.name(&bundles), self.why_together(&bundles, number));
            let cause = format!("{who} share {}: {why}", count(ports, "port"));
            let advice = match cycles > least_ii {
                true => self.advice(),
                false => {
                    format!("more ports would not help: the loop takes {least_ii} cycles an iteration anyway")
                }
            };
            let cycles = most(bank)?;
            (!bundles.is_empty()).then(|| Collision { accesses: self.uses(&bundles), cycles, cause, advice })
        };
        wiring.scored.ii.iter().enumerate().filter_map(collision).collect()
    }

    fn between_bodies(&self) -> Vec<Collision> {
        let wiring = self.wiring;
        let mut bundles_by_pair: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let Some(waits) = &wiring.array.waits else { return Vec::new() };
        let body = |bundle: usize| wiring.request_of(bundle).body;
        let seating = |bank: &Bank| bank.seats.iter().map(|seat| (seat.bundle, seat.port)).collect();
        for seats in wiring.banks.iter().map(seating).collect::<BTreeSet<Vec<_>>>() {
            let sequence = waits.among(&seats.iter().flat_map(|seat| wiring.uses_of(seat.0)).collect());
            let are_apart = |a, b| {
                let copies = wiring.scored.plan.copies;
                wiring.uses_of(a).any(|x| wiring.uses_of(b).any(|y| sequence.holds_apart(x, y, copies)))
            };
            for &(a, port) in &seats {
                let sharers = seats.iter().filter(|&&(b, other)| other == port && body(a) < body(b));
                for &(b, _) in sharers.filter(|&&(b, _)| !are_apart(a, b)) {
                    bundles_by_pair.entry((body(a), body(b))).or_default().extend([a, b]);
                }
            }
        }
        let collision = |bundles: BTreeSet<usize>| {
            let bundles: Vec<_> = bundles.into_iter().collect();
            let cause = format!(
                "{} share a port, and their loops may run at once, so they take turns",
                self.name(&bundles)
            );
            Collision { accesses: self.uses(&bundles), cycles: 1, cause, advice: self.advice() }
        };
        bundles_by_pair.into_values().map(collision).collect()
    }

    fn notes(&self, kernel: &Kernel) -> Vec<String> {
        let (wiring, plan) = (self.wiring, &self.wiring.scored.plan);
        let mut notes = Vec::new();
        let replicas = |bank: &Bank| plan.build.replicas(&bank.allocation.sites_by_port());
        let built = wiring.banks.iter().enumerate().filter(|(_, bank)| bank.is_read);
        if let Some((number, bank)) =
            built.rev().max_by_key(|(_, bank)| replicas(bank)).filter(|(_, b)| replicas(b) > 1)
        {
            let bundles = bank.seats.iter().map(|seat| seat.bundle);
            let reads: Vec<_> = bundles.filter(|&bundle| !wiring.request_of(bundle).writes).collect();
            let (who, why) = (self.name(&reads), self.why_together(&reads, number));
            notes.push(format!("{} replicas serve {who}: {why}", replicas(bank)));
        }
        if let Some(id) = wiring.array.fresh_in.filter(|_| plan.copies > 1) {
            let line = kernel.loops[id].span.line;
            notes.push(format!(
                "{} copies let that many iterations of the loop on line {line} overlap",
                plan.copies
            ));
        }
        notes
    }

    fn uses(&self, bundles: &[usize]) -> Vec<usize> {
        bundles
            .iter()
            .flat_map(|&bundle| self.wiring.uses_of(bundle))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// As "8 reads on line 15 and 1 write on line 16".
    fn name(&self, bundles: &[usize]) -> String {
        let uses = self.uses(bundles);
        let kind = |(store, noun): (bool, &str)| {
            let accesses: Vec<_> =
                uses.iter().map(|&index| &self.accesses[index]).filter(|a| a.store == store).collect();
            let lines: BTreeSet<_> = accesses.iter().map(|access| access.at.line).collect();
            let plural = if lines.len() > 1 { "s" } else { "" };
            let lines = lines.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            (!accesses.is_empty()).then(|| format!("{} on line{plural} {lines}", count(accesses.len(), noun)))
        };
        [(false, "read"), (true, "write")].into_iter().filter_map(kind).collect::<Vec<_>>().join(" and ")
    }

    fn why_together(&self, bundles: &[usize], bank: usize) -> String {
        let motions = |bundle: usize| &self.wiring.traffic.bundles[bundle].motions;
        let alike = bundles.iter().all(|&bundle| motions(bundle) == motions(bundles[0]));
        match bundles.first() {
            _ if self.wiring.banks.len() == 1 => "the array is one bank".to_owned(),
            Some(&first) if alike && motions(first).is_empty() => format!("they all lie in bank {bank}"),
            _ if alike => "their banks move in step, and they meet in the same one".to_owned(),
            _ => "weir cannot prove that they lie in different banks".to_owned(),
        }
    }

    fn advice(&self) -> String {
        let memory = self.wiring.array.memory;
        let sweep = format!("`weir explore FILE --sweep {}` lists the other plans", memory.name);
        if memory.attributes == MemoryAttributes::default() {
            format!("no faster plan that weir found is worth its area; {sweep}")
        } else {
            format!("without `{}` weir is free to choose; {sweep}", spell(&memory.attributes))
        }
    }
}
