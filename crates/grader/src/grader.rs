//! From an answer to its score.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;

use anyhow::Result;
use itertools::Itertools;
use oslab_report::{Check, Status};
use oslab_sys::Unavailable;

use crate::answer::Answer;
use crate::build::{Compilers, Program};
use crate::confine::memory_cap;
use crate::format::{Case, Mistake};
use crate::hidden;
use crate::history::try_whole_case;
use crate::lab::Lab;
use crate::language::Language;
use crate::own_solution::OwnSolution;
use crate::pipeline::Pipeline;
use crate::score::{self, Verdict};

/// A lab's hidden cases, or the status and the reason for having none.
type Hidden = Result<Arc<[Case]>, (Status, String)>;

/// What is worked out once for each lab.
#[derive(Debug, Default)]
struct Prepared {
    hidden: OnceLock<Hidden>,
    solution: OwnSolution,
}

/// Hears of each case as it ends, and may end the grading.
type Progress<'a> = &'a (dyn Fn(oslab_report::Case) -> ControlFlow<()> + Sync);

/// Grades answers. One grader serves any number of threads, and prepares each lab once.
#[derive(Debug)]
pub struct Grader {
    pub(crate) pipeline: Pipeline,
    /// By the digest of the lab.
    labs: Mutex<HashMap<String, Arc<Prepared>>>,
    /// How many answers are being graded right now.
    at_work: AtomicUsize,
}

impl Grader {
    /// Finds out which layers of confinement this host has.
    pub fn new() -> Result<Self> {
        Ok(Self {
            pipeline: Pipeline::new()?,
            labs: Mutex::default(),
            at_work: AtomicUsize::new(0),
        })
    }

    /// The layers that it lacks. While there is one, grade only answers that you trust.
    pub fn missing_layers(&self) -> &[Unavailable] {
        &self.pipeline.confinement.missing
    }

    /// Whether it lacks only Landlock, and runs each answer as a user who owns nothing.
    #[doc(hidden)]
    pub fn has_users_for_landlock(&self) -> bool {
        self.pipeline.confinement.has_users_for_landlock()
    }

    /// What this host does to `labs` that is worth knowing, found without running any of them.
    pub fn remarks_on_the_host(&self, labs: &[Lab]) -> Vec<String> {
        let confinement = &self.pipeline.confinement;
        let slow = Some(confinement.slowdown).filter(|&times| times > 1);
        let slow = slow.map(|times| {
            format!("this host is slow, so each limit on CPU time is {times} times as long")
        });
        let too_tight = labs.iter().filter_map(|lab| {
            let cause = lab
                .public_cases()
                .ok()?
                .iter()
                .find_map(|it| confinement.limits_for(&it.limits).err())?;
            Some(format!("{}: {cause}", lab.name()))
        });
        slow.into_iter().chain(memory_cap().map(|cap| cap.to_string())).chain(too_tight).collect()
    }

    /// Starts to look for the compiler in the background, so that the first verdict comes sooner.
    #[doc(hidden)]
    pub fn warm_up() {
        let _ = thread::Builder::new().spawn(|| Compilers::default().files(Language::Rust));
    }

    /// What `rustc -vV` prints.
    pub fn compiler_version(&self) -> Result<String> {
        self.pipeline.compilers.version()
    }

    /// Downloads and builds the crates that answers may use, so that grading needs no network.
    pub fn prepare(&self) -> Result<()> {
        self.pipeline.compilers.prepare()
    }

    /// Compiles `answer` and runs every case of `lab`.
    ///
    /// The status `skip` or `error` means that it could not be judged: its score is no mark.
    pub fn grade(&self, lab: &Lab, answer: &Answer) -> Check {
        self.grade_with_progress(lab, answer, &|_| ControlFlow::Continue(()))
    }

    /// The same, but `progress` hears of each case as soon as it is judged, from any thread.
    /// If it breaks, no more cases are started, and the status is `error`.
    pub fn grade_with_progress(
        &self,
        lab: &Lab,
        answer: &Answer,
        progress: &(dyn Fn(oslab_report::Case) -> ControlFlow<()> + Sync),
    ) -> Check {
        self.grade_for(lab, answer, Some(&self.prepared(lab).solution), progress)
    }

    /// For the lab's author: feedback on a hidden case is as full as on a public one, and a
    /// failure stands even if the solution fails too.
    pub(crate) fn grade_for_the_author(&self, lab: &Lab, answer: &Answer) -> Check {
        self.grade_for(lab, answer, None, &|_| ControlFlow::Continue(()))
    }

    /// With a `solution` to compare with, it grades for a student.
    fn grade_for(
        &self,
        lab: &Lab,
        answer: &Answer,
        solution: Option<&OwnSolution>,
        progress: Progress<'_>,
    ) -> Check {
        self.at_work.fetch_add(1, Relaxed);
        let built = thread::scope(|scope| {
            // The compiler leaves a core free, on which the cases can be read meanwhile.
            if self.prepared(lab).hidden.get().is_none() {
                let _ = thread::Builder::new().spawn_scoped(scope, || self.hidden_cases(lab));
            }
            self.pipeline.build(lab, answer)
        });
        let graded = self.hidden_cases(lab).and_then(|hidden| {
            let (mut check, said) = match built.map_err(not_judged)? {
                Ok(program) => {
                    (self.score(lab, &program, &hidden, solution, progress), program.warnings)
                }
                Err(message) => {
                    // A limit, the linker or the lab's own driver may be what failed.
                    if let Some(solution) = solution {
                        solution
                            .require_compilable(&self.pipeline, lab, answer.language)
                            .map_err(not_judged)?;
                    }
                    (lab.blank_check().ending_in(Status::Fail, "it does not compile"), message)
                }
            };
            if check.status == Status::Fail {
                check.output = said;
            }
            Ok(check)
        });
        self.at_work.fetch_sub(1, Relaxed);
        graded.unwrap_or_else(|(status, reason)| lab.blank_check().ending_in(status, reason))
    }

    fn prepared(&self, lab: &Lab) -> Arc<Prepared> {
        let digest = lab.digest();
        self.labs.lock().unwrap_or_else(PoisonError::into_inner).entry(digest).or_default().clone()
    }

    pub(crate) fn hidden_cases(&self, lab: &Lab) -> Hidden {
        let discreet = |error: anyhow::Error| match error.downcast_ref() {
            Some(Mistake { place, .. }) => {
                (Status::Error, format!("{place}: the lab has a mistake, which `lab check` names"))
            }
            None => not_judged(error),
        };
        let make = || hidden::cases(&self.pipeline, lab).map(Arc::from).map_err(discreet);
        self.prepared(lab).hidden.get_or_init(make).clone()
    }

    pub(crate) fn score(
        &self,
        lab: &Lab,
        program: &Program,
        hidden: &[Case],
        solution: Option<&OwnSolution>,
        progress: Progress<'_>,
    ) -> Check {
        let (cases, is_abandoned) = (score::weighted_cases(lab, hidden), AtomicBool::new(false));
        let verdicts = self.map(&cases, |it| {
            if is_abandoned.load(Relaxed) {
                let feedback = Some("the grading was ended early".into());
                return Verdict { status: Status::Error, share: 0.0, feedback };
            }
            let mut verdict =
                self.verdict(lab, program, it.case, it.is_hidden && solution.is_some());
            if let Some(solution) = solution.filter(|_| verdict.status == Status::Fail)
                && let Err(error) = solution.require_pass(&self.pipeline, lab, it.case)
            {
                let (status, cause) = not_judged(error);
                let feedback = verdict.feedback.map(|own| format!("{cause}\nYour answer: {own}"));
                verdict = Verdict { status, share: 0.0, feedback };
            }
            is_abandoned.fetch_or(progress(it.result(&verdict)).is_break(), Relaxed);
            verdict
        });
        score::add_up(lab, &cases, verdicts)
    }

    /// Does `work` on each item, and on two at a time while one answer has the machine to
    /// itself. No more than two, so that even runaways stay within the memory that we promise.
    fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let take_turns = || {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            turns.map_while(|index| Some((index, work(items.get(index)?)))).collect_vec()
        };
        let has_a_spare_cpu = self.at_work.load(Relaxed) == 1
            && thread::available_parallelism().is_ok_and(|cpus| cpus.get() > 1);
        let results = thread::scope(|scope| {
            let second =
                has_a_spare_cpu.then(|| thread::Builder::new().spawn_scoped(scope, take_turns));
            let mut results = take_turns();
            if let Some(Ok(second)) = second {
                results.extend(second.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            }
            results
        });
        results.into_iter().sorted_by_key(|&(index, _)| index).map(|(_, result)| result).collect()
    }

    fn verdict(&self, lab: &Lab, program: &Program, case: &Case, secret: bool) -> Verdict {
        let outcome = try_whole_case(&self.pipeline, lab, program, case, &mut |_| Ok(()));
        let share = outcome.as_ref().map_or(0.0, |outcome| outcome.share);
        let (status, feedback) = match outcome.map(|outcome| outcome.finding) {
            Ok(None) => (Status::Pass, None),
            Ok(Some(finding)) => {
                let about = case
                    .about
                    .as_ref()
                    .map(|about| format!("\nThe case: {about}"))
                    .unwrap_or_default();
                let told = if secret { finding.kind } else { finding.to_string() };
                (Status::Fail, Some(told + &about))
            }
            Err(error) if secret && !error.is::<Unavailable>() => {
                // The rest of the chain may name a hidden file, or quote a call of the answer's.
                (Status::Error, Some(format!("{}; `lab replay` tells more", error.root_cause())))
            }
            Err(error) => {
                let (status, reason) = not_judged(error);
                (status, Some(reason))
            }
        };
        Verdict { status, share, feedback }
    }
}

fn not_judged(error: anyhow::Error) -> (Status, String) {
    (if error.is::<Unavailable>() { Status::Skip } else { Status::Error }, format!("{error:#}"))
}
