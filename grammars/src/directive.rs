//! The text of one directive, as a name from the tables and a list of clauses.

use crate::tables::Leaf;
use crate::{Association, Class, Form, Language, Model, Span, is_word_byte, leading_word, lossy, syntax};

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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// In lower case for Fortran.
    pub name: String,
    pub argument: Option<String>,
}

impl Directive {
    /// Parses what follows the sentinel, with continuation lines joined and comments removed.
    pub(crate) fn parse(model: Model, text: &[u8], language: Language, span: Span) -> Directive {
        let (is_end, (leaves, rest)) =
            match strip_name(text, "end", language).map(|rest| read_leaves(model, rest, language, false)) {
                Some(found) if !found.0.is_empty() => (true, found),
                _ => (false, read_leaves(model, text, language, false)),
            };
        // The grammar needs a word before the brackets that follow the name.
        let has_argument = rest.trim_ascii_start().starts_with(b"(");
        let mut clauses = parse_clauses(&[if has_argument { b"_" } else { b" " }, rest].concat(), language);
        let argument = (has_argument && !clauses.is_empty()).then(|| clauses.remove(0).argument).flatten();
        Directive { model, span, is_end, argument, clauses, leaves }
    }

    /// The name in its usual spelling and without clauses, such as `omp parallel for`.
    pub fn name(&self) -> String {
        let unknown =
            self.clauses.first().filter(|_| self.leaves.is_empty()).map(|clause| clause.name.as_str());
        let words = self.leaves.iter().map(|leaf| leaf.name).chain(unknown);
        std::iter::once(self.model.sentinel()).chain(words).collect::<Vec<_>>().join(" ")
    }

    /// Whether `leaf` is the directive's name, or one part of a combined name.
    pub fn has(&self, leaf: &str) -> bool {
        self.leaves.iter().any(|known| known.name == leaf)
    }

    /// The class of the outermost part, or `None` for an unknown directive.
    pub fn class(&self) -> Option<Class> {
        self.leaves.first().map(|leaf| leaf.class)
    }

    pub fn clause(&self, name: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }

    pub fn association(&self) -> Association {
        if self.has("ordered") && (self.clause("depend").is_some() || self.clause("doacross").is_some()) {
            return Association::Standalone;
        }
        if self.has("metadirective") {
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
            let any_case = Language::Fortran(Form::Free);
            Some(Directive::parse(self.model, text.as_bytes(), any_case, self.span.clone()))
        })
    }

    /// Whether the code that it governs runs on a device, or may.
    pub fn offloads(&self) -> bool {
        self.class() == Some(Class::Compute) || self.variants().any(|variant| variant.has("target"))
    }

    /// Whether `end` is the END directive of this one.
    pub(crate) fn is_closed_by(&self, end: &Directive) -> bool {
        end.is_end
            && (self.leaves == end.leaves || self.has("begin metadirective") && end.has("metadirective"))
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

/// Reads the longest chain of leaves that ends with a word. In fixed form it may end inside one.
/// `is_wide` admits the combinations that OpenMP 6.0 adds.
pub(crate) fn read_leaves(
    model: Model,
    text: &[u8],
    language: Language,
    is_wide: bool,
) -> (Vec<&'static Leaf>, &[u8]) {
    let mut chain: Vec<&'static Leaf> = Vec::new();
    let mut rest = text;
    let mut best = (Vec::new(), text);
    while let Some((leaf, after)) = model
        .leaves()
        .iter()
        .filter(|leaf| {
            rest.trim_ascii_start().first().map(u8::to_ascii_lowercase) == leaf.name.bytes().next()
        })
        .filter(|leaf| {
            chain.last().is_none_or(|last| {
                last.combines_with.contains(&leaf.name)
                    || is_wide && last.newly_combines_with.contains(leaf.name)
            })
        })
        .filter_map(|leaf| Some((leaf, strip_name(rest, leaf.name, language)?)))
        .min_by_key(|(_, after)| after.len())
    {
        chain.push(leaf);
        rest = after;
        if leading_word(rest).is_empty() || matches!(language, Language::Fortran(Form::Fixed { .. })) {
            best = (chain.clone(), rest);
        }
    }
    best
}

/// Fortran ignores case, and may leave out the blanks in a name. OpenMP 6.0 may spell them as underscores.
pub(crate) fn strip_name<'a>(text: &'a [u8], name: &str, language: Language) -> Option<&'a [u8]> {
    let mut rest = text.trim_ascii_start();
    for wanted in name.bytes() {
        if wanted == b' ' {
            rest = rest.strip_prefix(b"_").unwrap_or(rest).trim_ascii_start();
            continue;
        }
        if matches!(language, Language::Fortran(Form::Fixed { .. })) {
            rest = rest.trim_ascii_start();
        }
        let (&found, after) = rest.split_first()?;
        if wanted != if language.is_fortran() { found.to_ascii_lowercase() } else { found } {
            return None;
        }
        rest = after;
    }
    (language.is_fortran() || !rest.first().copied().is_some_and(is_word_byte)).then_some(rest)
}

fn parse_clauses(text: &[u8], language: Language) -> Vec<Clause> {
    if text.trim_ascii().is_empty() {
        return Vec::new();
    }
    let Ok(tree) = syntax::parse(syntax::DIRECTIVE, text) else { return Vec::new() };
    let root = tree.root_node();
    root.named_children(&mut root.walk())
        .filter_map(|clause| {
            let name = lossy(&text[clause.child_by_field_name("name")?.byte_range()]);
            let argument = clause.child_by_field_name("arguments").map(|node| {
                let inside = &text[node.byte_range()][1..];
                lossy(inside.strip_suffix(b")").unwrap_or(inside).trim_ascii())
            });
            Some(Clause {
                name: if language.is_fortran() { name.to_ascii_lowercase() } else { name },
                argument,
            })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(directive.clause("hint").unwrap().argument.as_deref(), Some("f(é, 2)"));
        assert_eq!(directive.clause("nowait").unwrap().argument, None);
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
