//! What `acc routine` and `omp declare target` declare for a device.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Directive, Function, FunctionKind, Program, Statement, StatementKind, SymbolId, SymbolKind};
use crate::tables::{ClauseName, LeafName};
use crate::{Model, Span};

/// A directive that declares things for a device, with what it applies to.
#[doc(hidden)]
pub struct DeviceDeclaration<'a> {
    pub directive: &'a Directive,
    /// The names in its lists, or else those of the declarations that it stands before or in.
    pub names: Vec<&'a str>,
    /// For a C directive with no list, the variables and functions that are declared under it.
    pub declared: Vec<SymbolId>,
    /// For a C `declare target` with no list, the text up to its END.
    block: Option<Span>,
}

impl Program {
    #[doc(hidden)]
    pub fn device_declarations(&self) -> Vec<DeviceDeclaration<'_>> {
        let mut found = Vec::new();
        self.functions
            .iter()
            .for_each(|function| self.collect_declarations(function, &function.body, &mut found));
        found
    }

    fn collect_declarations<'a>(
        &'a self,
        function: &'a Function,
        statements: &'a [Statement],
        found: &mut Vec<DeviceDeclaration<'a>>,
    ) {
        // The indices of the C directives with no list that apply to the next declaration.
        let mut open: Vec<usize> = Vec::new();
        for statement in statements {
            match &statement.kind {
                StatementKind::Declare { symbol, .. } => {
                    if let Some(&innermost) = open.last() {
                        found[innermost].declared.push(*symbol);
                        found[innermost].names.push(&self[*symbol].name);
                    }
                    open.retain(|_| self.model == Model::OpenMp);
                }
                StatementKind::Construct(it)
                    if it.directive.has_any(&[
                        LeafName::Routine,
                        LeafName::DeclareTarget,
                        LeafName::BeginDeclareTarget,
                    ]) =>
                {
                    let (directive, mut names) = (&it.directive, listed_names(&it.directive));
                    if directive.is_end {
                        let block = open.pop().and_then(|index| found[index].block.as_mut());
                        block.into_iter().for_each(|block| block.end = directive.span.start);
                        continue;
                    }
                    let is_in_procedure =
                        self.language.is_fortran() && function.kind == FunctionKind::Procedure;
                    names.extend((names.is_empty() && is_in_procedure).then_some(function.name.as_str()));
                    let opens = names.is_empty() && !self.language.is_fortran();
                    open.extend(opens.then_some(found.len()));
                    let block =
                        (opens && self.model == Model::OpenMp).then_some(directive.span.end..usize::MAX);
                    found.push(DeviceDeclaration { directive, names, declared: Vec::new(), block });
                }
                _ => statement.bodies().for_each(|body| self.collect_declarations(function, body, found)),
            }
        }
    }

    /// The level of each Fortran `acc routine` that names one for all devices, and has no dimension.
    pub(crate) fn routine_levels(&self) -> FxHashMap<&str, &str> {
        let mut levels = FxHashMap::default();
        for DeviceDeclaration { directive, names, .. } in self.device_declarations() {
            let is_level = |name: &str| matches!(name, "gang" | "worker" | "vector" | "seq");
            let is_sure = self.language.is_fortran()
                && directive.is_whole()
                && !directive.has_clause(ClauseName::DeviceType)
                && !directive.has_clause(ClauseName::Bind);
            let level = directive.clauses.iter().find(|it| is_level(&it.name) && it.arguments.is_none());
            if let (Some(level), [name], true) = (level, &names[..], is_sure) {
                levels.insert(*name, level.name.as_str());
            }
        }
        levels
    }

    /// The variables that are on a device for the whole run.
    #[doc(hidden)]
    pub fn device_variables(&self) -> FxHashSet<SymbolId> {
        let all = || (0..self.symbols.len()).map(SymbolId::new);
        let mut variables: FxHashSet<_> = all().filter(|&id| self[id].is_on_device).collect();
        self.visit(&mut |_, statement| match &statement.kind {
            StatementKind::Construct(it) if it.directive.is(LeafName::Declare) => variables
                .extend(it.directive.clauses.iter().flat_map(|clause| clause.variables()).map(|(id, _)| id)),
            _ => {}
        });
        let mut by_name: FxHashMap<&str, Vec<SymbolId>> = FxHashMap::default();
        for declaration in self.device_declarations().into_iter().filter(|_| self.model == Model::OpenMp) {
            if by_name.is_empty() {
                all().for_each(|id| by_name.entry(&self[id].name).or_default().push(id));
            }
            let named = declaration.names.iter().filter_map(|name| by_name.get(name)).flatten();
            let offset = declaration.directive.span.start;
            variables
                .extend(named.filter(|&&id| self[id].scope.contains(&offset)).chain(&declaration.declared));
        }
        variables
    }

    /// The names by which the procedures that are declared for a device may be called. Some may be variables.
    #[doc(hidden)]
    pub fn device_procedures(&self) -> impl Iterator<Item = String> {
        let is_for_device =
            |it: &DeviceDeclaration| it.directive.keyword(ClauseName::DeviceType) != Some("host");
        self.device_declarations().into_iter().filter(is_for_device).flat_map(|declaration| {
            let is_variable = |at: usize| {
                declaration.declared.get(at).is_some_and(|&id| self[id].kind != SymbolKind::Procedure)
            };
            let named = declaration.names.iter().enumerate().filter(|&(at, _)| !is_variable(at));
            let named = named.map(|(_, name)| name.rsplit("::").next().unwrap_or(name).to_owned());
            let block = declaration.block.clone().unwrap_or_default();
            let later = &self.functions[self.functions.partition_point(|it| it.span.start < block.start)..];
            let defined = later
                .iter()
                .take_while(|it| it.span.start < block.end)
                .flat_map(|it| it.heading.called_as.clone());
            named.chain(defined).collect::<Vec<_>>()
        })
    }
}

fn listed_names(directive: &Directive) -> Vec<&str> {
    let clauses =
        directive.clauses.iter().filter(|it| matches!(it.name.as_str(), "to" | "enter" | "link" | "local"));
    let lists = directive.arguments.iter().chain(clauses.flat_map(|it| &it.arguments));
    lists.flat_map(|list| &list.items).map(|item| item.last_word.as_str()).collect()
}
