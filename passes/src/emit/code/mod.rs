//! Builds one function. Equal computations are built once, and those that a loop does not
//! change go before the loop, so LLVM has little left to do.

mod assembly;
mod branch;
mod calls;
mod integer;
mod lanes;
mod memory;
mod value;
mod words;

pub use branch::{Label, Scope};
pub use integer::Order;
pub use value::{Kind, Scalar, Unit};

use super::symbols::Symbols;
use crate::hardware::cpu::Processor;
use melior::ir::{Identifier, attribute::DictionaryAttribute, operation::OperationBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};
use tilec_dialect::{ir::prelude::*, tile_gpu::Element};

type Attributes<'c> = Rc<[(Identifier<'c>, Attribute<'c>)]>;
/// An op's name and attributes, its operands, and its result.
type Computation<'c> = (&'static str, usize, SmallVec<[Scalar<'c>; 3]>, Kind);

/// The innermost loop around the current block, if its invariants are to be hoisted.
#[derive(Clone, Copy)]
struct Hoisting<'c> {
    /// The branch into the loop.
    entrance: OpRef<'c>,
    /// The scope of the block that it ends.
    scope: usize,
}

pub struct Code<'a, 'c> {
    pub context: &'c Context,
    pub symbols: &'a Symbols<'c>,
    pub location: Cell<Location<'c>>,
    /// How many ops have been built.
    pub length: Cell<usize>,
    entry: BlockRef<'c>,
    block: Cell<BlockRef<'c>>,
    hoisting: Cell<Option<Hoisting<'c>>>,
    blocks_in_loop: RefCell<FxHashSet<Id>>,
    /// What has been computed in the blocks that dominate the current one, outermost first, by each scope's first block.
    scopes: RefCell<Vec<(Id, FxHashMap<Computation<'c>, Value<'c>>)>>,
    constants: RefCell<FxHashMap<Scalar<'c>, Value<'c>>>,
    locals: RefCell<FxHashMap<(Kind, usize), Scalar<'c>>>,
    types: RefCell<FxHashMap<Kind, Type<'c>>>,
    attributes: RefCell<FxHashMap<String, (usize, Attributes<'c>)>>,
    /// For an element that came out of a word, that word and its place there.
    origins: RefCell<FxHashMap<Scalar<'c>, (Scalar<'c>, usize)>>,
    removable: RefCell<Vec<OpRef<'c>>>,
}

impl<'a, 'c> Code<'a, 'c> {
    /// Starts the body of `function`.
    pub fn in_function(symbols: &'a Symbols<'c>, function: OpRef<'c>) -> Self {
        let (entry, location) = (calls::entry_block(function), function.location());
        Self {
            context: symbols.context,
            symbols,
            location: Cell::new(location),
            length: Cell::new(0),
            entry,
            block: Cell::new(entry),
            hoisting: Cell::new(None),
            blocks_in_loop: Default::default(),
            scopes: RefCell::new(vec![(entry.id(), FxHashMap::default())]),
            constants: Default::default(),
            locals: Default::default(),
            types: Default::default(),
            attributes: Default::default(),
            origins: Default::default(),
            removable: Default::default(),
        }
    }

    /// Erases the computations that nothing uses.
    pub fn finish(self) {
        self.removable.into_inner().into_iter().rev().filter(|op| !op.output().is_used()).for_each(OperationExt::erase);
    }

    /// The function's next parameter.
    pub fn parameter(&self, kind: Kind) -> Scalar<'c> {
        Scalar::new(self.entry.add_argument(self.llvm_type(kind), self.location.get()), kind)
    }

    pub fn kind(&self, element: Element) -> Kind {
        match (Kind::of(element), self.symbols.processor) {
            (Kind::GLOBAL, _) => self.symbols.pointer,
            // LLVM would convert them even to move them, on some CPUs inexactly or through a library.
            (Kind::F16 | Kind::BF16, Processor::Cpu(_)) => Kind::I16,
            (kind, _) => kind,
        }
    }

    pub fn llvm_type(&self, kind: Kind) -> Type<'c> {
        let parse = || Type::parse(self.context, &kind.to_string()).expect("a kind prints as a type");
        *self.types.borrow_mut().entry(kind).or_insert_with(parse)
    }

    fn parsed(&self, attributes: &str) -> (usize, Attributes<'c>) {
        let mut known = self.attributes.borrow_mut();
        if !known.contains_key(attributes) {
            let entry = (known.len(), parse_attributes(self.context, attributes).into());
            known.insert(attributes.into(), entry);
        }
        known[attributes].clone()
    }

    fn builder(
        &self,
        name: &str,
        attributes: &str,
        operands: &[Value<'c>],
        result: Option<Kind>,
    ) -> OperationBuilder<'c> {
        self.length.update(|length| length + 1);
        OperationBuilder::new(name, self.location.get())
            .add_operands(operands)
            .add_attributes(&self.parsed(attributes).1)
            .add_results(result.map(|kind| self.llvm_type(kind)).as_slice())
    }

    /// The SSA value that holds all of `scalar`.
    pub fn value(&self, scalar: Scalar<'c>) -> Value<'c> {
        let whole = match scalar.parts() {
            (_, 0) if scalar.base.is_some() => scalar,
            (_, offset) if scalar.base.is_none() && scalar.kind.is_pointer() => {
                self.pure("llvm.inttoptr", "", &[Scalar::constant(Kind::I64, offset)], scalar.kind)
            }
            _ if scalar.base.is_none() => return self.constant(scalar),
            (base, offset) if scalar.kind.is_pointer() => {
                self.step(base, Scalar::constant(Kind::int(base.kind.bits()), offset))
            }
            (base, offset) => self.pure("llvm.add", "", &[base, base.like(offset)], base.kind),
        };
        whole.base.expect("an op's result is a base")
    }

    fn values(&self, scalars: &[Scalar<'c>]) -> SmallVec<[Value<'c>; 4]> {
        scalars.iter().map(|&scalar| self.value(scalar)).collect()
    }

    fn step(&self, pointer: Scalar<'c>, bytes: Scalar<'c>) -> Scalar<'c> {
        let by_operand = "elem_type = i8, rawConstantIndices = array<i32: -2147483648>";
        self.pure("llvm.getelementptr", by_operand, &[pointer, bytes], pointer.kind)
    }

    fn constant(&self, scalar: Scalar<'c>) -> Value<'c> {
        if let Some(&known) = self.constants.borrow().get(&scalar) {
            return known;
        }
        let attribute = format!("value = {:#X} : {}", scalar.offset, scalar.kind);
        let value =
            self.at_entry("llvm.mlir.constant", &attribute, &[], scalar.kind).base.expect("an op's result is a base");
        self.constants.borrow_mut().insert(scalar, value);
        value
    }

    /// An op at the top of the function, of operands that are there.
    pub fn at_entry(&self, name: &str, attributes: &str, operands: &[Scalar<'c>], result: Kind) -> Scalar<'c> {
        let operands = self.values(operands);
        let op = self.builder(name, attributes, &operands, Some(result)).build().expect("the result type is given");
        let op = match operands.first() {
            Some(&operand) => Cursor::after_value(self.context, operand).insert(op),
            None => self.entry.insert_operation(0, op),
        };
        self.removable.borrow_mut().push(op);
        Scalar::new(op.output(), result)
    }

    /// An op whose result depends only on its operands. `attributes` is the inside of a dictionary.
    pub fn pure(&self, name: &'static str, attributes: &str, operands: &[Scalar<'c>], result: Kind) -> Scalar<'c> {
        match operands.iter().map(|operand| operand.width()).max() {
            None | Some(1) => self.computed(name, attributes, operands, result),
            Some(width) => {
                let operands: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.spread(operand, width)).collect();
                self.computed(name, attributes, &operands, result.vector(width)).varying()
            }
        }
    }

    fn computed(&self, name: &'static str, attributes: &str, operands: &[Scalar<'c>], result: Kind) -> Scalar<'c> {
        let key = (name, self.parsed(attributes).0, operands.into(), result);
        if let Some(&known) = self.scopes.borrow().iter().rev().find_map(|(_, scope)| scope.get(&key)) {
            return Scalar::new(known, result);
        }
        let operands = self.values(operands);
        let op = self.builder(name, attributes, &operands, Some(result)).build().expect("the result type is given");
        let is_invariant =
            |_: &Hoisting| !operands.iter().any(|operand| self.blocks_in_loop.borrow().contains(&operand.home().id()));
        let mut scopes = self.scopes.borrow_mut();
        let (op, scope) = match self.hoisting.get().filter(is_invariant) {
            Some(Hoisting { entrance, scope }) => (Cursor::before(self.context, entrance).insert(op), scope),
            None => (self.block.get().append_operation(op), scopes.len() - 1),
        };
        scopes[scope].1.insert(key, op.output());
        self.removable.borrow_mut().push(op);
        Scalar::new(op.output(), result)
    }

    /// An op that stays where it is put.
    pub fn effect(
        &self,
        name: &str,
        attributes: &str,
        operands: &[Scalar<'c>],
        result: Option<Kind>,
    ) -> Option<Scalar<'c>> {
        let op =
            self.builder(name, attributes, &self.values(operands), result).build().expect("the result type is given");
        let op = self.block.get().append_operation(op);
        result.map(|kind| Scalar::new(op.output(), kind))
    }

    pub fn member(&self, whole: Scalar<'c>, index: usize, kind: Kind) -> Scalar<'c> {
        self.pure("llvm.extractvalue", &format!("position = array<i64: {index}>"), &[whole], kind)
    }

    /// The members of what an op gave as `Kind::repeated(count)`.
    pub fn members(&self, whole: Scalar<'c>, member: Kind, count: usize) -> Vec<Scalar<'c>> {
        if count == 1 { vec![whole] } else { (0..count).map(|index| self.member(whole, index, member)).collect() }
    }
}

pub fn parse_attributes<'c>(context: &'c Context, attributes: &str) -> Vec<(Identifier<'c>, Attribute<'c>)> {
    let parsed =
        Attribute::parse(context, &format!("{{{attributes}}}")).and_then(|all| DictionaryAttribute::try_from(all).ok());
    let dictionary = parsed.unwrap_or_else(|| panic!("not a dictionary of attributes: {attributes}"));
    (0..dictionary.len()).filter_map(|index| dictionary.element(index).ok()).collect()
}
