//! Loads, stores and atomics in global memory. They are inline PTX, since LLVM cannot predicate them.

use super::thread::{Thread, kind_of};
use crate::emit::code::{Kind, Order, Scalar};
use crate::{analysis::Masking, hardware::target::Feature};
use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    ir::prelude::*,
    layout::{Layout, LinearMap},
    tile_gpu::{Access, ops},
};

/// The registers of each vector that spans the index bits `vector`, in memory order.
pub fn vectors(layout: &Layout, vector: &[u32]) -> Vec<Vec<usize>> {
    let (to_register, within) = (layout.to_register(), LinearMap::new(vector.to_vec()));
    let firsts = LinearMap::onto(layout.register_mask() & !within.support()).then(&to_register).outputs();
    let within = within.then(&to_register).outputs();
    firsts.into_iter().map(|first| within.iter().map(|member| (first | member) as usize).collect()).collect()
}

/// One instruction's worth of an access.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request<'c> {
    pub address: Scalar<'c>,
    pub is_active: Scalar<'c>,
    /// What a store writes, or what an inactive load gives.
    pub elements: Vec<Scalar<'c>>,
}

impl<'c> Thread<'_, 'c> {
    /// For a register, whether all of `masks` are true there.
    pub fn conjunction(&self, masks: Vec<Value<'c>>) -> impl Fn(usize) -> Scalar<'c> {
        // Masks with few distinct values go first, so that more of the partial results are shared.
        let masks = masks
            .into_iter()
            .map(|mask| self.get(mask))
            .sorted_by_cached_key(|mask| mask.iter().unique().count())
            .collect_vec();
        move |register| self.code.all(masks.iter().map(|mask| mask[register]))
    }

    /// Runs `transfer` on whole vectors, or on single elements in a thread where a mask ends inside one.
    /// It gives elements for each request, or none; those come back by register.
    pub fn access(
        &self,
        op: OpRef<'c>,
        data: Value<'c>,
        transfer: impl Fn(&Request<'c>) -> Vec<Scalar<'c>>,
    ) -> Vec<Scalar<'c>> {
        let access = Access::of(op).expect("the op is an access");
        let (code, kind, layout) = (&self.code, kind_of(data), self.block.layout(data));
        let (pointers, data, reach) = (self.get(access.pointer), self.get(data), self.patterns.reach(&access));
        let (vector, masking) =
            (reach.vector(&layout), |mask: &Value| self.patterns.masking(*mask, reach.vector(&layout)));
        let (uniform, varying): (Vec<_>, Vec<_>) =
            access.masks.iter().partition(|mask| masking(mask) == Masking::Uniform);
        let is_prefix = varying.iter().all(|mask| masking(mask) == Masking::Prefix);
        let (uniform, varying) = (self.conjunction(uniform), self.conjunction(varying));
        let may_run = if access.is_weak && !access.writes { Scalar::TRUE } else { self.is_owner(&layout) };
        let groups = vectors(&layout, vector);

        let ends = |registers: &[usize]| match is_prefix {
            true => (varying(registers[0]), varying(registers[registers.len() - 1])),
            false => {
                (code.any(registers.iter().map(|&at| varying(at))), code.all(registers.iter().map(|&at| varying(at))))
            }
        };
        let is_split =
            code.any(groups.iter().map(|registers| ends(registers)).map(|(any, all)| code.and(any, code.not(all))));
        let run = |width: usize| {
            let mut done = FxHashMap::default();
            let mut whole_vector = |registers: &Vec<usize>| {
                let pieces = registers.chunks(width).zip((0..).step_by(width)).flat_map(|(piece, first): (_, u64)| {
                    let request = Request {
                        address: pointers[registers[0]].plus(first * u64::from(kind.bytes())),
                        is_active: code.all([may_run, uniform(registers[0]), ends(piece).1]),
                        elements: piece.iter().map(|&register| data[register]).collect(),
                    };
                    if access.is_weak {
                        done.entry(request).or_insert_with_key(&transfer).clone()
                    } else {
                        transfer(&request)
                    }
                });
                // Packed, a vector's elements need not be taken apart where the two ways meet.
                Some(pieces.collect_vec()).filter(|elements| !elements.is_empty()).map(|elements| code.pack(&elements))
            };
            groups.iter().filter_map(&mut whole_vector).flatten().collect_vec()
        };
        let words = code.either(is_split, || code.in_place(|| run(1)), || run(1 << vector.len()));
        let elements = code.unpack(&words, kind);
        groups
            .into_iter()
            .flatten()
            .zip(elements)
            .sorted_by_key(|(register, _)| *register)
            .map(|(_, element)| element)
            .collect()
    }

    pub fn load(&self, op: ops::Load<'c>) {
        let loaded = self.access(op.operation(), op.fallback(), |request| {
            let words = self.code.pack(&request.elements);
            let opcode = format!("ld{}.global{}", suffix(op.semantics()), word_suffix(&words));
            self.code.unpack(&self.predicated(&opcode, request, &words, &[]), kind_of(op.result()))
        });
        self.set(op.result(), loaded);
    }

    pub fn store(&self, op: ops::Store<'c>) {
        self.access(op.operation(), op.value(), |request| {
            let words = self.code.pack(&request.elements);
            self.predicated(
                &format!("st{}.global{}", suffix(op.semantics()), word_suffix(&words)),
                request,
                &[],
                &[words],
            )
        });
    }

    pub fn atomic(&self, op: ops::Atomic<'c>) {
        let (code, kind, layout) = (&self.code, kind_of(op.value()), self.block.layout(op.value()));
        let (pointers, values, fallbacks) = (self.get(op.pointer()), self.get(op.value()), self.get(op.fallback()));
        let (masks, bits) = (self.conjunction(op.masks()), kind.bits());
        let update = match op.update() {
            "addf" if bits == 16 => format!("add.noftz.{kind}"),
            "addf" => format!("add.{kind}"),
            "add" => format!("add.u{bits}"),
            "max" | "min" => format!("{}.s{bits}", op.update()),
            "umax" | "umin" => format!("{}.u{bits}", &op.update()[1..]),
            "xchg" => format!("exch.b{bits}"),
            bitwise => format!("{bitwise}.b{bits}"),
        };
        let gives_nothing =
            !op.result().is_used() && !op.semantics().starts_with("acq") && !matches!(op.update(), "cas" | "xchg");
        let old = (0..pointers.len()).map(|register| {
            let request = Request {
                address: pointers[register],
                is_active: code.and(self.is_owner(&layout), masks(register)),
                elements: vec![],
            };
            let (value, fallback) = (values[register], fallbacks[register]);
            if kind == Kind::BF16 && !self.kernel.target.has(Feature::HopperBasics) {
                return code.either(
                    request.is_active,
                    || self.add_by_swapping(request.address, value, op.semantics()),
                    || vec![fallback],
                )[0];
            }
            let compared = (op.update() == "cas").then_some(fallback);
            let inputs = chain(compared, [value]).map(|input| vec![code.bits(input)]).collect_vec();
            let (name, outputs) = if gives_nothing { ("red", vec![]) } else { ("atom", vec![code.bits(fallback)]) };
            let old =
                self.predicated(&format!("{name}.{}.global.{update}", op.semantics()), &request, &outputs, &inputs);
            old.first().map_or(fallback, |&old| code.bitcast(old, kind))
        });
        self.set(op.result(), old);
    }

    fn add_by_swapping(&self, address: Scalar<'c>, value: Scalar<'c>, semantics: &str) -> Vec<Scalar<'c>> {
        let (code, scope) = (&self.code, semantics.rsplit('.').next().unwrap_or_default());
        let (request, unset) =
            (Request { address, is_active: Scalar::TRUE, elements: vec![] }, [Scalar::constant(Kind::I16, 0)]);
        let guess = self.predicated(&format!("ld.relaxed.{scope}.global.b16"), &request, &unset, &[]);
        let (top, done) = (code.label([Kind::I16]), code.label([Kind::I16]));
        code.looping(&top, &guess, false, || {
            let expected = top.parameters[0];
            let sum = code.bits(code.binary("llvm.fadd", code.bitcast(expected, value.kind), value));
            let found = self.predicated(
                &format!("atom.{semantics}.global.cas.b16"),
                &request,
                &unset,
                &[vec![expected], vec![sum]],
            );
            code.fork(code.compare(Order::Equal, found[0], expected), (&done, &found), (&top, &found));
        });
        code.enter(&done);
        vec![code.bitcast(done.parameters[0], value.kind)]
    }

    /// `@active opcode outputs, [address], inputs`. Where it is inactive, the outputs keep the values given.
    pub fn predicated(
        &self,
        opcode: &str,
        request: &Request<'c>,
        outputs: &[Scalar<'c>],
        inputs: &[Vec<Scalar<'c>>],
    ) -> Vec<Scalar<'c>> {
        if request.is_active == Scalar::FALSE {
            return outputs.to_vec();
        }
        let ptx = self.code.assembly_for(outputs.first().map_or(Kind::I32, |output| output.kind), outputs.len());
        let written = (!outputs.is_empty()).then(|| ptx.outputs());
        let read = inputs.iter().map(|words| ptx.inputs(words));
        let operands = chain!(written, [ptx.address(request.address)], read).join(", ");
        if request.is_active != Scalar::TRUE {
            ptx.update(outputs);
        }
        ptx.run(&format!("{}{opcode} {operands};", ptx.guard(request.is_active)))
    }
}

fn suffix(part: Option<&str>) -> String {
    part.map(|part| format!(".{part}")).unwrap_or_default()
}

fn word_suffix(words: &[Scalar]) -> String {
    let vector = (words.len() > 1).then(|| format!("v{}", words.len()));
    format!("{}.b{}", suffix(vector.as_deref()), words[0].kind.bits())
}
