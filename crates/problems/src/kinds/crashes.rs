//! What survives a crash, according to the power-cut explorer's model.

use itertools::Itertools;
use oslab_crash::{Accident, Operation, Recording};

use crate::answer::Answer;
use crate::draw::Random;
use crate::problem::Problem;
use crate::question::{Part, Question};

pub(super) const CRASH_SURVIVORS: Problem = Problem {
    name: "crash-survivors",
    topic: "writeback",
    summary: "what a crash or a power cut can leave of three saves",
    pose: |draw| {
        let operations = interleaved_saves(draw);
        let accidents =
            [Accident::ProgramCrash, Accident::PowerCut, Accident::PowerCut, Accident::PowerCut];
        let asked = accidents.map(|accident| {
            (draw.number(4..=operations.len() as u64) as usize, accident, draw.one_of(&FILES).0)
        });
        crash_survivors(&operations, &asked)
    },
};

/// Each file, and the name of its temporary copy.
const FILES: [(&str, &str); 3] = [("a", "a.tmp"), ("b", "b.tmp"), ("c", "c.tmp")];
const OLD: &[u8] = b"old";
const NEW: &[u8] = b"new version";

/// Each file is saved in one of several ways, some safe and some not.
fn interleaved_saves(draw: &mut Random) -> Vec<Operation<'static>> {
    use Operation::*;
    let mut saves = FILES.map(|(file, copy)| {
        let (create, write, rename) = (Truncate(copy), Append(copy, NEW), Rename(copy, file));
        let way = draw.one_of(&[
            vec![Truncate(file), Append(file, NEW)],
            vec![Truncate(file), Append(file, NEW), Sync(file)],
            vec![create, write, rename],
            vec![create, write, rename, SyncFolder],
            vec![create, write, Sync(copy), rename],
            vec![create, write, Sync(copy), rename, SyncFolder],
        ]);
        way.into_iter()
    });
    let mut operations = Vec::new();
    while saves.iter().any(|save| save.len() > 0) {
        operations.extend(saves[draw.number(0..=2) as usize].next());
    }
    operations
}

fn call(operation: &Operation) -> String {
    match operation {
        Operation::Truncate(file) => format!("open {file} with O_CREAT and O_TRUNC"),
        Operation::Append(file, _) => format!("write the new version to {file}"),
        Operation::Sync(file) => format!("fsync {file}"),
        Operation::Rename(from, to) => format!("rename {from} to {to}"),
        _ => "fsync the folder".into(),
    }
}

fn crash_survivors(operations: &[Operation], asked: &[(usize, Accident, &str)]) -> Question {
    let moments = Recording::on_paper(&FILES.map(|(file, _)| (file, OLD)), operations)
        .moments()
        .collect_vec();
    let part = |&(step, accident, file): &(usize, Accident, &str)| {
        let states =
            moments[step].states_of(file, accident).expect("one small file has few states");
        let outcomes = states.iter().map(|state| match state.file(file) {
            Some(OLD) => "old",
            Some(NEW) => "new",
            _ => "damaged",
        });
        let own_steps =
            operations[..step].iter().map(call).zip(1..).filter(|(call, _)| {
                call.ends_with("folder") || call.split([' ', '.']).contains(&file)
            });
        let (what, method) = match accident {
            Accident::ProgramCrash => (
                "the program crashes",
                "The kernel lives on, so every call made so far takes effect.",
            ),
            Accident::PowerCut => (
                "the power fails",
                "Ask which inode the name may lead to, then what each of those may hold.",
            ),
        };
        Part::new(
            format!("Just after step {step}, {what}. What can {file} be?"),
            Answer::Choice(outcomes.sorted().dedup().collect(), &["old", "new", "damaged"]),
            method,
            format!(
                "The steps that matter: [{}]",
                own_steps.map(|(call, step)| format!("{step} {call}")).join("; ")
            ),
        )
    };
    Question {
        statement: format!(
            "The old versions of the files a, b and c are on the disk. A program saves all three:\n{}\n\
             After a power cut, each change to a file may or may not have reached the disk, unless \
             an fsync of that file followed it. So may each rename, unless an fsync of the folder \
             followed it. A rename is never half done. Give every possibility among old, new and \
             damaged (empty, partly written or zeros).",
            operations
                .iter()
                .zip(1..)
                .map(|(operation, step)| format!("  {step}. {}", call(operation)))
                .join("\n")
        ),
        parts: asked.iter().map(part).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_four_steps_are_safe_and_durable() {
        use Operation::*;
        let cut = |operations: &[Operation]| {
            super::super::answers(&crash_survivors(
                operations,
                &[(operations.len(), Accident::PowerCut, "a")],
            ))
            .remove(0)
        };
        let (create, write, rename) = (Truncate("t"), Append("t", NEW), Rename("t", "a"));
        assert_eq!(cut(&[Truncate("a"), Append("a", NEW)]), "damaged, new, old");
        assert_eq!(cut(&[create, write, rename, SyncFolder]), "damaged, new");
        assert_eq!(cut(&[create, write, Sync("t"), rename]), "new, old");
        assert_eq!(cut(&[create, write, Sync("t"), rename, SyncFolder]), "new");
    }
}
