//! `init`: a student's workspace, from the installed program alone.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::handout;
use crate::book;
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A new folder, or an earlier workspace to update
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let changes = oslab_course::init_with_book(&args.folder, book::files(false)?)?;
    handout::tell(&changes, &args.folder)?;
    writeln!(
        io::stdout(),
        "Go there, and start with README.md, or open book/index.html in a browser."
    )?;
    Ok(Outcome::Fine)
}
