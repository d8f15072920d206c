// SPDX-License-Identifier: MIT
#include "sched/board.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "pool/pool.h"

struct board board;

int board_open(const struct options *opt)
{
	size_t seats = opt->workers * sizeof(struct seat);
	void *area;
	int status = pool_open(opt->pool, seats + sizeof(*board.news), opt->workers, &area);

	if (status)
		return status;
	board = (struct board){
		.nr_seats = opt->workers,
		.crowded = opt->workers > opt->cores,
		.overhead = opt->overhead,
		.keep_going = opt->keep_going && !opt->serial,
		.verify = opt->verify,
		.doomed = pool_spill(FAILURES_MAX * sizeof(struct id)),
		.doorbell = fd_set_aside(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
		.seats = area,
		.news = (void *)((char *)area + seats),
		.dock = opt->cluster ? pool_spill(sizeof(struct shelf)) : NULL,
		.replies = pool_spill(opt->workers * sizeof(struct ring)),
	};
	if (board.doorbell < 0 || !board.replies || !board.doomed || (opt->cluster && !board.dock))
		return refuse(EX_OSERR, "cannot set up %u workers: %m", opt->workers);
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) < 0)
		return refuse(EX_OSERR, "the membarrier system call is needed, and fails here: %m");
	return 0;
}

void board_seat(uint32_t who)
{
	struct ring *replies = &board.replies[seat_index(who)];
	struct seat *seat = seat_of(who);
	pthread_mutexattr_t robust;

	/* Before its slots go: a claim that comes after this fails. */
	for (int i = 0; i < SHELF_SIZE; i++)
		seat->shelf.words[i] = 0;
	seat_set_sleeping(seat, false);
	if (seat->who)
		pool_reclaim(seat->who);
	seat->deque.running = NULL;
	seat->raised = 0;
	seat->busy_since = 0;
	seat->at_risk = 0;
	seat->quick = false;
	seat->owes_state = false;
	seat->settled = seat->starving = false;
	seat->report.kind = REPORT_NONE;
	seat->watched = false;
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	for (size_t i = 0; i < ARRAY_SIZE(seat->alive); i++)
		pthread_mutex_init(&seat->alive[i], &robust);
	pthread_mutexattr_destroy(&robust);
	replies->head = replies->tail = 0;
	seat->who = who;
}

/* Locking would put a mutex that any worker can overwrite on the driver's own robust list. */
static bool owner_died(pthread_mutex_t *mutex)
{
	return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED;
}

bool board_deserted(struct seat *seat)
{
	return seat->watched && owner_died(&seat->alive[0]) && owner_died(&seat->alive[1]);
}

void bell_wait(_Atomic uint32_t *bell, uint32_t value, uint64_t limit_ns)
{
	struct timespec limit = { (time_t)(limit_ns / SEC), (long)(limit_ns % SEC) };

	syscall(SYS_futex, bell, FUTEX_WAIT, value, &limit);
}

static void bell_ring(_Atomic uint32_t *bell)
{
	++*bell;
	syscall(SYS_futex, bell, FUTEX_WAKE, 1);
}

static _Atomic uint64_t *sleeper_word(const struct seat *seat, uint64_t *bit)
{
	size_t i = (size_t)(seat - board.seats);

	*bit = UINT64_C(1) << i % 64;
	return &board.news->sleepers[i / 64];
}

void seat_set_sleeping(struct seat *seat, bool sleeping)
{
	uint64_t bit;
	_Atomic uint64_t *word = sleeper_word(seat, &bit);

	if (sleeping)
		*word |= bit;
	else if (*word & bit)
		*word &= ~bit;
}

/* A waker that dies between the two steps is made up for by board_announce(). */
static bool wake(struct seat *seat)
{
	uint64_t bit;
	_Atomic uint64_t *word = sleeper_word(seat, &bit);

	if (!(*word & bit) || !(atomic_fetch_and(word, ~bit) & bit))
		return false;
	bell_ring(&seat->bell);
	return true;
}

unsigned int board_sleepers(void)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i * 64 < board.nr_seats; i++)
		count += (unsigned int)__builtin_popcountll(board.news->sleepers[i]);
	return count;
}

unsigned int board_busy(void)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < board.nr_seats; i++)
		count += !!board.seats[i].busy_since;
	return count;
}

bool board_is_still(void)
{
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		if (!seat->settled || (seat->raised & RAISED_MAIL) || seat_has_offers(seat))
			return false;
	return board_sleepers() == board.nr_seats;
}

void board_wake(unsigned int count)
{
	if (!board_sleepers())
		return;
	for (unsigned int i = 0; count && i < board.nr_seats; i++)
		count -= wake(&board.seats[i]);
}

void seat_notify(struct seat *seat)
{
	seat->raised |= RAISED_MAIL;
	wake(seat);
}

void seat_wake_keeper(struct seat *seat)
{
	bell_ring(&seat->keeper_bell);
}

void seat_beg(struct seat *seat)
{
	__atomic_store_n(&seat->deque.hungry, 1, __ATOMIC_SEQ_CST);
	seat->raised |= RAISED_STEAL;
}

/* Besides timing the saves, this keeps the node greedy whatever wake-up was missed. */
void board_tick(uint64_t now)
{
	bool sleepers = board_sleepers();

	board.news->ticks++;
	if (board.dock && shelf_has_offers(board.dock))
		board_wake(SHELF_SIZE);
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++) {
		if (sleepers && seat_has_offers(seat))
			board_wake(SHELF_SIZE);
		if (!seat->busy_since)
			continue;
		if ((sleepers || board.news->wanted) && !filch__load(seat->deque.hungry))
			seat_beg(seat);
		if (seat->raised & RAISED_TICK) {
			seat_wake_keeper(seat);
		} else {
			seat->tick_at = now;
			seat->raised |= RAISED_TICK;
		}
	}
}

void board_call_keepers(void)
{
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		if (seat->busy_since && (seat->raised & RAISED_STEAL) && !seat->quick)
			seat_wake_keeper(seat);
}

void board_announce(_Atomic uint64_t *count)
{
	++*count;
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++) {
		seat->raised |= RAISED_MAIL;
		bell_ring(&seat->bell);
	}
}

void board_ring_driver(void)
{
	int saved = errno;

	if (board.serve)
		board.serve();
	else
		eventfd_write(board.doorbell, 1);
	errno = saved;
}
