//! Writes a choice of attributes into the source.

mod declaration;
mod lists;
mod macros;
#[cfg(test)]
mod tests;
mod tokens;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use weir_ir::{Diagnostic, MemoryAttributes, ParamKind};
use weir_runtime::{error, file_error};

use self::declaration::Declaration;
use self::macros::Macros;
use crate::session::Session;
use crate::{Array, Design, Result, sources};

const CONTEXT_LINES: usize = 2;
const BY_HAND: &str = "copy the attribute into the source by hand";

pub struct Change {
    design: Arc<Design>,
    array: Array,
    attributes: MemoryAttributes,
    file: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

#[derive(Debug, Serialize)]
pub struct Preview {
    file: String,
    /// The number of the first line.
    line: usize,
    above: Vec<String>,
    removed: Vec<String>,
    added: Vec<String>,
    below: Vec<String>,
}

impl Change {
    pub fn new(session: &Session, key: &str, attributes: &MemoryAttributes) -> Result<Self> {
        let design = session.design.clone().filter(|_| session.errors.is_empty());
        let design = design.ok_or_else(|| error("the file does not compile; mend it first"))?;
        let array = design.array(key)?.clone();
        let at = array.at.position(&design.program.files);
        let refuse = |cause: &str| {
            Diagnostic::error(at.clone(), format!("weir cannot edit `{}`: {cause}", array.name))
                .with_help(BY_HAND)
        };
        let is_own =
            |file: &&String| Path::new(file).canonicalize().ok() == Path::new(&at.file).canonicalize().ok();
        let file = design
            .survey
            .files
            .iter()
            .find(is_own)
            .ok_or_else(|| refuse("it is not declared in OpenCL C"))?;
        let before =
            sources::read(Path::new(file)).ok_or_else(|| refuse("its file is too large, or is gone"))?;
        let others = design.survey.files.iter().filter(|&other| other != file);
        let others: Vec<_> = others.filter_map(|other| sources::read(Path::new(other))).collect();
        let earlier =
            design.survey.macros.iter().filter(|it| it.file.as_ref() != Some(file) || it.line < at.line);
        let (line, name, macros) = (at.line, &*array.name, Macros::new(earlier));
        let params = &design.program.kernels[array.kernel_index].params;
        let is_parameter =
            params.iter().any(|it| it.name == name && matches!(it.kind, ParamKind::Local { .. }));
        let declaration =
            Declaration { file, text: &before, line, name, is_parameter, macros, others: &others };
        let after =
            declaration.with_attributes(&weir_memory::spell(attributes)).map_err(|cause| refuse(&cause))?;
        Ok(Self { file: file.into(), design, array, attributes: attributes.clone(), before, after })
    }

    pub fn preview(&self) -> Preview {
        let [before, after] = [&self.before, &self.after]
            .map(|text| String::from_utf8_lossy(text).lines().map(str::to_owned).collect::<Vec<_>>());
        let same_above = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
        let from_end = before[same_above..].iter().rev().zip(after[same_above..].iter().rev());
        let same_below = from_end.take_while(|(old, new)| old == new).count();
        let (first, end) = (same_above.saturating_sub(CONTEXT_LINES), before.len() - same_below);
        Preview {
            file: self.file.display().to_string(),
            line: first + 1,
            above: before[first..same_above].into(),
            removed: before[same_above..end].into(),
            added: after[same_above..after.len() - same_below].into(),
            below: before[end..].iter().take(CONTEXT_LINES).cloned().collect(),
        }
    }

    /// The front end reads the result back. Unless that has just the intended attributes, the file is restored.
    pub fn write(&self, session: &mut Session) -> Result<()> {
        self.replace_file(&self.after)?;
        session.follow_edits();
        let intended = self.design.arrays.iter().map(|array| {
            let is_edited = array.at == self.array.at && array.name == self.array.name;
            (&array.key, if is_edited { &self.attributes } else { &array.attributes })
        });
        let read_back =
            session.design.iter().flat_map(|design| &design.arrays).map(|it| (&it.key, &it.attributes));
        if session.errors.is_empty() && intended.eq(read_back) {
            return Ok(());
        }
        self.replace_file(&self.before)?;
        session.follow_edits();
        let cause =
            format!("the edit did not give `{}` just these attributes, so it was undone", self.array.name);
        Err(file_error(&self.file, cause).with_help("some may come from a typedef").with_help(BY_HAND))
    }

    /// In one step, through links, and with the permissions that it had.
    fn replace_file(&self, contents: &[u8]) -> Result<()> {
        let write = || {
            let path = self.file.canonicalize()?;
            let permissions = fs::metadata(&path)?.permissions();
            if permissions.readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
            file.write_all(contents)?;
            file.as_file().set_permissions(permissions)?;
            file.into_temp_path().persist(path).map_err(io::Error::from)
        };
        write().map_err(|cause| file_error(&self.file, format!("cannot write the file: {cause}")))
    }
}
