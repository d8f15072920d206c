// SPDX-License-Identifier: MIT
/*
 * The driver's second thread. It serves the links, whether main is in a run or not, and answers
 * the workers' doorbell, so that a steal passes through one thread on each node. One lock covers
 * all that the driver knows: main holds it while it is in the library and not asleep.
 */
#include "node/abroad.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "node/accord.h"
#include "node/dock.h"
#include "node/kernel.h"
#include "node/lease.h"
#include "node/lodging.h"
#include "node/node.h"
#include "node/venue.h"
#include "recovery/blobs.h"
#include "recovery/hub.h"
#include "sched/sched.h"

#define IDLE_NS (100 * MSEC)
#define KNOCK_AGAIN_NS (100 * MSEC)
#define ROUNDS_MAX 4
#define SLICE_NS (100 * USEC)

static struct {
	pthread_mutex_t lock;
	int wake_main;
	bool open, seized;
	uint64_t views, aimed, chores_at, news;
	/* While we knock. */
	size_t failures;
	bool answered, refused;
	char *why;
} abroad = { .lock = PTHREAD_MUTEX_INITIALIZER, .wake_main = -1 };

static _Thread_local unsigned int depth;
static _Thread_local bool exits;

void abroad_lock(void)
{
	if (!depth++)
		pthread_mutex_lock(&abroad.lock);
	if (abroad.seized && !exits) {
		pthread_mutex_unlock(&abroad.lock);
		for (;;)
			pause();
	}
	cluster.now = now_ns();
}

void abroad_seize(void)
{
	abroad_lock();
	abroad.seized = exits = true;
}

void abroad_unlock(void)
{
	if (--depth)
		return;
	pthread_mutex_unlock(&abroad.lock);
	if (abroad.open)
		board_ring_driver();
}

void abroad_poll(struct pollfd *fds, nfds_t count, uint64_t limit_ns)
{
	struct timespec limit = { (time_t)(limit_ns / SEC), (long)(limit_ns % SEC) };
	unsigned int held = depth;
	eventfd_t rings;

	fds[0] = (struct pollfd){ .fd = abroad.wake_main, .events = POLLIN };
	depth = 1;
	abroad_unlock();
	ppoll(fds, count, &limit, NULL);
	abroad_lock();
	depth = held;
	if (fds[0].revents)
		eventfd_read(abroad.wake_main, &rings);
}

void abroad_wait(void)
{
	abroad_poll(&(struct pollfd){ 0 }, 1, TICK_NS);
}

static uint64_t new_id(void)
{
	return random_u64() | 1;
}

static uint64_t fence(void)
{
	uint64_t id = new_id();

	lease_forfeit();
	for (unsigned int seat = 0; seat < board.nr_seats; seat++)
		crew_kill(seat);
	net_rename(id);
	lodging_unlink(0);
	if (cluster.standing == FENCED)
		say("the other nodes have gone on without this one, after epoch %" PRIu64
		    "; %s its workers, and it joins again",
		    cluster_epoch().count,
		    kernel_fd() < 0 ? "it has ended" : "the kernel has fenced");
	return id;
}

static void drop(uint64_t id)
{
	net_drop(id);
	lodging_unlink(id);
}

static void catch_up(void)
{
	if (node.working)
		exchange_read();
}

static void evict(uint32_t worker)
{
	if (crew_who(seat_index(worker)) == worker)
		crew_kill(seat_index(worker));
}

static struct id running(uint32_t worker)
{
	return seat_of(worker)->entry;
}

static void refresh_workers(void)
{
	board_announce(&board.news->refreshes);
}

static bool still(void)
{
	return !node.working || (board_is_still() && !shelf_has_offers(board.dock));
}

static void learn_note(const void *note, size_t size)
{
	if (!node.expelled)
		node.expelled = venue_note(note, size);
}

static void lost(const struct endpoint *member, size_t left)
{
	say("the node at %s is lost; going on with %zu", address_text(&member->address), left);
}

static const struct cluster_host host = {
	.send = net_send,
	.backlog = net_backlog,
	.drop = drop,
	.fence = fence,
	.catch_up = catch_up,
	.hungry_from = dock_hungry_from,
	.take = dock_take,
	.want = dock_want,
	.dock = dock_add,
	.evict = evict,
	.running = running,
	.refresh = refresh_workers,
	.still = still,
	.learn_best = best_learn,
	.learn_note = learn_note,
	.lost = lost,
};

static void on_frame(const struct endpoint *from, const void *frame, size_t size)
{
	abroad.answered = true;
	if (!lodging_receive(from, frame, size))
		cluster_receive(from, frame, size);
}

static void on_break(const struct endpoint *peer, enum link_end how, const char *why)
{
	if (cluster.standing == OUTSIDE && !abroad.refused) {
		free(abroad.why);
		abroad.why = xformat("%s", why);
		abroad.failures++;
		abroad.refused = how == LINK_REFUSED;
	}
	if (peer->node)
		lodging_unlink(peer->node);
	cluster_broke(peer->node);
}

static void follow_members(void)
{
	size_t count;
	const struct endpoint *watchers = cluster_watchers(&count);

	lease_aim(cluster.self.node, watchers, count, cluster.rules.lease_ns);
	if (cluster.rules.lease_ns)
		net_set_patience(3 * cluster.rules.lease_ns);
}

void abroad_hold_lease(void)
{
	if (abroad.aimed != cluster.views)
		follow_members();
	abroad.aimed = cluster.views;
	lease_step(cluster.now);
	if (!lease_hold(cluster.now, cluster_epoch().count, cluster_epoch().broker))
		cluster_expire();
}

static void do_chores(void)
{
	if (abroad.views == cluster.views && cluster.now < abroad.chores_at)
		return;
	abroad.views = cluster.views;
	abroad.chores_at = cluster.now + SEC;
	if (cluster.ready)
		venue_step();
	if (cluster.ready && !node.working)
		blobs_tidy();
}

/* Main sleeps until one of these changes. */
static void tell_main(void)
{
	uint64_t facts[] = { cluster.standing, cluster.views,
			     cluster.verdicts, cluster.petitions,
			     cluster_leads(),  cluster.astray,
			     abroad.failures,  node.failure,
			     node.expelled,    node.working && driver_has_outcome() };
	uint64_t news = checksum(facts, sizeof(facts), 0);

	if (news != abroad.news)
		eventfd_write(abroad.wake_main, 1);
	abroad.news = news;
}

static uint64_t step(void)
{
	uint64_t due, again;
	int rounds = 0;

	abroad_hold_lease();
	net_step();
	do {
		if (node.working)
			exchange();
		dock_step();
		due = cluster_step();
	} while (node.working && hub_questions() && ++rounds < ROUNDS_MAX);
	again = dock_step();
	due = MIN(due, again);
	again = lodging_step();
	if (node.working)
		exchange_flush();
	net_flush();
	accord_publish();
	abroad_hold_lease();
	do_chores();
	tell_main();
	return rounds == ROUNDS_MAX ? 0 : MIN(due, again);
}

/* A short slice lets the kernel put us ahead of a busy worker at once. */
static void be_prompt(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { 0 };

	prctl(PR_SET_TIMERSLACK, 1);
	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;
	attr.runtime = SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

static void *serve(void *unused)
{
	(void)unused;
	pthread_setname_np(pthread_self(), "filch-links");
	inputs_pause();
	be_prompt();
	for (;;) {
		uint64_t due, now;

		pthread_mutex_lock(&abroad.lock);
		cluster.now = now_ns();
		due = step();
		pthread_mutex_unlock(&abroad.lock);
		now = now_ns();
		net_wait(MIN(due - MIN(due, now), IDLE_NS));
	}
	return NULL;
}

int abroad_open(struct net_setup *setup)
{
	pthread_t thread;
	int status, err;

	setup->node = new_id();
	setup->doorbell = board.doorbell;
	setup->events.frame = on_frame;
	setup->events.broke = on_break;
	setup->events.pulse = cluster_heard;
	setup->events.gasp = cluster_gasp;
	status = net_open(setup);
	if (!status)
		status = dock_open();
	if (!status)
		status = lease_start();
	if (status)
		return status;
	cluster_start(&host, &(struct endpoint){ setup->node, setup->listen });
	abroad.wake_main = fd_set_aside(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	err = abroad.wake_main < 0 ? errno : thread_start(&thread, serve, NULL);
	abroad.open = !err;
	return err ? refuse(EX_OSERR, "cannot start a thread for the links: %s", strerror(err)) : 0;
}

enum admission abroad_join(const struct address *seeds, size_t count, uint64_t limit_ns, char **why)
{
	uint64_t until = now_ns() + limit_ns, knock_at = 0;

	abroad.answered = abroad.refused = false;
	abroad.failures = 0;
	/* If a member has answered, its broker is only being replaced. */
	while (cluster.standing == OUTSIDE && now_ns() < until && !stop_draining() &&
	       (abroad.answered || abroad.failures < count)) {
		if (!knock_at || (abroad.answered && now_ns() >= knock_at)) {
			knock_at = now_ns() + KNOCK_AGAIN_NS;
			for (size_t i = 0; i < count; i++)
				cluster_knock(&seeds[i]);
		}
		abroad_wait();
	}
	if (stop_draining())
		stop_allow();
	if (cluster.standing != OUTSIDE)
		return ADMITTED;
	*why = xformat("%s", abroad.failures ? abroad.why :
			     abroad.answered ? "it is full, or has no broker" :
					       "no answer");
	return abroad.refused ? TURNED_AWAY : NOBODY_THERE;
}

void abroad_found(uint64_t job_key, const void *charter, size_t size)
{
	cluster.now = now_ns();
	cluster_found(&(struct rules){ job_key, node.opt.lease_ns, node.opt.orphans,
				       node.opt.keep_going },
		      charter, size);
}

const void *abroad_charter(size_t *size)
{
	*size = cluster.charter_size;
	return cluster.charter;
}

void abroad_ready(void)
{
	board.keep_going = cluster.rules.keep_going;
	cluster_ready();
}

const struct endpoint *abroad_members(size_t *count)
{
	return cluster_members(count);
}

uint64_t abroad_self(void)
{
	return cluster.self.node;
}

void abroad_share(const void *note, size_t size)
{
	cluster_share(note, size);
}

void abroad_detach(void)
{
	if (!abroad.open)
		return;
	abroad.open = false;
	close(abroad.wake_main);
	net_detach();
	lodging_detach();
	lease_detach();
}
