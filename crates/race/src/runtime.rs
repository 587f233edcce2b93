//! Compiles the runtime when it is first needed, and says how to link a program with it.
//!
//! The compilers' flags for ThreadSanitizer make them call a function at each atomic
//! operation and each access to memory. The runtime has functions of those names.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol};
use oslab_sys::Scratch;

use crate::frames::Source;

macro_rules! embed {
    ($($path:literal)*) => {
        &[("src/wire.rs", include_str!("wire.rs")),
          $((concat!("runtime/src/", $path, ".rs"), include_str!(concat!("../runtime/src/", $path, ".rs")))),*]
    };
}

const FILES: &[(&str, &str)] = embed!(
    "lib" "arch" "console" "fiber" "global" "heap" "image" "journal" "libc" "objects" "order"
    "random" "run" "scheduler" "search" "shadow" "signals" "start" "thread" "trial"
    "hooks/mod" "hooks/atomics" "hooks/c11" "hooks/descriptors" "hooks/futex" "hooks/life"
    "hooks/locks" "hooks/memory" "hooks/process" "hooks/stdio" "hooks/threads" "hooks/time"
    "hooks/waits"
);

const RUNTIME_FLAGS: [&str; 8] = [
    "--edition=2024",
    "--crate-name=oslab_race",
    "--crate-type=cdylib",
    "--cap-lints=allow",
    "-Copt-level=2",
    "-Cpanic=abort",
    "-Cstrip=symbols",
    "-Ccodegen-units=1",
];

const RUST_ATOMICS: [&str; 1] = ["-Cpasses=tsan"];
/// Safe Rust has no data races, so only a program with `unsafe` pays for this.
const RUST_ACCESSES: [&str; 2] =
    ["-Cpasses=forceattrs tsan", "-Cllvm-args=-force-attribute=sanitize_thread"];
/// `-Wp` hands the flag past the driver, which would link the real sanitizer.
const C_ACCESSES: [&str; 1] = ["-Wp,-fsanitize=thread"];
/// rustc instruments its own calls of these.
const ONLY_FOR_C: [&str; 5] = ["memcpy", "memmove", "memset", "strcpy", "strlen"];

const RUST_PROBE: &str = "use std::sync::atomic::*;
    pub fn probe(a: &AtomicU32, b: *mut u32) { unsafe { *b = a.fetch_add(1, Ordering::SeqCst) } }";
const C_PROBE: &str = "void probe(_Atomic int *a, int *b) { *b = (*a)++; }";

/// The compilers, and a folder in which to keep what they have built.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub(crate) rustc: PathBuf,
    pub(crate) cc: PathBuf,
    cache: PathBuf,
    pub(crate) crates: Vec<OsString>,
}

impl Toolchain {
    /// The runtime is written in Rust, so a C program needs `rustc` too.
    pub fn new(rustc: PathBuf, cc: PathBuf, cache: PathBuf) -> Self {
        Self { rustc, cc, cache, crates: Vec::new() }
    }

    /// The same, with `flags` that tell `rustc` of the crates that a program may use.
    pub fn with_crates(self, flags: Vec<OsString>) -> Self {
        Self { crates: flags, ..self }
    }
}

/// The compiled runtime.
#[derive(Debug)]
pub struct Runtime {
    library: PathBuf,
    /// The functions of the C library that it takes over.
    wrapped: Vec<String>,
    /// Why `rustc` cannot instrument a program, and why `cc` cannot. Empty if it can.
    obstacles: [String; 2],
}

impl Runtime {
    /// The name of the library, which lies beside each program that is linked with it.
    pub const FILE: &str = "liboslab_race.so";

    /// Compiles the runtime and tries the compilers, unless the cache has the results.
    pub fn new(toolchain: &Toolchain) -> Result<Self> {
        let identity = |compiler: &Path| {
            let real = compiler.canonicalize().ok();
            let file = real.as_ref().and_then(|path| path.metadata().ok());
            match file {
                Some(file) => Ok(format!("{real:?} {} {:?}", file.len(), file.modified().ok())),
                None => output(Command::new(compiler).arg("--version")),
            }
        };
        let mut key = DefaultHasher::new();
        let compilers = (identity(&toolchain.rustc)?, identity(&toolchain.cc)?);
        (FILES, RUNTIME_FLAGS, RUST_ACCESSES, C_ACCESSES, compilers).hash(&mut key);
        let folder = std::path::absolute(toolchain.cache.join(format!("{:016x}", key.finish())))?;
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;

        // Another oslab may be building it right now.
        let lock = File::open(&folder)?;
        let _ = lock.lock();
        let library = folder.join(Runtime::FILE);
        if !library.exists() {
            if io::stderr().is_terminal() {
                let _ = writeln!(
                    io::stderr(),
                    "Building the scheduler for threads. This happens once."
                );
            }
            build(toolchain, &folder).context("cannot build the scheduler for threads")?;
        }
        let damaged = || format!("the cache is damaged; remove {}", folder.display());
        let bytes = fs::read(&library).with_context(damaged)?;
        let elf = object::File::parse(&bytes[..]).with_context(damaged)?;
        let wrapped =
            elf.dynamic_symbols().filter_map(|it| it.name().ok()?.strip_prefix("__wrap_"));
        let tried = |name: &str, probe: &dyn Fn() -> Result<()>| {
            // Only a success is kept, since a failure may come from a full disk.
            let passed = folder.join(name);
            let result = if passed.exists() {
                Ok(())
            } else {
                probe().and_then(|()| Ok(fs::write(passed, "")?))
            };
            result.err().map(|error| format!("{error:#}")).unwrap_or_default()
        };
        let rust = [&["--crate-type=lib", "--emit=obj"][..], &RUST_ACCESSES].concat();
        let obstacles = [
            tried("rustc-instruments", &|| probe(&toolchain.rustc, &rust, "probe.rs", RUST_PROBE)),
            tried("cc-instruments", &|| {
                probe(&toolchain.cc, &["-c", C_ACCESSES[0]], "probe.c", C_PROBE)
            }),
        ];
        Ok(Self { wrapped: wrapped.map(String::from).collect(), library, obstacles })
    }

    /// Copies the runtime into the `folder` where the program will be.
    pub fn install_in(&self, folder: &Path) -> Result<()> {
        fs::copy(&self.library, folder.join(Runtime::FILE))
            .map(drop)
            .context("copying the scheduler for threads")
    }

    /// What to add to `rustc` or `cc`, when it compiles some of a program's `sources`.
    pub fn compile_flags(&self, is_rust: bool, sources: &[Source]) -> Result<Vec<&'static str>> {
        let obstacle = &self.obstacles[usize::from(!is_rust)];
        ensure!(obstacle.is_empty(), "{obstacle}");
        Ok(if is_rust {
            let passes = if sees_accesses(sources) { &RUST_ACCESSES[..] } else { &RUST_ATOMICS };
            [passes, &["-Cdebuginfo=1", "-Cstrip=none", "-Crelocation-model=static"]].concat()
        } else {
            // Otherwise a function of the program's called `close` would stand in for the runtime's.
            let private = "-fvisibility=hidden";
            [&C_ACCESSES[..], &["-g", "-fno-builtin", "-U_FORTIFY_SOURCE", private]].concat()
        })
    }

    /// What to add at the end of the command that links them, if the runtime is in `folder`.
    pub fn link_flags(&self, is_rust: bool, folder: &Path) -> Vec<OsString> {
        let is_wanted = |name: &&String| !is_rust || !ONLY_FOR_C.contains(&&name[..]);
        let wraps = self.wrapped.iter().filter(is_wanted).map(|name| format!(",--wrap={name}"));
        let linker = format!("-Wl,-rpath,$ORIGIN{}", wraps.collect::<String>());
        let (first, place) = match is_rust {
            true => (format!("-Clink-arg={linker}"), "-Lnative="),
            false => (linker, "-L"),
        };
        // Named in this way, it comes before the C library, whose `malloc` it must replace.
        let mut flags = vec![
            first.into(),
            [place.as_ref(), folder.as_os_str()].into_iter().collect(),
            "-loslab_race".into(),
        ];
        flags.extend((!is_rust).then(|| "-no-pie".into()));
        flags
    }
}

/// Whether the plain reads and writes of `sources` are instrumented.
pub(crate) fn sees_accesses(sources: &[Source]) -> bool {
    sources.iter().any(|source| !source.is_rust() || source.mentions(&["unsafe"]))
}

fn build(toolchain: &Toolchain, folder: &Path) -> Result<()> {
    let scratch = Scratch::with_room(32 << 20)?;
    fs::create_dir_all(scratch.path().join("runtime/src/hooks"))?;
    fs::create_dir_all(scratch.path().join("src"))?;
    for (path, text) in FILES {
        fs::write(scratch.path().join(path), text)?;
    }
    let mut rustc = Command::new(&toolchain.rustc);
    rustc.current_dir(scratch.path()).env("TMPDIR", scratch.path());
    output(rustc.arg("runtime/src/lib.rs").args(RUNTIME_FLAGS))?;
    let unfinished = folder.join("unfinished");
    fs::copy(scratch.path().join(Runtime::FILE), &unfinished)?;
    File::open(&unfinished)?.sync_all()?;
    Ok(fs::rename(unfinished, folder.join(Runtime::FILE))?)
}

/// Makes sure that `flags` do instrument, as no compiler promises that they will.
fn probe(compiler: &Path, flags: &[&str], file: &str, text: &str) -> Result<()> {
    let cannot = || format!("{} cannot instrument a program's threads", compiler.display());
    let scratch = Scratch::new()?;
    fs::write(scratch.path().join(file), text)?;
    let mut command = Command::new(compiler);
    output(command.current_dir(scratch.path()).args(flags).args([file, "-o", "probe.o"]))
        .with_context(cannot)?;
    let bytes = fs::read(scratch.path().join("probe.o")).with_context(cannot)?;
    let elf = object::File::parse(&bytes[..]).with_context(cannot)?;
    for hook in ["__tsan_atomic32_fetch_add", "__tsan_write4"] {
        ensure!(elf.symbol_by_name(hook).is_some(), "{}: it makes no call of {hook}", cannot());
    }
    Ok(())
}

/// What `command` prints, if it succeeds.
fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {name}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", said.lines().take(20).collect::<Vec<_>>().join("\n"));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
