//! Whether a loop that runs in order today could bear being given threads.

use accinst_grammars::program::{ExprKind, SymbolId};
use rustc_hash::FxHashSet;

use crate::analysis::{Mode, Site};

pub(crate) fn may_depend_on_order(site: Site) -> bool {
    has_input_or_output(site) || may_share_elements(site)
}

fn has_input_or_output(site: Site) -> bool {
    const WORDS: [&str; 14] = [
        "print", "write", "read", "printf", "fprintf", "puts", "fputs", "putchar", "fwrite", "fread",
        "scanf", "fscanf", "cout", "cerr",
    ];
    let text = &site.file().source.text()[site.body.nodes[site.id].span.clone()];
    let text = String::from_utf8_lossy(text).to_ascii_lowercase();
    text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| WORDS.contains(&word))
}

/// Whether two iterations may meet in a shared array, as in `a[i] = a[i - 1]`, `a[b[i]] += 1` or
/// `p[i] = a[i]`.
fn may_share_elements(site: Site) -> bool {
    let body = site.body;
    let uses = || body.uses_in(site.id).filter(|used| used.mode != Mode::Inquire);
    let mut stores = uses()
        .filter(|it| it.mode.may_write() && it.expr.symbol().is_none() && body.is_shared_in(it, site.id));
    let indexed: FxHashSet<SymbolId> =
        uses().filter(|it| it.expr.symbol().is_none()).map(|it| it.symbol).collect();
    let has_pointer = indexed.iter().any(|&id| body.is_pointer(id));
    // Once all the uses of an array are found alike, its other stores have nothing new to show.
    let mut seen = FxHashSet::default();
    stores.any(|store| {
        let is_indirect = store
            .expr
            .any(&mut |part| matches!(part.kind, ExprKind::Index(..)) && part.root() != Some(store.symbol));
        let may_have_other_name = has_pointer && indexed.len() > 1;
        let mut own_uses = body.uses_of(store.symbol, body.extent(site.id));
        is_indirect
            || may_have_other_name
            || seen.insert(store.symbol)
                && own_uses.any(|other| other.mode != Mode::Inquire && !other.expr.is_like(store.expr))
    })
}
