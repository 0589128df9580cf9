//! Finds where a variable or a component is declared, in the document or in its modules and headers.
//!
//! Summaries hold no places, or every edit of a module would change them. So the one file that has the answer
//! is read when the question comes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use accinst_grammars::program::{
    FunctionKind, GlobalName, Name, Program, Readings, Storage, Surroundings, SymbolId, SymbolKind,
};
use accinst_grammars::{Source, Span};
use accinst_profile::report::printable;
use accinst_project::Prepared;
use tower_lsp::lsp_types::Location;

use crate::document::{FileText, Snapshot, prepare};
use crate::state::Shared;

pub(crate) struct Finder<'a> {
    shared: &'a Shared,
    snapshot: &'a Snapshot,
    prepared: &'a Prepared,
    program: &'a Program,
}

#[derive(Clone)]
pub(crate) struct Declaration {
    pub(crate) name: Name,
    file: File,
    span: Span,
    type_name: Option<GlobalName>,
}

#[derive(Clone)]
enum File {
    Own,
    Other(Rc<OtherFile>),
}

struct OtherFile {
    path: PathBuf,
    source: Source,
    /// One for each reading.
    programs: Vec<Program>,
}

impl Declaration {
    pub(crate) fn is_in_other_file(&self) -> bool {
        matches!(self.file, File::Other(_))
    }

    fn of(file: &File, program: &Program, id: SymbolId) -> Declaration {
        let (symbol, type_name) = (&program[id], program.glossary.types.get(&id).cloned());
        Declaration { name: symbol.name.clone(), file: file.clone(), span: symbol.span.clone(), type_name }
    }
}

impl<'a> Finder<'a> {
    /// `program` is a reading of `prepared`, which is the snapshot's text or nearly so.
    pub(crate) fn new(
        shared: &'a Shared,
        snapshot: &'a Snapshot,
        prepared: &'a Prepared,
        program: &'a Program,
    ) -> Finder<'a> {
        Finder { shared, snapshot, prepared, program }
    }

    /// Of the variable or the component whose name stands at an offset, with the place of that name.
    pub(crate) fn declaration_at(&self, offset: usize) -> Option<(Declaration, Span)> {
        match self.program.component_at(offset) {
            Some(path) => Some((self.follow(path.variable, &path.components)?, path.span)),
            None => self.program.name_at(offset).and_then(|(id, span)| Some((self.of_symbol(id)?, span))),
        }
    }

    /// The components that could stand in the place of the one at an offset. `None` if none stands there.
    pub(crate) fn components_at(&self, offset: usize) -> Option<Vec<Declaration>> {
        let path = self.program.component_at(offset)?;
        let owner = self.follow(path.variable, path.components.split_last()?.1);
        Some(owner.map(|owner| self.components_of(&owner)).unwrap_or_default())
    }

    pub(crate) fn location(&self, declaration: &Declaration) -> Option<Location> {
        let document = &self.snapshot.document;
        match &declaration.file {
            File::Own => Some(Location::new(document.uri.clone(), document.range(&declaration.span))),
            File::Other(file) => Some(
                FileText::new(&file.path, file.source.text(), document.encoding)?.location(&declaration.span),
            ),
        }
    }

    /// The line that it is on, in Markdown. An indented block shows any text as it is.
    pub(crate) fn quoted(&self, declaration: &Declaration) -> String {
        let text = match &declaration.file {
            File::Own => self.prepared.source().text(),
            File::Other(file) => file.source.text(),
        };
        let (before, after) = text.split_at(declaration.span.start);
        let is_line_end = |byte: &u8| *byte == b'\n';
        let parts = [before.rsplit(is_line_end).next(), after.split(is_line_end).next()];
        let line = String::from_utf8_lossy(&parts.map(Option::unwrap_or_default).concat()).replace('\t', " ");
        format!("    {}", printable(line.trim()))
    }

    fn follow(&self, variable: SymbolId, components: &[Name]) -> Option<Declaration> {
        components.iter().try_fold(self.of_symbol(variable)?, |owner, name| {
            self.components_of(&owner).into_iter().find(|component| component.name == *name)
        })
    }

    fn of_symbol(&self, id: SymbolId) -> Option<Declaration> {
        let symbol = &self.program[id];
        if !symbol.is_imported && symbol.kind != SymbolKind::Unseen {
            return Some(Declaration::of(&File::Own, self.program, id));
        }
        let origin = &self.program.glossary.imports.iter().find(|import| import.name == symbol.name)?.origin;
        let is_member = !self.is_fortran() && !origin.module.is_empty();
        if is_member {
            let members = self.components_of_type(&File::Own, &GlobalName::nearby(origin.module.clone()));
            return members.into_iter().find(|member| member.name == origin.name);
        }
        self.files_with(origin).find_map(|file| {
            self.programs(&file)
                .iter()
                .find_map(|it| Some(Declaration::of(&file, it, global_in(it, origin)?)))
        })
    }

    fn components_of(&self, owner: &Declaration) -> Vec<Declaration> {
        owner.type_name.as_ref().map(|name| self.components_of_type(&owner.file, name)).unwrap_or_default()
    }

    /// With those that it inherits. `user` is the file that names the type.
    fn components_of_type(&self, user: &File, name: &GlobalName) -> Vec<Declaration> {
        let (mut pending, mut seen) = (vec![(user.clone(), name.clone())], HashSet::new());
        let mut components: Vec<Declaration> = Vec::new();
        while let Some((user, name)) = pending.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            // A `typedef struct grid grid;` in one header may have its structure in another.
            let nearest = (name.module.is_empty() || self.defines(&user, &name.module)).then_some(user);
            for file in nearest.into_iter().chain(self.files_with(&name)) {
                let records = self.programs(&file).iter().flat_map(|program| &program.glossary.records);
                let mut is_defined = false;
                for record in records.filter(|record| record.name == name.name) {
                    is_defined |= !record.components.is_empty() || record.bases.iter().any(|it| *it != name);
                    pending.extend(record.bases.iter().map(|base| (file.clone(), base.clone())));
                    components.extend(record.components.iter().map(|it| Declaration {
                        name: it.name.clone(),
                        file: file.clone(),
                        span: it.span.clone(),
                        type_name: it.type_name.clone(),
                    }));
                }
                if is_defined {
                    break;
                }
            }
        }
        let mut names = HashSet::new();
        components.retain(|component| names.insert(component.name.clone()));
        components
    }

    fn is_fortran(&self) -> bool {
        self.program.language.is_fortran()
    }

    fn programs<'f>(&'f self, file: &'f File) -> &'f [Program] {
        match file {
            File::Own => std::slice::from_ref(self.program),
            File::Other(file) => &file.programs,
        }
    }

    fn defines(&self, file: &File, module: &str) -> bool {
        let mut functions = self.programs(file).iter().flat_map(|program| &program.functions);
        functions.any(|function| function.kind == FunctionKind::Declarations && function.name == module)
    }

    /// The files that may declare a name, each read when its turn comes.
    fn files_with(&self, name: &GlobalName) -> impl Iterator<Item = File> {
        let (workspace, user) = (&self.snapshot.workspace, &self.snapshot.document.path);
        let paths = match self.is_fortran() {
            true => Vec::from_iter(workspace.file_of_module(user, &name.module)),
            false => self.prepared.header_paths().to_vec(),
        };
        let own = (!self.is_fortran() || self.defines(&File::Own, &name.module)).then_some(File::Own);
        own.into_iter().chain(paths.into_iter().filter_map(|path| self.read(&path, &name.name)))
    }

    /// `None` for a header that does not have the word.
    fn read(&self, path: &Path, word: &str) -> Option<File> {
        let (workspace, (_, text)) = (&self.snapshot.workspace, self.shared.present_text(path)?);
        let (programs, source) = if self.is_fortran() {
            let mut prepared = prepare(workspace, path, text, None).ok()?;
            workspace.add_declarations(path, &mut prepared);
            (programs_of(prepared.source(), &prepared.surroundings()), prepared.into_source())
        } else {
            accinst_grammars::words(&text).find(|it| *it == word.as_bytes())?;
            // A header is read alone, as for its summary, and in the language of the file that includes it.
            let source = Source::scan(text, self.prepared.source().dialect()).ok()?;
            (programs_of(&source, &Surroundings::default()), source)
        };
        let path = self.shared.as_the_editor_names(path);
        Some(File::Other(Rc::new(OtherFile { path, source, programs })))
    }
}

fn programs_of(source: &Source, surroundings: &Surroundings) -> Vec<Program> {
    let readings = Readings::of_declarations(source, surroundings);
    readings.filter_map(|reading| reading.programs.into_iter().next()).collect()
}

/// What a module, or the top level of a header, declares under a name.
fn global_in(program: &Program, name: &GlobalName) -> Option<SymbolId> {
    program.symbol_ids().find(|&id| {
        let (symbol, owner) = (&program[id], &program.functions[program[id].owner]);
        let is_declared_here = !symbol.is_imported && symbol.kind != SymbolKind::Unseen;
        let is_global = owner.kind == FunctionKind::Declarations && symbol.storage != Storage::Member;
        symbol.name == name.name && is_declared_here && is_global && owner.name == name.module
    })
}
