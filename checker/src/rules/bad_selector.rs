use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-selector",
    severity: Severity::Error,
    summary: "The context selector of `match` or `when` does not have the form that OpenMP gives it.",
    explanation: "It is a list such as `device={kind(gpu)}, user={condition(n > 9)}`, in which each set, \
        trait and property appears once. A trait that the specification does not name is left to the \
        compiler.",
    example: "
-#pragma omp metadirective when(device={kind}: parallel for)
+#pragma omp metadirective when(device={kind(cpu)}: parallel for)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

const SETS: &[&str] = &["construct", "device", "target_device", "implementation", "user"];
const WITH_NAMES: &[&str] = &["kind", "isa", "arch", "vendor", "extension", "uid"];
const WITH_ONE_VALUE: &[&str] = &["condition", "device_num", "atomic_default_mem_order"];
const WITH_NOTHING: &str = "target teams parallel for do dispatch unified_address \
    unified_shared_memory dynamic_allocators reverse_offload self_maps";
const MEMORY_ORDERS: &[&str] = &["seq_cst", "acq_rel", "relaxed", "acquire", "release"];

/// A place, and what is wrong there.
type Verdict = Result<(), (Span, String)>;

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let has_selector = |it: &&Clause| matches!(&*it.name, "match" | "when") && takes(directive, it);
    for clause in directive.clauses.iter().filter(has_selector) {
        let is_written_out = |item: &Item| !item.parts.is_empty() && !has_macro(&item.parts);
        if !clause.items().is_empty()
            && clause.items().iter().all(is_written_out)
            && let Err((span, message)) = selector(site, clause)
        {
            report.add(&span, message);
        }
    }
}

fn has_macro(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.may_be_macro || has_macro(&token.inside))
}

fn selector(site: Site, clause: &Clause) -> Verdict {
    let mut seen = Vec::new();
    for item in clause.items() {
        // In `when`, a colon ends the selector, and the directive follows.
        let colon =
            item.parts.iter().position(|it| it.text == ":").filter(|_| clause.name == ClauseName::When);
        let tokens = &item.parts[..colon.unwrap_or(item.parts.len())];
        let [name, equals, traits] = tokens else { return Err(not_a_set(site, item)) };
        if equals.text != "=" || traits.text != "{" || traits.inside.is_empty() {
            return Err(not_a_set(site, item));
        }
        if !SETS.contains(&name.text.as_str()) && !name.text.starts_with("ompx_") {
            return Err((name.span.clone(), format!("`{}` is not a set of traits", name.text)));
        }
        once(&mut seen, name)?;
        set(site, &name.text, traits)?;
        if colon.is_some() {
            return Ok(());
        }
    }
    match clause.name == ClauseName::When {
        true => Err((clause.span.clone(), "`when` needs a colon after its selector".to_owned())),
        false => Ok(()),
    }
}

fn not_a_set(site: Site, item: &Item) -> (Span, String) {
    (item.span.clone(), format!("`{}` does not have the form `set={{trait}}`", site.file().quote(&item.span)))
}

/// `gpu` and `"gpu"` are the same.
fn unquoted(token: &Token) -> &str {
    token.text.trim_matches(['"', '\''])
}

fn once<'a>(seen: &mut Vec<&'a str>, token: &'a Token) -> Verdict {
    if seen.contains(&unquoted(token)) {
        return Err((token.span.clone(), format!("`{}` appears twice in the selector", unquoted(token))));
    }
    seen.push(unquoted(token));
    Ok(())
}

fn set(site: Site, name: &str, traits: &Token) -> Verdict {
    let (mut seen, mut any, mut properties) = (Vec::new(), None, 0);
    for tokens in split_at(&traits.inside, ",") {
        let (word, brackets) = match tokens {
            [word] if word.kind == TokenKind::Word => (word, None),
            [word, brackets] if word.kind == TokenKind::Word && brackets.text == "(" => {
                (word, Some(brackets))
            }
            _ => {
                return Err((
                    traits.span.clone(),
                    "a trait is a name, with its properties in brackets".into(),
                ));
            }
        };
        once(&mut seen, word)?;
        let list = without_score(name, brackets.map_or(&[], |it| &it.inside))?;
        one_trait(site, word, brackets.is_some(), list)?;
        any = any.or(list.iter().find(|it| word.text == "kind" && unquoted(it) == "any"));
        properties += split_at(list, ",").filter(|it| !it.is_empty()).count();
    }
    match any.filter(|_| properties > 1) {
        Some(any) => Err((any.span.clone(), "`kind(any)` can have no other property beside it".to_owned())),
        None => Ok(()),
    }
}

/// The properties after `score(5):`.
fn without_score<'a>(set: &str, tokens: &'a [Token]) -> Result<&'a [Token], (Span, String)> {
    let [word, value, colon, properties @ ..] = tokens else { return Ok(tokens) };
    if word.text != "score" || colon.text != ":" {
        return Ok(tokens);
    }
    let is_negative =
        matches!(&value.inside[..], [sign, size] if sign.text == "-" && size.kind == TokenKind::Number);
    match () {
        _ if matches!(set, "construct" | "device" | "target_device") => {
            Err((word.span.clone(), format!("a trait of `{set}` cannot have a score")))
        }
        _ if is_negative => Err((value.span.clone(), "a score cannot be negative".to_owned())),
        _ => Ok(properties),
    }
}

fn one_trait(site: Site, word: &Token, has_brackets: bool, list: &[Token]) -> Verdict {
    let name = word.text.as_str();
    let fail = |problem: &str| Err((word.span.clone(), format!("the trait `{name}` {problem}")));
    let needs_property =
        WITH_NAMES.contains(&name) || WITH_ONE_VALUE.contains(&name) || name == "requires" && has_brackets;
    let is_number = |tokens: &[Token]| tokens.first().is_some_and(|it| it.kind == TokenKind::Number);
    // In C++, `condition(same<A, B>)` has a comma.
    let has_template = list.iter().any(|it| it.text == "<");
    match name {
        _ if is_among(WITH_NOTHING, name) && has_brackets => fail("takes no property"),
        _ if needs_property && list.is_empty() => fail("needs a property in brackets"),
        _ if WITH_ONE_VALUE.contains(&name) && split_at(list, ",").count() > 1 && !has_template => {
            fail("takes one property")
        }
        "atomic_default_mem_order" if !MEMORY_ORDERS.contains(&list[0].text.as_str()) => {
            fail("needs a memory order, such as `seq_cst`")
        }
        "condition" if site.body.is_fortran() && list.len() == 1 && is_number(list) => {
            fail("needs a logical value")
        }
        "simd" if is_number(list) => fail("takes the clauses of `declare simd`"),
        "extension" => Ok(()),
        _ if WITH_NAMES.contains(&name) => {
            let mut seen = Vec::new();
            split_at(list, ",").try_for_each(|property| match property {
                [only] if only.kind != TokenKind::Number => once(&mut seen, only),
                // `4_"gpu"` is a string with a kind.
                _ if is_number(property) && property.iter().all(|it| it.kind != TokenKind::String) => {
                    fail("takes names or strings")
                }
                _ => Ok(()),
            })
        }
        _ => Ok(()),
    }
}
