//! A student's answer: one source file, or for a project a folder of them.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::lab::{Lab, PLAIN_C_STARTER};
use crate::language::Language;
use crate::text;
use crate::tree::{self, Tree};

/// A lab is an hour's work, so this is hundreds of times what one needs.
const MAX_BYTES: u64 = 1 << 20;

/// The source of a whole program, or of a library for the lab's driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub(crate) language: Language,
    pub(crate) source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    File(String),
    Folder(Tree),
}

impl Answer {
    /// An answer from the bytes of its file. Line ends and a byte-order mark change nothing.
    pub fn new(language: Language, bytes: &[u8]) -> Self {
        Self { language, source: Source::File(text::decode(bytes)) }
    }

    /// The answer in the file or the folder at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        if path.is_dir() {
            return Self::of_tree(tree::read(path)?)
                .with_context(|| format!("there is no .rs or .c file in {name}"));
        }
        let language =
            Language::of(path).with_context(|| format!("{name} ends in neither .rs nor .c"))?;
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "{name} is over 1 MiB, too large for an answer");
        Ok(Self::new(language, &bytes))
    }

    /// The answer to `lab` in `folder`: `NAME.rs` or `NAME.c`, or for a project the folder
    /// `NAME`, in any letter case.
    ///
    /// Of several, an untouched starter is ignored. Any other choice is an error.
    pub fn find(folder: &Path, lab: &Lab) -> Result<Option<Self>> {
        let mut found = Self::all_in(folder, lab)?;
        found.truncate(2);
        if let [(_, first), (other, second)] = &found[..]
            && !other.is_starter_of(lab)
        {
            let (first, second) = (first.display().to_string(), second.display().to_string());
            ensure!(first != second, "{first} has work in both Rust and C; keep one of them");
            bail!("both {first} and {second} answer {}; keep one of them", lab.answer_name());
        }
        Ok(found.into_iter().next().map(|(answer, _)| answer))
    }

    /// Each answer to `lab` in `folder`, and its path. Untouched starters come last.
    pub(crate) fn all_in(folder: &Path, lab: &Lab) -> Result<Vec<(Self, PathBuf)>> {
        let mut found = Vec::new();
        for path in paths_for(folder, lab)? {
            // A link could lead to the solution, and we would read it with our own rights.
            let kind = path.symlink_metadata()?.file_type();
            if kind.is_dir() && lab.is_project() {
                let tree = tree::read(&path)?;
                let answers = [Language::Rust, Language::C].map(|it| Self::part_of(&tree, it));
                found.extend(answers.into_iter().flatten().map(|answer| (answer, path.clone())));
            } else {
                let wanted = if lab.is_project() { "a plain folder" } else { "a plain file" };
                let name = path.display();
                ensure!(kind.is_file(), "{name} is a link or a folder; an answer is {wanted}");
                found.push((Self::read(&path)?, path));
            }
        }
        found.sort_by_cached_key(|(answer, _)| answer.is_starter_of(lab));
        Ok(found)
    }

    /// The program that `tree` holds: in Rust if it has any, and otherwise in C.
    pub(crate) fn of_tree(tree: Tree) -> Option<Self> {
        Self::part_of(&tree, Language::Rust).or_else(|| Self::part_of(&tree, Language::C))
    }

    /// The files of `tree` that are in `language`, if they make a program.
    pub(crate) fn part_of(tree: &Tree, language: Language) -> Option<Self> {
        let mut own = tree.clone();
        // Rust takes assembly in with `global_asm!(include_str!(..))`.
        let is_included = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let mut sources = tree.iter().filter(|it| tree::language_of(it.0) == language);
            path.ends_with(".S") && sources.any(|(_, text)| text.contains(name))
        };
        own.retain(|path, _| tree::language_of(path) == language || is_included(path));
        tree::is_written_in(&own, language)
            .then_some(Self { language, source: Source::Folder(own) })
    }

    /// What it is written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// The path and the text of each file. The path of a one-file answer is empty.
    pub fn files(&self) -> Vec<(&str, &str)> {
        match &self.source {
            Source::File(text) => vec![("", text)],
            Source::Folder(tree) => {
                tree.iter().map(|(path, text)| (&path[..], &text[..])).collect()
            }
        }
    }

    /// Changes whenever anything changes that could change the score.
    pub fn digest(&self) -> String {
        let parts = match &self.source {
            Source::File(text) => vec![&text[..]],
            Source::Folder(_) => self.files().into_iter().flat_map(<[&str; 2]>::from).collect(),
        };
        text::digest([self.language.extension()].into_iter().chain(parts).map(str::as_bytes))
    }

    /// Whether it is what `lab start` wrote, with nothing changed.
    pub fn is_starter_of(&self, lab: &Lab) -> bool {
        match &self.source {
            // The lab may have gained its own starter.c since the student began.
            Source::File(text) => [lab.starter_in(self.language), PLAIN_C_STARTER]
                .into_iter()
                .any(|starter| *text == text::decode(starter)),
            Source::Folder(tree) => {
                let starter = lab.starter_tree(self.language);
                tree.iter().all(|(path, text)| starter.get(path) == Some(text))
            }
        }
    }
}

/// The files and folders in `folder` that are named like an answer to `lab`.
pub(crate) fn paths_for(folder: &Path, lab: &Lab) -> Result<Vec<PathBuf>> {
    let mut paths = paths_in(folder)?;
    paths.retain(|path| is_named_for(path, lab));
    Ok(paths)
}

pub(crate) fn is_named_for(path: &Path, lab: &Lab) -> bool {
    // Rust programmers turn a hyphen into an underscore without thinking.
    let plain = |name: &str| name.to_ascii_lowercase().replace('_', "-");
    let name = match Language::of(path) {
        Some(_) => path.file_stem(),
        None => path.file_name().filter(|_| lab.is_project() && path.is_dir()),
    };
    name.is_some_and(|name| plain(&name.to_string_lossy()) == plain(lab.answer_name()))
}

/// All that `folder` holds, if it exists.
pub(crate) fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
