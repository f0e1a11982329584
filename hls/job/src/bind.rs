//! Fits a job's launches to a program's kernels.

use weir_ir::{Diagnostic, Kernel, Param, ParamKind, Program};
use weir_launch::{Launch, Range};

use crate::file::{ArgumentEntry, LaunchEntry, Spanned};
use crate::{Job, Number, RangeError, Sizes};

/// A launch whose buffers have no addresses yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub kernel: usize,
    pub range: Range,
    pub arguments: Vec<Argument>,
    /// The steps that have to end first.
    pub after: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An index into the job's buffers, and bytes from its start. The program's variables follow them.
    Buffer {
        index: usize,
        offset: u64,
    },
    Bytes(Vec<u8>),
}

impl Step {
    pub fn launch(&self, addresses: &[u64]) -> Launch {
        let arguments = self.arguments.iter().map(|argument| match argument {
            Argument::Buffer { index, offset } => {
                addresses[*index].wrapping_add(*offset).to_le_bytes().into()
            }
            Argument::Bytes(bytes) => bytes.clone(),
        });
        Launch { kernel: self.kernel, range: self.range, arguments: arguments.collect() }
    }
}

impl Job {
    pub fn steps(&self, program: &Program) -> Result<Vec<Step>, Diagnostic> {
        (0..self.file.launches.len()).map(|index| self.step(index, program)).collect()
    }

    fn step(&self, index: usize, program: &Program) -> Result<Step, Diagnostic> {
        let (launch, earlier) = (&self.file.launches[index], &self.file.launches[..index]);
        let name = launch.kernel.get_ref();
        let kernel = program.kernels.iter().position(|kernel| kernel.name == *name).ok_or_else(|| {
            let names: Vec<_> = program.kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
            self.refuse(
                launch.kernel.span(),
                format!("there is no kernel `{name}`; the source has {}", names.join(", ")),
            )
        })?;
        if program.kernels[kernel].attributes.autorun {
            return Err(
                self.refuse(launch.kernel.span(), format!("`{name}` is autorun, and starts by itself"))
            );
        }
        let mut after = launch.after.clone().map(Spanned::into_inner).unwrap_or_default();
        if let Some(given) = launch.after.as_ref().filter(|_| after.iter().any(|&other| other >= index)) {
            return Err(
                self.refuse(given.span(), format!("launch {index} can only come after an earlier one"))
            );
        }
        after.extend(earlier.iter().rposition(|other| other.queue == launch.queue));
        let range = self.range(launch, &program.kernels[kernel])?;
        Ok(Step { kernel, range, arguments: self.arguments(launch, &program.kernels[kernel])?, after })
    }

    fn range(&self, launch: &LaunchEntry, kernel: &Kernel) -> Result<Range, Diagnostic> {
        let [global, local, offset] = [&launch.global, &launch.local, &launch.offset]
            .map(|sizes| sizes.as_ref().map(|sizes| &sizes.get_ref()[..]));
        Sizes { global: global.unwrap_or(&[1]), local, offset }.fit(kernel).map_err(|error| {
            let given = match error {
                RangeError::Global(_) => &launch.global,
                RangeError::Local(_) => &launch.local,
                RangeError::Offset(_) => &launch.offset,
            };
            let span = given.as_ref().or(launch.global.as_ref()).map_or(launch.kernel.span(), Spanned::span);
            self.refuse(span, error.to_string())
        })
    }

    fn arguments(&self, launch: &LaunchEntry, kernel: &Kernel) -> Result<Vec<Argument>, Diagnostic> {
        let given = launch.args.as_ref().map_or(&[][..], |args| args.get_ref());
        let declare = |param: &Param| format!("{} {}", param.type_name, param.name);
        if given.len() != kernel.source_params().len() {
            let span = launch.args.as_ref().map_or(launch.kernel.span(), Spanned::span);
            let params: Vec<_> = kernel.source_params().iter().map(declare).collect();
            let message =
                format!("`{}` takes {} arguments, and this gives {}", kernel.name, params.len(), given.len());
            return Err(self.refuse(span, message).with_help(format!(
                "{}({})",
                kernel.name,
                params.join(", ")
            )));
        }
        let bind = |(entry, param): (&Spanned<ArgumentEntry>, &Param)| {
            self.argument(entry.get_ref(), param).map_err(|cause| {
                self.refuse(
                    entry.span(),
                    format!("argument `{}` of `{}`: {cause}", declare(param), kernel.name),
                )
            })
        };
        let variables = Argument::Buffer { index: self.file.buffers.len(), offset: 0 };
        given
            .iter()
            .zip(&kernel.params)
            .map(bind)
            .chain(kernel.attributes.takes_variables.then_some(Ok(variables)))
            .collect()
    }

    fn argument(&self, entry: &ArgumentEntry, param: &Param) -> Result<Argument, String> {
        let buffer = |name: &String, offset| {
            let index = self.file.buffers.get_index_of(name).ok_or(format!("there is no buffer `{name}`"))?;
            Ok(Argument::Buffer { index, offset })
        };
        let size = param.bytes() as usize;
        let numbers = |numbers: &[Number], scalar| {
            let mut bytes = Vec::new();
            numbers.iter().try_for_each(|number| number.encode(scalar, &mut bytes))?;
            bytes.resize(size, 0);
            Ok(Argument::Bytes(bytes))
        };
        match (&param.kind, entry) {
            (ParamKind::Buffer { .. }, ArgumentEntry::Buffer(name)) => buffer(name, 0),
            (ParamKind::Buffer { .. }, ArgumentEntry::Within { buffer: name, offset }) => {
                buffer(name, *offset)
            }
            (ParamKind::Buffer { .. }, ArgumentEntry::Bytes { bytes }) if *bytes == [0; 8] => {
                Ok(Argument::Bytes(bytes.clone()))
            }
            (ParamKind::Buffer { .. }, _) => Err("expected a buffer's name".into()),
            (ParamKind::Local { bytes }, ArgumentEntry::Local { local }) if local > bytes => {
                Err(format!("it has room for {bytes} bytes, not {local}; local_mem_size sets that"))
            }
            (ParamKind::Local { .. }, ArgumentEntry::Local { local }) => {
                Ok(Argument::Bytes(local.to_le_bytes().into()))
            }
            (ParamKind::Local { .. }, _) => Err("expected { local = BYTES }".into()),
            (_, ArgumentEntry::Bytes { bytes }) if bytes.len() == size => Ok(Argument::Bytes(bytes.clone())),
            (ParamKind::Bytes(_), _) | (_, ArgumentEntry::Bytes { .. }) => {
                Err(format!("expected {{ bytes = [...] }} with {size} bytes"))
            }
            (&ParamKind::Number { scalar, lanes: 1 }, ArgumentEntry::Number(number)) => {
                numbers(&[*number], scalar)
            }
            (ParamKind::Number { lanes: 1, .. }, _) => Err("expected a number".into()),
            (&ParamKind::Number { scalar, lanes }, ArgumentEntry::Vector(list))
                if list.len() == lanes as usize =>
            {
                numbers(list, scalar)
            }
            (ParamKind::Number { lanes, .. }, _) => Err(format!("expected a list of {lanes} numbers")),
        }
    }
}
