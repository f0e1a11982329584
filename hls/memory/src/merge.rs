//! Joins the arrays whose `merge` attributes share a label.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::Analysis;
use weir_ir::{
    Binary, Builder, Kernel, Memory, MemoryAttributes, MemoryId, OpKind, Place, Sign, Stmt, Value,
};
use weir_opt::rewrite_bodies;

const ADDRESS_BITS: u32 = 64;

/// Each `unit` bytes of an array lie `start` bytes into a row of `stride` bytes of `host`.
#[derive(Clone, Copy)]
struct Home {
    host: MemoryId,
    start: u64,
    /// Both are powers of two. Without them, the whole array lies at `start`.
    unit_and_stride: Option<(u64, u64)>,
}

struct Member {
    id: MemoryId,
    /// A power of two that keeps every access aligned.
    unit: u64,
    /// No access crosses a multiple of the unit.
    stays_within: bool,
}

/// The first array of each group grows to hold the others. Returns what could not be done as asked.
pub fn merge(kernel: &mut Kernel) -> Vec<(MemoryId, String)> {
    if kernel.memories.values().all(|memory| memory.attributes.merge.is_none()) {
        return Vec::new();
    }
    let (mut homes, mut warnings) = (HashMap::new(), Vec::new());
    let groups = groups(kernel);
    for ((label, by_width), members) in &groups {
        let host = members[0].id;
        if members.len() == 1 {
            if groups.iter().any(|((other, _), them)| other == label && them[0].id != host) {
                let cause = "it differs from the others in direction, in being constant or in its loop";
                warnings.push((host, format!("it is not merged under {label:?}, as {cause}")));
            }
            continue;
        }
        let side_by_side = *by_width && members.iter().all(|member| member.stays_within);
        if *by_width && !side_by_side {
            warnings.push((host, format!("{label:?} is merged by depth, as an access may be misaligned")));
        }
        homes.extend(join(kernel, members, side_by_side));
    }
    rewrite_bodies(kernel, |b, stmt| {
        if let Stmt::Op(access) = stmt
            && let Some(&home) = b.kernel.memory_of(access).and_then(|id| homes.get(&id))
        {
            relocate(b, access, home);
        }
        b.body.push(stmt);
    });
    warnings
}

/// Only arrays that live equally long can share their copies.
fn groups(kernel: &Kernel) -> Vec<((String, bool), Vec<Member>)> {
    let analysis = Analysis::new(kernel);
    let (mut members, mut holders) = (BTreeMap::new(), HashMap::new());
    kernel.walk(|stmt, _| match stmt {
        Stmt::Loop(id) => holders.extend(kernel.loops[id].fresh.iter().map(|&memory| (memory, id))),
        Stmt::Op(access) => {
            let Some(id) = kernel.memory_of(access) else { return };
            let unit = kernel.memories[id].element_bytes.next_power_of_two();
            let member = members.entry(id).or_insert(Member { id, unit, stays_within: true });
            let bytes = analysis.bytes(access).next_power_of_two();
            member.unit = member.unit.max(bytes);
            member.stays_within &= u64::from(analysis.alignment(access)) >= bytes;
        }
    });
    let mut groups: BTreeMap<_, Vec<Member>> = BTreeMap::new();
    for (id, member) in members {
        let memory = &kernel.memories[id];
        if let Some(merge) = memory.attributes.merge.clone() {
            groups.entry((merge, holders.get(&id), memory.contents.is_some())).or_default().push(member);
        }
    }
    groups.values_mut().for_each(|members| members.sort_by_key(|member| kernel.memories[member.id].span));
    groups.into_iter().map(|((merge, ..), members)| (merge, members)).collect()
}

fn join(kernel: &mut Kernel, members: &[Member], side_by_side: bool) -> Vec<(MemoryId, Home)> {
    let host = members[0].id;
    let memories: Vec<_> = members.iter().map(|member| &kernel.memories[member.id]).collect();
    let mut end = 0u64;
    let mut place = |(member, memory): (&Member, &&Memory)| {
        let start = end.next_multiple_of(member.unit);
        end = start + if side_by_side { member.unit } else { memory.bytes };
        start
    };
    let starts: Vec<_> = members.iter().zip(&memories).map(&mut place).collect();
    let stride = end.next_power_of_two();
    let rows = members.iter().zip(&memories).map(|(member, memory)| memory.bytes.div_ceil(member.unit));
    let bytes = if side_by_side { stride * rows.max().unwrap_or(1) } else { end };
    let home = |(member, start): (&Member, u64)| {
        (member.id, Home { host, start, unit_and_stride: side_by_side.then_some((member.unit, stride)) })
    };
    let homes: Vec<_> = members.iter().zip(starts).map(home).collect();

    let mut contents = memories[0].contents.as_ref().map(|_| vec![0; bytes as usize]);
    for (memory, (_, home)) in memories.iter().zip(&homes) {
        let (Some(all), Some(own)) = (&mut contents, &memory.contents) else { break };
        let (unit, stride) = home.unit_and_stride.unwrap_or((1, 1));
        for (address, &byte) in (0..).zip(own) {
            all[(address / unit * stride + home.start + address % unit) as usize] = byte;
        }
    }
    let mut constraints =
        memories.iter().map(|memory| MemoryAttributes { merge: None, ..memory.attributes.clone() });
    let mut attributes = constraints.find(|own| *own != MemoryAttributes::default()).unwrap_or_default();
    attributes.bank_width_bytes = attributes.bank_width_bytes.or(side_by_side.then_some(stride));
    let element_bytes = if side_by_side { stride } else { memories[0].element_bytes.max(1) };
    kernel.memories[host] = Memory {
        name: memories.iter().map(|memory| memory.name.as_str()).collect::<Vec<_>>().join("+"),
        bytes,
        element_bytes,
        shape: vec![bytes.div_ceil(element_bytes)],
        contents,
        attributes,
        ..*memories[0]
    };
    homes
}

fn relocate(b: &mut Builder, access: Value, home: Home) {
    let mut address = b.resize(b.kernel.ops[access].args[1], Sign::Unsigned, ADDRESS_BITS);
    let mut with = |op, value, number: u64| {
        let number = b.constant(number, ADDRESS_BITS);
        b.binary(op, value, number)
    };
    let mut kept_alignment = 1 << home.start.trailing_zeros().min(30);
    if let Some((unit, stride)) = home.unit_and_stride {
        let row = with(Binary::ShiftRight(Sign::Unsigned), address, unit.ilog2().into());
        let (row, within) =
            (with(Binary::ShiftLeft, row, stride.ilog2().into()), with(Binary::And, address, unit - 1));
        address = b.binary(Binary::Add, row, within);
        kept_alignment = kept_alignment.min(unit as u32);
    }
    let start = b.constant(home.start, ADDRESS_BITS);
    let address = b.binary(Binary::Add, address, start);
    let op = &mut b.kernel.ops[access];
    op.args[1] = address;
    if let OpKind::Load(access) | OpKind::Store(access) = &mut op.kind {
        (access.place, access.align) = (Place::OnChip(home.host), access.align.min(kept_alignment));
    }
}
