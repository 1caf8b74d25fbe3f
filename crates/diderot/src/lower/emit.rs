//! Makes instructions of terms, each once for as long as its result is in scope.

use raddle_ir::{Builder, Diagnostic, Op, Scalar, Type, Value, Values, eval};

use super::probe::{Convolution, Site};
use super::terms::{Kind, Node, Term};
use super::{Lowerer, Mode};
use crate::tensor::Math;

impl Lowerer<'_> {
    /// The term that stands for a value.
    pub(super) fn term(&mut self, value: Value) -> Term {
        let scalar = self.scalar(value);
        let kind = match (self.as_bits(value), scalar) {
            (Some(bits), Scalar::F32) => {
                Kind::Constant(f64::from(f32::from_bits(bits as u32)).to_bits())
            }
            (Some(bits), _) => Kind::Constant(bits),
            (None, _) => Kind::Value(value),
        };
        self.f.terms.node(kind, &[], scalar)
    }

    pub(super) fn terms(&mut self, values: &[Value]) -> Vec<Term> {
        values.iter().map(|&value| self.term(value)).collect()
    }

    pub(super) fn force(&mut self, term: Term) -> Value {
        self.parts(term)[0]
    }

    pub(super) fn force_all(&mut self, terms: &[Term]) -> Values {
        terms.iter().map(|&term| self.force(term)).collect()
    }

    /// Works out some terms here, rather than wherever they are next used.
    pub(super) fn settle(&mut self, terms: &[Term]) -> Vec<Term> {
        let values = self.force_all(terms);
        self.terms(&values)
    }

    /// Notes that a `bool` has a value, for the rest of the open region.
    pub(super) fn assume(&mut self, test: Term, holds: bool) {
        let Node { kind, args, .. } = self.f.terms[test].clone();
        match (kind, holds) {
            (Kind::Op(Op::And), true) | (Kind::Op(Op::Or), false) => {
                args.into_iter().for_each(|arg| self.assume(arg, holds));
            }
            (Kind::Op(Op::Xor), _) => self.assume(args[0], !holds),
            _ => {}
        }
        let value = self.bool(holds);
        self.remember(test, [value][..].into());
    }

    fn parts(&mut self, term: Term) -> Values {
        if let Some((parts, scope)) = &self.f.emitted[term]
            && self.f.scopes.is_open(*scope)
        {
            return parts.clone();
        }
        let Node { kind, args, scalar } = self.f.terms[term].clone();
        let part = match kind {
            _ if self.is_stopped() => self.zero(scalar.into()),
            Kind::Constant(bits) if scalar.is_float() => self.float(scalar, f64::from_bits(bits)),
            Kind::Constant(bits) => self.bits(scalar, bits),
            Kind::Value(value) => value,
            Kind::Variable(_) => self.force(args[0]),
            Kind::Op(op) => {
                let args = self.force_all(&args);
                let folded =
                    (self.mode == Mode::Fold).then(|| self.evaluate(op, &args, &scalar.into()));
                folded.flatten().unwrap_or_else(|| self.typed(op, &args, scalar.into()))
            }
            Kind::Math(function) => self.math(function, &args),
            Kind::Part(index) => self.part(args[0], index as usize),
            Kind::Sample(sample) => {
                let Kind::Probe(convolution) = self.f.terms[args[0]].kind else {
                    unreachable!("a sample is of a probe")
                };
                let value =
                    self.part(args[0], convolution.parts().partition_point(|part| *part < sample));
                if let Some((Op::Call(function), _)) = self.expression(value) {
                    self.sites.entry(function).and_modify(|site| site.wanted.extend([sample]));
                }
                value
            }
            Kind::Eigensystem(_) | Kind::Probe(_) => {
                let args = self.force_all(&args);
                let parts = match kind {
                    Kind::Probe(convolution) => self.call_probe(convolution, &args),
                    Kind::Eigensystem(2) => self.call_library("__eigen2", &args),
                    _ => self.call_library("__eigen3", &args),
                };
                return self.remember(term, parts);
            }
        };
        self.remember(term, [part][..].into())
    }

    fn part(&mut self, whole: Term, index: usize) -> Value {
        let real = self.real.into();
        self.parts(whole).get(index).copied().unwrap_or_else(|| self.zero(real))
    }

    fn remember(&mut self, term: Term, parts: Values) -> Values {
        self.f.emitted[term] = Some((parts.clone(), self.f.scopes.current()));
        parts
    }

    fn call_probe(&mut self, convolution: Convolution, args: &[Value]) -> Values {
        let results = vec![self.real.into(); convolution.parts().len()];
        let declaration = Builder::new("probe", &self.types(&args[1..]), &results);
        let (function, is_inside) =
            (self.module.functions.push(declaration.finish()), self.as_bits(args[0]) == Some(1));
        self.sites.insert(
            function,
            Site { function, convolution, is_inside, wanted: Default::default() },
        );
        self.emit(Op::Call(function), &args[1..], &results)
    }

    fn math(&mut self, function: Math, args: &[Term]) -> Value {
        let (args, real) = (self.force_all(args), self.real);
        let numbers = args.iter().map(|&arg| Some(eval::float_value(real, self.as_bits(arg)?)));
        let numbers = numbers.collect::<Option<Vec<_>>>().filter(|_| self.mode == Mode::Fold);
        match numbers.map(|numbers| function.evaluate(&numbers)) {
            Some(number) => self.float(real, number),
            None => self
                .call_library(function.library_name(), &args)
                .first()
                .map_or(args[0], |&result| result),
        }
    }

    /// The leaves of what a library function gives, or none if it cannot be had.
    fn call_library(&mut self, name: &str, args: &[Value]) -> Values {
        let id = match self.library.function(&mut self.module, name, self.real) {
            Ok(id) => id,
            Err(error) => {
                self.stop(Diagnostic { span: self.span, ..error });
                return Values::new();
            }
        };
        let results: Vec<Type> = self.module.functions[id].results.clone();
        let results = self.emit(Op::Call(id), args, &results);
        results.into_iter().flat_map(|result| self.take_apart(result)).collect()
    }
}
