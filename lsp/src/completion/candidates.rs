//! What may stand at one place in a directive.

use std::collections::HashSet;

use accinst_checker::{Options, reduction_operators};
use accinst_grammars::program::{Clause, Directive, Name, Program, Symbol, SymbolKind};
use accinst_grammars::tables::ClauseName;
use accinst_grammars::tables::{ClauseSpec, Items, Layout, LeafName, Presence, Version, clauses_of, name_of};
use accinst_grammars::{Association, Model};
use tower_lsp::lsp_types::CompletionItemKind as Kind;

use super::{Candidate, STAND_IN, Sequel, plain};
use crate::declarations::{Declaration, Finder};
use crate::hover::{of_clause, of_directive};

/// A `map` clause mostly starts with one of these. Any other modifier is rarer than a variable.
const USUAL_MAP_TYPES: [&str; 3] = ["to", "from", "tofrom"];

pub(super) struct Context<'a> {
    pub(super) program: &'a Program,
    pub(super) directive: &'a Directive,
    pub(super) options: &'a Options,
    pub(super) finder: Finder<'a>,
    /// Where the word being typed starts.
    pub(super) offset: usize,
}

/// Where the brackets open that a text has not closed.
pub(super) fn open_brackets(text: &str) -> Vec<usize> {
    let mut open = Vec::new();
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' => open.push(at),
            ')' | ']' => drop(open.pop()),
            _ => {}
        }
    }
    open
}

impl Context<'_> {
    /// `before` is the directive's text from its sentinel to the word being typed.
    pub(super) fn candidates(&self, before: &str) -> Vec<Candidate> {
        if let Some(components) = self.finder.components_at(self.offset) {
            let described = |it: &Declaration| Candidate {
                documentation: Some(self.finder.quoted(it)),
                ..plain(&it.name, Kind::FIELD)
            };
            return components.iter().map(described).collect();
        }
        match open_brackets(before)[..] {
            [] => self.names(before).into_iter().chain(self.clauses()).collect(),
            [only] => self.arguments(&before[only + 1..]),
            _ => self.variables(),
        }
    }

    /// Whether the directive could stop after this text, so that the next key may well be Enter.
    pub(super) fn may_end_after(&self, before: &str) -> bool {
        let typed = before.split_whitespace().collect::<Vec<_>>().join(" ");
        let name = typed.strip_prefix("end ").unwrap_or(&typed);
        let is_whole =
            self.directive.model.chains(self.program.language).iter().any(|it| name_of(it) == name);
        open_brackets(before).is_empty() && (is_whole || self.names(before).is_empty())
    }

    fn admits(&self, since: Version) -> bool {
        let chosen =
            if self.directive.model == Model::OpenAcc { self.options.openacc } else { self.options.openmp };
        chosen.is_none_or(|chosen| since <= chosen)
    }

    /// What is left of each name that starts with the words so far.
    fn names(&self, before: &str) -> Vec<Candidate> {
        let (model, language) = (self.directive.model, self.program.language);
        let typed: String = before.split_whitespace().flat_map(|word| [word, " "]).collect();
        let mut candidates = Vec::new();
        for chain in model
            .chains(language)
            .into_iter()
            .filter(|chain| chain.iter().all(|leaf| self.admits(leaf.since)))
        {
            let name = name_of(&chain);
            let has_end = language.is_fortran()
                && !matches!(chain[0].association, Association::Declaration | Association::Standalone);
            let end = (has_end && !typed.is_empty()).then(|| format!("end {name}"));
            for rest in [Some(name), end].iter().flatten().filter_map(|whole| whole.strip_prefix(&typed)) {
                candidates.push(Candidate {
                    documentation: Some(of_directive(model, &chain)),
                    ..plain(rest, Kind::KEYWORD)
                });
            }
        }
        candidates.extend((typed.is_empty() && language.is_fortran()).then(|| plain("end", Kind::KEYWORD)));
        candidates
    }

    /// The clauses that can still be added here.
    fn clauses(&self) -> Vec<Candidate> {
        let Directive { model, leaves, is_end, .. } = self.directive;
        let has_groups = self.directive.has_device_groups();
        let splits = |clause: &Clause| has_groups && clause.name == ClauseName::DeviceType;
        let (earlier, later) = self
            .directive
            .clauses
            .split_at(self.directive.clauses.partition_point(|it| it.span.start < self.offset));
        let group: Vec<&str> = earlier
            .iter()
            .rev()
            .take_while(|it| !splits(it))
            .chain(later.iter().take_while(|it| !splits(it)))
            .map(|it| it.name.as_str())
            .collect();
        let is_legal = |&(name, since, may_recur): &(&str, Version, bool)| {
            let rules_out = |other: &&str| {
                *other != name
                    && leaves
                        .iter()
                        .flat_map(|leaf| leaf.exclusive)
                        .any(|set| set.contains(name) && set.contains(other))
            };
            let has_one_each = name == "if"
                && *model == Model::OpenMp
                && earlier.iter().all(|it| it.name != ClauseName::If || !it.modifiers().is_empty());
            self.admits(since)
                && (may_recur || has_one_each || !group.contains(&name))
                && !group.iter().any(rules_out)
                && (!earlier.iter().any(splits)
                    || name == "device_type"
                    || leaves.iter().any(|leaf| leaf.per_device.contains(name)))
                && (!is_end || leaves.iter().any(|leaf| leaf.on_end.contains(name)))
                && model.leaf(name).is_none_or(|leaf| leaf.exists_in(self.program.language))
        };
        let mut rows: Vec<&ClauseSpec> =
            clauses_of(leaves).filter(is_legal).filter_map(|(name, ..)| model.clause(name, leaves)).collect();
        rows.retain(|row| self.admits(row.since) && self.directive.misspelling.is_none());
        // OpenMP 6.0 allows `parallel for nowait`, but it does nothing there and compilers reject it.
        let ends_team = self.directive.has(LeafName::Parallel) && !self.directive.has(LeafName::Target);
        rows.retain(|row| !(ends_team && row.name == "nowait"));
        rows.sort_by_key(|row| row.name);
        rows.dedup();
        let candidate = |row: &ClauseSpec| Candidate {
            documentation: Some(of_clause(*model, leaves, row)),
            sequel: (row.takes.presence == Presence::Required).then_some(Sequel::Brackets),
            ..plain(row.name, Kind::PROPERTY)
        };
        rows.into_iter().map(candidate).collect()
    }

    /// `inside` is the text since the clause's opening bracket.
    fn arguments(&self, inside: &str) -> Vec<Candidate> {
        let clause = self.directive.clauses.iter().rfind(|clause| clause.span.start < self.offset);
        let own = self.directive.leaves.last().map(|leaf| leaf.takes);
        let Some(takes) = clause.map_or(own, |clause| Some(clause.spec?.takes)) else { return Vec::new() };
        let name = clause.map_or("", |clause| clause.name.as_str());
        let is_past_colon = accinst_grammars::split_arguments(inside, ':').nth(1).is_some();
        let is_first = accinst_grammars::split_arguments(inside.rsplit(':').next().unwrap_or_default(), ',')
            .nth(1)
            .is_none();
        let keywords = |words: accinst_grammars::tables::Words| {
            let admitted = words.dated().filter(|&(word, since)| word != "*" && self.admits(since));
            admitted.map(|(word, _)| plain(word, Kind::ENUM_MEMBER)).collect::<Vec<_>>()
        };
        let mut candidates = match takes.layout {
            _ if name.ends_with("reduction") && !is_past_colon => reduction_operators(self.program.language)
                .iter()
                .map(|it| Candidate { sequel: Some(Sequel::Colon), ..plain(it, Kind::OPERATOR) })
                .collect(),
            Layout::After if is_past_colon => keywords(takes.modifiers),
            Layout::Before | Layout::AlwaysBefore | Layout::Labels
                if !is_past_colon && (is_first || name == "map") =>
            {
                keywords(takes.modifiers)
            }
            _ => Vec::new(),
        };
        match takes.items {
            _ if takes.layout == Layout::AlwaysBefore && !is_past_colon
                || takes.layout == Layout::After && is_past_colon => {}
            Items::Keyword(words) if is_first => drop(candidates.splice(0..0, keywords(words))),
            Items::Free => {}
            Items::Constants => {
                candidates.extend(self.variables().into_iter().filter(|it| it.kind == Kind::CONSTANT))
            }
            Items::Variables => {
                candidates.extend(self.variables().into_iter().filter(|it| it.kind == Kind::VARIABLE))
            }
            _ => candidates.extend(self.variables()),
        }
        // Of two that start alike, an editor takes the first.
        let is_usual_map_type =
            |it: &Candidate| name == "map" && USUAL_MAP_TYPES.contains(&it.label.as_str());
        if !matches!(takes.items, Items::Keyword(_)) {
            candidates.sort_by_key(|it| it.kind == Kind::ENUM_MEMBER && !is_usual_map_type(it));
        }
        candidates
    }

    /// Those of this file, and then those of its modules and headers.
    fn variables(&self) -> Vec<Candidate> {
        let visible = self.program.variables_at(self.offset).into_iter().map(|id| &self.program[id]);
        let own = visible.filter(|it| !it.is_imported).map(|it| (&it.name, it.kind, None));
        let imports = self.program.glossary.imports.iter();
        let imported =
            imports.map(|it| (&it.name, it.kind, Some(&it.origin.module).filter(|it| !it.is_empty())));
        // A Fortran module or an INCLUDE that was not found may declare these.
        let is_fortran = self.program.language.is_fortran();
        let is_named =
            |it: &&Symbol| it.is_imported || is_fortran && it.is_used && it.kind == SymbolKind::Unseen;
        let listed =
            self.program.symbols.iter().filter(is_named).filter(|it| it.scope.contains(&self.offset));
        let listed = listed.map(|it| (&it.name, it.kind, None));
        let mut seen = HashSet::new();
        let candidate = |(name, kind, module): (&Name, SymbolKind, Option<&Name>)| {
            let kind = match kind {
                _ if name == STAND_IN || !seen.insert(name.clone()) => return None,
                SymbolKind::Variable | SymbolKind::Unseen => Kind::VARIABLE,
                SymbolKind::Constant(_) => Kind::CONSTANT,
                SymbolKind::Procedure | SymbolKind::Type => return None,
            };
            Some(Candidate { detail: module.map(Name::to_string), ..plain(name, kind) })
        };
        own.chain(imported).chain(listed).filter_map(candidate).collect()
    }
}
