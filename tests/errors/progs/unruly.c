// SPDX-License-Identifier: MIT
/* Tasks that do legal things which a runtime could mistake. */
#include <filch.h>
#include <pthread.h>
#include <sys/wait.h>

#include "harness/marks.h"

/* The pause lets the runtime show the line while it is still in the stream's buffer. */
FILCH_TASK(void, shell)
{
	puts("starting");
	flag_await("shown");
	/* NOLINTNEXTLINE(cert-env33-c) */
	expect(system("echo from the child process") == 0);
	puts("done");
}

FILCH_TASK(void, forker)
{
	pid_t child = fork();

	if (!child) {
		puts("child line");
		flag_raise("child printed");
		flag_await("parent printed");
		exit(0);
	}
	flag_await("child printed");
	puts("PARENT ONE");
	flag_raise("parent printed");
	expect(waitpid(child, NULL, 0) == child);
}

FILCH_TASK(void, leaf, (int, ms))
{
	if (!ms)
		return;
	usleep(ms * 1000);
	puts("leaf");
}

FILCH_TASK(void, middle)
{
	fwrite("\0mid\n", 1, 5, stdout);
	filch_call(leaf, 50);
	die_once("died");
}

FILCH_TASK(void, nul)
{
	usleep(3000);
	filch_call(leaf, 0);
	filch_call(middle);
}

FILCH_TASK(void, quitter)
{
	mark("quitter");
	pthread_exit(NULL);
}

/* Every fourth execution crashes, so no call does so twice. */
FILCH_TASK(void, sample)
{
	int number = 1;
	char name[32];

	do
		snprintf(name, sizeof(name), "execution %d", number);
	while (!flag_raise(name) && number++);
	usleep(30000);
	if (number % 4 == 3)
		abort();
}

FILCH_TASK(void, alike)
{
	for (int i = 0; i < 10; i++)
		filch_call(sample);
	puts("done");
}

int main(int argc, char **argv)
{
	if (mode_is("shell"))
		filch_run(shell);
	else if (mode_is("fork"))
		filch_run(forker);
	else if (mode_is("nul"))
		filch_run(nul);
	else if (mode_is("quit"))
		filch_run(quitter);
	else
		filch_run(alike);
}
