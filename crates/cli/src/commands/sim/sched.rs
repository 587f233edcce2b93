//! `sim sched`: a schedule for some jobs under one policy.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use oslab_sim::sched::{Amount, PolicyName, Settings, Simulation, Workload};

use crate::outcome::Outcome;
use crate::progress;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(super) struct Args {
    /// A table with the columns name,arrival,burst[,io_every,io_time,nice,priority]; - is standard input
    #[arg(required_unless_present = "bursts", conflicts_with_all = ["bursts", "arrivals"])]
    jobs: Option<PathBuf>,
    /// fcfs, sjf, srtf, rr, priority, priority-np (not preemptive), mlfq, cfs or eevdf
    #[arg(long)]
    policy: PolicyName,
    /// Instead of a table: each job's CPU time
    #[arg(long, value_name = "T,…", value_delimiter = ',', allow_hyphen_values = true, value_parser = positive)]
    bursts: Vec<Amount>,
    /// With --bursts: when each job arrives [default: all at 0]
    #[arg(long, value_name = "T,…", value_delimiter = ',', allow_hyphen_values = true)]
    arrivals: Vec<Amount>,
    /// The length of a turn [default: rr 1, mlfq 10, eevdf 3]
    #[arg(long, value_name = "T", visible_alias = "slice", value_parser = positive)]
    quantum: Option<Amount>,
    /// mlfq: each queue's quantum, highest queue first [default: three queues]
    #[arg(long, value_name = "T,…", value_delimiter = ',', allow_hyphen_values = true, value_parser = positive)]
    quanta: Vec<Amount>,
    /// mlfq: how many quanta a job gets in each queue, highest first [default: 1]
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = count)]
    allotments: Vec<u64>,
    /// mlfq: move every job to the top this often [default: 0, never]
    #[arg(long, value_name = "T")]
    boost: Option<Amount>,
    /// cfs: the period that the ready jobs share [default: 6]
    #[arg(long, value_name = "T", value_parser = positive)]
    latency: Option<Amount>,
    /// cfs: the shortest slice [default: 0.75]
    #[arg(long, value_name = "T", value_parser = positive)]
    granularity: Option<Amount>,
    /// How many CPUs share the ready queue
    #[arg(long, value_name = "N", default_value_t = 1)]
    cpus: usize,
    /// The time that a CPU loses when it changes jobs
    #[arg(long, value_name = "T", default_value = "0")]
    switch_cost: Amount,
    /// Show this many steps of the timeline
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    timeline: u32,
    /// How to print the schedule
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write a Gantt chart, as one offline page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  oslab sim sched --policy rr --quantum 4 --bursts 8,4,9,5
  oslab sim sched --policy mlfq --quanta 2,4,8 --boost 50 --html chart.html jobs.csv";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

fn positive(text: &str) -> Result<Amount> {
    let amount: Amount = text.parse()?;
    ensure!(!amount.is_zero(), "it must be more than zero");
    Ok(amount)
}

fn count(text: &str) -> Result<u64> {
    text.trim().parse().map_err(|_| anyhow::anyhow!("it must be a whole number of quanta"))
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let workload = match &args.jobs {
        Some(path) => Workload::read(path)?,
        None => Workload::from_lists(&args.bursts, &args.arrivals)?,
    };
    if let (Some(jobs), Some(page)) = (&args.jobs, &args.html) {
        let is_same = jobs.canonicalize().is_ok_and(|jobs| page.canonicalize().ok() == Some(jobs));
        ensure!(!is_same, "--html would overwrite the jobs in {}", jobs.display());
    }
    let mut settings = Settings::new(args.policy);
    settings.quantum = args.quantum;
    settings.quanta = args.quanta;
    settings.allotments = args.allotments;
    settings.boost = args.boost;
    settings.latency = args.latency;
    settings.granularity = args.granularity;
    settings.cpus = args.cpus;
    settings.switch_cost = args.switch_cost;
    settings.max_spans = args.timeline as usize;
    for note in workload.notes().iter().chain(&settings.notes()) {
        writeln!(io::stderr(), "note: {note}")?;
    }

    let bar = progress::bar(100).with_message("% of the work scheduled");
    let simulation =
        Simulation::run(workload, &settings, &mut |done| bar.set_position((done * 100.0) as u64))?;
    drop(bar);

    if let Some(path) = &args.html {
        oslab_report::save(path, simulation.page()?)?;
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        Format::Text => write!(out, "{simulation}")?,
        Format::Json => simulation.write_json(&mut out)?,
    }
    out.flush()?;
    Ok(Outcome::Fine)
}
