//! What one iteration keeps for a later one, within a cluster.

use weir_boards::Logic;
use weir_ir::{Binary, Compare};

use weir_rtl::netlist::{Expr, Net};

use super::{Emitter, fifo};
use crate::costs::registers;
use crate::graph::{Carry, CarryId};
use crate::queues;

/// A carry that is recalled, and has yet to be kept.
pub struct Open {
    kept: Net,
    /// In the stage of the recall: an iteration is there, and it is the first of its run.
    now: Expr,
    first: Expr,
    preload: Option<Expr>,
}

impl Emitter<'_, '_> {
    pub(super) fn recall(&mut self, carry: CarryId, preloaded: bool, now: Expr, args: Vec<Expr>) -> Expr {
        let (first, init) = (args[0].clone(), args.get(1).cloned());
        let recall = self.plan.graph.carries[carry].recall;
        let name = if preloaded {
            self.name_of(recall).to_owned()
        } else {
            format!("{}_kept", self.name_of(recall))
        };
        let kept = self.net(&name, self.plan.graph.nodes[recall].width);
        let preload = init.clone().filter(|_| preloaded);
        self.carries.insert(carry, Open { kept, now, first: first.clone(), preload });
        init.filter(|_| !preloaded).map_or(kept.into(), |init| Expr::select(first, init, kept.into()))
    }

    pub(super) fn keep(&mut self, carry: CarryId, now: Expr, args: Vec<Expr>) {
        let (Some(open), Ok([condition, next])) = (self.carries.remove(&carry), <[Expr; 2]>::try_from(args))
        else {
            return;
        };
        let level = &self.plan.graph.levels[self.level];
        if level.is_interleaved() {
            // The cluster's turn token makes sure of both the word and the room.
            let queue = queues::of_carry(level, next.width);
            let [room, valid] = ["kept_room", "kept_valid"].map(|name| self.net(name, 1));
            let (push, pop) = (Expr::all([now, condition]), Expr::all([open.now, !open.first]));
            self.fifo(
                "kept",
                queue,
                fifo::Ports { push, word: next, pop, room, valid, data: Some(open.kept) },
            );
            return;
        }
        if self.plan.graph.carries[carry].is_shifted {
            return self.shift(carry, &open, now, next);
        }
        if self.plan.graph.carries[carry].is_bypassed {
            let waiting = self.register("kept", now.clone(), next.clone());
            return self.system.netlist.assign(open.kept, Expr::select(now, next, waiting.into()));
        }
        let is_held = open.preload.is_some() && self.plan.graph.holds(carry);
        let preload = open.preload.map(|init| (Expr::all([open.now, open.first]), init));
        self.charge(registers(next.width));
        self.system
            .netlist
            .write(open.kept, preload.into_iter().chain((!is_held).then_some((now, next))).collect());
    }

    /// The value of `distance` iterations ago is nearer the input by as many as have yet to put theirs in.
    fn shift(&mut self, carry: CarryId, open: &Open, now: Expr, next: Expr) {
        let (plan, bits) = (self.plan, next.width);
        let Carry { recall, keep, distance, .. } = plan.graph.carries[carry];
        let source = (plan.graph.nodes[keep].args[1], plan.clusters.home(keep), plan.stages[keep]);
        let mut chain = self.shift_registers.remove(&source).unwrap_or_else(|| vec![next]);
        while chain.len() <= distance as usize {
            self.charge(registers(bits));
            chain.push(self.register("shifted", now.clone(), chain[chain.len() - 1].clone()).into());
        }
        let places = (plan.stages[keep] - plan.stages[recall] + 1).min(distance);
        let mut taps: Vec<_> =
            (0..places).map(|behind| chain[(distance - behind) as usize].clone()).collect();
        self.shift_registers.insert(source, chain);
        self.charge(plan.input.target.device.logic(Logic::Mux { inputs: places + 1 }, bits).area);
        if places == 1 {
            return self.system.netlist.assign(open.kept, taps.remove(0));
        }
        let width = places.next_power_of_two().ilog2();
        let behind = self.net("behind", width);
        let [more, fewer] =
            [Binary::Add, Binary::Sub].map(|op| Expr::binary(op, behind.into(), Expr::constant(1u8, width)));
        let changes = Expr::binary(Binary::Xor, open.now.clone(), now.clone());
        self.charge_gates(width as usize);
        self.write_state(behind, 0, vec![(changes, Expr::select(now, fewer, more))]);
        for bit in 0..width {
            let choose = |pair: &[Expr]| match pair {
                [even, odd] => Expr::select(Expr::from(behind).slice(bit, 1), odd.clone(), even.clone()),
                _ => pair[0].clone(),
            };
            taps = taps.chunks(2).map(choose).collect();
        }
        self.system.netlist.assign(open.kept, taps.remove(0));
    }

    pub(super) fn copy_index(&mut self, copies: u32, width: u32, now: Expr) -> Expr {
        let index = self.net("copy", width);
        let is_last = Expr::compare(Compare::Equal, index.into(), Expr::constant(copies - 1, width));
        let following = Expr::binary(Binary::Add, index.into(), Expr::constant(1u8, width));
        self.charge_gates(width as usize);
        self.write_state(index, 0, vec![(now, Expr::select(is_last, Expr::constant(0u8, width), following))]);
        index.into()
    }
}
