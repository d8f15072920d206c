// SPDX-License-Identifier: MIT
/*
 * The agent's writes, syncs, renames and deletions, one by one: a seccomp listener logs
 * them, and fails the Nth or kills the agent there. It cannot see into io_uring, so that is off.
 */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "driver.h"

enum fault {
	FAIL_CALL,
	KILL_AGENT
};

static const struct {
	const char *call, *word;
} watched[] = {
	{ "pwrite64", "write" },  { "fdatasync", "sync" },   { "fsync", "sync" },
	{ "renameat", "rename" }, { "renameat2", "rename" }, { "unlinkat", "delete" },
};

static int listener;
static enum fault fault;
static atomic_int countdown; /* the fault comes when this reaches 0 */

static const char *word_for(int call)
{
	size_t i = 0;

	while (seccomp_syscall_resolve_name(watched[i].call) != call)
		i++;
	return watched[i].word;
}

static void log_call(const struct seccomp_notif *call)
{
	char link[64], path[PATH_MAX] = "/";
	const char *name;
	FILE *log = fopen("calls", "a");

	snprintf(link, sizeof(link), "/proc/%u/fd/%d", call->pid, (int)call->data.args[0]);
	CHECK(readlink(link, path, sizeof(path) - 1) > 0);
	name = strrchr(path, '/') + 1;
	if (strstr(name, ".seg"))
		name = "segment";
	else if (!strcmp(path, get_current_dir_name()))
		name = "..";
	fprintf(log, "%s %s, ", word_for(call->data.nr), name);
	fclose(log);
}

static void answer(const struct seccomp_notif *call)
{
	struct seccomp_notif_resp reply = { .id = call->id,
					    .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	if ((pid_t)call->pid != getpid()) {
		log_call(call);
		if (!--countdown) {
			reply = (struct seccomp_notif_resp){ .id = call->id, .error = -EIO };
			if (fault == KILL_AGENT)
				kill((pid_t)call->pid, SIGKILL);
		}
	}
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

static void *listen_to_calls(void *arg)
{
	for (;;) {
		struct seccomp_notif call = { 0 };

		if (!ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
			answer(&call);
	}
	return arg;
}

static void watch_calls(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	pthread_t thread;

	make_job();
	forbid(SCMP_SYS(io_uring_setup), SCMP_ACT_ERRNO(EPERM));
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		seccomp_rule_add(filter, SCMP_ACT_NOTIFY,
				 seccomp_syscall_resolve_name(watched[i].call), 0);
	if (seccomp_load(filter) || (listener = seccomp_notify_fd(filter)) < 0)
		SKIP("seccomp listeners are not allowed here");
	CHECK_EQ(pthread_create(&thread, NULL, listen_to_calls, NULL), 0);
}

static char *calls_of_a_run(void)
{
	test_write("calls", "");
	start();
	live_to += 10;
	finish_and_check();
	return test_read("calls", NULL);
}

#define SECURE "sync job.json, sync job, sync .., "
#define COPY "write segment, sync segment, sync job, write store.mark, "

TEST(order_of_a_first_run)
{
	watch_calls();
	CHECK_STR(calls_of_a_run(), SECURE "write store.mark, " COPY);
}

TEST(order_of_a_resume_with_a_new_manifest)
{
	watch_calls();
	calls_of_a_run();
	new_manifest = xformat("second");
	CHECK_STR(calls_of_a_run(),
		  "write job.json.new, sync job.json.new, rename job, sync job, " SECURE COPY
		  "sync store.mark, delete job, ");
}

TEST(manifest_is_written_again_after_a_failed_sync)
{
	watch_calls();
	countdown = 1;
	CHECK_HAS(calls_of_a_run(), "sync job.json, write job.json.new, sync job.json.new, rename");
	CHECK(file_holds(MANIFEST, "first"));
}

/* A resume, an append and a compaction. Returns whether it made @n calls. */
static bool survive_fault_at(int n)
{
	char *manifest = xformat("manifest %d", n);

	new_manifest = xformat("%s", manifest);
	countdown = n;
	start();
	live_to += 100;
	TICK_UNTIL(is_committed());
	live_from = live_to;
	live_to += 10;
	CHECK(saver_finish(PATIENCE));
	CHECK_STR(load(), "");
	CHECK(saw_all(live_from, live_to));
	CHECK(file_holds(MANIFEST, manifest));
	return countdown <= 0;
}

static void try_every_call(enum fault kind)
{
	int n = 1;

	watch_calls();
	calls_of_a_run();
	fault = kind;
	while (survive_fault_at(n))
		n++;
	CHECK_GE(n, 20);
}

TEST(each_call_fails_once)
{
	try_every_call(FAIL_CALL);
	CHECK_GE(test_count(said(), "Input/output error"), 15);
	CHECK_EQ(test_count(said(), "is regained"), test_count(said(), "is lost"));
}

TEST(agent_is_killed_at_each_call)
{
	try_every_call(KILL_AGENT);
	CHECK_STR(said(), "");
}
