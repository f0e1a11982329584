//! Puts the long untapped stretches of a shift register that moves only under a condition into RAM.
//! One that moves in every iteration is a queue, which the back end builds.

use std::collections::{HashMap, HashSet};

use weir_ir::{
    Access, Binary, Builder, Carried, Compare, Ivdep, Kernel, LoopId, Memory, MemoryAttributes, Nesting,
    OpKind, Order, Place, SecondaryMap, Sign, Space, Stmt, Value,
};

/// A shorter stretch is cheaper in registers.
const SHORTEST_RING: usize = 12;

/// A carried value whose next is `input` under the condition, and otherwise itself.
#[derive(Clone, Copy)]
struct Link {
    carried: Carried,
    /// The condition, and the level at which it shifts.
    when: (Value, bool),
    input: Value,
}

/// `None` where there is no such stretch.
pub fn make_rings(kernel: &Kernel) -> Option<Kernel> {
    let uses = kernel.use_counts();
    let of_loop = |id| stretches(kernel, id, &uses).into_iter().map(move |links| (id, links));
    let found: Vec<_> = kernel.loops_inside(None).into_iter().flat_map(of_loop).collect();
    if found.is_empty() {
        return None;
    }
    let (mut kernel, nesting) = (kernel.clone(), Nesting::new(kernel));
    found.iter().for_each(|(id, links)| replace(&mut kernel, *id, nesting.of_loop[*id], links));
    Some(weir_opt::simplify(&kernel))
}

/// Each starts with the link that is seen, and goes back through those that only feed it.
fn stretches(kernel: &Kernel, id: LoopId, uses: &SecondaryMap<Value, u32>) -> Vec<Vec<Link>> {
    let link = |&carried: &Carried| {
        let next = &kernel.ops[carried.next];
        let (OpKind::Select, &[condition, a, b]) = (&next.kind, &next.args[..]) else { return None };
        let (input, level) = if b == carried.current { (a, true) } else { (b, false) };
        let holds = (a == carried.current) != (b == carried.current);
        (holds && kernel.loops[id].body.contains(&Stmt::Op(carried.next))).then_some(Link {
            carried,
            when: (condition, level),
            input,
        })
    };
    let links: Vec<_> = kernel.loops[id].carried.iter().filter_map(link).collect();
    let by_current: HashMap<_, _> = links.iter().map(|link| (link.carried.current, *link)).collect();
    let feeder = |link: &Link| {
        let before = by_current.get(&link.input)?;
        let Carried { current, init, next, result } = before.carried;
        let unseen = [uses[current], uses[next], uses[result]] == [2, 1, 0];
        (unseen && before.when == link.when && init == link.carried.init).then_some(*before)
    };
    let feeders: HashSet<_> = links.iter().filter_map(feeder).map(|link| link.carried.current).collect();
    let ends = links.iter().filter(|link| !feeders.contains(&link.carried.current));
    let stretches = ends.map(|&end| std::iter::successors(Some(end), feeder).collect::<Vec<_>>());
    stretches.filter(|links| links.len() > SHORTEST_RING).collect()
}

/// The slot that the next value goes into holds the oldest, once every slot has been written.
fn replace(kernel: &mut Kernel, id: LoopId, around: Option<LoopId>, links: &[Link]) {
    let (seen, first, length) = (links[0], links[links.len() - 1], links.len() as u64 - 1);
    let (width, span) = (kernel.width(seen.input), kernel.loops[id].span);
    let bytes = u64::from(width.div_ceil(8)).next_power_of_two();
    let name = kernel.ops[first.carried.current].name.as_deref().unwrap_or("a shift register");
    let ring = kernel.memories.push(Memory {
        name: format!("{name} and {} more", length - 1),
        span,
        space: Space::Private,
        bytes: length * bytes,
        element_bytes: bytes,
        shape: vec![length],
        contents: None,
        copies: 1,
        attributes: MemoryAttributes::default(),
    });
    let access = |order| Access { place: Place::OnChip(ring), align: bytes as u32, order };

    let mut b = Builder::new(kernel);
    b.span = span;
    let (bits, word_bits) = (length.ilog2() + 1, bytes as u32 * 8);
    let [zero, one, last] = [0, 1, length - 1].map(|number| b.constant(number, bits));
    let [no, yes] = [0u8, 1].map(|bit| b.constant(bit, 1));
    let before_loop = std::mem::take(&mut b.body);

    let (slot, is_full) = (b.loop_value(bits), b.loop_value(1));
    let (wide, size) = (b.resize(slot, Sign::Unsigned, 64), b.constant(bytes.ilog2(), 64));
    let address = b.binary(Binary::ShiftLeft, wide, size);
    let word = b.op(OpKind::Load(access(Order::Speculative)), &[yes, address], word_bits);
    let stored = b.extract(word, 0, width);
    let oldest = b.select(is_full, stored, seen.carried.init);
    b.kernel.ops[seen.carried.next].args[if seen.when.1 { 1 } else { 2 }] = oldest;
    let body = std::mem::take(&mut b.kernel.loops[id].body);
    b.body.extend(body);

    let shifts = if seen.when.1 { seen.when.0 } else { b.not(seen.when.0) };
    let data = b.resize(first.input, Sign::Unsigned, word_bits);
    b.op(OpKind::Store(access(Order::Plain)), &[shifts, address, data], 0);
    let (is_last, following) = (b.compare(Compare::Equal, slot, last), b.binary(Binary::Add, slot, one));
    let (following, fills) = (b.select(is_last, zero, following), b.binary(Binary::And, shifts, is_last));
    let steps = [
        (slot, zero, b.select(shifts, following, slot)),
        (is_full, no, b.binary(Binary::Or, is_full, fills)),
    ];
    let carried = steps.map(|(current, init, next)| Carried {
        current,
        init,
        next,
        result: b.loop_value(b.width(init)),
    });

    let body = b.body;
    let it = &mut kernel.loops[id];
    it.body = body;
    it.carried.extend(carried);
    it.pragmas.ivdep.push(Ivdep { safelen: Some(length), array: Some(Place::OnChip(ring)), of_loads: false });
    around.into_iter().for_each(|outer| kernel.loops[outer].fresh.push(ring));
    around.map_or(&mut kernel.body, |outer| &mut kernel.loops[outer].body).splice(0..0, before_loop);
}
