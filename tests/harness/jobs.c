// SPDX-License-Identifier: MIT
#include "harness/jobs.h"

#include <jansson.h>

struct prog *filch_startv(int workers, enum naming naming, const char *const argv[],
			  void (*prepare)(void))
{
	const char *words[32] = { built("bin/filch"), "run", "-w", xformat("%d", workers),
				  "--stats" };
	size_t count = 5;

	if (naming == NAMED) {
		words[count++] = "--job";
		words[count++] = JOB;
	}
	words[count++] = "--";
	for (; *argv; argv++) {
		CHECK(count < ARRAY_SIZE(words) - 1);
		words[count++] = *argv;
	}
	return prog_startv(words, prepare);
}

struct prog *test_prints(const char *file, int line, struct prog *prog, const char *text)
{
	test_same(file, line, "the output", test_exit(file, line, prog, 0)->out, text);
	if (prog->out_size != strlen(text))
		test_fail(file, line, "the output goes on after a NUL");
	return prog;
}

void kill_everything(struct prog *prog)
{
	CHECK(kill(-prog->pid, SIGKILL) == 0);
	CHECK_EXIT(prog, 128 + SIGKILL);
	WAIT_FOR(!pids_where(PID_GROUP, prog->pid).count);
}

static pid_t pid_in(const json_t *object, const char *key)
{
	return (pid_t)json_integer_value(json_object_get(object, key));
}

struct job_view job_look(void)
{
	json_t *status =
		json_loads(prog_run(built("bin/filch"), "status", "--json", JOB)->out, 0, NULL);
	json_t *node = json_array_get(json_object_get(status, "nodes"), 0), *worker;
	struct job_view job = {
		.state = json_string_value(json_object_get(status, "state")) ?: "absent",
		.driver = pid_in(node, "pid"),
		.agent = pid_in(node, "agent"),
	};
	size_t i;

	json_array_foreach(json_object_get(status, "workers"), i, worker) {
		CHECK(i < ARRAY_SIZE(job.worker));
		job.worker[job.workers++] = pid_in(worker, "pid");
		if (json_is_true(json_object_get(worker, "master")))
			job.master = pid_in(worker, "pid");
	}
	return job;
}

static bool complete(struct job_view job, int workers)
{
	for (int i = 0; i < job.workers; i++)
		if (!pid_alive(job.worker[i]))
			return false;
	return !strcmp(job.state, "running") && job.workers == workers && job.master &&
	       pid_alive(job.agent);
}

struct job_view job_await(int workers)
{
	struct job_view job;

	WAIT_FOR(complete(job = job_look(), workers));
	return job;
}

double stats_figure(const char *line, const char *label)
{
	CHECK_HAS(line, label);
	return strtod(strstr(line, label) + strlen(label), NULL);
}

struct stats stats_of(const struct prog *prog)
{
	const char *line = strstr(prog->err, "filch: steals ");

	return (struct stats){
		.steals = (long)stats_figure(line, "steals"),
		.facts = (long)stats_figure(line, "facts"),
		.bytes_stored = (long)stats_figure(line, "bytes stored"),
		.failures = (long)stats_figure(line, "failures"),
		.reused = (long)stats_figure(line, "tasks reused"),
		.reused_seconds = stats_figure(line, "work reused"),
		.redone_seconds = stats_figure(line, "work redone"),
	};
}

unsigned int marks(const char *name)
{
	char *all = test_read(MARKS, NULL);
	unsigned int count = test_count(all, name ? xformat("<%s>", name) : "\n");

	free(all);
	return count;
}

pid_t marker(const char *name)
{
	const char *tag = xformat("<%s>", name), *last;

	WAIT_FOR(marks(name));
	last = strstr(test_read(MARKS, NULL), tag);
	for (const char *next; (next = strstr(last + 1, tag));)
		last = next;
	return (pid_t)strtol(last + strlen(tag), NULL, 10);
}

void await_marks(unsigned int count)
{
	unsigned int goal = marks(NULL) + count;

	WAIT_FOR(marks(NULL) >= goal);
}

void await_time(uint64_t when)
{
	WAIT_FOR(now_ns() >= when);
}
