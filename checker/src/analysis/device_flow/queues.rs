//! What `async`, `nowait` and the waits for them do.

use accinst_grammars::program::{Clause, Item, SymbolId};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Association, Span};

use super::{Datum, DeviceFaultKind, Flow, Group, Queued};
use crate::analysis::Site;

impl<'a> Flow<'_, 'a> {
    pub(super) fn wait_for_all(&mut self) {
        for queue in self.data.take_queues() {
            self.data.change_all(Group::Queued(queue), |datum| datum.queued = None);
        }
    }

    pub(super) fn waits(&mut self, site: Site<'_, 'a>) {
        let directive = site.directive;
        if directive.has_clause(ClauseName::Depend) {
            return self.wait_for_all();
        }
        let own = directive
            .is(LeafName::Wait)
            .then(|| directive.arguments.as_ref().map_or(&[][..], |it| &it.items));
        let lists =
            own.into_iter().chain(directive.clauses.iter().filter(|it| it.name == "wait").map(Clause::items));
        let is_asynchronous = self.queue(site).is_some();
        for list in lists {
            let number =
                |item: &Item| site.program().constant(item.expr.as_ref()?).filter(|_| item.label.is_none());
            let numbers: Option<Vec<i64>> = list.iter().map(number).collect();
            // A queue whose number is not known may be any of those that are named, and the other way round.
            let awaited = match numbers.filter(|numbers| !numbers.is_empty()) {
                Some(numbers) => numbers.into_iter().map(Some).chain([None]).collect(),
                None => self.data.take_queues(),
            };
            for queue in awaited.into_iter().filter(|queue| queue.is_some() || !is_asynchronous) {
                self.data.change_all(Group::Queued(queue), |datum| {
                    // An asynchronous wait hands the work on to its own queue.
                    let handed_on = datum.queued.take().filter(|_| is_asynchronous);
                    datum.queued = handed_on.map(|queued| Queued { queue: None, ..queued });
                });
            }
        }
    }

    /// The queue that a construct works on, with its clause.
    fn queue(&self, site: Site<'_, 'a>) -> Option<(Option<i64>, &'a Span)> {
        let clause = site.clause(if site.is_acc() { ClauseName::Async } else { ClauseName::Nowait })?;
        Some((site.constant("async").filter(|&number| number >= 0), &clause.span))
    }

    /// Whether the construct is surely asynchronous. A variable may hold `acc_async_sync`.
    fn sure_queue(&self, site: Site<'_, 'a>) -> Option<(Option<i64>, &'a Span)> {
        let is_sure = site
            .directive
            .value(ClauseName::Async)
            .is_none_or(|it| site.program().constant(it).is_some_and(|n| n >= 0));
        self.queue(site).filter(|_| is_sure && site.directive.value(ClauseName::Nowait).is_none())
    }

    /// Reports work on data that another queue still writes, and puts the new work on its own queue.
    pub(super) fn enqueue(
        &mut self,
        site: Site<'_, 'a>,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
        [writes_device, writes_host, reads_host]: [bool; 3],
    ) {
        let own = self.queue(site);
        let earlier = datum.queued.take();
        let is_unordered = |earlier: &&Queued| match own {
            // `update self(a)` after `parallel async`.
            None => true,
            // `update self(a) async(2)` after `parallel async(1)`. Two `nowait` constructs share no queue.
            Some((queue, clause)) => {
                let is_other_queue = !site.is_acc() || queue.zip(earlier.queue).is_some_and(|(a, b)| a != b);
                is_other_queue && !writes_device && !std::ptr::eq(earlier.clause, clause)
            }
        };
        if let Some(earlier) = earlier.as_ref().filter(|it| it.writes_device).filter(is_unordered) {
            let is_region_end = !site.is_compute() && site.directive.association() == Association::Block;
            let kind =
                if is_region_end { DeviceFaultKind::EndsTooSoon } else { DeviceFaultKind::StillQueued };
            self.fault(kind, symbol, span, earlier.clause);
        }
        // Work that only reads leaves the earlier queue as the one to wait for.
        if own.is_some() && earlier.is_some() && !writes_device && !writes_host && site.is_compute() {
            datum.queued = earlier;
            return;
        }
        let had = |test: fn(&Queued) -> bool| earlier.as_ref().is_some_and(test);
        datum.queued = self.sure_queue(site).map(|(queue, clause)| Queued {
            // Work from two queues is done when either has been waited for, as far as this can tell.
            queue: queue.filter(|_| earlier.as_ref().is_none_or(|it| it.queue == queue)),
            clause,
            writes_device: writes_device || had(|it| it.writes_device),
            writes_host: writes_host || had(|it| it.writes_host),
            reads_host,
        });
    }
}
