//! `book`: the lessons and the manual as offline pages.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use oslab_report::folder;

use crate::book;
use crate::outcome::Outcome;

/// Only a book has this file.
const MARK: &str = "oslab.js";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A new folder, or an earlier book to replace
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Run the examples, and show this machine's outputs and charts
    #[arg(long)]
    measure: bool,
}

pub(super) fn run(Args { out, measure }: Args) -> Result<Outcome> {
    let is_ours = folder::is_free(&out) || out.join(MARK).is_file();
    ensure!(is_ours, "{} is in use, and was left as it is; name a new folder", out.display());
    folder::write(&out, &book::files(measure)?)?;
    writeln!(io::stdout(), "Open {} in a browser.", out.join("index.html").display())?;
    Ok(Outcome::Fine)
}
