// SPDX-License-Identifier: MIT
/* The programs that a test starts. Their output goes to files, so they never block on it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define DESCRIBED 8

static struct prog *recent[DESCRIBED];
static unsigned int started;

static char *capture_path(const char *stream)
{
	char *path = xformat("%s/%d.%u.%s", getenv("TEST_SCRATCH"), getpid(), started, stream);

	test_write(path, "");
	return path;
}

static char *join_words(const char *const words[])
{
	char *text = xformat("%s", words[0]);

	while (*++words)
		text = xformat("%s %s", text, *words);
	return text;
}

struct prog *prog_startv(const char *const argv[], void (*prepare)(void))
{
	struct prog *prog = xalloc(sizeof(*prog));

	prog->command = join_words(argv);
	prog->out_path = capture_path("out");
	prog->err_path = capture_path("err");
	fflush(NULL);
	prog->started = now_ns();
	prog->pid = fork();
	CHECK(prog->pid >= 0);
	/* Both sides do this, since either may be the first to rely on it. */
	setpgid(prog->pid, 0);
	if (prog->pid) {
		recent[started++ % DESCRIBED] = prog;
		return prog;
	}
	dup2(open(prog->out_path, O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	dup2(open(prog->err_path, O_WRONLY | O_APPEND | O_CLOEXEC), STDERR_FILENO);
	if (prepare)
		prepare();
	execvp(argv[0], (char *const *)argv);
	perror(argv[0]);
	_exit(127);
}

int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool reap(struct prog *prog, int flags)
{
	int status;

	if (!prog->ended && waitpid(prog->pid, &status, flags) == prog->pid) {
		prog->ended = true;
		prog->took = now_ns() - prog->started;
		prog->status = shell_status(status);
	}
	return prog->ended;
}

bool prog_ended(struct prog *prog)
{
	return reap(prog, WNOHANG);
}

struct prog *prog_peek(struct prog *prog)
{
	prog->out = test_read(prog->out_path, &prog->out_size);
	prog->err = test_read(prog->err_path, NULL);
	return prog;
}

struct prog *prog_wait(struct prog *prog)
{
	CHECK(reap(prog, 0));
	return prog_peek(prog);
}

struct prog *test_exit(const char *file, int line, struct prog *prog, int want)
{
	if (prog_wait(prog)->status != want)
		test_fail(file, line, "%s: status %d, not %d", prog->command, prog->status, want);
	return prog;
}

void progs_describe(void)
{
	for (unsigned int i = started > DESCRIBED ? started - DESCRIBED : 0; i < started; i++) {
		struct prog *prog = prog_peek(recent[i % DESCRIBED]);

		fprintf(stderr, "$ %s (%s)\n%.3000s", prog->command,
			prog_ended(prog) ? xformat("status %d", prog->status) : "running",
			prog->err);
	}
}
