//! Allocations and the assignments of pointers, as steps.

use accinst_grammars::program::{Expr, ExprKind, Operator, Shape, Storage, SymbolId, Type};
use accinst_grammars::{Language, words};

use super::record::{Recorder, Steps, last_part};
use super::terms::{from_zero, last_subscripts};
use super::variables::THIS;
use super::{Allocation, Bounds, Place, Pointing, Step, Target, Term};
use crate::analysis::Mode;
use crate::analysis::body::Use;

/// The member that stands for what a function returns.
pub(crate) const RESULT: &str = "return";

impl<'a> Recorder<'_, 'a> {
    /// Records what an access of C does with addresses. Returns whether it does nothing else.
    pub(super) fn is_only_about_address(&mut self, used: &Use<'a>, place: &Place, steps: &mut Steps) -> bool {
        let is_whole = matches!(used.expr.kind, ExprKind::Name(_) | ExprKind::Member(..) | ExprKind::Literal);
        match used.mode {
            Mode::Write if is_whole => self.c_assignment(used, place, steps),
            Mode::Write => {
                used.value.into_iter().for_each(|value| self.lose_addresses(value, steps));
                false
            }
            // `if (p)`, or the `p` of `q = p`, which the store to `q` accounts for.
            Mode::Escape => is_whole && self.body.is_pointer(used.symbol),
            _ => false,
        }
    }

    /// Records a store to a whole C variable or member that may be a pointer. Returns whether it surely is
    /// one.
    fn c_assignment(&mut self, used: &Use<'a>, place: &Place, steps: &mut Steps) -> bool {
        let (body, symbol) = (self.body, &self.body.program[used.symbol]);
        let is_member = matches!(used.expr.kind, ExprKind::Member(..));
        let is_pointer = !is_member && symbol.shape == Shape::Pointer;
        let may_be_pointer = is_member
            || symbol.shape == Shape::Scalar && matches!(symbol.element, Type::Unknown | Type::Record);
        let Some(value) = used.value.map(Expr::without_casts).filter(|_| is_pointer || may_be_pointer) else {
            // `p++`.
            steps.list.extend(is_pointer.then(|| Step::Lose(place.clone())));
            used.value.into_iter().for_each(|it| self.lose_addresses(it, steps));
            return is_pointer;
        };
        if let Some((bounds, is_filled)) = self.c_allocation(value, (!is_member).then_some(used.symbol)) {
            let allocation = Allocation { place: place.clone(), bounds, is_filled, span: value.span.clone() };
            steps.push(Step::Allocate(Box::new(allocation)));
            return true;
        }
        let is_address = value.symbol().is_some_and(|id| body.program[id].shape != Shape::Scalar);
        let target = self.target(value, steps);
        let is_surely_pointer = is_pointer || is_address;
        if is_surely_pointer || matches!(target, Target::Place(_) | Target::Result) {
            steps.push(Step::Point(Box::new(Pointing { pointer: place.clone(), is_surely_pointer, target })));
        }
        is_surely_pointer
    }

    fn target(&mut self, value: &Expr, steps: &mut Steps) -> Target {
        let is_null = |id| self.body.program[id].name == "NULL";
        match &value.kind {
            ExprKind::Literal | ExprKind::Integer(0) => Target::Nothing,
            ExprKind::Name(id) if is_null(*id) => Target::Nothing,
            ExprKind::Name(_) | ExprKind::Member(..) => {
                self.variables.place(value).map_or(Target::Unknown, Target::Place)
            }
            ExprKind::Call(callee, _)
                if callee.symbol().is_some() && matches!(steps.list.last(), Some(Step::Call(_))) =>
            {
                Target::Result
            }
            _ => {
                self.lose_addresses(value, steps);
                Target::Unknown
            }
        }
    }

    /// Gives up on what a C expression takes the address of, as in `p + 1`, `&a[i]` or `v.data()`.
    fn lose_addresses(&mut self, value: &Expr, steps: &mut Steps) {
        let program = self.body.program;
        let lost = match &value.kind {
            _ if self.kernel.is_some() => None,
            ExprKind::Name(id) => (program[*id].shape != Shape::Scalar).then_some(value),
            ExprKind::Unary(Operator::AddressOf, inner) => Some(&**inner),
            // `new Mirror(p, n)` keeps `p`.
            ExprKind::Call(callee, arguments)
                if callee.symbol().is_some_and(|id| program[id].name == "new") =>
            {
                return arguments.iter().for_each(|it| self.lose_addresses(it, steps));
            }
            ExprKind::Call(callee, _) => callee
                .children()
                .next()
                .filter(|_| matches!(&callee.kind, ExprKind::Member(_, name) if name == "data")),
            ExprKind::Binary(Operator::Add | Operator::Subtract, ..)
            | ExprKind::Cast(_)
            | ExprKind::Conditional(_)
            | ExprKind::List(_) => {
                return value.children().for_each(|part| self.lose_addresses(part, steps));
            }
            _ => None,
        };
        lost.and_then(|it| self.variables.place(it))
            .into_iter()
            .for_each(|place| steps.push(Step::Lose(place)));
    }

    /// The bounds of `malloc(n * sizeof(double))`, `calloc` or `new`, and whether it is filled.
    fn c_allocation(&mut self, value: &Expr, pointer: Option<SymbolId>) -> Option<(Vec<Bounds>, bool)> {
        fn without_size(bytes: Term) -> Option<Term> {
            let Term::Binary(Operator::Multiply, factors) = bytes else {
                return (bytes == Term::ElementSize).then_some(Term::Number(1));
            };
            let [left, right] = *factors;
            match without_size(left.clone()) {
                Some(left) => Some(Term::binary(Operator::Multiply, left, right)),
                None => Some(Term::binary(Operator::Multiply, left, without_size(right)?)),
            }
        }
        let ExprKind::Call(callee, arguments) = &value.kind else { return None };
        let name = last_part(&self.body.program[callee.symbol()?].name);
        let count = match (name, &arguments[..]) {
            ("malloc", [bytes]) => without_size(self.variables.term(bytes)),
            ("calloc", [count, size]) => without_size(Term::binary(
                Operator::Multiply,
                self.variables.term(count),
                self.variables.term(size),
            )),
            ("new", [count]) if self.body.quote(&value.span).contains('[') => {
                Some(self.variables.term(count))
            }
            ("new", _) if self.body.quote(&value.span).contains('[') => None,
            _ => return None,
        };
        let count = count.filter(|_| !value.any(&mut |part| self.is_size_of_another_type(part, pointer)));
        Some((count.map(from_zero).into_iter().collect(), name == "calloc"))
    }

    /// After `double *a = malloc(n * sizeof(double[3]))` or `sizeof(struct point)`, `n` counts no elements.
    fn is_size_of_another_type(&self, part: &Expr, pointer: Option<SymbolId>) -> bool {
        let text = self.body.unit.file.source.text();
        let literal = text.get(part.span.clone()).filter(|_| matches!(part.kind, ExprKind::Literal));
        let Some(operand) = literal.and_then(|it| it.strip_prefix(b"sizeof")) else { return false };
        let is_array_type = operand.contains(&b'[') && !operand.windows(3).any(|it| it == b"[0]");
        let Some(symbol) = pointer.map(|id| &self.body.program[id]).filter(|it| !it.is_imported) else {
            return is_array_type;
        };
        let before_name = text.get(..symbol.span.start).unwrap_or_default();
        let declaration = before_name.rsplit(|byte| b";{}(".contains(byte)).next().unwrap_or_default();
        let is_declared_type = words(operand).all(|word| words(declaration).any(|declared| declared == word));
        let names_pointer = words(operand).any(|word| word == symbol.name.as_bytes());
        is_array_type || !(names_pointer || is_declared_type)
    }

    /// `return p`, which is kept as an assignment to a member of the object that no program can name.
    pub(super) fn give_back(&mut self, value: &Expr, steps: &mut Steps) {
        let (value, program) = (value.without_casts(), self.body.program);
        let pointer = Place { variable: THIS, members: vec![RESULT.into()], is_of_element: false };
        if let Some((bounds, is_filled)) = self.c_allocation(value, None) {
            let allocation = Allocation { place: pointer, bounds, is_filled, span: value.span.clone() };
            steps.push(Step::Allocate(Box::new(allocation)));
        } else if value
            .symbol()
            .is_none_or(|id| program[id].shape != Shape::Scalar || program[id].element == Type::Record)
            && let target @ Target::Place(_) = self.target(value, steps)
        {
            let is_surely_pointer = value.symbol().is_some_and(|id| program[id].shape != Shape::Scalar);
            steps.push(Step::Point(Box::new(Pointing { pointer, is_surely_pointer, target })));
        }
    }

    pub(super) fn allocate(&mut self, objects: &[Expr], steps: &mut Steps) {
        let is_filled =
            objects.iter().any(|it| matches!(&it.kind, ExprKind::Keyword(name, _) if name == "source"));
        for object in objects {
            let Some(place) = self.variables.place(object) else { continue };
            let bounds =
                last_subscripts(object).into_iter().map(|it| self.variables.fortran_extent(it)).collect();
            steps.push(Step::Allocate(Box::new(Allocation {
                place,
                bounds,
                is_filled,
                span: object.span.clone(),
            })));
        }
    }

    pub(super) fn free(&mut self, object: &Expr, steps: &mut Steps) {
        let may_be_object = |id| matches!(self.body.program[id].element, Type::Record | Type::Unknown);
        if self.body.program.language == Language::Cpp && object.root().is_none_or(may_be_object) {
            steps.push(Step::Destroy);
        }
        // `free(rows[i])` leaves `rows` alone.
        if let Some(place) = self.variables.place(object).filter(|_| last_subscripts(object).is_empty()) {
            steps.push(Step::Free(place, object.span.clone()));
        }
    }

    pub(super) fn associate(&mut self, pointer: &Expr, target: &Expr, steps: &mut Steps) {
        let is_whole = |it: &Expr| last_subscripts(it).is_empty();
        let (program, function) = (self.body.program, self.body.function);
        let is_result = pointer.symbol().is_some_and(|id| {
            program[id].storage == Storage::Parameter && !function.parameters.contains(&id)
        });
        let is_null = matches!(target.kind, ExprKind::Literal);
        let target = match self.variables.place(target) {
            Some(place) if is_whole(pointer) && is_whole(target) && !is_result => Target::Place(place),
            Some(place) => {
                steps.push(Step::Lose(place));
                Target::Unknown
            }
            None if is_null => Target::Nothing,
            None => Target::Unknown,
        };
        if let Some(pointer) = self.variables.place(pointer) {
            steps.push(Step::Point(Box::new(Pointing { pointer, is_surely_pointer: true, target })));
        }
    }
}
