//! Turns branches into enables and selects, and cycles into loops.

use std::collections::HashMap;

use weir_ir::{Carried, Compare, EntityRef, Exit, Loop, Value};

use super::Lowering;
use crate::Result;
use crate::cfg::{BlockId, Edge, Region, Scope};
use crate::ll::{Block, Opcode, Val};

const MAX_LOOP_DEPTH: usize = 64;

/// When the nodes of a region run, for those lowered so far.
pub struct Flow {
    region: Region,
    /// Given that the node's dominator runs.
    runs_after_dominator: Vec<Value>,
    runs: Vec<Value>,
    /// Given that the node which the edge leaves runs.
    taken: HashMap<Edge, Value>,
}

fn phis(block: Block) -> impl Iterator<Item = Val> {
    block.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
}

impl Lowering<'_> {
    pub(super) fn region(&mut self, scope: Scope) -> Result<Flow> {
        let region = self.cfg.region(scope);
        let mut flow =
            Flow { region, runs_after_dominator: Vec::new(), runs: Vec::new(), taken: HashMap::new() };
        for index in 0..flow.region.nodes.len() {
            let node = &flow.region.nodes[index];
            let (id, block) = (node.block, self.cfg.block(node.block));
            let always = self.emit.truth(true);
            let relative = if node.follows_dominator {
                always
            } else {
                let ways: Vec<_> =
                    node.entering.iter().map(|&way| self.way(&flow, node.dominator, way)).collect();
                self.emit.any(ways)
            };
            self.enable = self.emit.and(flow.runs.get(node.dominator).copied().unwrap_or(always), relative);
            flow.runs_after_dominator.push(relative);
            flow.runs.push(self.enable);

            // The phis of the scope's own header are its carried values.
            let mut merged = Vec::new();
            for phi in phis(block).filter(|_| index > 0) {
                merged.push((phi, self.merge(&flow, phi, &node.entering)?));
            }
            if node.is_loop {
                let exits = self.inner_loop(id, merged)?;
                flow.taken.extend(exits);
                continue;
            }
            merged.into_iter().for_each(|(phi, leaves)| self.bind(phi, leaves));
            self.instructions(block)?;
            for (next, condition) in block.successors().into_iter().zip(self.branch_conditions(block)?) {
                let edge = (id, self.cfg.id(next));
                let either = self.emit.any(flow.taken.get(&edge).copied().into_iter().chain([condition]));
                flow.taken.insert(edge, either);
            }
        }
        Ok(flow)
    }

    /// One for each successor.
    fn branch_conditions(&mut self, block: Block) -> Result<Vec<Value>> {
        let last = block.terminator();
        if block.successors().len() < 2 {
            return Ok(vec![self.emit.truth(true)]);
        }
        let tested = self.scalar(last.operand(0))?;
        if last.is(Opcode::LLVMBr) {
            return Ok(vec![tested, self.emit.not(tested)]);
        }
        let cases: Vec<_> = (last.operands().into_iter().skip(2).step_by(2))
            .map(|case| self.emit.compare_with(Compare::Equal, tested, case.bits()))
            .collect();
        let listed = self.emit.any(cases.clone());
        Ok([vec![self.emit.not(listed)], cases].concat())
    }

    /// Whether an edge is taken, given that a node which dominates it runs.
    fn way(&mut self, flow: &Flow, dominator: usize, (mut node, edge): (usize, Edge)) -> Value {
        let mut condition = flow.taken[&edge];
        while node != dominator {
            condition = self.emit.and(flow.runs_after_dominator[node], condition);
            node = flow.region.nodes[node].dominator;
        }
        condition
    }

    /// A phi's value, given that one of these edges is taken.
    fn merge(&mut self, flow: &Flow, phi: Val, edges: &[(usize, Edge)]) -> Result<Vec<Value>> {
        self.locate(phi);
        self.check_type(phi.ty())?;
        let incoming: HashMap<Block, Val> = phi.incoming().into_iter().collect();
        let dominator = flow.region.common_dominator(edges);
        let mut choices = Vec::new();
        for &(node, edge) in edges {
            let value = incoming[&self.cfg.block(edge.0)];
            if !value.is_undefined() {
                choices.push(((node, edge), self.leaves(value)?));
            }
        }
        if choices.is_empty() {
            return Ok(self.zeros(phi.ty()));
        }
        // The earliest edge is the one that skips the most, so its value tends to be the old one.
        let (_, mut merged) = choices.remove(0);
        let only_two = edges.len() == 2;
        for (way, leaves) in choices {
            let condition = self.way(flow, dominator, way);
            let taken = self.emit.and(flow.runs[dominator], condition);
            for (merged, leaf) in merged.iter_mut().zip(leaves) {
                let loop_chooses = only_two && self.unguarded.get(&leaf) == Some(&(taken, *merged));
                *merged = if loop_chooses { leaf } else { self.emit.select(condition, leaf, *merged) };
            }
        }
        Ok(merged)
    }

    /// Gives the condition of each edge out of the loop.
    fn inner_loop(&mut self, header: BlockId, initial: Vec<(Val, Vec<Value>)>) -> Result<Vec<(Edge, Value)>> {
        let (guard, span) = (self.enable, self.loop_span(header));
        self.emit.span = span;
        if self.cfg.loops_around(header).len() > MAX_LOOP_DEPTH {
            return Err(self.refuse(format!("loops nest deeper than the limit of {MAX_LOOP_DEPTH}")));
        }
        let around = self.emit.open();
        let counter = self.emit.loop_value(u64::BITS);
        for (phi, leaves) in &initial {
            let current = leaves.iter().map(|&leaf| self.emit.loop_value(self.emit.width(leaf))).collect();
            self.bind(*phi, current);
        }

        let flow = self.region(Some(header))?;
        let (back, out): (Vec<_>, Vec<_>) =
            flow.region.leaving.iter().partition(|(_, edge)| edge.1 == header);
        let mut carried = Vec::new();
        for (phi, leaves) in initial {
            let next = self.merge(&flow, phi, &back)?;
            for ((current, init), next) in self.leaves(phi)?.into_iter().zip(leaves).zip(next) {
                if self.emit.kernel.constant(current).is_none() {
                    let result = self.result_like(current);
                    self.unguarded.insert(result, (guard, init));
                    carried.push(Carried { current, init, next, result });
                }
            }
        }
        self.emit.span = span;
        let mut taken = |(node, edge): (usize, Edge)| self.emit.and(flow.runs[node], flow.taken[&edge]);
        let repeats: Vec<_> = back.into_iter().map(&mut taken).collect();
        let mut exits: Vec<_> = out.into_iter().map(|way| (way.1, taken(way))).collect();
        let exit = Exit::While(self.emit.any(repeats));
        let pragmas = self.pragmas(header)?;

        match exits.as_mut_slice() {
            [(_, only)] => *only = self.emit.truth(true),
            all => all.iter_mut().for_each(|(_, bit)| *bit = self.export(*bit, counter, &mut carried)),
        }
        self.export_used_values(header, counter, &mut carried);
        let (body, fresh) = (Vec::new(), Vec::new());
        let whole = Loop { span, guard, counter, exit, carried, body, fresh, parallel: false, pragmas };
        self.loops.insert(header, self.emit.close(around, whole));
        Ok(exits)
    }

    fn export_used_values(&mut self, header: BlockId, counter: Value, carried: &mut Vec<Carried>) {
        let cfg = self.cfg;
        for instruction in cfg.members(header).iter().flat_map(|&id| cfg.block(id).instructions()) {
            if instruction.users().into_iter().any(|user| !cfg.contains(header, user))
                && let Some(inside) = self.values.remove(&instruction)
            {
                let outside = inside.into_iter().map(|leaf| self.export(leaf, counter, carried)).collect();
                self.bind(instruction, outside);
            }
        }
    }

    /// What a value was in the last iteration of the loop with that counter.
    fn export(&mut self, next: Value, counter: Value, carried: &mut Vec<Carried>) -> Value {
        let op = &self.emit.kernel.ops[next];
        if next.index() < counter.index() || op.args.is_empty() && op.kind.is_pure() {
            return next;
        }
        if let Some(existing) = carried.iter().find(|carried| carried.next == next) {
            return existing.result;
        }
        let (current, result) = (self.result_like(next), self.result_like(next));
        carried.push(Carried { current, init: self.emit.constant(0u8, self.emit.width(next)), next, result });
        result
    }

    fn result_like(&mut self, model: Value) -> Value {
        let value = self.emit.loop_value(self.emit.width(model));
        self.emit.kernel.ops[value].name = self.emit.kernel.ops[model].name.clone();
        value
    }
}
