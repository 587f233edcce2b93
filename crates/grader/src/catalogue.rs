//! All the labs that there are: those built in, and those in instructors' folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::format::Files;
use crate::lab::Lab;

/// The order of the lectures. An instructor's own topics come after these.
const TOPICS: [&str; 10] = [
    "boundary",
    "launch",
    "scheduler",
    "memory",
    "vfs",
    "pagecache",
    "writeback",
    "threads",
    "ipc",
    "hardware",
];

/// Labs in the order of the course: by topic, and then from easy to hard. Projects come last.
#[derive(Clone, Debug)]
pub struct Catalogue {
    labs: Vec<Lab>,
    stages: Vec<Lab>,
}

impl Catalogue {
    /// The built-in labs, then those in `OSLAB_LABS` (a list like `PATH`), then those in `folders`.
    ///
    /// Each folder is a lab, or holds labs. A lab replaces an earlier one of the
    /// same name, so an instructor can give a built-in lab hidden cases of their own.
    pub fn load(folders: &[PathBuf]) -> Result<Self> {
        Self::load_for(&[], folders)
    }

    /// The same, but quicker: if `names` are all built-in labs, the other ones are left out.
    #[doc(hidden)]
    pub fn load_for(names: &[String], folders: &[PathBuf]) -> Result<Self> {
        let is_built_in = |name: &String| {
            let manifest = format!("{name}/lab.toml");
            oslab_labs::FILES.iter().any(|file| file.0 == manifest)
        };
        let needs_all = names.is_empty() || !names.iter().all(is_built_in);
        let mut built_in: BTreeMap<&str, Files> = BTreeMap::new();
        for &(path, bytes) in oslab_labs::FILES {
            if let Some((lab, file)) = path.split_once('/')
                && (needs_all || names.iter().any(|it| it == lab))
            {
                built_in.entry(lab).or_default().insert(file.to_owned(), bytes.into());
            }
        }
        let built_in = built_in.into_iter().map(|(name, files)| Lab::new(name, None, files));
        let mut labs = built_in.collect::<Result<Vec<_>>>()?;

        let listed = env::var_os("OSLAB_LABS").unwrap_or_default();
        let listed = env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty());
        for folder in listed.chain(folders.iter().cloned()) {
            for lab in Self::labs_in(&folder)? {
                labs.retain(|earlier| earlier.name() != lab.name());
                labs.push(lab);
            }
        }
        labs.sort_by_cached_key(|lab| {
            let lecture = TOPICS.iter().position(|&topic| topic == lab.topic());
            let topic = (lecture.unwrap_or(TOPICS.len()), lab.topic().to_owned());
            (lab.is_project(), topic, lab.manifest.difficulty, lab.name().to_owned())
        });
        Ok(Self { stages: labs.iter().flat_map(Lab::stages).collect(), labs })
    }

    /// The lab that `folder` is, or the labs that it holds.
    pub fn labs_in(folder: &Path) -> Result<Vec<Lab>> {
        let is_lab = |folder: &Path| folder.join("lab.toml").exists();
        if is_lab(folder) {
            return Ok(vec![Lab::read(folder)?]);
        }
        let name = folder.display();
        let entries =
            fs::read_dir(folder).with_context(|| format!("cannot read labs in {name}"))?;
        let mut folders = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        folders.retain(|folder| is_lab(folder));
        folders.sort();
        ensure!(!folders.is_empty(), "there is no lab.toml in {name} or in a folder just below it");
        folders.iter().map(|folder| Lab::read(folder)).collect()
    }

    /// Every lab.
    pub fn labs(&self) -> &[Lab] {
        &self.labs
    }

    /// Each stage of each lab that has stages, as a lab of its own.
    pub fn stages(&self) -> &[Lab] {
        &self.stages
    }

    /// The lab or the stage called `name`, if there is one.
    pub fn get(&self, name: &str) -> Option<&Lab> {
        self.labs.iter().chain(&self.stages).find(|lab| lab.name() == name)
    }

    /// The lab called `name`, or an error that suggests the nearest name.
    pub fn find(&self, name: &str) -> Result<&Lab> {
        if let Some(lab) = self.get(name) {
            return Ok(lab);
        }
        if let Some(whole) = name.split_once(':').and_then(|(whole, _)| self.get(whole)) {
            let stages = whole.stages().iter().map(Lab::name).join(", ");
            ensure!(!stages.is_empty(), "{} has no stages", whole.name());
            bail!("there is no stage called {name:?}; the stages are {stages}");
        }
        match oslab_table::nearest(name, self.labs.iter().map(Lab::name)) {
            Some(near) => bail!("there is no lab called {name:?}; did you mean {near}?"),
            None => bail!("there is no lab called {name:?}; the command `list` shows them all"),
        }
    }
}
