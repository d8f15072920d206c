// SPDX-License-Identifier: MIT
/* The module changes when a death is known, and nothing else. */
#include <sched.h>
#include <sys/mount.h>

#include "node.h"

#define GROUP "/sys/fs/cgroup/hogs"
#define EVENTS_ALLOWED 8

static void hide_device(void)
{
	CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	CHECK(mount(FILCH_DEVICE, FILCH_DEVICE, NULL, MS_BIND, NULL) == 0);
	CHECK(mount(NULL, FILCH_DEVICE, NULL, MS_REMOUNT | MS_BIND | MS_NODEV, NULL) == 0);
}

static void check_detector(void (*prepare)(void), const char *name)
{
	struct prog *prog = filch_startv(1, NAMED, ARGV(test_prog("mortal"), "well"), prepare);

	job_await(1);
	CHECK_HAS(prog_run("filch", "status", JOB)->out, xformat("detector    %s\n", name));
	kill_everything(prog);
	test_remove(JOB);
	test_remove(MARKS);
}

GUEST_TEST(the_status_names_the_detector)
{
	flag_raise(SLOW);
	check_detector(hide_device, "pidfd");
	become_user();
	check_detector(NULL, "module");
}

/* In a folder of its own, for the marks and the flags. */
static char *outcome(void (*prepare)(void), const char *const argv[])
{
	struct prog *prog;
	char *text;

	CHECK(mkdir("run", 0755) == 0 && chdir("run") == 0);
	prog = prog_wait(prog_startv(argv, prepare));
	text = xformat("%s%sstatus %d, %u tries", prog->out, prog->err, prog->status, marks(NULL));
	CHECK(chdir("..") == 0);
	test_remove("run");
	return text;
}

static void check_same(const char *const argv[], const char *said, const char *end)
{
	char *with = outcome(NULL, argv);

	CHECK_STR(with, outcome(hide_device, argv));
	CHECK_HAS(with, said);
	CHECK_HAS(with, end);
}

GUEST_TEST(deaths_are_judged_as_without_the_module)
{
	const char *mortal = test_prog("mortal");

	setenv("FILCH_WORKERS", "1", 1);
	check_same(ARGV(mortal, "kill"), MORTAL_ANSWER, "status 0, 2 tries");
	check_same(ARGV(mortal, "exit"), "3 times: it called exit(3)", "status 70, 3 tries");
	check_same(ARGV(mortal, "_exit"), "its worker with status 4", "status 70, 3 tries");
	check_same(ARGV(mortal, "fault"), "3 times: Segmentation fault", "status 70, 3 tries");
}

static void confine(void)
{
	put("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK(mkdir(GROUP, 0755) == 0 || errno == EEXIST);
	put(GROUP "/memory.max", "64M");
	put(GROUP "/cgroup.procs", "0");
}

GUEST_TEST(a_lack_of_memory_is_judged_as_without_the_module)
{
	const char *hogs = built("tests/errors/progs/hogs");

	confine();
	setenv("FILCH_WORKERS", "2", 1);
	check_same(ARGV(hogs, "one", "100"), "was killed for lack of memory, even",
		   "status 70, 2 tries");
}

/* The second worker cannot be registered, so that the driver must judge its death by itself. */
static void starve_then_kill(void)
{
	struct prog *prog;

	confine();
	flag_raise(SLOW);
	prog = start_unnamed(1, test_prog("mortal"), "starve");
	WAIT_LONG(marks("ran"));
	set_parameter("max_events", "0");
	flag_raise("eat");
	WAIT_LONG(marks("ran") == 2);
	CHECK(kill(marker("ran"), SIGKILL) == 0);
	flag_raise("go");
	CHECK_EQ(stats_of(CHECK_PRINTS(prog, MORTAL_ANSWER)).failures, 2);
}

GUEST_TEST(a_kill_is_not_taken_for_an_earlier_lack_of_memory)
{
	with_limit("max_events", EVENTS_ALLOWED, starve_then_kill);
}

/* What the two live workers do not hold is free, after many times the quota has been used. */
static void churn(void)
{
	struct prog *prog;
	int device;

	become_user();
	flag_raise(SLOW);
	prog = start_unnamed(2, test_prog("mortal"), "churn");
	WAIT_LONG(marks("ran") > CHURNS + CHURNS / 2);
	device = device_open();
	for (int i = 2; i < EVENTS_ALLOWED; i++)
		CHECK_EQ(watch(device, sleeper(), 0, 0), 0);
	flag_raise("go");
	CHECK_EQ(stats_of(CHECK_PRINTS(prog, MORTAL_ANSWER)).failures, CHURNS / 2);
}

GUEST_TEST(runs_and_kills_give_back_their_quota)
{
	with_limit("max_events", EVENTS_ALLOWED, churn);
}
