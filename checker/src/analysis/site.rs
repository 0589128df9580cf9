//! A construct in its place.

use accinst_grammars::program::{Clause, Construct, Directive, FunctionKind, Program};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Class, Model};

use super::{Body, File, NodeId, NodeKind};

#[derive(Clone, Copy)]
pub(crate) struct Site<'b, 'a> {
    pub(crate) body: &'b Body<'a>,
    pub(crate) id: NodeId,
    pub(crate) construct: &'a Construct,
    pub(crate) directive: &'a Directive,
}

impl<'b, 'a> Site<'b, 'a> {
    pub(crate) fn program(self) -> &'a Program {
        self.body.program
    }

    pub(crate) fn file(self) -> &'a File<'a> {
        self.body.unit.file
    }

    pub(crate) fn is_acc(self) -> bool {
        self.directive.model == Model::OpenAcc
    }

    /// Whether it is certain which directive this is, and where it ends.
    pub(crate) fn is_known(self) -> bool {
        !self.directive.leaves.is_empty()
            && !self.directive.misspelling.as_ref().is_some_and(|it| it.may_be_macro)
            && !self.directive.is_end
            && self.construct.unclosed_at.is_none()
    }

    /// Its name in backticks, for a message.
    pub(crate) fn title(self) -> String {
        format!("`{}`", self.directive.name())
    }

    /// With those on its END directive.
    pub(crate) fn clauses(self) -> impl Iterator<Item = &'a Clause> {
        self.directive.clauses.iter().chain(self.construct.end.iter().flat_map(|end| &end.clauses))
    }

    pub(crate) fn clause(self, name: ClauseName) -> Option<&'a Clause> {
        self.directive.clause(name).or_else(|| self.construct.end.as_ref()?.clause(name))
    }

    pub(crate) fn constant(self, clause: &str) -> Option<i64> {
        self.program().constant(self.directive.value(clause)?)
    }

    /// All the constructs around it, from the inside out.
    pub(crate) fn outer(self) -> impl Iterator<Item = Site<'b, 'a>> {
        self.body.sites_around(self.id).skip(1).filter(|site| site.is_known())
    }

    /// The constructs around it, as far out as no other can be hidden among them.
    pub(crate) fn sure_outer(self) -> impl Iterator<Item = Site<'b, 'a>> {
        let body = self.body;
        let start = body.nodes[self.id].events.start;
        let is_sure = move |&id: &NodeId| match body.nodes[id].kind {
            NodeKind::Hidden => false,
            NodeKind::Construct(it) => {
                it.unclosed_at.is_none()
                    && !it.directive.clauses.iter().any(|clause| clause.may_be_macro)
                    && !body.may_hide_directives(body.nodes[id].events.start..start)
            }
            _ => true,
        };
        body.around(self.id).skip(1).take_while(is_sure).filter_map(|id| body.site(id))
    }

    /// The nearest construct around it that has any effect on what may stand inside.
    pub(crate) fn parent(self) -> Option<Site<'b, 'a>> {
        self.sure_outer()
            .find(|site| !matches!(site.directive.class(), Some(Class::Information | Class::Variant)))
    }

    /// Whether it is certain that the function has no other constructs around it than those that are seen.
    pub(crate) fn has_sure_context(self) -> bool {
        let body = self.body;
        body.function.kind != FunctionKind::Fragment
            && self.sure_outer().count() == body.sites_around(self.id).count() - 1
            && !body.around(self.id).any(|id| matches!(body.nodes[id].kind, NodeKind::Hidden))
            && !body.may_hide_directives(0..body.nodes[self.id].events.start)
            && body.stray_ends.is_empty()
    }

    pub(crate) fn is_compute(self) -> bool {
        self.directive.class() == Some(Class::Compute)
    }

    /// Whether it is an OpenMP construct whose body several threads run.
    pub(crate) fn starts_team(self) -> bool {
        !self.is_acc() && self.directive.has_any(&[LeafName::Parallel, LeafName::Teams])
    }

    /// Whether its clauses leave it one thread.
    pub(crate) fn is_single_threaded(self) -> bool {
        let is_one = |leaf: &str, clause: &str| !self.directive.has(leaf) || self.constant(clause) == Some(1);
        let is_off = self.directive.value(ClauseName::If).is_some_and(|it| {
            self.program().constant(it) == Some(0)
                || matches!(self.body.quote(&it.span).to_ascii_lowercase().as_str(), "false" | ".false.")
        });
        is_off && !self.directive.has(LeafName::Target)
            || self.starts_team() && is_one("parallel", "num_threads") && is_one("teams", "num_teams")
    }
}
