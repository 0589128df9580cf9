//! How long arrays, their sections and the loops over them are.

use std::rc::Rc;

use super::objects::{Found, ObjectId};
use super::values::unknown_lower_bound;
use super::{Time, Walk};
use crate::analysis::affine::Polynomial;
use crate::analysis::behaviour::{Bounds, Place, Term};
use crate::analysis::whole::Spot;

/// The subscripts of one dimension. `None` is an end that is not known.
#[derive(Clone, PartialEq)]
pub(super) struct Range {
    pub(super) first: Option<Polynomial>,
    pub(super) last: Option<Polynomial>,
}

/// The ranges of an array as it is allocated, or of a section counted from the array's first element.
#[derive(Clone)]
pub(super) struct Extent<'a> {
    pub(super) ranges: Rc<[Range]>,
    pub(super) at: Spot<'a>,
    /// If it is this small only on some condition, the time when that condition ended.
    pub(super) conditional: Option<Time>,
}

impl PartialEq for Extent<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ranges == other.ranges && self.conditional.is_some() == other.conditional.is_some()
    }
}

/// Whether `one` is the greater, given that sizes are large. `n + 1` and `n * m` are greater than `n`, but
/// `m`, `n + m` and 100 need not be.
fn is_greater(one: &Option<Polynomial>, other: &Option<Polynomial>) -> bool {
    let Some((one, other)) = one.as_ref().zip(other.as_ref()) else { return false };
    let difference = one.plus(-1, other);
    if let Some(number) = difference.as_number() {
        return number > 0;
    }
    let degree = difference.0.iter().map(|(atoms, _)| atoms.len()).max();
    let mut leading = difference.0.iter().filter(|(atoms, _)| Some(atoms.len()) == degree);
    let is_multiple = |atoms: &Vec<_>| other.atoms().all(|atom| atoms.contains(&atom));
    let is_plain_product = other.0.iter().all(|(atoms, factor)| atoms.is_empty() || *factor == 1);
    other.as_number().is_none()
        && is_plain_product
        && leading.all(|(atoms, factor)| *factor > 0 && is_multiple(atoms))
}

impl Range {
    fn count(&self) -> Option<Polynomial> {
        Some(self.last.as_ref()?.plus(-1, self.first.as_ref()?).plus(1, &Polynomial::number(1)))
    }

    fn counted_from(&self, start: &Option<Polynomial>) -> Range {
        let shifted = |end: &Option<Polynomial>| Some(end.as_ref()?.plus(-1, start.as_ref()?));
        Range { first: shifted(&self.first), last: shifted(&self.last) }
    }
}

impl<'a> Extent<'a> {
    fn count(&self) -> Option<Polynomial> {
        self.ranges
            .iter()
            .try_fold(Polynomial::number(1), |product, range| Some(product.times(&range.count()?)))
    }

    pub(super) fn is_known(&self) -> bool {
        self.count().is_some()
    }

    pub(super) fn counted_from_zero(&self) -> Extent<'a> {
        Extent { ranges: self.ranges.iter().map(|it| it.counted_from(&it.first)).collect(), ..self.clone() }
    }

    /// Whether it surely has elements that `other` lacks.
    pub(super) fn exceeds(&self, other: &Extent) -> bool {
        let sticks_out = |(own, other): (&Range, &Range)| {
            let starts_sooner =
                own.first.as_ref().zip(other.first.as_ref()).and_then(|(a, b)| b.plus(-1, a).as_number());
            is_greater(&own.last, &other.last) || starts_sooner.is_some_and(|by| by > 0)
        };
        self.ranges.len() == other.ranges.len() && self.ranges.iter().zip(&*other.ranges).any(sticks_out)
    }

    pub(super) fn outnumbers(&self, other: &Extent) -> bool {
        let number = |extent: &Extent| extent.count()?.as_number();
        number(self).zip(number(other)).is_some_and(|(own, other)| own > other)
    }

    pub(super) fn joined(&self, other: &Extent<'a>) -> Option<Extent<'a>> {
        let conditional = self.conditional.max(other.conditional);
        (self.ranges == other.ranges).then(|| Extent { conditional, ..self.clone() })
    }

    /// The smallest of some sizes, if all are numbers.
    pub(super) fn smallest(extents: impl Iterator<Item = Option<Extent<'a>>>) -> Option<Extent<'a>> {
        let counted = extents.map(|it| Some((it.as_ref()?.count()?.as_number()?, it?)));
        counted.collect::<Option<Vec<_>>>()?.into_iter().min_by_key(|(count, _)| *count).map(|(_, it)| it)
    }
}

/// How a name sees an array.
pub(super) struct View<'a> {
    /// The bounds that its subscripts count from.
    ranges: Vec<Range>,
    /// All of the array as it is allocated, counted from zero.
    pub(super) array: Option<Extent<'a>>,
    /// Whether the name is declared with a shape of its own, which is not known to be the array's.
    pub(super) is_reshaped: bool,
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn ranges(&mut self, bounds: &'a [Bounds]) -> Vec<Range> {
        let mut value = |end: &'a Option<Term>| self.value(end.as_ref()?);
        bounds.iter().map(|it| Range { first: value(&it.first), last: value(&it.last) }).collect()
    }

    fn bounds_of(&mut self, id: ObjectId) -> Option<Extent<'a>> {
        let object = &self.objects[id];
        let declared =
            object.variable.filter(|(_, it)| !it.is_dynamic && !it.is_reference && !it.extents.is_empty());
        let Some((file, variable)) = declared else { return self.datum(id).bounds };
        let value = |end: &Option<Term>| self.fixed_value(file, end.as_ref()?, 0);
        let fixed =
            variable.extents.iter().map(|it| Range { first: value(&it.first), last: value(&it.last) });
        let is_own = object.global.is_none() && self.frame().own.contains(&id);
        let ranges = if is_own { self.ranges(&variable.extents) } else { fixed.collect() };
        Some(Extent { ranges: ranges.into(), at: self.whole.spot(file, &variable.span), conditional: None })
    }

    pub(super) fn view(&mut self, place: &'a Place, found: Found, rank: usize) -> Option<View<'a>> {
        (!found.is_part).then_some(())?;
        let (variable, bounds) = (self.variable(place.variable), self.bounds_of(found.object));
        // Old Fortran passes complex numbers as pairs of reals.
        let own_element = self.objects[found.object]
            .variable
            .filter(|_| place.members.is_empty())
            .map(|(_, it)| it.element);
        own_element.is_none_or(|it| it == variable.element).then_some(())?;
        let is_dummy = self.part().is_fortran
            && place.members.is_empty()
            && variable.is_reference
            && !variable.is_dynamic;
        let mut array = bounds.as_ref().map(Extent::counted_from_zero);
        let ranges = match &bounds {
            _ if is_dummy => self.ranges(&variable.extents),
            Some(bounds) => bounds.ranges.to_vec(),
            None => {
                let first = if self.part().is_fortran {
                    unknown_lower_bound(found.object)
                } else {
                    Polynomial::default()
                };
                vec![Range { first: Some(first), last: None }; rank]
            }
        };
        let mut is_reshaped = false;
        if is_dummy && variable.extents.iter().any(|it| it.last.is_some()) {
            let own =
                Extent { ranges: ranges.clone().into(), at: self.spot(&variable.span), conditional: None }
                    .counted_from_zero();
            // `a(1)` is an old way to write `a(*)`.
            let is_meant = own.count().and_then(|it| it.as_number()) != Some(1);
            let is_from_unseen_caller = self.frames.len() == 1 && is_meant;
            array = array.or(is_from_unseen_caller.then(|| own.clone()));
            is_reshaped = ranges.len() > 1 && array.as_ref().is_none_or(|it| it.ranges != own.ranges)
                || array.as_ref().is_some_and(|it| it.ranges.len() != ranges.len());
        }
        Some(View { ranges, array, is_reshaped })
    }

    /// Some subscripts, counted from the first element. An end that is not spelt out is the array's.
    pub(super) fn extent(
        &mut self,
        view: &View<'a>,
        bounds: &'a [Bounds],
        at: Spot<'a>,
    ) -> Option<Extent<'a>> {
        let whole_dimension = |at: usize| {
            let declared = view.ranges[at].counted_from(&view.ranges[at].first);
            let allocated =
                view.array.as_ref().filter(|_| !view.is_reshaped).and_then(|it| it.ranges.get(at));
            Range { last: declared.last.or(allocated.and_then(|it| it.last.clone())), ..declared }
        };
        let spelt = self.ranges(bounds);
        let range = |at: usize| match bounds.get(at) {
            Some(own) => {
                let (given, whole) = (spelt[at].counted_from(&view.ranges[at].first), whole_dimension(at));
                let first = if own.first.is_some() { given.first } else { whole.first };
                Range { first, last: if own.last.is_some() { given.last } else { whole.last } }
            }
            None => whole_dimension(at),
        };
        let fits = !view.ranges.is_empty() && bounds.len() <= view.ranges.len();
        let conditional = view.array.as_ref().and_then(|it| it.conditional);
        fits.then(|| Extent { ranges: (0..view.ranges.len()).map(range).collect(), at, conditional })
    }

    /// Whether what holds only on an earlier condition can be trusted here. A later condition may be the same
    /// one, or its opposite.
    pub(super) fn can_trust(&self, conditional: Option<Time>) -> bool {
        conditional.is_none_or(|since| self.guard <= since)
    }
}
