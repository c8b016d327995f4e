//! Finds, from a kernel's body, which parameters are the extents and strides of the pointer before them.
//!
//! A view of the pointer shows it directly. Failing that, cuTile Python's habits show it: it assumes `bounded<0, ?>` of
//! each extent and stride that it reads and of no scalar, and leaves the parameter unread where it holds a constant.

use crate::entry::Parameter;
use tilec_dialect::{
    cuda_tile::{ComparisonPredicate, DYNAMIC, Number, Op, Signedness, attributes, ops, types},
    ir::prelude::*,
};

#[derive(Clone)]
pub struct Layout {
    /// For each extent, then each stride, the value that the kernel holds in place of the parameter.
    pub constants: Vec<Option<i64>>,
    /// For each stride, whether the kernel may hold a constant that is not known.
    pub dense: Vec<bool>,
}

impl Layout {
    pub fn rank(&self) -> usize {
        self.dense.len()
    }
}

/// Whether `parameters` start with a pointer and the integers for a tensor of this rank.
pub fn has_room(parameters: &[Parameter], rank: usize) -> bool {
    let is_index = |parameter: &Parameter| matches!(parameter, Parameter::Scalar(Number::I32 | Number::I64, _));
    matches!(parameters, [Parameter::Pointer(..), ..])
        && parameters.get(1..=2 * rank).is_some_and(|integers| integers.iter().all(is_index))
}

/// The layout of the pointer at `index`, or `None` if it stands alone.
pub fn infer(values: &[Value], parameters: &[Parameter], index: usize) -> Option<Layout> {
    // A tensor of half-bytes counts pairs of them, and the kernel does not.
    if matches!(parameters[index], Parameter::Pointer(Number::I4 | Number::F4E2M1FN, _)) {
        return None;
    }
    let (group, accesses) = (&values[index..], accesses(values[index]));
    let fitting =
        || accesses.iter().filter(|access| has_room(&parameters[index..], access.rank()) && access.fits(group));
    if let Some(view) = fitting().find(|access| access.is_view && access.is_whole) {
        return Some(of_rank(group, view.rank()));
    }
    let members = members(group);
    let holds_all =
        |rank: usize| members.get(2 * rank..).is_some_and(|rest| !rest.iter().any(|&member| is_read(member)));
    let by_habit = (!accesses.iter().any(|access| access.is_view)).then_some(members.len() / 2);
    let rank = fitting().map(Access::rank).chain(by_habit).find(|&rank| rank > 0 && holds_all(rank))?;
    (has_room(&parameters[index..], rank) && may_be_cutile(values, parameters)).then(|| of_rank(group, rank))
}

/// `group` starts with the pointer.
pub fn of_rank(group: &[Value], rank: usize) -> Layout {
    let mut accesses = accesses(group[0]);
    accesses.retain(|access| access.rank() == rank && access.fits(group));
    let constant = |index: usize| {
        accesses.iter().find_map(|access| match access.sources[index] {
            Source::Constant(constant) => Some(constant),
            _ => None,
        })
    };
    let is_unknown = |axis| is_read(group[0]) && accesses.is_empty() && !is_read(group[1 + rank + axis]);
    Layout { constants: (0..2 * rank).map(constant).collect(), dense: (0..rank).map(is_unknown).collect() }
}

/// cuTile Python indexes no pointer that lacks extents, but for the table that stands for a list of arrays.
fn may_be_cutile(values: &[Value], parameters: &[Parameter]) -> bool {
    let is_indexed = |value| aliases(value).iter().any(|&(_, is_whole)| !is_whole);
    parameters.iter().enumerate().all(|(index, parameter)| match parameter {
        Parameter::Pointer(number, _) if *number != Number::I64 => {
            members(&values[index..]).len() >= 2 || !is_indexed(values[index])
        }
        _ => true,
    })
}

/// The parameters after a pointer that cuTile Python could have made for its extents and strides.
fn members<'a, 'c>(group: &'a [Value<'c>]) -> &'a [Value<'c>] {
    let is_member =
        |&&value: &&Value<'c>| value.r#type() == group[1].r#type() && (!is_read(value) || is_bounded(value));
    &group[1..][..group[1..].iter().take_while(is_member).count()]
}

/// The users of a parameter, and of what `assume` ops make of it.
fn users(parameter: Value<'_>) -> Vec<OpRef<'_>> {
    let (mut found, mut waiting) = (Vec::new(), vec![parameter]);
    while let Some(value) = waiting.pop() {
        for (user, _) in value.uses() {
            waiting.extend(ops::Assume::of(user).map(ops::Assume::result));
            found.push(user);
        }
    }
    found
}

fn is_read(parameter: Value) -> bool {
    users(parameter).into_iter().any(|user| ops::Assume::of(user).is_none())
}

fn is_bounded(parameter: Value) -> bool {
    let bounds = |user| attributes::Bounded::of(ops::Assume::of(user)?.predicate());
    users(parameter).into_iter().filter_map(bounds).any(|bounds| (bounds.lb(), bounds.ub()) == (Some(0), None))
}

/// A view of a pointer, or a gather through it.
struct Access<'c> {
    /// Each extent, then each stride.
    sources: Vec<Source<'c>>,
    is_view: bool,
    /// As opposed to a slice, which starts at an offset and has extents of its own.
    is_whole: bool,
}

#[derive(Clone, Copy)]
enum Source<'c> {
    Constant(i64),
    Value(Value<'c>),
    Unknown,
}

impl<'c> Access<'c> {
    fn new(mut extents: Vec<Source<'c>>, strides: Vec<Source<'c>>, is_view: bool, is_whole: bool) -> Self {
        if !is_whole {
            extents.fill(Source::Unknown);
        }
        Self { sources: [extents, strides].concat(), is_view, is_whole }
    }

    fn rank(&self) -> usize {
        self.sources.len() / 2
    }

    fn fits(&self, group: &[Value<'c>]) -> bool {
        let agrees = |(source, &parameter): (&Source<'c>, &Value<'c>)| match *source {
            Source::Constant(_) => !is_read(parameter),
            Source::Value(value) => value == parameter,
            Source::Unknown => true,
        };
        group.len() > self.sources.len() && self.sources.iter().zip(&group[1..]).all(agrees)
    }
}

/// The pointer and those that are made from it, each with whether it still holds the same address.
fn aliases(pointer: Value<'_>) -> Vec<(Value<'_>, bool)> {
    let mut found = vec![(pointer, true)];
    let mut next = 0;
    while let Some(&(value, is_whole)) = found.get(next) {
        found.extend(value.uses().into_iter().filter_map(|(user, _)| match Op::of(user)? {
            Op::Assume(_) | Op::Reshape(_) | Op::Broadcast(_) => Some((user.output(), is_whole)),
            Op::Offset(_) => Some((user.output(), false)),
            _ => None,
        }));
        next += 1;
    }
    found
}

/// Views come first.
fn accesses(pointer: Value<'_>) -> Vec<Access<'_>> {
    let mut found = Vec::new();
    for (value, is_whole) in aliases(pointer) {
        found.extend(value.uses().into_iter().filter_map(|(user, _)| match Op::of(user)? {
            Op::MakeTensorView(op) => view(op, is_whole),
            Op::Offset(op) => gather(op.offset(), is_whole),
            _ => None,
        }));
    }
    found.sort_by_key(|access| !access.is_view);
    found
}

fn view<'c>(op: ops::MakeTensorView<'c>, is_whole: bool) -> Option<Access<'c>> {
    let tensor = types::TensorView::of(op.result().r#type())?;
    let sources = |fixed: &[i64], given: Vec<Value<'c>>| {
        let mut given = given.into_iter();
        let one =
            |&fixed: &i64| if fixed == DYNAMIC { given.next().map(source) } else { Some(Source::Constant(fixed)) };
        fixed.iter().map(one).collect::<Option<Vec<_>>>()
    };
    let (extents, strides) =
        (sources(tensor.shape(), op.dynamic_shape())?, sources(tensor.strides(), op.dynamic_strides())?);
    Some(Access::new(extents, strides, true, is_whole))
}

/// A gather's offset is `index * stride + ...` in the order of the axes, and its mask has `index < extent` for each.
fn gather(offset: Value<'_>, is_whole: bool) -> Option<Access<'_>> {
    let (mut first, mut terms) = (offset, Vec::new());
    while let Some(sum) = first.producer().and_then(ops::AddI::of) {
        terms.push(sum.rhs());
        first = sum.lhs();
    }
    let (mut extents, mut strides) = (Vec::new(), Vec::new());
    for term in [first].into_iter().chain(terms.into_iter().rev()) {
        let product = term.producer().and_then(ops::MulI::of)?;
        let comparisons = product.lhs().uses().into_iter().filter_map(|(user, _)| ops::CmpI::of(user));
        let mut bounds = comparisons.filter(|comparison| {
            (comparison.comparison_predicate(), comparison.signedness())
                == (ComparisonPredicate::LessThan, Signedness::Unsigned)
        });
        // Indices that several arrays share do not tell whose bound is whose.
        let only_bound = bounds.next().filter(|_| bounds.next().is_none() && product.lhs().uses().len() == 2);
        extents.push(only_bound.map_or(Source::Unknown, |bound| source(bound.rhs())));
        strides.push(source(product.rhs()));
    }
    Some(Access::new(extents, strides, false, is_whole))
}

fn source(mut value: Value<'_>) -> Source<'_> {
    loop {
        match value.producer().and_then(Op::of) {
            Some(op @ (Op::Assume(_) | Op::Reshape(_) | Op::Broadcast(_) | Op::ExtI(_))) => {
                value = op.operation().inputs()[0];
            }
            Some(Op::Constant(constant)) => {
                return constant.value().splat().map_or(Source::Value(value), |bits| Source::Constant(bits as i64));
            }
            _ => return Source::Value(value),
        }
    }
}
