// One lock for the whole bank, so a slow transfer holds up all the others.
// Earns at most: 5

#include <pthread.h>
#include <stdbool.h>

static int accounts;
static long money[16];
static pthread_mutex_t locks[16];

void bank_init(int count, const long *balances) {
    accounts = count;
    for (int i = 0; i < count; i++) {
        money[i] = balances[i];
        pthread_mutex_init(&locks[i], NULL);
    }
}

bool bank_transfer(int from, int to, long amount, void (*record)(void)) {
    if (from == to) return false;
    pthread_mutex_lock(&locks[0]);
    bool has_enough = money[from] >= amount;
    if (has_enough) {
        record();
        money[from] -= amount;
        money[to] += amount;
    }
    pthread_mutex_unlock(&locks[0]);
    return has_enough;
}

long bank_total(void) {
    long total = 0;
    for (int i = 0; i < accounts; i++) pthread_mutex_lock(&locks[i]);
    for (int i = 0; i < accounts; i++) total += money[i];
    for (int i = 0; i < accounts; i++) pthread_mutex_unlock(&locks[i]);
    return total;
}

long bank_balance(int account) {
    pthread_mutex_lock(&locks[account]);
    long balance = money[account];
    pthread_mutex_unlock(&locks[account]);
    return balance;
}
