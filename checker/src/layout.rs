//! Where a file's procedures lie, and what each can learn from the rest of the file. Facts are kept as
//! digests, because they are only ever compared with those of the file's next version.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use accinst_grammars::program::{Function, FunctionKind, Name, Program, StatementKind, Symbol, SymbolKind};
use accinst_grammars::{Association, Span};
use rustc_hash::FxHasher;

use crate::analysis::File;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    /// Those that lie in no other, in source order.
    pub(crate) procedures: Vec<Procedure>,
    /// What is declared outside the procedures.
    globals: BTreeMap<Name, u64>,
    /// All that may bear on any procedure, such as macros and declarative directives. `None` if nothing was
    /// parsed.
    setting: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Procedure {
    /// Without its class.
    pub(crate) name: Name,
    pub(crate) span: Span,
    /// The names in it that are not its own variables.
    pub(crate) names: Arc<BTreeSet<Name>>,
    pub(crate) has_directive: bool,
    /// Whether it holds a part of the file's setting, or may.
    pub(crate) is_far_reaching: bool,
    /// What its callers learn from it: its arguments, or all of it if it has no directive.
    outside: u64,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

fn declaration(symbol: &Symbol) -> u64 {
    let value = if let SymbolKind::Constant(value) = symbol.kind { value } else { None };
    let kinds = (
        std::mem::discriminant(&symbol.kind),
        symbol.element as u8,
        symbol.shape as u8,
        symbol.storage as u8,
    );
    digest((value, kinds, symbol.is_read_only, symbol.is_alias, symbol.is_allocatable, symbol.may_be_hidden))
}

fn has_one_in(sorted: &[Span], span: &Span) -> bool {
    sorted.get(sorted.partition_point(|it| it.start < span.start)).is_some_and(|it| it.start < span.end)
}

impl Layout {
    /// `programs` are those of one reading.
    pub(crate) fn of(file: &File, programs: &[Program]) -> Layout {
        let Some(program) = programs.first() else { return Layout::default() };
        let (directives, setting) = places(file, programs);
        let mut mentions: Vec<_> = program.mentions().iter().collect();
        mentions.sort_by_key(|(_, span)| span.start);
        let declarations = programs.iter().flat_map(|it| it.device_declarations());
        let on_device: BTreeSet<&str> = declarations.flat_map(|it| it.names).collect();
        let mut layout = Layout::default();
        let is_procedure = |it: &&Function| {
            matches!(it.kind, FunctionKind::Procedure | FunctionKind::Main) && !it.is_interface
        };
        for function in program.functions.iter().filter(is_procedure) {
            let (span, text) = (function.span.clone(), file.source.text());
            if layout.procedures.last().is_some_and(|last| span.start < last.span.end) {
                continue;
            }
            let own = mentions[mentions.partition_point(|it| it.1.start < span.start)..].iter();
            let symbols = own.take_while(|it| it.1.start < span.end).map(|(id, _)| &program[*id]);
            let is_local = |it: &Symbol| it.kind == SymbolKind::Variable && span.contains(&it.span.start);
            let has_directive = has_one_in(&directives, &span);
            let arguments: Vec<u64> =
                function.parameters.iter().map(|&id| declaration(&program[id])).collect();
            layout.procedures.push(Procedure {
                name: function.name.rsplit("::").next().unwrap_or_default().into(),
                names: Arc::new(symbols.filter(|it| !is_local(it)).map(|it| it.name.clone()).collect()),
                has_directive,
                is_far_reaching: function.is_broken
                    || has_one_in(&setting, &span)
                    || on_device.contains(&*function.name),
                outside: if has_directive {
                    digest((arguments, program.argument_uses(function)))
                } else {
                    digest(&text[span.clone()])
                },
                span,
            });
        }
        let is_global = |it: &&Symbol| program.functions[it.owner].kind == FunctionKind::Declarations;
        for symbol in program.symbols.iter().filter(is_global).filter(|it| it.kind != SymbolKind::Procedure) {
            let known = layout.globals.entry(symbol.name.clone()).or_default();
            *known = digest((*known, declaration(symbol)));
        }
        let modules = program.functions.iter().filter(|it| it.kind == FunctionKind::Declarations);
        let modules: Vec<_> = modules.map(|it| (&it.name, it.sees_hidden, it.is_broken)).collect();
        let texts: Vec<&[u8]> = setting.iter().map(|span| &file.source.text()[span.clone()]).collect();
        Layout { setting: Some(digest((modules, texts, on_device))), ..layout }
    }

    /// The layout of a whole text, when this is that of the text without some procedures.
    pub(crate) fn completed(&self, left_out: &[&Procedure]) -> Option<Layout> {
        let mut whole = self.clone();
        whole.procedures.extend(left_out.iter().copied().cloned());
        whole.procedures.sort_by_key(|it| it.span.start);
        // One whose END is half typed swallows those after it.
        whole.procedures.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start).then_some(whole)
    }

    pub(crate) fn has_all(&self, procedures: &[&Procedure]) -> bool {
        let find =
            |wanted: &Procedure| self.procedures.binary_search_by_key(&wanted.span.start, |it| it.span.start);
        procedures.iter().all(|wanted| find(wanted).is_ok_and(|at| self.procedures[at].span == wanted.span))
    }

    /// The names that mean something else than before, or `None` if anything may have changed.
    pub(crate) fn changes_from(&self, earlier: &Layout) -> Option<Vec<Name>> {
        fn facts(layout: &Layout) -> rustc_hash::FxHashSet<(&Name, u64)> {
            let procedures = layout.procedures.iter().map(|it| (&it.name, it.outside));
            procedures.chain(layout.globals.iter().map(|(name, &digest)| (name, digest))).collect()
        }
        let is_same_setting = self.setting.is_some() && self.setting == earlier.setting;
        is_same_setting
            .then(|| facts(self).symmetric_difference(&facts(earlier)).map(|it| it.0.clone()).collect())
    }
}

/// Where the directives stand, and where the parts of the file's setting do. Both are in order.
fn places(file: &File, programs: &[Program]) -> (Vec<Span>, Vec<Span>) {
    let mut directives = Vec::new();
    let mut setting: Vec<Span> = file.source.preprocessor_lines().cloned().collect();
    setting.extend(file.suppressions.iter().filter_map(|it| it.whole_file_comment.clone()));
    for program in programs {
        program.visit(&mut |_, statement| {
            if let StatementKind::Construct(construct) = &statement.kind {
                let directive = &construct.directive;
                directives.push(directive.span.clone());
                setting.extend(
                    (directive.association() == Association::Declaration && !directive.leaves.is_empty())
                        .then(|| directive.span.clone()),
                );
            }
        });
        let changes_runtime = |(id, _): &&(_, Span)| program[*id].name.starts_with("omp_set_");
        setting.extend(program.mentions().iter().filter(changes_runtime).map(|(_, span)| span.clone()));
    }
    for spans in [&mut directives, &mut setting] {
        spans.sort_by_key(|span| span.start);
        spans.dedup();
    }
    (directives, setting)
}
