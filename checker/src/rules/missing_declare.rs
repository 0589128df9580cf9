use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-declare",
    severity: Severity::Warning,
    summary: "A procedure for the device uses a global variable that the device does not have.",
    explanation: "A kernel's data clauses do not reach into the procedures that it calls. The variable needs \
        `declare create` or `declare target`, and an update after the host has set it.",
    example: "
 module grid
   integer :: width
+!$acc declare create(width)
 contains
   integer function row(i)
 !$acc routine seq
     row = i / width
   end function
 end module
",
    check: Check::Whole(check),
};

fn check(whole: &Whole, report: &mut Report) {
    let mut reported = FxHashSet::default();
    for linked in &whole.procedures {
        let (part, procedure) = (whole.part(linked.file), linked.procedure);
        if !part.device_procedures.contains(&procedure.name)
            || procedure.has_hidden_text
            || part.has_unified_memory
        {
            continue;
        }
        procedure.visit(&mut |step, kernel| {
            let (Step::Access(touch), None) = (step, kernel) else { return };
            let Some(id) = whole.global_id(linked.file, touch.what.place.variable) else { return };
            let (global, own) = (&whole.globals[id], whole.variable(linked.file, touch.what.place.variable));
            // A static local goes where its procedure goes, and a constant is part of the code.
            let is_local = global.file == linked.file && own.is_defined && own.is_local_static;
            let is_exempt = is_local
                || own.is_constant
                || global.variable.is_constant
                || global.is_doubtful
                || own.may_be_hidden;
            if global.residence.is_none() && !is_exempt && reported.insert(id) {
                let (name, declare) =
                    (&own.name, if part.is_acc { "acc declare create" } else { "omp declare target" });
                let definition =
                    global.variable.is_defined.then(|| whole.spot(global.file, &global.variable.span));
                report
                    .add_at(
                        whole.spot(linked.file, &touch.span),
                        format!("`{}` runs on the device, which has no `{name}`", procedure.name),
                    )
                    .see(definition, "it is declared here, for the host alone")
                    .help(format!(
                        "put `{declare}({name})` after its declaration, or pass it as an argument"
                    ));
            }
        });
    }
}
