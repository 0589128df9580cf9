//! Names that the languages and their standard libraries fix.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::program::Type;

/// Whether a header is the system's, and so declares no name that a user would choose.
pub(crate) fn is_standard_header(name: &str) -> bool {
    const C: &str = "assert complex ctype errno fcntl fenv float inttypes limits locale malloc math memory \
        mpi omp openacc pthread setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib \
        string strings tgmath time unistd";
    const CPP: &str = "algorithm array atomic chrono complex deque fstream functional iomanip iostream \
        iterator limits list map memory mutex numeric random set span sstream string thread tuple \
        type_traits unordered_map unordered_set utility valarray vector";
    let is_in = |list: &str, name: Option<&str>| list.split_ascii_whitespace().any(|it| Some(it) == name);
    name.starts_with("sys/")
        || is_in(C, name.strip_suffix(".h"))
        || is_in(C, name.strip_prefix('c'))
        || is_in(CPP, Some(name))
}

pub(crate) fn is_standard_variable(name: &str) -> bool {
    matches!(
        name,
        "stdin"
            | "stdout"
            | "stderr"
            | "errno"
            | "environ"
            | "optarg"
            | "optind"
            | "signgam"
            | "timezone"
            | "daylight"
            | "cin"
            | "cout"
            | "cerr"
            | "clog"
            | "endl"
            | "this"
            | "I"
    ) || name.contains("::")
}

/// The type that a keyword or a well-known name gives.
pub(crate) fn builtin_type(word: &str) -> Option<Type> {
    let word = word.strip_prefix("std::").unwrap_or(word);
    Some(match word {
        "int" | "long" | "short" | "unsigned" | "signed" | "char" | "size_t" | "ssize_t" | "ptrdiff_t"
        | "__int128" => Type::Integer,
        "float" | "double" | "_Float16" | "__float128" => Type::Real,
        "_Complex" => Type::Complex,
        "bool" | "_Bool" => Type::Logical,
        "void" | "auto" => Type::Unknown,
        _ if word.ends_with("_t") && word.trim_start_matches('u').starts_with("int") => Type::Integer,
        _ => return None,
    })
}

pub(crate) fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "volatile"
            | "restrict"
            | "__restrict"
            | "__restrict__"
            | "__const"
            | "register"
            | "static"
            | "extern"
            | "inline"
            | "__inline"
            | "__inline__"
            | "constexpr"
            | "consteval"
            | "constinit"
            | "typedef"
            | "thread_local"
            | "_Thread_local"
            | "__thread"
            | "mutable"
            | "virtual"
            | "explicit"
            | "friend"
            | "typename"
            | "_Noreturn"
            | "_Atomic"
            | "__extension__"
            | "__host__"
            | "__device__"
            | "__global__"
    )
}

/// A word with brackets after it that says nothing of a declaration's shape.
pub(crate) fn is_attribute(word: &str) -> bool {
    matches!(
        word,
        "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" | "__asm__" | "asm"
    )
}

pub(crate) fn starts_statement(word: &str) -> bool {
    matches!(
        word,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return" | "break" | "continue" | "goto"
    )
}

/// Whether the language gives the word a meaning, so that it is neither a user's name nor a macro.
pub(crate) fn is_keyword(word: &str) -> bool {
    const OTHERS: &str = "struct union enum class namespace template operator using new delete throw try \
        catch default sizeof typeof __typeof __typeof__ decltype noexcept override final public private \
        protected and or not xor requires concept co_await co_return co_yield export static_assert \
        _Static_assert";
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| OTHERS.split_ascii_whitespace().collect());
    starts_statement(word)
        || is_qualifier(word)
        || is_attribute(word)
        || builtin_type(word).is_some()
        || WORDS.contains(word)
}
