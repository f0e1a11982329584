//! The calls that inlining leaves: intrinsics, markers and `printf`. Any other is refused.

use weir_frontend::markers;
use weir_ir::{BigUint, Binary, Diagnostic, Float, OpKind, Sign, Space, Value, ones};

use super::Lowering;
use crate::Result;
use crate::ll::{Kind, Val};
use crate::objects::Transfer;
use crate::prepare::{is_trap, source_name};

impl Lowering<'_> {
    pub(super) fn call(&mut self, call: Val) -> Result<Vec<Value>> {
        let (name, callee) = (call.callee_name(), call.callee().expect("it is a call"));
        if let Some(kind) = Transfer::of(&name) {
            return self.transfer(call, kind).map(|()| Vec::new());
        }
        if is_trap(call) {
            self.effect(OpKind::Trap, &[], 0);
            return Ok(self.zeros(call.ty()));
        }
        let lowered = match (markers::name(&name), name.strip_prefix("llvm.")) {
            (Some(marker), _) => self.marker(call, marker)?,
            (_, Some(intrinsic)) => self.intrinsic(call, &intrinsic.split('.').collect::<Vec<_>>())?,
            _ if name == "printf" => Some(self.print(call, None)?),
            // What an optimiser makes of `printf`.
            _ if name == "puts" => Some(self.print(call, Some(b"%s\n"))?),
            _ if name == "putchar" => Some(self.print(call, Some(b"%c"))?),
            _ if name == "__to_global" => Some(self.narrow_space(call.operand(0), None)?),
            _ if name == "__to_local" => Some(self.narrow_space(call.operand(0), Some(Space::Local))?),
            _ if name == "__to_private" => Some(self.narrow_space(call.operand(0), Some(Space::Private))?),

            _ => None,
        };
        lowered.ok_or_else(|| self.refuse_call(callee))
    }

    fn refuse_call(&self, callee: Val) -> Box<Diagnostic> {
        let mangled = callee.name();
        let name = source_name(&mangled);
        self.refuse(match callee.kind() {
            Kind::Assembly => "inline assembly cannot become hardware".to_owned(),
            Kind::Function if mangled.contains("ocl_image") => {
                format!("`{name}` needs images, which weir lacks")
            }
            Kind::Function if name.starts_with("llvm.") => {
                format!("weir has no hardware for the intrinsic `{name}`")
            }
            Kind::Function if callee.is_definition() => format!("the call of `{name}` cannot be inlined"),
            Kind::Function => {
                format!("`{name}` is not defined in this file, and hardware cannot call out of itself")
            }
            _ => "a call through a function pointer cannot become hardware".to_owned(),
        })
    }

    fn marker(&mut self, call: Val, marker: &str) -> Result<Option<Vec<Value>>> {
        let arguments = call.arguments();
        Ok(Some(match (format!("{}{marker}", markers::PREFIX).as_str(), arguments.as_slice()) {
            (markers::BEFORE_LOOP | markers::IN_LOOP, _) => Vec::new(),
            (markers::PACK, &[value]) => {
                let bits = self.packed(value)?;
                vec![self.emit.resize(bits, Sign::Unsigned, 8 * self.layout.bytes(value.ty()) as u32)]
            }
            (markers::UNPACK, &[parcel]) => {
                let bits = self.scalar(parcel)?;
                self.unpacked(bits, call)
            }
            (markers::REGISTER, &[parcel]) => {
                let bits = self.scalar(parcel)?;
                vec![self.emit.op(OpKind::Register, &[bits], self.emit.width(bits))]
            }
            (markers::TABLE, &[row, length, index]) => vec![self.look_up(row, length, index)?],
            (markers::TRAP, &[fails]) => {
                let fails = self.scalar(fails)?;
                let enable = self.emit.and(self.enable, fails);
                vec![self.emit.op(OpKind::Trap, &[enable], 0)]
            }
            (markers::ARRIVED, &[parcel]) => {
                let bits = self.scalar(parcel)?;
                let arrived = self.emit.top_bit(bits);
                vec![self.emit.resize(arrived, Sign::Unsigned, self.layout.bits(call.ty()))]
            }
            (markers::READ, &[blocking, channel]) => {
                vec![self.read_channel(channel, blocking)?]
            }
            (markers::WRITE, &[blocking, channel, parcel]) => {
                let wrote = self.write_channel(channel, parcel, blocking)?;
                vec![self.emit.resize(wrote, Sign::Unsigned, self.layout.bits(call.ty()))]
            }
            _ => {
                let argument = arguments.first().map(|&first| self.scalar(first)).transpose()?;
                return Ok(self.work_item_function(marker, argument, call.ty()));
            }
        }))
    }

    /// In a row of signed 64-bit numbers.
    fn look_up(&mut self, row: Val, length: Val, index: Val) -> Result<Value> {
        let bytes = row.pointee(self.layout).unwrap_or_default();
        let entries = bytes.as_chunks().0.iter().map(|&entry| i64::from_le_bytes(entry));
        let entries: Vec<_> = entries.take(length.integer().unwrap_or(0) as usize).collect();
        let width = entries.iter().map(|entry| 65 - (entry ^ entry >> 63).leading_zeros()).max().unwrap_or(1);
        let index = self.scalar(index)?;
        let index = self.emit.resize(index, Sign::Unsigned, entries.len().next_power_of_two().ilog2().max(1));
        let entries = entries.into_iter().map(|entry| BigUint::from(entry as u64) & ones(width)).collect();
        let entry = self.emit.op(OpKind::Table(entries), &[index], width);
        Ok(self.emit.resize(entry, Sign::Signed, i64::BITS))
    }

    fn intrinsic(&mut self, call: Val, words: &[&str]) -> Result<Option<Vec<Value>>> {
        let arguments = call.arguments();
        Ok(match words {
            ["lifetime" | "assume" | "donothing" | "sideeffect" | "prefetch" | "stackrestore", ..]
            | ["experimental", "noalias", ..]
            | ["stacksave" | "invariant", ..] => Some(self.zeros(call.ty())),

            ["launder" | "strip" | "threadlocal" | "annotation" | "expect", ..] => {
                Some(self.leaves(arguments[0])?)
            }
            ["nvvm" | "amdgcn", rest @ ..] => self.gpu_intrinsic(rest, call.ty()),
            [name, "with", "overflow", ..] if call.operand(0).ty().lanes().1 == 1 => {
                let (a, b) = (self.scalar(arguments[0])?, self.scalar(arguments[1])?);
                self.emit.checked(name, a, b).map(|(_, outcome)| outcome.to_vec())
            }
            ["vector", "reduce", name, ..] => {
                let lanes =
                    arguments.iter().map(|&argument| self.leaves(argument)).collect::<Result<Vec<_>>>()?;
                let lanes = lanes.concat();
                lanes[1..]
                    .iter()
                    .try_fold(lanes[0], |a, &b| self.reduction_step(name, a, b))
                    .map(|all| vec![all])
            }
            _ if self.layout.leaves(call.ty()).is_empty() => None,
            _ => {
                let width = self.layout.bits(call.ty().lanes().0);
                self.by_lane(&arguments, |this, lane| {
                    let emit = &mut this.emit;
                    emit.float_intrinsic(words, lane, width)
                        .or_else(|| emit.integer_intrinsic(words, lane, width))
                })?
            }
        })
    }

    fn reduction_step(&mut self, name: &str, a: Value, b: Value) -> Option<Value> {
        let (emit, both) = (&mut self.emit, [a, b]);
        match name {
            "add" => Some(emit.binary(Binary::Add, a, b)),
            "mul" => Some(emit.multiply(a, b)),
            "and" => Some(emit.and(a, b)),
            "or" => Some(emit.or(a, b)),
            "xor" => Some(emit.binary(Binary::Xor, a, b)),
            "fadd" => Some(emit.float(Float::Add, &both)),
            "fmul" => Some(emit.float(Float::Multiply, &both)),
            "fmin" => emit.float_intrinsic(&["minnum"], &both, emit.width(a)),
            "fmax" => emit.float_intrinsic(&["maxnum"], &both, emit.width(a)),
            _ => emit.integer_intrinsic(&[name], &both, emit.width(a)),
        }
    }
}
