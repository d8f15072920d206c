// SPDX-License-Identifier: MIT
/* Runs each test in a child, cleans up after it, and prints KTAP. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

enum {
	TIMED_OUT = -1,
	INTERRUPTED = -2
};

static struct test *tests, **last_test = &tests;
static sigset_t awaited;
static bool verbose;

void test_register(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

static _Noreturn void enter(const struct test *test, const char *scratch)
{
	setpgid(0, 0);
	sigprocmask(SIG_UNBLOCK, &awaited, NULL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	scratch_enter(scratch);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(open("../log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	test->body();
	exit(0);
}

/* Orphans are ours, and are reaped at once so that a test can see them go. */
static int await_test(pid_t pid, unsigned int seconds)
{
	int status, signal;

	alarm(seconds);
	while ((signal = sigwaitinfo(&awaited, NULL)) == SIGCHLD || signal < 0)
		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
			if (ended == pid)
				return shell_status(status);
	return signal == SIGALRM ? TIMED_OUT : INTERRUPTED;
}

static void kill_descendants(void)
{
	do {
		struct pids children = pids_where(PID_PARENT, getpid());

		for (size_t i = 0; i < children.count; i++)
			kill(children.pid[i], SIGKILL);
	} while (waitpid(-1, NULL, 0) > 0);
}

static void show_log(const char *log)
{
	while (*log) {
		int length = (int)strcspn(log, "\n");

		printf("# %.*s\n", length, log);
		log += length + (log[length] == '\n');
	}
}

static void report(const struct test *test, int number, int status, const char *log)
{
	if (status == TEST_SKIPPED) {
		printf("ok %d %s # SKIP %.*s\n", number, test->name, (int)strcspn(log, "\n"), log);
		return;
	}
	if (status || verbose)
		show_log(log);
	if (status == TIMED_OUT)
		printf("# still running after %u s\n", test->seconds);
	else if (status > 1)
		printf("# ended with status %d\n", status);
	printf("%sok %d %s\n", status ? "not " : "", number, test->name);
}

static int run_test(const struct test *test, int number)
{
	char *scratch = xformat("%s/filch-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	pid_t pid;
	int status;

	CHECK(mkdtemp(scratch));
	fflush(stdout);
	pid = fork();
	CHECK(pid >= 0);
	if (!pid)
		enter(test, scratch);
	status = await_test(pid, test->seconds);
	alarm(0);
	kill_descendants();
	report(test, number, status, test_read(xformat("%s/log", scratch), NULL) ?: "");
	test_remove(scratch);
	if (status == INTERRUPTED)
		exit(1);
	return status;
}

static bool picked(const struct test *test, char **names)
{
	for (char **name = names; *name; name++)
		if (!strcmp(*name, test->name))
			return true;
	return !*names;
}

static void take_signals(void)
{
	static const int signals[] = { SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* A shell starts background jobs with SIGINT ignored, and tests would inherit that.
		 */
		signal(signals[i], SIG_DFL);
		sigaddset(&awaited, signals[i]);
	}
	sigprocmask(SIG_BLOCK, &awaited, NULL);
}

int main(int argc, char **argv)
{
	int count = 0, number = 0, failed = 0, skipped = 0;
	char **names;

	verbose = argc > 1 && !strcmp(argv[1], "-v");
	names = argv + 1 + verbose;
	for (const struct test *test = tests; test; test = test->next)
		count += picked(test, names);
	if (count < argc - 1 - verbose) {
		fprintf(stderr, "usage: %s [-v] [TEST...], with tests from:\n", argv[0]);
		for (const struct test *test = tests; test; test = test->next)
			fprintf(stderr, "  %s\n", test->name);
		return EX_USAGE;
	}

	take_signals();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	printf("KTAP version 1\n1..%d\n", count);
	for (const struct test *test = tests; test; test = test->next) {
		int status;

		if (!picked(test, names))
			continue;
		status = run_test(test, ++number);
		skipped += status == TEST_SKIPPED;
		failed += status && status != TEST_SKIPPED;
	}
	if (failed)
		return 1;
	return skipped == count ? TEST_SKIPPED : 0;
}
