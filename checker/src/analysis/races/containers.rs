//! Threads that add to, or take from, one container of the C++ library.

use accinst_grammars::Language;
use accinst_grammars::program::{Expr, ExprKind, Operator, Shape, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MOST_USES, Protection, Race, RaceKind};
use crate::analysis::body::Use;
use crate::analysis::{Body, EventKind, Mode, Site};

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
            && let Some((object, method)) = body.container_method(callee)
            && RESTRUCTURING.split(' ').any(|known| known == method)
        {
            calls_by_object.insert(std::ptr::from_ref(object), &callee.span);
        }
    }
    let mut reported = FxHashSet::default();
    for used in body.uses_in(site.id) {
        let (kind, span) = match calls_by_object.get(&std::ptr::from_ref(used.expr)) {
            Some(&span) => (RaceKind::ContainerMethod, span),
            None if may_insert_key(site, &used) => (RaceKind::MapSubscript, &used.expr.span),
            None => continue,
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

/// `m[key] = x` or `auto &x = m[key]`. A key that is only looked up is most likely there, and so are the keys
/// of a map that the function has filled.
fn may_insert_key(site: Site, used: &Use) -> bool {
    let body = site.body;
    let is_filled = || {
        let mut earlier = body.changes_of(used.symbol, 0..body.extent(site.id).start).take(MOST_USES);
        earlier.any(|it| it.expr.root().is_some() && !body.adds_no_key(&it))
    };
    matches!(used.mode, Mode::Write | Mode::Escape) && body.has_key(used.expr) && !is_filled()
}

fn library_type(symbol: &Symbol) -> &str {
    symbol.type_name().trim_start_matches("std::")
}

pub(super) fn is_container(symbol: &Symbol) -> bool {
    let name = library_type(symbol);
    MAPS.contains(&name) || OTHER_CONTAINERS.split(' ').any(|known| known == name)
}

impl Body<'_> {
    /// The `v` and the `push_back` of `v.push_back`, where `v` is a container of the library.
    pub(super) fn container_method<'e>(&self, callee: &'e Expr) -> Option<(&'e Expr, &'e str)> {
        let ExprKind::Member(object, method) = &callee.kind else { return None };
        is_container(self.one_object(object)?).then_some((object, method))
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
        let is_this = |(object, method): (&Expr, &str)| {
            std::ptr::eq(object, used.expr) && matches!(method, "clear" | "reserve")
        };
        self.container_method(callee).is_some_and(is_this)
    }
}
