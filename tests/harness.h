/* SPDX-License-Identifier: MIT */
/*
 * The test harness. It supplies main():
 *
 *	TEST(fib_of_ten)
 *	{
 *		struct prog *fib = prog_run(built("examples/fib"), "10");
 *
 *		CHECK_EXIT(fib, 0);
 *		CHECK_STR(fib->out, "55\n");
 *	}
 *
 * Each test runs in a child, in its own process group, with a time limit. Its current folder
 * is an empty scratch folder that also holds XDG_STATE_HOME, and no FILCH_ variable is set.
 * Afterwards its processes are killed and the folder is removed, so a test frees nothing.
 * What it printed is shown if it fails.
 *
 * `PROGRAM [-v] [NAME...]` runs the named tests; -v shows what passing tests print too.
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <sys/types.h>

#include "base/base.h"

#define TEST_SKIPPED 4

struct test {
	const char *name;
	void (*body)(void);
	unsigned int seconds;
	struct test *next;
};

void test_register(struct test *test);

#define TEST_LIMIT(name, seconds)                                                     \
	static void test_body_##name(void);                                           \
	__attribute__((constructor)) static void test_add_##name(void)                \
	{                                                                             \
		static struct test test = { #name, test_body_##name, seconds, NULL }; \
		test_register(&test);                                                 \
	}                                                                             \
	static void test_body_##name(void)

#define TEST(name) TEST_LIMIT(name, 60)

/* Checks. A failed one ends the test. */

#define HERE __FILE__, __LINE__

_Noreturn void test_fail(const char *file, int line, const char *fmt, ...) PRINTF(3, 4);
_Noreturn void test_skip(const char *fmt, ...) PRINTF(1, 2);
void test_same(const char *file, int line, const char *what, const char *got, const char *want);
void test_contains(const char *file, int line, const char *what, const char *text, const char *part,
		   bool wanted);

#define FAIL(...) test_fail(HERE, __VA_ARGS__)
#define SKIP(...) test_skip(__VA_ARGS__)
#define CHECK(cond) ((cond) ? (void)0 : FAIL("%s is false", #cond))

#define CHECK_OP(a, op, b)                                                             \
	do {                                                                           \
		long long a_ = (long long)(a), b_ = (long long)(b);                    \
		if (!(a_ op b_))                                                       \
			FAIL("%s %s %s is false: %lld and %lld", #a, #op, #b, a_, b_); \
	} while (0)

#define CHECK_EQ(a, b) CHECK_OP(a, ==, b)
#define CHECK_NE(a, b) CHECK_OP(a, !=, b)
#define CHECK_LE(a, b) CHECK_OP(a, <=, b)
#define CHECK_GE(a, b) CHECK_OP(a, >=, b)
#define CHECK_STR(got, want) test_same(HERE, #got, got, want)
#define CHECK_HAS(text, part) test_contains(HERE, #text, text, part, true)
#define CHECK_LACKS(text, part) test_contains(HERE, #text, text, part, false)

/* Poll @cond, and fail if it is still false after @limit nanoseconds. */
#define WAIT_WITHIN(limit, cond)                                        \
	for (uint64_t end_ = now_ns() + (limit); !(cond); test_pause()) \
		if (now_ns() > end_)                                    \
	FAIL("gave up waiting for %s", #cond)

#define WAIT_FOR(cond) WAIT_WITHIN(30 * SEC, cond)

/* Between two looks at a condition. */
void test_pause(void);

/* Files. */

/* The absolute path of @path in the build folder, and in the checkout. */
char *built(const char *path);
char *in_source(const char *path);

/* The absolute path of the program @name in this test's progs/, or else in the harness's. */
char *test_prog(const char *name);

/* A file's bytes and a NUL, or NULL if it cannot be opened. @size may be NULL. */
char *test_read(const char *path, size_t *size);
void test_write(const char *path, const char *text);
bool test_exists(const char *path);

/* As rm -rf. */
void test_remove(const char *path);

/* Make the empty folder @scratch this process's place of work, as described above. */
void scratch_enter(const char *scratch);

/* How often @part occurs in @text, which may be NULL. */
unsigned int test_count(const char *text, const char *part);

/* Programs. Each inherits the test's environment, and leads a process group. */

struct prog {
	pid_t pid;
	bool ended;
	uint64_t started, took;
	int status;	 /* the exit status, or 128 + the signal */
	char *out, *err; /* as of the last prog_wait() or prog_peek() */
	size_t out_size;
	char *command, *out_path, *err_path;
};

/* Start @argv, searching PATH. @prepare, unless NULL, runs in the child before the exec. */
struct prog *prog_startv(const char *const argv[], void (*prepare)(void));

/* Wait for the end. These two return @prog, with its output up to date. */
struct prog *prog_wait(struct prog *prog);
struct prog *prog_peek(struct prog *prog);
bool prog_ended(struct prog *prog);

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define prog_start(...) prog_startv(ARGV(__VA_ARGS__), NULL)
#define prog_run(...) prog_wait(prog_start(__VA_ARGS__))

/* Wait for @prog and check its status. Returns @prog. */
#define CHECK_EXIT(prog, want) test_exit(HERE, prog, want)
struct prog *test_exit(const char *file, int line, struct prog *prog, int want);

/* Print the last few programs' commands and standard error, as a failed check does. */
void progs_describe(void);

/* A status of waitpid() as a shell would give it. */
int shell_status(int status);

/* Processes. */

/* Whether @pid exists and is no zombie. */
bool pid_alive(pid_t pid);

struct pids {
	size_t count;
	pid_t pid[256];
};

enum pid_field {
	PID_PARENT,
	PID_GROUP
};

/* The live processes whose parent or process group is @value. */
struct pids pids_where(enum pid_field field, pid_t value);

#endif
