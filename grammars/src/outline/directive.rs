//! A view of a [`program::Directive`] with its arguments as text, which is what timers copy.

use crate::program::{self, Arguments};
use crate::tables::Leaf;
use crate::tables::{ClauseName, LeafName};
use crate::{Association, Class, Language, Model, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub model: Model,
    /// From the sentinel to the end of the last line, or the whole of a `_Pragma`, macro call or attribute.
    pub span: Span,
    /// Whether this is an END directive.
    pub is_end: bool,
    /// The text in the brackets after the name, as in `critical (name)` and `wait(1)`.
    pub argument: Option<String>,
    pub clauses: Vec<Clause>,
    /// Empty when the tables lack the name, which then counts as the first clause.
    leaves: Vec<&'static Leaf>,
    language: Language,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// In lower case for Fortran.
    pub name: String,
    pub argument: Option<String>,
}

impl Directive {
    pub(crate) fn of(directive: &program::Directive, span: Span) -> Directive {
        let text = |arguments: &Option<Arguments>| Some(arguments.as_ref()?.text.to_string());
        let clause =
            |it: &program::Clause| Clause { name: it.spelling().to_owned(), argument: text(&it.arguments) };
        let mut view = Directive {
            model: directive.model,
            span,
            is_end: directive.is_end,
            argument: text(&directive.arguments),
            clauses: directive.clauses.iter().map(clause).collect(),
            leaves: directive.leaves.clone(),
            language: directive.language,
        };
        // A timer must not rest on a guess at what was meant. But it must keep clear of what may be an END,
        // such as the `end parallel do` that some compilers accept after `acc parallel loop`.
        if let Some(misspelling) = directive.misspelling.as_ref().filter(|_| !directive.is_end) {
            let name = misspelling.written.split(' ').next().unwrap_or_default().to_owned();
            view.clauses.insert(0, Clause { name, argument: view.argument.take() });
            view.leaves.clear();
        }
        view
    }

    /// Parses what follows the sentinel.
    fn parse(model: Model, text: &[u8], language: Language, span: Span) -> Directive {
        Directive::of(&program::Directive::parse(model, text, language), span)
    }

    /// The name in its usual spelling and without clauses, such as `omp parallel for`.
    pub fn name(&self) -> String {
        let unknown =
            self.clauses.first().filter(|_| self.leaves.is_empty()).map(|clause| clause.name.as_str());
        let words = self.leaves.iter().map(|leaf| leaf.name).chain(unknown);
        std::iter::once(self.model.sentinel()).chain(words).collect::<Vec<_>>().join(" ")
    }

    /// Whether `leaf` is the directive's name, or one part of a combined name.
    pub fn has(&self, leaf: impl AsRef<str>) -> bool {
        let leaf = leaf.as_ref();
        self.leaves.iter().any(|known| known.name == leaf)
    }

    /// The class of the outermost part, or `None` for an unknown directive.
    pub fn class(&self) -> Option<Class> {
        self.leaves.first().map(|leaf| leaf.class)
    }

    pub fn clause(&self, name: impl AsRef<str>) -> Option<&Clause> {
        let name = name.as_ref();
        self.clauses.iter().find(|clause| clause.name == name)
    }

    pub fn association(&self) -> Association {
        if self.has(LeafName::Ordered)
            && (self.clause(ClauseName::Depend).is_some() || self.clause(ClauseName::Doacross).is_some())
        {
            return Association::Standalone;
        }
        if self.has(LeafName::Metadirective) {
            let all = || self.variants().map(|variant| variant.association());
            let widest =
                [Association::Loop, Association::Block, Association::Statement, Association::Standalone];
            return widest
                .into_iter()
                .find(|&it| all().any(|other| other == it))
                .unwrap_or(Association::Declaration);
        }
        self.leaves.last().map_or(Association::Declaration, |leaf| leaf.association)
    }

    /// The directives that a `metadirective` chooses among.
    pub fn variants(&self) -> impl Iterator<Item = Directive> {
        let clauses = self.clauses.iter().filter(|_| self.class() == Some(Class::Variant));
        clauses.filter_map(|clause| {
            let argument = clause.argument.as_deref()?;
            let text = match clause.name.as_str() {
                "when" => argument.get(split_arguments(argument, ':').next()?.len() + 1..)?,
                "otherwise" | "default" => argument,
                _ => return None,
            };
            Some(Directive::parse(self.model, text.as_bytes(), self.language, self.span.clone()))
        })
    }

    /// Whether the code that it governs runs on a device, or may.
    pub fn offloads(&self) -> bool {
        self.class() == Some(Class::Compute) || self.variants().any(|variant| variant.has(LeafName::Target))
    }
}

/// Splits a clause's argument at each `separator` outside brackets. C++'s `::` is never a separator.
pub fn split_arguments(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let mut cuts = Vec::new();
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ':' if text[..at].ends_with(':') || text[at + 1..].starts_with(':') => {}
            _ if character == separator && depth == 0 => cuts.push(at),
            _ => {}
        }
    }
    cuts.push(text.len());
    cuts.into_iter().scan(0, move |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Form;

    const FREE: Language = Language::Fortran(Form::Free);

    fn omp(text: &str, language: Language) -> Directive {
        Directive::parse(Model::OpenMp, text.as_bytes(), language, 0..0)
    }

    #[test]
    fn names_have_one_spelling() {
        let fixed = Language::Fortran(Form::STANDARD_FIXED);
        for (text, language, name) in [
            (
                " target  teams distribute parallel for simd",
                Language::C,
                "omp target teams distribute parallel for simd",
            ),
            ("target_enter_data map(to: a)", Language::C, "omp target enter data"),
            ("target defaultmap(none)", Language::C, "omp target"),
            ("for ordered", Language::C, "omp for"),
            ("taskgroup task_reduction(+: s)", Language::C, "omp taskgroup"),
            ("paralel for", Language::C, "omp paralel"),
            ("PARALLELDO simdlen(4)", FREE, "omp parallel do"),
            ("PARAL LELDOPRIVATE(I)", fixed, "omp parallel do"),
        ] {
            assert_eq!(omp(text, language).name(), name);
        }
    }

    #[test]
    fn clauses_keep_their_arguments() {
        let directive = omp("ENDCRITICAL (Name) HINT(f(é, 2)), nowait", FREE);
        assert!(directive.is_end);
        assert_eq!(directive.argument.as_deref(), Some("Name"));
        assert_eq!(directive.clause(ClauseName::Hint).unwrap().argument.as_deref(), Some("f(é, 2)"));
        assert_eq!(directive.clause(ClauseName::Nowait).unwrap().argument, None);
    }

    #[test]
    fn association_can_depend_on_clauses() {
        assert_eq!(omp("ordered", Language::C).association(), Association::Block);
        assert_eq!(omp("ordered doacross(source:)", Language::C).association(), Association::Standalone);
        let meta =
            omp("metadirective when(user={condition(a::b)}: target teams loop) otherwise()", Language::C);
        assert_eq!((meta.association(), meta.offloads()), (Association::Loop, true));
    }
}
