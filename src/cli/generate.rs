//! `generate`: the man pages, and shell completions from the same definition as `--help`.

mod config_man;

use anyhow::Result;
use clap::ValueEnum;
use clap_complete::Shell;

use super::context::Context;

#[derive(clap::Args)]
pub struct Args {
    what: Generated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generated {
    /// fallout-digest(1), on the commands
    Man,
    /// fallout-digest(5), on the config file
    ConfigMan,
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: &Args, command: clap::Command, context: &mut Context) -> Result<()> {
    let text = match args.what {
        Generated::Man => man_page(command)?,
        Generated::ConfigMan => config_man::page().into_bytes(),
        Generated::Bash => completions(command, Shell::Bash),
        Generated::Zsh => completions(command, Shell::Zsh),
        Generated::Fish => completions(command, Shell::Fish),
    };
    if context.out.json {
        return context
            .out
            .value(&serde_json::json!({ "text": String::from_utf8(text)? }));
    }
    context.out.bytes(&text)
}

fn completions(mut command: clap::Command, shell: Shell) -> Vec<u8> {
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut text);
    text
}

/// One page, with a section for each command.
fn man_page(command: clap::Command) -> Result<Vec<u8>> {
    let man = clap_mangen::Man::new(command.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(subcommand.clone().disable_help_flag(true))
            .render_options_section(&mut options)?;
        let about = subcommand
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default();
        let options = String::from_utf8(options)?.replace(".SH OPTIONS\n", "");
        page.extend(
            format!(
                ".SH \"COMMAND {}\"\n{about}.\n{options}",
                subcommand.get_name()
            )
            .bytes(),
        );
    }
    Ok(page)
}
