//! `anchor.xml`. CubeLib reads it with a grammar of its own, which needs the elements in this order, takes no
//! `<url/>` for `<url></url>`, and no `<attr></attr>` for `<attr/>`.

use super::Group;
use super::metrics::Metric;
use super::paths::CallPaths;
use crate::Profile;
use crate::merge::nearby;
use crate::record::{Construct, Kind, Record};
use crate::report::{notes, printable};

/// `hosts` has the indices of each host's groups.
pub(super) fn xml<'a>(
    profile: &Profile,
    metrics: impl Iterator<Item = &'a Metric>,
    paths: &CallPaths,
    groups: &[Group],
    hosts: &[Vec<usize>],
) -> String {
    let attributes = [
        ("Creator", format!("accview {}", env!("CARGO_PKG_VERSION"))),
        ("Command", profile.info.command.join(" ")),
        ("Notes", notes(profile).join(" ")),
    ];
    let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n".to_owned();
    for (key, value) in attributes.iter().filter(|(_, value)| !value.is_empty()) {
        xml += &format!("<attr key=\"{key}\" value=\"{}\"/>\n", escaped(value));
    }
    let metrics: String = metrics.enumerate().map(|(id, it)| metric(id, it)).collect();
    // Cube compares runs by the names of their call paths, so the root has the same name in all.
    let program = Record { title: "program".to_owned(), ..Record::default() };
    let regions = [&program].into_iter().chain(&paths.regions);
    let regions: String = regions.enumerate().map(|(id, it)| region(id, it, profile)).collect();
    xml += &format!("<metrics>\n{metrics}</metrics>\n<program>\n{regions}{}</program>\n", call_tree(paths));
    xml + &format!("<system>\n{}</system>\n</cube>\n", system_tree(groups, hosts))
}

fn escaped(text: &str) -> String {
    const NOT_IN_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];
    maud::html! { (printable(text).replace(NOT_IN_XML, "\u{fffd}")) }.0
}

fn elements(all: &[(&str, &str)]) -> String {
    all.iter().map(|(name, text)| format!("<{name}>{}</{name}>\n", escaped(text))).collect()
}

fn metric(id: usize, metric: &Metric) -> String {
    let content = elements(&[
        ("disp_name", &metric.title),
        ("uniq_name", &metric.name),
        ("dtype", metric.unit.data_type()),
        ("uom", metric.unit.name()),
        ("url", ""),
        ("descr", &metric.description),
    ]);
    format!("<metric id=\"{id}\" type=\"EXCLUSIVE\">\n{content}</metric>\n")
}

fn region(id: usize, record: &Record, profile: &Profile) -> String {
    let (name, file, line) = match &record.place {
        Some((file, line)) => {
            let name = format!("{} {}:{line}", record.subject(), nearby(&profile.info, file));
            (name, escaped(file), line.to_string())
        }
        None => (record.subject(), String::new(), "-1".to_owned()),
    };
    let (paradigm, role) = paradigm_and_role(record.kind);
    let content = elements(&[
        ("name", &name),
        ("mangled_name", &name),
        ("paradigm", paradigm),
        ("role", role),
        ("url", ""),
        ("descr", record.function.as_deref().unwrap_or_default()),
    ]);
    format!("<region id=\"{id}\" mod=\"{file}\" begin=\"{line}\" end=\"-1\">\n{content}</region>\n")
}

/// In Score-P's words.
fn paradigm_and_role(kind: Kind) -> (&'static str, &'static str) {
    let role = match kind.construct() {
        Some(Construct::Parallel) => "parallel",
        Some(Construct::Loop) => "loop",
        Some(Construct::Barrier) => "barrier",
        Some(Construct::Critical) => "critical",
        Some(Construct::Ordered) => "ordered",
        Some(Construct::Task) => "task",
        _ => "code",
    };
    match kind {
        Kind::OpenMp(_) => ("openmp", role),
        Kind::OpenAcc(_) => ("openacc", role),
        Kind::Mpi => ("mpi", "function"),
        Kind::Function => ("user", "function"),
        Kind::DoConcurrent => ("user", "loop"),
        Kind::ByHand => ("user", "code"),
    }
}

/// Region 0 is the program.
fn call_tree(paths: &CallPaths) -> String {
    let (mut xml, mut open) = (String::new(), 0);
    for (id, (path, depth)) in paths.depth_first().into_iter().enumerate() {
        xml += &"</cnode>\n".repeat(open - depth);
        let region = paths.region_of(path).map_or(0, |index| index + 1);
        xml += &format!("<cnode id=\"{id}\" calleeId=\"{region}\">\n");
        open = depth + 1;
    }
    xml + &"</cnode>\n".repeat(open)
}

fn system_tree(groups: &[Group], hosts: &[Vec<usize>]) -> String {
    let node = |id: usize, name: &str, class: &str| {
        format!("<systemtreenode Id=\"{id}\">\n{}", elements(&[("name", name), ("class", class)]))
    };
    let ranked = |noun: &str, rank: u64, kind: &str| {
        elements(&[("name", &format!("{noun} {rank}")), ("rank", &rank.to_string()), ("type", kind)])
    };
    let (mut xml, mut group_id, mut location_id) = (node(0, "machine", "machine"), 0, 0);
    for (host_id, own) in (1..).zip(hosts) {
        xml += &node(host_id, &groups[own[0]].host, "node");
        for group in own.iter().map(|&index| &groups[index]) {
            xml += &format!("<locationgroup Id=\"{group_id}\">\n{}", ranked("Rank", group.rank, "process"));
            for thread in 0..group.threads as u64 {
                let content = ranked("Thread", thread, "thread");
                xml += &format!("<location Id=\"{location_id}\">\n{content}</location>\n");
                location_id += 1;
            }
            xml += "</locationgroup>\n";
            group_id += 1;
        }
        xml += "</systemtreenode>\n";
    }
    xml + "</systemtreenode>\n"
}
