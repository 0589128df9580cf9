//! What a verifying build adds to the source. `runtime/include/accinst_verify.h` tells what the calls mean.

use accinst_grammars::Model;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// A call of `accinst_verify_` with this ending. The arguments are in the file's language.
    Call(&'static str, Vec<String>),
    /// A Fortran directive that would allocate a variable on the device. After a call of `fname`, the runtime
    /// takes only the address and the size from it. No call could pass those without risking a copy.
    Describe(Model, String),
    /// Makes the marks up to `End` depend on a condition.
    If(String),
    /// Makes one C statement of all up to `End`.
    Group,
    End,
}

/// `marks`, to be run only if all the conditions hold. A condition is tested only if those before it hold.
pub(super) fn only_if(conditions: Vec<String>, marks: Vec<Mark>) -> Vec<Mark> {
    let ends = vec![Mark::End; conditions.len()];
    conditions.into_iter().map(Mark::If).chain(marks).chain(ends).collect()
}
