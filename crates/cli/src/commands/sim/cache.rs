//! `sim cache`: page replacement on a trace, step by step or at full speed.

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::HumanCount;
use oslab_sim::cache::{Plan, Policy, Progress, Results, Sizes, Trace, TraceFormat, TraceOptions};
use oslab_sys::size::{self, Size};

use crate::outcome::Outcome;
use crate::progress;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("accesses").required(true))]
pub(super) struct Args {
    /// A file of accesses, or - for standard input
    #[arg(group = "accesses")]
    trace: Option<PathBuf>,
    /// The accesses themselves, such as "A B C A"
    #[arg(long, group = "accesses")]
    pages: Option<String>,
    /// Any of fifo, lru, clock, min, two-lists, generations, arc, sieve, random, mru, lfu, 2q, lirs and s3-fifo; or all
    #[arg(
        long,
        value_name = "P[,P…]",
        value_delimiter = ',',
        default_value = "fifo,lru,clock,min"
    )]
    policy: Vec<String>,
    /// The cache's size in pages, such as 3 or 3,4 or 1-8 or 100k; or all
    #[arg(long, value_name = "N[,N…]", allow_negative_numbers = true)]
    #[arg(required_unless_present_any = ["curve", "html", "reuse"])]
    frames: Option<Sizes>,
    /// The used bit that CLOCK gives a page as it comes in
    #[arg(long, value_name = "0|1", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=1))]
    clock_insert_bit: u8,
    /// What the policy random draws its victims from; the same seed gives the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Show each access: the frames, the victim and why
    #[arg(long, requires = "frames", help_heading = "Output")]
    steps: bool,
    /// Show the misses from one frame up to a frame for each page
    #[arg(long, help_heading = "Output")]
    curve: bool,
    /// Show a histogram of reuse distances: how many other pages come between two uses of a page
    #[arg(long, help_heading = "Output")]
    reuse: bool,
    /// Also write a page that steps through the policies side by side
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value = "text", help_heading = "Output")]
    format: Format,

    /// text, csv, oracle-general, lackey or addresses [default: by the trace's name and content]
    #[arg(long, value_name = "FORMAT", conflicts_with = "pages", help_heading = "Trace")]
    trace_format: Option<TraceFormat>,
    /// The table's column of pages: its name, or its number from 1
    #[arg(long, value_name = "NAME", conflicts_with = "pages", help_heading = "Trace")]
    column: Option<String>,
    /// Take numbers as addresses in pages of this size, such as 64 or 4K [default for lackey and addresses: 4096]
    #[arg(long, value_name = "BYTES", value_parser = page_size, help_heading = "Trace")]
    page_size: Option<NonZeroU64>,
    /// Pass over this many lines, rather than look for a title
    #[arg(long, value_name = "N", help_heading = "Trace")]
    skip_lines: Option<usize>,
    /// Stop after this many accesses
    #[arg(long, value_name = "N", value_parser = limit, help_heading = "Trace")]
    limit: Option<NonZeroU64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

fn page_size(text: &str) -> Result<NonZeroU64> {
    NonZeroU64::new(text.parse::<Size>()?.0).context("a page has at least 1 byte")
}

fn limit(text: &str) -> Result<NonZeroU64> {
    size::count(text).and_then(NonZeroU64::new).context("give a count such as 100 or 10m")
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    ensure!(!args.steps || args.format != Format::Csv, "--steps prints as text or json, not csv");
    ensure!(
        !args.reuse || args.format == Format::Text || (args.frames.is_none() && !args.curve),
        "JSON and CSV hold either the misses or the reuse distances; run --reuse without sizes"
    );
    let mut plan = Plan::default();
    plan.policies = policies(&args.policy, args.clock_insert_bit == 1, args.seed)?;
    plan.frames = args.frames.unwrap_or_default();
    (plan.has_curve, plan.has_steps) = (args.curve, args.steps);
    (plan.has_page, plan.has_reuse) = (args.html.is_some(), args.reuse);

    let mut options = TraceOptions::default();
    (options.format, options.column) = (args.trace_format, args.column);
    (options.page_size, options.skip_lines) = (args.page_size, args.skip_lines);
    options.limit = args.limit;
    let trace = match &args.trace {
        Some(path) => Trace::open(path, &options)?,
        None => Trace::typed(&args.pages.unwrap_or_default(), &options)?,
    };
    if let (Some(Ok(trace)), Some(Ok(page))) = (
        args.trace.map(|path| path.canonicalize()),
        args.html.as_ref().map(|path| path.canonicalize()),
    ) {
        ensure!(trace != page, "--html would overwrite the trace; give the page a name of its own");
    }

    let results = simulate(plan, trace)?;
    for note in results.notes() {
        writeln!(io::stderr(), "note: {note}")?;
    }
    if let Some(path) = &args.html {
        oslab_report::save(path, results.page()?)?;
    }
    let out = &mut io::stdout().lock();
    match args.format {
        Format::Text => results.write_text(out)?,
        Format::Json => results.write_json(out)?,
        Format::Csv => results.write_csv(out)?,
    }
    Ok(Outcome::Fine)
}

fn policies(names: &[String], insert_bit: bool, seed: u64) -> Result<Vec<Policy>> {
    let mut policies = Vec::new();
    for name in names {
        if name.eq_ignore_ascii_case("all") {
            policies.extend(Policy::ALL);
        } else {
            policies.push(name.parse()?);
        }
    }
    let with_flags = |policy| match policy {
        Policy::Clock { .. } => Policy::Clock { insert_bit },
        Policy::Random { .. } => Policy::Random { seed },
        other => other,
    };
    Ok(policies.into_iter().map(with_flags).collect())
}

fn simulate(plan: Plan, trace: Trace) -> Result<Results> {
    let bar = progress::bar(100);
    plan.run(trace, &|Progress { stage, accesses, fraction, .. }| {
        bar.set_position((100.0 * fraction.unwrap_or(0.0)) as u64);
        bar.set_message(format!("{stage}, {} accesses", HumanCount(accesses)));
    })
}
