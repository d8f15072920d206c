// SPDX-License-Identifier: MIT
/*
 * Does what its arguments say, then what $STEPS says. A step is VERB:NAME, so that no argument
 * names a file by chance. After "@" it happens in a task. "run" is a run that does nothing.
 */
#include <errno.h>
#include <filch.h>
#include <pthread.h>
#include <sys/wait.h>

#include "harness/marks.h"

#define THREADS 4

struct step {
	char text[200];
};

static void show_stream(FILE *file)
{
	for (int c; file && (c = getc(file)) != EOF;)
		putchar(c);
}

static void show_fd(int fd)
{
	char bytes[100];

	for (ssize_t size; fd >= 0 && (size = read(fd, bytes, sizeof(bytes))) > 0;)
		fwrite(bytes, 1, (size_t)size, stdout);
}

static void by_fopen(const char *name)
{
	FILE *file = fopen(name, "r");

	expect(file || errno == ENOENT);
	show_stream(file);
	if (file)
		fclose(file);
}

static void by_open(const char *name)
{
	/* Flags that the compiler cannot see make a fortified build call __open_2(). */
	volatile int flags = O_RDONLY;
	int fd;

	errno = EDOM;
	fd = open(name, flags);
	expect(errno == (fd < 0 ? ENOENT : EDOM));
	show_fd(fd);
	close(fd);
}

static void by_openat(const char *name)
{
	int dir = open("sub", O_RDONLY | O_DIRECTORY), fd = openat(dir, name, O_RDONLY);

	show_fd(fd);
	close(fd);
	close(dir);
}

static void by_freopen(const char *name)
{
	show_stream(freopen(name, "r", stdin));
}

static void from_stdin(const char *how)
{
	if (!strcmp(how, "read"))
		show_fd(STDIN_FILENO);
	else
		show_stream(stdin);
	if (!strcmp(how, "rewind"))
		rewind(stdin);
	if (!strcmp(how, "close"))
		fclose(stdin);
}

/* What is written differs each time. */
static void put(FILE *file)
{
	expect(file && fprintf(file, "%d\n", getpid()) > 0 && !fclose(file));
}

static void do_write(const char *name)
{
	put(fopen(name, "w"));
}

static void do_append(const char *name)
{
	put(fopen(name, "a"));
}

static void do_peek(const char *name)
{
	FILE *file = fopen(name, "r");

	expect(file && !fclose(file));
}

static void do_replace(const char *name)
{
	char draft[] = "draftXXXXXX";

	put(fdopen(mkstemp(draft), "w"));
	do_peek(draft);
	expect(!rename(draft, name));
}

static void *peek_share(void *first)
{
	char name[32];

	for (long i = (long)first;; i += THREADS) {
		snprintf(name, sizeof(name), "many/%ld", i);
		if (!flag_is_up(name))
			return NULL;
		do_peek(name);
	}
}

static void do_many(const char *how)
{
	bool threaded = !strcmp(how, "threads");
	pthread_t threads[THREADS];

	for (long i = 0; i < THREADS; i++)
		if (threaded)
			expect(!pthread_create(&threads[i], NULL, peek_share, (void *)i));
		else
			peek_share((void *)i);
	for (int i = 0; threaded && i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void do_chdir(const char *name)
{
	expect(!chdir(name));
}

static void do_wait(const char *name)
{
	mark("%s", name);
	flag_await(name);
}

static void do_fork(const char *name)
{
	if (fork())
		return;
	do_wait(name);
	_exit(0);
}

static void do_system(const char *command)
{
	fflush(stdout);
	expect(!system(command));
}

static void do_close(const char *last)
{
	for (int fd = STDERR_FILENO + 1; fd <= atoi(last); fd++)
		close(fd);
}

static void take(const char *step)
{
	static const struct {
		const char *verb;
		void (*act)(const char *name);
	} verbs[] = {
		{ "fopen:", by_fopen },	    { "open:", by_open },     { "openat:", by_openat },
		{ "freopen:", by_freopen }, { "stdin:", from_stdin }, { "write:", do_write },
		{ "append:", do_append },   { "peek:", do_peek },     { "replace:", do_replace },
		{ "many:", do_many },	    { "chdir:", do_chdir },   { "wait:", do_wait },
		{ "fork:", do_fork },	    { "system:", do_system }, { "close:", do_close },
	};

	for (size_t i = 0; i < sizeof(verbs) / sizeof(*verbs); i++)
		if (!strncmp(step, verbs[i].verb, strlen(verbs[i].verb)))
			verbs[i].act(step + strlen(verbs[i].verb));
}

FILCH_TASK(int, in_task, (struct step, step))
{
	mark("task");
	take(step.text);
	return 0;
}

static void take_anywhere(const char *text)
{
	struct step step = { "" };

	if (*text != '@' && strcmp(text, "run") != 0) {
		take(text);
		return;
	}
	snprintf(step.text, sizeof(step.text), "%s", text + 1);
	filch_run(in_task, step);
}

int main(int argc, char **argv)
{
	char *more = getenv("STEPS");

	for (int i = 1; i < argc; i++)
		take_anywhere(argv[i]);
	while (more)
		take_anywhere(strsep(&more, " "));
	return 0;
}
