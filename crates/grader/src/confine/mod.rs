//! Shuts a program in before its first instruction. docs/confinement.md says what that promises.

#![allow(unsafe_code)]

mod calls;
mod files;
mod filter;
mod host;
mod opens;
mod user;
mod vet;

use std::collections::HashMap;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use nix::sys::personality::{self, Persona};
use nix::sys::signal::SigSet;
use oslab_sys::Unavailable;
use oslab_sys::trace::{Tracer, require_ptrace};
use rustix::fs::Mode;
use rustix::process::{Resource, Rlimit, getrlimit, ioctl_tiocsctty, setrlimit, setsid, umask};
use rustix::thread::{disable_transparent_huge_pages, set_no_new_privs};
use seccompiler::BpfProgram;

pub(crate) use files::{Reach, program_folders, system_paths};
pub(crate) use host::memory_cap;
pub(crate) use user::{User, in_thread_as};
pub(crate) use vet::Vetter;

use crate::format::Limits;
use files::Landlock;
use opens::{OPENS, OpenGuard};

/// The layers that this host offers.
#[derive(Debug)]
pub(crate) struct Confinement {
    landlock: Option<Landlock>,
    /// The filter that refuses calls, which is the same for every run; `None` without seccomp.
    refusals: Option<Arc<BpfProgram>>,
    /// The filters that hand calls to the tracer, by those calls. Many cases share one.
    tracings: Mutex<HashMap<Vec<&'static str>, Arc<BpfProgram>>>,
    /// Who runs answers, when we are root and can become another user.
    pub(crate) user: Option<User>,
    pub(crate) missing: Vec<Unavailable>,
    /// How many times the stated CPU time a program gets, because this host is slow.
    pub(crate) slowdown: u32,
}

impl Confinement {
    pub(crate) fn probe() -> Result<Self> {
        let landlock = Landlock::probe();
        let version = landlock.map_or(0, |it| it.version);
        let mut confinement = Self {
            landlock,
            refusals: calls::seccomp_works()
                .then(|| calls::refusing(version))
                .transpose()?
                .map(Arc::new),
            tracings: Mutex::default(),
            user: User::spare(),
            missing: Vec::new(),
            slowdown: host::slowdown(),
        };
        if landlock.is_none() {
            confinement.missing.push(Unavailable::new(
                "Landlock is not available, so an answer can read and change the files of its user",
                "use Linux 5.13 or newer with `landlock` among its security modules",
            ));
        } else if let Ok(program) = std::env::current_exe()
            && system_paths().iter().any(|readable| program.starts_with(readable))
        {
            confinement.missing.push(Unavailable::new(
                format!("an answer can read {}, which holds the solutions", program.display()),
                "install oslab in another folder, such as /usr/local/bin",
            ));
        }
        confinement.missing.extend(Unavailable::catch(confinement.require_observation())?.err());
        Ok(confinement)
    }

    /// Whether all that is missing is Landlock, and user ids can keep answers from our files.
    pub(crate) fn has_users_for_landlock(&self) -> bool {
        self.landlock.is_none() && self.missing.len() == 1 && self.user.is_some()
    }

    /// Without these two layers we could neither see what an answer does nor stop it.
    fn require_observation(&self) -> Result<&Arc<BpfProgram>> {
        let Some(refusals) = &self.refusals else {
            let remedy = "use a kernel with CONFIG_SECCOMP_FILTER, and no emulator";
            return Err(Unavailable::new("seccomp is not available", remedy).into());
        };
        require_ptrace().map(|()| refusals)
    }

    /// `stated`, with as much more CPU time as this host is slow. An error if it cannot offer them.
    pub(crate) fn limits_for(&self, stated: &Limits) -> Result<Limits> {
        let limits =
            Limits { cpu_seconds: stated.cpu_seconds * f64::from(self.slowdown), ..*stated };
        host::resource_limits(&limits).map(|_| limits)
    }

    /// Who runs a compiler that is made of `files`. Without Landlock that is a spare user,
    /// unless the compiler is in a home folder that is closed to it.
    pub(crate) fn compiler_user(&self, files: &[PathBuf]) -> Option<User> {
        let user = self.user.filter(|_| self.landlock.is_none())?.compiler();
        user.can_reach(files).then_some(user)
    }

    /// Decides, for one run, the calls that the filter leaves to the tracer.
    pub(crate) fn vetter<'a>(&self, reach: &'a Reach) -> Vetter<'a> {
        Vetter::new(&reach.folder, self.landlock.is_none().then(|| OpenGuard::new(reach)))
    }

    fn tracing(&self, watched: Vec<&'static str>) -> Result<Arc<BpfProgram>> {
        let mut known = self.tracings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(filter) = known.get(&watched) {
            return Ok(filter.clone());
        }
        let filter = Arc::new(calls::tracing(&watched)?);
        Ok(known.entry(watched).or_insert(filter).clone())
    }

    /// Starts `command` inside every layer. The tracer hears of the calls in `watched`.
    pub(crate) fn start(
        &self,
        mut command: Command,
        reach: &Reach,
        limits: &Limits,
        watched: &[&'static str],
    ) -> Result<Tracer> {
        let watched = [watched, if self.landlock.is_none() { &OPENS } else { &[] }].concat();
        let filters = [self.tracing(watched)?, self.require_observation()?.clone()];
        let ruleset = self.landlock.map(|it| it.ruleset(reach)).transpose()?;
        let resources = host::resource_limits(limits)?;
        let ruleset_fd = ruleset.as_ref().map(AsRawFd::as_raw_fd);
        let enter = move || {
            start_afresh()?;
            for (resource, limit) in resources {
                setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) })?;
            }
            set_no_new_privs(true)?;
            ruleset_fd.map_or(Ok(()), files::enforce)
        };
        let filter = move || {
            let install =
                |it| seccompiler::apply_filter(it).map_err(|_| io::Error::last_os_error());
            filters.iter().map(|it| it.as_slice()).try_for_each(install)
        };
        // SAFETY: both closures only make system calls; all that they need was allocated above.
        unsafe { Tracer::spawn_filtered(command.pre_exec(enter), filter, hold_off_forks()) }
    }
}

/// Between fork and exec, a child holds a copy of every thread's descriptors. Meanwhile a
/// pipe that another thread closes stays open, and a file that it wrote cannot be run.
/// Whoever holds this lock knows that no child is in that state.
pub(crate) fn hold_off_forks() -> MutexGuard<'static, ()> {
    static FORKING: Mutex<()> = Mutex::new(());
    FORKING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Undoes what a process inherits, so that a score does not depend on who started the grader.
fn start_afresh() -> io::Result<()> {
    setsid()?;
    // If its input is a terminal, that is one of ours, and becomes the new session's.
    let _ = ioctl_tiocsctty(rustix::stdio::stdin());
    umask(Mode::from_raw_mode(0o022));
    for resource in [Resource::As, Resource::Data] {
        let maximum = getrlimit(resource).maximum;
        setrlimit(resource, Rlimit { current: maximum, maximum })?;
    }
    SigSet::empty().thread_set_mask()?;
    // A huge page would turn 512 faults into one, on some hosts and on some days.
    let _ = disable_transparent_huge_pages(true);
    // Some containers refuse this. Only a program with a stray pointer can tell.
    let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
    for signal in 1..=64 {
        // SAFETY: the default action runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    Ok(())
}
