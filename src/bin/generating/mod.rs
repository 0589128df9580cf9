//! `--generate`, by which each command prints its own manual page or shell completions.

use clap::{Arg, Parser, ValueEnum};
use clap_complete::Shell;

/// Parses the command line, unless it asks for one of those.
pub(crate) fn parse<Arguments: Parser>() -> Arguments {
    let help = "Print the manual page, or a shell's completions";
    let option =
        Arg::new("generate").long("generate").value_name("WHAT").value_parser(["man", "bash", "zsh", "fish"]);
    let mut command = Arguments::command().arg(option.exclusive(true).help(help).help_heading("Options"));
    let matches = command.get_matches_mut();
    let Some(what) = matches.get_one::<String>("generate") else {
        return Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    };
    let (name, mut text) = (command.get_name().to_owned(), Vec::new());
    match Shell::from_str(what, false) {
        Ok(shell) => clap_complete::generate(shell, &mut command, name, &mut text),
        Err(_) => manual(command, &mut text).expect("memory takes any text"),
    }
    std::process::exit(i32::from(std::io::Write::write_all(&mut std::io::stdout(), &text).is_err()))
}

/// One page, with the options of each subcommand after those of the command.
fn manual(mut command: clap::Command, text: &mut Vec<u8>) -> std::io::Result<()> {
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(text)?;
    page.render_name_section(text)?;
    page.render_synopsis_section(text)?;
    page.render_options_section(text)?;
    for subcommand in command.get_subcommands().filter(|it| it.get_name() != "help") {
        let (page, mut section) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
        page.render_synopsis_section(&mut section)?;
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
        text.extend(format!(".SH \"{} {}\"\n{section}", command.get_name(), subcommand.get_name()).bytes());
    }
    Ok(())
}
