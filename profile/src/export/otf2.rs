//! An OTF2 archive, written through the system's OTF2 3 library, which is loaded only for this.

use std::collections::HashMap;
use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;

use crate::record::{Construct, Kind, Record};
use crate::trace::{Event, Slice, Trace, Traces};
use crate::{Error, Profile, io_error};

const ARCHIVE: &str = "traces";
const UNDEFINED: u32 = u32::MAX;
const DOUBLE: u8 = 10;

type Handle = *mut c_void;
type Text = *const c_char;

/// Declares the functions that are used, as `otf2.h` of version 3.0 has them.
macro_rules! api {
    ($($field:ident = $symbol:literal: fn($($parameter:ty),*) -> $result:ty;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _library: Library,
        }

        impl Api {
            fn load(name: &OsString) -> Result<Api, libloading::Error> {
                // SAFETY: the library runs nothing as it loads, and it outlives the pointers. The first
                // symbol came with version 3, whose types these are.
                unsafe {
                    let library = Library::new(name)?;
                    library.get::<Handle>(b"OTF2_EvtWriter_CommCreate")?;
                    Ok(Api { $($field: *library.get(concat!("OTF2_", $symbol).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

api! {
    describe = "Error_GetDescription": fn(c_int) -> Text;
    open = "Archive_Open": fn(Text, Text, u8, u64, u64, u8, u8) -> Handle;
    close = "Archive_Close": fn(Handle) -> c_int;
    set_flush = "Archive_SetFlushCallbacks": fn(Handle, *const FlushCallbacks, Handle) -> c_int;
    set_serial = "Archive_SetSerialCollectiveCallbacks": fn(Handle) -> c_int;
    set_creator = "Archive_SetCreator": fn(Handle, Text) -> c_int;
    open_events = "Archive_OpenEvtFiles": fn(Handle) -> c_int;
    close_events = "Archive_CloseEvtFiles": fn(Handle) -> c_int;
    event_writer = "Archive_GetEvtWriter": fn(Handle, u64) -> Handle;
    close_event_writer = "Archive_CloseEvtWriter": fn(Handle, Handle) -> c_int;
    open_locals = "Archive_OpenDefFiles": fn(Handle) -> c_int;
    close_locals = "Archive_CloseDefFiles": fn(Handle) -> c_int;
    local_writer = "Archive_GetDefWriter": fn(Handle, u64) -> Handle;
    close_local_writer = "Archive_CloseDefWriter": fn(Handle, Handle) -> c_int;
    global_writer = "Archive_GetGlobalDefWriter": fn(Handle) -> Handle;
    enter = "EvtWriter_Enter": fn(Handle, Handle, u64, u32) -> c_int;
    leave = "EvtWriter_Leave": fn(Handle, Handle, u64, u32) -> c_int;
    metric = "EvtWriter_Metric": fn(Handle, Handle, u64, u32, u8, *const u8, *const f64) -> c_int;
    parameter = "EvtWriter_ParameterString": fn(Handle, Handle, u64, u32, u32) -> c_int;
    count_events = "EvtWriter_GetNumberOfEvents": fn(Handle, *mut u64) -> c_int;
    clock = "GlobalDefWriter_WriteClockProperties": fn(Handle, u64, u64, u64, u64) -> c_int;
    string = "GlobalDefWriter_WriteString": fn(Handle, u32, Text) -> c_int;
    region = "GlobalDefWriter_WriteRegion": fn(Handle, u32, u32, u32, u32, u8, u8, u32, u32, u32, u32) -> c_int;
    node = "GlobalDefWriter_WriteSystemTreeNode": fn(Handle, u32, u32, u32, u32) -> c_int;
    group = "GlobalDefWriter_WriteLocationGroup": fn(Handle, u32, u32, u8, u32, u32) -> c_int;
    location = "GlobalDefWriter_WriteLocation": fn(Handle, u64, u32, u8, u64, u32) -> c_int;
    metric_member = "GlobalDefWriter_WriteMetricMember": fn(Handle, u32, u32, u32, u8, u8, u8, u8, i64, u32) -> c_int;
    metric_class = "GlobalDefWriter_WriteMetricClass": fn(Handle, u32, u8, *const u32, u8, u8) -> c_int;
    define_parameter = "GlobalDefWriter_WriteParameter": fn(Handle, u32, u32, u8) -> c_int;
}

#[repr(C)]
struct FlushCallbacks {
    before: extern "C" fn(Handle, u8, u64, Handle, bool) -> u8,
    after: Option<extern "C" fn()>,
}

extern "C" fn always_flush(_: Handle, _: u8, _: u64, _: Handle, _: bool) -> u8 {
    1
}

static FLUSH: FlushCallbacks = FlushCallbacks { before: always_flush, after: None };

fn load() -> Result<(Api, OsString), Error> {
    let usual = ["libotf2.so", "libotf2.so.10", "libopen-trace-format2.so.10"].map(OsString::from).to_vec();
    let names = std::env::var_os("ACCVIEW_OTF2").map_or(usual, |name| vec![name]);
    let advice =
        "there is no OTF2 3 library; install otf2-tools or load its module, or set ACCVIEW_OTF2 to its path";
    names
        .into_iter()
        .find_map(|name| Some((Api::load(&name).ok()?, name)))
        .ok_or(Error::Otf2(advice.to_owned()))
}

/// The name of the OTF2 library that an export would use.
pub fn find_otf2() -> Result<OsString, Error> {
    Ok(load()?.1)
}

/// Calls a function that returns an error code.
macro_rules! call {
    ($archive:ident.$function:ident($($argument:expr),*)) => {
        // SAFETY: the types are the library's, and each pointer is a live handle of this archive or outlives
        // the call.
        $archive.check(unsafe { ($archive.api.$function)($($argument),*) })
    };
}

/// Calls a function that returns a handle.
macro_rules! get {
    ($api:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: as for `call`.
        Some(unsafe { ($api.$function)($($argument),*) })
            .filter(|handle| !handle.is_null())
            .ok_or_else(|| Error::Otf2("OTF2 cannot open its files; check the folder and its space".to_owned()))
    };
}

/// Gives each value a number, in the order in which they first come.
struct Numbered<T>(HashMap<T, u32>);

impl<T: Eq + std::hash::Hash + Clone> Numbered<T> {
    fn of(&mut self, value: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }

    fn in_order(&self) -> Vec<(u32, T)> {
        let mut all: Vec<_> = self.0.iter().map(|(value, &number)| (number, value.clone())).collect();
        all.sort_by_key(|&(number, _)| number);
        all
    }
}

struct Archive {
    api: Api,
    handle: Handle,
    strings: Numbered<String>,
    /// With whether it is a worker's share.
    regions: Numbered<(String, bool)>,
    /// These two by their strings.
    metrics: Numbered<u32>,
    hosts: Numbered<u32>,
    /// Each process's name and host, and each thread's name, events and process.
    groups: Vec<(u32, u32)>,
    locations: Vec<(u32, u64, u32)>,
    end: u64,
}

pub(super) fn write(run: &Path, profile: &Profile, output: &Path) -> Result<(), Error> {
    let (traces, (api, _)) = (Traces::find(run, &profile.info)?, load()?);
    clear(output)?;
    let (path, name) = (text(output.as_os_str().as_bytes()), text(ARCHIVE));
    let (write_mode, posix, uncompressed) = (0, 1, 1);
    let handle =
        get!(api, open(path.as_ptr(), name.as_ptr(), write_mode, 1 << 20, 4 << 20, posix, uncompressed))?;
    fn none<T>() -> Numbered<T> {
        Numbered(HashMap::new())
    }
    let (groups, locations) = (Vec::new(), Vec::new());
    let mut archive = Archive {
        api,
        handle,
        strings: none(),
        regions: none(),
        metrics: none(),
        hosts: none(),
        groups,
        locations,
        end: 0,
    };
    let written = archive.fill(&traces, profile);
    written.and(call!(archive.close(handle)))
}

/// OTF2 refuses to write over an archive, and only one of our own may be removed.
fn clear(output: &Path) -> Result<(), Error> {
    let [anchor, definitions, events] =
        ["otf2", "def", ""].map(|extension| output.join(ARCHIVE).with_extension(extension));
    match std::fs::read(&anchor) {
        Ok(bytes) if bstr::ByteSlice::contains_str(&bytes[..], "accview") => {
            let _ = (std::fs::remove_file(definitions), std::fs::remove_dir_all(events));
            std::fs::remove_file(&anchor).map_err(io_error(&anchor))
        }
        _ => [anchor, definitions, events]
            .into_iter()
            .find(|path| path.exists())
            .map_or(Ok(()), |path| Err(Error::Foreign(path))),
    }
}

fn text(bytes: impl AsRef<[u8]>) -> CString {
    CString::new(bytes.as_ref().split(|&byte| byte == 0).next().unwrap_or_default()).expect("it has no NUL")
}

impl Archive {
    fn check(&self, code: c_int) -> Result<(), Error> {
        // SAFETY: the library has a static description of every code.
        let cause = || unsafe { CStr::from_ptr((self.api.describe)(code)) }.to_string_lossy();
        if code == 0 {
            Ok(())
        } else {
            Err(Error::Otf2(format!("OTF2 cannot write the archive: {}", cause())))
        }
    }

    fn fill(&mut self, traces: &Traces, profile: &Profile) -> Result<(), Error> {
        call!(self.set_flush(self.handle, &FLUSH, null_mut()))?;
        call!(self.set_serial(self.handle))?;
        call!(self.set_creator(self.handle, c"accview".as_ptr()))?;
        call!(self.open_events(self.handle))?;
        for listed in &traces.processes {
            let trace = traces.read(listed)?;
            trace.threads().try_for_each(|thread| self.write_events(&trace, thread))?;
            let host = self.strings.of(trace.process.host.clone());
            let name = trace
                .process
                .rank
                .map_or(format!("process {}", trace.process.pid), |it| format!("rank {it}"));
            self.groups.push((self.strings.of(name), 1 + self.hosts.of(host)));
        }
        call!(self.close_events(self.handle))?;
        call!(self.open_locals(self.handle))?;
        for location in 0..self.locations.len() as u64 {
            let writer = get!(self.api, local_writer(self.handle, location))?;
            call!(self.close_local_writer(self.handle, writer))?;
        }
        call!(self.close_locals(self.handle))?;
        self.write_definitions(traces.origin as u64, profile)
    }

    fn write_events(&mut self, trace: &Trace, thread: u32) -> Result<(), Error> {
        let (writer, names) = (
            get!(self.api, event_writer(self.handle, self.locations.len() as u64))?,
            &trace.process.records.names,
        );
        let mut known = vec![[None; 2]; names.len()];
        let mut region_of = |archive: &mut Archive, Slice { name, is_share, .. }| {
            *known[name][usize::from(is_share)]
                .get_or_insert_with(|| archive.regions.of((names[name].clone(), is_share)))
        };
        trace.walk(thread, |time, event| {
            self.end = self.end.max(time);
            match event {
                Event::Enter(slice) => {
                    let region = region_of(self, slice);
                    call!(self.enter(writer, null_mut(), time, region))
                }
                Event::Leave { slice, .. } => {
                    let region = region_of(self, slice);
                    call!(self.leave(writer, null_mut(), time, region))
                }
                Event::Sample { name, value } => {
                    let metric = self.metrics.of(self.strings.of(names[name].clone()));
                    call!(self.metric(writer, null_mut(), time, metric, 1, &DOUBLE, &value))
                }
                Event::Mark { name } | Event::Transfer { name, .. } => {
                    let label = self.strings.of(names[name].clone());
                    call!(self.parameter(writer, null_mut(), time, 0, label))
                }
                Event::Parent { .. } | Event::Argument { .. } => Ok(()),
            }
        })?;
        let mut events = 0;
        call!(self.count_events(writer, &mut events))?;
        self.locations.push((self.strings.of(format!("thread {thread}")), events, self.groups.len() as u32));
        call!(self.close_event_writer(self.handle, writer))
    }

    fn write_definitions(&mut self, origin: u64, profile: &Profile) -> Result<(), Error> {
        let [empty, machine, node, mark] =
            ["", "machine", "node", "mark"].map(|it| self.strings.of(it.to_owned()));
        let mut regions = Vec::new();
        for (number, (text, is_share)) in self.regions.in_order() {
            let (record, _) = Record::of_timer(&text);
            let (subject, (file, line)) = (record.subject(), record.place.clone().unwrap_or_default());
            let label = match record.place {
                _ if is_share => "worker".to_owned(),
                Some(_) => format!("{subject} {}:{line}", profile.info.shorten(&file)),
                None => subject,
            };
            let canonical = if is_share { format!("worker {number}") } else { text.clone() };
            let strings = [label, canonical, if is_share { text.clone() } else { String::new() }, file];
            regions.push((number, strings.map(|it| self.strings.of(it)), classify(record.kind), line as u32));
        }
        let writer = get!(self.api, global_writer(self.handle))?;
        call!(self.clock(writer, 1_000_000_000, 0, self.end + 1, origin))?;
        for (number, string) in self.strings.in_order() {
            let string = text(string);
            call!(self.string(writer, number, string.as_ptr()))?;
        }
        call!(self.node(writer, 0, machine, machine, UNDEFINED))?;
        for (number, host) in self.hosts.in_order() {
            call!(self.node(writer, 1 + number, host, node, 0))?;
        }
        let (process, cpu_thread) = (1, 1);
        for (number, &(name, host)) in (0..).zip(&self.groups) {
            call!(self.group(writer, number, name, process, host, UNDEFINED))?;
        }
        for (number, &(name, events, group)) in (0..).zip(&self.locations) {
            call!(self.location(writer, number, name, cpu_thread, events, group))?;
        }
        for (number, [name, canonical, description, file], (role, paradigm), line) in regions {
            call!(self.region(
                writer,
                number,
                name,
                canonical,
                description,
                role,
                paradigm,
                0,
                file,
                line,
                line
            ))?;
        }
        let (user, absolute_point, decimal, asynchronous, cpu) = (3, 17, 1, 2, 2);
        for (number, name) in self.metrics.in_order() {
            call!(self.metric_member(
                writer,
                number,
                name,
                empty,
                user,
                absolute_point,
                DOUBLE,
                decimal,
                0,
                empty
            ))?;
            call!(self.metric_class(writer, number, 1, &number, asynchronous, cpu))?;
        }
        call!(self.define_parameter(writer, 0, mark, 0))
    }
}

/// OTF2's role and paradigm for a directive.
fn classify(kind: Kind) -> (u8, u8) {
    let role = match kind.construct() {
        Some(Construct::Loop) => 3,
        Some(Construct::Parallel) => 5,
        Some(Construct::Critical) => 12,
        Some(Construct::Barrier) => 15,
        Some(Construct::Task) => 20,
        _ => 4,
    };
    let paradigm = match kind {
        Kind::OpenMp(_) => 3,
        Kind::OpenAcc(_) => 18,
        Kind::Mpi => 4,
        Kind::DoConcurrent | Kind::Function | Kind::ByHand => 1,
    };
    (role, paradigm)
}
