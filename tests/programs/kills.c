// SPDX-License-Identifier: MIT
/* Each example gives its serial version's result, however often a worker or the job is killed. */
#include "examples/random.h"
#include "programs/programs.h"

#define WORKERS 3
#define OUT "out"

/* What dies, in turn. */
enum victim {
	HELPER,
	MASTER,
	EVERYTHING
};

static const enum victim victims[] = { HELPER, MASTER, EVERYTHING, MASTER, HELPER, EVERYTHING };

struct outcome {
	const char *printed, *file; /* OUT's bytes, or NULL */
	size_t size;
};

/* It takes OUT away, for the next run. */
static struct outcome outcome_of(struct prog *prog)
{
	struct outcome outcome = { .printed = CHECK_EXIT(prog, 0)->out };

	outcome.file = test_read(OUT, &outcome.size);
	test_remove(OUT);
	return outcome;
}

static void check_same(struct outcome got, struct outcome want)
{
	CHECK_STR(got.printed, want.printed);
	CHECK_EQ(got.size, want.size);
	CHECK(!want.file || !memcmp(got.file, want.file, want.size));
}

static bool is_whole(const struct job_view *job)
{
	for (int i = 0; i < job->workers; i++)
		if (!pid_alive(job->worker[i]))
			return false;
	return job->workers == WORKERS && job->master;
}

/* These two return false if the job ended first. */
static bool kill_worker(const struct job_view *job, bool master)
{
	pid_t pid = master ? job->master : job->worker[job->worker[0] == job->master];

	if (kill(pid, SIGKILL))
		return false;
	WAIT_FOR(!pid_alive(pid));
	return true;
}

static bool kill_job(struct prog *prog)
{
	kill(-prog->pid, SIGKILL);
	prog_wait(prog);
	WAIT_FOR(!pids_where(PID_GROUP, prog->pid).count);
	return prog->status == 128 + SIGKILL;
}

static long bytes_stored(void)
{
	char *status = prog_run(built("bin/filch"), "status", "--json", JOB)->out;
	char *count = strstr(status, "\"bytes_stored\":");

	return count ? strtol(strchr(count, ':') + 1, NULL, 10) : 0;
}

/* Run @argv to its end, killing from when it has @stored bytes. Returns whether all kills came. */
static bool storm(const char *const argv[], long stored, uint64_t pause, struct outcome want)
{
	struct prog *prog;
	size_t kills;

	test_remove(JOB);
	prog = filch_startv(WORKERS, NAMED, argv, NULL);
	WAIT_FOR(!stored || prog_ended(prog) || bytes_stored() >= stored);
	for (kills = 0; kills < ARRAY_SIZE(victims); kills++) {
		struct job_view job = { 0 };

		await_time(now_ns() + pause);
		WAIT_FOR(prog_ended(prog) || (job = job_look(), is_whole(&job)));
		if (prog_ended(prog))
			break;
		if (victims[kills] != EVERYTHING) {
			if (!kill_worker(&job, victims[kills] == MASTER))
				break;
			continue;
		}
		if (!kill_job(prog))
			break;
		/* The output is whole, or not there. */
		if (test_exists(OUT)) {
			size_t size;

			test_read(OUT, &size);
			CHECK_EQ(size, want.size);
		}
		prog = filch_startv(WORKERS, NAMED, argv, NULL);
	}
	check_same(outcome_of(prog), want);
	printf("%zu kills, %.0f ms apart; then %s", kills, (double)pause / MSEC, prog->err);
	return kills == ARRAY_SIZE(victims);
}

/* The serial version's time sets the pace. A job that outruns its kills is run again. */
static void check_kills(long stored, const char *const words[])
{
	const char *argv[8] = { serial(words[0]) };
	struct outcome want;
	struct prog *prog;
	uint64_t pause;

	for (int i = 1; words[i]; i++)
		argv[i] = words[i];
	prog = prog_startv(argv, NULL);
	want = outcome_of(prog);
	CHECK(*want.printed || want.size);
	argv[0] = example(words[0]);
	for (pause = prog->took / 16; !storm(argv, stored, pause, want); pause /= 2, stored = 0)
		CHECK_GE(pause, 10 * USEC);
}

#define KILLS(name, ...)                           \
	TEST_LIMIT(name, 300)                      \
	{                                          \
		check_kills(0, ARGV(__VA_ARGS__)); \
	}

/* The last field of a row is its number of paths. */
static const char *ten_times_the_paths(void)
{
	test_write("in.csv", replaced(test_read(sample("sweep.csv"), NULL), "0\n", "00\n"));
	return "in.csv";
}

/* Random towns. Those of this seed take over ten times as long as the sample's. */
static const char *harder_towns(void)
{
	enum {
		TOWNS = 100,
		SEED = 1,
		SIDE = 100000
	};
	char *text =
		xformat("DIMENSION: %d\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n", TOWNS);

	for (int i = 0; i < TOWNS; i++)
		text = xformat("%s%d %d %d\n", text, i + 1, (int)(random_at(SEED, 2 * i) % SIDE),
			       (int)(random_at(SEED, 2 * i + 1) % SIDE));
	test_write("in.tsp", text);
	return "in.tsp";
}

KILLS(sweep, "sweep", sample("sweep.csv"), OUT, "1")
KILLS(sweep_times_ten, "sweep", ten_times_the_paths(), OUT, "2")
KILLS(heat, "heat", "500", "1500")
KILLS(tsp, "tsp", sample("towns.tsp"))
KILLS(tsp_times_ten, "tsp", harder_towns())
KILLS(sort, "sort", "3000000")
KILLS(sort_times_ten, "sort", "30000000")
KILLS(mandelbrot, "mandelbrot", OUT)
KILLS(mandelbrot_times_ten, "mandelbrot", OUT, "3800")

/* The kills wait for the first checkpoint, so that each goes back to one. */
TEST_LIMIT(heat_times_ten, 300)
{
	check_kills(sizeof(double[1000][1000]), ARGV("heat", "1000", "3750"));
}

/* The seed is the time, so the resume waits for another second. */
TEST(a_drawn_seed_outlives_the_job)
{
	const char *const *argv = ARGV(example("sweep"), sample("sweep.csv"), OUT);
	struct prog *prog = filch_startv(WORKERS, NAMED, argv, NULL);
	struct outcome got;
	time_t drawn;

	WAIT_FOR(strchr(prog_peek(prog)->out, '\n'));
	kill_job(prog);
	drawn = strtol(prog->out + strlen("seed "), NULL, 10);
	WAIT_FOR(time(NULL) > drawn);
	got = outcome_of(filch_startv(WORKERS, NAMED, argv, NULL));
	check_same(got,
		   outcome_of(prog_start(serial("sweep"), argv[1], OUT, xformat("%ld", drawn))));
}
