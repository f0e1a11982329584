//! What a host is built with: the headers, the driver, and a folder laid out as aoc's SDK.

use std::path::{Path, PathBuf};

use weir_runtime::{file_error, publish_file};
use weir_sim::Cache;

use crate::console;
use crate::failure::Result;

pub const INCLUDE: &str = "host/include";
pub const HOW_TO_GET_DRIVER: &str = "`cargo install` leaves libraries out; use `make install` or the .deb";
const DRIVER: &str = "libweir_opencl.so";

const HEADERS: [(&str, &str); 3] = [
    ("CL/cl_ext.h", include_str!("../sdk/CL/cl_ext.h")),
    ("CL/cl_ext_intelfpga.h", include_str!("../sdk/CL/cl_ext_intelfpga.h")),
    ("CL/opencl.h", include_str!("../sdk/CL/opencl.h")),
];

fn own_folder() -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.parent()?.to_owned())
}

pub fn driver() -> Option<PathBuf> {
    Some(own_folder()?.join(DRIVER)).filter(|path| path.is_file())
}

/// The installed folder that holds this program, or else one in the cache.
pub fn root() -> Result<PathBuf> {
    let installed = own_folder().and_then(|bin| Some(bin.parent()?.to_owned()));
    let is_current =
        |root: &PathBuf| HEADERS.iter().all(|(name, text)| holds(&root.join(INCLUDE).join(name), text));
    if let Some(root) = installed.filter(is_current) {
        return Ok(root);
    }
    let root = Cache::from_environment().root().join("sdk");
    write(&root).map(|()| root)
}

fn holds(path: &Path, text: &str) -> bool {
    std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

/// A header that is right is left alone, so that `make` rebuilds nothing.
pub fn write(root: &Path) -> Result {
    for (name, text) in HEADERS {
        let path = root.join(INCLUDE).join(name);
        if !holds(&path, text) {
            publish_file(&path, text.as_bytes())?;
        }
    }
    let (bin, Some(own)) = (root.join("bin"), own_folder()) else { return Ok(()) };
    if bin.read_link().is_ok_and(|target| target != own) {
        let _ = std::fs::remove_file(&bin);
    }
    match std::os::unix::fs::symlink(own, &bin) {
        Err(error) if !bin.exists() => Err(file_error(&bin, format!("cannot make the link: {error}")).into()),
        _ => Ok(()),
    }
}

/// The linker's options, and its libraries. A host that is linked to the driver itself needs no
/// registered platform, and sees no other.
pub fn link_flags() -> [Vec<String>; 2] {
    let Some(folder) = driver().and(own_folder()).map(|folder| folder.display().to_string()) else {
        console::warn_of(format!("{DRIVER} is not beside aocl: {HOW_TO_GET_DRIVER}"));
        return [Vec::new(), vec!["-lOpenCL".into()]];
    };
    [
        vec![format!("-L{folder}"), format!("-Wl,-rpath,{folder}")],
        vec!["-lweir_opencl".into(), "-lOpenCL".into()],
    ]
}
