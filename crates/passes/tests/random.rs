//! The simplifier's rules and ranges, and the unroller, on random code and awkward values.

mod common;

use fastrand::Rng;
use raddle_ir::{
    Access, Builder, Builtin, DeviceKind, Global, Module, Op, Scalar, Space, Span, Stage, Storage,
    Type, Value, Values, eval,
};
use raddle_passes::{Target, run_alone};

const THREADS: u32 = 64;
const INPUTS: u32 = 2;
const OUTPUTS: u32 = 96;
const SCALARS: [Scalar; 6] =
    [Scalar::I8, Scalar::I32, Scalar::I64, Scalar::F16, Scalar::F32, Scalar::F64];

const OPS: &str = "add add add sub sub mul sdiv udiv srem urem smin smax umin umax shl shl lshr lshr \
    ashr and and or xor xor popcount eq ne slt sle ult ult ule select select zext sext narrow stof utof \
    ftos fconvert fadd fsub fmul fdiv fmin fmax muladd fneg fneg fabs floor round feq fne flt";

fn awkward(rng: &mut Rng, scalar: Scalar) -> u64 {
    let floats = [0.0, 1.0, 0.5, 3.0, 1e-7, 32768.0, 2f64.powi(127), f64::INFINITY, f64::NAN];
    let near = |rng: &mut Rng, bits: u64| bits.wrapping_add_signed(rng.i64(-1..=1));
    let power = 1 << rng.u32(..scalar.bits());
    let bits = match rng.u8(..8) {
        0 => rng.u64(..),
        _ if scalar.is_float() => {
            let sign = if rng.bool() { 1.0 } else { -1.0 };
            eval::float_bits(scalar, sign * floats[rng.usize(..floats.len())])
        }
        1 => near(rng, 1 << (scalar.bits() - 1)),
        2 | 3 => near(rng, power),
        4 => near(rng, 0),
        _ => rng.i64(-4..12) as u64,
    };
    bits & scalar.ones()
}

struct Generator {
    rng: Rng,
    b: Builder,
    values: Vec<Value>,
    outputs: u32,
    /// The output buffer, and where this thread's part starts.
    place: [Value; 2],
}

impl Generator {
    /// Recent values are likelier, so that operations form chains for rules to match.
    fn pick(&mut self, ty: Option<&Type>) -> Value {
        let fits = |&value: &Value| ty.is_none_or(|ty| self.b.ty(value) == ty);
        let recent = self.values.iter().copied().rev().filter(fits).take(4);
        match (self.rng.choice(recent.collect::<Vec<_>>()), ty.and_then(Type::scalar)) {
            (Some(value), scalar) if scalar.is_none() || self.rng.bool() => value,
            (_, scalar) => {
                let scalar = scalar.expect("there are values to pick from");
                self.b.bits(scalar, awkward(&mut self.rng, scalar))
            }
        }
    }

    fn operation(&mut self) -> Option<()> {
        let op = Op::from_text(self.rng.choice(OPS.split_whitespace().collect::<Vec<_>>())?)?;
        let first = self.pick(None);
        let (ty, other) = (self.b.ty(first).clone(), self.rng.choice(SCALARS)?.into());
        let mut args = [first, self.pick(Some(&ty)), self.pick(Some(&ty))];
        match op {
            Op::Select => args[0] = self.pick(Some(&Type::BOOL)),
            _ if self.rng.u8(..4) == 0 => args.swap(0, 1),
            _ => {}
        }
        let shapes = [(1, &ty), (1, &other), (2, &ty), (2, &Type::BOOL), (3, &ty)];
        let (count, result) = shapes.into_iter().find(|&(count, result)| {
            op.accepts(
                &args[..count].iter().map(|&arg| self.b.ty(arg)).collect::<Vec<_>>(),
                &[result],
            )
        })?;
        let value = self.b.append(op, &args[..count], &[], std::slice::from_ref(result))[0];
        self.values.push(value);
        Some(())
    }

    /// Writes a value out, with every NaN as the same number.
    fn output(&mut self, mut value: Value) {
        let b = &mut self.b;
        if b.scalar(value).is_float() {
            let (is_nan, mark) = (b.op(Op::FNe, &[value, value]), b.float(b.scalar(value), 77.0));
            value = b.op(Op::Select, &[is_nan, mark, value]);
            value = b.typed(Op::Bitcast, &[value], b.scalar(value).as_int().into());
        }
        self.outputs += 1;
        let index = b.op_with(Op::Add, self.place[1], (self.outputs % OUTPUTS).into());
        let operands = [self.place[0], index, b.bool(true), b.resize(value, Scalar::I64)];
        b.effect(Op::Write(Access::Plain), &operands);
    }

    fn code(&mut self, depth: u32, length: u32) {
        for _ in 0..length {
            match self.rng.u8(..12) {
                0 if depth > 0 => self.branch(depth - 1),
                1 if depth > 0 => self.counted_loop(depth - 1),
                _ => while self.operation().is_none() {},
            }
            if length > 3 && self.rng.bool() {
                self.output(self.values[self.values.len() - 1]);
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        let (test, ty) = (self.pick(Some(&Type::BOOL)), self.pick(None));
        let (ty, label, scope) = (self.b.ty(ty).clone(), self.b.label(), self.values.len());
        let arms = [(); 2].map(|()| {
            self.b.open(&[]);
            let length = self.rng.u32(..7);
            self.code(depth, length);
            let result = self.pick(Some(&ty));
            self.b.effect(Op::Break(label), &[result]);
            self.values.truncate(scope);
            self.b.close()
        });
        self.values.extend(self.b.enclose(Op::If(label), &[test], &arms, &[ty]));
    }

    /// A loop with a random counter and test, and a second counter that makes sure it ends.
    fn counted_loop(&mut self, depth: u32) {
        let ty = Type::from(self.rng.choice([Scalar::I8, Scalar::I32]).expect("there are two"));
        let (start, bound) = (self.pick(Some(&ty)), self.pick(Some(&ty)));
        let (label, scope) = (self.b.label(), self.values.len());
        let params = self.b.open(&[ty.clone(), Type::I32]);
        let mut sides = [params[0], bound];
        self.rng.shuffle(&mut sides);
        let comparison = [Op::ULt, Op::ULe, Op::SLt, Op::SLe][self.rng.usize(..4)];
        for is_done in [self.b.op(comparison, &sides), self.b.op_with(Op::Eq, params[1], 5)] {
            self.b.when(is_done, |b| b.effect(Op::Break(label), &params[..1]));
        }
        self.values.push(params[0]);
        self.code(depth, 4);
        let step = if self.rng.u8(..4) == 0 { Op::LShr } else { Op::Add };
        let amount = awkward(&mut self.rng, self.b.scalar(start));
        let next = [self.b.op_with(step, params[0], amount), self.b.op_with(Op::Add, params[1], 1)];
        self.b.effect(Op::Continue(label), &next);
        self.values.truncate(scope);
        let (body, zero) = (self.b.close(), self.b.i32(0));
        self.values.extend(self.b.enclose(Op::Loop(label), &[start, zero], &[body], &[ty]));
    }
}

fn random_module(mut rng: Rng, scalar: Scalar) -> Module {
    let (mut module, mut b) = (Module::new(Stage::Low), Builder::new("main", &[], &[]));
    let [input, output] = [0, 1].map(|slot| {
        let storage = Storage::Buffer { slot, writable: slot == 1 };
        let global = module.globals.push(Global { name: "b".into(), storage, span: Span::NONE });
        b.global(global, Space::Device)
    });
    let thread = b.op(Op::Thread(Builtin::LocalX), &[]);
    let operands = [input, b.op_with(Op::Mul, thread, INPUTS.into()), b.bool(true)];
    let inputs: Values =
        b.emit(Op::Read(Access::Plain), &operands, &vec![scalar.into(); INPUTS as usize]);
    let place = [output, b.op_with(Op::Mul, thread, OUTPUTS.into())];
    let values = [thread].into_iter().chain(inputs).collect();
    let mut generator = Generator { rng: rng.fork(), b, values, outputs: 0, place };
    generator.code(2, 24);
    generator.b.effect(Op::Return, &[]);
    module.functions.push(generator.b.finish());
    (module.kernel.group_size, module.log_slot) = ([THREADS, 1, 1], 2);
    module
}

#[test]
fn optimised_code_computes_the_same_bits() {
    let seeds = std::env::var("RADDLE_SEEDS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let scalar = SCALARS[rng.usize(..SCALARS.len())];
        let bytes =
            |_| awkward(&mut rng, scalar).to_le_bytes().into_iter().take(scalar.size() as usize);
        let input = (0..THREADS * INPUTS).flat_map(bytes).collect();
        let buffers = [input, vec![0; (8 * THREADS * OUTPUTS) as usize]];
        let before = random_module(rng, scalar);
        let mut after = before.clone();
        for pass in ["tidy", "unroll", "hoist", "halves", "tidy"] {
            run_alone(pass, &mut after, &Target::new(DeviceKind::Cpu)).unwrap().unwrap();
        }
        let [wanted, got] = [&before, &after].map(|module| common::execute(module, &[], &buffers));
        let wrong = wanted[1].iter().zip(&got[1]).position(|(a, b)| a != b);
        let place = wrong.map(|byte| (byte as u32 / 8 / OUTPUTS, byte as u32 / 8 % OUTPUTS));
        assert_eq!(place, None, "(thread, output) differs for seed {seed}:\n{before}\n{after}");
    }
}
