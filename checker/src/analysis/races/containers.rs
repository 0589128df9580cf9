//! Threads that add to, or take from, one container of the C++ library.

use accinst_grammars::Language;
use accinst_grammars::program::{Expr, ExprKind, Operator, Shape, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MOST_USES, Protection, Race, RaceKind};
use crate::analysis::body::Use;
use crate::analysis::{Body, EventKind, Mode, Site, is_among};

/// The containers whose `m[key]` inserts a key that is not there.
const MAPS: &[&str] = &["map", "unordered_map"];
const OTHER_CONTAINERS: &str = "deque forward_list list multimap multiset priority_queue queue set stack \
    string unordered_multimap unordered_multiset unordered_set vector";

/// The methods that change how many elements there are, or where they lie.
const RESTRUCTURING: &str = "append assign clear emplace emplace_after emplace_back emplace_front \
    emplace_hint erase erase_after extract insert insert_after insert_or_assign merge pop pop_back \
    pop_front push push_back push_front rehash reserve resize shrink_to_fit splice try_emplace";

/// `is_concurrent` tells whether several threads make an access to one object.
pub(super) fn find<'a>(
    site: Site<'_, 'a>,
    is_concurrent: impl Fn(&Use<'a>) -> bool,
    races: &mut Vec<Race<'a>>,
) {
    let body = site.body;
    if body.program.language != Language::Cpp {
        return;
    }
    let mut calls_by_object = FxHashMap::default();
    for event in body.landmarks.calls.within(body.extent(site.id)).iter().map(|&at| &body.events[at]) {
        if let EventKind::Call { callee, .. } = event.kind
            && let ExprKind::Member(object, method) = &callee.kind
            && is_among(RESTRUCTURING, method)
        {
            calls_by_object.insert(std::ptr::from_ref::<Expr>(object), callee);
        }
    }
    let mut reported = FxHashSet::default();
    for used in body.uses_in(site.id) {
        let call = calls_by_object.get(&std::ptr::from_ref(used.expr));
        let may_store = used.mode == Mode::Write || call.is_some() || is_bound_to_reference(body, &used);
        let (kind, span) = match call {
            Some(callee) if body.is_container_method(callee) => (RaceKind::ContainerMethod, &callee.span),
            _ if may_store && body.has_key(used.expr) && !is_filled(site, &used) => {
                (RaceKind::MapSubscript, &used.expr.span)
            }
            _ => continue,
        };
        if is_concurrent(&used)
            && body.protection(used.node, used.at, site.id) == Protection::None
            && reported.insert(used.symbol)
        {
            let (symbol, span, construct, directive) = (used.symbol, span.clone(), site.id, site.directive);
            races.push(Race { kind, symbol, span, other: None, is_whole: false, construct, directive });
        }
    }
}

/// `auto &x = m[key]`, as opposed to a look-up such as `const auto &x = m[key]`, whose key is most likely
/// there.
fn is_bound_to_reference(body: &Body, used: &Use) -> bool {
    let EventKind::Access(next) = body.events[used.at + 1].kind else { return false };
    let reference = &body.program[next.symbol];
    reference.is_alias && !reference.is_read_only && next.value.is_some_and(|it| std::ptr::eq(it, used.expr))
}

/// Whether the function may have put the keys into a map before the construct.
fn is_filled(site: Site, map: &Use) -> bool {
    let body = site.body;
    let earlier = body.changes_of(map.symbol, 0..body.extent(site.id).start);
    earlier.enumerate().any(|(count, change)| count >= MOST_USES || !body.adds_no_key(&change))
}

fn library_type(symbol: &Symbol) -> &str {
    symbol.type_name().trim_start_matches("std::")
}

pub(super) fn is_container(symbol: &Symbol) -> bool {
    let name = library_type(symbol);
    MAPS.contains(&name) || is_among(OTHER_CONTAINERS, name)
}

impl Body<'_> {
    /// The container of `v.push_back`, or of another method that restructures one.
    pub(in crate::analysis) fn restructured<'e>(&self, callee: &'e Expr) -> Option<&'e Expr> {
        let ExprKind::Member(object, method) = &callee.kind else { return None };
        (is_among(RESTRUCTURING, method) && self.is_container_method(callee)).then_some(object)
    }

    /// `v.push_back`, where `v` is a container of the library.
    pub(super) fn is_container_method(&self, callee: &Expr) -> bool {
        let ExprKind::Member(object, _) = &callee.kind else { return false };
        self.one_object(object).is_some_and(is_container)
    }

    /// The variable of `v`, `this->v` or `*p`, as opposed to an element of an array of containers.
    fn one_object(&self, expr: &Expr) -> Option<&Symbol> {
        let (name, shape) = match &expr.kind {
            ExprKind::Unary(Operator::Dereference, pointer) => (&**pointer, Shape::Pointer),
            _ => (expr, Shape::Scalar),
        };
        let symbol = name.symbol().map(|id| &self.program[id]).or_else(|| self.own_member(name));
        symbol.filter(|symbol| symbol.shape == shape)
    }

    /// `m[key]`, or a part of it such as `m[key].count`.
    fn has_key(&self, designator: &Expr) -> bool {
        let Some(base) = designator.children().next() else { return false };
        let is_map = || self.one_object(base).is_some_and(|symbol| MAPS.contains(&library_type(symbol)));
        matches!(designator.kind, ExprKind::Index(..)) && is_map() || self.has_key(base)
    }

    /// `m.clear()` or `m.reserve(n)`, which add no key.
    fn adds_no_key(&self, used: &Use) -> bool {
        let next_call = self.landmarks.calls.first_in(used.at..self.events.len());
        let Some(EventKind::Call { callee, .. }) = next_call.map(|at| self.events[at].kind) else {
            return false;
        };
        let ExprKind::Member(object, method) = &callee.kind else { return false };
        std::ptr::eq(&**object, used.expr) && matches!(method.as_str(), "clear" | "reserve")
    }
}
