//! Makes a job of `accinst.toml`, or else says what to run in a Make or CMake project.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{Job, Tool};
use accinst_project::config::{Config, RunSettings};

impl Job {
    /// The job under `[run]` in the nearest `accinst.toml`, whose folder becomes the working directory.
    pub fn configured() -> Result<Job> {
        let Some((path, RunSettings { command: Some(command), build, .. })) = Config::<Tool>::nearest_run()?
        else {
            bail!("there is nothing to run; {}", suggestion())
        };
        let folder = path.parent().expect("a file is in a folder");
        std::env::set_current_dir(folder).with_context(|| format!("cannot enter {}", folder.display()))?;
        let command = command.words().with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Job { build, command, ..Job::default() })
    }

    /// Takes how to measure from `[run]` in the nearest `accinst.toml`.
    pub fn measure_as_configured(&mut self) -> Result<()> {
        let run = Config::<Tool>::nearest_run()?.map(|(_, run)| run).unwrap_or_default();
        (self.control.delay_s, self.control.duration_s) = (run.delay, run.duration);
        self.control.throttle_s = run.throttle.then_some(Job::TINY_S);
        (self.sample_hertz, self.events, self.counts_allocations) = (run.sample, run.events, run.memory);
        self.control.trace_mb = run.trace.then_some(run.trace_limit.unwrap_or(Job::TRACE_MB));
        (self.tool, self.tool_options, self.needs_openacc) =
            (run.tool.unwrap_or_default(), run.tool_options, run.openacc);
        Ok(())
    }
}

fn suggestion() -> String {
    let read = |name: &str| Some(String::from_utf8_lossy(&std::fs::read(name).ok()?).into_owned());
    let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(read);
    let (kind, build, programs) = match (read("CMakeCache.txt"), read("CMakeLists.txt"), makefile) {
        (Some(cache), ..) => {
            let sources = cache.lines().find_map(|line| line.strip_prefix("CMAKE_HOME_DIRECTORY:INTERNAL="));
            let programs = cmake_programs(Path::new(sources.unwrap_or(".")), ".", "", 0);
            ("CMake build folder", "cmake --build . --clean-first", programs)
        }
        (_, Some(_), _) => {
            let build = "cmake -S . -B build && cmake --build build --clean-first";
            ("CMake project", build, cmake_programs(Path::new("."), "build", "", 0))
        }
        (.., Some(makefile)) => ("Make project", "make -B", make_programs(&makefile)),
        _ => return "try `accview --build make -- ./app`, `accview FILE...` or `accview --demo`".to_owned(),
    };
    let program = programs.first().map_or("./PROGRAM", String::as_str);
    let word = shlex::try_quote(program).unwrap_or_default();
    let others = match &programs[..] {
        [] => "\nPut the name of the program that it builds in place of PROGRAM.".to_owned(),
        [_] => String::new(),
        [_, rest @ ..] => format!("\nIt also builds {}.", rest[..rest.len().min(8)].join(", ")),
    };
    format!(
        "this is a {kind}, so run\n\n    accview --build '{build}' -- {word}\n{others}\n\
         To make that the default, put this in accinst.toml:\n\n    [run]\n    build = \"{build}\"\n    \
         command = [{}]",
        toml::Value::from(program)
    )
}

/// The executables that a `CMakeLists.txt` and its subdirectories add, as they will be under `output`.
fn cmake_programs(sources: &Path, output: &str, outer_project: &str, depth: usize) -> Vec<String> {
    let bytes = std::fs::read(sources.join("CMakeLists.txt")).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let code: Vec<&str> = text.lines().filter_map(|line| line.split('#').next()).collect();
    let mut variables = HashMap::from([("PROJECT_NAME".to_owned(), outer_project.to_owned())]);
    let mut programs = Vec::new();
    for (before, arguments) in code.join(" ").split(')').filter_map(|call| call.split_once('(')) {
        let mut words =
            arguments.split_whitespace().map(|word| expand(word.trim_matches('"'), &variables, 0));
        let (Some(first), second) = (words.next(), words.next().unwrap_or_default()) else { continue };
        match before.trim_matches([' ', '\t', '\u{feff}']).to_lowercase().as_str() {
            "project" => _ = variables.insert("PROJECT_NAME".to_owned(), first),
            "set" => _ = variables.insert(first, second),
            "add_executable" if !first.is_empty() && !["IMPORTED", "ALIAS"].contains(&second.as_str()) => {
                programs.push(format!("{output}/{first}"))
            }
            // A variable that is not known here has expanded to nothing.
            "add_subdirectory" if depth < 3 && first.split('/').all(|part| !part.is_empty()) => {
                let (project, output) = (&variables["PROJECT_NAME"], format!("{output}/{first}"));
                programs.extend(cmake_programs(&sources.join(first), &output, project, depth + 1));
            }
            _ => {}
        }
    }
    programs
}

/// The files that a makefile's recipes link. Make is not asked, because even a dry run can execute commands.
fn make_programs(makefile: &str) -> Vec<String> {
    let text = makefile.replace("\r\n", "\n").replace("\\\n", " ");
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let assignment = |line: &str| {
        let (name, value) = line.split_once('=').filter(|_| !line.starts_with('\t'))?;
        Some((name.trim_end_matches([':', '?']).trim().to_owned(), value.trim().to_owned()))
    };
    let variables: HashMap<String, String> = lines.clone().filter_map(assignment).collect();
    let (mut target, mut programs) = (String::new(), Vec::new());
    for line in lines {
        if !line.starts_with('\t') {
            line.split_once(':')
                .into_iter()
                .for_each(|(name, _)| target = expand(name, &variables, 0).trim().to_owned());
            continue;
        }
        let recipe = expand(&line.replace("$@", &target), &variables, 0);
        let words = recipe.split([' ', '\t', ';', '&', '|', ')']).filter(|word| !word.is_empty());
        let output = words.skip_while(|&word| word != "-o").nth(1);
        let links =
            |name: &&str| !name.contains(['%', '$']) && !name.ends_with(".o") && !name.ends_with(".so");
        let program = output.filter(links).filter(|_| !recipe.split_whitespace().any(|word| word == "-c"));
        let program =
            program.map(|name| if name.contains('/') { name.to_owned() } else { format!("./{name}") });
        programs.extend(program.filter(|program| !programs.contains(program)));
    }
    programs
}

/// Replaces each `$(NAME)` and `${NAME}`.
fn expand(text: &str, variables: &HashMap<String, String>, depth: usize) -> String {
    let mut parts = text.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        match part.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}'])) {
            Some((name, rest)) => {
                let value = variables
                    .get(name)
                    .filter(|_| depth < 5)
                    .map(|value| expand(value, variables, depth + 1));
                done + &value.unwrap_or_default() + rest
            }
            None => done + "$" + part,
        }
    })
}
