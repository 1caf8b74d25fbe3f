//! Writes the text of LLVM instructions. It knows nothing of Raddle's operations.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};
use std::rc::Rc;

/// An LLVM type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ty {
    pub element: Element,
    pub lanes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Int(u32),
    Float(u32),
    /// In this address space.
    Pointer(u32),
}

impl Ty {
    pub const I1: Ty = Ty::int(1);
    pub const I8: Ty = Ty::int(8);
    pub const I32: Ty = Ty::int(32);
    pub const I64: Ty = Ty::int(64);
    pub const PTR: Ty = Ty { element: Element::Pointer(0), lanes: None };

    pub const fn int(bits: u32) -> Ty {
        Ty { element: Element::Int(bits), lanes: None }
    }

    pub fn with(self, element: Element) -> Ty {
        Ty { element, ..self }
    }

    pub fn times(self, lanes: u32) -> Ty {
        Ty { lanes: Some(lanes), ..self }
    }

    pub fn scalar(self) -> Ty {
        Ty { lanes: None, ..self }
    }

    pub fn count(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    /// The bits in one element.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::Int(bits) | Element::Float(bits) => bits,
            Element::Pointer(_) => 64,
        }
    }

    /// The bytes in one element, which is also the alignment of every access.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn as_int(self) -> Ty {
        self.with(Element::Int(self.bits()))
    }

    /// As the names of overloaded intrinsics spell it.
    pub fn suffix(self) -> String {
        let lanes = self.lanes.map_or(String::new(), |lanes| format!("v{lanes}"));
        match self.element {
            Element::Int(bits) => format!("{lanes}i{bits}"),
            Element::Float(bits) => format!("{lanes}f{bits}"),
            Element::Pointer(space) => format!("{lanes}p{space}"),
        }
    }

    fn literal(self, bits: u64) -> String {
        match self.element {
            // A `float` is spelt as the `double` of the same value, and a cast would quieten a NaN.
            Element::Float(32) if bits >> 23 & 0xff == 0xff => {
                format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
            }
            Element::Float(32) => {
                format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits())
            }
            Element::Float(_) => format!("0x{bits:016X}"),
            _ => (((bits << (64 - self.bits())) as i64) >> (64 - self.bits())).to_string(),
        }
    }

    /// The constant with these bits in every element.
    pub fn constant(self, bits: u64) -> Val {
        match self.lanes {
            _ if bits == 0 => Val::new(self, "zeroinitializer"),
            None => Val::new(self, self.literal(bits)),
            Some(_) => Val::new(self, format!("splat ({} {})", self.scalar(), self.literal(bits))),
        }
    }

    pub fn float(self, value: f64) -> Val {
        self.constant(if self.bits() == 32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        })
    }

    /// A constant vector of this type's element.
    pub fn vector(self, bits: impl IntoIterator<Item = u64>) -> Val {
        let element = self.scalar();
        let lanes: Vec<_> =
            bits.into_iter().map(|bits| format!("{element} {}", self.literal(bits))).collect();
        Val::new(self.times(lanes.len() as u32), format!("<{}>", lanes.join(", ")))
    }

    pub fn poison(self) -> Val {
        Val::new(self, "poison")
    }
}

impl Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.element) {
            (Some(lanes), _) => write!(out, "<{lanes} x {}>", self.scalar()),
            (_, Element::Int(bits)) => write!(out, "i{bits}"),
            (_, Element::Float(16)) => out.write_str("half"),
            (_, Element::Float(32)) => out.write_str("float"),
            (_, Element::Float(_)) => out.write_str("double"),
            (_, Element::Pointer(0)) => out.write_str("ptr"),
            (_, Element::Pointer(space)) => write!(out, "ptr addrspace({space})"),
        }
    }
}

/// An LLVM value. It displays as an operand, with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Val {
    pub ty: Ty,
    pub name: Rc<str>,
}

impl Val {
    pub fn new(ty: Ty, name: impl Into<Rc<str>>) -> Val {
        Val { ty, name: name.into() }
    }

    pub fn is_constant(&self) -> bool {
        !self.name.starts_with('%')
    }

    /// Whether it is a constant with the same value, not zero, in every lane.
    pub fn is_splat(&self) -> bool {
        self.name.starts_with("splat")
    }

    /// Whether it is the constant with every bit set.
    pub fn is_all_ones(&self) -> bool {
        self.is_constant() && *self == self.ty.constant(u64::MAX)
    }
}

impl Display for Val {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub(crate) fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Marks the first way of a branch or select as the one nearly always taken.
pub(crate) const LIKELY: &str = r#", !prof !{!"branch_weights", i32 2000, i32 1}"#;

#[derive(Default)]
pub(crate) struct Writer {
    /// The instructions since the text was last taken.
    pub text: String,
    /// What belongs at the top of the function.
    pub entry: BTreeMap<String, Val>,
    /// What belongs outside any function.
    pub declarations: BTreeSet<String>,
    /// The label of the block being written.
    pub block: String,
    names: u32,
}

impl Writer {
    pub fn fresh(&mut self, ty: Ty) -> Val {
        self.names += 1;
        Val::new(ty, format!("%t{}", self.names))
    }

    pub fn fresh_label(&mut self) -> String {
        self.names += 1;
        format!("l{}", self.names)
    }

    pub fn line(&mut self, instruction: impl Display) {
        writeln!(self.text, "  {instruction}").expect("a string takes any text");
    }

    pub fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.block = label.into();
    }

    pub fn assign(&mut self, ty: Ty, instruction: impl Display) -> Val {
        let result = self.fresh(ty);
        self.line(format_args!("{} = {instruction}", result.name));
        result
    }

    pub fn binary(&mut self, op: &str, a: &Val, b: &Val) -> Val {
        self.assign(a.ty, format_args!("{op} {a}, {}", b.name))
    }

    /// `test` is `icmp` or `fcmp` with its predicate.
    pub fn compare(&mut self, test: &str, a: &Val, b: &Val) -> Val {
        self.assign(a.ty.with(Element::Int(1)), format_args!("{test} {a}, {}", b.name))
    }

    pub fn select(&mut self, test: &Val, a: &Val, b: &Val) -> Val {
        self.assign(a.ty, format_args!("select {test}, {a}, {b}"))
    }

    pub fn cast(&mut self, op: &str, value: &Val, to: Ty) -> Val {
        if value.ty == to {
            value.clone()
        } else {
            self.assign(to, format_args!("{op} {value} to {to}"))
        }
    }

    pub fn extract(&mut self, vector: &Val, lane: &Val) -> Val {
        self.assign(vector.ty.scalar(), format_args!("extractelement {vector}, {lane}"))
    }

    pub fn lane(&mut self, vector: &Val, lane: u32) -> Val {
        self.extract(vector, &Ty::I32.constant(lane.into()))
    }

    pub fn insert(&mut self, vector: &Val, value: &Val, lane: u32) -> Val {
        self.assign(vector.ty, format_args!("insertelement {vector}, {value}, i32 {lane}"))
    }

    pub fn shuffle(&mut self, a: &Val, b: &Val, lanes: impl IntoIterator<Item = u32>) -> Val {
        let lanes = Ty::I32.vector(lanes.into_iter().map(u64::from));
        self.assign(a.ty.times(lanes.ty.count()), format_args!("shufflevector {a}, {b}, {lanes}"))
    }

    pub fn splat(&mut self, value: &Val, lanes: u32) -> Val {
        let ty = value.ty.times(lanes);
        let first = self.insert(&ty.poison(), value, 0);
        self.assign(
            ty,
            format_args!("shufflevector {first}, {ty} poison, <{lanes} x i32> zeroinitializer"),
        )
    }

    /// The address `index` elements of a type past `base`; an address a lane, if the index has lanes.
    pub fn offset(&mut self, base: &Val, element: Ty, index: &Val) -> Val {
        let ty = index.ty.with(base.ty.element);
        self.assign(ty, format_args!("getelementptr {}, {base}, {index}", element.scalar()))
    }

    pub fn bytes_past(&mut self, base: &Val, bytes: u64) -> Val {
        self.offset(base, Ty::I8, &Ty::I64.constant(bytes))
    }

    pub fn load(&mut self, ty: Ty, address: &Val) -> Val {
        self.assign(ty, format_args!("load {ty}, {address}, align {}", ty.bytes()))
    }

    /// A load from memory that does not change during the launch.
    pub fn load_invariant(&mut self, ty: Ty, address: &Val) -> Val {
        self.assign(
            ty,
            format_args!("load {ty}, {address}, align {}, !invariant.load !{{}}", ty.bytes()),
        )
    }

    pub fn store(&mut self, value: &Val, address: &Val) {
        self.line(format_args!("store {value}, {address}, align {}", value.ty.bytes()));
    }

    /// A store that LLVM will not turn into a masked one, which a load soon after would wait for.
    pub fn store_whole(&mut self, value: &Val, address: &Val) {
        self.line(format_args!("store volatile {value}, {address}, align {}", value.ty.bytes()));
    }

    /// The result of an instruction that is made once, at the top of the function.
    pub fn at_entry(&mut self, ty: Ty, instruction: String) -> Val {
        let fresh = self.fresh(ty);
        self.entry.entry(instruction).or_insert(fresh).clone()
    }

    /// Stack memory of this name, which every user of the name in the function shares.
    pub fn alloca(&mut self, name: &str, bytes: u32) -> Val {
        self.at_entry(Ty::PTR, format!("alloca [{bytes} x i8], align 64 ; {name}"))
    }

    fn declare(&mut self, result: &dyn Display, name: &str, args: &[&Val]) -> String {
        let params = commas(args.iter().map(|arg| arg.ty));
        self.declarations.insert(format!("declare {result} @{name}({params})"));
        format!("call {result} @{name}({})", commas(args))
    }

    /// Calls an intrinsic by its full name.
    pub fn call(&mut self, result: Ty, name: &str, args: &[&Val]) -> Val {
        let call = self.declare(&result, name, args);
        self.assign(result, call)
    }

    pub fn call_void(&mut self, name: &str, args: &[&Val]) {
        let call = self.declare(&"void", name, args);
        self.line(call);
    }

    /// Calls an intrinsic that is overloaded on its first operand's type, and gives that type.
    pub fn intrinsic(&mut self, name: &str, args: &[&Val]) -> Val {
        self.call(args[0].ty, &format!("llvm.{name}.{}", args[0].ty.suffix()), args)
    }

    /// Runs `usual` if the condition holds, as it nearly always does, and otherwise `rare`.
    /// Gives the values of whichever ran.
    pub fn either(
        &mut self,
        condition: &Val,
        usual: impl FnOnce(&mut Writer) -> Vec<Val>,
        rare: impl FnOnce(&mut Writer) -> Vec<Val>,
    ) -> Vec<Val> {
        if condition.is_all_ones() {
            return usual(self);
        }
        let [first, second, join] = [(); 3].map(|()| self.fresh_label());
        self.line(format_args!("br {condition}, label %{first}, label %{second}{LIKELY}"));
        self.start_block(&first);
        let (usual, from_usual) = (usual(self), self.block.clone());
        self.line(format_args!("br label %{join}"));
        self.start_block(&second);
        let (rare, from_rare) = (rare(self), self.block.clone());
        self.line(format_args!("br label %{join}"));
        self.start_block(&join);
        let merge = |(a, b): (Val, Val)| {
            self.assign(
                a.ty,
                format_args!(
                    "phi {} [{}, %{from_usual}], [{}, %{from_rare}]",
                    a.ty, a.name, b.name
                ),
            )
        };
        usual.into_iter().zip(rare).map(merge).collect()
    }

    /// Repeats `step`, which takes a value and gives the next one and whether to go on with it.
    pub fn repeat(&mut self, first: &Val, step: impl FnOnce(&mut Writer, &Val) -> (Val, Val)) {
        let [head, latch, done] = [(); 3].map(|()| self.fresh_label());
        let (entry, next) = (self.block.clone(), self.fresh(first.ty));
        self.line(format_args!("br label %{head}"));
        self.start_block(&head);
        let incoming = format!("[{}, %{entry}], [{}, %{latch}]", first.name, next.name);
        let current = self.assign(first.ty, format_args!("phi {} {incoming}", first.ty));
        let (value, again) = step(self, &current);
        self.line(format_args!("br label %{latch}"));
        self.start_block(&latch);
        self.line(format_args!("{} = bitcast {value} to {}", next.name, next.ty));
        self.line(format_args!("br {again}, label %{head}, label %{done}"));
        self.start_block(&done);
    }
}
