//! Programs, from source to something that runs.

use std::sync::{Arc, Mutex};

use opencl_sys::*;
use weir_runtime::Binary;

use crate::compiler::Unit;
use crate::context::Context;
use crate::object::{Kind, Ref};
use crate::{Result, lock};

pub struct Program {
    pub context: Ref<Context>,
    pub source: Option<Vec<u8>>,
    pub build: Mutex<Build>,
    /// Each kernel object holds a clone.
    pub kernels: Arc<()>,
}

#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub product: Product,
}

#[derive(Clone)]
pub enum Product {
    Nothing,
    Object(Unit),
    Library(Vec<Unit>),
    Executable(Arc<Image>),
}

/// A program that can be put on the board.
pub struct Image {
    pub binary: Binary,
    /// Its `.aocx`.
    pub bytes: Vec<u8>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    pub fn new(context: Ref<Context>, source: Option<Vec<u8>>, product: Product) -> Self {
        let build = Build { status: CL_BUILD_NONE, options: String::new(), log: String::new(), product };
        Self { context, source, build: Mutex::new(build), kernels: Arc::new(()) }
    }

    pub fn image(&self) -> Result<Arc<Image>> {
        match &lock(&self.build).product {
            Product::Executable(image) => Ok(image.clone()),
            _ => Err(CL_INVALID_PROGRAM_EXECUTABLE),
        }
    }

    /// Keeps what a build gave and its log, and says whether it worked.
    pub fn record(&self, options: String, (product, log): (Option<Product>, String)) -> bool {
        let status = if product.is_some() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
        *lock(&self.build) = Build { status, options, log, product: product.unwrap_or(Product::Nothing) };
        status == CL_BUILD_SUCCESS
    }
}

impl Image {
    pub fn load(bytes: Vec<u8>) -> std::result::Result<Arc<Self>, String> {
        Ok(Arc::new(Self { binary: Binary::from_bytes(&bytes)?, bytes }))
    }

    /// The index and name of each kernel that is not autorun.
    pub fn launchable(&self) -> impl Iterator<Item = (usize, &str)> {
        let kernels = self.binary.program.kernels.iter().enumerate();
        kernels.filter(|(_, kernel)| !kernel.attributes.autorun).map(|(index, kernel)| (index, &*kernel.name))
    }
}
