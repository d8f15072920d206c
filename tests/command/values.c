// SPDX-License-Identifier: MIT
/* Times, sizes, signals and names, as people type them. */
#include "base/options.h"
#include "job/steps.h"

static struct options read_with(const char *variable, const char *value)
{
	struct options opt;

	setenv("FILCH_JOB", JOB, 1);
	setenv(variable, value, 1);
	CHECK_EQ(options_read(&opt), 0);
	return opt;
}

static void check_refused(const char *option, const char *value, const char *cause)
{
	struct prog *prog = prog_run(built("bin/filch"), "run", "--job", JOB,
				     xformat("%s=%s", option, value), "true");

	CHECK_HAS(CHECK_EXIT(prog, 64)->err, option);
	CHECK_HAS(prog->err, value);
	CHECK_HAS(prog->err, cause);
}

TEST(times)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} cases[] = {
		{ "90", 90000 },	 { "90s", 90000 },	    { "0.25", 250 },
		{ "300ms", 300 },	 { "20m", 1200000 },	    { "20min", 1200000 },
		{ "1.5h", 5400000 },	 { "1H30M", 5400000 },	    { "2d", 172800000 },
		{ "0:00:07", 7000 },	 { "48:00:00", 172800000 }, { "1-02:03:04", 93784000 },
		{ "1-02:03", 93780000 }, { "1-02", 93600000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EQ(read_with("FILCH_TIME_LIMIT", cases[i].text).time_limit_ns,
			 cases[i].ms * MSEC);
		CHECK_EQ(read_with("FILCH_TASK_LIMIT", cases[i].text).task_limit_ns,
			 cases[i].ms * MSEC);
	}
}

TEST(wrong_times)
{
	static const char *const malformed[] = { "soon", "-5",	 "5x",	  "1h30",    "1e3",
						 "0x10", "1,5h", "h",	  "1:2:3:4", "1-",
						 "1::2", "inf",	 "1.2.3", ".",	     "1:2:" };

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		check_refused("--time-limit", malformed[i], "give a time such as");
	check_refused("--time-limit", "1:30", "hours and minutes, or minutes and seconds");
	check_refused("--task-limit", "0:60:00", "up to 59");
	check_refused("--task-limit", "1-24:00:00", "up to 23");
	check_refused("--task-limit", "0", "from 1ms");
	check_refused("--task-limit", "99999999999999999999d", "to 36500d");
}

TEST(sizes)
{
	static const char *const malformed[] = { "G", "-1G", "2X", "2GG", "2iB", "50%" };

	CHECK_EQ(read_with("FILCH_BLOB_MEMORY", "").blob_memory, memory_allowed() / 2);
	CHECK_EQ(read_with("FILCH_BLOB_MEMORY", "4096").blob_memory, 4 * KIB);
	CHECK_EQ(read_with("FILCH_BLOB_MEMORY", "512M").blob_memory, 512 * MIB);
	CHECK_EQ(read_with("FILCH_BLOB_MEMORY", "1.5gb").blob_memory, 1536 * MIB);
	CHECK_EQ(read_with("FILCH_BLOB_MEMORY", "2TiB").blob_memory, 2048 * GIB);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		check_refused("--blob-memory", malformed[i], "give a size such as");
	check_refused("--blob-memory", "0", "above 0");
	check_refused("--blob-memory", "99999999T", "more than any machine");
}

TEST(signals)
{
	CHECK_EQ(read_with("FILCH_STOP_SIGNAL", "USR1").stop_signal, SIGUSR1);
	CHECK_EQ(read_with("FILCH_STOP_SIGNAL", "SIGUSR2").stop_signal, SIGUSR2);
	CHECK_EQ(read_with("FILCH_STOP_SIGNAL", "xcpu").stop_signal, SIGXCPU);
	CHECK_EQ(read_with("FILCH_STOP_SIGNAL", "1").stop_signal, SIGHUP);
	CHECK_EQ(read_with("FILCH_STOP_SIGNAL", xformat("%d", SIGRTMAX)).stop_signal, SIGRTMAX);
	check_refused("--stop-signal", "USR3", "no such signal");
	check_refused("--stop-signal", "0", "no such signal");
	check_refused("--stop-signal", "4294967306", "no such signal");
	check_refused("--stop-signal", "9", "no process can catch");
	check_refused("--stop-signal", "STOP", "no process can catch");
	check_refused("--stop-signal", "SIGSEGV", "means a crash");
	check_refused("--stop-signal", "CHLD", "whenever a worker ends");
}

TEST(names_add_to_their_variable)
{
	const char *list = SHELL("FILCH_REDO=a run --redo b --redo c printenv -0 FILCH_REDO")->out;
	struct options opt = read_with("FILCH_REDO", list);

	CHECK_EQ(opt.redo.count, 3);
	CHECK_STR(opt.redo.paths[0], "a");
	CHECK_STR(opt.redo.paths[2], "c");
}

TEST(each_flag_sets_its_own_field)
{
	struct options opt = read_with("FILCH_KEEP_GOING", "1");

	CHECK(opt.keep_going && !opt.verify && !opt.accept_build);
	opt = read_with("FILCH_VERIFY", "1");
	CHECK(opt.verify && !opt.accept_build);
	opt = read_with("FILCH_ACCEPT_BUILD", "1");
	CHECK(opt.accept_build && !opt.serial && !opt.replay);
	opt = read_with("FILCH_REPLAY", "1");
	CHECK(opt.replay && opt.serial);
}
