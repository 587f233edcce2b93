//! `list`: the names of the examples, labs and problems.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use oslab_grader::Catalogue;

use crate::catalogue;
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these
    #[arg(value_name = "NAME or TOPIC")]
    names: Vec<String>,
    /// How to print them
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// A folder of more labs; OSLAB_LABS names such folders too
    #[arg(long, value_name = "DIR")]
    labs: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let all = catalogue::everything(&Catalogue::load(&args.labs)?)?;
    let entries = catalogue::select(all, &args.names)?;
    let mut out = io::stdout().lock();
    match args.format {
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&entries)?)?,
        Format::Text => {
            let width = entries.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
            for group in entries.chunk_by(|a, b| (a.kind, &a.topic) == (b.kind, &b.topic)) {
                writeln!(out, "{} {}s", group[0].topic, group[0].kind)?;
                for entry in group {
                    writeln!(out, "  {:width$}  {}", entry.name, entry.summary)?;
                }
            }
        }
    }
    Ok(Outcome::Fine)
}
