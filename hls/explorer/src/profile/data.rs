//! Which values depend on what the buffers and channels hold.

use weir_ir::{Kernel, MemoryId, OpKind, Place, SecondaryMap, Stmt, Value};

#[derive(Default)]
pub struct Dependent {
    values: SecondaryMap<Value, bool>,
    memories: SecondaryMap<MemoryId, bool>,
    /// How the kernel's speed depends on data, if it does.
    pub timing: Option<&'static str>,
}

impl Dependent {
    pub fn new(kernel: &Kernel) -> Self {
        let mut this = Self::default();
        while this.spread(kernel) {}
        let mut timing = None;
        kernel.walk(|stmt, _| timing = timing.or_else(|| this.delay(kernel, stmt)));
        Self { timing, ..this }
    }

    /// Of a load or store.
    pub fn address(&self, kernel: &Kernel, access: Value) -> bool {
        self.values[kernel.ops[access].args[1]]
    }

    /// Says whether it found more.
    fn spread(&mut self, kernel: &Kernel) -> bool {
        let mut changed = false;
        let mut mark = |flag: &mut bool, depends: bool| {
            changed |= depends && !*flag;
            *flag |= depends;
        };
        kernel.walk(|stmt, _| match stmt {
            Stmt::Op(value) => {
                let op = &kernel.ops[value];
                let mut depends = op.args.iter().any(|&arg| self.values[arg]);
                match (&op.kind, op.kind.access().map(|access| &access.place)) {
                    (OpKind::Store(_), Some(&Place::OnChip(id))) => mark(&mut self.memories[id], depends),
                    (_, Some(&Place::OnChip(id))) => depends |= self.memories[id],
                    (kind, _) => depends |= kind.takes_enable(),
                }
                mark(&mut self.values[value], depends);
            }
            Stmt::Loop(id) => {
                let it = &kernel.loops[id];
                let end = it.exit.value();
                let ends_by_data = self.values[end] || self.values[it.guard];
                for carried in &it.carried {
                    let depends = self.values[carried.init] || self.values[carried.next];
                    mark(&mut self.values[carried.current], depends);
                    mark(&mut self.values[carried.result], depends || ends_by_data);
                }
            }
        });
        changed
    }

    fn delay(&self, kernel: &Kernel, stmt: Stmt) -> Option<&'static str> {
        match stmt {
            Stmt::Loop(id) => {
                let end = kernel.loops[id].exit.value();
                (self.values[end] || self.values[kernel.loops[id].guard])
                    .then_some("a loop's trip count comes from data")
            }
            Stmt::Op(value) => match &kernel.ops[value].kind {
                OpKind::ChannelRead { .. } | OpKind::ChannelWrite { .. } => {
                    Some("the kernel waits for channels")
                }
                OpKind::Load(access) | OpKind::Store(access) if matches!(access.place, Place::Global(_)) => {
                    self.address(kernel, value).then_some("an address in global memory comes from data")
                }
                _ => None,
            },
        }
    }
}
