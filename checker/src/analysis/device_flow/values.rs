//! The values of integers and flags, as polynomials in values that are not known.

use std::rc::Rc;

use accinst_grammars::program::Operator;

use super::Walk;
use super::objects::ObjectId;
use crate::analysis::affine::{Atom, Polynomial};
use crate::analysis::behaviour::{Place, Term};
use crate::analysis::whole::{FileId, GlobalId};

/// A longer polynomial, or one of a higher degree, is an unknown value.
const MOST_TERMS: usize = 16;
const HIGHEST_DEGREE: usize = 6;
/// A global's value may be given by others, to this depth.
const MOST_DEFINITIONS: usize = 8;

/// Where the unknown values of each kind are numbered from.
enum Unknown {
    /// What an object held at its start.
    Initial(ObjectId),
    /// What was stored at a moment.
    Stored(usize),
    Global(GlobalId),
    /// The lower bound of an object whose allocation is not seen.
    LowerBound(ObjectId),
    ElementSize,
}

fn unknown(value: Unknown) -> Polynomial {
    const KINDS: usize = 5;
    let number = match value {
        Unknown::Initial(id) => id * KINDS,
        Unknown::Stored(time) => time * KINDS + 1,
        Unknown::Global(id) => id * KINDS + 2,
        Unknown::LowerBound(id) => id * KINDS + 3,
        Unknown::ElementSize => 4,
    };
    Polynomial::of([(vec![Atom::Opaque(number)], 1)])
}

pub(super) fn unknown_lower_bound(id: ObjectId) -> Polynomial {
    unknown(Unknown::LowerBound(id))
}

fn combined(operator: Operator, left: Option<Polynomial>, right: Option<Polynomial>) -> Option<Polynomial> {
    use Operator::*;
    let [a, b] = [&left, &right].map(|it| it.as_ref().and_then(Polynomial::as_number));
    let truth = |value: bool| Some(Polynomial::number(value.into()));
    let difference = || left.as_ref()?.plus(-1, right.as_ref()?).as_number().filter(|_| a.is_some());
    let result = match operator {
        And if a == Some(0) || b == Some(0) => truth(false),
        Or if a.is_some_and(|it| it != 0) || b.is_some_and(|it| it != 0) => truth(true),
        And | Or => a.zip(b).and_then(|_| truth(operator == And)),
        Add => Some(left?.plus(1, &right?)),
        Subtract => Some(left?.plus(-1, &right?)),
        Multiply => Some(left?.times(&right?)),
        Divide => a?.checked_div(b?).map(Polynomial::number),
        Equal | Equivalent => truth(difference()? == 0),
        NotEqual | NotEquivalent => truth(difference()? != 0),
        Less => truth(difference()? < 0),
        LessOrEqual => truth(difference()? <= 0),
        Greater => truth(difference()? > 0),
        GreaterOrEqual => truth(difference()? >= 0),
        _ => None,
    };
    result
        .filter(|it| it.0.len() <= MOST_TERMS && it.0.iter().all(|(atoms, _)| atoms.len() <= HIGHEST_DEGREE))
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn value(&mut self, term: &'a Term) -> Option<Polynomial> {
        match term {
            Term::Number(number) => Some(Polynomial::number(*number)),
            Term::Value(place) => {
                let found = self.find(place);
                self.objects[found.object].has_value = true;
                let object = &self.objects[found.object];
                let is_stepped = object.parent.is_none()
                    && object.global.is_some_and(|id| self.whole.globals[id].is_stepped);
                (!found.is_part && !is_stepped).then(|| self.value_of(found.object))
            }
            Term::Binary(operator, operands) => {
                combined(*operator, self.value(&operands[0]), self.value(&operands[1]))
            }
            Term::IsGiven(id) => self.frame().given.get(id).map(|&it| Polynomial::number(it.into())),
            Term::ElementSize => Some(unknown(Unknown::ElementSize)),
            Term::Unknown => None,
        }
    }

    pub(super) fn number(&mut self, term: &'a Term) -> Option<i64> {
        self.value(term)?.as_number()
    }

    pub(super) fn value_of(&self, id: ObjectId) -> Polynomial {
        match (self.objects[id].global, self.objects[id].parent) {
            (Some(global), None) => self.global_value(global, 0),
            _ => {
                self.state.values.get(&id).map_or_else(|| unknown(Unknown::Initial(id)), |it| (**it).clone())
            }
        }
    }

    /// A global is taken to keep one value, which is known if the program gives it only one.
    fn global_value(&self, id: GlobalId, depth: usize) -> Polynomial {
        if let Some(known) = self.global_values.borrow().get(&id) {
            return known.clone();
        }
        let only = self.whole.globals[id].only_value.filter(|_| depth < MOST_DEFINITIONS);
        let value = only.and_then(|(file, term)| self.fixed_value(file, term, depth + 1));
        let value = value
            .unwrap_or_else(|| unknown(Unknown::Global(id + self.unseen_calls * self.whole.globals.len())));
        self.global_values.borrow_mut().entry(id).or_insert(value).clone()
    }

    /// In one function alone, any call may change any global.
    pub(super) fn forget_global_values(&mut self) {
        self.unseen_calls += 1;
        self.global_values.take();
    }

    /// The value of a term that names only globals.
    pub(super) fn fixed_value(&self, file: FileId, term: &Term, depth: usize) -> Option<Polynomial> {
        match term {
            Term::Number(number) => Some(Polynomial::number(*number)),
            Term::Value(place) if place.members.is_empty() => {
                let id = self
                    .whole
                    .global_id(file, place.variable)
                    .filter(|&id| !self.whole.globals[id].is_stepped)?;
                Some(self.global_value(id, depth))
            }
            Term::Binary(operator, operands) => {
                let [left, right] = [0, 1].map(|at| self.fixed_value(file, &operands[at], depth));
                combined(*operator, left, right)
            }
            _ => None,
        }
    }

    pub(super) fn set_value(&mut self, place: &'a Place, term: &'a Term) {
        let (value, found) = (self.value(term), self.find(place));
        // A member of a global may be changed by a call that is not followed.
        let is_followed = !self.variable(place.variable).has_unseen_stores
            && !found.is_part
            && self.objects[found.object].global.is_none()
            && !self.datum(found.object).is_lost;
        match value.filter(|_| is_followed) {
            Some(value) => self.give_value(found.object, Some(value)),
            None => self.forget_value(found.object),
        }
    }

    pub(super) fn give_value(&mut self, id: ObjectId, value: Option<Polynomial>) {
        let value = value.unwrap_or_else(|| unknown(Unknown::Stored(self.tick())));
        self.objects[id].has_value = true;
        self.state.values.insert(id, Rc::new(value));
    }

    pub(super) fn forget_value(&mut self, id: ObjectId) {
        let object = &self.objects[id];
        if object.has_value && (object.global.is_none() || object.parent.is_some()) {
            self.give_value(id, None);
        }
    }
}
