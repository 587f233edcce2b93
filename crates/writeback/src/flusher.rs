//! A model of the flusher and its four settings, for one file on one drive.
//!
//! Time moves in ticks of a hundredth of a second, the unit of the settings.
//! A writer runs freely until the dirty bytes are halfway between the two limits.
//! From there it is held near the drive's speed, by the curve of `pos_ratio_polynom`
//! in Linux's mm/page-writeback.c. The real kernel must also estimate that speed, and
//! it shares the limits among several drives.

/// Ticks in a second.
pub const HZ: u64 = 100;

/// The files of /proc/sys/vm whose names start with `dirty_`.
#[derive(Clone, Copy, Debug)]
pub struct Flusher {
    /// How often it wakes. With 0 it never does.
    pub writeback_centisecs: u64,
    pub expire_centisecs: u64,
    pub background_ratio: u64,
    pub ratio: u64,
}

/// A program writes one file, some time passes, and the user clicks Eject.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub flusher: Flusher,
    pub memory_bytes: u64,
    pub file_bytes: u64,
    pub write_bytes_a_tick: u64,
    pub drive_bytes_a_tick: u64,
    pub ticks_before_eject: u64,
}

/// Where the file's bytes are at the end of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub tick: u64,
    /// What `write` has taken, which is all that a progress bar knows.
    pub accepted: u64,
    pub on_drive: u64,
    pub is_throttled: bool,
}

impl Progress {
    pub fn dirty(&self) -> u64 {
        self.accepted - self.on_drive
    }
}

impl Transfer {
    /// The dirty bytes at which the writer is stopped altogether.
    pub fn dirty_limit(&self) -> u64 {
        self.memory_bytes * self.flusher.ratio / 100
    }

    fn background_limit(&self) -> u64 {
        let limit = self.memory_bytes * self.flusher.background_ratio / 100;
        // As in the kernel, the flusher must start before the writer is stopped.
        if limit < self.dirty_limit() { limit } else { self.dirty_limit() / 2 }
    }

    /// The bytes that `write` may add in a tick that starts with this many dirty.
    fn allowance(&self, dirty: u64) -> u64 {
        let limit = self.dirty_limit();
        let free_run = self.background_limit().midpoint(limit);
        // Twice the drive's speed at the end of the free run, its own speed at the set
        // point, and nothing at the limit. So the dirty bytes settle at the set point.
        let set_point = free_run.midpoint(limit) as f64;
        let below = (set_point - dirty as f64) / (limit as f64 - set_point);
        let pace = (1.0 + below.powi(3)).clamp(0.0, 2.0) * self.drive_bytes_a_tick as f64;
        free_run.saturating_sub(dirty).max(pace as u64).min(limit - dirty)
    }

    /// Every tick until the whole file is on the drive.
    pub fn run(self) -> impl Iterator<Item = Progress> {
        let mut now = Progress::default();
        let mut eject_at = u64::MAX;
        // The kernel keeps one age for a whole file, from when it became dirty.
        let mut dirty_since = 0;
        // The flusher has been asked to write the file up to here.
        let mut due = 0;
        std::iter::from_fn(move || {
            if now.on_drive == self.file_bytes {
                return None;
            }
            if now.dirty() == 0 {
                dirty_since = now.tick;
            }
            now.tick += 1;

            let wakes = now.tick.is_multiple_of(self.flusher.writeback_centisecs);
            let has_expired = now.tick - dirty_since >= self.flusher.expire_centisecs;
            if wakes && has_expired || now.tick > eject_at {
                (due, dirty_since) = (now.accepted, now.tick);
            }
            due = due.max(now.accepted.saturating_sub(self.background_limit()));
            now.on_drive = due.min(now.on_drive + self.drive_bytes_a_tick);

            let offered = self.write_bytes_a_tick.min(self.file_bytes - now.accepted);
            let room = self.allowance(now.dirty());
            now.is_throttled = room < offered;
            now.accepted += offered.min(room);
            if now.accepted == self.file_bytes {
                eject_at = eject_at.min(now.tick + self.ticks_before_eject);
            }
            Some(now)
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const SMALL: Transfer = Transfer {
        flusher: Flusher {
            writeback_centisecs: 500,
            expire_centisecs: 3200,
            background_ratio: 10,
            ratio: 20,
        },
        memory_bytes: 10_000,
        file_bytes: 500,
        write_bytes_a_tick: 100,
        drive_bytes_a_tick: 10,
        ticks_before_eject: 100_000,
    };

    fn first_write(copy: Transfer) -> u64 {
        copy.run().find(|now| now.on_drive > 0).unwrap().tick
    }

    #[test]
    fn a_small_file_waits_for_the_first_wake_up_after_it_expires() {
        assert_eq!(first_write(SMALL), 3500);
    }

    #[test]
    fn a_flusher_that_never_wakes_leaves_the_file_to_eject() {
        let flusher = Flusher { writeback_centisecs: 0, ..SMALL.flusher };
        assert_eq!(first_write(Transfer { flusher, ..SMALL }), 100_006);
    }

    #[test]
    fn background_writing_starts_above_its_limit_and_stops_there() {
        let copy = Transfer { file_bytes: 1500, ..SMALL };
        assert_eq!(first_write(copy), 12);
        assert_eq!(copy.run().nth(1000).unwrap().dirty(), 1000);
    }

    #[test]
    fn a_writer_is_slowed_from_halfway_and_settles_below_the_limit() {
        let copy = Transfer {
            memory_bytes: 1_000_000,
            file_bytes: 10_000_000,
            write_bytes_a_tick: 10_000,
            drive_bytes_a_tick: 100,
            ..SMALL
        };
        assert_eq!(copy.run().find(|now| now.is_throttled).unwrap().dirty(), 150_000);
        let most = copy.run().map(|now| now.dirty()).max().unwrap();
        assert!((165_000..=175_100).contains(&most), "{most}");
    }

    #[test]
    fn no_byte_is_lost_and_no_limit_is_broken() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..256 {
            let (file_bytes, drive_bytes_a_tick) = (random.u64(1..20_000), random.u64(1..300));
            let (background_ratio, ratio) = (random.u64(0..=100), random.u64(1..=100));
            let flusher = Flusher { background_ratio, ratio, ..SMALL.flusher };
            let copy = Transfer {
                flusher,
                file_bytes,
                drive_bytes_a_tick,
                ticks_before_eject: 0,
                ..SMALL
            };
            for (before, after) in copy.run().tuple_windows() {
                assert!(after.dirty() <= 100 * ratio, "{copy:?}");
                assert!(after.on_drive - before.on_drive <= drive_bytes_a_tick, "{copy:?}");
            }
            assert_eq!(copy.run().last().unwrap().on_drive, file_bytes, "{copy:?}");
        }
    }
}
