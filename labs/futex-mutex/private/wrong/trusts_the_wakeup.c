// Takes the lock for granted once the wait has returned.

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

void futex_wait(atomic_int *word, int expected) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, NULL);
}

void futex_wake(atomic_int *word, int count) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL);
}

static atomic_int held, waiters;

void mutex_lock(void) {
    if (atomic_exchange(&held, 1)) {
        waiters++;
        futex_wait(&held, 1);
        waiters--;
        held = 1;
    }
}

void mutex_unlock(void) {
    held = 0;
    if (waiters > 0) futex_wake(&held, 1);
}
