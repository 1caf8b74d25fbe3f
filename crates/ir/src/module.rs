//! A whole program: its functions, its memory and its entry point.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::imp::Tiling;
use crate::interface::{Number, buffer_id};
use crate::{
    DynamicInterface, Function, InterfaceId, Op, Space, Span, TableId, Type, WitnessTable, words,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);
entity_impl!(FuncId, "func");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId(u32);
entity_impl!(MessageId, "message");

words! {
    /// How far a module has been lowered. Each operation is legal in a range of stages.
    pub enum Stage {
        /// As a front end leaves it.
        High "high",
        /// Concrete types, aggregates, pointers and views.
        Mid "mid",
        /// Scalars, lane vectors, and guarded accesses to memory in a known space.
        Low "low",
        /// Low, as a control-flow graph.
        Imp "imp",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    /// An entry of the launch's buffer table.
    Buffer {
        slot: u32,
        writable: bool,
    },
    /// Some bytes of the launch's uniform block.
    Uniform {
        offset: u64,
        size: u64,
    },
    Constant(Arc<[u8]>),
    /// Starts unwritten in each group.
    Shared {
        size: u64,
    },
    /// Holds nothing defined until the thread clears it or stores to it.
    Private {
        size: u64,
    },
}

/// One piece of memory. It has no type: `view` and `address` give it one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: String,
    pub storage: Storage,
    pub span: Span,
}

impl Global {
    pub fn space(&self) -> Space {
        match self.storage {
            Storage::Buffer { .. } => Space::Device,
            Storage::Uniform { .. } => Space::Uniform,
            Storage::Constant(_) => Space::Constant,
            Storage::Shared { .. } => Space::Shared,
            Storage::Private { .. } => Space::Private,
        }
    }

    /// In bytes. A buffer's is not known until the launch.
    pub fn size(&self) -> Option<u64> {
        match &self.storage {
            Storage::Buffer { .. } => None,
            Storage::Constant(bytes) => Some(bytes.len() as u64),
            Storage::Uniform { size, .. }
            | Storage::Shared { size }
            | Storage::Private { size } => Some(*size),
        }
    }

    /// The id of a buffer's memory.
    pub fn buffer_id(&self) -> Option<u32> {
        if let Storage::Buffer { slot, .. } = self.storage { Some(buffer_id(slot)) } else { None }
    }

    pub fn is_writable(&self) -> bool {
        match self.storage {
            Storage::Buffer { writable, .. } => writable,
            Storage::Uniform { .. } | Storage::Constant(_) => false,
            Storage::Shared { .. } | Storage::Private { .. } => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MessageKind {
    /// The text is a format, as in C's `printf`.
    Print,
    FailedAssert,
    /// A format, as for `Print`, that says why the program cannot go on. Host code stops at once,
    /// or at the end of the launch that sent it.
    Failure,
    /// As `Failure`: a size needs more than 31 bits, so the program must be compiled wide.
    TooWide,
    /// From host code, with no text: the steps taken, and how many of how many strands are active.
    Progress,
    MisalignedView,
}

/// Something that a thread can say to the host.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub kind: MessageKind,
    pub text: String,
    pub arguments: Vec<Number>,
    pub span: Span,
}

/// The entry point: a function with no parameters or results, which every thread runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub function: FuncId,
    pub group_size: [u32; 3],
    /// Threads to a wave, if the program asks for a size or a device has settled it.
    pub wave_size: Option<u32>,
    /// The axis of the launch that has changed places with x, here and in the thread's ids.
    pub leading_axis: usize,
    /// Set once gangs are formed for a CPU. The function then takes `x_begin, x_end, y, z` in tiles.
    pub tiling: Option<Tiling>,
}

/// What a module has if its entry point is host code, which runs once and launches kernels.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// What each `launch` names. Such a kernel's uniform block is the launch's scalars, in eight
    /// bytes each, and then the program's own block. Its buffers are the launch's memories.
    pub kernels: Vec<Module>,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub stage: Stage,
    pub kernel: Kernel,
    pub host: Option<Host>,
    pub functions: PrimaryMap<FuncId, Function>,
    /// No pass removes or renumbers a global.
    pub globals: PrimaryMap<GlobalId, Global>,
    pub messages: PrimaryMap<MessageId, Message>,
    pub interfaces: PrimaryMap<InterfaceId, DynamicInterface>,
    pub tables: PrimaryMap<TableId, WitnessTable>,
    /// The slot of the buffer that takes messages: the first that no parameter has.
    pub log_slot: u32,
}

impl Module {
    /// Whether an operation calls a function that is hardly ever called.
    pub fn is_rare_call(&self, op: Op) -> bool {
        matches!(op, Op::Call(callee) if self.functions[callee].inlining == crate::Inlining::Rare)
    }

    /// Memory that is not a buffer has ids from here on. Every id fits beside a pointer's offset.
    pub const FIRST_STATIC_ID: u32 = 1 << 22;

    /// A module with nothing in it yet, whose first function will be its kernel.
    pub fn new(stage: Stage) -> Module {
        Module {
            stage,
            kernel: Kernel {
                function: FuncId(0),
                group_size: [1; 3],
                wave_size: None,
                leading_axis: 0,
                tiling: None,
            },
            host: None,
            functions: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            messages: PrimaryMap::new(),
            interfaces: PrimaryMap::new(),
            tables: PrimaryMap::new(),
            log_slot: 0,
        }
    }

    /// The kernels that host code launches.
    pub fn launched(&self) -> &[Module] {
        self.host.as_ref().map_or(&[], |host| &host.kernels)
    }

    /// What `memory_id` gives for a global.
    pub fn memory_id(&self, global: GlobalId) -> u32 {
        self.globals[global].buffer_id().unwrap_or(Self::FIRST_STATIC_ID + global.0)
    }

    /// How much of the uniform block the globals cover.
    pub fn uniform_bytes(&self) -> u64 {
        let ends = self.globals.values().map(|global| match global.storage {
            Storage::Uniform { offset, size } => offset + size,
            _ => 0,
        });
        ends.max().unwrap_or(0)
    }

    /// The tables of the types that a value of an interface can hold.
    pub fn tables_of(
        &self,
        interface: InterfaceId,
    ) -> impl Iterator<Item = (TableId, &WitnessTable)> {
        self.tables.iter().filter(move |(_, table)| table.interface == interface)
    }

    /// The functions that the kernel reaches, each after all that it calls, with the kernel last.
    /// The methods that a `dispatch` can reach are among them, but need not come before it.
    pub fn callees_first(&self) -> Vec<FuncId> {
        let mut order = Vec::new();
        let mut seen = SecondaryMap::<FuncId, bool>::new();
        let mut stack = vec![(self.kernel.function, false)];
        let mut methods = Vec::new();
        while let Some((id, callees_done)) = stack.pop().or_else(|| Some((methods.pop()?, false))) {
            if callees_done {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                stack.push((id, true));
                let function = &self.functions[id];
                for data in function.walk(function.body()).map(|inst| &function[inst]) {
                    if let Op::Call(callee) = data.op {
                        stack.push((callee, false));
                    } else if let (Op::Dispatch(method), [value, ..]) = (data.op, &data.args[..])
                        && let Type::Any(interface) = *function.ty(*value)
                    {
                        let tables = self.tables_of(interface);
                        methods.extend(tables.flat_map(|(_, t)| t.methods.get(method as usize)));
                    }
                }
            }
        }
        order.sort_by_key(|&id| id == self.kernel.function);
        order
    }
}
