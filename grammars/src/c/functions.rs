//! Finds functions and lambdas with tree-sitter, on text masked at equal length.

use tree_sitter::Node;

use super::tokens::{Kind, Stream};
use crate::{Body, Function, Language, Refusal, Source, lossy, syntax, words};

pub(super) fn find(source: &Source, stream: &Stream) -> Result<Vec<Function>, Refusal> {
    let text = mask(source.text(), stream);
    let is_c = source.dialect().language == Language::C;
    let tree = syntax::parse(if is_c { tree_sitter_c::LANGUAGE } else { tree_sitter_cpp::LANGUAGE }, &text)?;
    let mut functions: Vec<Function> = Vec::new();
    // The classes, namespaces and functions around the node being visited, each with its end.
    let mut scopes: Vec<(String, usize)> = Vec::new();
    let mut enclosing_function_end = 0;
    syntax::walk(&tree, |node, ancestors| {
        while scopes.pop_if(|(_, end)| *end <= node.start_byte()).is_some() {}
        let spelling = |node: Node| lossy(&text[node.byte_range()]).split_whitespace().collect::<String>();
        let (own_name, called_as) = match node.kind() {
            "namespace_definition" | "class_specifier" | "struct_specifier" => {
                scopes.extend(node.child_by_field_name("name").map(|name| (spelling(name), node.end_byte())));
                return true;
            }
            // In C++ a macro that stands for a loop header reads as a definition with no type.
            "function_definition"
                if node.start_byte() < enclosing_function_end
                    && node.child_by_field_name("type").is_none() =>
            {
                return true;
            }
            "function_definition" => {
                let name = declared_name(node).map_or_else(|| "operator".to_owned(), spelling);
                let called_as = callable_names(&name, scopes.last().map(|(class, _)| class.as_str()));
                (name, called_as)
            }
            "lambda_expression" => {
                let holder = lambda_holder(ancestors).map(spelling);
                ("lambda".to_owned(), holder.iter().flat_map(|name| callable_names(name, None)).collect())
            }
            _ => return true,
        };
        let body = node.child_by_field_name("body");
        let header = &text[node.start_byte()..body.map_or(node.end_byte(), |body| body.start_byte())];
        let is_pure = words(header)
            .any(|word| matches!(word, b"constexpr" | b"consteval" | b"__device__" | b"__global__"));
        let entry = body.filter(|body| body.kind() == "compound_statement").map(|body| body.start_byte() + 1);
        scopes.push((own_name, node.end_byte()));
        enclosing_function_end = enclosing_function_end.max(node.end_byte());
        let innermost = scopes[scopes.len().saturating_sub(8)..].iter().map(|(name, _)| name.as_str());
        functions.push(Function {
            name: innermost.collect::<Vec<_>>().join("::"),
            called_as,
            span: node.byte_range(),
            is_pure,
            is_recursive: true,
            body: entry.map(|entry| Body { entry, exits: Vec::new() }),
        });
        true
    });
    Ok(functions)
}

/// Keeps only the code that is compiled, without the insides of blocks that hold no directive. That spares
/// the parser most of the text, and most of the macros that would confuse it.
fn mask(text: &[u8], stream: &Stream) -> Vec<u8> {
    let mut masked = vec![b' '; text.len()];
    let mut directives =
        (0..stream.tokens.len()).filter(|&at| matches!(stream.kind(at), Some(Kind::Directive(_)))).peekable();
    let mut at = 0;
    while let Some(token) = stream.tokens.get(at) {
        match token.kind {
            Kind::Directive(_) | Kind::Include => {}
            // A call of a macro that holds statements reads as an empty statement.
            _ if token.from_macro => masked[token.span.start] = b';',
            Kind::Punctuation(byte) => masked[token.span.start] = byte,
            Kind::Literal => {
                masked[token.span.start] = if text[token.span.start] == b'"' && token.span.len() > 1 {
                    masked[token.span.start + 1] = b'"';
                    b'"'
                } else {
                    b'0'
                }
            }
            _ => masked[token.span.clone()].copy_from_slice(&text[token.span.clone()]),
        }
        while directives.next_if(|&directive| directive < at).is_some() {}
        let is_plain_block = token.kind == Kind::Punctuation(b'{')
            && stream.opens_code(text, at)
            && directives.peek().is_none_or(|&directive| directive > token.partner);
        at = if is_plain_block { token.partner.max(at + 1) } else { at + 1 };
    }
    masked
}

fn declared_name(definition: Node) -> Option<Node> {
    let mut node = definition.child_by_field_name("declarator")?;
    while node.kind().ends_with("_declarator") {
        // A reference or a bracket has its declarator in no field.
        node = node.child_by_field_name("declarator").or_else(|| node.named_child(0))?;
    }
    Some(node)
}

/// The variable that a lambda initialises, or the function that it is an argument of.
fn lambda_holder<'tree>(ancestors: &[Node<'tree>]) -> Option<Node<'tree>> {
    match ancestors {
        [.., call, arguments] if arguments.kind() == "argument_list" => call.child_by_field_name("function"),
        [.., declarator] => declarator.child_by_field_name("declarator"),
        [] => None,
    }
}

fn callable_names(name: &str, scope: Option<&str>) -> Vec<String> {
    let before_operator = name.split_once("operator").filter(|(_, symbol)| !symbol.starts_with(['_', 's']));
    let plain = before_operator.map_or(name, |(class, _)| class).split('<').next().unwrap_or(name);
    let last_word = |text: &str| words(text.as_bytes()).last().map(lossy);
    let after_template = name.rsplit_once(">::").and_then(|(_, member)| last_word(member));
    // A template's constructors have its name too, so that only its operators need it.
    let member = after_template.filter(|_| before_operator.is_none());
    member.or_else(|| last_word(plain)).or_else(|| scope.and_then(last_word)).into_iter().collect()
}
