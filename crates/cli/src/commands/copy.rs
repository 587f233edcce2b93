//! `copy`: one example as a Cargo project to experiment in.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use oslab_report::folder;

use crate::invocation::quoted;
use crate::outcome::Outcome;
use crate::{catalogue, example_project};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The example
    name: String,
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn run(Args { name, out }: Args) -> Result<Outcome> {
    let files = example_project::files(catalogue::example(&name)?)?;
    ensure!(
        folder::is_free(&out),
        "{} is in use, and was left as it is; name a new folder",
        out.display()
    );
    folder::write(&out, &files)?;
    let main = out.join("src/main.rs");
    writeln!(io::stdout(), "{} is your copy of {name}. To run it:\n", main.display())?;
    writeln!(io::stdout(), "    cd {}\n    cargo run", quoted(&out))?;
    Ok(Outcome::Fine)
}
