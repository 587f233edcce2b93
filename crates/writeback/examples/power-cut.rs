//! If the power fails while an editor saves, what is left of the file?
//!
//! Save a file in four ways, for real, under a tracer that records each system
//! call. After each call, a model lists what a crash of the program and a power
//! cut could leave. Read rename(2), and what fsync(2) says about the directory.

use std::collections::BTreeSet;
use std::fs::{self, File, rename};

use anyhow::Result;
use nix::unistd::{fsync, write};
use oslab_experiment::note;
use oslab_sys::Scratch;
use oslab_writeback::crash::{Accident, BLOCK, Moment};
use oslab_writeback::{own_command, recorded};

const NAME: &str = "settings.json";
const COPY: &str = "settings.tmp";
/// Each version has two blocks, so that one can reach the disk without the other.
const OLD: &[u8] = &[b'o'; 2 * BLOCK];
const NEW: &[u8] = &[b'n'; 2 * BLOCK];

fn overwrite() -> Result<()> {
    let file = File::create(NAME)?; // opens with O_TRUNC, which empties the file
    write(&file, NEW)?;
    Ok(())
}

fn rename_without_fsync() -> Result<()> {
    let copy = File::create(COPY)?;
    write(&copy, NEW)?;
    rename(COPY, NAME)?;
    Ok(())
}

fn rename_after_fsync() -> Result<()> {
    let copy = File::create(COPY)?;
    write(&copy, NEW)?;
    fsync(&copy)?;
    rename(COPY, NAME)?;
    Ok(())
}

fn four_steps() -> Result<()> {
    let copy = File::create(COPY)?;
    write(&copy, NEW)?; // 1. write the new version to a copy
    fsync(&copy)?; // 2. wait until the copy is on the disk
    rename(COPY, NAME)?; // 3. swap the names: old or new, never half
    fsync(File::open(".")?)?; // 4. make the new name durable too
    Ok(())
}

fn main() -> Result<()> {
    let flags = oslab_writeback::POWER_CUT.start();
    if !flags.get::<String>("command")?.is_empty() {
        return own_command::explore(&flags);
    }
    println!("what {NAME} can hold, by the crash model");
    explore(1, "overwrite the file", overwrite)?;
    explore(2, "write a copy, rename it", rename_without_fsync)?;
    explore(3, "write a copy, fsync it, rename it", rename_after_fsync)?;
    explore(4, "write a copy, fsync it, rename it, fsync the folder", four_steps)
}

/// Runs `save` in a folder that holds the old version, and prints a row for each of its calls.
fn explore(number: usize, title: &str, save: fn() -> Result<()>) -> Result<()> {
    let folder = Scratch::new()?;
    fs::write(folder.path().join(NAME), OLD)?;
    let recording = recorded::function(folder.path(), save)?;

    println!("\n{number}. {title}");
    println!("   program crash  power cut           after");
    for moment in recording.moments().filter(recorded::is_after_a_call) {
        let crash = outcomes(&moment, Accident::ProgramCrash)?;
        let power_cut = outcomes(&moment, Accident::PowerCut)?;
        println!("   {crash:15}{power_cut:20}{}", recorded::short_call(&moment));
        note!(number, crash, power_cut);
    }
    Ok(())
}

/// All that the user could find under the file's name, after `accident` at this moment.
fn outcomes(moment: &Moment, accident: Accident) -> Result<String> {
    let mut found = BTreeSet::new();
    for state in moment.states_of(NAME, accident)? {
        // The numbers only put the words in order.
        found.insert(match state.file(NAME) {
            Some(bytes) if bytes == OLD => (1, "old"),
            Some(bytes) if bytes == NEW => (2, "new"),
            Some([]) => (3, "empty"),
            Some(_) => (4, "torn"), // part of a version, or a mix of the two
            None => (5, "missing"),
        });
    }
    Ok(Vec::from_iter(found.into_iter().map(|(_, word)| word)).join(" "))
}
