//! Finds the compilers, and the files that they are made of.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use oslab_sys::Unavailable;

use crate::confine::hold_off_forks;
use crate::{cache, text};

/// The real compiler, and not rustup's stand-in, which would need a home and an environment.
#[derive(Debug)]
pub(super) struct Rustc {
    pub(super) program: PathBuf,
}

impl Rustc {
    pub(super) fn find() -> Result<Self> {
        let named = env::var_os("RUSTC").unwrap_or("rustc".into());
        let ask = |program: &OsStr, words: [&str; 2]| {
            // In a student's folder, rustup would obey their rust-toolchain.toml.
            let said = output(Command::new(program).current_dir("/").args(words));
            said.map(|it| PathBuf::from(it.trim_end()))
                .context("labs need Rust; install it with rustup")
        };
        // Asking rustup takes a third of the time, and every verdict waits for the answer.
        let program = match (rustup_behind(&named), chosen_by_rustup()) {
            (Some(_), Some(rustc)) => rustc,
            (Some(rustup), None) => ask(rustup.as_os_str(), ["which", "rustc"])?,
            (None, _) => ask(&named, ["--print", "sysroot"])?.join("bin/rustc"),
        };
        Ok(Self { program })
    }

    /// What `rustc -vV` prints. Running it would delay a verdict, so the cache remembers it.
    pub(super) fn version(&self) -> Result<String> {
        let note = || {
            let file = self.program.metadata().ok()?;
            let identity =
                format!("{:?} {} {:?}", self.program, file.size(), file.modified().ok()?);
            Some(cache::folder("compilers").ok()?.join(text::digest([identity.as_bytes()])))
        };
        if let Some(version) = note().and_then(|note| fs::read_to_string(note).ok()) {
            return Ok(version);
        }
        let version = output(Command::new(&self.program).arg("-vV"))?;
        let _ = note().map(|note| oslab_report::save(&note, &version));
        Ok(version)
    }
}

/// rustup, if the command `name` is only a link to it.
fn rustup_behind(name: &OsStr) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let command = env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file())?;
    let rustup = command.with_file_name("rustup");
    let identity = |file: &Path| file.metadata().ok().map(|it| (it.dev(), it.ino()));
    (rustup.is_absolute() && identity(&command) == identity(&rustup)).then_some(rustup)
}

/// The compiler that rustup would name. Under `cargo xtask`, it has already said which that is.
fn chosen_by_rustup() -> Option<PathBuf> {
    let toolchains = Path::new(&env::var_os("RUSTUP_HOME")?).join("toolchains");
    let rustc = toolchains.join(env::var_os("RUSTUP_TOOLCHAIN")?).join("bin/rustc");
    (rustc.is_absolute() && rustc.is_file()).then_some(rustc)
}

/// The C compiler, which is Rust's linker too.
pub(super) fn cc() -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // The system's own comes first: a wrapper such as ccache cannot work while confined.
    let folders = [PathBuf::from("/usr/bin")].into_iter().chain(env::split_paths(&path));
    let found = folders.map(|it| it.join("cc")).find(|cc| cc.is_absolute() && cc.is_file());
    Ok(found.ok_or(Unavailable::new("there is no `cc` to link with", "install gcc or clang"))?)
}

/// A compiler at PREFIX/bin/NAME, and its libraries under PREFIX.
pub(super) fn files_of(compiler: &Path) -> Vec<PathBuf> {
    let real = compiler.canonicalize().unwrap_or(compiler.to_owned());
    let prefix = real.ancestors().nth(2).unwrap_or(Path::new("/usr"));
    let parts = ["lib", "lib64", "libexec", "include"].map(|part| prefix.join(part));
    parts.into_iter().chain([real]).collect()
}

/// What a trusted `command` prints, if it succeeds.
pub(super) fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = {
        let _alone = hold_off_forks();
        command.spawn().with_context(|| format!("cannot run {name}"))?
    };
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{name} failed:\n{}", text::excerpt(&output.stderr, 20));
    Ok(String::from_utf8(output.stdout)?)
}
