//! `grade`: scores a whole class, or one shard of it, or merges the shards.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::HumanDuration;
use oslab_course::{Assignment, Grading, Shard};

use crate::outcome::Outcome;
use crate::progress;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A zip from Canvas, Moodle, Blackboard or Brightspace, or a folder with a folder for each student
    #[arg(required_unless_present = "merge")]
    submissions: Option<PathBuf>,
    /// The assignment file
    #[arg(long, value_name = "FILE")]
    assignment: PathBuf,
    /// The folder for the results; the same one again resumes or regrades
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Your gradebook's export: grades.csv becomes this file with one column filled
    #[arg(long, value_name = "EXPORT.csv")]
    gradebook: Option<PathBuf>,
    /// The column to fill [default: the one named like the assignment]
    #[arg(long, value_name = "NAME", requires = "gradebook")]
    column: Option<String>,
    /// The gradebook's column of ids, if it has an unusual name
    #[arg(long, value_name = "NAME", requires = "gradebook")]
    id_column: Option<String>,
    /// A table with the columns `id` and `submitted`, for the late rule
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// Overrides, manual marks and comments: a table `id,item,score,comment` [default: the last run's]
    #[arg(long, value_name = "FILE")]
    adjust: Option<PathBuf>,
    /// Who works with whom: a table `group,id` [default: the last run's]
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    /// Grade only the Ith of N shares of the class, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Join the folders that all the shards wrote, in place of grading
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["submissions", "shard"])]
    merge: Vec<PathBuf>,
    /// How many students to grade at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run students' programs even where this kernel cannot confine them fully
    #[arg(long)]
    allow_unconfined: bool,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let assignment = Assignment::read(&args.assignment)?;
    let mut grading = Grading::default();
    grading.gradebook = args.gradebook;
    grading.column = args.column;
    grading.id_column = args.id_column;
    grading.times = args.times;
    grading.adjust = args.adjust;
    grading.groups = args.groups;
    grading.shard = args.shard;
    grading.jobs = args.jobs;
    grading.allow_unconfined = args.allow_unconfined;

    let summary = match &args.submissions {
        None => grading.merge(&assignment, &args.merge, &args.out)?,
        Some(submissions) => {
            let bar = progress::bar(0).with_message("students");
            grading.grade(&assignment, submissions, &args.out, |done, all| {
                bar.set_length(all as u64);
                bar.set_position(done as u64);
                if done > 0 {
                    bar.set_message(format!("students, {} left", HumanDuration(bar.eta())));
                }
                // A log has no bar, so it gets a line for every 25 students.
                if bar.is_hidden() && done > 0 && done % 25 == 0 {
                    let _ = writeln!(io::stderr(), "{done} of {all} students");
                }
            })?
        }
    };
    for warning in &summary.warnings {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
    let printed = writeln!(io::stdout(), "{}", summary.text);
    if summary.is_incomplete {
        return Ok(Outcome::Error);
    }
    printed?;
    Ok(Outcome::Fine)
}
