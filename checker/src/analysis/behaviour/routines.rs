//! The routines of OpenACC's runtime that do what a data directive does, as steps.

use accinst_grammars::Span;
use accinst_grammars::program::Expr;

use super::calls::passed;
use super::record::Recorder;
use super::{Bounds, DataItem, DeviceStep, DeviceStepKind, Term};
use crate::analysis::Movement;

/// The directive that does the same, with its clause.
fn equivalent(routine: &str) -> Option<(DeviceStepKind, Movement)> {
    let to_device = Movement { to_device: true, ..Movement::default() };
    let to_host = Movement { to_host: true, ..Movement::default() };
    let update = |movement| Movement { is_always: true, needs_present: true, ..movement };
    Some(match routine {
        "acc_copyin" | "acc_pcopyin" | "acc_present_or_copyin" => (DeviceStepKind::Enter, to_device),
        "acc_create" | "acc_pcreate" | "acc_present_or_create" => {
            (DeviceStepKind::Enter, Movement::default())
        }
        "acc_copyout" | "acc_copyout_finalize" => (DeviceStepKind::Exit, to_host),
        "acc_delete" | "acc_delete_finalize" => (DeviceStepKind::Exit, Movement::default()),
        "acc_update_device" => (DeviceStepKind::Update, update(to_device)),
        "acc_update_self" => (DeviceStepKind::Update, update(to_host)),
        _ => return None,
    })
}

impl Recorder<'_, '_> {
    /// `None` unless it is such a routine, on all of one variable.
    pub(super) fn data_routine(&mut self, name: &str, arguments: &[Expr], span: &Span) -> Option<DeviceStep> {
        let (kind, movement) = equivalent(name).filter(|_| self.kernel.is_none())?;
        let (data, is_part, is_address) = passed(self.body, arguments.first()?);
        let place = self.variables.place(data).filter(|it| !is_part && !is_address && !it.is_of_element)?;
        // A length in bytes is not turned into elements.
        let section = arguments.get(1).map(|_| Bounds { first: None, last: Some(Term::Unknown) });
        let item = DataItem {
            place,
            movement,
            section: section.into_iter().collect(),
            span: data.span.clone(),
            clause: span.clone(),
            is_unclear: false,
            may_be_held: true,
            is_final: matches!(name, "acc_copyout_finalize" | "acc_delete_finalize"),
            is_optional: false,
        };
        let (span, condition) = (span.clone(), Term::Number(1));
        Some(DeviceStep {
            kind,
            span,
            condition,
            items: vec![item],
            queue: None,
            waits: Vec::new(),
            steps: Vec::new(),
        })
    }
}
