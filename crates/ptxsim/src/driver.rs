//! The driver's rules: one device, its primary context, and what that holds.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;

use crate::group::Group;
use crate::memory::{self, Block, Holder, MOST_BLOCKS, Memory, Space};
use crate::parse::parse;
use crate::program::{Function, Program};

/// The values of `CUresult`.
#[derive(Clone, Copy, Debug)]
pub enum Code {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    NoDevice = 100,
    InvalidDevice = 101,
    InvalidContext = 201,
    InvalidPtx = 218,
    InvalidHandle = 400,
    NotFound = 500,
    LaunchFailed = 719,
}

pub type Outcome<T = ()> = Result<T, (Code, String)>;

/// The values of `CUdevice_attribute` and `CUfunction_attribute`.
const MAJOR: i32 = 75;
const MINOR: i32 = 76;
const MOST_SHARED_ON_REQUEST: i32 = 97;
const MOST_DYNAMIC_SHARED: i32 = 8;

const MEMORY_BYTES: usize = 8 << 30;
const ALIGNMENT: u64 = 256;
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
const MOST_GROUPS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MOST_THREADS: u32 = 1024;

/// The handle of the primary context.
const CONTEXT: usize = 1;

thread_local! {
    /// The top one is current.
    static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Driver {
    is_started: bool,
    holds: u32,
    blocks: Vec<Block>,
    /// The size of each allocation, by its address.
    allocations: BTreeMap<u64, usize>,
    /// By handle, which is also that of the module's kernel.
    modules: BTreeMap<usize, Module>,
    handles: usize,
    launches: u64,
    /// A kernel's fault, which every later call on the context reports.
    fault: Option<String>,
}

struct Module {
    program: Program,
    most_shared_bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub groups: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

pub fn require(condition: bool, code: Code, problem: &str) -> Outcome {
    if condition { Ok(()) } else { Err((code, problem.into())) }
}

fn has_trouble(name: &str) -> bool {
    env::var_os("PTXSIM_TROUBLE").is_some_and(|trouble| trouble == name)
}

fn trace(event: std::fmt::Arguments) {
    if env::var_os("PTXSIM_TRACE").is_some() {
        eprintln!("{event}");
    }
}

fn most_shared_bytes() -> i32 {
    if has_trouble("small") { 64 << 10 } else { 99 << 10 }
}

impl Module {
    fn kernel(&self) -> &Function {
        let kernel = self.program.functions.iter().find(|function| function.is_kernel);
        kernel.expect("a module has one kernel")
    }
}

impl Driver {
    pub fn start(&mut self, flags: u32) -> Outcome {
        require(flags == 0, Code::InvalidValue, "the flags must be 0")?;
        require(!has_trouble("absent"), Code::NoDevice, "no device")?;
        self.is_started = true;
        Ok(())
    }

    pub fn check_device(&self, device: i32) -> Outcome {
        require(self.is_started, Code::NotInitialized, "`cuInit` has not been called")?;
        require(device == 0, Code::InvalidDevice, "there is only one device")
    }

    pub fn attribute(&self, attribute: i32, device: i32) -> Outcome<i32> {
        self.check_device(device)?;
        match attribute {
            MAJOR if has_trouble("old") => Ok(6),
            MAJOR => Ok(8),
            MINOR => Ok(if has_trouble("old") { 1 } else { 6 }),
            MOST_SHARED_ON_REQUEST => Ok(most_shared_bytes()),
            _ => Err((Code::InvalidValue, format!("attribute {attribute} is not simulated"))),
        }
    }

    pub fn retain(&mut self, device: i32) -> Outcome<usize> {
        self.check_device(device)?;
        self.holds += 1;
        Ok(CONTEXT)
    }

    pub fn release(&mut self, device: i32) -> Outcome {
        self.check_device(device)?;
        require(self.holds > 0, Code::InvalidContext, "the context is not retained")?;
        self.holds -= 1;
        if self.holds == 0 {
            let left = self.allocations.len() + self.modules.len();
            trace(format_args!("release, with {left} left"));
            *self = Driver { is_started: true, handles: self.handles, ..Driver::default() };
        }
        Ok(())
    }

    pub fn push(&self, context: usize) -> Outcome {
        require(context == CONTEXT && self.holds > 0, Code::InvalidContext, "no such context")?;
        CONTEXTS.with_borrow_mut(|stack| stack.push(context));
        Ok(())
    }

    pub fn pop(&self) -> Outcome<usize> {
        let context = CONTEXTS.with_borrow_mut(Vec::pop);
        context.ok_or((Code::InvalidContext, "no context is current on this thread".into()))
    }

    /// The thread's context, or 0.
    pub fn current(&self) -> usize {
        CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or(0))
    }

    /// What every call on the context starts with. A launch is over by the time that it returns.
    pub fn synchronize(&self) -> Outcome {
        let is_current = self.current() == CONTEXT && self.holds > 0;
        require(is_current, Code::InvalidContext, "no context is current on this thread")?;
        self.fault.clone().map_or(Ok(()), |fault| Err((Code::LaunchFailed, fault)))
    }

    pub fn allocate(&mut self, size: usize) -> Outcome<u64> {
        self.synchronize()?;
        require(size > 0, Code::InvalidValue, "an allocation cannot be empty")?;
        let free = MEMORY_BYTES - self.allocations.values().sum::<usize>();
        let fits = size <= free && self.blocks.len() < MOST_BLOCKS && !has_trouble("full");
        require(fits, Code::OutOfMemory, "out of memory")?;
        let address = memory::add(&mut self.blocks, Holder::Device, Space::Global, ALIGNMENT, size);
        self.allocations.insert(address, size);
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Outcome {
        self.synchronize()?;
        let was_live = self.allocations.remove(&address).is_some();
        require(was_live, Code::InvalidValue, "that is not an allocation")?;
        self.blocks[memory::index(address)].bytes = Vec::new();
        Ok(())
    }

    /// The device's side of a copy.
    pub fn copied(&mut self, direction: &str, address: u64, size: usize) -> Outcome<&mut [u8]> {
        self.synchronize()?;
        trace(format_args!("{direction} {size}"));
        let block = self.blocks.get_mut(memory::index(address));
        let bytes = block.and_then(|block| block.range(address, size));
        bytes.ok_or((Code::InvalidValue, "the copy is not within an allocation".into()))
    }

    pub fn load(&mut self, text: &str) -> Outcome<usize> {
        self.synchronize()?;
        let program = parse(text, &mut self.blocks).map_err(|why| (Code::InvalidPtx, why))?;
        let kernels = program.functions.iter().filter(|function| function.is_kernel).count();
        require(kernels == 1, Code::InvalidPtx, "only a module of one kernel is simulated")?;
        self.handles += 1;
        let module = Module { program, most_shared_bytes: DEFAULT_SHARED_BYTES };
        self.modules.insert(self.handles, module);
        Ok(self.handles)
    }

    fn module(&mut self, handle: usize) -> Outcome<&mut Module> {
        self.synchronize()?;
        self.modules.get_mut(&handle).ok_or((Code::InvalidHandle, "it is not loaded".into()))
    }

    pub fn unload(&mut self, handle: usize) -> Outcome {
        for address in std::mem::take(&mut self.module(handle)?.program.globals) {
            self.blocks[memory::index(address)].bytes = Vec::new();
        }
        self.modules.remove(&handle);
        Ok(())
    }

    pub fn kernel(&mut self, module: usize, name: &str) -> Outcome<usize> {
        require(self.module(module)?.kernel().name == name, Code::NotFound, "no such kernel")?;
        Ok(module)
    }

    pub fn set_attribute(&mut self, kernel: usize, attribute: i32, value: i32) -> Outcome {
        require(attribute == MOST_DYNAMIC_SHARED, Code::InvalidValue, "it is not simulated")?;
        let fits = (0..=most_shared_bytes()).contains(&value);
        require(fits, Code::InvalidValue, "the device has not that much shared memory")?;
        self.module(kernel)?.most_shared_bytes = value as u32;
        Ok(())
    }

    /// `fill` gives each parameter its value. A fault is left for the next call to report.
    pub fn launch(
        &mut self,
        kernel: usize,
        shape: Shape,
        mut fill: impl FnMut(usize, &mut [u8]),
    ) -> Outcome {
        check_shape(self.module(kernel)?, shape)?;
        let Shape { groups: [x, y, z], threads: [threads, ..], shared_bytes } = shape;
        trace(format_args!("launch {x}x{y}x{z}, {threads} threads, {shared_bytes} shared"));
        let module = &self.modules[&kernel];
        let (program, start) = (&module.program, module.kernel().start.expect("it is defined"));
        let (mut params, mut shared) = (program.kernel_params.clone(), program.shared.clone());
        params.iter_mut().enumerate().for_each(|(at, param)| fill(at, &mut param.bytes));
        shared.iter_mut().for_each(|block| block.bytes.resize(shared_bytes as usize, 0));
        self.launches += 1;
        let memory = Memory { device: &mut self.blocks, params, shared, launch: self.launches };
        let mut group = Group::new(program, memory, threads as usize);
        let [x, y, z] = shape.groups.map(u64::from);
        // No order is promised, so they go in the one that a program is least likely to count on.
        let mut ids = (0..x * y * z).rev().map(|at| [at % x, at / x % y, at / x / y]);
        let fault = ids.try_for_each(|id| group.run(start, id)).err();
        self.fault = fault.or(has_trouble("fault").then(|| "it broke".into()));
        Ok(())
    }
}

fn check_shape(module: &Module, Shape { groups, threads, shared_bytes }: Shape) -> Outcome {
    let check = |condition, problem| require(condition, Code::InvalidValue, problem);
    let fits = |axis: usize| (1..=MOST_GROUPS[axis]).contains(&groups[axis]);
    check((0..3).all(fits), "the grid is empty or too large")?;
    check(threads[1..] == [1, 1], "only a group of one row is simulated")?;
    let most = module.kernel().most_threads.unwrap_or(u64::MAX).min(MOST_THREADS.into());
    check((1..=most).contains(&threads[0].into()), "the group is empty or too large")?;
    check(shared_bytes <= module.most_shared_bytes, "the kernel may not have so much shared memory")
}
