//! `oslab race`: compiles one file of the user's own, and explores it. Nothing is confined.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use oslab_sys::{Scratch, child};

use crate::frames::Source;
use crate::report::Report;
use crate::runtime::{Runtime, Toolchain};
use crate::search::{Ending, Refusal, Search};
use crate::wire::Reply;
use crate::{token, trap};

/// Unless a number is given: this many schedules, or as many as some seconds' work allows.
const SCHEDULES: u64 = 100_000;
const WORK: u64 = 250_000_000;

const MAX_SOURCE: u64 = 4 << 20;
const MAX_INPUT: usize = 16 << 20;
/// How long an open pipe may stay silent before we take it that no input will come.
const INPUT_PATIENCE: Duration = Duration::from_secs(3);

/// How to explore a program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How many schedules to try, however long that takes.
    pub schedules: Option<u64>,
    /// A token from an earlier report: run only that schedule.
    pub replay: Option<String>,
    /// The program's arguments.
    pub args: Vec<OsString>,
}

/// Explores the `.rs` or `.c` file at `path`. If it reads standard input, it gets ours.
///
/// A program that does not compile, or cannot be explored, is an error.
pub fn explore_file(toolchain: &Toolchain, path: &Path, options: &Options) -> Result<Report> {
    let replay = options.replay.as_deref().map(token::read).transpose()?;
    let sources = read_sources(path)?;
    let folder = Scratch::with_room(32 << 20)?;
    let program = compile(toolchain, path, &sources, folder.path())?;
    let wanted = options.schedules.unwrap_or(SCHEDULES);
    let mut search = Search::new(&program, sources, wanted)?;
    search.request.work = options.schedules.is_none().then_some(WORK);
    (search.request.replay, search.request.fewest) = (replay, 2);

    let cannot = || format!("cannot explore {}", path.display());
    loop {
        let reply = ask(&program, path, &options.args, &search).with_context(cannot)?;
        let (schedules, mut notes) = (reply.schedules, Vec::new());
        if reply.always_panics {
            notes.push("A thread panics in each of them, but the program succeeds, so that is taken to be on purpose.".into());
        }
        let failure = match search.ending_of(reply) {
            Ending::Failed(failure) => Some(failure),
            Ending::Held(_) => None,
            Ending::Refused(Refusal::WantsInput) if search.request.input.is_none() => {
                search.give_input(read_input().with_context(cannot)?);
                continue;
            }
            Ending::Refused(refusal) => bail!("{}: {refusal}", cannot()),
        };
        if failure.is_none() && schedules < wanted && options.replay.is_none() {
            notes.push("The program is long, so few were tried. Make its loops shorter, or give --schedules.".into());
        }
        return Ok(Report { found: failure.is_some(), schedules, failure, notes });
    }
}

/// The file, and the modules and headers beside it that it names.
fn read_sources(path: &Path) -> Result<Vec<Source>> {
    let name = path.display();
    let ending = path.extension().map(|it| it.to_string_lossy().to_ascii_lowercase());
    ensure!(matches!(ending.as_deref(), Some("rs" | "c")), "{name} ends in neither .rs nor .c");
    let read = |path: &Path| {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_SOURCE + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_SOURCE, "it is over 4 MiB");
        Ok(Source {
            path: path.to_string_lossy().into(),
            text: String::from_utf8_lossy(&bytes).into(),
        })
    };
    let main = read(path).with_context(|| format!("cannot read {name}"))?;
    let named = main.text.lines().map(str::trim).flat_map(|line| {
        let module = line
            .trim_start_matches("pub ")
            .strip_prefix("mod ")
            .and_then(|it| it.strip_suffix(';'));
        let modules =
            module.into_iter().flat_map(|it| [format!("{it}.rs"), format!("{it}/mod.rs")]);
        let header = line.strip_prefix("#include").and_then(|rest| rest.split('"').nth(1));
        modules.chain(header.map(String::from))
    });
    let others: Vec<_> =
        named.filter_map(|it| read(&path.with_file_name("").join(it)).ok()).collect();
    Ok([main].into_iter().chain(others).collect())
}

fn compile(
    toolchain: &Toolchain,
    path: &Path,
    sources: &[Source],
    folder: &Path,
) -> Result<PathBuf> {
    let runtime = Runtime::new(toolchain)?;
    runtime.install_in(folder)?;
    let is_rust = sources[0].is_rust();
    let (flags, link) =
        (runtime.compile_flags(is_rust, sources)?, runtime.link_flags(is_rust, folder));
    let program = folder.join("program");
    // A name that begins with a hyphen must not pass for a flag.
    let file = if path.to_string_lossy().starts_with('-') {
        Path::new(".").join(path)
    } else {
        path.into()
    };
    let attempt = |compiler: &Path, before: &[&str], after: &[OsString]| {
        let mut command = Command::new(compiler);
        command
            .args(before)
            .arg(&file)
            .args(after)
            .args(&flags)
            .args(&link)
            .arg("-o")
            .arg(&program);
        let output = command.env("TMPDIR", folder).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {}", compiler.display()))?;
        anyhow::Ok((!output.status.success()).then_some(output.stderr))
    };
    let complaint = if is_rust {
        let rustc = |edition| {
            let flags = [edition, "--crate-name=program", "--crate-type=bin", "--cap-lints=allow"];
            attempt(&toolchain.rustc, &flags, &toolchain.crates)
        };
        match rustc("--edition=2024")? {
            Some(complaint) => rustc("--edition=2021")?.and(Some(complaint)),
            None => None,
        }
    } else {
        attempt(&toolchain.cc, &["-w", "-pthread", "-xc"], &["-xnone".into(), "-lm".into()])?
    };
    if let Some(complaint) = complaint {
        let said = String::from_utf8_lossy(&complaint);
        let lines = said.lines().filter(|line| !line.contains("--wrap=")).take(60);
        bail!("{} does not compile:\n{}", path.display(), lines.collect::<Vec<_>>().join("\n"));
    }
    Ok(program)
}

fn ask(program: &Path, source: &Path, args: &[OsString], search: &Search) -> Result<Reply> {
    let request = program.with_file_name("request");
    fs::write(&request, search.request())?;
    let mut command = Command::new(program);
    command.arg0(source.file_stem().unwrap_or_default()).args(args).stdin(File::open(request)?);
    trap::prepare(&mut command);
    let output = command.output().context("cannot start it")?;
    let ending = child::Ending::from_wait_status(output.status.into_raw());
    Reply::find_in(&output.stdout).with_context(|| match String::from_utf8_lossy(&output.stderr) {
        said if said.trim().is_empty() => format!(
            "it {}",
            ending.map_or("stopped".into(), |it| format!("ended behind our back ({it})"))
        ),
        said => said.trim().into(),
    })
}

/// All of our own standard input, which every schedule then gets.
fn read_input() -> Result<Vec<u8>> {
    let advice = "it waits for standard input. Give that as a file, with `< input.txt`, or give none, with `< /dev/null`";
    ensure!(!io::stdin().is_terminal(), advice);
    let (sender, pieces) = mpsc::sync_channel(1);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = io::stdin().read(&mut buffer)
            && sender.send(buffer[..length].to_vec()).is_ok()
        {}
    });
    let mut input = Vec::new();
    loop {
        match pieces.recv_timeout(INPUT_PATIENCE) {
            Ok(piece) => input.extend(piece),
            Err(RecvTimeoutError::Disconnected) => return Ok(input),
            Err(RecvTimeoutError::Timeout) => bail!(advice),
        }
        ensure!(input.len() <= MAX_INPUT, "its input is over 16 MiB");
    }
}
