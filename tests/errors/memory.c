// SPDX-License-Identifier: MIT
/* The kernel kills workers for lack of memory, in a small cgroup below the test's own. */
#include <errno.h>

#include "base/cgroup.h"
#include "harness/jobs.h"

#define LIMIT "200M"
#define HOGS 5

static char *group;

static bool set(const char *name, const char *value)
{
	int fd = open(xformat("%s/%s", group, name), O_WRONLY);
	bool done = fd >= 0 && write(fd, value, strlen(value)) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

/* The walk goes on to the ancestors, which are not ours to use. */
static void make_group(const char *folder, bool v2, void *data)
{
	bool *tried = data;

	if (group || tried[v2])
		return;
	tried[v2] = true;
	group = xformat("%s/filch-test-%d", folder, getpid());
	if (!mkdir(group, 0755) && set(v2 ? "memory.max" : "memory.limit_in_bytes", LIMIT)) {
		set(v2 ? "memory.swap.max" : "memory.swappiness", "0");
		return;
	}
	rmdir(group);
	group = NULL;
}

static void enter_group(void)
{
	if (!set("cgroup.procs", "0"))
		_exit(TEST_SKIPPED);
}

/* Nothing is checked before the group is gone, since a failed check ends the test. */
static struct prog *run_confined(const char *mode, const char *megabytes)
{
	uint64_t deadline = now_ns() + 30 * SEC;
	bool tried[2] = { false, false };
	struct prog *prog;

	cgroup_walk(&(struct cgroup_walk){ OWN_CGROUPS, OWN_MOUNTS, "memory", make_group, tried });
	if (!group)
		SKIP("cannot make a memory cgroup");
	prog = filch_startv(2, UNNAMED, ARGV(test_prog("hogs"), mode, megabytes), enter_group);
	while (!prog_ended(prog) && now_ns() < deadline)
		test_pause();
	if (!prog_ended(prog))
		kill(-prog->pid, SIGKILL);
	WAIT_FOR(!rmdir(group) || errno != EBUSY);
	if (prog_wait(prog)->status == TEST_SKIPPED)
		SKIP("cannot enter a memory cgroup");
	return prog;
}

TEST(tasks_that_fit_one_at_a_time_succeed)
{
	struct prog *prog = CHECK_PRINTS(run_confined("herd", "130"), "10\n");

	CHECK_HAS(prog->err, "killed for lack of memory; going on with 1 at a time");
	CHECK_EQ(stats_of(prog).failures, 1);
	CHECK_EQ(marks("hog"), HOGS + 1);
}

TEST(a_task_that_does_not_fit_alone_is_reported)
{
	CHECK_HAS(CHECK_EXIT(run_confined("one", "400"), EX_SOFTWARE)->err,
		  "task hog(i=9, megabytes=400) was killed for lack of memory");
	CHECK_EQ(marks("hog"), 2);
}
