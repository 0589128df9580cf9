//! Whether a loop that runs in order today could bear being given threads.

use crate::analysis::{Mode, Site};

/// Whether the loop stores to a shared array that it also uses at other subscripts, as in `a[i] = a[i - 1]`.
pub(crate) fn may_depend_on_order(site: Site) -> bool {
    let uses = || site.body.uses_in(site.id).filter(|used| used.mode != Mode::Inquire);
    let mut stores = uses().filter(|it| {
        it.mode.may_write() && it.expr.symbol().is_none() && site.body.is_shared_in(it, site.id)
    });
    stores.any(|store| uses().any(|other| other.symbol == store.symbol && !other.expr.is_like(store.expr)))
}
