/* SPDX-License-Identifier: MIT */
/*
 * The inside of a worker. It has two threads: the owner runs tasks, and the keeper acts for
 * it while it sits in a long leaf. They die together, so they may share a lock. Unless said
 * otherwise, all here is called with that lock held.
 */
#ifndef SCHED_WORKER_H
#define SCHED_WORKER_H

#include <setjmp.h>
#include <sys/queue.h>

#include "sched/board.h"
#include "sched/kin.h"
#include "sched/sched.h"

/* Where a task is, as its parent sees it. */
enum whereabouts {
	HERE,
	OFFERED, /* on the shelf */
	TAKEN,	 /* by frame->thief, who will tell us */
	WANTED,	 /* the hub will tell us */
	BACK,	 /* frame->result is set */
};

/*
 * What the runtime knows of a task. Most tasks never get a frame. One that has a frame
 * leaves the hot path when it starts and ends, and all its ancestors have frames.
 */
struct filch__frame {
	struct filch__slot *slot;
	struct filch__frame *parent; /* NULL for a stolen task */
	struct filch__frame *child;  /* the one that it runs or waits for */
	struct fiber *fiber;

	struct id id;	 /* none until needed */
	struct id above; /* its parent's scope when it got its id */
	struct id scope; /* what its children's ids come from: its own, or its last checkpoint's */
	struct id uses;	 /* what it has run that its kin does not tell */
	struct holds holds;
	struct progress *progress; /* once it has called filch_checkpoint() */
	struct idmap alike;	   /* how many children of each name and arguments have an id */
	struct idmap known;	   /* the hub's word on children that have no id here yet */
	bool linked;		   /* the hub has its link */
	unsigned int depth;  /* below the root, or below the entry that a replacement began with */
	uint64_t chain_cost; /* of linking it and its ancestors here, and later saving them */
	bool recalled;	     /* the parent's @known was searched for it */
	bool effect;	     /* save it, whatever that costs */
	bool inherited;	     /* its result will come from an earlier execution */
	bool replay;	     /* it ran before: ask the hub about its children */
	bool suspect;	     /* a call like it has crashed */
	uint64_t careful_until; /* no quick copy here or below before then */

	enum whereabouts where;
	uint32_t thief;
	struct fact_result *result;
	unsigned int crumbs; /* how many of its stolen children in a row were tiny */

	uint64_t seen_at, seen_tick;
	uint64_t work_from, covered_from; /* the fiber's, when it started */
	uint64_t longest_child;		  /* 0 until one has ended */
	bool timing_step;		  /* guess.c waits for its first child or its end */

	uint64_t text_from, hash_from, splices_from;
	uint64_t text_round; /* capture.c: when it got its frame; 0 if its start is certain */
	bool blurred;	     /* text_from may include what others printed: never save it */
};

/* A stack and a deque. Each stolen task has its own, so that waiting buries nothing. */
struct fiber {
	jmp_buf context;
	bool started;
	char *stack;
	size_t stack_size;

	struct filch__slot *bottom, *last;
	struct filch__slot *top, *running; /* the deque's, while another fiber has it */
	struct filch__slot *searched;	   /* has a frame, and no slot up to it can be offered */
	size_t nr_slots, sweep_at;

	uint64_t stream, printed;
	uint64_t text_hash, splices; /* for --verify */
	bool muted;		     /* it runs a task a second time */
	uint64_t linked_cost;	     /* the chain cost of the deepest running task that is linked */
	uint64_t work, covered;	     /* its time, with joined children's; how much of it is saved */

	struct filch__frame *waits_for;
	bool stocked; /* in worker.stocked */
	TAILQ_ENTRY(fiber) stock, queue;
};

TAILQ_HEAD(fiber_list, fiber);

struct worker {
	pthread_mutex_t lock;
	uint32_t who;
	struct seat *seat;
	struct worker_start start;
	pid_t owner;
	pthread_t thread;
	clockid_t owner_clock;

	uint64_t now; /* read when the lock was taken */
	struct fiber *fiber;
	struct fiber_list stocked;  /* waiting fibers that may have a task to offer */
	struct filch__frame *quick; /* the root of the quick subtree that is running */
	uint64_t refreshes;	    /* as in board.news, when we last acted on them */
	uint64_t unrung_since; /* when we began the oldest result that the driver was not woken for
				*/
	unsigned int watches;  /* how many more children may be watched in this tick */
	bool keeping;	       /* it is the keeper that holds the lock */
	bool withheld;	       /* the last search passed over tasks too small to offer yet */
};

extern struct worker worker;

/* Room for any one message. */
union message_buffer {
	_Alignas(FILCH__ALIGN_MAX) char bytes[RING_RECORD_MAX];
	struct message head;
	struct note note;
	struct fact_task task;
	struct fact_result result;
	struct fact_text text;
};

static inline unsigned int slot_state(const struct filch__slot *slot)
{
	return __atomic_load_n(&slot->link, __ATOMIC_ACQUIRE) & FILCH__STATE_MASK;
}

static inline void add_at_risk(int64_t ns)
{
	atomic_store_explicit(&worker.seat->at_risk, worker.seat->at_risk + ns,
			      memory_order_relaxed);
}

static inline void new_stretch(void)
{
	atomic_store_explicit(&worker.seat->stretch_from, worker.now, memory_order_relaxed);
}

/* worker.c */
void worker_lock(void);
void worker_unlock(void);
/* The owner's way in: lock, give @running a frame, and see to the barrier. */
struct filch__frame *worker_enter(struct filch__slot *running);
struct filch__frame *worker_enter_locked(struct filch__slot *running);
/* The way in for a call that the running task makes. The quick copy gives up instead. */
struct filch__frame *worker_enter_careful(void);
/* The way back to the code of @running. */
void worker_leave(struct filch__frame *running);
/* Queue a message for the hub. Returns its position. */
uint64_t post(const struct message *message);
void post_question(enum message_kind kind, struct id id);

/* crash.c */
void crash_start(void);

/* keeper.c */
void keeper_start(void);

/* Read a file of the owner thread from /proc, as a string. */
bool owner_proc(const char *file, char *text, size_t size);

/* fiber.c */
#define STACK_GUARD MIB
void fiber_start(void) __attribute__((noreturn));
/* Whether another stolen task may start: if it waits, a stack is there for the next. */
bool fiber_spare(void);
/* Run other fibers until fiber_wake(). */
void fiber_wait(struct filch__frame *child);
void fiber_wake(struct filch__frame *child);
/* From an idle fiber: go on with a woken one. Returns false if there is none. */
bool fiber_resume(void);
bool fiber_can_resume(void);
void fiber_set_busy(bool busy);
void fiber_stock(struct fiber *fiber, bool stocked);
/* The running fiber's work as of @when. */
uint64_t fiber_work(uint64_t when);

/* deque.c */
/* The chunks that slots came from are gone. */
void deque_reset(void);
void deque_open(struct fiber *fiber);
void deque_trim(struct fiber *fiber);
void deque_fill(struct filch__slot *slot, struct filch__task *task, const void *args);
/* The oldest task of @fiber that may be offered, or NULL. */
struct filch__slot *deque_oldest(struct fiber *fiber);
/* The oldest that is younger than all children of @parent, or NULL. */
struct filch__slot *deque_beyond(struct fiber *fiber, struct filch__slot *parent);
/* @slot is about to lose its frame. */
void deque_forget(struct fiber *fiber, struct filch__slot *slot);

/* frame.c */
struct filch__frame *frame_new(struct fiber *fiber, struct filch__slot *slot,
			       struct filch__frame *parent);
/* The frame of a running task of the running fiber, made if need be. */
struct filch__frame *frame_of(struct filch__slot *running);
void frame_begin(struct filch__frame *frame, uint64_t when);

void frame_free(struct filch__frame *frame);
void frame_identify(struct filch__frame *frame);
/* Tell the hub of @frame and its ancestors. */
void frame_link(struct filch__frame *frame);
/* Tell it of @frame alone: as stolen from @victim if it has no parent here, else as a link. */
void post_task(struct filch__frame *frame, uint32_t victim);

/* @frame goes on from @result: its own checkpoint, or a child's result from elsewhere. */
void frame_inherit(struct filch__frame *frame, const struct fact_result *result);

static inline bool frame_is_old(const struct filch__frame *frame)
{
	return frame->seen_tick != board.news->ticks;
}

/* save.c */
/* What a fact costs the worker, the hub and the agent together, in nanoseconds. */
static inline uint64_t fact_cost(size_t bytes)
{
	return 500 + bytes;
}

/* A task has returned: save its result if that pays. Returns the time that it took. */
uint64_t save_if_due(struct filch__frame *frame, void *result);
/* Post the result. Returns its position. */
uint64_t save(struct filch__frame *frame, void *result, uint64_t earlier);

/* Complete @fact, which has its kind, ids, rank and start of output, and post it. */
uint64_t post_value(struct filch__frame *frame, struct fact_result *fact, const void *value,
		    size_t size);

/* checkpoint.c */
/* A task's checkpoint is under this key of frame->known. */
#define CHECKPOINT_KEY anchor_of(0)
void checkpoint_end(struct filch__frame *frame);
bool checkpoint_owed(const struct filch__frame *frame);

/* fail.c */
bool any_doomed(void);
bool is_doomed(struct filch__frame *frame);
/* The running task never goes on. */
void park(struct filch__frame *frame) __attribute__((noreturn));

/* verify.c: a task has returned. Perhaps run it again, and fail if it differs. */
void verify(struct filch__frame *frame, void *result);
void verify_text(struct fiber *fiber, const char *text, size_t size);

/* join.c */
/* Run the task of @frame carefully. The lock is dropped meanwhile. */
void run_careful(struct filch__frame *frame, void *result);

/* guess.c */
void guess_start(void);
bool guess_small(struct filch__frame *frame);
/* Returns false if the guess was wrong, and the task must run again. Drops the lock meanwhile. */
bool run_quick(struct filch__frame *frame, void *result);
/* A task begins or ends its careful copy. */
void guess_begin(struct filch__frame *frame);
void guess_end(struct filch__frame *frame, bool had_children);
void guess_saw_parent(struct filch__frame *frame);
/* From the keeper: tell a quick subtree that has run too long to give up. */
void guess_check(void);
void guess_suspect(struct filch__frame *frame);

/* offer.c */
/* A parent that has been at one child this long is not getting on with the others. */
#define STALL_NS (200 * USEC)
/* Put up to @count tasks on the shelf. Returns how many. */
unsigned int offer(unsigned int count);
/* Answer the hungry. */
void feed(void);
/* Take an offer back, unless a thief has it. */
void offer_retract(struct filch__frame *frame);
/* Note the thieves' claims, and free their places. */
void offer_collect(void);

/* mail.c */
void mail_start(void);
void mail_read(void);
/* Send a stolen task's result to its victim. */
void mail_result(struct filch__frame *frame, void *result, uint32_t victim);
/* Expect the result of @frame, or stop doing so. The first fails if its twin is expected here. */
bool mail_expect(struct filch__frame *frame);
void mail_cancel(struct filch__frame *frame);
/* Turn to the hub if the thief of @frame is dead. */
void mail_check_thief(struct filch__frame *frame);
/* Use what is known of @frame from an earlier execution. */
void mail_recall(struct filch__frame *frame);
/* Fill frame->known, waiting for the hub. */
void mail_ask(struct filch__frame *frame);

/* Replace @question with the hub's answer. */
void mail_ask_place(struct msg_blob *question);
/* Free a message that came from the hub, or NULL. */
void mail_free(void *message);
void count_reuse(const struct fact_result *result);

/* refresh.c: in the owner, ask again about all running tasks if facts have come for them. */
void refresh(void);

static inline void refresh_if_due(void)
{
	if (worker.refreshes != board.news->refreshes)
		refresh();
}

/* steal.c */
uint64_t stream_new(void);
/* Run worker.start.first on the running fiber. */
void run_first(void);
void steal_loop(void) __attribute__((noreturn));

/* capture.c */
void capture_start(void);
/* Whether the running task has printed, as far as that shows without a system call. */
bool capture_pending(void);
/* Move all that was printed into the fiber's stream. @running has a frame. */
void capture_collect(struct filch__frame *running);
/* The same from the keeper, which must leave the buffers alone. */
void capture_peek(void);
/* Note where @frame's output starts. */
void capture_begin(struct filch__frame *frame, bool certain);
/* Whether text has ever come that capture_pending() did not show. */
bool capture_bypassed(void);
void capture_discard(void);
void capture_splice(const struct span *span);
/* Post the stream's text. */
void capture_post(void);

#endif
