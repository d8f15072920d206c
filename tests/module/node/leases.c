// SPDX-License-Identifier: MIT
/* A cluster's nodes hold their leases in the kernel. */
#include <jansson.h>
#include <sys/pidfd.h>

#include "base/fd.h"
#include "node.h"

#define LEASE "3s"

static struct nodes waiting_nodes(size_t count, const char *lease)
{
	static const char *argv[] = { NULL, "well", NULL }, *options[] = { "--lease", NULL, NULL };
	struct nodes all = { .argv = argv, .options = options };

	argv[0] = test_prog("mortal");
	options[1] = lease;
	flag_raise(SLOW);
	nodes_add(&all, count);
	for (size_t i = 0; i < count; i++)
		node_pid(all.at[i], "filch-worker");
	WAIT_LONG(marks("ran"));
	return all;
}

static void finish(struct nodes *all)
{
	flag_raise("go");
	CHECK_NODES_PRINT(all, MORTAL_ANSWER);
}

/* All that could renew the lease, or kill a worker. */
static void signal_keepers(struct prog *node, int signal)
{
	CHECK(kill(node_pid(node, "filch-lease"), signal) == 0 && kill(node->pid, signal) == 0);
}

/* The node's own open file. */
static int device_of(const struct prog *node)
{
	for (int fd = OWN_FD_MIN; fd < OWN_FD_MIN + 100; fd++) {
		char *target = realpath(xformat("/proc/%d/fd/%d", node->pid, fd), NULL);

		if (target && !strcmp(target, FILCH_DEVICE))
			return pidfd_getfd(pidfd_of(node->pid), fd, 0);
	}
	FAIL("the node has not opened %s", FILCH_DEVICE);
}

GUEST_TEST(the_kernel_fences_a_stopped_node_and_it_rejoins)
{
	struct search first, second;
	struct filch_event event;
	struct pids workers;
	int device;

	become_user();
	first = search_start(ARGV("--listen", "127.0.0.1", "--job", JOB, "--lease", LEASE));
	second = search_start(ARGV("--join", JOB));
	search_await_work(second);
	WAIT_LONG((workers = node_pids(second.node, "filch-worker")).count == SEARCH_WORKERS);
	device = device_of(second.node);

	signal_keepers(second.node, SIGSTOP);
	event = next_event(device, FILCH_EVENT_FENCE);
	beats_note_fence(second.beats, &event);
	CHECK_EQ(event.flags, FILCH_FENCE_EXPIRED);
	CHECK_EQ(event.fence.killed, SEARCH_WORKERS);
	WAIT_LONG(!pid_alive(workers.pid[0]) && !pid_alive(workers.pid[1]));
	WAIT_LONG(search_said(first, SAID_LOST));

	signal_keepers(second.node, SIGCONT);
	search_await_work(second);
	CHECK(search_said(second, "the kernel has fenced its workers"));
	WAIT_LONG(test_count(prog_run("filch", "status", JOB)->out, "detector") == 2);
	search_check_fences(second);
}

/* As when a scheduler suspends the job: there is no broker left to join. */
GUEST_TEST(a_cluster_that_was_stopped_as_a_whole_goes_on)
{
	struct nodes all = waiting_nodes(2, "2s");

	for (size_t i = 0; i < all.count; i++)
		CHECK(kill(-all.at[i]->pid, SIGSTOP) == 0);
	for (size_t i = 0; i < all.count; i++)
		WAIT_LONG(!node_pids(all.at[i], "filch-worker").count);
	for (size_t i = 0; i < all.count; i++)
		node_thaw(all.at[i]);
	WAIT_LONG(marks("ran") > 1);
	finish(&all);
}

GUEST_TEST(a_lone_node_that_is_stopped_keeps_its_workers)
{
	struct nodes all = waiting_nodes(1, "200ms");

	signal_keepers(all.at[0], SIGSTOP);
	sleep(1);
	signal_keepers(all.at[0], SIGCONT);
	finish(&all);
	CHECK_EQ(marks("ran"), 1);
	CHECK_EQ(node_stats(all.at[0]).fences, 0);
}

static uint64_t id_of_node(void)
{
	const char *status = prog_run("filch", "status", "--json", JOB)->out;
	json_t *nodes = json_object_get(json_loads(status, 0, NULL), "nodes");

	return strtoull(json_string_value(json_object_get(json_array_get(nodes, 0), "id")) ?: "0",
			NULL, 16);
}

/* As after a suspend, which the driver's clock does not count: no renewal is due for minutes. */
GUEST_TEST(a_fence_is_noticed_before_the_next_renewal)
{
	struct nodes all = waiting_nodes(1, "1h");
	uint64_t id;

	WAIT_LONG((id = id_of_node()));
	CHECK_EQ(lease(device_of(all.at[0]), FILCH_IOC_FENCE, id, 1, 0), 0);
	WAIT_FOR(nodes_said(&all, SAID_FENCED));
}

static void run_without_a_lease(void)
{
	struct nodes all = waiting_nodes(1, LEASE);

	finish(&all);
	CHECK_EQ(nodes_said(&all, "going on without the kernel module"), 1);
	CHECK_EQ(node_stats(all.at[0]).fences, 0);
}

GUEST_TEST(a_node_that_is_refused_a_lease_goes_on_without)
{
	with_limit("max_events", 0, run_without_a_lease);
}

static bool can_open_device(void)
{
	return open(FILCH_DEVICE, O_RDWR | O_CLOEXEC) >= 0;
}

/* With the agent dead, the driver's is the last close, and comes before its workers' death. */
static void kill_a_node(void)
{
	struct nodes all;

	become_user();
	all = waiting_nodes(1, "1h");
	node_freeze(all.at[0]);
	CHECK(kill(node_pid(all.at[0], "filch-lease"), SIGKILL) == 0);
	WAIT_LONG(!node_pids(all.at[0], "filch-lease").count);
	CHECK(!can_open_device());
	CHECK(kill(all.at[0]->pid, SIGKILL) == 0);
	WAIT_FOR(can_open_device());
}

GUEST_TEST(a_killed_node_gives_back_its_file)
{
	with_limit("max_files", 1, kill_a_node);
}
