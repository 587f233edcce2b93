//! The examples of the checkout that this program was built in, as they are on the disk.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use oslab_experiment::Experiment;
use serde_json::Value;

/// Compiles the examples with these names.
pub type Builder = fn(&[&str]) -> Result<HashMap<String, Build>>;

/// The program of one example, or what the compiler said instead.
pub type Build = Result<PathBuf, String>;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Cargo's `command`, on the checkout. It shows its progress only to a person.
pub(crate) fn cargo(command: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or(env!("CARGO").into()));
    cargo.arg(command).arg("--manifest-path").arg(checkout().join("Cargo.toml"));
    cargo.arg("--config").arg(checkout().join(".cargo/config.toml"));
    cargo.args((!io::stderr().is_terminal()).then_some("--quiet"));
    cargo
}

/// The text of an example: from inside this program, or else from the disk.
pub(crate) fn source_of(example: &Experiment) -> Result<String> {
    if let Some(program) = example.built_in() {
        return Ok(program.source.into());
    }
    let path = checkout().join(format!("crates/{}/examples/{}.rs", example.topic, example.name));
    std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

/// Builds as `cargo run --example` does, and goes on past an example that does not compile.
pub fn build_examples(names: &[&str]) -> Result<HashMap<String, Build>> {
    let mut cargo = cargo("build");
    cargo.current_dir(checkout()).args(["--keep-going", "--message-format=json"]);
    // Cargo builds nothing at all if it is asked for one example that it cannot find.
    let topics: Vec<_> = checkout().join("crates").read_dir()?.collect::<Result<_, _>>()?;
    let exists = |name: &&&str| {
        topics.iter().any(|topic| topic.path().join(format!("examples/{name}.rs")).exists())
    };
    cargo.args(names.iter().filter(exists).flat_map(|name| ["--example", name]));
    let mut cargo = cargo.stdout(Stdio::piped()).spawn().context("starting cargo")?;

    let mut builds: HashMap<String, Build> = HashMap::new();
    for line in BufReader::new(cargo.stdout.take().context("cargo has no output")?).lines() {
        let message: Value = serde_json::from_str(&line?).unwrap_or_default();
        let target = &message["target"];
        let Some(name) = target["name"].as_str().filter(|_| target["kind"][0] == "example") else {
            continue;
        };
        if let Some(program) = message["executable"].as_str() {
            builds.insert(name.into(), Ok(program.into()));
        } else if message["message"]["level"] == "error"
            && let Err(errors) = builds.entry(name.into()).or_insert(Err(String::new()))
        {
            errors.push_str(message["message"]["rendered"].as_str().unwrap_or_default());
        }
    }
    let status = cargo.wait()?;
    let is_explained = builds.values().any(Result::is_err);
    ensure!(status.success() || is_explained, "cargo could not build the examples ({status})");
    Ok(builds)
}
