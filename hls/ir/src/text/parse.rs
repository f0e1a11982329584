//! From text to the IR. Every id stays as written.

use cranelift_entity::EntityRef;

use super::names::{ORDERS, OUTCOMES, PLAIN_KINDS, SPACES};
use super::words::{Read, Words};
use crate::{
    Access, Carried, Channel, Diagnostic, Exit, Float, FloatCompare, Kernel, Launch, Loop, LoopId, Memory,
    NoWrap, Op, OpKind, Order, Param, ParamKind, Place, Position, Program, Scalar, Span, Stmt, Value, verify,
};

/// Passes recurse over loops.
const MAX_NESTING: usize = 256;

/// Reads what `Display` writes, and verifies it. Messages call the text `file`.
pub fn parse(file: &str, text: &str) -> Result<Program, Diagnostic> {
    let error = |line: usize, column: usize, message| {
        Diagnostic::error(Position { file: file.into(), line: line as u32, column: column as u32 }, message)
    };
    let mut parser = Parser::default();
    for (index, line) in text.lines().enumerate() {
        let mut words = Words::new(line);
        let read = parser.line(&mut words);
        read.and_then(
            |()| if words.peek().is_empty() { Ok(()) } else { words.expected("the end of the line") },
        )
        .map_err(|message| error(index + 1, line.len() - words.bytes_left() + 1, message))?;
    }
    if parser.open_kernel.is_some() {
        return Err(error(text.lines().count(), 0, "a `}` is missing".into()));
    }
    verify(&parser.program).map_err(|fault| error(0, 0, fault.message))?;
    Ok(parser.program)
}

#[derive(Default)]
struct Parser {
    program: Program,
    open_kernel: Option<Kernel>,
    open_loops: Vec<(LoopId, Loop)>,
}

impl Parser {
    fn line(&mut self, words: &mut Words) -> Read<()> {
        if words.peek().is_empty() {
            return Ok(());
        }
        let Some(kernel) = &mut self.open_kernel else { return self.declaration(words) };
        let stmt = if words.eat("}") {
            let Some((id, it)) = self.open_loops.pop() else {
                self.program.kernels.extend(self.open_kernel.take());
                return Ok(());
            };
            while !kernel.loops.is_valid(id) {
                kernel.loops.push(Loop {
                    body: vec![],
                    carried: vec![],
                    pragmas: <_>::default(),
                    fresh: vec![],
                    ..it
                });
            }
            kernel.loops[id] = it;
            Stmt::Loop(id)
        } else if words.peek().starts_with('v') {
            Stmt::Op(op(words, kernel)?)
        } else {
            return member(words, kernel, &mut self.open_loops);
        };
        self.open_loops.last_mut().map_or(&mut kernel.body, |(_, it)| &mut it.body).push(stmt);
        Ok(())
    }

    fn declaration(&mut self, words: &mut Words) -> Read<()> {
        if words.eat("file") {
            self.program.files.push(words.json()?);
        } else if words.eat("variables") {
            self.program.variables = words.json()?;
        } else if words.eat("channel") {
            words.expect(&self.program.channels.next_key().to_string())?;
            self.program.channels.push(Channel {
                width: words.number()?,
                name: words.json()?,
                depth: words.expect("depth")?.number()?,
                io: words.after("io", Words::json)?,
                span: words.span()?,
            });
        } else {
            self.open_kernel = Some(Kernel {
                name: words.expect("kernel")?.json()?,
                per_work_item: words.eat("per_work_item"),
                attributes: words.settings()?,
                span: words.span()?,
                ..Kernel::default()
            });
            words.expect("{")?;
        }
        Ok(())
    }
}

/// A line in a kernel that completes no statement.
fn member(words: &mut Words, kernel: &mut Kernel, open_loops: &mut Vec<(LoopId, Loop)>) -> Read<()> {
    if words.eat("param") {
        kernel.params.push(Param { name: words.json()?, type_name: words.json()?, kind: param_kind(words)? });
    } else if words.eat("memory") {
        words.expect(&kernel.memories.next_key().to_string())?;
        kernel.memories.push(memory(words)?);
    } else if words.eat("loop") {
        if open_loops.len() == MAX_NESTING {
            return Err(format!("loops nest more than {MAX_NESTING} deep"));
        }
        open_loops.push((words.id('l')?, loop_head(words, kernel)?));
    } else if let Some((_, it)) = open_loops.last_mut()
        && words.eat("carry")
    {
        it.carried.push(Carried {
            current: definition(words, kernel)?,
            init: words.expect("from")?.id('v')?,
            next: words.expect("next")?.id('v')?,
            result: definition(words.expect("result")?, kernel)?,
        });
    } else {
        return words.expected("a statement");
    }
    Ok(())
}

fn param_kind(words: &mut Words) -> Read<ParamKind> {
    if words.eat("buffer") {
        let (restrict, constant) = (words.eat("restrict"), words.eat("constant"));
        return Ok(ParamKind::Buffer { restrict, constant, location: words.after("in", Words::json)? });
    } else if words.eat("local") {
        return Ok(ParamKind::Local { bytes: words.number()? });
    } else if words.eat("bytes") {
        return Ok(ParamKind::Bytes(words.number()?));
    }
    let bytes = |words: &mut Words| words.number::<u16>().map(u32::from);
    let scalar = if words.eat("signed") {
        Scalar::Signed { bytes: bytes(words)? }
    } else if words.eat("unsigned") {
        Scalar::Unsigned { bytes: bytes(words)? }
    } else {
        Scalar::Float { bytes: bytes(words.expect("float")?)? }
    };
    Ok(ParamKind::Number { scalar, lanes: words.after("lanes", Words::number::<u8>)?.unwrap_or(1).into() })
}

fn memory(words: &mut Words) -> Read<Memory> {
    Ok(Memory {
        name: words.json()?,
        space: words.one_of(SPACES).map_or_else(|| words.expected("an address space"), Ok)?,
        bytes: words.number()?,
        element_bytes: words.expect("element")?.number()?,
        shape: words.expect("shape")?.json()?,
        copies: words.after("copies", Words::number)?.unwrap_or(1),
        contents: words.after("contents", Words::json)?,
        attributes: words.settings()?,
        span: words.span()?,
    })
}

fn loop_head(words: &mut Words, kernel: &mut Kernel) -> Read<Loop> {
    let guard = words.expect("if")?.id('v')?;
    let counter = definition(words.expect("for")?, kernel)?;
    let exit = if words.eat("below") {
        Exit::Count(words.id('v')?)
    } else {
        Exit::While(words.expect("while")?.id('v')?)
    };
    let parallel = words.eat("parallel");
    let mut fresh = Vec::new();
    while words.eat("fresh") {
        fresh.push(words.id('m')?);
    }
    let (pragmas, span) = (words.settings()?, words.span()?);
    words.expect("{")?;
    Ok(Loop { span, guard, counter, exit, carried: Vec::new(), body: Vec::new(), fresh, parallel, pragmas })
}

/// Enters a value as one that a loop defines.
fn definition(words: &mut Words, kernel: &mut Kernel) -> Read<Value> {
    let blank = |width, name| {
        let (no_wrap, span) = (NoWrap::default(), Span::default());
        Op { kind: OpKind::FromLoop, args: <_>::default(), width, no_wrap, span, name }
    };
    let value: Value = words.id('v')?;
    while kernel.ops.len() <= value.index() {
        kernel.ops.push(blank(0, None));
    }
    kernel.ops[value] = blank(words.number()?, words.any_string()?);
    Ok(value)
}

fn op(words: &mut Words, kernel: &mut Kernel) -> Read<Value> {
    let value = definition(words, kernel)?;
    let op = &mut kernel.ops[value];
    op.kind = op_kind(words.expect("=")?)?;
    op.no_wrap = NoWrap { signed: words.eat("nsw"), unsigned: words.eat("nuw") };
    op.args = std::iter::from_fn(|| words.any_id('v')).collect();
    op.span = words.span()?;
    Ok(value)
}

fn op_kind(words: &mut Words) -> Read<OpKind> {
    if let Some(kind) = words.one_of(PLAIN_KINDS) {
        return Ok(kind);
    }
    let name = words.peek();
    words.eat(name);
    Ok(match name {
        "const" => OpKind::Const(words.bits().map_or_else(|| words.expected("a number"), Ok)?),
        "param" => OpKind::Param(words.number()?),
        "global_size" => OpKind::Launch(Launch::GlobalSize(words.number()?)),
        "local_size" => OpKind::Launch(Launch::LocalSize(words.number()?)),
        "groups" => OpKind::Launch(Launch::Groups(words.number()?)),
        "offset" => OpKind::Launch(Launch::Offset(words.number()?)),
        "group_id" => OpKind::GroupId(words.number()?),
        "local_id" => OpKind::LocalId(words.number()?),
        "global_id" => OpKind::GlobalId(words.number()?),
        "extract" => OpKind::Extract { low: words.number()? },
        "fcmp" => {
            let [less, equal, greater, unordered] = OUTCOMES.map(|outcome| words.eat(outcome));
            OpKind::Float(Float::Compare(FloatCompare { less, equal, greater, unordered }))
        }
        "table" => OpKind::Table(std::iter::from_fn(|| words.bits()).collect()),
        "load" => OpKind::Load(access(words)?),
        "store" => OpKind::Store(access(words)?),
        "copy_index" => OpKind::CopyIndex(words.id('m')?),
        "read" | "try_read" => OpKind::ChannelRead { channel: words.id('c')?, blocking: name == "read" },
        "write" | "try_write" => OpKind::ChannelWrite { channel: words.id('c')?, blocking: name == "write" },
        "print" => {
            let format = words.json::<String>()?.chars().map(u8::try_from).collect::<Result<_, _>>();
            OpKind::Print { format: format.map_err(|_| "each character of a format stands for one byte")? }
        }
        _ => return Err(format!("there is no operation `{name}`")),
    })
}

fn access(words: &mut Words) -> Read<Access> {
    Ok(Access {
        place: if words.eat("global") { Place::Global(words.json()?) } else { Place::OnChip(words.id('m')?) },
        align: words.expect("align")?.number()?,
        order: words.one_of(ORDERS).unwrap_or(Order::Plain),
    })
}
