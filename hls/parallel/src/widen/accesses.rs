//! Builds the wide loads and stores of bundles.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::{Affine, OFFSET_BITS};
use weir_ir::{Access, Binary, Builder, Compare, OpKind, Order, Sign, Unary, Value};

use super::{Lane, Widener, project};
use crate::bundle::{Bundle, Shape};
use crate::creep::Creep;
use crate::emit::{self, Emit};
use crate::nest::{Depths, Lanes};

/// The wide accesses of one stretch. Each is known by its bundle's index and its first lane.
pub struct Pending<'a> {
    bundles: &'a [Bundle],
    /// Each member's bundle, its shape and the member's place in it.
    members: HashMap<Value, (usize, Shape, i64)>,
    loaded: HashMap<(usize, Lane), Value>,
    /// By byte, the enable and data that lanes have asked to store.
    stored: BTreeMap<(usize, Lane), BTreeMap<i64, (Value, Value)>>,
    /// What an address that lanes update in turn holds by now, by its store.
    cells: HashMap<(Value, Lane), Value>,
}

impl<'a> Pending<'a> {
    pub fn new(bundles: &'a [Bundle], lanes: &Lanes) -> Self {
        let shaped =
            bundles.iter().enumerate().filter_map(|(index, bundle)| Some((index, bundle.shape(lanes)?)));
        let members = shaped
            .flat_map(|(index, shape)| {
                bundles[index].members.iter().map(move |&(v, at)| (v, (index, shape, at)))
            })
            .collect();
        Self { bundles, members, loaded: HashMap::new(), stored: BTreeMap::new(), cells: HashMap::new() }
    }
}

impl Widener<'_> {
    /// A lane's part in a wide access, or `None` if the operation is in none.
    pub(super) fn access(
        &self,
        b: &mut Builder,
        value: Value,
        lane: Lane,
        pending: &mut Pending,
    ) -> Option<Value> {
        let &(index, shape, apart) = pending.members.get(&value)?;
        let bundle = &pending.bundles[index];
        let creep = bundle.creep.map(|creep| Creep { depths: creep.depths & shape.dense, ..creep });
        let exact = shape.dense & !creep.map_or(0, |creep| creep.depths);
        let dense = bundle.strides.iter().enumerate().filter(|(depth, _)| exact >> depth & 1 == 1);
        let along: i64 = dense.filter_map(|(depth, stride)| Some((*stride)? * i64::from(lane[depth]))).sum();
        let (key, byte) = ((index, project(lane, bundle.varies & !shape.dense)), apart + along - shape.low);
        let cell = |store| (store, project(lane, bundle.varies));
        if !bundle.store {
            if let Some(&held) = bundle.updated_by.and_then(|store| pending.cells.get(&cell(store))) {
                return Some(held);
            }
            let wide = *pending.loaded.entry(key).or_insert_with(|| self.wide_load(b, bundle, shape, lane));
            let part = match creep {
                Some(creep) => self.pick(b, wide, byte, b.width(value), creep, lane),
                None => b.extract(wide, 8 * byte as u32, b.width(value)),
            };
            pending.cells.extend(bundle.updated_by.map(|store| (cell(store), part)));
            return Some(part);
        }

        let (enable, data) =
            (self.enable(b, value, lane), self.get(self.nest.kernel.ops[value].args[2], lane));
        let bits = b.width(data) / b.width(enable);
        let parts = pending.stored.entry(key).or_default();
        let places = match creep {
            Some(creep) => {
                let (ahead, most) = self.ahead(b, creep, lane);
                (0..=most)
                    .map(|steps| (steps * creep.bytes, b.compare_to(Compare::Equal, ahead, steps.into())))
                    .collect()
            }
            None => vec![(0, b.number(1, 1))],
        };
        let lanes = b.width(enable);
        for (part, (beyond, is_here)) in
            places.into_iter().flat_map(|place| (0..lanes).map(move |part| (part, place)))
        {
            let byte = byte + beyond + i64::from(part * bits / 8);
            let (enable, mut data) = (b.extract(enable, part, 1), b.extract(data, part * bits, bits));
            let mut enable = b.all(&[enable, is_here]);
            let before = pending.cells.get(&cell(value)).or(parts.get(&byte).map(|(_, data)| data));
            if let Some(&before) = before.filter(|_| !b.kernel.is_true(enable)) {
                data = b.select(enable, data, before);
            }
            pending.cells.entry(cell(value)).and_modify(|held| *held = data);
            if let Some(&(earlier, _)) = parts.get(&byte) {
                enable = b.any(&[earlier, enable]);
            }
            parts.insert(byte, (enable, data));
        }
        Some(value)
    }

    /// How many steps a lane's index is ahead of the first lane's, and the most that it can be.
    fn ahead(&self, b: &mut Builder, creep: Creep, lane: Lane) -> (Value, i64) {
        let most: i64 = project(lane, creep.depths).into_iter().map(i64::from).sum();
        let first = self.get(creep.index, project(lane, !creep.depths));
        let ahead = b.binary(Binary::Sub, self.get(creep.index, lane), first);
        (b.extract(ahead, 0, b.width(ahead).min(most.max(1).ilog2() + 1)), most)
    }

    /// A lane's data, which lies as many steps beyond `byte` as its index is ahead of the first lane's.
    fn pick(&self, b: &mut Builder, wide: Value, byte: i64, bits: u32, creep: Creep, lane: Lane) -> Value {
        let (ahead, most) = self.ahead(b, creep, lane);
        let mut choices: Vec<_> =
            (0..=most).map(|steps| b.extract(wide, 8 * (byte + steps * creep.bytes) as u32, bits)).collect();
        for bit in 0..b.width(ahead) {
            let is_odd = b.extract(ahead, bit, 1);
            choices = choices
                .chunks(2)
                .map(|pair| pair.get(1).map_or(pair[0], |&odd| b.select(is_odd, odd, pair[0])))
                .collect();
        }
        choices[0]
    }

    fn wide_load(&self, b: &mut Builder, bundle: &Bundle, shape: Shape, lane: Lane) -> Value {
        let members: Vec<_> = bundle.members.iter().map(|&(member, _)| member).collect();
        let (enable, mut access) = self.shared_load(b, &members, lane, bundle.varies & !shape.dense);
        if shape.dense != 0 || members.len() > 1 {
            access.order = Order::Speculative;
        }
        let address = self.wide_address(b, bundle, shape, lane, &mut access);
        b.load(access, enable, address, 8 * shape.bytes as u32)
    }

    /// A load that serves all lanes but those of `depths` happens under the conditions they share.
    pub(super) fn shared_load(
        &self,
        b: &mut Builder,
        loads: &[Value],
        lane: Lane,
        depths: Depths,
    ) -> (Value, Access) {
        let (nest, ops) = (self.nest, &self.nest.kernel.ops);
        let is_shared = |value| self.lanes.copies(nest.variance[value] & !depths) == 1;
        let mut access = self.access_of(loads[0], lane);
        let mut conditions = self.masks(lane, depths);
        let enable = ops[loads[0]].args[0];
        let exact = is_shared(enable) && loads.iter().all(|&load| ops[load].args[0] == enable);
        let masked_alike = self.levels.iter().all(|level| self.lanes.copies(level.masks_vary & !depths) == 1);
        if !(exact && masked_alike) {
            access.order = Order::Speculative;
        }
        if exact {
            conditions.push(self.get(enable, lane));
        } else {
            let implied: Vec<_> =
                loads.iter().map(|&load| nest.analysis.implied(ops[load].args[0], true)).collect();
            for &(value, level) in &implied[0] {
                let joins = OpKind::Binary(if level { Binary::And } else { Binary::Or });
                let compound = [joins, OpKind::Unary(Unary::Not)].contains(&ops[value].kind);
                if !compound
                    && is_shared(value)
                    && implied.iter().all(|other| other.contains(&(value, level)))
                {
                    let copy = self.get(value, lane);
                    conditions.push(if level { copy } else { b.not(copy) });
                }
            }
        }
        (b.all(&conditions), access)
    }

    fn access_of(&self, value: Value, lane: Lane) -> Access {
        let access = self.nest.kernel.ops[value].kind.access().expect("a bundle holds loads or stores");
        Access { place: self.place(&access.place, lane), ..*access }
    }

    /// The first lane may be masked off, and the source's arithmetic may then give it any address,
    /// so the address is computed anew from its form.
    fn wide_address(
        &self,
        b: &mut Builder,
        bundle: &Bundle,
        shape: Shape,
        lane: Lane,
        access: &mut Access,
    ) -> Value {
        let Some(form) = &bundle.form else {
            return self.get(self.nest.kernel.ops[bundle.first()].args[1], lane);
        };
        let steps = bundle.strides.iter().enumerate().filter(|(depth, _)| shape.dense >> depth & 1 == 1);
        let steps = steps.filter_map(|(_, stride)| *stride).chain(bundle.members.iter().map(|&(_, at)| at));
        access.align = 1 << steps.fold(i64::from(access.align), |bits, step| bits | step).trailing_zeros();

        let level_of =
            |atom| self.levels.iter().position(|level| self.nest.kernel.loops[level.id].counter == atom);
        let offset = (0..self.levels.len()).fold(form.clone() + shape.low.into(), |form, depth| {
            let counter = self.nest.kernel.loops[self.levels[depth].id].counter;
            form.substitute(
                counter,
                &(&Affine::atom(counter) * i128::from(self.lanes.0[depth]) + i128::from(lane[depth])),
            )
        });
        let offset = emit::sum_of(b, &offset, OFFSET_BITS, |b, atom| match level_of(atom) {
            Some(depth) => b.resize(self.levels[depth].counter, Sign::Unsigned, OFFSET_BITS),
            None => b.resize(self.get(atom, lane), self.nest.analysis.atom_sign(atom), OFFSET_BITS),
        });
        b.address(&access.place, offset)
    }

    pub(super) fn flush(&self, b: &mut Builder, pending: Pending) {
        for ((index, lane), parts) in pending.stored {
            let bundle = &pending.bundles[index];
            let shape = pending.members[&bundle.first()].1;
            b.span = self.nest.kernel.ops[bundle.first()].span;
            let bounds = parts.iter().flat_map(|(&byte, &(_, data))| [byte, i64::from(b.width(data) / 8)]);
            let granule = bounds.fold(0, num_integer::gcd);
            let (mut enables, mut pieces, mut end) = (Vec::new(), Vec::new(), 0);
            for (byte, (enable, data)) in parts {
                if byte > end {
                    enables.extend(vec![b.number(0, 1); ((byte - end) / granule) as usize]);
                    pieces.push(b.number(0, 8 * (byte - end) as u32));
                }
                end = byte + i64::from(b.width(data) / 8);
                enables.extend(vec![enable; ((end - byte) / granule) as usize]);
                pieces.push(data);
            }
            let always = enables.iter().all(|&enable| b.kernel.is_true(enable));
            if always || enables.iter().all(|&enable| enable == enables[0]) {
                enables.truncate(1);
            }
            let mut access = self.access_of(bundle.first(), lane);
            let address = self.wide_address(b, bundle, shape, lane, &mut access);
            let (enable, data) = (b.concat(&enables), b.concat(&pieces));
            b.store(access, enable, address, data);
        }
    }
}
