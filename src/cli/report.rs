//! `report`: writes the static site.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::Context;
use crate::site;
use crate::text::count;
use crate::time::Time;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to replace with the site [default: the config's report_dir]
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let pipeline = context.visit()?;
    let folder = args
        .html
        .as_ref()
        .or(pipeline.config().report_dir.as_ref())
        .context("name the site's folder with --html DIR")?;
    let open = site::publish(&pipeline, folder, Time::now())?;
    let index = folder.join("index.html").display().to_string();
    match context.out.json {
        true => context.out.value(&serde_json::json!({ "index": index, "open_failures": open })),
        false => context.out.lines(&format!("Wrote {index}, with {}.", count(open, "open failure"))),
    }
}
