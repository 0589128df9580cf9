//! The storage that names stand for, and what is known of it.

use std::rc::Rc;

use accinst_grammars::program::{Name, Shape};
use rustc_hash::FxHashMap;

use super::state::{Datum, Fresh, State, Storage};
use super::{Time, Walk};
use crate::analysis::behaviour::{Home, Place, Residence, THIS, Variable, VariableId};
use crate::analysis::whole::{FileId, GlobalId};

pub(super) type ObjectId = usize;

const DEEPEST_MEMBER: usize = 8;

#[derive(Default)]
pub(super) struct Objects<'a> {
    list: Vec<Object<'a>>,
    globals: FxHashMap<GlobalId, ObjectId>,
    members: FxHashMap<(ObjectId, &'a Name), ObjectId>,
}

#[derive(Default)]
pub(super) struct Object<'a> {
    /// Its declaration, if it is a whole variable.
    pub(super) variable: Option<(FileId, &'a Variable)>,
    pub(super) parent: Option<ObjectId>,
    pub(super) members: Vec<ObjectId>,
    /// The global that it is, or is a member of.
    pub(super) global: Option<GlobalId>,
    pub(super) born: Time,
    /// Whether it comes from code that is not followed, which may have mapped it.
    pub(super) is_foreign: bool,
    /// Whether a pointer other than its own may lead to it.
    pub(super) is_aliased: bool,
    /// Whether it is known to have elements.
    pub(super) is_array: bool,
    /// Whether any term has taken its value, so that a change of that matters.
    pub(super) has_value: bool,
    pub(super) last_host_use: Time,
}

/// What a place leads to.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) object: ObjectId,
    /// Whether the name stands for only a part of it, or for many objects like it.
    pub(super) is_part: bool,
}

impl<'a> std::ops::Index<ObjectId> for Objects<'a> {
    type Output = Object<'a>;

    fn index(&self, id: ObjectId) -> &Object<'a> {
        &self.list[id]
    }
}

impl std::ops::IndexMut<ObjectId> for Objects<'_> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Self::Output {
        &mut self.list[id]
    }
}

impl<'a> Objects<'a> {
    /// An object and its members, at any depth.
    pub(super) fn family(&self, id: ObjectId) -> Vec<ObjectId> {
        let (mut family, mut next) = (vec![id], 0);
        while let Some(&member) = family.get(next) {
            family.extend(&self[member].members);
            next += 1;
        }
        family
    }

    pub(super) fn holders(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(self[id].parent, |&parent| self[parent].parent)
    }
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn new_object(&mut self, object: Object<'a>) -> ObjectId {
        self.objects.list.push(Object { born: self.clock, ..object });
        self.objects.list.len() - 1
    }

    pub(super) fn variable(&self, id: VariableId) -> &'a Variable {
        self.whole.variable(self.frame().file, id)
    }

    pub(super) fn name(&self, place: &Place) -> String {
        let own =
            (place.variable != THIS || place.members.is_empty()).then(|| &self.variable(place.variable).name);
        let parts: Vec<&str> = own.into_iter().chain(&place.members).map(Name::as_str).collect();
        let is_pointer = self.variable(place.variable).shape == Shape::Pointer;
        let joined = parts.join(if self.part().is_fortran { "%" } else { "." });
        if is_pointer { joined.replacen('.', "->", 1) } else { joined }
    }

    pub(super) fn global_object(&mut self, id: GlobalId) -> ObjectId {
        self.objects.globals.get(&id).copied().unwrap_or_else(|| {
            let global = &self.whole.globals[id];
            let (variable, is_array) =
                (Some((global.file, global.variable)), global.variable.shape != Shape::Scalar);
            let object =
                self.new_object(Object { variable, global: Some(id), is_array, ..Object::default() });
            self.objects[object].born = 0;
            self.objects.globals.insert(id, object);
            object
        })
    }

    /// The object of a variable itself, which for a pointer need not be the one that it leads to.
    pub(super) fn variable_object(&mut self, id: VariableId) -> ObjectId {
        let (whole, file, variable) = (self.whole, self.frame().file, self.variable(id));
        if let Some(global) = whole.global_id(file, id) {
            return self.global_object(global);
        }
        let is_owner = |frame: &super::Frame| match variable.home {
            Home::Local(function) => {
                frame.file == file && whole.procedures[frame.procedure].procedure.function == function
            }
            _ => true,
        };
        let owner = self.frames.iter().rposition(is_owner);
        let depth = owner.unwrap_or(self.frames.len() - 1);
        if let Some(&known) = self.frames[depth].objects.get(&id) {
            return known;
        }
        let procedure = whole.procedures[self.frames[depth].procedure].procedure;
        let is_from_caller = id == THIS || procedure.parameters.contains(&id) || variable.is_reference;
        let is_foreign =
            owner.is_none() || is_from_caller || variable.is_doubtful || self.frames[depth].has_unseen_uses;
        let is_array = variable.shape != Shape::Scalar;
        let object = self.new_object(Object {
            variable: Some((file, variable)),
            is_foreign,
            is_array,
            ..Object::default()
        });
        self.objects[object].born = self.frames[depth].start;
        self.frames[depth].objects.insert(id, object);
        self.frames[depth].own.push(object);
        object
    }

    pub(super) fn member_object(&mut self, parent: ObjectId, name: &'a Name) -> ObjectId {
        // A list that is walked has no end of members, so the deeper ones all count as the one that is given
        // up.
        if self.objects.holders(parent).nth(DEEPEST_MEMBER).is_some() {
            self.lose(parent);
            return parent;
        }
        self.objects.members.get(&(parent, name)).copied().unwrap_or_else(|| {
            let global = self.objects[parent].global;
            let member = self.new_object(Object { parent: Some(parent), global, ..Object::default() });
            self.objects[member].born = self.objects[parent].born;
            self.objects[parent].members.push(member);
            self.objects.members.insert((parent, name), member);
            member
        })
    }

    /// The variable or the member that a place names, without following it if it is a pointer.
    pub(super) fn slot(&mut self, place: &'a Place) -> Found {
        let mut found = Found { object: self.variable_object(place.variable), is_part: place.is_of_element };
        for name in &place.members {
            found = self.followed(found);
            found.object = self.member_object(found.object, name);
        }
        found
    }

    pub(super) fn followed(&self, slot: Found) -> Found {
        match self.state.data.get(&slot.object) {
            Some(datum) => Found {
                object: datum.target.unwrap_or(slot.object),
                is_part: slot.is_part || datum.is_offset,
            },
            None => slot,
        }
    }

    pub(super) fn find(&mut self, place: &'a Place) -> Found {
        let slot = self.slot(place);
        self.followed(slot)
    }

    pub(super) fn datum(&self, id: ObjectId) -> Datum<'a> {
        self.datum_in(&self.state, id)
    }

    pub(super) fn datum_in(&self, state: &State<'a>, id: ObjectId) -> Datum<'a> {
        self.budget.note_look_up();
        state.data.get(&id).map_or_else(|| self.at_start(state, id), |datum| (**datum).clone())
    }

    fn at_start(&self, state: &State<'a>, id: ObjectId) -> Datum<'a> {
        let object = &self.objects[id];
        if let Some(parent) = object.parent {
            let parent = self.datum_in(state, parent);
            let is_all_seen = parent.most_entries.is_some() && !parent.is_lost && !self.whole.may_map_members;
            return Datum {
                most_entries: is_all_seen.then_some(0),
                is_lost: parent.is_lost,
                ..Datum::default()
            };
        }
        let is_dynamic = object.variable.is_some_and(|(_, it)| it.is_dynamic);
        let unused =
            Datum { storage: if is_dynamic { Storage::None } else { Storage::Unknown }, ..Datum::absent() };
        let Some(id) = object.global else {
            return if object.is_foreign { Datum::default() } else { unused };
        };
        let global = &self.whole.globals[id];
        let is_known = state.as_at_start.contains(id) && !global.is_doubtful;
        let resident = |fresh| Datum {
            fewest_entries: 1,
            fresh: if is_known { fresh } else { Fresh::Unknown },
            ..Datum::default()
        };
        match global.residence {
            _ if global.is_doubtful && !self.is_alone => Datum::lost(),
            Some(_) if global.variable.shape == Shape::Pointer => Datum::default(),
            Some((file, Residence::Unfilled(clause))) if global.variable.initial.is_none() => {
                let clause = self.whole.spot(file, clause);
                Datum { mapped_at: Some(clause), ..resident(Fresh::Unfilled(clause)) }
            }
            Some((_, Residence::Unclear)) if !self.is_alone => Datum::lost(),
            Some(_) => resident(Fresh::Both),
            None if is_known => Datum { is_set_on_host: global.variable.initial.is_some(), ..unused },
            None => Datum::default(),
        }
    }

    pub(super) fn store(&mut self, id: ObjectId, datum: Datum<'a>) {
        if self.state.data.get(&id).is_some_and(|known| **known == datum) {
            return;
        }
        if let Some(global) = self.objects[id].global.filter(|_| !datum.is_lost) {
            let has_contents = datum.fresh != Fresh::Unknown || datum.shutdown.is_some() || datum.is_mapped();
            let sets = [(&mut self.state.with_contents, has_contents), (&mut self.state.with_mapping, true)];
            for (set, _) in sets.into_iter().filter(|(set, is_member)| *is_member && !set.contains(global)) {
                Rc::make_mut(set).grow_and_insert(global);
            }
        }
        self.state.data.insert(id, Rc::new(datum));
    }

    pub(super) fn change(&mut self, id: ObjectId, change: impl FnOnce(&mut Datum<'a>)) {
        let mut datum = self.datum(id);
        change(&mut datum);
        self.store(id, datum);
    }
}
