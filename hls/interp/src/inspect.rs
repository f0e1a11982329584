//! Holds a running kernel to what its source and the passes have promised.

use weir_ir::{Access, Binary, Diagnostic, OpKind, Order, Place, Severity, Sign, Space, word};

use crate::code::{Claim, General, Promise, Site, Transfer};
use crate::dependence::{History, Kind, Touch};
use crate::execute::Context;
use crate::memory::to_word;

const FALSE_IVDEP: &str = "the hardware may give other results; `safelen` states the true distance";

impl Context<'_, '_> {
    pub fn inspect(
        &mut self,
        transfer: Transfer,
        registers: &[u64],
        private: &mut [u8],
        histories: &mut [History],
    ) -> Result<(), Diagnostic> {
        let (site, address) = self.locate(transfer, registers);
        let op = &self.kernel.ops[site.op];
        let Some(old) = self.tail(site, address, private).get(..site.bytes).map(to_word) else {
            return Ok(());
        };
        if let Some(access) = op.kind.access().filter(|_| self.code.audit) {
            self.audit_access(access, site, address)?;
        }
        let memory = site.region.map(|region| region.memory);
        // An array that is declared inside the loop is written anew by every iteration.
        let may_be_scratch =
            memory.is_some_and(|memory| self.kernel.memories[memory].space == Space::Private);
        for &index in &site.promises {
            let (promise, history) = (&self.code.promises[index as usize], &mut histories[index as usize]);
            let distance = match promise.claim {
                Claim::Ivdep { of_loads: true, .. } if self.kernel.is_store(site.op) => 0,
                Claim::Ivdep { distance, .. } => distance,
                Claim::Parallel => u64::MAX,
                Claim::WrittenOnce if !self.kernel.is_store(site.op) => continue,
                // Not even the stores of one iteration may meet.
                Claim::WrittenOnce => {
                    history.begin_iteration();
                    u64::MAX
                }
            };
            let kind = match op.kind {
                OpKind::Load(_) => Kind::Read,
                _ if may_be_scratch && promise.claim != Claim::Parallel => Kind::HarmlessWrite,
                _ if old == registers[transfer.data as usize] => Kind::HarmlessWrite,
                _ => Kind::Write,
            };
            if let Some(earlier) = history.record(site.op, kind, memory, address, site.bytes)
                && u64::from(history.iteration.wrapping_sub(earlier.iteration)) < distance
            {
                let later = Touch { op: site.op, iteration: history.iteration };
                // aoc's users count on a short pipeline to cover such a dependence on chip.
                if self.code.audit || memory.is_none() {
                    return Err(self.broken(promise, earlier, later));
                }
                if !self.world.warnings.contains_key(&promise.span) {
                    let warning =
                        Diagnostic { severity: Severity::Warning, ..self.broken(promise, earlier, later) };
                    self.world.warnings.insert(promise.span, Some(warning.with_help(FALSE_IVDEP)));
                }
            }
        }
        Ok(())
    }

    fn broken(&self, promise: &Promise, earlier: Touch, later: Touch) -> Diagnostic {
        let describe = |touch: Touch| {
            let op = &self.kernel.ops[touch.op];
            let verb = if matches!(op.kind, OpKind::Load(_)) { "reads" } else { "writes" };
            let names: Vec<&str> = match op.kind.access().map(|access| &access.place) {
                Some(&Place::OnChip(memory)) => vec![&self.kernel.memories[memory].name],
                Some(Place::Global(params)) => {
                    params.iter().map(|&param| self.kernel.params[param as usize].name.as_str()).collect()
                }
                None => Vec::new(),
            };
            let at = op.span.position(self.world.files);
            format!("{at}: iteration {} {verb} `{}`", touch.iteration.wrapping_sub(1), names.join("` or `"))
        };
        let distance = later.iteration.wrapping_sub(earlier.iteration);
        let (severity, claim) = match promise.claim {
            Claim::Ivdep { .. } => (Severity::Error, "a false `ivdep`"),
            Claim::Parallel => (Severity::Bug, "a loop that is wrongly marked parallel"),
            Claim::WrittenOnce => (Severity::Bug, "a loop that is wrongly marked `written_once`"),
        };
        let what = format!("has {claim}: it carries a dependence of distance {distance}");
        let error = self.error(promise.span, what).with_help(describe(earlier));
        Diagnostic { severity, ..error.with_help(describe(later) + " at the same address") }
    }

    fn audit_access(&mut self, access: &Access, site: &Site, address: u64) -> Result<(), Diagnostic> {
        let in_buffer_of = |&param: &u32| {
            let start = to_word(&self.launch.arguments[param as usize][..8]);
            address.wrapping_sub(start) < self.world.memory.tail(start).len() as u64
        };
        let fault = match &access.place {
            _ if access.order == Order::Speculative => return Ok(()),
            _ if !address.wrapping_sub(site.offset).is_multiple_of(access.align.into()) => {
                "is not as aligned as it says"
            }
            Place::Global(params) if !params.iter().any(in_buffer_of) => {
                "reaches a buffer that it does not list"
            }
            _ => return Ok(()),
        };
        let error =
            self.error(self.kernel.ops[site.op].span, format!("has an access, {}, that {fault}", site.op));
        Err(Diagnostic { severity: Severity::Bug, ..error })
    }

    pub fn check_wrap(&self, general: &General, registers: &mut [u64]) {
        let op = &self.kernel.ops[general.op];
        let result = general.result.slots[0] as usize;
        let integer = |sign, bits, width| match sign {
            Sign::Signed => i128::from(word::signed(bits, width)),
            Sign::Unsigned => i128::from(bits),
        };
        let wraps = |sign| {
            let arg = |index: usize, sign| {
                let arg = &general.args[index];
                // A product's narrow arguments are extended by its own sign, whatever it promises.
                match op.kind {
                    OpKind::Multiply(own) if arg.width < op.width => {
                        let extended = word::extend(own, (registers[arg.slots[0] as usize], arg.width));
                        integer(sign, extended & word::mask(op.width), op.width)
                    }
                    _ => integer(sign, registers[arg.slots[0] as usize], arg.width),
                }
            };
            let exact = match op.kind {
                OpKind::Binary(Binary::Add) => arg(0, sign).checked_add(arg(1, sign)),
                OpKind::Binary(Binary::Sub) => arg(0, sign).checked_sub(arg(1, sign)),
                OpKind::Multiply(_) => arg(0, sign).checked_mul(arg(1, sign)),
                _ => arg(0, sign).checked_mul(1 << arg(1, Sign::Unsigned).min(64)),
            };
            exact != Some(integer(sign, registers[result], op.width))
        };
        if op.no_wrap.signed && wraps(Sign::Signed) || op.no_wrap.unsigned && wraps(Sign::Unsigned) {
            registers[result] ^= self.code.junk & word::mask(op.width);
        }
    }
}
