//! A kernel's start and end, and the values that stay the same between them.

use std::collections::HashMap;

use weir_ir::{Compare, Launch, OpKind, Param, Sign};
use weir_rtl::control::{address_space, registers, setting_area};
use weir_rtl::netlist::{Expr, Net};

use super::{Emitter, is_nonzero};
use crate::graph::{Graph, Kind, NodeId, ROOT};
use crate::links::inputs_first;

/// The ports of the control registers that the host sets, but for the arguments.
const SETTINGS: [(&str, u32); 5] =
    [("dimensions", 32), ("global_size", 96), ("local_size", 96), ("groups", 96), ("offset", 192)];

impl Emitter<'_, '_> {
    /// Gives the net that `finish` drives.
    pub(super) fn control(&mut self) -> Net {
        let kernel = self.plan.input.kernel;
        self.move_to(ROOT, kernel.span);
        self.comment("Control");
        let [start, done] = ["start", "done"].map(|name| self.net(name, 1));
        self.manifest.argument_bytes = kernel.params.iter().map(Param::bytes).collect();
        let settings = if kernel.attributes.autorun {
            let was_reset = self.register("was_reset", true.into(), self.system.reset.clone());
            self.system.netlist.assign(start, Expr::any([was_reset.into(), done.into()]));
            let sizes = Expr::concat([(); 3].map(|()| Expr::constant(1u8, 32)));
            let sizes = self.atom("sizes", sizes);
            vec![Expr::constant(1u8, 32), sizes.clone(), sizes.clone(), sizes, Expr::constant(0u8, 192)]
        } else {
            self.host_registers(start, done)
        };

        let settling = self.launch_values(&settings);
        let starting = self.net("starting", settling + 1);
        let shifted = Expr::concat([start.into(), Expr::from(starting).slice(0, settling)]);
        self.write_state(starting, 0, vec![(true.into(), shifted)]);
        self.system.netlist.assign(self.launch, Expr::from(starting).slice(settling, 1));
        self.busy_while(is_nonzero(starting.into()));
        done
    }

    fn host_registers(&mut self, start: Net, done: Net) -> Vec<Expr> {
        let (bytes, address) = (self.manifest.argument_bytes.clone(), self.system.control.next_address);
        self.system.control.next_address += address_space(&bytes);
        self.manifest.control_address = Some(address);
        let arguments = ("arguments", (8 * bytes.iter().sum::<u32>()).max(1));
        let replies = [("cra_readdata", 64), ("cra_readdatavalid", 1), ("irq", 1)];
        let ports = SETTINGS.into_iter().chain([arguments]).chain(replies);
        let mut outputs: Vec<_> = ports.map(|(name, width)| (name, self.net(name, width))).collect();
        let nets: Vec<_> = outputs.iter().map(|&(_, net)| net).collect();
        let (settings, replies) = nets.split_last_chunk().expect("the replies are last");
        self.system.control.outputs.push(*replies);
        outputs.push(("start", start));
        let inputs = [self.system.control.inputs.clone(), vec![("done", done.into())]].concat();
        self.clocked(&registers(&bytes, address), "control", inputs, outputs);
        settings.iter().map(|&net| net.into()).collect()
    }

    /// Each runs freely from the settings. Gives the cycles until the last is steady.
    fn launch_values(&mut self, settings: &[Expr]) -> u32 {
        let graph = &self.plan.graph;
        let used = self.plan.clusters.all.values().flat_map(|cluster| &cluster.nodes);
        let used = used
            .flat_map(|&node| &graph.nodes[node].args)
            .copied()
            .filter(|&arg| graph.nodes[arg].level.is_none());
        let bits_read = bits_read(graph);
        let mut steady: HashMap<NodeId, u32> = HashMap::new();
        self.comment("Values that stay the same throughout a launch");
        for id in inputs_first(graph, used.collect()) {
            let node = &graph.nodes[id];
            self.move_to(ROOT, node.span);
            let cost = self.operators.cost(graph, id);
            let mut cycles = cost.timing.latency + node.args.iter().map(|arg| steady[arg]).max().unwrap_or(0);
            if let Kind::Pure(OpKind::Param(_) | OpKind::Launch(_)) = node.kind {
                self.charge(setting_area(bits_read.get(&id).copied().unwrap_or(0)));
            }
            let mut value = match node.kind {
                Kind::Pure(OpKind::Param(index)) => {
                    self.argument(&settings[SETTINGS.len()], index as usize, node.width)
                }
                Kind::Pure(OpKind::Launch(setting)) => launch_setting(settings, setting, node.width),
                _ => {
                    let operands = node.args.iter().map(|&arg| self.taps[&(arg, 0)].clone()).collect();
                    self.charge(cost.area);
                    self.compute(id, operands)
                }
            };
            value = self.atom(self.name_of(id), value);
            let timing = cost.timing;
            if if timing.latency == 0 { timing.input } else { timing.output }.0 > 0 {
                value = self.register(self.name_of(id), true.into(), value).into();
                cycles += 1;
            }
            self.taps.insert((id, 0), value);
            steady.insert(id, cycles);
        }
        self.move_to(ROOT, self.plan.input.kernel.span);
        steady.into_values().max().unwrap_or(0)
    }

    fn argument(&mut self, arguments: &Expr, index: usize, width: u32) -> Expr {
        let bytes = &self.manifest.argument_bytes;
        let bits = arguments.slice(8 * bytes[..index].iter().sum::<u32>(), 8 * bytes[index]);
        self.wire(&self.plan.input.kernel.params[index].name, bits.resize(Sign::Unsigned, width)).into()
    }

    /// Work passes from one place to the next without a gap, so the kernel is done once none has any.
    pub(super) fn finish(&mut self, done: Net) {
        const GATE_INPUTS: usize = 24;
        let mut parts = Vec::new();
        for (level, conditions) in std::mem::take(&mut self.busy) {
            self.move_to(level, self.plan.graph.levels[level].span);
            self.comment("Whether any work is left");
            self.charge_gates(conditions.len().div_ceil(3));
            for some in conditions.chunks(GATE_INPUTS) {
                let part = self.net("busy", 1);
                self.write_state(part, 0, vec![(true.into(), Expr::any(some.to_vec()))]);
                parts.push(part.into());
            }
        }
        self.move_to(ROOT, self.plan.input.kernel.span);
        let history = self.net("was_busy", 3);
        let shifted = Expr::concat([Expr::any(parts), Expr::from(history).slice(0, 2)]);
        self.write_state(history, 0, vec![(true.into(), shifted)]);
        self.system
            .netlist
            .assign(done, Expr::compare(Compare::Equal, history.into(), Expr::constant(0b100u8, 3)));
    }
}

/// For each node, up to which bit anything reads it.
fn bits_read(graph: &Graph) -> HashMap<NodeId, u32> {
    let mut bits = HashMap::new();
    for user in graph.nodes.values() {
        for &arg in &user.args {
            let read = match user.kind {
                Kind::Pure(OpKind::Extract { low }) => low + user.width,
                _ => graph.nodes[arg].width,
            };
            bits.entry(arg).and_modify(|most: &mut u32| *most = read.max(*most)).or_insert(read);
        }
    }
    bits
}

fn launch_setting(settings: &[Expr], setting: Launch, width: u32) -> Expr {
    let (port, dimension, bits) = match setting {
        Launch::Dimensions => (0, 0, 32),
        Launch::GlobalSize(dimension) => (1, dimension, 32),
        Launch::LocalSize(dimension) => (2, dimension, 32),
        Launch::Groups(dimension) => (3, dimension, 32),
        Launch::Offset(dimension) => (4, dimension, 64),
    };
    settings[port].slice(u32::from(dimension) * bits, bits).resize(Sign::Unsigned, width)
}
