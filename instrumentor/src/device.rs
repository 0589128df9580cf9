//! Finds the functions that are compiled for a device, where a call to a timer would not link.
//!
//! Compilers do that to a function that a directive declares, and to one that device code in the same
//! translation unit calls. Calls are followed by name alone, which errs towards finding too many.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use accinst_grammars::summary::CallGraph;
use accinst_grammars::{Class, Directive, Function, Model, Outline, Region, Span};

use crate::{File, Kind};

#[derive(Clone, Debug)]
pub(crate) struct DeviceCode {
    pub(crate) model: Model,
    pub(crate) span: Span,
    pub(crate) is_called_by_host: bool,
}

/// One file's device code, arranged for look-up: disjoint spans in order, for each model and kind of caller.
pub(crate) struct DeviceMap(BTreeMap<(Model, bool), Vec<Span>>);

impl DeviceMap {
    pub(crate) fn new(mut pieces: Vec<DeviceCode>) -> DeviceMap {
        pieces.sort_by_key(|piece| piece.span.start);
        let mut map: BTreeMap<_, Vec<Span>> = BTreeMap::new();
        for DeviceCode { model, span, is_called_by_host } in pieces {
            let spans = map.entry((model, is_called_by_host)).or_default();
            match spans.last_mut().filter(|last| span.start < last.end) {
                Some(last) => last.end = last.end.max(span.end),
                None => spans.push(span),
            }
        }
        DeviceMap(map)
    }

    pub(crate) fn holds(&self, offset: usize, model: Model, is_called_by_host: bool) -> bool {
        let spans = self.0.get(&(model, is_called_by_host)).map_or(&[][..], Vec::as_slice);
        spans.get(spans.partition_point(|span| span.end <= offset)).is_some_and(|span| span.contains(&offset))
    }
}

/// Whether the code that a region governs is device code.
pub(crate) fn runs_on_device(region: &Region) -> bool {
    let directive = &region.directive;
    directive.offloads() || directive.model == Model::OpenAcc && directive.class() == Some(Class::Subsidiary)
}

pub(crate) fn has_device_code(outline: &Outline) -> bool {
    !outline.device_names.is_empty() || outline.regions.iter().any(runs_on_device)
}

pub(crate) fn functions_with_host_regions(outline: &Outline) -> impl Iterator<Item = &Function> {
    let is_candidate = |region: &&Region| region.directive.class().and_then(Kind::of).is_some();
    let offloading: BTreeSet<usize> = functions_with(outline, Directive::offloads).collect();
    let with_loops = outline.concurrent_loops.iter().filter_map(|found| found.function);
    let holders: BTreeSet<usize> = outline
        .regions
        .iter()
        .filter(is_candidate)
        .filter_map(|region| region.function)
        .chain(with_loops)
        .collect();
    holders
        .into_iter()
        .filter(move |index| !offloading.contains(index))
        .map(|index| &outline.functions[index])
}

fn functions_with(outline: &Outline, is_wanted: impl Fn(&Directive) -> bool) -> impl Iterator<Item = usize> {
    outline.regions.iter().filter(move |it| is_wanted(&it.directive)).filter_map(|region| region.function)
}

/// Whether this is the function's own name, and not that of its class or of what it is passed to.
fn is_named(function: &Function, name: &str) -> bool {
    let last_part = function.name.rsplit("::").next().unwrap_or_default();
    last_part.split('<').next().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

fn is_lambda(function: &Function) -> bool {
    is_named(function, "lambda")
}

/// A function, as the index of its file and its index in that file's outline.
type FunctionId = (usize, usize);

struct Unit<'a> {
    files: &'a [File],
    outlines: Vec<(usize, &'a Outline)>,
    calls: CallGraph<(FunctionId, &'a Function)>,
}

/// The device code of one translation unit, each piece with its file.
pub(crate) fn find(
    files: &[File],
    outlines: &[Option<&Outline>],
    members: &[usize],
) -> Vec<(usize, DeviceCode)> {
    let outlines: Vec<_> = members.iter().filter_map(|&file| Some((file, outlines[file]?))).collect();
    if !outlines.iter().any(|(_, outline)| has_device_code(outline)) {
        return Vec::new();
    }
    let mut calls = CallGraph::default();
    for &(file, outline) in &outlines {
        for (index, function) in outline.functions.iter().enumerate() {
            function.called_as.iter().for_each(|name| calls.add_function(name, ((file, index), function)));
        }
        outline.aliases.iter().for_each(|(name, other)| calls.add_alias(name, other));
    }
    members.iter().for_each(|&file| calls.add_macros(&files[file].source));
    let unit = Unit { files, outlines, calls };
    Model::ALL.into_iter().flat_map(|model| unit.device_code(model)).collect()
}

impl<'a> Unit<'a> {
    fn device_regions(&self, model: Model) -> impl Iterator<Item = (usize, &'a Region)> {
        let regions = self
            .outlines
            .iter()
            .flat_map(|&(file, outline)| outline.regions.iter().map(move |region| (file, region)));
        regions.filter(move |(_, region)| region.directive.model == model && runs_on_device(region))
    }

    fn device_code(&self, model: Model) -> Vec<(usize, DeviceCode)> {
        let offloading = self.functions_with(|it| it.offloads() && it.model == model);
        let declared: HashSet<&str> = (self.outlines.iter())
            .flat_map(|(_, outline)| &outline.device_names)
            .filter_map(|(by, name)| (*by == model).then_some(name.as_str()))
            .collect();
        let mut names: Vec<String> = declared.iter().map(|&name| name.to_owned()).collect();
        let mut covered = (usize::MAX, 0);
        for (file, region) in self.device_regions(model) {
            if covered.0 != file || covered.1 <= region.span.start {
                names.extend(self.files[file].source.identifiers(region.span.clone()));
                covered = (file, region.span.end);
            }
        }
        let passed = self.passed_to_offloaders(&offloading);
        names.extend(passed.iter().flat_map(|(id, it)| self.files[id.0].source.identifiers(it.span.clone())));

        // Device code cannot offload, so a mention of a function that does is of something else by that name.
        let mut on_device =
            self.reach(names, |id, name| !offloading.contains(&id) || declared.contains(name));
        on_device.extend(passed);
        let on_host = if on_device.is_empty() {
            HashMap::new()
        } else {
            self.reach(self.host_names(model, &on_device), |id, _| on_device.contains_key(&id))
        };
        let mut code: Vec<_> = (on_device.iter())
            .map(|(id, function)| {
                (
                    id.0,
                    DeviceCode {
                        model,
                        span: function.span.clone(),
                        is_called_by_host: on_host.contains_key(id),
                    },
                )
            })
            .collect();
        code.extend(
            self.device_regions(model)
                .flat_map(|(file, region)| self.included_in(file, &region.span))
                .map(|file| (file, DeviceCode { model, span: 0..usize::MAX, is_called_by_host: false })),
        );
        code
    }

    /// A lambda that is passed to a function that offloads, straight or through other templates, is likely to
    /// be what is offloaded. A function of the same name is an overload, or the version for another build.
    fn passed_to_offloaders(&self, offloading: &HashSet<FunctionId>) -> Vec<(FunctionId, &'a Function)> {
        let forwarders = self.templates_that_lead_to(offloading);
        // Only the host can run a directive such as `target update`.
        let managing_data = self.functions_with(|it| it.class() == Some(Class::Data));
        let mut passed = Vec::new();
        for (name, holders) in self.calls.functions() {
            let offloads = holders.iter().any(|(id, _)| offloading.contains(id));
            let is_passed = |(id, it): &&(FunctionId, &Function)| {
                let is_on_host = offloading.contains(id) || managing_data.contains(id);
                let is_forwarded = is_lambda(it) && forwarders.contains(name);
                !is_on_host && (offloads && !is_named(it, name) || is_forwarded)
            };
            passed.extend(holders.iter().filter(is_passed));
        }
        passed
    }

    /// The functions that have such a directive.
    fn functions_with(&self, is_wanted: impl Fn(&Directive) -> bool) -> HashSet<FunctionId> {
        let mut functions = HashSet::new();
        for &(file, outline) in &self.outlines {
            functions.extend(functions_with(outline, &is_wanted).map(|index| (file, index)));
        }
        functions
    }

    /// The names of the templates among `callees`, and of the templates that call those. Only through them
    /// can a lambda reach a device.
    fn templates_that_lead_to(&self, callees: &HashSet<FunctionId>) -> HashSet<String> {
        let mut templates = Vec::new();
        for (name, holders) in self.calls.functions() {
            let named = holders.iter().filter(|(_, it)| it.is_generic && is_named(it, name));
            templates.extend(named.map(|&(id, function)| (name, id, function)));
        }
        let starts = Vec::from_iter(templates.iter().filter(|it| callees.contains(&it.1)).map(|it| it.0));
        if starts.is_empty() {
            return HashSet::new();
        }
        let mut callers = CallGraph::<()>::default();
        for &(name, (file, _), function) in &templates {
            self.mentions(file, function).iter().for_each(|mention| callers.add_alias(mention, name));
        }
        callers.reach(starts, |_, _| None::<&str>).into_iter().map(String::from).collect()
    }

    fn included_in(&self, file: usize, span: &Span) -> impl Iterator<Item = usize> {
        let File { source, includes, .. } = &self.files[file];
        let first = source.includes().partition_point(|include| include.span.start < span.start);
        let end = source.includes().partition_point(|include| include.span.start < span.end);
        includes[first..end].iter().flatten().copied()
    }

    /// The identifiers in the code that only the host runs.
    fn host_names(&self, model: Model, on_device: &HashMap<FunctionId, &Function>) -> Vec<String> {
        let mut names = Vec::new();
        for &(file, outline) in &self.outlines {
            let regions = self.device_regions(model).filter(|it| it.0 == file).map(|it| &it.1.span);
            let mut holes: Vec<&Span> = regions
                .chain(on_device.iter().filter(|(id, _)| id.0 == file).map(|(_, it)| &it.span))
                .collect();
            holes.sort_by_key(|hole| hole.start);
            let mut holes = holes.into_iter().peekable();
            let mut from = 0;
            for function in &outline.functions {
                from = from.max(function.span.start);
                while from < function.span.end {
                    let hole = holes.next_if(|hole| hole.start < function.span.end);
                    let to = hole.map_or(function.span.end, |hole| hole.start.max(from));
                    names.extend(self.files[file].source.identifiers(from..to));
                    from = hole.map_or(to, |hole| hole.end.max(from));
                }
            }
        }
        names
    }

    /// The functions that `names` lead to, through functions and macros.
    fn reach(
        &self,
        names: Vec<String>,
        admits: impl Fn(FunctionId, &str) -> bool,
    ) -> HashMap<FunctionId, &'a Function> {
        let mut reached = HashMap::new();
        self.calls.reach(names, |&(id, function), name| {
            let is_new = admits(id, name) && reached.insert(id, function).is_none();
            if is_new { self.mentions(id.0, function) } else { HashSet::new() }
        });
        reached
    }

    /// The identifiers in a function that may be calls.
    fn mentions(&self, file: usize, function: &Function) -> HashSet<String> {
        let (source, span) = (&self.files[file].source, &function.span);
        let mut names = source.identifiers(span.clone());
        // In `call grid%scale(scale)`, the first `scale` is a procedure all the same.
        let may_call_bindings = source.text()[span.clone()].contains(&b'%');
        let may_hide_arguments = names.contains("block") || names.contains("contains");
        if !may_call_bindings && !may_hide_arguments {
            names.retain(|name| !function.data_arguments.contains(name));
        }
        names
    }
}
