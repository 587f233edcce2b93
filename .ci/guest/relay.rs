//! Lets an emulated guest of .ci/kernels compile on the machine that hosts it.
//!
//! One program plays three parts. As the guest's `rustc` or `cc` it is confined like a real
//! compiler, so it can only leave a request in its own folder. As `relay guest` it carries that
//! folder to the one that both machines share, and back. As `relay host` it runs the compiler.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs, thread};

/// The compiler's name, its folder and its arguments, with a NUL between each two.
const REQUEST: &str = ".request";
/// Whether it succeeded, as `0` or `1`, and then what it complained of.
const REPLY: &str = ".reply";

fn main() -> io::Result<()> {
    let words: Vec<String> = env::args().collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[1..] {
        ["guest", share] => serve(Path::new("/var/tmp"), |folder| carry(folder, Path::new(share))),
        ["host", share, cc, ref rustc @ ..] => {
            serve(Path::new(share), |job| compile(job, cc, rustc))
        }
        ["--print", "sysroot"] => Ok(println!("/opt/rust")),
        ["-vV" | "--version"] => Ok(println!("a stand-in for a compiler")),
        _ => ask(&words),
    }
}

fn ask(words: &[&str]) -> io::Result<()> {
    let here = env::current_dir()?.display().to_string();
    publish(Path::new(REQUEST), [&[words[0], &here], &words[1..]].concat().join("\0").as_bytes())?;
    let reply = take(Path::new(REPLY))?;
    io::stderr().write_all(&reply[1..])?;
    process::exit((reply[0] - b'0').into())
}

/// Calls `answer` for each folder in `parent` that holds a request, side by side.
fn serve(parent: &Path, answer: impl Fn(&Path) -> io::Result<()> + Sync) -> io::Result<()> {
    thread::scope(|scope| {
        loop {
            for folder in fs::read_dir(parent)?.flatten().map(|entry| entry.path()) {
                if fs::rename(folder.join(REQUEST), folder.join(".taken")).is_ok() {
                    let answer = &answer;
                    scope.spawn(move || answer(&folder).inspect_err(|error| eprintln!("{error}")));
                }
            }
            thread::sleep(Duration::from_millis(20));
        }
    })
}

fn carry(folder: &Path, share: &Path) -> io::Result<()> {
    let job = share.join(folder.file_name().unwrap_or_default());
    let request = take(&folder.join(".taken"))?;
    copy(folder, &job, None)?;
    publish(&job.join(REQUEST), &request)?;
    let reply = take(&job.join(REPLY))?;
    copy(&job, folder, Some(folder.metadata()?.uid()))?;
    fs::remove_dir_all(job)?;
    publish(&folder.join(REPLY), &reply)
}

fn compile(job: &Path, cc: &str, rustc: &[&str]) -> io::Result<()> {
    let request = String::from_utf8_lossy(&take(&job.join(".taken"))?).into_owned();
    let words: Vec<&str> = request.split('\0').collect();
    let compiler = if words[0].ends_with("rustc") { rustc } else { &[cc] };
    let arguments = words[2..].iter().map(|word| word.replace(words[1], &job.to_string_lossy()));
    let run =
        Command::new(compiler[0]).args(&compiler[1..]).args(arguments).current_dir(job).output()?;
    let status: &[u8] = if run.status.success() { b"0" } else { b"1" };
    publish(&job.join(REPLY), &[status, &run.stderr].concat())
}

/// Copies the folder `from` into `to`, and gives the copies to `owner`.
fn copy(from: &Path, to: &Path, owner: Option<u32>) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = PathBuf::from(entry?.file_name());
            copy(&from.join(&name), &to.join(&name), owner)?;
        }
    } else {
        fs::copy(from, to)?;
    }
    owner.map_or(Ok(()), |owner| chown(to, Some(owner), Some(owner)))
}

/// Nobody sees the file before it is whole.
fn publish(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::write(path.with_extension("part"), bytes)?;
    fs::rename(path.with_extension("part"), path)
}

/// Waits for the file, reads it and removes it.
fn take(path: &Path) -> io::Result<Vec<u8>> {
    while !path.exists() {
        thread::sleep(Duration::from_millis(20));
    }
    let bytes = fs::read(path)?;
    fs::remove_file(path).map(|()| bytes)
}
