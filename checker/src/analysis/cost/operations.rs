//! Counts the floating-point operations that a nest spells out, and refuses any statement whose work is not
//! known.

use std::collections::BTreeMap;

use accinst_grammars::Loops;
use accinst_grammars::program::{
    Expr, ExprKind, Loop, Operator, Shape, Statement, StatementKind, SymbolId, SymbolKind, Type,
};
use accinst_grammars::tables::LeafName;

use super::nest::Nest;
use super::spelling::is_container;
use crate::analysis::{NodeKind, is_among};

/// Functions of floating-point numbers. Each counts as one operation, however long it takes.
const MATHEMATICS: &str = "acos asin atan atan2 cbrt cos cosh dcos dexp dlog dsin dsqrt erf erfc exp exp2 \
    expm1 hypot log log10 log1p log2 pow sin sinh sqrt tan tanh";
/// Functions that count as no operation. They give the type of their arguments, a real, and an integer.
const CHOICES: &str = "abs max merge min mod modulo sign";
const TO_REAL: &str =
    "aint amax1 amin1 ceil copysign dabs dble dmax1 dmin1 fabs float fmax fmin fmod real sngl";
const TO_INTEGER: &str = "ceiling floor iabs iand ieor int ior ishft max0 min0 nint";
const INQUIRIES: &str = "epsilon huge kind lbound size tiny ubound";

/// The operations for each set of loops, and whether there are more under conditions.
pub(super) fn count(nest: &Nest) -> Option<(Vec<(Loops, u64)>, bool)> {
    let mut counter = Counter { nest, loops: Some(Vec::new()), counts: BTreeMap::new(), has_omitted: false };
    match nest.body.nodes[nest.region].kind {
        NodeKind::Construct(construct) => counter.statements(&construct.body)?,
        _ => counter.repetition(nest.body.repeated(nest.region)?)?,
    }
    Some((counter.counts.into_iter().collect(), counter.has_omitted))
}

/// A variable whose type is not declared in sight is taken to be floating-point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    Integer,
    Floating,
}

struct Counter<'n, 'b, 'a> {
    nest: &'n Nest<'b, 'a>,
    /// The loops around the code that is being counted, or `None` under a condition.
    loops: Option<Loops>,
    counts: BTreeMap<Loops, u64>,
    has_omitted: bool,
}

impl Counter<'_, '_, '_> {
    fn add(&mut self, operations: u64) {
        match &self.loops {
            Some(loops) => *self.counts.entry(loops.clone()).or_default() += operations,
            None => self.has_omitted = true,
        }
    }

    fn inside<T>(&mut self, loops: Option<Loops>, count: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.loops, loops);
        let result = count(self);
        self.loops = outer;
        result
    }

    fn statements(&mut self, statements: &[Statement]) -> Option<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Option<()> {
        match &statement.kind {
            StatementKind::Expression(expr) => self.value(expr).map(drop),
            StatementKind::Declare { symbol, value, .. } => {
                let declared = &self.nest.body.program[*symbol];
                // A class has a constructor, and a reference is another name for an element.
                (declared.element != Type::Record && !declared.is_alias).then_some(())?;
                value.iter().try_for_each(|value| self.value(value).map(drop))
            }
            StatementKind::Block(_, body) => self.statements(body),
            StatementKind::If(_, arms) => arms.iter().enumerate().try_for_each(|(position, arm)| {
                let of_test = self.loops.clone().filter(|_| position == 0);
                self.inside(of_test, |it| {
                    arm.condition.iter().try_for_each(|test| it.value(test).map(drop))
                })?;
                self.inside(None, |it| it.statements(&arm.body))
            }),
            StatementKind::Loop(repeated) => self.repetition(repeated),
            StatementKind::Construct(it) if it.directive.is(LeafName::Simd) => self.statements(&it.body),
            StatementKind::Empty | StatementKind::Label(_) => Some(()),
            _ => None,
        }
    }

    fn repetition(&mut self, repeated: &Loop) -> Option<()> {
        let (nest, nodes) = (self.nest, &self.nest.body.nodes);
        let is_its_own = |&node: &usize| match nodes[node].kind {
            NodeKind::Loop(it) | NodeKind::LaterIndex(it, _) => std::ptr::eq(it, repeated),
            _ => false,
        };
        let last_index = (nest.region..nodes[nest.region].end).rfind(is_its_own)?;
        let loops = self.loops.as_ref().map(|_| nest.loops_around(last_index));
        let mask = repeated.header.mask();
        self.inside(loops.clone(), |it| mask.iter().try_for_each(|mask| it.value(mask).map(drop)))?;
        self.inside(loops.filter(|_| mask.is_none()), |it| it.statements(&repeated.body))
    }

    fn value(&mut self, expr: &Expr) -> Option<Value> {
        let body = self.nest.body;
        match &expr.kind {
            ExprKind::Integer(_) | ExprKind::Literal => Some(Value::Integer),
            ExprKind::Real(_) => Some(Value::Floating),
            // The bare name of an array is an operation on all of it, or an address.
            ExprKind::Name(id) if body.program[*id].shape != Shape::Scalar || body.may_be_macro(expr) => None,
            ExprKind::Name(id) => self.declared(*id),
            ExprKind::Index(..) | ExprKind::Member(..) | ExprKind::Unary(Operator::Dereference, _) => {
                self.element(expr)
            }
            ExprKind::Unary(Operator::Add | Operator::Subtract | Operator::Not, operand)
            | ExprKind::Cast(operand)
            | ExprKind::Keyword(_, operand) => self.value(operand),
            ExprKind::Binary(Operator::Other, ..) => None,
            ExprKind::Binary(Operator::And | Operator::Or, left, right) if !body.is_fortran() => {
                self.value(left)?;
                self.inside(None, |it| it.value(right)).map(|_| Value::Integer)
            }
            ExprKind::Binary(operator, left, right) | ExprKind::Assign(Some(operator), left, right) => {
                let operands = self.value(left)?.max(self.value(right)?);
                Some(self.operation(*operator, operands, self.is_constant(expr)))
            }
            ExprKind::Assign(None, target, value) => self.value(value).and(self.value(target)),
            ExprKind::Conditional(parts) => {
                self.value(&parts[0])?;
                self.inside(None, |it| it.values(&parts[1..]))
            }
            ExprKind::Call(callee, arguments) => self.call(callee.symbol()?, arguments),
            ExprKind::List(values) if !body.is_fortran() => self.values(values),
            _ => None,
        }
    }

    fn values(&mut self, all: &[Expr]) -> Option<Value> {
        all.iter().try_fold(Value::Integer, |widest, it| Some(widest.max(self.value(it)?)))
    }

    fn operation(&mut self, operator: Operator, operands: Value, is_constant: bool) -> Value {
        use Operator::{Add, Divide, Multiply, Power, Subtract};
        if !matches!(operator, Add | Subtract | Multiply | Divide | Power) {
            return Value::Integer;
        }
        if operands == Value::Floating && !is_constant {
            self.add(1);
        }
        operands
    }

    /// `2.0 / 3.0`, which the compiler works out.
    fn is_constant(&self, expr: &Expr) -> bool {
        let varies = |id| !matches!(self.nest.body.program[id].kind, SymbolKind::Constant(_));
        !expr.any(&mut |part| part.symbol().is_some_and(varies))
    }

    fn declared(&self, id: SymbolId) -> Option<Value> {
        let symbol = &self.nest.body.program[id];
        match symbol.element {
            _ if symbol.kind == SymbolKind::Procedure => None,
            Type::Integer | Type::Logical => Some(Value::Integer),
            Type::Character if !self.nest.body.is_fortran() => Some(Value::Integer),
            Type::Real | Type::Unknown => Some(Value::Floating),
            _ if is_container(symbol) => Some(Value::Floating),
            Type::Complex | Type::Character | Type::Record => None,
        }
    }

    /// `a[i]`, `p->x` or `*p`. The arithmetic of subscripts is not counted.
    fn element(&mut self, path: &Expr) -> Option<Value> {
        let (mut part, mut has_member) = (path, false);
        while let Some(base) = part.children().next() {
            let counted = (self.counts.clone(), self.has_omitted);
            part.children().skip(1).try_for_each(|subscript| self.value(subscript).map(drop))?;
            (self.counts, self.has_omitted) = counted;
            has_member |= matches!(part.kind, ExprKind::Member(..));
            part = base;
        }
        let root = path.root()?;
        // A member's type is not known. `grid->u[i]` is most likely floating-point, and `grid->n` is not.
        let has_subscript = path.any(&mut |part| matches!(part.kind, ExprKind::Index(..)));
        match (has_member, has_subscript) {
            (false, _) => self.declared(root),
            (true, true) => Some(Value::Floating),
            (true, false) => Some(Value::Integer),
        }
    }

    fn call(&mut self, function: SymbolId, arguments: &[Expr]) -> Option<Value> {
        let (body, symbol) = (self.nest.body, &self.nest.body.program[function]);
        let name = symbol.name.trim_start_matches("std::");
        let is_in =
            |names| is_among(names, name) || name.strip_suffix('f').is_some_and(|it| is_among(names, it));
        if symbol.kind == SymbolKind::Variable || body.unit.procedures.contains_key(&symbol.name) {
            return None;
        }
        if body.is_fortran() && is_in(INQUIRIES) {
            return Some(if is_among("epsilon huge tiny", name) { Value::Floating } else { Value::Integer });
        }
        let operands = self.values(arguments)?;
        match () {
            _ if is_in(MATHEMATICS) => self.add(1),
            _ if is_in("fma") => self.add(2),
            _ if is_in(CHOICES) => return Some(operands),
            _ if is_in(TO_INTEGER) => return Some(Value::Integer),
            _ if is_in(TO_REAL) => {}
            _ => return None,
        }
        Some(Value::Floating)
    }
}
