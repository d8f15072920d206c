// SPDX-License-Identifier: MIT
/* Nodes of one worker each, on loopback, with a store each in one job folder. */
#include <sys/param.h>

#include "bench.h"
#include "harness/nodes.h"

#define STEAL_MOST_US 100
#define UTS_ROUNDS 4
#define KILL_ROUNDS 6
#define KILL_MOST_MS 50
#define JOIN_ROUNDS 11
#define JOIN_MOST_MS 50
#define TRANSFER_ROUNDS 4
#define TRANSFER_LEAST_PERCENT 80
#define POLICY_ROUNDS 4

#define REMOTE(...) ARGV(test_prog("remote"), __VA_ARGS__)

static void tidy(void)
{
	static const char *const names[] = { JOB, MARKS, "go", "hurry", "fetching" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		test_remove(names[i]);
}

/* Returns when the run starts. */
static uint64_t assemble(struct nodes *all, size_t count)
{
	tidy();
	nodes_add(all, count);
	flag_raise("go");
	return now_ns();
}

void row_steal(void)
{
	struct nodes all = { .argv = REMOTE("steals") };
	uint64_t *gaps;
	size_t count;
	char *line;
	uint64_t tail;
	double middle;

	assemble(&all, 2);
	CHECK_NODES_EXIT(&all, 0);
	line = all.at[0]->out;
	count = test_count(line, "\n");
	CHECK_GE(count, 100);
	gaps = xalloc(count * sizeof(*gaps));
	for (size_t i = 0; i < count; i++)
		gaps[i] = strtoull(line, &line, 10);
	middle = (double)median_of(gaps, count) / USEC;
	tail = gaps[count - 1 - count / 100];
	report("a remote steal over loopback", xformat("%.0f us", middle),
	       xformat("< %d us", STEAL_MOST_US), middle < STEAL_MOST_US,
	       xformat("median of %zu; 99%% under %.0f us", count, (double)tail / USEC));
}

static void compare_uts(const char *tree, double target)
{
	const char *const *argv = ARGV(built("examples/uts"), tree);
	uint64_t one = UINT64_MAX, two = UINT64_MAX;
	long steals = 0;

	for (int round = 0; round < UTS_ROUNDS; round++) {
		struct prog *alone = CHECK_EXIT(start_afresh(2, argv), 0);
		struct nodes all = { .argv = argv };

		assemble(&all, 2);
		CHECK_STR(CHECK_EXIT(all.at[0], 0)->out, alone->out);
		CHECK_NODES_EXIT(&all, 0);
		one = MIN(one, alone->took);
		two = MIN(two, all.at[0]->took);
		steals += nodes_stats(&all).borrowed;
	}
	report(xformat("uts %s: two nodes against two workers", tree),
	       xformat("%.3fx", (double)two / (double)one), xformat("<= %gx", target),
	       (double)two <= target * (double)one,
	       xformat("%.2f s on one node; %ld remote steals", (double)one / SEC,
		       steals / UTS_ROUNDS));
}

void row_nodes(void)
{
	compare_uts("T1L", 1.05);
	compare_uts("T3L", 1.15);
}

/* In ms, until the youngest node exits. With @kill_at, node @victim is killed that long in. */
static double time_naps(size_t count, const char *policy, const char *tasks, const char *ms,
			size_t victim, uint64_t kill_at)
{
	struct nodes all = { .argv = REMOTE("naps", tasks, ms),
			     .options = ARGV("--orphans", policy) };
	uint64_t start = assemble(&all, count), end;
	long n = strtol(tasks, NULL, 10);

	if (kill_at) {
		await_time(start + kill_at);
		node_kill(all.at[victim]);
	}
	prog_wait(all.at[count - 1]);
	end = now_ns();
	CHECK_NODES_PRINT(&all, xformat("%ld\n", n * (n - 1) / 2));
	return (double)(end - start) / MSEC;
}

/* A third node that works until its death should spare each of the two others half that time. */
void row_node_kill(void)
{
	double added[2] = { 0 }, calm = 0;

	for (int round = 0; round < KILL_ROUNDS; round++) {
		uint64_t kill_at = SEC / 2 + round * 101 * MSEC;

		calm += time_naps(2, "inherit", "500", "10", 0, 0) / KILL_ROUNDS;
		for (size_t victim = 0; victim < 2; victim++)
			added[victim] += (time_naps(3, "inherit", "500", "10", victim, kill_at) +
					  (double)kill_at / MSEC / 2) /
					 KILL_ROUNDS;
	}
	for (size_t victim = 2; victim--;)
		report(victim ? "500 tasks of 10 ms, a node killed" : "the same, the lead killed",
		       xformat("%+.0f ms", added[victim] - calm), xformat("< +%d ms", KILL_MOST_MS),
		       added[victim] - calm < KILL_MOST_MS,
		       xformat("mean of %d, with the lost leaf", KILL_ROUNDS));
}

void row_orphans(void)
{
	static const char *const policies[] = { "inherit", "salvage" };
	double took[2] = { 0 };

	for (int round = 0; round < 2 * POLICY_ROUNDS; round++)
		took[round % 2] += time_naps(8, policies[round % 2], "256", "100", round / 2,
					     SEC + round / 2 * 325 * MSEC) /
				   POLICY_ROUNDS;
	report("8 nodes, one killed: inherit against salvage", xformat("%.3fx", took[0] / took[1]),
	       "<= 1x", took[0] <= took[1],
	       xformat("256 tasks of 100 ms; %.0f ms and %.0f ms", took[0], took[1]));
}

void row_join(void)
{
	struct nodes all = { .argv = REMOTE("naps", "10000", "20") };
	uint64_t took[JOIN_ROUNDS];
	double middle;

	assemble(&all, 1);
	for (int round = 0; round < JOIN_ROUNDS; round++) {
		struct prog *node = node_launch(&all);
		char *began = xformat("<began %d at ", node->pid);

		await_time(node->started + 200 * MSEC);
		WAIT_FOR(test_count(test_read(MARKS, NULL), began));
		took[round] =
			strtoull(strstr(test_read(MARKS, NULL), began) + strlen(began), NULL, 10) -
			node->started;
	}
	flag_raise("hurry");
	CHECK_NODES_PRINT(&all, "49995000\n");
	middle = (double)median_of(took, JOIN_ROUNDS) / MSEC;
	report("a node's launch to its first task", xformat("%.1f ms", middle),
	       xformat("< %d ms", JOIN_MOST_MS), middle < JOIN_MOST_MS,
	       xformat("median of %d; least %.1f ms", JOIN_ROUNDS, (double)took[0] / MSEC));
}

static double rate_of(const struct prog *prog, double best)
{
	return MAX(best, (double)GIB / strtod(prog->out, NULL));
}

void row_transfer(void)
{
	const char *size = xformat("%zu", GIB);
	double ours = 0, fresh = 0, reused = 0;

	for (int round = 0; round < TRANSFER_ROUNDS; round++) {
		struct nodes all = { .argv = REMOTE("blob", size) };

		assemble(&all, 2);
		CHECK_NODES_EXIT(&all, 0);
		ours = rate_of(all.at[0], ours);
		fresh = rate_of(CHECK_EXIT(prog_start(test_prog("plain-tls"), size, "fresh"), 0),
				fresh);
		reused = rate_of(CHECK_EXIT(prog_start(test_prog("plain-tls"), size, "reused"), 0),
				 reused);
	}
	report("a blob of 1 GiB against plain TLS", xformat("%.0f%%", 100 * ours / fresh),
	       xformat(">= %d%%", TRANSFER_LEAST_PERCENT),
	       100 * ours >= TRANSFER_LEAST_PERCENT * fresh,
	       xformat("%.2f GB/s; TLS %.2f, or %.2f if it keeps nothing", ours, fresh, reused));
}
