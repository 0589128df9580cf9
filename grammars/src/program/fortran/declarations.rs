//! The statements of a specification part.

use bstr::ByteSlice;

use super::tokens::Text;
use super::{Parser, Role};
use crate::fortran::classify::outside_brackets;
use crate::program::token::{Kind, Token, split, top_level};
use crate::program::{Name, Shape, Statement, StatementKind, Storage, Symbol, SymbolId, SymbolKind, Type};

/// Attributes that are statements too.
const ATTRIBUTES: &[&str] = &[
    "allocatable",
    "asynchronous",
    "contiguous",
    "dimension",
    "external",
    "intent(in)",
    "intent(inout)",
    "intent(out)",
    "intrinsic",
    "optional",
    "pointer",
    "protected",
    "save",
    "target",
    "value",
    "volatile",
];
const WITHOUT_EFFECT: &[&str] =
    &["private", "public", "import", "format(", "bind(", "enum,", "endenum", "sequence"];

/// The type that a statement starts with, and the text after its kind or length.
pub(super) fn type_of(text: Text) -> Option<(Type, Text)> {
    const TYPES: &[(&str, Type)] = &[
        ("integer", Type::Integer),
        ("real", Type::Real),
        ("doubleprecision", Type::Real),
        ("doublecomplex", Type::Complex),
        ("complex", Type::Complex),
        ("logical", Type::Logical),
        ("character", Type::Character),
        ("type", Type::Record),
        ("class", Type::Record),
        ("procedure", Type::Unknown),
        ("enumerator", Type::Integer),
    ];
    let (element, rest) =
        TYPES.iter().find_map(|&(keyword, element)| Some((element, text.after(keyword)?)))?;
    match rest.after("*").unwrap_or(rest).brackets() {
        Some((_, rest)) => Some((element, rest)),
        None if element == Type::Record => None,
        None => Some((element, rest.after("*").map_or(rest, Text::after_digits))),
    }
}

impl Parser<'_> {
    /// Returns whether the statement is a declaration.
    pub(super) fn declaration(&mut self, text: Text, output: &mut Vec<Statement>) -> bool {
        if let Some((element, rest)) = type_of(text) {
            let colons =
                outside_brackets(rest.bytes, b':').filter(|&at| rest.bytes.get(at + 1) == Some(&b':'));
            let (attributes, entities) = rest.split_at(colons.map_or(0, |at| at + 2));
            let is_enumerator = text.bytes.starts_with(b"enumerator");
            let attributes = if is_enumerator {
                b"parameter"
            } else if element == Type::Unknown {
                b"external" as &[u8]
            } else {
                attributes.bytes
            };
            self.entities(Some(element), attributes, entities, output);
        } else if let Some(rest) = text.after("namelist") {
            for word in rest.tokens() {
                let declared = self.builder.lookup(&word.text).filter(|_| word.kind == Kind::Word);
                declared.into_iter().for_each(|id| self.builder.symbol(id).is_in_namelist = true);
            }
        } else if let Some((attribute, rest)) = ATTRIBUTES.iter().find_map(|it| Some((it, text.after(it)?))) {
            self.builder.scope().saves_all |= text.bytes == b"save";
            self.entities(None, attribute.as_bytes(), rest.after("::").unwrap_or(rest), output);
        } else if let Some((list, _)) = text.after("parameter").and_then(Text::brackets) {
            self.entities(None, b"parameter", list, output);
        } else if let Some(rest) = text.after("use") {
            self.use_module(&rest.tokens());
        } else if let Some(rest) = text.after("implicit") {
            self.implicit(rest);
        } else if let Some(rest) = text.after("common") {
            self.common(&rest.tokens());
        } else if let Some(rest) = text.after("equivalence") {
            self.mark(&rest.tokens(), |symbol| symbol.is_alias = true);
        } else if let Some(rest) = text.after("data") {
            let tokens = rest.tokens();
            for objects in split(&tokens, "/").step_by(2) {
                let names: Vec<Token> = top_level(objects).map(|at| objects[at].clone()).collect();
                self.mark(&names, |symbol| symbol.storage = Storage::Static);
                self.mark(objects, |symbol| {
                    symbol.may_be_hidden |= symbol.shape == Shape::Array && symbol.storage != Storage::Static
                });
            }
        } else if let Some(rest) = text.after("type") {
            self.type_definition(rest);
        } else {
            return WITHOUT_EFFECT.iter().any(|keyword| text.bytes.starts_with_str(keyword));
        }
        true
    }

    fn mark(&mut self, tokens: &[Token], change: impl Fn(&mut Symbol)) {
        for word in tokens.iter().filter(|token| token.kind == Kind::Word) {
            let id = self.builder.resolve(word);
            change(self.builder.symbol(id));
        }
    }

    fn entities(
        &mut self,
        element: Option<Type>,
        attributes: &[u8],
        list: Text,
        output: &mut Vec<Statement>,
    ) {
        let has = |attribute: &str| {
            attributes.split(|byte| b",:".contains(byte)).any(|it| it.starts_with_str(attribute))
        };
        let kind =
            if has("external") || has("intrinsic") { SymbolKind::Procedure } else { SymbolKind::Variable };
        let [is_array, is_saved, is_constant, is_pointer, is_allocatable, is_input, is_value] =
            ["dimension", "save", "parameter", "pointer", "allocatable", "intent(in)", "value"].map(has);
        for entity in split(&list.tokens(), ",") {
            let Some(name) = entity.first().filter(|token| token.kind == Kind::Word) else {
                // A Cray pointer, or a common block in SAVE.
                if let ([_, pointer, _, pointee, rest @ ..], true) = (entity, is_pointer) {
                    let (pointer, pointee) = (
                        self.builder.declare(pointer, kind),
                        self.entity(pointee, rest.split_last().map_or(rest, |it| it.1), kind),
                    );
                    self.builder.symbol(pointer).element = Type::Integer;
                    let pointee = self.builder.symbol(pointee);
                    (pointee.kind, pointee.is_alias, pointee.may_be_hidden) =
                        (SymbolKind::Unseen, true, true);
                }
                continue;
            };
            let id = self.entity(name, &entity[1..], kind);
            let equals = top_level(entity).find(|&at| matches!(entity[at].text.as_str(), "=" | "=>" | "/"));
            let value = equals.filter(|_| is_constant).map(|at| self.builder.expression(&entity[at + 1..]));
            let value = value.and_then(|value| value.constant(&self.builder.symbols));
            let symbol = self.builder.symbol(id);
            symbol.element = element.unwrap_or(symbol.element);
            symbol.is_fortran_pointer |= is_pointer;
            symbol.is_alias |= is_pointer;
            symbol.is_allocatable |= is_allocatable;
            symbol.is_read_only |= is_input;
            if is_array {
                symbol.shape = Shape::Array;
                symbol.is_assumed_size |= attributes.contains_str("*)") && entity.len() == 1;
            }
            if is_constant {
                symbol.kind = SymbolKind::Constant(value.filter(|_| symbol.element == Type::Integer));
            } else if is_saved || equals.is_some() {
                symbol.storage = Storage::Static;
            } else if is_value {
                symbol.storage = Storage::Automatic;
            }
            let kind = StatementKind::Declare { symbol: id, sizes: Vec::new(), value: None };
            output.extend(element.map(|_| Statement { kind, span: name.span.clone() }));
        }
    }

    /// Declares a name, as an array if brackets follow it.
    fn entity(&mut self, name: &Token, rest: &[Token], kind: SymbolKind) -> SymbolId {
        let id = self.builder.declare(name, kind);
        let symbol = self.builder.symbol(id);
        (symbol.span, symbol.may_be_hidden) = (name.span.clone(), false);
        if let Some(open) = rest.first().filter(|token| token.text == "(" && token.reach > 0) {
            symbol.shape = Shape::Array;
            symbol.is_assumed_size = rest.get(open.reach as usize - 1).is_some_and(|last| last.text == "*");
        }
        id
    }

    fn common(&mut self, tokens: &[Token]) {
        let (mut block, mut is_block_name) = (Name::default(), false);
        for at in top_level(tokens) {
            let token = &tokens[at];
            match token.text.as_str() {
                "/" => is_block_name = !is_block_name,
                "//" => block = Name::default(),
                _ if token.kind != Kind::Word => {}
                _ if is_block_name => block = token.text.clone(),
                _ => {
                    let id = self.entity(token, &tokens[at + 1..], SymbolKind::Variable);
                    let hides = self.builder.scope().hides;
                    let symbol = self.builder.symbol(id);
                    (symbol.storage, symbol.common_block) = (Storage::Static, Some(block.clone()));
                    symbol.may_be_hidden = hides;
                }
            }
        }
    }

    fn use_module(&mut self, tokens: &[Token]) {
        let start = tokens
            .windows(2)
            .position(|pair| pair[0].text == ":" && pair[1].text == ":")
            .map_or(0, |at| at + 2);
        let Some(module) = tokens.get(start).map(|token| &token.text) else { return };
        let is_only = tokens.get(start + 3).is_some_and(|token| token.text == ":");
        let is_runtime = ["omp_lib", "openacc", "iso_c_binding"].iter().any(|name| module.starts_with(name));
        if !is_only {
            let hides = self.builder.module(module).map_or(!is_runtime, |scope| scope.hides);
            let scope = self.builder.scope();
            scope.hides |= hides;
            scope.uses.push(module.clone());
        }
        for item in split(tokens.get(start + if is_only { 4 } else { 2 }..).unwrap_or_default(), ",") {
            let (Some(local), Some(remote)) = (item.first(), item.last()) else { continue };
            self.builder.scope().renames |=
                item.len() > 1 || self.builder.module(module).is_none() && !is_runtime;
            match self.builder.module(module).and_then(|scope| self.builder.lookup_in(scope, &remote.text, 0))
            {
                Some(id) => self.builder.import(local.text.clone(), id),
                None if self
                    .builder
                    .lookup(&local.text)
                    .is_some_and(|id| self.builder.symbol(id).kind == SymbolKind::Unseen) => {}
                None => {
                    let id = self.builder.declare(local, SymbolKind::Unseen);
                    let symbol = self.builder.symbol(id);
                    (symbol.element, symbol.storage, symbol.may_be_hidden) =
                        (Type::Unknown, Storage::Static, true);
                }
            }
        }
    }

    fn implicit(&mut self, mut text: Text) {
        if text.bytes.starts_with(b"none") {
            if text.bytes != b"none(external)" {
                self.builder.scope().implicit = [None; 26];
            }
            return self.retype_parameters();
        }
        while !text.bytes.is_empty() {
            let (own, rest) = text.split_at(outside_brackets(text.bytes, b',').unwrap_or(text.bytes.len()));
            text = rest.after(",").unwrap_or(rest);
            let element = type_of(own).map_or(Type::Unknown, |(element, _)| element);
            let letters = own.bytes.rsplit_str("(").next().unwrap_or_default();
            for range in letters.split(|byte| b",)".contains(byte)) {
                let (Some(&first @ b'a'..=b'z'), Some(&last @ b'a'..=b'z')) = (range.first(), range.last())
                else {
                    continue;
                };
                (first..=last).for_each(|letter| {
                    self.builder.scope().implicit[usize::from(letter - b'a')] = Some(element)
                });
            }
        }
        self.retype_parameters();
    }

    /// Dummy arguments are declared before the IMPLICIT statement that gives their type.
    fn retype_parameters(&mut self) {
        let implicit = self.builder.scope().implicit;
        for id in self.builder.function().parameters.clone() {
            let symbol = self.builder.symbol(id);
            let letter =
                symbol.name.bytes().next().map_or(usize::MAX, |it| usize::from(it.wrapping_sub(b'a')));
            symbol.element = implicit.get(letter).copied().flatten().unwrap_or_default();
        }
    }

    /// Passes over the components, which are no variables.
    fn type_definition(&mut self, header: Text) {
        let tokens = header.tokens();
        if let Some(at) = top_level(&tokens).filter(|&at| tokens[at].kind == Kind::Word).last() {
            self.builder.declare(&tokens[at], SymbolKind::Type);
        }
        let rest = self.rows[self.at..]
            .iter()
            .take_while(|row| matches!(row.role, Role::Simple | Role::Assignment | Role::Include));
        let end = rest.map(|row| self.file.text(row)).position(|text| text.bytes.starts_with(b"endtype"));
        self.at += end.map_or(0, |at| at + 1);
    }
}
