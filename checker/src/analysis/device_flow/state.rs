//! What is known at one moment of a walk. A copy of it costs little, so each branch has its own.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use imbl::OrdMap;

use super::Time;
use super::extents::Extent;
use super::objects::ObjectId;
use super::queues::Queued;
use crate::analysis::affine::Polynomial;
use crate::analysis::behaviour::Touched;
use crate::analysis::whole::{Spot, Whole};

#[derive(Clone)]
pub(super) struct State<'a> {
    /// An object that is not here is as it was at its start.
    pub(super) data: OrdMap<ObjectId, Rc<Datum<'a>>>,
    pub(super) values: OrdMap<ObjectId, Rc<Polynomial>>,
    pub(super) queued: OrdMap<ObjectId, Queued<'a>>,
    /// The globals of whose copies, and of whose mappings, there may be something to forget.
    pub(super) with_contents: Rc<FixedBitSet>,
    pub(super) with_mapping: Rc<FixedBitSet>,
    /// The globals that may still be as they were when the program started.
    pub(super) as_at_start: Rc<FixedBitSet>,
    /// Whether no path comes here.
    pub(super) is_dead: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Datum<'a> {
    /// How many open regions hold it on the device.
    pub(super) regions: u32,
    /// How many `enter data` directives surely do. A caller's or a `declare`'s hold counts as one.
    pub(super) fewest_entries: u32,
    /// How many may, or `None` if that is not known.
    pub(super) most_entries: Option<u32>,
    /// Whether it has a name or a piece that is not followed, so that nothing can be said of it.
    pub(super) is_lost: bool,
    pub(super) fresh: Fresh<'a>,
    pub(super) mapped_at: Option<Spot<'a>>,
    /// The `exit data` or the region that last took it off the device.
    pub(super) removed_at: Option<Spot<'a>>,
    pub(super) shutdown: Option<Spot<'a>>,
    pub(super) storage: Storage<'a>,
    pub(super) bounds: Option<Extent<'a>>,
    /// The part of it that is on the device.
    pub(super) section: Option<Extent<'a>>,
    /// For a pointer, the object that it leads to, if that is not its own.
    pub(super) target: Option<ObjectId>,
    /// Whether it leads somewhere into its target.
    pub(super) is_offset: bool,
    pub(super) is_set_on_host: bool,
    pub(super) may_be_used_on_device: bool,
    /// Whether `host_data` makes its name stand for its address on the device.
    pub(super) is_device_address: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Storage<'a> {
    #[default]
    Unknown,
    /// A pointer or an allocatable that has none yet.
    None,
    Allocated(Spot<'a>),
    Freed(Spot<'a>),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Fresh<'a> {
    #[default]
    Unknown,
    Both,
    OnHost(Write<'a>),
    OnDevice(Write<'a>),
    /// The device has only some of the elements, and the rest have no values there.
    PartlyOnDevice(Write<'a>),
    /// The clause gave the device's copy no values.
    Unfilled(Spot<'a>),
    /// The device's copy is gone, through this clause, and its values with it.
    Discarded(Write<'a>, Option<Spot<'a>>),
}

#[derive(Clone, Copy)]
pub(super) struct Write<'a> {
    pub(super) at: Spot<'a>,
    /// `None` for one by a library.
    pub(super) touched: Option<&'a Touched>,
    /// If it happens only on some condition, the time when that condition ended.
    pub(super) conditional: Option<Time>,
}

impl PartialEq for Write<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at && self.conditional.is_some() == other.conditional.is_some()
    }
}

impl State<'_> {
    pub(super) fn new(whole: &Whole, is_program_start: bool) -> Self {
        let at_start =
            |set: &FixedBitSet| Rc::new(if is_program_start { set.clone() } else { FixedBitSet::new() });
        State {
            data: OrdMap::new(),
            values: OrdMap::new(),
            queued: OrdMap::new(),
            with_contents: at_start(&whole.resident),
            with_mapping: Rc::default(),
            as_at_start: at_start(&whole.everything.moved),
            is_dead: false,
        }
    }
}

impl<'a> Datum<'a> {
    pub(super) fn absent() -> Datum<'a> {
        Datum { most_entries: Some(0), ..Datum::default() }
    }

    pub(super) fn lost() -> Datum<'a> {
        Datum { is_lost: true, ..Datum::default() }
    }

    pub(super) fn is_mapped(&self) -> bool {
        !self.is_lost && self.regions + self.fewest_entries > 0
    }

    pub(super) fn is_absent(&self) -> bool {
        !self.is_lost && self.regions == 0 && self.most_entries == Some(0)
    }

    pub(super) fn is_allocated(&self) -> bool {
        matches!(self.storage, Storage::Allocated(_))
    }

    /// What holds on both of two paths.
    pub(super) fn joined(&self, other: &Datum<'a>) -> Datum<'a> {
        // `if (.not. allocated(a)) allocate(a(n))`: code that goes on to use it counts on the allocation.
        let has_no_storage =
            |it: &Datum| matches!(it.storage, Storage::None | Storage::Freed(_)) && it.is_absent();
        match (has_no_storage(self), has_no_storage(other)) {
            (true, false) => return other.with_uncertain_mapping(),
            (false, true) => return self.with_uncertain_mapping(),
            _ => {}
        }
        let both = |one: Option<Spot<'a>>, other: Option<Spot>| one.filter(|_| other.is_some());
        let are_alike = std::mem::discriminant(&self.storage) == std::mem::discriminant(&other.storage);
        Datum {
            regions: self.regions.min(other.regions),
            fewest_entries: self.fewest_entries.min(other.fewest_entries),
            most_entries: self
                .most_entries
                .zip(other.most_entries)
                .map(|(a, b)| a.max(b))
                .filter(|_| self.regions == other.regions),
            is_lost: self.is_lost || other.is_lost || self.target != other.target,
            fresh: self.fresh.joined(other.fresh),
            mapped_at: self.mapped_at.or(other.mapped_at),
            removed_at: self.removed_at.or(other.removed_at),
            shutdown: both(self.shutdown, other.shutdown),
            storage: if are_alike { self.storage } else { Storage::Unknown },
            bounds: self.bounds.as_ref().zip(other.bounds.as_ref()).and_then(|(a, b)| a.joined(b)),
            section: self.section.as_ref().zip(other.section.as_ref()).and_then(|(a, b)| a.joined(b)),
            target: self.target.filter(|_| self.target == other.target),
            is_offset: self.is_offset || other.is_offset,
            is_set_on_host: self.is_set_on_host && other.is_set_on_host,
            may_be_used_on_device: self.may_be_used_on_device || other.may_be_used_on_device,
            is_device_address: self.is_device_address || other.is_device_address,
        }
    }

    fn with_uncertain_mapping(&self) -> Datum<'a> {
        let storage = if self.is_allocated() { self.storage } else { Storage::Unknown };
        Datum { storage, ..self.clone() }
    }
}

impl<'a> Fresh<'a> {
    fn joined(self, other: Fresh<'a>) -> Fresh<'a> {
        match (self.write(), other.write()) {
            _ if std::mem::discriminant(&self) != std::mem::discriminant(&other) => Fresh::Unknown,
            (Some(own), Some(others)) if own.conditional < others.conditional => other,
            _ => self,
        }
    }

    pub(super) fn write(self) -> Option<Write<'a>> {
        match self {
            Fresh::OnHost(write)
            | Fresh::OnDevice(write)
            | Fresh::PartlyOnDevice(write)
            | Fresh::Discarded(write, _) => Some(write),
            _ => None,
        }
    }

    /// The same, if its write happens only on a condition.
    pub(super) fn on_condition(self, now: Time) -> Fresh<'a> {
        match self {
            Fresh::OnHost(write) => Fresh::OnHost(Write { conditional: Some(now), ..write }),
            Fresh::OnDevice(write) => Fresh::OnDevice(Write { conditional: Some(now), ..write }),
            _ => Fresh::Unknown,
        }
    }
}
