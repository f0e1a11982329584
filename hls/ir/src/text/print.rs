//! From the IR to text. Invalid IR prints too, as long as its ids exist.

use std::fmt::{self, Display, Formatter, Write};

use serde::Serialize;
use serde_json::json;

use super::names::{ORDERS, OUTCOMES, PLAIN_KINDS, SPACES, name_in};
use crate::{
    Access, BigUint, Exit, Float, Kernel, Launch, LoopId, Memory, OpKind, Param, ParamKind, Place, Program,
    Scalar, Span, Stmt, Value,
};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.files.iter().try_for_each(|file| writeln!(f, "file {}", json!(file)))?;
        for (id, channel) in &self.channels {
            write!(f, "channel {id}:{} {} depth {}", channel.width, json!(channel.name), channel.depth)?;
            channel.io.iter().try_for_each(|io| write!(f, " io {}", json!(io)))?;
            writeln!(f, "{}", at(channel.span))?;
        }
        if !self.variables.bytes.is_empty() {
            writeln!(f, "variables {}", json!(self.variables))?;
        }
        self.kernels.iter().try_for_each(|kernel| write!(f, "\n{kernel}"))
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "kernel {}{}", json!(self.name), flag(self.per_work_item, "per_work_item"))?;
        writeln!(f, "{}{} {{", settings(&self.attributes), at(self.span))?;
        self.params.iter().try_for_each(|param| writeln!(f, "  param {param}"))?;
        self.memories.iter().try_for_each(|(id, memory)| writeln!(f, "  memory {id} {memory}"))?;
        write_body(f, self, &self.body, "  ")?;
        writeln!(f, "}}")
    }
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", json!(self.name), json!(self.type_name))?;
        match self.kind {
            ParamKind::Buffer { restrict, constant, ref location } => {
                write!(f, "buffer{}{}", flag(restrict, "restrict"), flag(constant, "constant"))?;
                location.iter().try_for_each(|location| write!(f, " in {}", json!(location)))
            }
            ParamKind::Local { bytes } => write!(f, "local {bytes}"),
            ParamKind::Bytes(bytes) => write!(f, "bytes {bytes}"),
            ParamKind::Number { scalar, lanes } => {
                match scalar {
                    Scalar::Signed { bytes } => write!(f, "signed {bytes}"),
                    Scalar::Unsigned { bytes } => write!(f, "unsigned {bytes}"),
                    Scalar::Float { bytes } => write!(f, "float {bytes}"),
                }?;
                if lanes == 1 { Ok(()) } else { write!(f, " lanes {lanes}") }
            }
        }
    }
}

impl Display for Memory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let space = name_in(SPACES, &self.space).unwrap_or_default();
        write!(f, "{} {space} {} element {}", json!(self.name), self.bytes, self.element_bytes)?;
        write!(f, " shape {}", json!(self.shape))?;
        if self.copies != 1 {
            write!(f, " copies {}", self.copies)?;
        }
        self.contents.iter().try_for_each(|contents| write!(f, " contents {}", json!(contents)))?;
        write!(f, "{}{}", settings(&self.attributes), at(self.span))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::OnChip(memory) => write!(f, "{memory}"),
            Place::Global(params) => write!(f, "global {}", json!(params)),
        }?;
        write!(f, " align {}", self.align)?;
        name_in(ORDERS, &self.order).map_or(Ok(()), |order| write!(f, " {order}"))
    }
}

impl Display for OpKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let attempt = |blocking| if blocking { "" } else { "try_" };
        match self {
            Self::Const(bits) => write!(f, "const {}", number(bits)),
            Self::Param(index) => write!(f, "param {index}"),
            Self::Launch(Launch::GlobalSize(dimension)) => write!(f, "global_size {dimension}"),
            Self::Launch(Launch::LocalSize(dimension)) => write!(f, "local_size {dimension}"),
            Self::Launch(Launch::Groups(dimension)) => write!(f, "groups {dimension}"),
            Self::Launch(Launch::Offset(dimension)) => write!(f, "offset {dimension}"),
            Self::GroupId(dimension) => write!(f, "group_id {dimension}"),
            Self::LocalId(dimension) => write!(f, "local_id {dimension}"),
            Self::GlobalId(dimension) => write!(f, "global_id {dimension}"),
            Self::Extract { low } => write!(f, "extract {low}"),
            Self::Float(Float::Compare(it)) => {
                f.write_str("fcmp")?;
                let mut outcomes = [it.less, it.equal, it.greater, it.unordered].into_iter().zip(OUTCOMES);
                outcomes.try_for_each(|(holds, name)| f.write_str(&flag(holds, name)))
            }
            Self::Table(entries) => {
                f.write_str("table")?;
                entries.iter().try_for_each(|entry| write!(f, " {}", number(entry)))
            }
            Self::Load(access) => write!(f, "load {access}"),
            Self::Store(access) => write!(f, "store {access}"),
            Self::CopyIndex(memory) => write!(f, "copy_index {memory}"),
            Self::ChannelRead { channel, blocking } => write!(f, "{}read {channel}", attempt(*blocking)),
            Self::ChannelWrite { channel, blocking } => write!(f, "{}write {channel}", attempt(*blocking)),
            Self::Print { format } => {
                write!(f, "print {}", json!(format.iter().copied().map(char::from).collect::<String>()))
            }
            plain => f.write_str(name_in(PLAIN_KINDS, plain).unwrap_or_default()),
        }
    }
}

fn write_body(f: &mut Formatter<'_>, kernel: &Kernel, body: &[Stmt], indent: &str) -> fmt::Result {
    body.iter().try_for_each(|&stmt| match stmt {
        Stmt::Op(value) => write_op(f, kernel, value, indent),
        Stmt::Loop(id) => write_loop(f, kernel, id, indent),
    })
}

fn write_op(f: &mut Formatter<'_>, kernel: &Kernel, value: Value, indent: &str) -> fmt::Result {
    let op = &kernel.ops[value];
    write!(f, "{indent}{} = {}", definition(kernel, value), op.kind)?;
    write!(f, "{}{}", flag(op.no_wrap.signed, "nsw"), flag(op.no_wrap.unsigned, "nuw"))?;
    for (index, arg) in op.args.iter().enumerate() {
        write!(f, "{} {arg}", if index == 0 { "" } else { "," })?;
    }
    writeln!(f, "{}", at(op.span))
}

fn write_loop(f: &mut Formatter<'_>, kernel: &Kernel, id: LoopId, indent: &str) -> fmt::Result {
    let it = &kernel.loops[id];
    write!(f, "{indent}loop {id} if {} for {}", it.guard, definition(kernel, it.counter))?;
    match it.exit {
        Exit::Count(count) => write!(f, " below {count}"),
        Exit::While(again) => write!(f, " while {again}"),
    }?;
    f.write_str(&flag(it.parallel, "parallel"))?;
    it.fresh.iter().try_for_each(|memory| write!(f, " fresh {memory}"))?;
    writeln!(f, "{}{} {{", settings(&it.pragmas), at(it.span))?;
    for carried in &it.carried {
        let [current, result] = [carried.current, carried.result].map(|value| definition(kernel, value));
        writeln!(f, "{indent}  carry {current} from {} next {} result {result}", carried.init, carried.next)?;
    }
    write_body(f, kernel, &it.body, &format!("{indent}  "))?;
    writeln!(f, "{indent}}}")
}

fn definition(kernel: &Kernel, value: Value) -> impl Display {
    let op = &kernel.ops[value];
    fmt::from_fn(move |f| {
        write!(f, "{value}:{}", op.width)?;
        op.name.iter().try_for_each(|name| write!(f, " {}", json!(name)))
    })
}

fn flag(holds: bool, name: &str) -> String {
    if holds { format!(" {name}") } else { String::new() }
}

fn number(bits: &BigUint) -> String {
    if bits.bits() <= 20 { bits.to_string() } else { format!("{bits:#x}") }
}

fn at(span: Span) -> impl Display {
    fmt::from_fn(move |f| match span {
        Span { file: 0, line: 0, column: 0 } => Ok(()),
        Span { file: 0, line, column } => write!(f, " @{line}:{column}"),
        Span { file, line, column } => write!(f, " @{file}:{line}:{column}"),
    })
}

/// The fields that differ from the default, as a JSON object.
fn settings<T: Serialize + Default>(all: &T) -> impl Display {
    let (mut given, default) = (json!(all), json!(T::default()));
    given.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, field| default[name] != *field));
    fmt::from_fn(
        move |f| {
            if given == json!({}) { Ok(()) } else { f.write_char(' ').and_then(|()| given.fmt(f)) }
        },
    )
}
