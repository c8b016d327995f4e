//! Reduces each op to what it demands of a target.

use crate::{
    conditions::{self, Conditions},
    demand::Demands,
    ffi, levels,
    rules::{DYNAMIC, ELEMENTS, MAX_LIST_LENGTH, MAX_NESTING, MAX_SHAPE_LENGTH, Port, RULES, Rule, SHAPES},
    target::Target,
    types::{Facts, Form, Types},
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::iter::successors;
use tilec_dialect::ir::prelude::*;

/// An op with the rule that it fits, which names its operands.
#[derive(Clone, Copy)]
pub struct Site<'c> {
    pub op: OpRef<'c>,
    rule: &'static Rule,
}

impl<'c> Site<'c> {
    pub fn operand(self, name: &str) -> Option<Value<'c>> {
        ffi::operands(self.op).nth(self.rule.operands.iter().position(|port| port.name == name)?)
    }

    pub fn integer_width(self, operand: &str) -> Option<u32> {
        ffi::integer_width(self.operand(operand)?.r#type())
    }

    /// The values of an attribute or a constant operand. There are none if they are only known at run time.
    pub fn integers(self, name: &str) -> Vec<i64> {
        let values = match self.operand(name) {
            Some(operand) => operand.producer().and_then(|source| ffi::attribute(source, "values")),
            None => ffi::attribute(self.op, name),
        };
        values.map(ffi::integers).unwrap_or_default()
    }

    /// Whether a flag or an enumeration has this value.
    pub fn has(self, attribute: &str, value: &str) -> bool {
        ffi::attribute(self.op, attribute).is_some_and(|held| match value {
            "true" => ffi::is_true(held),
            _ => ffi::spelling(held).ends_with(&format!("<{value}>")),
        })
    }
}

#[derive(Clone, Copy)]
enum Role {
    Tosa(&'static [Rule], Option<Conditions>),
    Function,
    /// It holds, calls or ends other ops, and computes nothing.
    Frame,
    Foreign,
}

/// The element types that an op gives to A, B, C and D.
type Binding = [Option<u8>; 4];

#[derive(Default)]
pub struct Scanner {
    pub demands: Demands,
    types: Types,
    roles: FxHashMap<Id, Role>,
    by_types: FxHashMap<(*const Rule, Binding), usize>,
    /// Whether an enumeration has the value of a setting.
    settings: FxHashMap<(Id, &'static str), bool>,
}

impl Scanner {
    /// Visits `root` and every op in it, in order, with its demands in `Demands::current`.
    pub fn scan<'c>(&mut self, root: OpRef<'c>, visit: &mut impl FnMut(OpRef<'c>, &Demands)) {
        self.walk(root, 0, visit);
    }

    /// `depth` counts the TOSA ops around `op`.
    fn walk<'c>(&mut self, op: OpRef<'c>, depth: i64, visit: &mut impl FnMut(OpRef<'c>, &Demands)) {
        let role = self.examine(op, depth);
        visit(op, &self.demands);
        let depth = depth + i64::from(matches!(role, Role::Tosa(..)));
        for region in OperationLike::regions(&op) {
            for block in successors(region.first_block(), |block| block.next_in_region()) {
                for inner in successors(block.first_operation(), OperationLike::next_in_block) {
                    self.walk(inner, depth, visit);
                }
            }
        }
    }

    /// Whether the op is in a form that came with version 1.1, and that LLVM 22 may refuse for that alone.
    pub fn is_widened(op: OpRef) -> bool {
        if !RULES.iter().any(|rule| rule.widened && rule.name == op.full_name()) {
            return false;
        }
        let mut scanner = Self::default();
        scanner.examine(op, 0);
        let of_form = || scanner.demands.current.iter().map(|&id| scanner.demands.get(id));
        let of_form = || of_form().filter(|demand| ["types", "batch", "operands"].contains(&demand.kind));
        of_form().all(|demand| !demand.ways.is_empty())
            && of_form().any(|demand| demand.ways.iter().all(|way| way.covers(Target::DRAFT)))
    }

    fn examine(&mut self, op: OpRef, depth: i64) -> Role {
        self.demands.current.clear();
        let role = *self.roles.entry(ffi::name_id(op)).or_insert_with(|| match op.full_name() {
            "builtin.module" | "func.call" | "func.return" => Role::Frame,
            "func.func" => Role::Function,
            name => match Rule::named(name) {
                [] => Role::Foreign,
                forms => Role::Tosa(forms, conditions::of(&forms[0])),
            },
        });
        match role {
            Role::Tosa(forms, conditions) => {
                let (operands, results) = (op.operand_count(), op.result_count());
                match forms.iter().find(|rule| rule.fits(operands, results)) {
                    Some(rule) => self.tosa_op(Site { op, rule }, conditions, depth),
                    None => {
                        self.demands.forbid("operands", format!("it has {operands} operands and {results} results"))
                    }
                }
            }
            Role::Function => self.function(op),
            Role::Foreign => self.demands.forbid("foreign op", "it is an op from outside TOSA".into()),
            Role::Frame => {}
        }
        role
    }

    fn function(&mut self, op: OpRef) {
        if op.bodies().is_empty() {
            self.demands.forbid("external function", "it has no body to run".into());
        }
        for subject in ffi::signature(op) {
            let facts = self.types.facts(subject);
            if matches!(facts.form, Form::Other) {
                self.demands.forbid("signature", format!("{} is not a tensor", ffi::spelling(subject)));
            } else if !facts.is_plain {
                levels::of_type(facts, &ffi::spelling(subject), true, &mut self.demands);
            }
        }
    }

    fn tosa_op(&mut self, site: Site, conditions: Option<Conditions>, depth: i64) {
        let Site { op, rule } = site;
        self.element_types(site);
        for (port, operand) in rule.operands.iter().zip(ffi::operands(op)).filter(|(port, _)| port.constant) {
            if operand.producer().is_none_or(|source| source.full_name() != "tosa.const") {
                self.demands.add("constant", format!("{} is not a constant", port.name), &[Target::of(DYNAMIC, 0)]);
            }
        }
        for setting in rule.settings {
            let Some(held) = ffi::attribute(op, setting.attribute) else { continue };
            let (attribute, value) = (setting.attribute, setting.value);
            if *self.settings.entry((held.id(), value)).or_insert_with(|| site.has(attribute, value)) {
                self.demands.add("attribute", format!("{attribute} is {value}"), &[setting.needs]);
            }
        }
        for (ports, count) in [(rule.operands, op.operand_count()), (rule.results, op.result_count())] {
            if let Some(list) = ports.last().filter(|port| port.variadic) {
                let length = (count + 1 - ports.len()) as i64;
                self.demands.bound("list", || format!("the number of {}", list.name), length, MAX_LIST_LENGTH);
            }
        }
        rule.limits.iter().for_each(|limit| levels::of_window(site, limit, &mut self.demands));
        conditions.inspect(|conditions| conditions(site, &mut self.demands));
        if op.region_count() > 0 {
            self.demands.bound("nesting", || "the depth of nesting".into(), depth + 1, MAX_NESTING);
        }
        if depth > 0 && ffi::operands(op).any(|operand| operand.home().id() != op.home().id()) {
            self.demands.forbid("capture", "it uses a value that was not passed to its region".into());
        }
    }

    /// Looks at each type of the op, and finds the rows for them.
    fn element_types(&mut self, Site { op, rule }: Site) {
        let (mut binding, mut agrees, mut is_known) = (Binding::default(), true, true);
        let mut bind = |port: &Port, element: Option<u8>| {
            let Some(variable) = port.variable else { return };
            let Some(element) = element else { return is_known = false };
            let bound = *binding[variable].get_or_insert(element);
            agrees &= match ELEMENTS[bound as usize].block_scaled && port.zero_point {
                true => ELEMENTS[element as usize].spelling == "f32",
                false => bound == element,
            };
        };
        let computes_shapes = rule.rows[0].needs.features & SHAPES != 0;
        for (port, subject) in typed_ports(op, rule) {
            let facts = self.types.facts(subject);
            bind(port, facts.element);
            if !facts.is_plain {
                levels::of_type(facts, &ffi::spelling(subject), false, &mut self.demands);
            } else if let (true, Form::Shape(length)) = (computes_shapes, facts.form) {
                self.demands.bound("shape length", || "the length of a shape".into(), length, MAX_SHAPE_LENGTH);
            }
        }
        for port in rule.type_attributes {
            let held = ffi::attribute(op, port.name).and_then(ffi::held_type);
            let element = held.and_then(|held| self.types.facts(held).element);
            bind(port, element);
            let name = || held.map_or("missing".into(), ffi::spelling);
            if let Some(extents) = ffi::attribute(op, "var_shape").map(ffi::integers) {
                let sizes = extents.iter().map(|&extent| if extent < 0 { "?x".into() } else { format!("{extent}x") });
                let name = format!("tensor<{}{}>", sizes.format(""), name());
                levels::of_type(Facts::of_tensor(&extents, element), &name, false, &mut self.demands);
            } else if element.is_none() {
                self.demands.forbid("element type", format!("{} is {}", port.name, name()));
            }
        }
        if let (true, true, Some(&id)) = (is_known, agrees, self.by_types.get(&(rule, binding))) {
            return self.demands.current.insert(0, id);
        }
        let elements = binding.iter().flatten().copied().collect_vec();
        let rows = rule.rows.iter().filter(|row| is_known && agrees && row.types == elements);
        let ways = rows.map(|row| row.needs).collect_vec();
        if !is_known && self.has("element type") {
            return;
        }
        let id = self.demands.add("types", describe_types(op, rule), &ways);
        self.demands.current.rotate_right(1);
        if is_known && agrees {
            self.by_types.insert((rule, binding), id);
        }
    }

    fn has(&self, kind: &str) -> bool {
        self.demands.current.iter().any(|&id| self.demands.get(id).kind == kind)
    }
}

fn typed_ports<'c>(op: OpRef<'c>, rule: &'static Rule) -> impl Iterator<Item = (&'static Port, Type<'c>)> {
    // The last port of a list stands for the rest of it.
    let endless = |ports: &'static [Port]| ports.iter().chain(ports.last().into_iter().cycle());
    let values = endless(rule.operands).zip(ffi::operands(op)).chain(endless(rule.results).zip(ffi::results(op)));
    values.map(|(port, value)| (port, value.r#type()))
}

fn describe_types(op: OpRef, rule: &'static Rule) -> String {
    let held =
        rule.type_attributes.iter().filter_map(|port| Some((port, ffi::held_type(ffi::attribute(op, port.name)?)?)));
    let typed = typed_ports(op, rule).chain(held).filter(|(port, _)| port.variable.is_some());
    let typed = typed.map(|(port, subject)| (port, ffi::element_type(subject))).collect_vec();
    let named = typed.iter().unique_by(|(port, element)| (port.variable, element.id())).collect_vec();
    match named.iter().map(|(_, element)| element).all_equal_value() {
        Ok(&element) => format!("it is on {}", ffi::spelling(element)),
        Err(None) => "it is used".into(),
        Err(_) => {
            let parts = named.iter().map(|&&(port, element)| format!("{} {}", port.name, ffi::spelling(element)));
            format!("it has {}", parts.format(", "))
        }
    }
}
