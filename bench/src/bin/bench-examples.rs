//! The time and the peak memory of every example at its default size, and of `verify`.
//!
//! Each example runs once with `--json`, so a timed claim's retries count. The
//! memory is the largest resident set among the example's processes.

use std::process::{Command, Stdio};

use anyhow::Result;
use oslab_bench::{checkout, names_of, oslab, run};
use oslab_sys::child;

fn main() -> Result<()> {
    let oslab = oslab()?;
    // The examples are run by themselves, or the memory would be that of cargo.
    run(Command::new(env!("CARGO")).current_dir(checkout()).args(["build", "--examples"]))?;
    let examples = std::env::current_exe()?.with_file_name("examples");
    println!("{:<18} {:>8} {:>8} {:>10}", "example", "seconds", "MB", "untimed s");
    for name in &names_of("example", &oslab)? {
        // In a child of its own, because the peak of all children never goes down.
        let [milliseconds, bytes] = child::ask(|| {
            let elapsed =
                run(Command::new(examples.join(name)).arg("--json").stdout(Stdio::null()))?.elapsed;
            Ok([elapsed.as_millis() as u64, oslab_sys::Usage::of_children().peak_resident_bytes])
        })?;
        let untimed =
            run(Command::new(examples.join(name)).arg("--untimed"))?.elapsed.as_secs_f64();
        println!(
            "{name:<18} {:8.2} {:8} {untimed:10.2}",
            milliseconds as f64 / 1e3,
            bytes / 1_000_000
        );
    }
    for flags in [&[][..], &["--untimed"]] {
        let elapsed = run(Command::new(&oslab).arg("verify").args(flags))?.elapsed;
        println!("verify {:<11} {:8.2}", flags.concat(), elapsed.as_secs_f64());
    }
    Ok(())
}
