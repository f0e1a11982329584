//! The built-in functions that become single operations rather than library code.

use weir_frontend::markers;

use crate::ll::{AtomicOp, Inserter, Module, Opcode, Shape, Val};

const QUERIES: [&str; 11] = [
    "get_work_dim",
    "get_global_id",
    "get_local_id",
    "get_group_id",
    "get_global_size",
    "get_local_size",
    "get_enqueued_local_size",
    "get_num_groups",
    "get_global_offset",
    "get_global_linear_id",
    "get_local_linear_id",
];
const FENCES: [&str; 6] = [
    "barrier",
    "work_group_barrier",
    "mem_fence",
    "read_mem_fence",
    "write_mem_fence",
    "atomic_work_item_fence",
];

/// LLVM's encoding of `memory(inaccessiblemem: readwrite)`.
const ONLY_HIDDEN_MEMORY: u64 = 0b1100;

/// A mangled function's own name, and the codes of its parameters.
pub fn demangle(name: &str) -> Option<(&str, &str)> {
    identifier(name.strip_prefix("_Z")?.trim_start_matches('L'))
}

/// Splits off a name that follows its length.
fn identifier(rest: &str) -> Option<(&str, &str)> {
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// Without its namespaces.
pub fn source_name(name: &str) -> &str {
    let nested = name.strip_prefix("_ZN").and_then(identifier);
    let last =
        std::iter::successors(nested, |&(_, rest)| identifier(rest).filter(|(next, _)| !is_hash(next)))
            .last();
    last.or_else(|| demangle(name)).map_or(name, |(own, _)| own)
}

/// rustc ends a name with one.
fn is_hash(part: &str) -> bool {
    part.len() == 17 && part.starts_with('h') && part[1..].bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_fence(function: Val) -> bool {
    let name = function.name();
    markers::name(&name).is_some_and(|name| FENCES.contains(&name)) || name.contains(".barrier")
}

/// Tells LLVM what a declared marker may do. Whatever stays `convergent` is never duplicated.
pub fn describe(function: Val) {
    let name = function.name();
    let Some(marker) = markers::name(&name) else { return };
    let is = |others: &[&str]| others.iter().any(|&other| markers::name(other) == Some(marker));
    function.add_attribute("nounwind", 0);
    if QUERIES.contains(&marker)
        || is(&[
            markers::PACK,
            markers::UNPACK,
            markers::REGISTER,
            markers::ARRIVED,
            markers::COMPUTE_ID,
            markers::TABLE,
        ])
    {
        function.remove_attribute(None, "convergent");
        function.calls().into_iter().for_each(|call| call.remove_call_attribute("convergent"));
        ["memory", "willreturn", "speculatable"].into_iter().for_each(|key| function.add_attribute(key, 0));
    } else {
        function.add_attribute("convergent", 0);
    }
    if is(&[markers::BEFORE_LOOP, markers::IN_LOOP]) {
        function.add_attribute("memory", ONLY_HIDDEN_MEMORY);
    }
}

/// Replaces the calls of those built-ins that weir has operations for.
pub fn expand(module: &Module) {
    for function in module.functions() {
        let name = function.name();
        let (own, codes) = match demangle(&name) {
            Some(parts) if function.is_declaration() || parts.0.starts_with("__clc_") => parts,
            _ if name.starts_with("llvm.fmuladd.") => ("mad", ""),
            _ if name == "__clc_sw_fma" => ("fma", ""),
            _ => (name.strip_prefix("__ockl_").unwrap_or_default(), ""),
        };
        if QUERIES.contains(&own) || FENCES.contains(&own) {
            // LLVM appends a number to a name that is taken.
            function.set_name(&format!("{}{own}.", markers::PREFIX));
            continue;
        }
        for call in if own.is_empty() { Vec::new() } else { function.calls() } {
            let site =
                Site { module, call, insert: Inserter::before(call), arguments: call.arguments(), codes };
            if let Some(value) = site
                .arithmetic(own)
                .or_else(|| site.vector_access(own))
                .or_else(|| site.shuffle(own))
                .or_else(|| site.atomic(own))
            {
                if call.ty().shape() != Shape::Void {
                    call.replace_with(value);
                }
                call.erase();
            }
        }
    }
}

struct Site<'a> {
    module: &'a Module,
    call: Val,
    insert: Inserter,
    arguments: Vec<Val>,
    codes: &'a str,
}

impl Site<'_> {
    /// Whether the first number among the parameters is signed.
    fn is_signed(&self) -> bool {
        let codes = self.codes.replace("_Atomic", "").replace("CLgeneric", "").replace("Dv", "");
        codes.chars().find(|code| "achstijlm".contains(*code)).is_some_and(|code| "acsil".contains(code))
    }

    fn intrinsic(&self, name: &str, arguments: &[Val]) -> Val {
        self.insert.call(self.module.intrinsic(name, self.call.ty()), arguments)
    }

    fn arithmetic(&self, name: &str) -> Option<Val> {
        if self.arguments.iter().any(|argument| argument.ty() != self.call.ty()) {
            return None;
        }
        let is_float = matches!(self.call.ty().lanes().0.shape(), Shape::Float(_));
        let (min, max) = match (is_float, self.is_signed()) {
            (true, _) => ("llvm.minnum", "llvm.maxnum"),
            (false, true) => ("llvm.smin", "llvm.smax"),
            (false, false) => ("llvm.umin", "llvm.umax"),
        };
        let all = self.arguments.as_slice();
        Some(match (name, all) {
            ("mad", &[a, b, c]) if is_float => {
                self.insert.binary(Opcode::LLVMFAdd, self.insert.binary(Opcode::LLVMFMul, a, b), c)
            }
            ("fma" | "__clc_sw_fma", [_, _, _]) if is_float => self.intrinsic("llvm.fma", all),
            ("sqrt" | "native_sqrt" | "half_sqrt" | "__clc_sqrt", [_]) if is_float => {
                self.intrinsic("llvm.sqrt", all)
            }
            ("fabs" | "floor" | "ceil" | "trunc" | "rint" | "round", [_]) if is_float => {
                self.intrinsic(&format!("llvm.{name}"), all)
            }
            ("pow", &[x, y]) if y.real() == Some(2.0) => self.insert.binary(Opcode::LLVMFMul, x, x),
            ("clz", &[x]) if !is_float => {
                self.intrinsic("llvm.ctlz", &[x, self.module.integer_type(1).constant(0)])
            }
            ("min" | "fmin", [_, _]) => self.intrinsic(min, all),
            ("max" | "fmax", [_, _]) => self.intrinsic(max, all),
            ("clamp", &[x, low, high]) => self.intrinsic(min, &[self.intrinsic(max, &[x, low]), high]),
            ("abs", &[x]) if !is_float && self.is_signed() => {
                self.intrinsic("llvm.abs", &[x, self.module.integer_type(1).constant(0)])
            }
            ("ctz", &[x]) if !is_float => {
                self.intrinsic("llvm.cttz", &[x, self.module.integer_type(1).constant(0)])
            }
            ("copysign", [_, _]) if is_float => self.intrinsic("llvm.copysign", all),
            ("popcount", [_]) if !is_float => self.intrinsic("llvm.ctpop", all),
            ("rotate", &[x, by]) if !is_float => self.intrinsic("llvm.fshl", &[x, x, by]),
            _ => return None,
        })
    }

    fn vector_access(&self, name: &str) -> Option<Val> {
        let lanes = name.strip_prefix("vload").or_else(|| name.strip_prefix("vstore"))?.parse().ok()?;
        let (data, index, base) = match *self.arguments.as_slice() {
            [index, base] => (None, index, base),
            [data, index, base] => (Some(data), index, base),
            _ => return None,
        };
        let ty = data.unwrap_or(self.call).ty();
        let lane = ty.lanes().0;
        let address = self.insert.element_address(lane.array(lanes), base, index);
        let align = self.module.layout().bytes(lane) as u32;
        Some(match data {
            Some(data) => self.insert.store(data, address, align),
            None => self.insert.load(ty, address, align),
        })
    }

    fn shuffle(&self, name: &str) -> Option<Val> {
        let (first, second, mask) = match (name, self.arguments.as_slice()) {
            ("shuffle", &[only, mask]) => (only, only, mask),
            ("shuffle2", &[first, second, mask]) => (first, second, mask),
            _ => return None,
        };
        let (length, index) = (u64::from(first.ty().lanes().1), mask.ty().lanes().0);
        let lanes = (0..mask.ty().lanes().1).map(|at| {
            let at = index.constant(at.into());
            let bits =
                |kept| self.insert.binary(Opcode::LLVMAnd, self.insert.lane(mask, at), index.constant(kept));
            let [low, high] = [first, second].map(|vector| self.insert.lane(vector, bits(length - 1)));
            (at, self.insert.select(self.insert.is_set(bits(length)), high, low))
        });
        Some(self.insert.vector(self.call.ty(), lanes))
    }

    fn atomic(&self, name: &str) -> Option<Val> {
        use AtomicOp::*;
        let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
        let name = name.trim_start_matches("fetch_").trim_end_matches("_explicit");
        let (&address, operands) = self.arguments.split_first()?;
        let op = match name {
            "cmpxchg" => {
                let outcome = self.insert.compare_exchange(address, *operands.first()?, *operands.get(1)?);
                return Some(self.insert.member(outcome, 0));
            }
            "compare_exchange_strong" | "compare_exchange_weak" => {
                let (&expected, &desired) = (operands.first()?, operands.get(1)?);
                let bytes = self.module.layout().bytes(desired.ty()) as u32;
                let ty = self.module.integer_type(8 * bytes);
                let (old, new) =
                    (self.insert.load(ty, expected, bytes), self.insert.reinterpret(desired, ty));
                let outcome = self.insert.compare_exchange(address, old, new);
                self.insert.store(self.insert.member(outcome, 0), expected, bytes);
                return Some(self.insert.member(outcome, 1));
            }
            "flag_test_and_set" => {
                let int = self.module.integer_type(32);
                return Some(self.insert.is_set(self.insert.atomic(
                    LLVMAtomicRMWBinOpXchg,
                    address,
                    int.constant(1),
                )));
            }
            "flag_clear" => {
                return Some(
                    self.insert.store(self.module.integer_type(32).constant(0), address, 4).made_volatile(),
                );
            }
            "load" => {
                let align = self.module.layout().bytes(self.call.ty()) as u32;
                return Some(self.insert.load(self.call.ty(), address, align).made_volatile());
            }
            "store" | "init" => {
                let align = self.module.layout().bytes(operands.first()?.ty()) as u32;
                return Some(self.insert.store(operands[0], address, align).made_volatile());
            }
            "inc" => {
                return Some(self.insert.atomic(LLVMAtomicRMWBinOpAdd, address, self.call.ty().constant(1)));
            }
            "dec" => {
                return Some(self.insert.atomic(LLVMAtomicRMWBinOpSub, address, self.call.ty().constant(1)));
            }
            "add" => LLVMAtomicRMWBinOpAdd,
            "sub" => LLVMAtomicRMWBinOpSub,
            "and" => LLVMAtomicRMWBinOpAnd,
            "or" => LLVMAtomicRMWBinOpOr,
            "xor" => LLVMAtomicRMWBinOpXor,
            "xchg" | "exchange" => LLVMAtomicRMWBinOpXchg,
            "min" if self.is_signed() => LLVMAtomicRMWBinOpMin,
            "max" if self.is_signed() => LLVMAtomicRMWBinOpMax,
            "min" => LLVMAtomicRMWBinOpUMin,
            "max" => LLVMAtomicRMWBinOpUMax,
            _ => return None,
        };
        Some(self.insert.atomic(op, address, *operands.first()?))
    }
}
