//! `init`: a working config from a few flags or questions.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::ValueEnum;

use super::context::{Context, note};
use crate::base::address::Address;
use crate::config::{CLUSTER_URL, Config};
use crate::system::files;
use setup::{Inbox, PASSWORD_FILE, Provider, READ_CONFIG_MANUAL, Setup};

mod setup;

const PORTS_TREE: &str = "/usr/ports";
const MAILDIR: &str = "~/Maildir/.fallout";
const POUDRIERE_LOGS: &str = "/usr/local/poudriere/data/logs/bulk";

#[derive(clap::Args)]
pub struct Args {
    /// Where the reports are: in your mail, in poudriere's log folder, or on a farm that is asked
    #[arg(long)]
    preset: Option<Preset>,
    /// Your address: the login, and where digests go
    #[arg(long)]
    address: Option<Address>,
    /// Your address in the ports tree, if it is another; may be repeated
    #[arg(long = "maintainer", value_name = "ADDRESS")]
    maintainers: Vec<Address>,
    /// A git checkout of the ports tree [default: /usr/ports, where that exists]
    #[arg(long, value_name = "FOLDER")]
    ports_tree: Option<PathBuf>,
    /// An attribute of Hydra, a project of nixbot, a GN bot or a builder to ask for; may be
    /// repeated
    #[arg(long = "name", value_name = "NAME")]
    names: Vec<String>,
    /// For the hydra preset: ask for the packages that this GitHub user maintains; may be repeated
    #[arg(long = "handle", value_name = "USER")]
    handles: Vec<String>,
    /// Also watch this port or glob; may be repeated
    #[arg(long = "port", value_name = "GLOB")]
    ports: Vec<String>,
    /// The label, mailbox or maildir that the originals are filed in, or poudriere's log folder
    /// [default: fallout, ~/Maildir/.fallout, or /usr/local/poudriere/data/logs/bulk]
    #[arg(long)]
    folder: Option<String>,
    /// For the imap preset: the IMAP server
    #[arg(long)]
    host: Option<String>,
    /// The server that sends mail [default: the IMAP server, or else this machine's sendmail]
    #[arg(long, value_name = "HOST")]
    smtp_host: Option<String>,
    /// For the imap preset: your login, if it is not your address
    #[arg(long)]
    user: Option<String>,
    /// The farm's address, or where poudriere's log folder is served
    #[arg(long)]
    url: Option<String>,
    /// Replace an existing config
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Preset {
    Gmail,
    Fastmail,
    Imap,
    Maildir,
    Poudriere,
    Hydra,
    Nixbot,
    LlvmGn,
    Buildbot,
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
            Err(error) => note(&error),
        }
    }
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
    let setup = complete(args)?;
    let text = setup.config();
    let home = path.parent().unwrap_or(Path::new("/"));
    Config::parse(&text, home)
        .map_err(|error| anyhow!("these answers do not make a valid config: {error}"))?;
    let password = matches!(setup.inbox, Inbox::Imap { .. }).then(|| home.join(PASSWORD_FILE));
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
    print_steps(context, &path, password, &setup)
}

/// Asks for what the flags have left open.
fn complete(args: Args) -> Result<Setup> {
    let asks = args.preset.is_none() || args.address.is_none();
    let preset = match args.preset {
        Some(preset) => preset,
        None => ask(
            "Where are the reports? (gmail, fastmail, imap, maildir, poudriere, hydra, nixbot, llvm-gn, buildbot)",
            "--preset",
            |text| Preset::from_str(text, true),
        )?,
    };
    ensure!(
        (args.host.is_none() && args.user.is_none()) || preset == Preset::Imap,
        "--host and --user go with --preset imap"
    );
    ensure!(
        args.smtp_host.is_none() || !matches!(preset, Preset::Gmail | Preset::Fastmail),
        "--smtp-host does not go with --preset gmail or fastmail"
    );
    let is_polled = matches!(
        preset,
        Preset::Hydra | Preset::Nixbot | Preset::LlvmGn | Preset::Buildbot
    );
    ensure!(
        args.url.is_none() || is_polled || preset == Preset::Poudriere,
        "--url goes with --preset poudriere, hydra, nixbot, llvm-gn or buildbot"
    );
    ensure!(
        args.names.is_empty() || is_polled,
        "--name goes with --preset hydra, nixbot, llvm-gn or buildbot"
    );
    ensure!(
        args.handles.is_empty() || preset == Preset::Hydra,
        "--handle goes with --preset hydra"
    );
    ensure!(
        !is_polled || (args.maintainers.is_empty() && args.ports_tree.is_none()),
        "--maintainer and --ports-tree are for FreeBSD's ports; use --name or --handle"
    );
    let address = match args.address {
        Some(address) => address,
        None => ask("Your mail address?", "--address", str::parse)?,
    };
    let maintainers = match &args.maintainers[..] {
        [] if preset == Preset::Poudriere || is_polled => Vec::new(),
        [] if asks => {
            let question = format!("Your addresses in the ports tree? [{address}]");
            let given: Vec<Address> = ask(&question, "--maintainer", |text| {
                words(text).iter().map(|word| word.parse()).collect()
            })?;
            if given.is_empty() {
                vec![address.clone()]
            } else {
                given
            }
        }
        [] => vec![address.clone()],
        given => given.to_vec(),
    };
    let ports_tree = if is_polled {
        None
    } else {
        ports_tree(args.ports_tree.clone(), asks)?
    };
    let default_folder = match preset {
        Preset::Maildir => Some(MAILDIR),
        Preset::Poudriere => Some(POUDRIERE_LOGS),
        _ => None,
    };
    let folder = match default_folder.filter(|_| asks && args.folder.is_none()) {
        Some(default) => Some(ask(
            &format!("In which folder? [{default}]"),
            "--folder",
            |text| Ok(text.to_owned()),
        )?),
        None => args.folder.clone(),
    };
    let on_disk = |default: &str| match &folder.as_ref().filter(|folder| !folder.is_empty()) {
        Some(folder) if !folder.starts_with('~') => {
            std::path::absolute(folder).map(|path| path.display().to_string())
        }
        Some(folder) => Ok(folder.to_string()),
        None => Ok(default.into()),
    };
    let imap = |provider, host: &str, smtp_host: &str| Inbox::Imap {
        provider,
        host: host.into(),
        smtp_host: smtp_host.into(),
        user: args.user.clone().unwrap_or(address.to_string()),
        mailbox: args.folder.clone().unwrap_or("fallout".into()),
    };
    let inbox = match preset {
        Preset::Gmail => imap(Provider::Gmail, "imap.gmail.com", "smtp.gmail.com"),
        Preset::Fastmail => imap(Provider::Fastmail, "imap.fastmail.com", "smtp.fastmail.com"),
        Preset::Imap => {
            let host = args.host.map_or_else(
                || ask("Your IMAP server?", "--host", |text| Ok(text.to_owned())),
                Ok,
            )?;
            imap(
                Provider::Other,
                &host,
                args.smtp_host.as_ref().unwrap_or(&host),
            )
        }
        Preset::Maildir => Inbox::Maildir(on_disk(MAILDIR)?),
        Preset::Poudriere => Inbox::Poudriere {
            path: on_disk(POUDRIERE_LOGS)?,
            url: args.url,
        },
        Preset::Hydra | Preset::Nixbot | Preset::LlvmGn | Preset::Buildbot => {
            polled_farm(preset, args.url, args.names, args.handles)?
        }
    };
    Ok(Setup {
        inbox,
        address,
        maintainers,
        ports_tree,
        ports: args.ports,
        relay: args.smtp_host,
    })
}

fn words(answer: &str) -> Vec<String> {
    answer
        .split([' ', ','])
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// The ports tree that was `given`, or else the usual one if it exists. If it `asks`, that is
/// offered.
fn ports_tree(given: Option<PathBuf>, asks: bool) -> Result<Option<PathBuf>> {
    let usual = Some(PathBuf::from(PORTS_TREE)).filter(|tree| tree.join("Mk").is_dir());
    let chosen = match given {
        None if asks => {
            let offer = if usual.is_some() { PORTS_TREE } else { "none" };
            let question = format!(
                "Your ports tree? It gives the commits, the expiry dates, and the ports that never failed. [{offer}]"
            );
            ask(&question, "--ports-tree", |text| {
                Ok(match text {
                    "" => usual.clone(),
                    "none" => None,
                    path => Some(path.into()),
                })
            })?
        }
        given => given.or(usual),
    };
    match &chosen {
        Some(tree) if tree.starts_with("~") || tree.join("MOVED").exists() => {}
        Some(tree) => note(&format!(
            "There is no ports tree at {} yet. Check one out there before the first run.",
            tree.display()
        )),
        None if asks => {}
        None => note(
            "Without --ports-tree, no commits or expiry dates are known, and no port that has never failed.",
        ),
    }
    Ok(chosen
        .map(|tree| {
            if tree.starts_with("~") {
                Ok(tree)
            } else {
                std::path::absolute(tree)
            }
        })
        .transpose()?)
}

/// Asks for what a polled farm's source still needs.
fn polled_farm(
    preset: Preset,
    url: Option<String>,
    mut names: Vec<String>,
    mut handles: Vec<String>,
) -> Result<Inbox> {
    let (kind, list, usual_url) = match preset {
        Preset::Hydra => ("hydra", "attributes", Some("https://hydra.nixos.org/")),
        Preset::LlvmGn => ("llvm-gn", "bots", Some("http://45.33.8.238/")),
        Preset::Buildbot => (
            "buildbot",
            "builders",
            Some("https://lab.llvm.org/buildbot/"),
        ),
        _ => ("nixbot", "projects", None),
    };
    let url = match url.or(usual_url.map(String::from)) {
        Some(url) => url,
        None => ask("The address of your nixbot?", "--url", |text| {
            Ok(text.to_owned())
        })?,
    };
    if names.is_empty() && handles.is_empty() {
        match preset {
            Preset::Hydra => {
                handles = ask(
                    "Your GitHub name, as nixpkgs lists it?",
                    "--handle or --name",
                    |text| Ok(words(text)),
                )?
            }
            Preset::Nixbot => {}
            _ => names = ask(&format!("Which {list}?"), "--name", |text| Ok(words(text)))?,
        }
    }
    Ok(Inbox::Polled {
        kind,
        url,
        list,
        names,
        handles,
    })
}

fn print_steps(
    context: &mut Context,
    path: &Path,
    password: Option<PathBuf>,
    setup: &Setup,
) -> Result<()> {
    let filter = setup.filter();
    if context.out.json {
        return context.out.value(
            &serde_json::json!({ "config": path, "password_file": password, "filter": filter }),
        );
    }
    let command = match &context.config_path {
        Some(_) => format!("fallout-digest --config {}", path.display()),
        None => "fallout-digest".into(),
    };
    let host = match &setup.inbox {
        Inbox::Polled { url, .. } => format!(", and both ask {url}"),
        Inbox::Poudriere { .. } => String::new(),
        _ => format!(", and both fetch from {CLUSTER_URL}"),
    };
    let steps = [
        password.map(|file| {
            format!(
                "Create an app password for your account, and put it in {}",
                file.display()
            )
        }),
        setup.lacks_delivery().then(|| "This machine has no sendmail. In that file, fill in `host` under [delivery] with your mail server.".into()),
        filter.map(|filter| format!("File the originals away. {filter}")),
        Some(format!("Try it. Neither command sends anything{host}.\n\n    {command} check\n    {command} preview")),
        Some(format!("Keep it running. {}", keep_running(path))),
    ];
    context.out.lines(&format!("Wrote {}", path.display()))?;
    steps
        .into_iter()
        .flatten()
        .zip(1..)
        .try_for_each(|(step, number)| context.out.lines(&format!("\n{number}. {step}")))?;
    let manual = if is_installed("share/man/man5/fallout-digest.5.gz") {
        "man 5 fallout-digest"
    } else {
        READ_CONFIG_MANUAL
    };
    context.out.lines(&format!(
        "\nTo read what each key of the config means:\n\n    {manual}"
    ))
}

/// Returns whether a package has put this file beside the program, as in `/usr`. `cargo install`
/// puts none.
fn is_installed(file: &str) -> bool {
    std::env::current_exe().is_ok_and(|program| {
        program
            .ancestors()
            .nth(2)
            .is_some_and(|prefix| prefix.join(file).exists())
    })
}

/// The commands that start FreeBSD's service. It runs as the user who wrote the config, since only
/// they can read its password and its state.
fn rc_commands(config: &Path, user: &str) -> String {
    let as_root = if user == "root" {
        ""
    } else {
        "su -    # or sudo -i\n    "
    };
    format!(
        "{as_root}sysrc fallout_digest_enable=YES fallout_digest_runas={user} fallout_digest_config={}\n    \
         service fallout_digest start",
        config.display()
    )
}

/// How to have the system's service manager, or else cron, run it with this config.
fn keep_running(config: &Path) -> String {
    let service = if cfg!(target_os = "freebsd") {
        rc_commands(config, &std::env::var("USER").unwrap_or("root".into()))
    } else if config.starts_with("/etc") {
        "sudo systemctl enable --now fallout-digest".into()
    } else {
        "systemctl --user enable --now fallout-digest\n    loginctl enable-linger".into()
    };
    let program = std::env::current_exe().unwrap_or("fallout-digest".into());
    let cron = format!(
        "a line in `crontab -e`:\n\n    */10 * * * * {} --config {} run --once",
        program.display(),
        config.display()
    );
    if is_installed("lib/systemd/user/fallout-digest.service")
        || is_installed("etc/rc.d/fallout_digest")
    {
        format!(
            "With the package's service, and the config in its usual place:\n\n    {service}\n\n   Or with {cron}"
        )
    } else {
        format!("With {cron}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_freebsd_step_sets_each_variable_whose_default_would_not_do() {
        let commands = rc_commands(Path::new("/home/pat/config.toml"), "pat");
        for setting in [
            "fallout_digest_runas=pat",
            "fallout_digest_config=/home/pat/config.toml",
        ] {
            assert!(commands.contains(setting), "{commands}");
            let (variable, _) = setting.split_once('=').unwrap();
            assert!(
                include_str!("../../config/fallout_digest.rc").contains(&format!("${variable}"))
            );
        }
    }
}
