//! What is known of a region, of the tasks and of the ranks, in the sentences that every view shares.

use super::{bytes, count, duration, percent};
use crate::{Device, Profile, Region, Spread, Transfers};

/// One line for each of threads, ranks, devices and tasks that has something to say about the region.
pub fn details(profile: &Profile, region: &Region) -> Vec<String> {
    if let Some(directive) = profile.simulated_directive(region) {
        return super::simulated::describe_arrays(directive);
    }
    let ranks = profile.spread(region).map(|spread| format!("ranks: {}", describe_spread(spread)));
    let steps = profile.graph.span.iter().flat_map(|span| span.path.iter().map(move |step| (span, step)));
    let mut on_path = steps.filter(|(_, (index, _))| std::ptr::eq(&profile.regions[*index], region));
    let path = on_path.next().map(|(span, &(_, seconds))| {
        format!("tasks: {} of the critical path's {}", duration(seconds), duration(span.seconds))
    });
    let estimate =
        region.is_estimate.then(|| "its times are estimates, from a sample of the calls".to_owned());
    let device = region.device.iter().flat_map(|device| describe_device(region, device));
    let inside = super::whole_run::inside_region(profile, region)
        .into_iter()
        .chain(super::resources::details(profile, region));
    describe_threads(region)
        .into_iter()
        .chain(ranks)
        .chain(device)
        .chain(inside)
        .chain(super::roofline::describe(profile, region))
        .chain(super::vectorisation::describe(profile, region))
        .chain(path)
        .chain(estimate)
        .collect()
}

fn describe_threads(region: &Region) -> Option<String> {
    let busy = region.each_thread().into_iter().map(|(_, thread)| thread.busy);
    let (least, most) = (busy.clone().reduce(f64::min)?, busy.fold(0.0, f64::max));
    let waits = region.waits.unwrap_or_default();
    let parts = [
        region.imbalance.filter(|_| region.by_thread.len() > 1).map(|imbalance| {
            let each = if region.threads_by_rank.is_empty() { "" } else { " on each rank" };
            let threads = format!("{}{each}", region.by_thread.len());
            format!(
                "{threads} busy for {} to {}, imbalance {}",
                duration(least),
                duration(most),
                percent(imbalance)
            )
        }),
        region
            .phases
            .filter(|_| region.by_thread.len() > 1)
            .map(|it| format!("{} by barrier", percent(it.imbalance()))),
        (waits.barrier > 0.0).then(|| format!("{} at barriers", duration(waits.barrier))),
        (waits.lock > 0.0).then(|| format!("{} waiting for locks", duration(waits.lock))),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("threads: {}", parts.join(", ")))
}

fn describe_spread(spread: Spread) -> String {
    let [min, mean, max] = [spread.min, spread.mean, spread.max].map(duration);
    format!("min {min}, mean {mean}, max {max} on rank {}", spread.slowest)
}

fn describe_device(region: &Region, device: &Device) -> Vec<String> {
    let timed = |seconds: Option<f64>| seconds.map_or(String::new(), |it| format!(" in {}", duration(it)));
    let moved = |it: Transfers, way| {
        (it.count > 0).then(|| format!("{} {way}{}", bytes(it.bytes), timed(it.seconds)))
    };
    let launches = (device.launches > 0).then(|| {
        let time = device.kernel_s.map_or("not timed".to_owned(), |it| format!("running {}", duration(it)));
        format!("{} launch{}, {time}", count(device.launches), if device.launches == 1 { "" } else { "es" })
    });
    let transfers =
        device.transfers.iter().flat_map(|&[to, from]| [moved(to, "to it"), moved(from, "from it")]);
    let unseen =
        (device.launches > 0 && device.transfers.is_none()).then(|| "transfers not measured".to_owned());
    let parts: Vec<String> = [launches, unseen].into_iter().chain(transfers).flatten().collect();
    let lines = [
        (!parts.is_empty()).then(|| format!("device: {}", parts.join(", "))),
        (device.calls_on_host > 0).then(|| {
            format!("device: none, it fell back to the host in {} of its calls", count(device.calls_on_host))
        }),
        region.times.filter(|_| device.is_deferred).map(|times| {
            format!(
                "asynchronous: the host spent {} there, and whatever waits for the work has the rest",
                duration(times.inclusive)
            )
        }),
    ];
    lines.into_iter().flatten().collect()
}

/// How the time inside regions varies over the ranks, if there are several.
pub fn ranks_line(profile: &Profile) -> Option<String> {
    let spread = profile.rank_spread().filter(|spread| spread.max > 0.0)?;
    let host = &profile.by_rank.iter().find(|rank| rank.number == spread.slowest)?.host;
    Some(format!("Time in regions over {} ranks: {} ({host}).", profile.ranks, describe_spread(spread)))
}

/// What the timers cost, if the run has a baseline.
pub fn overhead_line(profile: &Profile) -> Option<String> {
    let (plain, overhead) = (&profile.info.baseline_s, super::change(profile.overhead()?));
    let (least, most) = (
        duration(plain.iter().copied().reduce(f64::min)?),
        duration(plain.iter().copied().fold(0.0, f64::max)),
    );
    Some(match plain.len() {
        1 => format!(
            "Overhead: {overhead} against {most} without timers. One run of each includes the machine's \
             noise, which --baseline=5 shows."
        ),
        runs => format!(
            "Overhead: {overhead} against the mean of {runs} runs without timers, which took \
             {least} to {most}."
        ),
    })
}

/// The count, work, span and parallelism of the tasks, if there are any.
pub fn tasks_line(profile: &Profile) -> Option<String> {
    let work = profile.tasks.work_s.map_or("unmeasured".to_owned(), duration);
    let span = match profile.graph.span.as_ref().zip(profile.parallelism()) {
        Some((span, parallelism)) => {
            let (least, most) = if span.is_lower_bound { ("at least ", "at most ") } else { ("", "") };
            format!(
                "Their span is {least}{}, so {most}{parallelism:.1} can run at once.",
                duration(span.seconds)
            )
        }
        None => "Their span is not measured.".to_owned(),
    };
    (profile.tasks.count > 0).then(|| {
        format!("The program created {} tasks, with {work} of work. {span}", count(profile.tasks.count))
    })
}

/// Each task directive under those that create it, with the ones that it depends on. Each line has its
/// region.
pub fn task_tree(profile: &Profile) -> Vec<(usize, String)> {
    let edges = &profile.graph.edges;
    let created_by = |parent: usize| edges.iter().filter(move |it| !it.is_dependence && it.parent == parent);

    let root = |(index, region): (usize, &Region)| {
        let by_tasks = edges.iter().filter(|it| !it.is_dependence && it.child == index);
        let own = by_tasks.fold(region.calls, |left, edge| left.saturating_sub(edge.count));
        (region.is_task && own > 0).then_some((index, own, 0))
    };
    let by_place = |a: &(usize, u64, usize), b: &(usize, u64, usize)| {
        let place = |index: usize| (&profile.regions[index].file, profile.regions[index].line);
        place(b.0).cmp(&place(a.0))
    };
    let mut pending: Vec<_> = profile.regions.iter().enumerate().filter_map(root).collect();
    pending.sort_by(by_place);
    let (mut lines, mut is_shown) = (Vec::new(), vec![false; profile.regions.len()]);
    while let Some((index, tasks, depth)) = pending.pop() {
        let mut line = format!("{}{} x {}", "  ".repeat(depth), count(tasks), profile.regions[index].label());
        if std::mem::replace(&mut is_shown[index], true) {
            line += " (as above)";
        } else {
            let after = edges.iter().filter(|it| it.is_dependence && it.child == index);
            let after: Vec<String> = after
                .map(|it| format!("{} ({})", profile.regions[it.parent].place_or_name(), count(it.count)))
                .collect();
            line += &if after.is_empty() { String::new() } else { format!(", after {}", after.join(", ")) };
            let mut children: Vec<_> = created_by(index).map(|it| (it.child, it.count, depth + 1)).collect();
            children.sort_by(by_place);
            pending.extend(children);
        }
        lines.push((index, line));
    }
    lines
}
