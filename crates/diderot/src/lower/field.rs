//! Images and fields, which exist only while compiling. Probing a field gives terms in which only
//! convolutions are probed.

use cranelift_entity::entity_impl;
use raddle_ir::{GlobalId, Op};
use rustc_hash::FxHashMap;

use super::derivative::derivatives;
use super::probe::{Convolution, Sample};
use super::tensor::transpose;
use super::terms::{Kind, Term};
use super::{Binding, Lowerer, Mode};
use crate::facts::Facts;
use crate::kernel::Kernel;
use crate::tensor::TensorOp;
use crate::tree::{Border, Expr, Operation, VarId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldId(u32);
entity_impl!(FieldId);

#[derive(Clone)]
pub struct Image {
    pub samples: GlobalId,
    /// Where the uniform block has its sizes.
    pub shape: GlobalId,
    pub components: usize,
    /// The first axis is the fastest.
    pub sizes: Vec<Term>,
    pub origin: Vec<Term>,
    /// The matrix that takes a step in space to a step among the samples.
    pub to_index: Vec<Term>,
    pub border: Border,
    /// The value of [`Border::Constant`].
    pub outside: Vec<Term>,
}

#[derive(Clone)]
pub enum Field<'a> {
    Constant(Vec<Term>),
    Convolution(Image, &'static Kernel),
    Lifted(&'a TensorOp, Vec<FieldId>, Vec<&'a [u32]>),
    Derivative(FieldId),
    Composition { outer: FieldId, inner: FieldId },
    Function(VarId, &'a Expr),
}

/// The values of the fields that have been met in the course of one probe.
type Seen = FxHashMap<(FieldId, Vec<Term>), Vec<Term>>;

impl<'a> Lowerer<'a> {
    pub(super) fn kernel(&self, expr: &Expr) -> &'static Kernel {
        match (&expr.op, self.binding_of(expr)) {
            (Operation::Kernel(kernel), _) | (_, Some(Binding::Kernel(kernel))) => kernel,
            _ => unreachable!("a kernel is named or held in a variable"),
        }
    }

    pub(super) fn image(&mut self, expr: &'a Expr) -> Image {
        match (&expr.op, self.binding_of(expr)) {
            (_, Some(Binding::Image(image))) => image.clone(),
            (&Operation::Border(border), _) => {
                let image = self.image(&expr.args[0]);
                let outside = expr.args.get(1).map_or(Vec::new(), |value| self.data(value));
                Image { border, outside, ..image }
            }
            _ => unreachable!("an image is an input, with some border"),
        }
    }

    /// A field, or a tensor as the field that has its value everywhere.
    pub(super) fn field(&mut self, expr: &'a Expr) -> FieldId {
        if let Some(Binding::Field(field)) = self.binding_of(expr) {
            return *field;
        }
        let field = match (&expr.op, &expr.args[..]) {
            _ if !expr.ty.is_static() => Field::Constant(self.data(expr)),
            (Operation::Convolve, [image, kernel]) => {
                Field::Convolution(self.image(image), self.kernel(kernel))
            }
            (Operation::Derivative, [field]) => Field::Derivative(self.field(field)),
            (Operation::Compose, [outer, inner]) => {
                Field::Composition { outer: self.field(outer), inner: self.field(inner) }
            }
            (Operation::FieldFunction(position), [body]) => Field::Function(*position, body),
            (Operation::Tensor(op), args) => {
                let shapes = args.iter().flat_map(|arg| arg.ty.shape()).collect();
                Field::Lifted(op, args.iter().map(|arg| self.field(arg)).collect(), shapes)
            }
            _ => unreachable!("nothing else makes a field"),
        };
        self.fields.push((field, expr.ty.numbers()))
    }

    pub(super) fn probe(&mut self, field: &'a Expr, position: &'a Expr) -> Vec<Term> {
        let (field, position) = (self.field(field), self.data(position));
        self.value_at(field, &position, &mut Seen::default())
    }

    /// Whether a probe would stay inside every image that it reads.
    pub(super) fn inside(&mut self, field: &'a Expr, position: &'a Expr) -> Term {
        let (field, position) = (self.field(field), self.data(position));
        let everywhere = self.f.terms.bool(true);
        let outer = self.domain.replace(everywhere);
        self.value_at(field, &position, &mut Seen::default());
        std::mem::replace(&mut self.domain, outer).unwrap_or(everywhere)
    }

    fn value_at(&mut self, id: FieldId, position: &[Term], seen: &mut Seen) -> Vec<Term> {
        let key = (id, position.to_vec());
        if let Some(value) = seen.get(&key) {
            return value.clone();
        }
        let (field, numbers) = self.fields[id].clone();
        let value = self.deeper(|l| match field {
            Field::Constant(value) => value,
            Field::Convolution(image, kernel) => l.convolution_at(&image, kernel, position),
            Field::Lifted(op, operands, shapes) => {
                let args: Vec<_> =
                    operands.iter().map(|&id| l.value_at(id, position, seen)).collect();
                l.f.terms.tensor(op, &args, &shapes)
            }
            Field::Derivative(of) => l.derivative_at(of, position, seen),
            Field::Composition { outer, inner } => {
                let between = l.value_at(inner, position, seen);
                l.value_at(outer, &between, seen)
            }
            Field::Function(variable, body) => l.function_at(variable, body, position),
        });
        let value = value.unwrap_or_else(|| vec![self.f.terms.real(0.0); numbers]);
        seen.insert(key, value.clone());
        value
    }

    fn derivative_at(&mut self, field: FieldId, position: &[Term], seen: &mut Seen) -> Vec<Term> {
        let variables: Vec<_> = position.iter().map(|&part| self.f.terms.variable(part)).collect();
        let value = self.value_at(field, &variables, seen);
        let along = |&variable: &Term| match self.f.terms.is_overgrown() {
            true => value.clone(),
            false => derivatives(&mut self.f.terms, &value, variable),
        };
        let mut parts =
            transpose(&variables.iter().flat_map(along).collect::<Vec<_>>(), value.len());
        // With the position back in their place, probes here are the same terms as any others.
        let mut known = variables.into_iter().zip(position.iter().copied()).collect();
        for term in parts.iter_mut().chain(&mut self.domain) {
            *term = self.f.terms.substitute(*term, &mut known);
        }
        parts
    }

    fn function_at(&mut self, variable: VarId, body: &'a Expr, position: &[Term]) -> Vec<Term> {
        self.bind(variable, Binding::Data(position.to_vec()));
        if Facts::of_exprs(self.tree, [body]).is_differentiable() {
            return self.in_mode(Mode::Unfold, |l| l.data(body));
        }
        // What it probes inside its loops cannot be part of a domain.
        let domain = self.domain.take();
        let value = self.data(body);
        self.domain = domain;
        value
    }

    fn convolution_at(
        &mut self,
        image: &Image,
        kernel: &'static Kernel,
        position: &[Term],
    ) -> Vec<Term> {
        let terms = &mut self.f.terms;
        let offset =
            terms.tensor(&TensorOp::Subtract, &[position.to_vec(), image.origin.clone()], &[&[]]);
        let indices = terms.contract(&image.to_index, &offset, offset.len());
        let support = f64::from(kernel.support());
        let (first, support) = (terms.real(support - 1.0), terms.real(support));
        let mut is_inside = terms.bool(true);
        for (&index, &size) in indices.iter().zip(&image.sizes) {
            let size = terms.op(Op::SToF, &[size]);
            let end = terms.sub(size, support);
            let tests = [terms.op(Op::FLe, &[first, index]), terms.op(Op::FLt, &[index, end])];
            is_inside = tests.into_iter().fold(is_inside, |all, test| terms.and(all, test));
        }
        self.domain = self.domain.map(|domain| terms.and(domain, is_inside));
        let Image { samples, shape, components, border, .. } = *image;
        let convolution =
            Convolution { samples, shape, dimension: indices.len(), components, border, kernel };
        let probe = terms.apply(
            Kind::Probe(convolution),
            &[&[is_inside], &indices[..], &image.outside].concat(),
        );
        let sample = |component| Kind::Sample(Sample { component, orders: [0; 3] });
        (0..components).map(|component| terms.apply(sample(component), &[probe])).collect()
    }
}
