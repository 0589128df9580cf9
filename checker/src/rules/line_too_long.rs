use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "line-too-long",
    severity: Severity::Warning,
    summary: "A line of a free-form directive runs past the compiler's last column.",
    explanation: "GCC rejects the line, or drops its end. The limit is that of `-ffree-line-length-N`, or \
        132 with `-std=f2018` or older. With no such flag this is only a hint, as GCC stops at 132 only \
        before version 14. Flang, NVHPC, Intel and Cray take far longer lines, so naming one silences it.",
    example: "
 subroutine clear(number_of_cells, temperature_of_each_cell, pressure_of_each_cell)
 real :: temperature_of_each_cell(number_of_cells), pressure_of_each_cell(number_of_cells)
-!$acc parallel loop gang vector copyout(temperature_of_each_cell(1:number_of_cells)) \
    copyin(pressure_of_each_cell(1:number_of_cells))
+!$acc parallel loop gang vector copyout(temperature_of_each_cell(1:number_of_cells)) &
+!$acc copyin(pressure_of_each_cell(1:number_of_cells))
 do i = 1, number_of_cells
   temperature_of_each_cell(i) = pressure_of_each_cell(i)
 end do
 end
",
    check: Check::Directive(check),
};

/// The limit of every standard before Fortran 2023.
const STANDARD_COLUMNS: usize = 132;

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let source = site.file().source;
    if site.file().language() != Language::Fortran(Form::Free)
        || directive.is_expanded
        || source.is_template()
    {
        return;
    }
    let Some((columns, severity)) = limit(site.body.options()) else { return };
    let text = source.text();
    let mut start = text[..directive.span.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    for line in text[start..directive.span.end].lines_with_terminator() {
        let length = code_length(line);
        if length > columns {
            let message = match severity {
                Severity::Hint => {
                    format!("this line has {length} columns, and GCC before 14 takes {columns}")
                }
                _ => format!("this line has {length} columns, and the compiler's flags allow {columns}"),
            };
            let finding = report.add(&(start + columns..start + length), message);
            finding.help(format!("end it with `&`, and continue after `!${}`", directive.model.sentinel()));
            finding.severity = severity;
        }
        start += line.len();
    }
}

/// The last column, if there is one, with a warning where the flags make it certain.
fn limit(options: &crate::Options) -> Option<(usize, Severity)> {
    let last_flag = |prefix: &str| options.flags.iter().rev().find_map(|flag| flag.strip_prefix(prefix));
    if options.compiler.is_some_and(|compiler| compiler != Compiler::Gcc) {
        return None;
    }
    match (last_flag("-ffree-line-length-"), last_flag("-std=")) {
        // `none` and `0` lift the limit.
        (Some(length), _) => Some((length.parse().ok().filter(|&it| it > 0)?, Severity::Warning)),
        (None, Some("f95" | "f2003" | "f2008" | "f2018")) => Some((STANDARD_COLUMNS, Severity::Warning)),
        (None, Some("f2023")) => None,
        (None, _) => Some((STANDARD_COLUMNS, Severity::Hint)),
    }
}

/// The columns of a directive's line before its comment. Other lines may stand among those of a directive.
fn code_length(line: &[u8]) -> usize {
    let Some(rest) = line.trim_ascii_start().strip_prefix(b"!$") else { return 0 };
    let end = line.len() - rest.len() + rest.find_byte(b'!').unwrap_or(rest.len());
    line[..end].trim_ascii_end().len()
}
