//! The scopes, symbols and functions of the program being read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::Found;
use super::readings::{Context, Purpose};
use super::{
    Function, FunctionKind, Generic, Glossary, Heading, Name, Program, Shape, Statement, Storage, Symbol,
    SymbolId, SymbolKind, Type,
};
use crate::summary::{Access, Module, Use};
use crate::text::{DirectiveText, Word};
use crate::{Language, Model, Span};

/// Nesting beyond this is not understood, which bounds the recursion of lowering and of every walk.
const DEEPEST: usize = 100;

/// Fortran's implicit type for each first letter.
pub(super) type ImplicitTypes = [Option<Type>; 26];

pub(super) struct Builder<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) language: Language,
    pub(super) directives: &'a [DirectiveText],
    pub(super) symbols: Vec<Symbol>,
    pub(super) functions: Vec<Function>,
    /// The function being read.
    pub(super) owner: usize,
    depth: usize,
    pub(super) is_in_directive: bool,
    pub(super) generics: Vec<Generic>,
    pub(super) aliases: Vec<(Name, Name)>,
    pub(super) bindings: Vec<(Name, Name)>,
    pub(super) try_blocks: Vec<Span>,
    pub(super) block_hazards: Vec<usize>,
    /// The names in Fortran's declarative directives, which gfortran takes for variables until they are
    /// called.
    pub(super) named_by_directives: FxHashSet<Name>,
    summaries: Vec<(Module, Vec<(Name, SymbolId)>)>,
    mentions: Vec<(SymbolId, Span)>,
    pub(super) glossary: Glossary,
    pub(super) scopes: Vec<Scope>,
    pub(super) modules: FxHashMap<Name, Scope>,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) names: FxHashMap<Name, SymbolId>,
    start: usize,
    is_function: bool,
    /// Whether declarations that were not read may be in force.
    pub(super) hides: bool,
    pub(super) implicit: ImplicitTypes,
    /// Whether its own text was not all read or understood.
    pub(super) is_incomplete: bool,
    pub(super) uses: Vec<Use>,
    pub(super) access: Access,
    /// Whether a USE statement gives something another name, or takes from another file.
    pub(super) has_imports: bool,
    pub(super) is_class: bool,
    /// Whether a bare SAVE applies.
    pub(super) saves_all: bool,
}

impl<'a> Builder<'a> {
    pub(super) fn new(context: &'a Context, language: Language, directives: &'a [DirectiveText]) -> Self {
        let by_letter = |letter| Some(if (8..14).contains(&letter) { Type::Integer } else { Type::Real });
        let implicit = if language.is_fortran() { std::array::from_fn(by_letter) } else { [None; 26] };
        Builder {
            context,
            language,
            directives,
            symbols: Vec::new(),
            functions: Vec::new(),
            owner: 0,
            depth: 0,
            is_in_directive: false,
            generics: Vec::new(),
            aliases: Vec::new(),
            bindings: Vec::new(),
            try_blocks: Vec::new(),
            summaries: Vec::new(),
            block_hazards: Vec::new(),
            named_by_directives: FxHashSet::default(),
            mentions: Vec::new(),
            glossary: Glossary::default(),
            scopes: vec![Scope { implicit, is_function: true, ..Scope::default() }],
            modules: FxHashMap::default(),
        }
    }

    pub(super) fn finish(self, model: Model) -> Program {
        let foreign =
            self.directives.iter().filter(|it| it.model != model).map(|it| it.sentinel.clone()).collect();
        let Builder { language, symbols, functions, mentions, generics, aliases, mut block_hazards, .. } =
            self;
        block_hazards.sort_unstable();
        let (orphans, modules) = (Vec::new(), self.summaries);
        Program {
            model,
            language,
            symbols,
            functions,
            foreign,
            orphans,
            generics,
            aliases,
            bindings: self.bindings,
            try_blocks: self.try_blocks,
            glossary: self.glossary,
            modules,
            block_hazards,
            mentions,
        }
    }

    /// Goes one level deeper, if the limit allows. [`Builder::ascend`] must follow if it does.
    pub(super) fn descend(&mut self) -> bool {
        self.depth < DEEPEST && {
            self.depth += 1;
            true
        }
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Runs `lower` one level deeper, if the limit allows.
    pub(super) fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let result = self.descend().then(|| lower(self))?;
        self.ascend();
        Some(result)
    }

    /// Notes a variable that may have only an implicit type, which a BLOCK around its use would make local.
    pub(super) fn note_implicit_use(&mut self, id: SymbolId, offset: usize) {
        // So would it a procedure that is passed on after only its calls have shown what it is.
        let symbol = &mut self.symbols[id.index()];
        let is_undeclared_procedure = symbol.kind == SymbolKind::Procedure && !symbol.is_declared;
        if is_undeclared_procedure && !std::mem::replace(&mut symbol.is_procedure_by_use, true) {
            let start = symbol.span.start;
            let since_first = self.mentions.iter().rev().take_while(|(_, span)| span.start >= start);
            self.block_hazards.extend(since_first.filter(|it| it.0 == id).map(|(_, span)| span.start));
        }
        if self.language.is_fortran()
            && !self.symbols[id.index()].is_declared
            && self.scope().implicit != [None; 26]
        {
            self.block_hazards.push(offset);
        }
    }

    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the outermost scope stays open")
    }

    pub(super) fn own_uses(&self) -> &[Use] {
        self.scopes.last().map_or(&[], |scope| &scope.uses)
    }

    pub(super) fn open_scope(&mut self, start: usize) {
        let Scope { hides, has_imports, implicit, .. } = *self.scope();
        self.scopes.push(Scope { start, hides, has_imports, implicit, ..Scope::default() });
    }

    pub(super) fn close_scope(&mut self, end: usize) -> Scope {
        let scope = self.scopes.pop().expect("scopes are closed as often as they are opened");
        for id in scope.names.values() {
            let symbol = &mut self.symbols[id.index()];
            if symbol.scope.end == usize::MAX {
                symbol.scope.end = end;
                if scope.saves_all && symbol.storage == Storage::Automatic {
                    symbol.storage = Storage::Static;
                }
            }
        }
        scope
    }

    /// Starts a function and its scope. Returns the function around it, for [`Builder::close_function`].
    pub(super) fn open_function(&mut self, name: Name, kind: FunctionKind, start: usize) -> usize {
        self.open_scope(start);
        self.scope().is_function = true;
        let (parameters, body) = (Vec::new(), Vec::new());
        let span = start..start;
        self.functions.push(Function {
            name,
            span,
            kind,
            parameters,
            body,
            is_broken: false,
            is_host: false,
            is_interface: false,
            sees_hidden: false,
            may_lack_declarations: false,
            sees_unread_text: false,
            is_declared_pure: false,
            is_elemental: false,
            heading: Heading::default(),
        });
        std::mem::replace(&mut self.owner, self.functions.len() - 1)
    }

    pub(super) fn function(&mut self) -> &mut Function {
        &mut self.functions[self.owner]
    }

    pub(super) fn close_function(&mut self, outer: usize, body: Vec<Statement>, end: usize) {
        self.list_imports(&(self.functions[self.owner].span.start..end));
        let scope = self.close_scope(end);
        let sees_hidden =
            scope.hides || scope.has_imports || self.context.is_open || self.context.headers_have_directives;
        let function = self.function();
        function.sees_hidden = sees_hidden;
        function.sees_unread_text = scope.hides;
        function.may_lack_declarations = scope.is_incomplete || function.is_broken;
        (function.body, function.span.end) = (body, end);
        if function.kind == FunctionKind::Declarations {
            let name = function.name.clone();
            self.keep_module(name, scope);
        }
        self.owner = outer;
    }

    /// Keeps the names of a module, a class or a C file's top level, for the code that comes to see them.
    pub(super) fn keep_module(&mut self, name: Name, scope: Scope) {
        if self.context.purpose == Purpose::Summary {
            self.summarise(name.clone(), &scope);
        }
        self.modules.insert(name, scope);
    }

    pub(super) fn module(&self, name: &str) -> Option<&Scope> {
        self.modules.get(name)
    }

    fn summarise(&mut self, name: Name, scope: &Scope) {
        // With implicit types, a name that is only used may still be the module's variable.
        let is_own =
            |it: &Symbol| it.owner == self.owner && !it.is_imported && (it.is_declared || !it.may_be_hidden);
        let own = scope.names.iter().filter(|(_, id)| is_own(&self.symbols[id.index()]));
        let symbols = own.map(|(name, &id)| (name.clone(), id)).collect();
        let (uses, access) = (scope.uses.clone(), scope.access.clone());
        let is_incomplete = scope.is_incomplete || self.functions[self.owner].is_broken;
        self.summaries
            .push((Module { name, uses, access, is_incomplete, entities: Default::default() }, symbols));
    }

    /// What a name means here, and the scope that gives it that meaning.
    fn find(&self, name: &str) -> (Found, usize) {
        let mut is_in_doubt = false;
        for (depth, scope) in self.scopes.iter().enumerate().rev() {
            match self.find_in(scope, name) {
                Found::Nothing => {}
                Found::Doubt => is_in_doubt = true,
                // What cannot be seen in an inner scope would hide it. An editor says so, and goes on.
                Found::Foreign(mut entity) if is_in_doubt && self.keeps_glossary() => {
                    entity.may_be_hidden = true;
                    return (Found::Foreign(entity), depth);
                }
                Found::Foreign(_) if is_in_doubt => break,
                found => return (found, depth),
            }
        }
        is_in_doubt |=
            !self.language.is_fortran() && self.scopes.iter().any(|it| it.is_class || !it.uses.is_empty());
        match self.context.modules.in_headers(name) {
            // In a method, a base class may have a member of the same name as a header's variable.
            Some(entity) if !is_in_doubt || !entity.is_variable() => (Found::Foreign(entity), 0),
            _ => (if is_in_doubt { Found::Doubt } else { Found::Nothing }, 0),
        }
    }

    pub(super) fn lookup(&self, name: &str) -> Option<SymbolId> {
        if let (Found::Symbol(id), _) = self.find(name) { Some(id) } else { None }
    }

    pub(super) fn kind_of(&self, name: &str) -> SymbolKind {
        match self.find(name).0 {
            Found::Symbol(id) => self.symbols[id.index()].kind,
            Found::Foreign(entity) if !self.language.is_fortran() => entity.kind,
            _ => SymbolKind::Unseen,
        }
    }

    /// The type of the elements, and the shape, that the name of a C type stands for.
    pub(super) fn type_named(&self, name: &str) -> Option<(Type, Shape)> {
        let (kind, element, shape) = match self.find(name).0 {
            Found::Symbol(id) => {
                let symbol = &self.symbols[id.index()];
                (symbol.kind, symbol.element, symbol.shape)
            }
            Found::Foreign(entity) => (entity.kind, entity.element, entity.shape),
            _ => return None,
        };
        (kind == SymbolKind::Type).then_some((element, shape))
    }

    pub(super) fn symbol(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.index()]
    }

    /// Makes a name in the innermost scope stand for a symbol from elsewhere.
    pub(super) fn import(&mut self, name: Name, id: SymbolId) {
        self.scope().names.insert(name, id);
    }

    /// The symbol of this name in the innermost scope, which is new unless Fortran declares it piece by
    /// piece.
    pub(super) fn declare(&mut self, word: &Word, kind: SymbolKind) -> SymbolId {
        let owner = self.owner;
        let known = self.scope().names.get(&word.text).copied();
        let known = known.filter(|id| self.language.is_fortran() && self.symbols[id.index()].owner == owner);
        let id = known.unwrap_or_else(|| self.add(self.scopes.len() - 1, word));
        let symbol = self.symbol(id);
        symbol.is_declared = true;
        if matches!(symbol.kind, SymbolKind::Unseen | SymbolKind::Variable) {
            symbol.kind = kind;
        }
        id
    }

    /// What a name in an expression stands for. One that nothing declares gets a symbol too.
    pub(super) fn resolve(&mut self, word: &Word) -> SymbolId {
        // Only the arguments of a directive keep their capitals.
        if self.is_in_directive
            && self.language.is_fortran()
            && word.text.bytes().any(|it| it.is_ascii_uppercase())
        {
            return self.resolve(&Word { text: word.text.to_ascii_lowercase(), ..word.clone() });
        }
        let id = match self.find(&word.text) {
            (Found::Symbol(id), _) => id,
            (Found::Foreign(entity), depth) => {
                let id = self.add(depth, word);
                self.describe_import(id, entity);
                id
            }
            (found, _) => self.add_undeclared(word, matches!(found, Found::Doubt)),
        };
        self.symbols[id.index()].is_used |= !self.is_in_directive;
        self.mentions.extend((!word.is_expanded).then(|| (id, word.span.clone())));
        id
    }

    fn add_undeclared(&mut self, word: &Word, is_in_doubt: bool) -> SymbolId {
        let hides = is_in_doubt || self.scope().hides || self.context.may_declare(word);
        let id = self.add(self.scopes.iter().rposition(|scope| scope.is_function).unwrap_or(0), word);
        let symbol = self.symbol(id);
        symbol.may_be_hidden = hides;
        match symbol.element {
            _ if hides => symbol.element = Type::Unknown,
            Type::Unknown => {}
            _ => symbol.kind = SymbolKind::Variable,
        }
        id
    }

    fn add(&mut self, depth: usize, word: &Word) -> SymbolId {
        let id = SymbolId::new(self.symbols.len());
        let scope = &mut self.scopes[depth];
        let letter = word.text.bytes().next().map_or(usize::MAX, |it| usize::from(it.wrapping_sub(b'a')));
        let is_global =
            self.functions.get(self.owner).is_some_and(|it| it.kind == FunctionKind::Declarations);
        self.symbols.push(Symbol {
            name: word.text.clone(),
            span: word.span.clone(),
            scope: if self.language.is_fortran() { scope.start } else { word.span.start }..usize::MAX,
            owner: self.owner,
            element: scope.implicit.get(letter).copied().flatten().unwrap_or_default(),
            storage: if is_global { Storage::Static } else { Storage::Automatic },
            ..Symbol::default()
        });
        scope.names.insert(word.text.clone(), id);
        id
    }

    /// The members of a common block that the innermost declaration of it lists.
    pub(super) fn common_members(&self, block: &str) -> Vec<SymbolId> {
        let members = |scope: &Scope| {
            let is_member = |id: &SymbolId| self.symbols[id.index()].common_block.as_deref() == Some(block);
            let mut members: Vec<_> = scope.names.values().copied().filter(is_member).collect();
            members.sort();
            members
        };
        self.scopes.iter().rev().map(members).find(|members| !members.is_empty()).unwrap_or_default()
    }
}
