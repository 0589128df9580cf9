//! Compiles the C runtime into the user's cache folder, once for each compiler and version of the sources.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use accinst_profile::runtime::FILES;
pub(crate) use accinst_project::cache::root;
use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::temporary::Temporary;
use crate::toolchain::{self, Family, unwrapped};

const INTERCEPTOR: (&str, &str) = ("intercept/intercept.c", include_str!("../runtime/intercept.c"));

/// Makes a folder once. Processes that race each fill a folder of their own, and the first to finish wins.
fn once(folder: PathBuf, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !folder.exists() {
        let parent = folder.parent().expect("the folder is inside the cache");
        let draft = fs::create_dir_all(parent)
            .and_then(|()| Temporary::new(|| tempfile::tempdir_in(parent)))
            .with_context(|| {
                format!(
                    "cannot write to {} (set XDG_CACHE_HOME to a folder that you can write to)",
                    parent.display()
                )
            })?;
        fill(draft.path())?;
        fs::rename(draft.path(), &folder)
            .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(folder)
}

fn sources() -> Result<PathBuf> {
    let files = || FILES.iter().chain([&INTERCEPTOR]);
    let mut hash = Xxh3::new();
    files().for_each(|(_, text)| hash.update(text.as_bytes()));
    once(root()?.join(format!("runtime-{}-{:016x}", env!("CARGO_PKG_VERSION"), hash.digest())), |folder| {
        for (name, text) in files() {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().expect("the file is inside the folder"))?;
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    })
}

/// The folder of the files that instrumented code includes.
pub(crate) fn include_folder() -> Result<PathBuf> {
    Ok(sources()?.join("include"))
}

/// The file that gives GCC's front ends the options of a verifying build.
pub(crate) fn verifying_specs() -> Result<PathBuf> {
    Ok(sources()?.join("verify/gcc.specs"))
}

/// A C compiler, with the flags that choose its target.
pub(crate) struct Builder {
    compiler: PathBuf,
    target_flags: Vec<String>,
}

impl Builder {
    pub(crate) fn native() -> Result<Builder> {
        let compiler = match std::env::var_os("ACCINST_CC") {
            Some(name) => {
                which::which(&name).with_context(|| format!("ACCINST_CC names {}", name.display()))?
            }
            None => toolchain::find(&["gcc", "cc", "clang"]).context(
                "no C compiler is on the path, and the timers need one; install gcc, or set ACCINST_CC",
            )?,
        };
        Ok(Builder { compiler, target_flags: Vec::new() })
    }

    /// The builder whose objects link with those that `compiler` makes under `flags`.
    pub(crate) fn matching(compiler: &Path, flags: &[String]) -> Result<Builder> {
        let target_flags: Vec<String> =
            flags.iter().filter(|flag| *flag == "-m32" || flag.starts_with("--target=")).cloned().collect();
        let compiler = match toolchain::cross_c_compiler(compiler) {
            Some(cross) => cross,
            None if target_flags.is_empty() => {
                Builder::native().map_or(compiler.to_owned(), |it| it.compiler)
            }
            None => compiler.to_owned(),
        };
        Ok(Builder { compiler, target_flags })
    }

    fn part(&self, name: &str, fill: impl FnOnce(&Path, &Path) -> Result<()>) -> Result<PathBuf> {
        let mut hash = Xxh3::new();
        hash.update(self.compiler.as_os_str().as_bytes());
        // One home folder may serve machines of several kinds, whose compilers have the same path.
        let stamp = fs::metadata(&self.compiler).ok().map(|it| (it.len(), it.modified().ok()));
        hash.update(format!("{stamp:?}{:?}{}", self.target_flags, std::env::consts::ARCH).as_bytes());
        let sources = sources()?;
        once(sources.join(format!("{name}-{:016x}", hash.digest())), |output| fill(&sources, output))
    }

    fn compile(&self) -> Command {
        let mut command = unwrapped(&self.compiler);
        command.args(&self.target_flags).args(["-std=c11", "-O2", "-fPIC", "-fvisibility=hidden"]);
        // This way of reaching a thread's variables spills no register, and still lets a library be loaded
        // late.
        let is_x86 = cfg!(target_arch = "x86_64") && toolchain::cross_c_compiler(&self.compiler).is_none();
        let is_gcc = || Family::of(toolchain::identify(&self.compiler)) == Family::Gnu;
        command.args((is_x86 && is_gcc()).then_some("-mtls-dialect=gnu2"));
        command
    }

    /// A program from the compiler's own binutils.
    pub(crate) fn tool(&self, name: &str) -> OsString {
        let output = unwrapped(&self.compiler)
            .args(&self.target_flags)
            .arg(format!("-print-prog-name={name}"))
            .output();
        let path = output.ok().filter(|output| output.status.success()).map(|output| output.stdout);
        path.map_or(name.into(), |path| std::ffi::OsStr::from_bytes(path.trim_ascii()).to_owned())
    }

    /// Compiles the C files of some folders of the runtime, and returns the objects.
    fn objects(&self, sources: &Path, folders: &[&str], output: &Path) -> Result<Vec<PathBuf>> {
        let names = FILES
            .iter()
            .chain([&INTERCEPTOR])
            .map(|(name, _)| name)
            .filter(|name| folders.iter().any(|folder| name.starts_with(folder)) && name.ends_with(".c"));
        let compile = |name: &&&str| {
            let object = output.join(name.replace('/', "-")).with_extension("o");
            run(self.compile().arg("-c").arg(sources.join(name)).arg("-o").arg(&object)).map(|()| object)
        };
        names.collect::<Vec<_>>().par_iter().map(compile).collect()
    }

    /// The folder of `libaccinst.a`, `libaccinst-stubs.a`, `probes-fortran.o` and `absent.o`, and of a link
    /// to the linker, `ld`.
    pub(crate) fn libraries(&self) -> Result<PathBuf> {
        self.part("lib", |sources, output| {
            // Either library may be linked without the other, and the linker takes the first copy of these.
            let guest = self.objects(sources, &["guest"], output)?;
            for (folder, library) in [("probes", "libaccinst.a"), ("stubs", "libaccinst-stubs.a")] {
                run(unwrapped(self.tool("ar"))
                    .arg("rcs")
                    .arg(output.join(library))
                    .args(self.objects(sources, &[folder], output)?)
                    .args(&guest))?;
            }
            if let Ok(linker) = which::which(self.tool("ld")) {
                std::os::unix::fs::symlink(linker, output.join("ld"))?;
            }
            let absent = ["-DACCINST_ABSENT", "-c", "-o"];
            run(self
                .compile()
                .args(absent)
                .arg(output.join("absent.o"))
                .arg(sources.join("probes/fortran.c")))
        })
    }

    /// It is named after the first of the folders that it is made of.
    fn shared_library(&self, folders: &[&str]) -> Result<PathBuf> {
        let folder = folders[0];
        let name = format!("libaccinst-{folder}.so");
        let built = self.part(&format!("{folder}-so"), |sources, output| {
            let objects = self.objects(sources, folders, output)?;
            run(self.compile().args(["-shared", "-pthread", "-o"]).arg(output.join(&name)).args(objects))
        });
        Ok(built?.join(name))
    }

    /// Whether a compiler knows a flag.
    pub(crate) fn accepts(compiler: &Path, flag: &str) -> Result<bool> {
        let builder = Builder { compiler: compiler.to_owned(), target_flags: vec![flag.to_owned()] };
        let answer = builder.part("flag", |_, output| {
            let is_known =
                run(unwrapped(compiler).args([flag, "-fsyntax-only", "-x", "c", "/dev/null"])).is_ok();
            Ok(fs::write(output.join(if is_known { "yes" } else { "no" }), "")?)
        });
        Ok(answer?.join("yes").exists())
    }

    pub(crate) fn collector(&self) -> Result<PathBuf> {
        self.shared_library(&["collector", "guest"])
    }

    /// The collector with a stand-in for the allocator, which costs a run something even if it counts
    /// nothing.
    pub(crate) fn collector_of_memory(&self) -> Result<PathBuf> {
        self.shared_library(&["memory", "collector", "guest"])
    }

    /// The simulated device of `accview verify`.
    pub(crate) fn verifier(&self) -> Result<PathBuf> {
        self.shared_library(&["verify", "guest"])
    }

    /// The part of the simulated device that is linked into each program and library.
    pub(crate) fn hooks(&self) -> Result<PathBuf> {
        let folder =
            self.part("hooks", |sources, output| self.objects(sources, &["hooks"], output).map(drop))?;
        Ok(folder.join("hooks-hooks.o"))
    }

    /// The program that measures the machine's bandwidth and its rate of arithmetic.
    pub(crate) fn roof_program(&self) -> Result<PathBuf> {
        let built = self.part("roof", |sources, output| {
            let flags = ["-ffp-contract=fast", "-pthread", "-o"];
            run(self.compile().args(flags).arg(output.join("roof")).arg(sources.join("roof/roof.c")))
        });
        Ok(built?.join("roof"))
    }

    pub(crate) fn handoff(&self) -> Result<PathBuf> {
        self.shared_library(&["handoff"])
    }

    pub(crate) fn interceptor(&self) -> Result<PathBuf> {
        self.shared_library(&["intercept"])
    }

    pub(crate) fn link_flags(&self) -> Result<Vec<OsString>> {
        let rest = ["-laccinst", "-laccinst-stubs", "-ldl", "-lpthread"].map(OsString::from);
        Ok([joined("-L", &self.libraries()?)].into_iter().chain(rest).collect())
    }
}

pub(crate) fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command
        .stdin(std::process::Stdio::null())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        bail!(
            "{program} could not build accinst's timers (set ACCINST_CC to a working C compiler):\n{}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
    }
    Ok(())
}

/// What to add when compiling instrumented C, C++ or Fortran.
pub fn compile_flags() -> Result<Vec<OsString>> {
    Ok(vec![joined("-I", &include_folder()?)])
}

/// What to add, after the objects, when linking instrumented code.
pub fn link_flags() -> Result<Vec<OsString>> {
    Builder::native()?.link_flags()
}
