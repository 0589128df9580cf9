//! Takes timer names apart.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name<'a> {
    pub(crate) function: Option<&'a str>,
    /// The whole name, less its place, for a timer that was written by hand.
    pub(crate) directive: &'a str,
    pub(crate) place: Option<(&'a str, u64)>,
    pub(crate) is_count_only: bool,
}

impl Name<'_> {
    /// Reads `function: directive [{file} {line}]`, of which any part may be missing.
    pub(crate) fn parse(name: &str) -> Name<'_> {
        let located = name.strip_suffix("}]").and_then(|rest| {
            let (before, line) = rest.rsplit_once("} {")?;
            let (label, file) = before.split_once(" [{")?;
            Some((label, (file, line.split([',', '}']).next()?.parse().ok()?)))
        });
        let (label, place) = located.map_or((name, None), |(label, place)| (label, Some(place)));
        let counted = label.strip_suffix(" (count only)");
        let label = counted.unwrap_or(label);
        let (function, directive) = match label.rsplit_once(": ").filter(|_| place.is_some()) {
            Some((function, directive)) => (Some(function), directive),
            None => (None, label),
        };
        Name { function, directive, place, is_count_only: counted.is_some() }
    }
}

/// What a timer is around: its directive, or `function solve` for one that `--time-functions` added.
pub(crate) fn subject(directive: &str, function: Option<&str>) -> String {
    match function {
        Some(name) if directive == "function" => format!("function {name}"),
        _ => directive.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_look_like_a_place() {
        let name = Name::parse("a::b: omp for (count only) [{x: y} {3}] [{z.c} {12}]");
        assert_eq!((name.function, name.directive), (Some("a::b"), "omp for"));
        assert_eq!((name.place, name.is_count_only), (Some(("x: y} {3}] [{z.c", 12)), true));
    }

    #[test]
    fn other_names_stay_whole() {
        assert_eq!(Name::parse("phase: one"), Name { directive: "phase: one", ..Name::default() });
    }
}
