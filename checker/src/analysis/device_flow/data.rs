//! What is known of each variable, kept so that a call, a wait or a branch only visits what it can change.

use accinst_grammars::program::{Program, Storage, SymbolId};
use rustc_hash::FxHashMap;

use super::{Datum, Fresh, Key};

/// A datum's place in the table.
type Slot = usize;

/// A set of data that one step of the program acts on together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Group {
    /// The parts of a variable of which there is something to forget.
    KnownOf(SymbolId),
    /// Likewise, for all the variables that have this reach.
    Known(Reach),
    Queued(Option<i64>),
    Mapped,
    NotLost,
    /// All of which anything at all is known.
    Described,
}

/// Which other functions can name a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    Static,
    /// A member, or a variable whose declaration may be hidden.
    Unsure,
    Local,
}

pub(super) struct Data<'a> {
    program: &'a Program,
    slots: FxHashMap<Key<'a>, Slot>,
    entries: Vec<(SymbolId, Option<Datum<'a>>)>,
    /// A slot stays listed after it has left a group, until the group is next visited.
    groups: FxHashMap<Group, Vec<Slot>>,
    /// Likewise, the queues that have had work since all were last listed.
    queues: Vec<Option<i64>>,
    /// What each change replaced, in order.
    journal: Vec<(Slot, Option<Datum<'a>>)>,
}

/// A moment to compare with, or to go back to.
#[derive(Clone, Copy)]
pub(super) struct Moment(usize);

impl<'a> Data<'a> {
    pub(super) fn new(program: &'a Program) -> Data<'a> {
        let (slots, groups) = Default::default();
        Data { program, slots, entries: Vec::new(), groups, queues: Vec::new(), journal: Vec::new() }
    }

    pub(super) fn get(&self, key: &Key<'a>) -> Option<Datum<'a>> {
        self.entries[*self.slots.get(key)?].1.clone()
    }

    pub(super) fn insert(&mut self, key: Key<'a>, datum: Datum<'a>) {
        let symbol = key.0;
        let slot = *self.slots.entry(key).or_insert_with(|| {
            self.entries.push((symbol, None));
            self.entries.len() - 1
        });
        self.set(slot, Some(datum));
    }

    /// Changes one datum, which starts as the default if it is new.
    pub(super) fn change(&mut self, key: Key<'a>, change: impl FnOnce(&mut Datum<'a>)) {
        let mut datum = self.get(&key).unwrap_or_default();
        change(&mut datum);
        self.insert(key, datum);
    }

    /// `change` must take each datum out of the group.
    pub(super) fn change_all(&mut self, group: Group, change: impl Fn(&mut Datum<'a>)) {
        for slot in self.groups.remove(&group).unwrap_or_default() {
            let Some(mut datum) = self.entries[slot].1.clone() else { continue };
            if self.groups_of(slot).any(|it| it == group) {
                change(&mut datum);
                debug_assert!(self.entries[slot].1.as_ref() != Some(&datum), "it must leave the group");
                self.set(slot, Some(datum));
            }
        }
    }

    /// The queues that may have work. The caller must empty each that has a number.
    pub(super) fn take_queues(&mut self) -> Vec<Option<i64>> {
        std::mem::take(&mut self.queues).into_iter().chain([None]).collect()
    }

    pub(super) fn now(&self) -> Moment {
        Moment(self.journal.len())
    }

    pub(super) fn go_back(&mut self, moment: Moment) {
        for (slot, earlier) in self.changed_since(moment) {
            self.set(slot, earlier);
        }
        self.journal.truncate(moment.0);
    }

    /// Calls `join` with each datum that has changed, and with what it was at that moment.
    pub(super) fn join(&mut self, moment: Moment, join: impl Fn(&mut Datum<'a>, Datum<'a>)) {
        for (slot, earlier) in self.changed_since(moment) {
            let Some(mut datum) = self.entries[slot].1.clone() else { continue };
            join(&mut datum, earlier.unwrap_or_default());
            self.set(slot, Some(datum));
        }
    }

    fn changed_since(&self, moment: Moment) -> Vec<(Slot, Option<Datum<'a>>)> {
        let mut changes = self.journal[moment.0..].to_vec();
        changes.sort_by_key(|(slot, _)| *slot);
        changes.dedup_by_key(|(slot, _)| *slot);
        changes
    }

    fn set(&mut self, slot: Slot, datum: Option<Datum<'a>>) {
        if self.entries[slot].1 == datum {
            return;
        }
        self.queues.extend(datum.as_ref().and_then(|it| it.queued.as_ref()).map(|queued| queued.queue));
        self.journal.push((slot, std::mem::replace(&mut self.entries[slot].1, datum)));
        for group in self.groups_of(slot) {
            self.groups.entry(group).or_default().push(slot);
        }
    }

    fn groups_of(&self, slot: Slot) -> impl Iterator<Item = Group> + use<> {
        let (symbol, datum) = &self.entries[slot];
        let groups = datum.as_ref().map(|datum| {
            let is_known = datum.fresh != Fresh::Unknown || datum.shutdown.is_some();
            [
                is_known.then_some(Group::KnownOf(*symbol)),
                is_known.then(|| Group::Known(self.reach(*symbol))),
                datum.queued.as_ref().map(|queued| Group::Queued(queued.queue)),
                datum.is_mapped().then_some(Group::Mapped),
                (!datum.is_lost).then_some(Group::NotLost),
                (*datum != Datum::lost()).then_some(Group::Described),
            ]
        });
        groups.into_iter().flatten().flatten()
    }

    fn reach(&self, symbol: SymbolId) -> Reach {
        let symbol = &self.program[symbol];
        match symbol.storage {
            Storage::Static => Reach::Static,
            Storage::Automatic | Storage::Parameter if !symbol.may_be_hidden => Reach::Local,
            _ => Reach::Unsure,
        }
    }
}
