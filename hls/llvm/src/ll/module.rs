//! A module, with the context that owns it.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMLinkage, bit_reader, debuginfo, error, ir_reader, linker, support, target};

use super::{Layout, Type, Val, list, owned};

const OPTIONS: [&CStr; 4] = [
    c"weir-import",
    // The upgrade aborts on a broken module, which we would rather repair or refuse.
    c"-disable-auto-upgrade-debug-info",
    // The C API can read debug intrinsics, but not debug records.
    c"-experimental-debuginfo-iterators=false",
    // A loop that is not rotated spends a whole iteration on finding that it has ended.
    c"-rotation-max-header-size=64",
];

pub struct Module {
    pub(super) context: LLVMContextRef,
    pub(super) raw: LLVMModuleRef,
}

/// Bitcode that is yet to be linked, in a module's context.
pub struct Library(LLVMModuleRef);

impl Library {
    pub fn defines(&self, name: &str) -> bool {
        Val::new(unsafe { LLVMGetNamedFunction(self.0, c_string(name).as_ptr()) })
            .is_some_and(Val::is_definition)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        unsafe { LLVMContextDispose(self.context) }
    }
}

/// LLVM's own handler would end the process.
extern "C" fn ignore_diagnostic(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Module {
    /// From text or bitcode. An error is LLVM's message, after `:line:column: ` if it has a place.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        static CONFIGURED: Once = Once::new();
        CONFIGURED.call_once(|| unsafe {
            let options = OPTIONS.map(CStr::as_ptr);
            support::LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr());
        });
        unsafe {
            let mut module = Self { context: LLVMContextCreate(), raw: null_mut() };
            LLVMContextSetDiagnosticHandler(module.context, Some(ignore_diagnostic), null_mut());
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"-".as_ptr());
            let mut message = null_mut();
            if ir_reader::LLVMParseIRInContext(module.context, buffer, &mut module.raw, &mut message) != 0 {
                return Err(owned(message).replacen("<stdin>", "", 1).trim_start_matches('-').to_owned());
            }
            LLVMSetIsNewDbgInfoFormat(module.raw, 0);
            Ok(module)
        }
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let broken = unsafe {
            LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message)
        };
        let message = owned(message);
        if broken == 0 { Ok(()) } else { Err(message) }
    }

    pub fn strip_debug_info(&self) {
        unsafe { debuginfo::LLVMStripModuleDebugInfo(self.raw) };
    }

    /// Reads no more of the bitcode than its names.
    pub fn open_library(&self, bitcode: &[u8]) -> Option<Library> {
        let mut library = null_mut();
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bitcode.as_ptr().cast(),
                bitcode.len(),
                c"".as_ptr(),
            );
            (bit_reader::LLVMGetBitcodeModuleInContext2(self.context, buffer, &mut library) == 0)
                .then_some(Library(library))
        }
    }

    /// Adds those of the library's functions that the module needs, and says whether it could.
    pub fn link(&self, library: Library) -> bool {
        unsafe {
            for function in list(LLVMGetFirstFunction(library.0), LLVMGetNextFunction) {
                if LLVMIsDeclaration(function) == 0
                    && LLVMGetLinkage(function) == LLVMLinkage::LLVMExternalLinkage
                {
                    LLVMSetLinkage(function, LLVMLinkage::LLVMLinkOnceODRLinkage);
                }
            }
            let linked = linker::LLVMLinkModules2(self.raw, library.0) == 0;
            LLVMSetIsNewDbgInfoFormat(self.raw, 0);
            linked
        }
    }

    /// No pipeline unrolls or vectorises.
    pub fn run_passes(&self, pipeline: &str) {
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopUnrolling(options, 0);
            LLVMPassBuilderOptionsSetLoopInterleaving(options, 0);
            LLVMPassBuilderOptionsSetLoopVectorization(options, 0);
            LLVMPassBuilderOptionsSetSLPVectorization(options, 0);
            let failure = LLVMRunPasses(self.raw, c_string(pipeline).as_ptr(), null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            if !failure.is_null() {
                panic!("bad pipeline: {:?}", CStr::from_ptr(error::LLVMGetErrorMessage(failure)));
            }
        }
    }

    pub fn layout(&self) -> Layout {
        Layout(unsafe { target::LLVMGetModuleDataLayout(self.raw) })
    }

    pub fn functions(&self) -> impl Iterator<Item = Val> + use<> {
        list(unsafe { LLVMGetFirstFunction(self.raw) }, LLVMGetNextFunction).map(Val)
    }

    pub fn variables(&self) -> impl Iterator<Item = Val> + use<> {
        list(unsafe { LLVMGetFirstGlobal(self.raw) }, LLVMGetNextGlobal).map(Val)
    }

    pub fn aliases(&self) -> impl Iterator<Item = Val> + use<> {
        list(unsafe { LLVMGetFirstGlobalAlias(self.raw) }, LLVMGetNextGlobalAlias).map(Val)
    }

    pub fn function(&self, name: &str) -> Option<Val> {
        Val::new(unsafe { LLVMGetNamedFunction(self.raw, c_string(name).as_ptr()) })
    }

    pub fn variable(&self, name: &str) -> Option<Val> {
        Val::new(unsafe { LLVMGetNamedGlobal(self.raw, c_string(name).as_ptr()) })
    }

    pub fn named_metadata(&self, name: &str) -> Vec<Val> {
        let name = c_string(name);
        let mut nodes =
            vec![null_mut(); unsafe { LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()) } as usize];
        unsafe { LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr()) };
        nodes.into_iter().map(Val).collect()
    }

    pub fn integer_type(&self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.context, bits) })
    }

    pub fn float_type(&self) -> Type {
        Type(unsafe { LLVMFloatTypeInContext(self.context) })
    }

    /// The function of that name, declared now if there is none.
    pub fn declare(&self, name: &str, result: Type, parameters: &[Type]) -> Val {
        self.function(name).unwrap_or_else(|| unsafe {
            let mut parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
            let ty = LLVMFunctionType(result.0, parameters.as_mut_ptr(), parameters.len() as u32, 0);
            Val(LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty))
        })
    }

    /// An intrinsic that is overloaded on one type.
    pub fn intrinsic(&self, name: &str, mut ty: Type) -> Val {
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            Val(LLVMGetIntrinsicDeclaration(self.raw, id, &mut ty.0, 1))
        }
    }
}
