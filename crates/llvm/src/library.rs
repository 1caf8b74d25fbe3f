//! The few functions of LLVM's C API that turn text IR into code.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::OnceLock;

use libloading::Library;

use crate::locate::{OLDEST_VERSION, candidates};
use crate::{Cpu, Error, nvptx};

type Ref = *mut c_void;
type Text = *const c_char;
type Message = *mut c_char;

macro_rules! api {
    ($($field:ident = $symbol:literal ($($param:ty),*) $(-> $result:ty)?;)*) => {
        struct Api { $($field: unsafe extern "C" fn($($param),*) $(-> $result)?,)* }

        impl Api {
            fn find(library: &Library) -> Result<Api, libloading::Error> {
                // SAFETY: these are the signatures in LLVM's C headers, which are stable, and the
                // library is kept loaded beside the pointers.
                unsafe { Ok(Api { $($field: *library.get($symbol)?,)* }) }
            }
        }
    };
}

api! {
    version = "LLVMGetVersion" (*mut c_uint, *mut c_uint, *mut c_uint);
    set_options = "LLVMParseCommandLineOptions" (c_int, *const Text, Text);
    new_context = "LLVMContextCreate" () -> Ref;
    drop_context = "LLVMContextDispose" (Ref);
    new_buffer = "LLVMCreateMemoryBufferWithMemoryRangeCopy" (Text, usize, Text) -> Ref;
    buffer_start = "LLVMGetBufferStart" (Ref) -> *const u8;
    buffer_size = "LLVMGetBufferSize" (Ref) -> usize;
    drop_buffer = "LLVMDisposeMemoryBuffer" (Ref);
    parse = "LLVMParseIRInContext" (Ref, Ref, *mut Ref, *mut Message) -> c_int;
    verify = "LLVMVerifyModule" (Ref, c_int, *mut Message) -> c_int;
    drop_message = "LLVMDisposeMessage" (Message);
    find_target = "LLVMGetTargetFromTriple" (Text, *mut Ref, *mut Message) -> c_int;
    new_machine = "LLVMCreateTargetMachine" (Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    drop_machine = "LLVMDisposeTargetMachine" (Ref);
    new_layout = "LLVMCreateTargetDataLayout" (Ref) -> Ref;
    set_layout = "LLVMSetModuleDataLayout" (Ref, Ref);
    drop_layout = "LLVMDisposeTargetData" (Ref);
    new_options = "LLVMCreatePassBuilderOptions" () -> Ref;
    drop_options = "LLVMDisposePassBuilderOptions" (Ref);
    run_passes = "LLVMRunPasses" (Ref, Text, Ref, Ref) -> Ref;
    consume_error = "LLVMConsumeError" (Ref);
    emit = "LLVMTargetMachineEmitToMemoryBuffer" (Ref, Ref, c_int, *mut Message, *mut Ref) -> c_int;
}

/// In a function of fewer blocks than this, CodeGenPrepare starts again from the top after each test
/// for overflow that it rewrites. At its own figure, 10,000, that can take a minute.
const OPTIONS: [&CStr; 2] = [c"raddle", c"-cgpp-huge-func=500"];

const RETURN_STATUS: c_int = 2;
const DEFAULT_EFFORT: c_int = 2;
const POSITION_INDEPENDENT: c_int = 2;
const DEFAULT_CODE_MODEL: c_int = 0;

#[derive(Clone, Copy)]
pub(crate) enum Output {
    Assembly = 0,
    Object = 1,
}

/// What LLVM is to make code for, and how.
pub(crate) struct Settings<'a> {
    pub triple: &'a str,
    pub processor: &'a str,
    pub features: &'a str,
    /// In the syntax of `opt -passes`.
    pub passes: &'a str,
}

/// An LLVM object that is disposed of when dropped.
struct Owned(Ref, unsafe extern "C" fn(Ref));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each is made with a live object and the function that disposes of its kind.
        unsafe { (self.1)(self.0) }
    }
}

pub struct Llvm {
    api: Api,
    path: PathBuf,
    version: [u32; 3],
    _library: Library,
}

impl Llvm {
    /// Loads the library, the first time that it is asked for.
    pub fn load() -> Result<&'static Llvm, Error> {
        static LOADED: OnceLock<Result<Llvm, Error>> = OnceLock::new();
        let search = || {
            let mut first_problem = None;
            for path in candidates() {
                match Llvm::open(&path) {
                    Ok(llvm) => return Ok(llvm),
                    Err(problem) if path.exists() || std::env::var_os("RADDLE_LLVM").is_some() => {
                        first_problem.get_or_insert(problem);
                    }
                    Err(_) => {}
                }
            }
            Err(Error::Missing(first_problem.unwrap_or_else(|| "none was found".into())))
        };
        LOADED.get_or_init(search).as_ref().map_err(Error::clone)
    }

    fn open(path: &Path) -> Result<Llvm, String> {
        let describe = |error: libloading::Error| {
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
        };
        // SAFETY: loading LLVM runs only its own static constructors.
        let library = unsafe { Library::new(path) }.map_err(describe)?;
        let api = Api::find(&library).map_err(describe)?;
        let mut version = [0; 3];
        let [major, minor, patch] = &mut version;
        // SAFETY: it writes three integers.
        unsafe { (api.version)(major, minor, patch) };
        if version[0] < OLDEST_VERSION {
            return Err(format!("{} is version {}", path.display(), version[0]));
        }
        for target in ["X86", "AArch64", "NVPTX"] {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                // SAFETY: each takes and gives nothing. `load` lets only one thread call them.
                // A target that this build lacks is reported when it is asked for.
                unsafe {
                    let name = format!("LLVMInitialize{target}{part}");
                    if let Ok(initialise) = library.get::<unsafe extern "C" fn()>(name.as_str()) {
                        initialise();
                    }
                }
            }
        }
        let options = OPTIONS.map(CStr::as_ptr);
        // SAFETY: it reads that many strings, and `load` lets only one thread call it.
        unsafe { (api.set_options)(options.len() as c_int, options.as_ptr(), c"".as_ptr()) };
        Ok(Llvm { api, path: path.into(), version, _library: library })
    }

    pub fn version(&self) -> String {
        self.version.map(|part| part.to_string()).join(".")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A relocatable ELF object with no undefined symbol.
    pub fn object(&self, text: &str, cpu: &Cpu) -> Result<Vec<u8>, Error> {
        self.compile(text, &cpu.settings(), Output::Object)
    }

    pub fn assembly(&self, text: &str, cpu: &Cpu) -> Result<String, Error> {
        let bytes = self.compile(text, &cpu.settings(), Output::Assembly)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn ptx(&self, text: &str) -> Result<String, Error> {
        let bytes = self.compile(text, &nvptx::SETTINGS, Output::Assembly)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Makes a call that gives a status and may leave a message.
    fn checked(&self, call: impl FnOnce(*mut Message) -> c_int) -> Result<(), String> {
        let mut message: Message = null_mut();
        let status = call(&mut message);
        // SAFETY: LLVM leaves either null or a C string that is ours to dispose of.
        let text = (!message.is_null()).then(|| unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.api.drop_message)(message);
            text
        });
        if status == 0 { Ok(()) } else { Err(text.unwrap_or_default()) }
    }

    pub(crate) fn compile(
        &self,
        text: &str,
        settings: &Settings<'_>,
        output: Output,
    ) -> Result<Vec<u8>, Error> {
        let [triple, processor, features, passes] =
            [settings.triple, settings.processor, settings.features, settings.passes]
                .map(|setting| CString::new(setting).expect("settings are plain words"));
        let api = &self.api;
        // SAFETY: the calls follow the C API's contract. The parser takes the source buffer, the
        // context owns the module, and the rest are `Owned`. Nothing is shared between threads.
        unsafe {
            let (mut target, mut module, mut code) = (null_mut(), null_mut(), null_mut());
            self.checked(|message| (api.find_target)(triple.as_ptr(), &mut target, message))
                .map_err(|problem| Error::Missing(format!("{}: {problem}", self.path.display())))?;
            let machine = (api.new_machine)(
                target,
                triple.as_ptr(),
                processor.as_ptr(),
                features.as_ptr(),
                DEFAULT_EFFORT,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
            );
            let machine = Owned(machine, api.drop_machine);
            let context = Owned((api.new_context)(), api.drop_context);
            let source = (api.new_buffer)(text.as_ptr().cast(), text.len(), c"raddle".as_ptr());
            self.checked(|message| (api.parse)(context.0, source, &mut module, message))
                .map_err(Error::Refused)?;
            // Code generation would end the process on what this reports.
            self.checked(|message| (api.verify)(module, RETURN_STATUS, message))
                .map_err(Error::Refused)?;
            let layout = Owned((api.new_layout)(machine.0), api.drop_layout);
            (api.set_layout)(module, layout.0);
            let options = Owned((api.new_options)(), api.drop_options);
            let failure = (api.run_passes)(module, passes.as_ptr(), machine.0, options.0);
            if !failure.is_null() {
                (api.consume_error)(failure);
                return Err(Error::Refused(format!("it has no passes `{}`", settings.passes)));
            }
            self.checked(|message| {
                (api.emit)(machine.0, module, output as c_int, message, &mut code)
            })
            .map_err(Error::Refused)?;
            let code = Owned(code, api.drop_buffer);
            Ok(std::slice::from_raw_parts((api.buffer_start)(code.0), (api.buffer_size)(code.0))
                .to_vec())
        }
    }
}
