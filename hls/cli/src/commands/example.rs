//! `weir example`

use std::path::PathBuf;

use weir_runtime::{file_error, publish_file};

use crate::console;
use crate::failure::Result;

const FILES: [(&str, &str); 2] = [
    ("blur.cl", include_str!("../../../../examples/blur.cl")),
    ("blur.toml", include_str!("../../../../examples/blur.toml")),
];

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> Result {
    let files = FILES.map(|(name, text)| (folder.join(name), text.as_bytes()));
    if let Some((path, _)) =
        files.iter().find(|(path, text)| std::fs::read(path).is_ok_and(|own| own != *text))
    {
        return Err(file_error(path, "the example would replace this file").into());
    }
    files.iter().try_for_each(|(path, text)| publish_file(path, text))?;
    console::out(format!("Now try: weir run {} --check\n", files[1].0.display()));
    Ok(())
}
