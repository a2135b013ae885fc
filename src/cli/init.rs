//! `init`: a working config from a few flags or questions.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::ValueEnum;

use super::Context;
use crate::address::Address;
use crate::config::{CLUSTER_URL, Config};
use crate::files;

const SENDER: &str = "pkg-fallout@FreeBSD.org";
const PASSWORD_FILE: &str = "password";
const SENDMAIL: &str = "/usr/sbin/sendmail";

#[derive(clap::Args)]
pub struct Args {
    /// Where your mail is
    #[arg(long)]
    preset: Option<Preset>,
    /// Your address: the login, and where digests go
    #[arg(long)]
    address: Option<Address>,
    /// Your address in the ports tree, if it is another
    #[arg(long)]
    maintainer: Option<Address>,
    /// Also watch this port or glob; may be repeated
    #[arg(long = "port", value_name = "GLOB")]
    ports: Vec<String>,
    /// The label, mailbox or maildir that the originals are filed in [default: fallout, or
    /// ~/Maildir/.fallout]
    #[arg(long)]
    folder: Option<String>,
    /// Replace an existing config
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    Gmail,
    Fastmail,
    Maildir,
}

/// Asks until the answer parses. Without a terminal, the flag is needed.
fn ask<T>(question: &str, flag: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
    ensure!(
        std::io::stdin().is_terminal(),
        "{flag} is needed when there is no terminal to ask on"
    );
    loop {
        write!(std::io::stderr(), "{question} ")?;
        match parse(
            std::io::stdin()
                .lines()
                .next()
                .context("no answer was given")??
                .trim(),
        ) {
            Ok(answer) => return Ok(answer),
            Err(error) => super::note(&error),
        }
    }
}

fn quoted(text: impl ToString) -> String {
    toml::Value::String(text.to_string()).to_string()
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let path = context
        .config_path
        .clone()
        .or_else(|| Config::usual_paths().into_iter().next())
        .context("name the file to write with --config")?;
    let path = std::path::absolute(path)?;
    if path.exists() && !args.force {
        bail!("{} exists; --force replaces it", path.display());
    }
    let asks = args.preset.is_none() || args.address.is_none();
    let preset = match args.preset {
        Some(preset) => preset,
        None => ask(
            "Where is your mail? (gmail, fastmail, maildir)",
            "--preset",
            |text| Preset::from_str(text, true),
        )?,
    };
    let address = match args.address {
        Some(address) => address,
        None => ask("Your mail address?", "--address", str::parse)?,
    };
    let maintainer = match args.maintainer {
        None if asks => ask(
            &format!("Your address in the ports tree? [{address}]"),
            "--maintainer",
            |text| {
                if text.is_empty() {
                    Ok(address.clone())
                } else {
                    text.parse()
                }
            },
        )?,
        given => given.unwrap_or(address.clone()),
    };
    let folder = match (preset, args.folder) {
        (Preset::Maildir, Some(folder)) if !folder.starts_with('~') => {
            std::path::absolute(folder)?.display().to_string()
        }
        (Preset::Maildir, None) => "~/Maildir/.fallout".into(),
        (_, folder) => folder.unwrap_or("fallout".into()),
    };
    let ports = if args.ports.is_empty() {
        String::new()
    } else {
        format!("ports = {}\n", toml::Value::from(args.ports))
    };
    let text = format!(
        "# Every key is described in docs/config.md.\n\n{}\n[[log_host]]\nurl = \
         {}\n\n[[watch]]\nnotify = {}\nmaintainers = [{}]\n{ports}schedule = \"daily\"\n",
        mail_tables(preset, &address, &folder),
        quoted(CLUSTER_URL),
        quoted(&address),
        quoted(maintainer),
    );
    let home = path.parent().unwrap_or(Path::new("/"));
    Config::parse(&text, home)
        .map_err(|error| anyhow!("these answers do not make a valid config: {error}"))?;
    let password = (!matches!(preset, Preset::Maildir)).then(|| home.join(PASSWORD_FILE));
    let write = || {
        files::create_folder(home)?;
        if let Some(file) = &password
            && !file.exists()
        {
            files::write_whole(home, file, b"", 0o600)?;
        }
        files::write_whole(home, &path, text.as_bytes(), 0o644)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    print_steps(context, &path, password, &filter(preset, &folder))
}

fn mail_tables(preset: Preset, address: &Address, folder: &str) -> String {
    let from = quoted(format!("Fallout digest <{address}>"));
    let domain = match preset {
        Preset::Gmail => "gmail.com",
        Preset::Fastmail => "fastmail.com",
        Preset::Maildir => {
            let delivery = if Path::new(SENDMAIL).exists() {
                format!("kind = \"sendmail\"\ncommand = {}", quoted(SENDMAIL))
            } else {
                "kind = \"stdout\"  # no sendmail was found; \"smtp\" and \"maildir\" also deliver"
                    .into()
            };
            return format!(
                "[[source]]\nkind = \"maildir\"\npath = \
                 {}\n\n[delivery]\n{delivery}\nfrom = {from}\n",
                quoted(folder)
            );
        }
    };
    let login = format!(
        "user = {}\npassword_file = {}",
        quoted(address),
        quoted(PASSWORD_FILE)
    );
    format!(
        "[[source]]\nkind = \"imap\"\nhost = \
         \"imap.{domain}\"\n{login}\nmailbox = {}\n\n[delivery]\nkind = \
             \"smtp\"\nhost = \"smtp.{domain}\"\n{login}\nfrom = {from}\n",
        quoted(folder)
    )
}

/// Goes by the sender, so that digests, which come from the user, are never caught.
fn filter(preset: Preset, folder: &str) -> String {
    match preset {
        Preset::Gmail => format!(
            "In Gmail, create a filter:\n\n    From: {SENDER}\n    Skip the Inbox; \
             Apply the label {folder:?}; Never send it to Spam\n    Also apply filter to matching conversations"
        ),
        Preset::Fastmail => format!(
            "In Fastmail, create the folder {folder:?}, and put this above the spam \
             rules in the custom Sieve code:\n\n    if address :is \"from\" \"{SENDER}\" \
                 {{\n        fileinto {:?};\n        stop;\n    }}",
            // Its Sieve separates folders by dots, and writes a dot in a name as `^`.
            format!("INBOX.{}", folder.replace('.', "^").replace('/', "."))
        ),
        Preset::Maildir => format!(
            "In ~/.procmailrc, above any spam rule:\n\n    :0\n    * ^From:.*{}\n    \"{}/\"",
            SENDER.replace('.', "\\."),
            folder.replacen('~', "$HOME", 1).trim_end_matches('/')
        ),
    }
}

fn print_steps(
    context: &mut Context,
    path: &Path,
    password: Option<PathBuf>,
    filter: &str,
) -> Result<()> {
    if context.out.json {
        return context.out.value(
            &serde_json::json!({ "config": path, "password_file": password, "filter": filter }),
        );
    }
    let command = match &context.config_path {
        Some(_) => format!("fallout-digest --config {}", path.display()),
        None => "fallout-digest".into(),
    };
    let steps = [
        password.map(|file| {
            format!(
                "Create an app password for your account, and put it in {}",
                file.display()
            )
        }),
        Some(format!("File the originals away. {filter}")),
        Some(format!(
            "Try it:\n\n    {command} check\n    {command} preview"
        )),
    ];
    context.out.lines(&format!("Wrote {}", path.display()))?;
    steps
        .into_iter()
        .flatten()
        .zip(1..)
        .try_for_each(|(step, number)| context.out.lines(&format!("\n{number}. {step}")))
}
