// SPDX-License-Identifier: MIT
/* The worker processes: their birth, their death, and their replacement. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "node/abroad.h"
#include "node/kernel.h"
#include "node/lease.h"
#include "node/node.h"
#include "node/redo.h"
#include "node/saver.h"
#include "node/transcript.h"
#include "recovery/hub.h"
#include "recovery/table.h"
#include "sched/sched.h"

#define MASTER 0
#define FORK_TRIES 100

struct member {
	pid_t pid; /* 0 for none */
	int pidfd;
	uint32_t who, incarnation;
	uint64_t overdue;	/* the stretch for which we killed it, or 0 */
	bool reported, starved; /* by the kernel module, as dead with @status */
	int status;
};

/* Dead and replaced, while the kernel still writes its core or frees its memory. */
struct corpse {
	pid_t pid;
	struct trail *trail;
	struct corpse *next;
};

static struct member members[WORKERS_MAX];
static struct corpse *corpses;

static void forward_input(const void *note, size_t size)
{
	struct message *message = xalloc(sizeof(*message) + size);

	*message = (struct message){ MSG_INPUT, sizeof(*message) + size };
	memcpy(message + 1, note, size);
	worker_send(message);
	free(message);
}

static void __attribute__((noreturn)) become_worker(const struct worker_start *start)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != node.driver)
		_exit(EX_OSERR);
	kernel_enlist(start->who);
	prctl(PR_SET_NAME, "filch-worker");
	for (unsigned int i = 0; i < board.nr_seats; i++)
		if (members[i].pid)
			close(members[i].pidfd);
	if (node.opt.job || node.opt.cluster) {
		saver_detach();
		job_detach(&node.job);
		inputs_forward(forward_input);
	}
	abroad_detach();
	transcript_detach();
	worker_main(start);
}

static void settle(void)
{
	fork_settle();
	inputs_resume();
}

static void stamp(struct fact_result *fact)
{
	inputs_poll();
	fact->epoch = redo_epoch();
	best_stamp(fact);
}

static uint32_t next_who(unsigned int seat)
{
	return members[seat].who = who_make(seat, members[seat].incarnation++);
}

static struct worker_start briefing(unsigned int seat, const struct fact_task *first,
				    bool ran_before)
{
	return (struct worker_start){
		.who = members[seat].who,
		.first = first,
		.first_ran_before = ran_before,
		.loose = &node.loose,
		.main_has_threads = fork_has_threads(),
		.settle = settle,
		.stamp = stamp,
	};
}

static void hire(unsigned int seat, const struct fact_task *first, bool ran_before)
{
	struct worker_start start = briefing(seat, first, ran_before);
	struct member *member = &members[seat];
	pid_t pid;

	for (int tries = 0; (pid = fork()) < 0; tries++) {
		if (tries == FORK_TRIES) {
			node.failure = refuse(EX_OSERR, "cannot start a worker: %m; ask for fewer");
			return;
		}
		usleep(TICK_NS / USEC);
	}
	if (!pid)
		become_worker(&start);
	member->pid = pid;
	member->overdue = 0;
	member->reported = member->starved = false;
	/* Where there are no pidfds, the tick finds the dead. */
	member->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
}

/* The root is the master's first entry. In a cluster it comes by the dock, and this gives NULL. */
static const struct fact_task *set_seats(void)
{
	struct fact_task *root;

	for (unsigned int seat = 0; seat < board.nr_seats; seat++)
		board_seat(next_who(seat));
	if (node.opt.cluster)
		return NULL;
	root = xmemdup(node.root, node.root->head.size);
	root->thief = members[MASTER].who;
	hub_receive(0, &root->head);
	free(root);
	return hub_entry(node.root->id)->task;
}

void crew_start(void)
{
	const struct fact_task *root = set_seats();
	bool ran_before = root && !LIST_EMPTY(&table_find(root->id)->children);

	for (unsigned int seat = 0; seat < board.nr_seats && !node.failure; seat++)
		hire(seat, seat == MASTER ? root : NULL, ran_before);
}

void crew_serial(void)
{
	const struct fact_task *root = set_seats();
	struct worker_start start = briefing(MASTER, root, false);

	board.serve = exchange;
	worker_serial(&start);
	exchange_close(MASTER);
	fflush(stdout);
	if (board.seats[MASTER].report.kind != REPORT_NONE)
		blame(blame_trail(&board.seats[MASTER], false, NULL), 0);
	board.seats[MASTER].deque.running = NULL;
}

void crew_pollfds(struct pollfd *fds)
{
	for (unsigned int i = 0; i < board.nr_seats; i++)
		fds[i] = (struct pollfd){ .fd = members[i].pid && !stop_draining() ?
							members[i].pidfd :
							-1,
					  .events = POLLIN };
}

/* Returns whether it is gone. If another thread of main reaped it, it counts as killed. */
static bool reap(pid_t pid, int *status, int flags)
{
	pid_t reaped;

	*status = SIGKILL;
	while ((reaped = waitpid(pid, status, flags)) < 0 && errno == EINTR)
		;
	return reaped;
}

static void bury(bool in_run)
{
	for (struct corpse **at = &corpses, *corpse; (corpse = *at);) {
		int status;

		if (!reap(corpse->pid, &status, WNOHANG)) {
			at = &corpse->next;
			continue;
		}
		if (corpse->trail)
			blame(corpse->trail, in_run ? status : SIGKILL);
		*at = corpse->next;
		free(corpse);
	}
}

/* One may be writing its core, for minutes. Only a stop cuts that short. */
static void bury_all(void)
{
	for (bury(false); corpses; bury(false)) {
		for (struct corpse *corpse = corpses; corpse && stop_draining();
		     corpse = corpse->next)
			kill(corpse->pid, SIGKILL);
		if (node.opt.cluster)
			abroad_poll(&(struct pollfd){ 0 }, 1, MSEC);
		else
			usleep(MSEC / USEC);
	}
}

static void dismiss(struct member *member)
{
	close(member->pidfd);
	member->pid = 0;
}

static void count_loss(const struct seat *seat)
{
	uint64_t since = seat->busy_since;

	node.counts.failures++;
	node.counts.redone_ns +=
		(uint64_t)MAX(seat->at_risk + (int64_t)(since ? now_ns() - since : 0), 0);
}

/* @status is NULL if it is not known yet. */
static void replace(unsigned int seat, const int *status, bool reaped)
{
	struct member *member = &members[seat];
	const struct fact_task *legacy;
	uint32_t dead = member->who;
	struct trail *trail;

	count_loss(&board.seats[seat]);
	exchange_close(seat);
	trail = blame_trail(&board.seats[seat],
			    member->overdue && member->overdue == board.seats[seat].stretch_from,
			    member->reported ? &member->starved : NULL);
	if (status || blame_is_clear(trail)) {
		blame(trail, status ? *status : 0);
		trail = NULL;
	}
	if (!reaped)
		corpses =
			xmemdup(&(struct corpse){ member->pid, trail, corpses }, sizeof(*corpses));
	dismiss(member);
	if (node.failure)
		return;
	legacy = hub_death(dead, next_who(seat));
	board_seat(member->who);
	board_announce(&board.news->deaths);
	hire(seat, legacy, true);
	exchange();
	report_status(JOB_RUNNING);
}

/* Time for which the driver was stopped, as by Ctrl-Z, is no task's. */
static void enforce_task_limit(void)
{
	static uint64_t checked_at, awake_since;
	uint64_t now = now_ns();

	if (now - checked_at > SEC)
		awake_since = now;
	checked_at = now;
	for (unsigned int seat = 0; seat < board.nr_seats; seat++) {
		/* In this order: the worker writes them in the other. */
		bool busy = board.seats[seat].busy_since;
		uint64_t from = board.seats[seat].stretch_from;

		if (busy && MAX(from, awake_since) + node.opt.task_limit_ns < now) {
			members[seat].overdue = from;
			crew_kill(seat);
		}
	}
}

void crew_hear_kernel(void)
{
	struct filch_event event;

	while (kernel_event(&event)) {
		struct member *member = &members[seat_index((uint32_t)event.death.cookie)];

		if (event.type == FILCH_EVENT_FENCE)
			lease_doubt();
		if (event.type != FILCH_EVENT_DEATH || member->who != event.death.cookie)
			continue;
		member->reported = true;
		member->starved = event.flags & FILCH_DEATH_OOM;
		member->status = W_EXITCODE(event.death.exit_code, event.death.signal);
	}
}

void crew_check(const struct pollfd *fds, bool tick)
{
	if (tick && node.opt.task_limit_ns)
		enforce_task_limit();
	for (unsigned int seat = 0; seat < board.nr_seats && !node.failure && !stop_draining();
	     seat++) {
		const struct member *member = &members[seat];
		bool deserted = board_deserted(&board.seats[seat]);
		int status;

		/* The module's report comes first, but may have come since the poll. */
		if (deserted || fds[seat].revents)
			crew_hear_kernel();
		if (member->reported)
			replace(seat, &member->status, false);
		else if ((fds[seat].revents || (tick && member->pidfd < 0)) &&
			 reap(member->pid, &status, WNOHANG))
			replace(seat, &status, true);
		else if (deserted)
			replace(seat, NULL, false);
	}
	bury(true);
}

void crew_kill(unsigned int seat)
{
	if (members[seat].pid)
		kill(members[seat].pid, SIGKILL);
}

void crew_stop(void)
{
	int status;

	for (unsigned int seat = 0; seat < board.nr_seats; seat++)
		crew_kill(seat);
	for (unsigned int seat = 0; seat < board.nr_seats; seat++) {
		if (members[seat].pid) {
			reap(members[seat].pid, &status, 0);
			dismiss(&members[seat]);
		}
		exchange_close(seat);
	}
	bury_all();
	crew_hear_kernel();
}

unsigned int crew_list(struct worker_status *workers)
{
	unsigned int count = 0;
	const struct entry *root = node.root ? hub_entry(node.root->id) : NULL;

	for (unsigned int seat = 0; seat < board.nr_seats; seat++)
		if (members[seat].pid)
			workers[count++] = (struct worker_status){
				members[seat].pid, members[seat].incarnation,
				root && root->task->thief == members[seat].who
			};
	return count;
}

uint32_t crew_who(unsigned int seat)
{
	return members[seat].who;
}
