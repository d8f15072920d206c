// SPDX-License-Identifier: MIT
/* --time-limit and --stop-signal save the long tasks' states, and exit 75. */
#include "harness/jobs.h"

#define STEPS 2000
#define LIMIT (2 * SEC)

static const char *both_output(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (int i = 0; i < 2 * STEPS; i++)
		fprintf(out, "%d %d\n", i / STEPS, i % STEPS);
	fprintf(out, "%d\n", 2 * STEPS);
	fclose(out);
	return text;
}

/* With so small a budget no save ever comes due, so any state is the drain's. */
static struct prog *start_climb(const char *option, const char *value, const char *mode)
{
	return prog_start(built("bin/filch"), "run", "-w", "2", "--stats", "--job", JOB,
			  "--overhead", "0.000000001", option, value, "--", test_prog("climb"),
			  mode);
}

static void check_stopped(struct prog *prog)
{
	CHECK_HAS(CHECK_EXIT(prog, EX_TEMPFAIL)->err, "To resume");
	CHECK_EQ(pids_where(PID_GROUP, prog->pid).count, 0);
	CHECK_STR(job_look().state, "stopped");
	flag_lower(SLOW);
}

static void check_both_go_on(void)
{
	CHECK_PRINTS(start_job(2, test_prog("climb"), "both"), both_output());
	CHECK_EQ(marks("restored"), 2);
	CHECK_EQ(marks("from the start"), 2);
}

static void run_to_the_limit(const char *mode)
{
	struct prog *prog = start_climb("--time-limit", "2s", mode);

	check_stopped(prog);
	CHECK_GE(prog->took, LIMIT / 2);
	CHECK_LE(prog->took, LIMIT);
}

TEST(the_time_limit_saves_long_tasks)
{
	flag_raise(SLOW);
	run_to_the_limit("both");
	check_both_go_on();
}

TEST(the_time_limit_holds_though_a_task_gives_no_state)
{
	flag_raise(SLOW);
	run_to_the_limit("stuck");
	CHECK_PRINTS(start_job(2, test_prog("climb"), "stuck"), "7\n");
}

TEST(the_time_limit_holds_in_main)
{
	flag_raise("main is slow");
	run_to_the_limit("main");
	flag_lower("main is slow");
	CHECK_EXIT(start_job(2, test_prog("climb"), "main"), 0);
	CHECK_EQ(marks("from the start"), 1);
}

TEST(a_job_that_ends_sooner_is_left_alone)
{
	CHECK_PRINTS(start_climb("--time-limit", "1h", "both"), both_output());
}

static void stop_by(const char *stop_signal, int number, bool whole_group)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_climb("--stop-signal", stop_signal, "both");
	WAIT_FOR(marks("step of 0") > 2 && marks("step of 1") > 2);
	CHECK(kill(whole_group ? -prog->pid : prog->pid, number) == 0);
	check_stopped(prog);
	CHECK_EQ(stats_of(prog).failures, 0);
}

TEST(the_stop_signal_saves_long_tasks)
{
	stop_by("USR1", SIGUSR1, false);
	check_both_go_on();
}

TEST(also_when_every_process_gets_it)
{
	stop_by("USR1", SIGUSR1, true);
	check_both_go_on();
}

TEST(also_when_it_is_term)
{
	stop_by("TERM", SIGTERM, true);
	check_both_go_on();
}

/* It kills the workers, so no state is saved. */
TEST(a_plain_term_to_every_process_is_resumable)
{
	stop_by("USR1", SIGTERM, true);
	CHECK_PRINTS(start_job(2, test_prog("climb"), "both"), both_output());
}
