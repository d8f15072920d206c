// SPDX-License-Identifier: MIT
/* A long task goes on from its last filch_checkpoint(). */
#include "blobs/stored.h"

#define STEPS 3000
#define SAMPLES 1600
#define SUM "4498500\n"
#define LABEL "state at "

static const char *walk_output(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs("before the loop\n", out);
	for (int i = 0; i < STEPS; i++)
		fprintf(out, "step %d\n", i);
	fputs(SUM, out);
	fclose(out);
	return text;
}

static struct prog *start_walk(const char *mode)
{
	return start_job(2, test_prog("walk"), mode);
}

/* A state is stored before the fact that names it, so only the last may be incomplete. */
static struct prog *await_states(const char *mode, unsigned int count)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_walk(mode);
	WAIT_FOR(stored(LABEL) >= count);
	return prog;
}

static struct prog *check_restores(struct prog *prog, const char *output)
{
	WAIT_FOR(marks("restored") || marks("from the start") > 1 || prog_ended(prog));
	flag_lower(SLOW);
	CHECK_PRINTS(prog, output);
	CHECK_EQ(marks("from the start"), 1);
	CHECK_EQ(marks("restored"), 1);
	return prog;
}

static void kill_the_worker(const char *mode, const char *output)
{
	struct prog *prog = await_states(mode, 1);

	CHECK(kill(marker("from the start"), SIGKILL) == 0);
	CHECK_EQ(stats_of(check_restores(prog, output)).failures, 1);
}

static void kill_the_job(const char *mode, const char *output)
{
	kill_everything(await_states(mode, 2));
	check_restores(start_walk(mode), output);
}

TEST(after_a_workers_death)
{
	kill_the_worker("walk", walk_output());
}

TEST(after_a_thiefs_death)
{
	kill_the_worker("stolen", walk_output());
}

TEST(after_the_jobs_death)
{
	kill_the_job("walk", walk_output());
}

TEST(tiny_siblings_do_not_hide_the_long_task)
{
	kill_the_worker("after-tiny", walk_output());
}

TEST(blobs_in_the_state_outlive_the_worker)
{
	kill_the_worker("carry", SUM);
}

TEST(blobs_in_the_state_outlive_the_job)
{
	kill_the_job("carry", SUM);
}

TEST(children_since_the_save_are_reused_once_each)
{
	struct prog *prog = await_states("sampler", 1);

	await_marks(20);
	CHECK(kill(marker("from the start"), SIGKILL) == 0);
	check_restores(prog, "0\n");
	CHECK_GE(marks("sample"), SAMPLES);
	CHECK_LE(marks("sample"), SAMPLES + 4);
}

TEST(stored_children_from_before_the_save_answer_no_later_spawn)
{
	kill_the_job("sampler", "0\n");
}

TEST(a_size_that_changes_between_calls)
{
	const char *err = CHECK_EXIT(start_walk("grow"), EX_SOFTWARE)->err;

	CHECK_HAS(err, "task grow(");
	CHECK_HAS(err, "size changed from 16 to 24 bytes");
}

TEST(a_size_that_changes_between_starts)
{
	const char *err;

	stop_job(await_states("walk", 1));
	flag_raise("larger");
	err = CHECK_EXIT(start_walk("walk"), EX_SOFTWARE)->err;
	CHECK_HAS(err, "a state of 72 bytes, and now it gives one of 144");
	CHECK_EQ(marks("restored"), 0);
	flag_lower("larger");
	check_restores(start_walk("walk"), walk_output());
}

TEST(no_room_for_the_state_is_said_once_and_the_task_goes_on)
{
	const char *warning = "no room for a checkpoint of large";
	struct prog *prog;

	setenv("FILCH_BLOB_MEMORY", "16M", 1);
	setenv("TMPDIR", xformat("%s/missing", getcwd(NULL, 0)), 1);
	flag_raise(SLOW);
	prog = start_unnamed(2, test_prog("walk"), "large");
	WAIT_FOR(prog_ended(prog) || strstr(prog_peek(prog)->err, warning));
	/* Long enough for the next save to fall due. */
	await_time(now_ns() + 1500 * MSEC);
	flag_lower(SLOW);
	CHECK_EQ(test_count(CHECK_PRINTS(prog, "1\n")->err, warning), 1);
}

static long newest, previous;

static void note_state(const char *path, off_t offset, const char *text)
{
	long step = strtol(text + strlen(LABEL), NULL, 10);

	printf("%s has step %ld at %ld\n", path, step, (long)offset);
	previous = newest;
	newest = step;
}

TEST(a_damaged_save_gives_way_to_the_one_before)
{
	kill_everything(await_states("walk", 2));
	each_stored(LABEL, note_state);
	damage_stored(xformat(LABEL "%ld;", newest));
	check_restores(start_walk("walk"), walk_output());
	CHECK_EQ(marks(xformat("restored at %ld", previous)), 1);
}
