//! A directive in one reading of its file, with the constructs around it.

use std::collections::{HashMap, HashSet};

use accinst_grammars::program::{
    Construct, Directive, Expr, ExprKind, Function, Name, Program, Statement, StatementKind, SymbolId,
};
use accinst_grammars::{Class, Source, Span};

use super::loops::depends_on_thread;

pub(super) struct Site<'a> {
    pub(super) source: &'a Source,
    pub(super) program: &'a Program,
    pub(super) declarations: &'a Declarations,
    pub(super) function: &'a Function,
    pub(super) statement: &'a Statement,
    pub(super) construct: &'a Construct,
    /// The constructs around it, from the outermost.
    pub(super) enclosing: &'a [(&'a Statement, &'a Construct)],
}

/// What the statements of a file show of its variables.
#[derive(Default)]
pub(super) struct Declarations {
    /// How many sizes a C declaration gives.
    sizes: HashMap<SymbolId, usize>,
    /// The most subscripts in a row that follow a name. For `a[i][j]` that is 2.
    subscripts: HashMap<SymbolId, usize>,
    names: HashSet<Name>,
    /// The functions that ask for their thread's number, or the like.
    per_thread_functions: HashSet<Name>,
}

impl Declarations {
    pub(super) fn of(program: &Program) -> Declarations {
        let mut found = Declarations::default();
        program.visit(&mut |_, statement| {
            if let StatementKind::Declare { symbol, sizes, .. } = &statement.kind {
                found.sizes.insert(*symbol, sizes.len());
                found.names.insert(program[*symbol].name.clone());
            }
            statement.expressions().into_iter().for_each(|expr| found.note_subscripts(expr, 0));
        });
        let is_per_thread = |function: &&Function| {
            let uses = function.body.iter().flat_map(expressions_in);
            uses.filter_map(Expr::symbol).any(|id| depends_on_thread(&program[id]))
        };
        found.per_thread_functions =
            program.functions.iter().filter(is_per_thread).map(|it| it.name.clone()).collect();
        found
    }

    pub(super) fn function_depends_on_thread(&self, name: &str) -> bool {
        self.per_thread_functions.contains(name)
    }

    fn note_subscripts(&mut self, expr: &Expr, outer: usize) {
        match &expr.kind {
            ExprKind::Name(id) if outer > 0 => {
                let most = self.subscripts.entry(*id).or_default();
                *most = outer.max(*most);
            }
            ExprKind::Index(base, subscripts) => {
                self.note_subscripts(base, outer + 1);
                subscripts.iter().for_each(|subscript| self.note_subscripts(subscript, 0));
            }
            _ => expr.children().for_each(|child| self.note_subscripts(child, 0)),
        }
    }

    pub(super) fn is_variable_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(super) fn sizes(&self, id: SymbolId) -> usize {
        self.sizes.get(&id).copied().unwrap_or(0)
    }

    pub(super) fn subscripts(&self, id: SymbolId) -> usize {
        self.subscripts.get(&id).copied().unwrap_or(0)
    }
}

impl<'a> Site<'a> {
    /// Visits each directive in the functions that are understood.
    pub(super) fn visit(
        source: &Source,
        program: &Program,
        declarations: &Declarations,
        visitor: &mut impl FnMut(&Site),
    ) {
        for function in program.functions.iter().filter(|function| !function.is_broken) {
            let mut enclosing: Vec<(&Statement, &Construct)> = Vec::new();
            let mut pending: Vec<(&Statement, usize)> =
                function.body.iter().rev().map(|it| (it, 0)).collect();
            while let Some((statement, depth)) = pending.pop() {
                enclosing.truncate(depth);
                if let StatementKind::Construct(construct) = &statement.kind {
                    let outer = &enclosing;
                    visitor(&Site {
                        source,
                        program,
                        declarations,
                        function,
                        statement,
                        construct,
                        enclosing: outer,
                    });
                    enclosing.push((statement, construct));
                }
                let inside: Vec<_> = statement.bodies().flatten().map(|it| (it, enclosing.len())).collect();
                pending.extend(inside.into_iter().rev());
            }
        }
    }

    pub(super) fn directive(&self) -> &'a Directive {
        &self.construct.directive
    }

    pub(super) fn is_fortran(&self) -> bool {
        self.program.language.is_fortran()
    }

    /// The compute construct that it is, or that it is in.
    pub(super) fn kernel(&self) -> Option<(&'a Statement, &'a Construct)> {
        let mut constructs = self.enclosing.iter().copied().chain([(self.statement, self.construct)]);
        constructs.find(|(_, construct)| construct.directive.class() == Some(Class::Compute))
    }

    pub(super) fn is_kernel(&self) -> bool {
        self.kernel().is_some_and(|(statement, _)| std::ptr::eq(statement, self.statement))
    }

    pub(super) fn text(&self, span: &Span) -> &'a str {
        self.source.text().get(span.clone()).and_then(|text| str::from_utf8(text).ok()).unwrap_or_default()
    }

    /// Whether every build that has the directive has the text at `offset`.
    pub(super) fn always_has(&self, offset: usize) -> bool {
        self.source.is_compiled_with(offset, self.directive().span.start)
    }

    /// Whether what this reading knows of a variable holds in every build that has the directive.
    pub(super) fn is_sure_of(&self, id: SymbolId) -> bool {
        self.program[id].is_imported || self.always_has(self.program[id].span.start)
    }

    pub(super) fn is_declared_in(&self, statement: &Statement, id: SymbolId) -> bool {
        let symbol = &self.program[id];
        let is_from_header = symbol.is_imported && !self.is_fortran();
        !is_from_header && statement.span.contains(&symbol.scope.start)
    }
}

/// A statement's own directive, and those of the constructs inside it.
pub(super) fn directives_in(statement: &Statement) -> Vec<&Directive> {
    let mut found = Vec::new();
    statement.visit(&mut |inner| {
        if let StatementKind::Construct(construct) = &inner.kind {
            found.push(&construct.directive);
        }
    });
    found
}

/// Every expression in a statement and the statements inside it, with all their parts.
pub(super) fn expressions_in(statement: &Statement) -> Vec<&Expr> {
    let mut found = Vec::new();
    statement.visit(&mut |inner| found.extend(inner.expressions()));
    let mut next = 0;
    while let Some(&expr) = found.get(next) {
        found.extend(expr.children());
        next += 1;
    }
    found
}
