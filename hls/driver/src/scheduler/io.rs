//! `io` channels as files. Each is named by its id, in the host's folder, and holds raw values.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use weir_ir::{Diagnostic, Program};
use weir_runtime::{Engine, IoChannel, file_error};

pub struct Outputs(Vec<(IoChannel, File)>);

impl Outputs {
    /// Feeds the inputs, too. One with no file stays empty.
    pub fn open(program: &Program, engine: &mut dyn Engine) -> Result<Self, Diagnostic> {
        let mut outputs = Vec::new();
        for channel in IoChannel::all(program) {
            if channel.id.contains('/') {
                return Err(fault(&channel, "its id is no name for a file in this folder"));
            }
            if !channel.input {
                let file = File::options().create(true).append(true).open(&channel.id);
                outputs.push((channel.clone(), file.map_err(|error| fault(&channel, error))?));
                continue;
            }
            match fs::read(&channel.id) {
                Ok(bytes) if bytes.len().is_multiple_of(channel.value_bytes) => channel.feed(engine, &bytes),
                Ok(_) => {
                    return Err(fault(
                        &channel,
                        format!("a value has {} bytes, and the last is cut short", channel.value_bytes),
                    ));
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(fault(&channel, error)),
            }
        }
        Ok(Self(outputs))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says whether anything came.
    pub fn write(&mut self, engine: &mut dyn Engine) -> Result<bool, Diagnostic> {
        let mut came = false;
        for (channel, file) in &mut self.0 {
            let bytes = channel.capture(engine);
            file.write_all(&bytes).map_err(|error| fault(channel, error))?;
            came |= !bytes.is_empty();
        }
        Ok(came)
    }
}

fn fault(channel: &IoChannel, cause: impl std::fmt::Display) -> Diagnostic {
    file_error(Path::new(&channel.id), format!("the file of an io channel: {cause}"))
}
