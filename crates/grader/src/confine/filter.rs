//! Turns rules about system calls into a seccomp filter that is quick to install.
//!
//! seccompiler compares a call's number with each listed one in turn. As the kernel installs a
//! filter it tries it on every number, and with such a chain that was the largest cost of a case.
//! So a binary search comes first, and seccompiler gets only the calls whose arguments matter.

use std::collections::BTreeMap;
use std::mem::offset_of;

use anyhow::Result;
use itertools::Itertools;
use libc::{BPF_ABS, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, seccomp_data};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, SeccompRule, sock_filter};

/// By a call's number. With no rule, the call always matches.
pub(super) type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// AUDIT_ARCH_AARCH64 or AUDIT_ARCH_X86_64. Another processor's calls have other numbers.
const PROCESSOR: u32 = if cfg!(target_arch = "aarch64") { 0xc000_00b7 } else { 0xc000_003e };

/// Stands for a jump to seccompiler's part, until it is known how far that is.
const ONWARD: sock_filter = step(BPF_JMP | BPF_JA, 0, 0);

pub(super) fn compile(
    mut rules: Rules,
    otherwise: SeccompAction,
    on_match: SeccompAction,
) -> Result<BpfProgram> {
    let past_the_last = rules.keys().last().map_or(0, |last| last + 1);
    let outcome = |call| match rules.get(&call) {
        None => step(BPF_RET, otherwise.clone().into(), 0),
        Some(conditions) if conditions.is_empty() => step(BPF_RET, on_match.clone().into(), 0),
        Some(_) => ONWARD,
    };
    let calls = (0..=past_the_last).map(|call| (call as u32, outcome(call)));
    let runs = calls.dedup_by(|one, next| one.1 == next.1).collect_vec();

    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        step(BPF_JMP | BPF_JEQ, PROCESSOR, 1),
        ONWARD,
        load(offset_of!(seccomp_data, nr)),
    ];
    program.extend(search(&runs)?);
    for (distance, jump) in (0..).zip(program.iter_mut().rev()).filter(|it| *it.1 == ONWARD) {
        jump.k = distance;
    }

    rules.retain(|_, conditions| !conditions.is_empty());
    let rest = SeccompFilter::new(rules, otherwise, on_match, std::env::consts::ARCH.try_into()?)?;
    program.extend(BpfProgram::try_from(rest)?);
    Ok(program)
}

/// Each of `runs` is the first of some numbers in a row, and the instruction for all of them.
fn search(runs: &[(u32, sock_filter)]) -> Result<BpfProgram> {
    if let [(_, only)] = runs {
        return Ok(vec![only.clone()]);
    }
    let (low, high) = runs.split_at(runs.len() / 2);
    let below = search(low)?;
    let choice = step(BPF_JMP | BPF_JGE, high[0].0, below.len().try_into()?);
    Ok([vec![choice], below, search(high)?].concat())
}

/// One instruction. If it is a test and that holds, the next `skipped` are left out.
const fn step(code: u32, k: u32, skipped: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: skipped, jf: 0, k }
}

#[cfg(test)]
mod tests {
    use seccompiler::{SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};

    use super::*;

    /// What `program` returns for the first words of a `seccomp_data`.
    fn verdict(program: &[sock_filter], data: [u32; 5]) -> u32 {
        let (mut next, mut value) = (0, 0);
        loop {
            let step = &program[next];
            let skip = |test: bool| usize::from(if test { step.jt } else { step.jf });
            next += 1 + match step.code {
                0x06 => return step.k,
                0x20 => {
                    value = data[step.k as usize / 4];
                    0
                }
                0x05 => step.k as usize,
                0x15 => skip(value == step.k),
                0x35 => skip(value >= step.k),
                code => panic!("{code:#x}"),
            };
        }
    }

    #[test]
    fn it_decides_as_seccompiler_alone_would() {
        let first_is_one = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, 1);
        let rule = SeccompRule::new(vec![first_is_one.unwrap()]).unwrap();
        let rules: Rules = (0..300)
            .filter(|call| call % 7 < 4 && *call != 2)
            .map(|call| (call, Vec::from_iter((call % 31 == 0).then(|| rule.clone()))))
            .collect();
        let (no, yes) = (SeccompAction::Trace(1), SeccompAction::Allow);
        let processor = std::env::consts::ARCH.try_into().unwrap();
        let plain = SeccompFilter::new(rules.clone(), no.clone(), yes.clone(), processor).unwrap();
        let (plain, ours) =
            (BpfProgram::try_from(plain).unwrap(), compile(rules, no, yes).unwrap());
        let (i386, x32) = (0x4000_0003, 0x4000_0000);
        let calls = (0..320).chain(x32..x32 + 320).chain([u32::MAX]);
        for (call, processor, first) in itertools::iproduct!(calls, [PROCESSOR, i386], [0, 1]) {
            let data = [call, processor, 0, 0, first];
            assert_eq!(verdict(&ours, data), verdict(&plain, data), "{data:?}");
        }
        assert_eq!(verdict(&ours, [1, PROCESSOR, 0, 0, 0]), u32::from(SeccompAction::Allow));
    }
}
