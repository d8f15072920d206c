/* SPDX-License-Identifier: MIT */
/*
 * sched/ owns the workers: their deques, stealing, and what they tell the hub. It calls
 * pool/ and base/, and speaks the messages of recovery/facts.h.
 *
 * The board is all that a node's processes share. Each word has one writer or changes by one
 * atomic operation, so a process may stop or die between any two instructions.
 */
#ifndef SCHED_BOARD_H
#define SCHED_BOARD_H

#include <filch/hot.h>
#include <pthread.h>

#include "base/id.h"
#include "base/options.h"
#include "pool/ring.h"
#include "recovery/facts.h"

#define TICK_NS (10 * MSEC)
#define SHELF_SIZE 8
#define SUSPECTS_MAX 64
#define TRACE_MAX 32
#define CAUSE_MAX 1024
#define FAILURES_MAX 10000
#define STDOUT_BUFFER (8 * KIB)
#define SEAT_WORDS (WORKERS_MAX / 64)

/* Why the barrier is raised. */
enum {
	RAISED_TICK = 1,
	RAISED_STEAL = 2,
	RAISED_MAIL = 4,
	RAISED_KEEPER = 8, /* the keeper has forced the fence; only the owner lowers this */
};

/* A task that may be stolen. Its arguments stay in the victim's slot. */
struct offer {
	struct id id, parent;
	struct filch__task *task;
	const void *args;
	uint32_t replay, depth;
	uint64_t careful_until;
	uint64_t sum, args_sum;
};

/* Each word is 0, an offer's ticket, or the claim of the thief that took it. */
struct shelf {
	_Alignas(64) _Atomic uint64_t words[SHELF_SIZE];
	struct offer offers[SHELF_SIZE];
};

/* A thief's copy of an offer. */
struct loot {
	struct offer offer;
	uint32_t victim; /* 0 if it came from the hub */
	_Alignas(FILCH__ALIGN_MAX) char args[FILCH__VALUE_MAX];
};

enum report_kind {
	REPORT_NONE,
	REPORT_CRASH,
	REPORT_FATAL
};

/* A worker's last words. */
struct report {
	_Atomic int kind;
	int depth;
	char cause[CAUSE_MAX];
	void *trace[TRACE_MAX];
};

/* The place of one worker, through all its incarnations. */
struct seat {
	union {
		struct filch__deque deque;
		/* The barrier, byte by byte. Printing raises it: stdout's buffer starts in it. */
		struct {
			char before[offsetof(struct filch__deque, barrier)];
			_Atomic uint32_t raised;
			bool watching; /* the running task's children must be seen */
			char unused[2];
			char printed[STDOUT_BUFFER];
		};
	};

	struct shelf shelf;

	_Alignas(64) _Atomic uint32_t bell, keeper_bell;
	_Atomic uint32_t who;		     /* the incarnation here now */
	_Atomic uint64_t tick_at;	     /* when RAISED_TICK went up */
	_Atomic uint64_t mail[SEAT_WORDS];   /* thieves that have changed their inbox word */
	_Atomic uint64_t inbox[WORKERS_MAX]; /* where each thief's last result for us is, plus 1 */

	/* The worker writes these for the driver. */
	_Alignas(64) _Atomic uint64_t busy_since; /* 0 while idle */
	_Atomic int64_t at_risk;		  /* work before then that no result covers */
	_Atomic uint64_t reused, reused_ns;
	struct id entry; /* the stolen task that the running one descends from */
	bool quick;
	_Atomic uint64_t stretch_from; /* when a task last started or ended, to within a tick */
	_Atomic bool owes_state;       /* the running task has a checkpoint to save before a stop */
	_Atomic bool out_of_stacks;
	_Atomic bool starving; /* it found nothing to steal on this node */
	_Atomic bool settled;  /* it sleeps, and only a message can give it work */
	struct report report;
	pthread_mutex_t alive[2]; /* robust, and held by the owner and the keeper */
	_Atomic bool watched;	  /* both are held */

	struct ring queue; /* the steal queue, with all else that is for the hub */
};

struct board {
	/* Constant. */
	unsigned int nr_seats;
	bool crowded; /* more workers than cores: do not spin */
	double overhead;
	bool keep_going, verify;
	void (*serve)(void); /* with --serial: do the driver's work, in place of waking it */
	int doorbell;	     /* an eventfd that wakes the driver */
	struct seat *seats;
	struct shelf *dock; /* the driver's offers of other nodes' tasks; NULL without a cluster */
	struct ring *replies; /* from the hub, one a seat */

	struct id *doomed; /* calls that have failed for good */

	struct board_news {
		_Atomic uint64_t ticks, deaths;
		_Atomic uint64_t suspects[SUSPECTS_MAX]; /* calls that crashed: suspect_word() */
		_Atomic uint32_t nr_suspects, nr_doomed;
		_Atomic uint32_t
			allowed; /* how many workers may be busy: fewer when memory is short */
		_Atomic uint64_t refreshes; /* facts have come for tasks that are running already */
		_Atomic uint32_t stock;	    /* how many offers to keep ready for other nodes */
		_Atomic bool wanted;	    /* another node waits for a task */
		_Atomic bool draining;	    /* the job is about to stop */
		_Alignas(64) _Atomic uint64_t sleepers[SEAT_WORDS];
	} * news;
};

extern struct board board;

static inline struct seat *seat_of(uint32_t who)
{
	return &board.seats[seat_index(who)];
}

/* Returns 0, or an exit status after saying why. */
int board_open(const struct options *opt);

/* Give the seat to incarnation @who. The one before must be dead. */
void board_seat(uint32_t who);

/* Whether both threads of a worker are gone, which shows before its memory is freed. */
bool board_deserted(struct seat *seat);

void board_tick(uint64_t now);
/* Add one to a count of board.news, and have every worker see that. */
void board_announce(_Atomic uint64_t *count);

/* An owner that has not answered a beggar by now is in a leaf or a system call. */
void board_call_keepers(void);

/* Ask for a task, at the owner's next spawn, join or return. */
void seat_beg(struct seat *seat);

/* Raise RAISED_MAIL, and wake the worker if it sleeps. */
void seat_notify(struct seat *seat);
void seat_wake_keeper(struct seat *seat);
void seat_set_sleeping(struct seat *seat, bool sleeping);
unsigned int board_sleepers(void);
unsigned int board_busy(void);
/* Whether all workers sleep, and only a message can give one work. */
bool board_is_still(void);
void board_wake(unsigned int count);
void board_ring_driver(void);

/* Sleep while *@bell is @value, for at most @limit_ns. */
void bell_wait(_Atomic uint32_t *bell, uint32_t value, uint64_t limit_ns);

static inline uint64_t suspect_word(struct id call, bool in_quick_copy)
{
	return call.lo << 1 | in_quick_copy;
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

static inline bool is_ticket(uint64_t word)
{
	return word & 1;
}

static inline uint64_t claim_by(uint32_t thief)
{
	return (uint64_t)thief << 32;
}

/* shelf.c */
/* Put @offer in a free @place, under a ticket of @victim's. */
void shelf_put(struct shelf *shelf, int place, const struct offer *offer, uint32_t victim);
/* Claim the oldest offer for @thief, and copy it. */
bool shelf_take(struct shelf *shelf, uint32_t thief, struct loot *loot);
bool shelf_has_offers(struct shelf *shelf);

static inline bool seat_has_offers(struct seat *seat)
{
	return shelf_has_offers(&seat->shelf);
}

#endif
