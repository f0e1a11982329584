//! Turns atomic updates into plain ones. Once work-items are loops, that only takes keeping their order.

use weir_ir::{Kernel, Nesting, OpKind, Order, Place, Value};

use crate::build::effects_within;
use crate::withdraw_promises;

/// Takes and gives a normalised kernel. `None` unless every volatile access can be made plain.
pub fn relax_atomics(old: &Kernel) -> Option<Kernel> {
    let (effects, nesting) = (effects_within(old, None), Nesting::new(old));
    let volatile: Vec<_> = effects.iter().copied().filter(|&effect| old.is_volatile(effect)).collect();
    let is_unwatched = |&access: &Value| {
        old.memory_of(access).is_some() || old.is_closed_atomic(&nesting, &volatile, access)
    };
    let is_quiet =
        |&effect: &Value| old.ops[effect].kind.access().is_some() || old.ops[effect].kind == OpKind::Trap;
    if volatile.is_empty() || !effects.iter().all(is_quiet) || !volatile.iter().all(is_unwatched) {
        return None;
    }

    let place = |&access: &Value| old.ops[access].kind.access().map(|access| &access.place);
    let updated: Vec<&Place> = volatile.iter().filter_map(place).collect();
    let mut kernel = old.clone();
    for &access in &volatile {
        if let OpKind::Load(access) | OpKind::Store(access) = &mut kernel.ops[access].kind {
            access.order = Order::Plain;
        }
        // No promise of the source's covered the atomics.
        for id in nesting.path(nesting.of_value[access]) {
            withdraw_promises(&mut kernel, id, &updated);
        }
    }
    Some(kernel)
}
