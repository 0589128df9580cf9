//! Reads the name of a directive, and finds the one that was meant when it is misspelt.

use crate::tables::{Leaf, clauses_of, is_whole};
use crate::{Form, Language, Model, is_word_byte, leading_word, lossy};

/// No name has more words.
const MOST_WORDS: usize = 10;

#[derive(Default)]
pub(super) struct ReadName {
    pub(super) leaves: Vec<&'static Leaf>,
    pub(super) is_end: bool,
    /// How many bytes of the text it takes, blanks aside.
    pub(super) length: usize,
    pub(super) is_misspelt: bool,
    pub(super) has_underscores: bool,
}

/// The candidate that `word` is most likely a typo for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let scored = candidates.into_iter().map(|it| (strsim::osa_distance(&word, &it.to_ascii_lowercase()), it));
    scored.filter(|&(distance, it)| distance <= tolerance(it)).min().map(|(_, it)| it)
}

fn tolerance(name: &str) -> usize {
    match name.len() {
        0..=2 => 0,
        3..=5 => 1,
        _ => 2,
    }
}

/// `text` is what follows the sentinel.
pub(super) fn read(model: Model, language: Language, text: &[u8]) -> ReadName {
    let length = text.iter().take_while(|&&byte| is_word_byte(byte) || byte.is_ascii_whitespace()).count();
    let has_brackets = text.get(length) == Some(&b'(');
    let written = lossy(&text[..length]);
    let written = if language.is_fortran() { written.to_ascii_lowercase() } else { written };
    let is_word = |word: &&str| !word.starts_with(|first: char| first.is_ascii_digit());
    let words: Vec<&str> = written.split_ascii_whitespace().take(MOST_WORDS).take_while(is_word).collect();
    let text = words.join(" ");
    let after_end = strip_name(text.as_bytes(), "end", language);
    let (leaves, rest) = read_leaves(model, after_end.unwrap_or(text.as_bytes()), language);
    let taken = &text[..text.len() - rest.len()];
    let underscores = |text: &str| text.matches('_').count();
    let has_underscores = underscores(taken) > leaves.iter().map(|leaf| underscores(leaf.name)).sum();
    let is_valid = !leaves.is_empty()
        && is_whole(&leaves)
        && leaves.iter().all(|leaf| leaf.exists_in(language))
        && !(has_underscores && model == Model::OpenAcc);
    let length = taken.bytes().filter(|&byte| byte != b' ').count();
    let next = text[taken.len()..].split_ascii_whitespace().next();
    let goes_on_well = next.is_none_or(|word| clauses_of(&leaves).any(|(clause, ..)| clause == word));
    let found = ReadName { leaves, is_end: after_end.is_some(), length, is_misspelt: false, has_underscores };
    if is_valid && goes_on_well {
        return found;
    }
    // A word with brackets after it is a clause, unless nothing else could be the name.
    let bare = &words[..words.len() - usize::from(has_brackets && is_valid)];
    let unknown_length = length.max(words.first().map_or(0, |word| word.len()));
    match correct(model, language, bare, if is_valid { length } else { 0 }) {
        Some(corrected) => corrected,
        None if is_valid => found,
        None => ReadName { length: unknown_length, is_misspelt: true, ..ReadName::default() },
    }
}

/// The known name that the most of `words` come close to, if that is more than `longer_than` bytes of them.
fn correct(model: Model, language: Language, words: &[&str], longer_than: usize) -> Option<ReadName> {
    let loop_word = match model {
        Model::OpenAcc => "loop",
        Model::OpenMp if language.is_fortran() => "do",
        Model::OpenMp => "for",
    };
    let squeeze = |name: &str| name.replace([' ', '_'], "").to_ascii_lowercase();
    let chains = model.chains(language);
    let names = chains.iter().map(|chain| chain.iter().map(|leaf| squeeze(leaf.name)).collect::<String>());
    let names: Vec<String> = names.collect();
    let mut best: Option<(isize, ReadName)> = None;
    for count in 1..=words.len() {
        let length = words[..count].iter().map(|word| word.len()).sum();
        let translate = |word: &&str| squeeze(if matches!(*word, "do" | "for") { loop_word } else { word });
        let written: String = words[..count].iter().map(translate).collect();
        for (chain, name) in chains.iter().zip(&names).filter(|_| length > longer_than) {
            for (is_end, name) in [(false, name.clone()), (true, format!("end{name}"))] {
                let distance = strsim::osa_distance(&written, &name);
                // The typo must be small beside the part of the name that is in doubt.
                let doubtful = name.get(longer_than..).unwrap_or_default();
                let score = name.len() as isize - 2 * distance as isize;
                if !doubtful.is_empty()
                    && distance <= tolerance(doubtful).max(1)
                    && (language.is_fortran() || !is_end)
                    && best.as_ref().is_none_or(|(other, _)| score > *other)
                {
                    let name = ReadName {
                        leaves: chain.clone(),
                        is_end,
                        length,
                        is_misspelt: true,
                        ..ReadName::default()
                    };
                    best = Some((score, name));
                }
            }
        }
    }
    best.map(|(_, name)| name)
}

/// Reads the longest chain of leaves that ends with a word. In fixed form it may end inside one.
fn read_leaves(model: Model, text: &[u8], language: Language) -> (Vec<&'static Leaf>, &[u8]) {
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
                last.combines_with.contains(&leaf.name) || last.newly_combines_with.contains(leaf.name)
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
fn strip_name<'a>(text: &'a [u8], name: &str, language: Language) -> Option<&'a [u8]> {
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
