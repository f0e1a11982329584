//! Gives a loop that swaps two buffers after each step one body for its even steps and one for its odd
//! ones. Each access then names one buffer, so it can be analysed, widened and tiled.

use weir_analysis::Analysis;
use weir_ir::{Builder, Carried, Exit, Kernel, LoopId, OpKind, ParamKind, Place, Value};

use crate::Copier;

pub fn unswap_buffers(old: &Kernel) -> Option<Kernel> {
    let (id, pair) = old.loops_inside(None).into_iter().find_map(|id| Some((id, swapped(old, id)?)))?;
    // A promise about one buffer must not come to cover the accesses that now name it.
    let names_a_buffer = |other: LoopId| {
        let pragmas = &old.loops[other].pragmas;
        !pragmas.written_once.is_empty()
            || pragmas.ivdep.iter().any(|it| matches!(it.array, Some(Place::Global(_))))
    };
    (!old.loops_inside(None).into_iter().any(names_a_buffer)).then_some(())?;
    let (analysis, it, mut kernel) = (Analysis::new(old), &old.loops[id], old.clone());
    let mut b = Builder::new(&mut kernel);
    b.span = it.span;
    let is_odd = b.extract(it.counter, 0, 1);
    let [even, odd] = [0, 1].map(|step| {
        let mut copier =
            Copier { mask: Some(if step == 1 { is_odd } else { b.not(is_odd) }), ..Copier::default() };
        let pointers = [0, 1].map(|side| (pair[side].current, pair[side ^ step].init));
        copier.values.extend(pointers);
        copier.body(&mut b, &it.body);
        for access in old.ops_within(id) {
            if let Some(param) = buffer_of(&analysis, access, &pointers)
                && let OpKind::Load(copy) | OpKind::Store(copy) = &mut b.kernel.ops[copier.get(access)].kind
            {
                copy.place = Place::Global(vec![param]);
            }
        }
        copier
    });
    let mut either = |value: Value| b.select(is_odd, odd.get(value), even.get(value));
    let carried = it
        .carried
        .iter()
        .map(|c| if pair.contains(c) { *c } else { Carried { next: either(c.next), ..*c } })
        .collect();
    let exit = if let Exit::While(again) = it.exit { Exit::While(either(again)) } else { it.exit };
    let body = b.body;
    let new = &mut kernel.loops[id];
    (new.body, new.carried, new.exit) = (body, carried, exit);
    Some(crate::simplify(&kernel))
}

/// Two carried values that start as arguments' buffers and trade places, around an inner loop.
fn swapped(kernel: &Kernel, id: LoopId) -> Option<[Carried; 2]> {
    let it = &kernel.loops[id];
    let is_buffer = |c: &&Carried| {
        matches!(kernel.ops[c.init].kind, OpKind::Param(index)
            if matches!(kernel.params[index as usize].kind, ParamKind::Buffer { .. }))
    };
    let is_plain = !kernel.is_innermost(id)
        && !it.pragmas.is_tuned()
        && kernel.ops_within(id).into_iter().all(|value| {
            let kind = &kernel.ops[value].kind;
            kind.is_pure() || kind.access().is_some() && !kernel.is_volatile(value)
        });
    let pointers = || it.carried.iter().filter(is_buffer);
    let partner = |a: &Carried| pointers().find(|b| b != &a && (a.next, b.next) == (b.current, a.current));
    pointers().find_map(|a| Some([*a, *partner(a)?])).filter(|_| is_plain)
}

/// The argument that an access's pointer stands for, where its address is that pointer plus an index.
fn buffer_of(analysis: &Analysis, access: Value, pointers: &[(Value, Value); 2]) -> Option<u32> {
    let Place::Global(params) = analysis.place(access)? else { return None };
    let times = pointers.map(|(pointer, _)| analysis.address(access).coefficient(pointer));
    let (_, buffer) = pointers[[[1, 0], [0, 1]].iter().position(|&only| only == times)?];
    let OpKind::Param(param) = analysis.kernel.ops[buffer].kind else { return None };
    params.contains(&param).then_some(param)
}
