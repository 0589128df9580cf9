//! Checks the events of `--events` against this machine, and spells them as the collector wants them.

use std::ffi::{CStr, CString, OsString, c_char, c_int};

use accinst_profile::events::MOST_EVENTS;
use accinst_sampler::KernelEvent;
use anyhow::{Context, Result, bail, ensure};
use libloading::Library;

/// What a run needs to count its events.
#[derive(Default)]
pub(super) struct Events {
    pub(super) variables: Vec<(&'static str, OsString)>,
    pub(super) exclude_kernel: bool,
}

fn is_papi_name(name: &str) -> bool {
    name.starts_with("PAPI_") || name.contains("::")
}

impl Events {
    pub(super) fn check(names: &[String]) -> Result<Events> {
        ensure!(
            names.len() <= MOST_EVENTS,
            "a run counts at most {MOST_EVENTS} events; share them among several runs"
        );
        let (mut events, mut for_collector) = (Events::default(), Vec::new());
        for (at, name) in names.iter().enumerate() {
            ensure!(!names[..at].contains(name), "the event `{name}` is named twice; name it once");
            if is_papi_name(name) {
                for_collector.push(name.clone());
                continue;
            }
            let event = KernelEvent::named(name);
            let Some((event, excludes_kernel)) = event.and_then(|event| Some((event, event.probe()?))) else {
                let cause = match event {
                    None => "there is no event",
                    Some(event) if event.is_only_in_kernel() => {
                        "kernel.perf_event_paranoid must be 1 or less for"
                    }
                    Some(_) => "this machine cannot count",
                };
                bail!("{cause} `{name}`; {}", available_kernel_events());
            };
            events.exclude_kernel |= excludes_kernel;
            for_collector.push(format!("{}:{}:{}", event.kind, event.config, u8::from(excludes_kernel)));
        }
        let papi_names: Vec<&str> =
            names.iter().map(String::as_str).filter(|name| is_papi_name(name)).collect();
        if !papi_names.is_empty() {
            let papi = Papi::load()?;
            papi.check(&papi_names)?;
            events.variables.push(("ACCVIEW_PAPI", format!("{}:{}", papi.version, papi.path).into()));
        }
        events
            .variables
            .extend((!for_collector.is_empty()).then(|| ("ACCVIEW_EVENTS", for_collector.join(",").into())));
        Ok(events)
    }
}

fn available_kernel_events() -> String {
    match KernelEvent::available() {
        names if names.is_empty() => "the kernel lets this user count none, so ask for `sysctl \
            kernel.perf_event_paranoid=2`, or in a container for `--cap-add PERFMON`"
            .to_owned(),
        names => format!("those that it has are {}", names.join(", ")),
    }
}

struct Papi {
    /// It stays loaded, since PAPI keeps descriptors and handlers of its own.
    library: &'static Library,
    path: String,
    version: c_int,
}

/// These are from `papi.h`.
const OK: c_int = 0;
const NO_SET: c_int = -1;
const FIRST_PRESET: c_int = 0x8000_0000_u32 as c_int;
const MOST_PRESETS: c_int = 256;
const LONGEST_NAME: usize = 1024;

impl Papi {
    fn load() -> Result<Papi> {
        // PAPI starts only for the major and minor number of its own version.
        let versions = || (5..=8).rev().flat_map(|major| (0..8).rev().map(move |minor| (major, minor)));
        let usual = versions().map(|(major, minor)| format!("libpapi.so.{major}.{minor}"));
        let paths = match std::env::var("ACCVIEW_PAPI_LIBRARY") {
            Ok(path) => vec![path],
            Err(_) => ["libpapi.so".to_owned()].into_iter().chain(usual).collect(),
        };
        // SAFETY: loading PAPI runs only its own constructors.
        let found = paths.into_iter().find_map(|path| Some((unsafe { Library::new(&path) }.ok()?, path)));
        let (library, path) = found.context(
            "PAPI's events need its library; install it, load its module, or give its path in \
             ACCVIEW_PAPI_LIBRARY",
        )?;
        let mut papi = Papi { library: Box::leak(Box::new(library)), path, version: 0 };
        let start = papi.function::<extern "C" fn(c_int) -> c_int>("PAPI_library_init")?;
        let started = versions()
            .map(|(major, minor)| major << 24 | minor << 16)
            .find(|&version| start(version) == version);
        papi.version = started.with_context(|| format!("{} does not start; try `papi_avail`", papi.path))?;
        Ok(papi)
    }

    fn function<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: each caller gives the type that `papi.h` declares, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<T>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).with_context(|| format!("{} is not PAPI", self.path))
    }

    /// Whether these can be counted together.
    fn can_count(&self, names: &[&str]) -> Result<bool> {
        let create = self.function::<extern "C" fn(*mut c_int) -> c_int>("PAPI_create_eventset")?;
        let add = self.function::<extern "C" fn(c_int, *const c_char) -> c_int>("PAPI_add_named_event")?;
        let clear = self.function::<extern "C" fn(c_int) -> c_int>("PAPI_cleanup_eventset")?;
        let mut set = NO_SET;
        let adds = |set, name: &str| CString::new(name).is_ok_and(|name| add(set, name.as_ptr()) == OK);
        let can_count = create(&mut set) == OK && names.iter().all(|name| adds(set, name));
        clear(set);
        Ok(can_count)
    }

    fn check(&self, names: &[&str]) -> Result<()> {
        for name in names {
            ensure!(
                self.can_count(&[name])?,
                "PAPI cannot count `{name}` on this machine; {}",
                self.available_events()?
            );
        }
        ensure!(
            self.can_count(names)?,
            "PAPI cannot count {} at once; share them among several runs",
            names.join(", ")
        );
        Ok(())
    }

    fn available_events(&self) -> Result<String> {
        let name_of = self.function::<extern "C" fn(c_int, *mut u8) -> c_int>("PAPI_event_code_to_name")?;
        let preset = |number: c_int| {
            let mut name = [0; LONGEST_NAME];
            (name_of(FIRST_PRESET + number, name.as_mut_ptr()) == OK).then_some(())?;
            let name = CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?;
            self.can_count(&[name]).ok()?.then(|| name.to_owned())
        };
        Ok(match (0..MOST_PRESETS).filter_map(preset).collect::<Vec<_>>() {
            presets if presets.is_empty() => {
                format!("it has no preset event here. Of the kernel's, {}", available_kernel_events())
            }
            presets => format!("it has {}, and those of `papi_native_avail`", presets.join(", ")),
        })
    }
}
