// SPDX-License-Identifier: MIT
/* The examples give the known answers, and are clean under ASan and UBSan. */
#include "harness/jobs.h"

#define T1 "nodes 4130071, leaves 3305118, depth 10\n"
#define T3 "nodes 4112897, leaves 3599034, depth 1572\n"

static void check_example(const char *name, const char *argument, const char *answer)
{
	struct prog *prog = prog_start(built(xformat("examples/%s", name)), argument);

	CHECK_STR(CHECK_PRINTS(prog, answer)->err, "");
}

TEST(fib)
{
	check_example("fib", "0", "0\n");
	check_example("fib", "1", "1\n");
	check_example("fib", "40", "102334155\n");
}

TEST(queens)
{
	check_example("queens", "1", "1\n");
	check_example("queens", "3", "0\n");
	check_example("queens", "8", "92\n");
	check_example("queens", "13", "73712\n");
}

TEST(uts_t1)
{
	check_example("uts", "T1", T1);
}

TEST(uts_t3)
{
	check_example("uts", "T3", T3);
}

TEST_LIMIT(uts_t3l, 180)
{
	check_example("uts", "T3L", "nodes 111345631, leaves 89076904, depth 17844\n");
}

/* The demo searches T1L. */
TEST_LIMIT(the_demo, 180)
{
	struct prog *demo = CHECK_EXIT(prog_start(in_source("tools/demo.sh"), built(".")), 0);

	CHECK_HAS(demo->out, "nodes 102181082, leaves 81746377, depth 13\n");
}

TEST(bad_arguments_are_named)
{
	static const char *const cases[][2] = {
		{ "fib", "abc" },
		{ "fib", "-1" },
		{ "fib", "93" },
		{ "fib", "" },
		{ "fib", "4x" },
		{ "queens", "0" },
		{ "queens", "99999999999999999999" },
		{ "uts", "T2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *example = built(xformat("examples/%s", cases[i][0]));

		CHECK_HAS(CHECK_EXIT(prog_start(example, cases[i][1]), EX_USAGE)->err,
			  xformat("'%s'", cases[i][1]));
		CHECK_HAS(CHECK_EXIT(prog_start(example), EX_USAGE)->err, "usage");
	}
}

static struct prog *start_sanitized(const char *name, const char *argument)
{
	return start_job(3, built(xformat("sanitized/examples/%s", name)), argument);
}

/* A worker that a sanitizer ends is replaced, so the right answer alone proves nothing. */
static void check_clean(struct prog *prog)
{
	prog_wait(prog);
	CHECK_LACKS(prog->err, "Sanitizer");
	CHECK_LACKS(prog->err, "ASan");
	CHECK_LACKS(prog->err, "runtime error");
}

static void check_sanitized(const char *name, const char *argument, const char *answer)
{
	struct prog *prog = start_sanitized(name, argument);

	check_clean(prog);
	CHECK_EQ(stats_of(CHECK_PRINTS(prog, answer)).failures, 0);
}

TEST(sanitized_fib)
{
	check_sanitized("fib", "35", "9227465\n");
}

TEST(sanitized_queens)
{
	check_sanitized("queens", "12", "14200\n");
}

TEST(sanitized_uts)
{
	check_sanitized("uts", "T3", T3);
}

TEST(sanitized_recovery_and_resume)
{
	struct prog *prog = start_sanitized("queens", "14");
	pid_t master = job_await(3).master;

	CHECK(kill(master, SIGKILL) == 0);
	WAIT_FOR(job_look().master != master);
	kill(prog->pid, SIGTERM);
	check_clean(prog);
	check_sanitized("queens", "14", "365596\n");
}
