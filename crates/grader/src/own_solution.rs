//! Before an answer loses points, the lab's own solution is tried on the same case.
//!
//! If it cannot earn them either, the fault may be this host's, and nobody gets a mark.
//! An answer that passes every case never waits for any of this.

use std::collections::HashSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow, bail};
use oslab_sys::Unavailable;

use crate::answer::Answer;
use crate::build::Program;
use crate::confine::memory_cap;
use crate::format::Case;
use crate::history::try_whole_case;
use crate::lab::Lab;
use crate::language::Language;
use crate::pipeline::Pipeline;
use crate::programs;

/// What is known, on this host, of one lab's solution.
#[derive(Debug, Default)]
pub(crate) struct OwnSolution {
    /// `None` in a student's copy of the lab, which has no solution.
    program: OnceLock<Result<Option<Program>, String>>,
    /// Whether the lab's own programs can be built in Rust, and in C.
    languages: [OnceLock<Result<(), String>>; 2],
    /// The cases that it has passed. A failure is not kept, because the host may recover.
    passed: Mutex<HashSet<String>>,
}

impl OwnSolution {
    /// An error if an answer in `language` may have failed to compile through no fault of its own.
    pub(crate) fn require_compilable(
        &self,
        pipeline: &Pipeline,
        lab: &Lab,
        language: Language,
    ) -> Result<()> {
        let built = self.require_built(pipeline, lab)?;
        // Each language may have a driver of its own, and its starter shows whether that compiles.
        let is_tried =
            built.is_some() && Answer::solution_of(lab).is_some_and(|it| it.language == language);
        let starter = programs::starters(lab).into_iter().find(|it| it.1.language == language);
        let Some((path, starter)) = starter.filter(|_| !is_tried && !lab.driver().is_empty())
        else {
            return Ok(());
        };
        let build = || match pipeline.build(lab, &starter) {
            Ok(compiled) => compiled.map(drop),
            Err(error) => Err(format!("{error:#}")),
        };
        let built = self.languages[usize::from(language == Language::C)].get_or_init(build);
        built.clone().map_err(|said| {
            anyhow!("there is no mark, because the lab's own {path} does not compile here:\n{said}")
        })
    }

    /// An error if it cannot be built here.
    fn require_built(&self, pipeline: &Pipeline, lab: &Lab) -> Result<Option<&Program>> {
        let build = || match Answer::solution_of(lab).map(|it| pipeline.build(lab, &it)) {
            None => Ok(None),
            Some(Ok(Ok(program))) => Ok(Some(program)),
            // What the compiler said would quote the solution.
            Some(Ok(Err(_))) => Err("does not compile here".to_owned()),
            Some(Err(error)) => Err(format!("cannot be built here ({error:#})")),
        };
        self.program.get_or_init(build).as_ref().map(Option::as_ref).map_err(|it| no_mark(it))
    }

    /// An error if it cannot earn all of `case` here.
    pub(crate) fn require_pass(&self, pipeline: &Pipeline, lab: &Lab, case: &Case) -> Result<()> {
        let passed = || self.passed.lock().unwrap_or_else(PoisonError::into_inner);
        if passed().contains(&case.name) {
            return Ok(());
        }
        let Some(program) = self.require_built(pipeline, lab)? else { return Ok(()) };
        let cause = match try_whole_case(pipeline, lab, program, case, &mut |_| Ok(())) {
            Ok(outcome) => outcome.finding.map(|it| it.kind.lines().take(1).collect()),
            Err(error) if error.is::<Unavailable>() => return Err(error),
            Err(error) => Some(error.root_cause().to_string()),
        };
        if let Some(cause) = cause {
            bail!(no_mark(&format!("fails this case here ({cause})")));
        }
        passed().insert(case.name.clone());
        Ok(())
    }
}

fn no_mark(trouble: &str) -> anyhow::Error {
    let advice = memory_cap().map_or("`lab check` tells more".into(), |cap| cap.to_string());
    anyhow!("there is no mark, because the lab's own solution {trouble}; {advice}")
}
