// SPDX-License-Identifier: MIT
/* ways WAY: see speakers.h. */
#include "output/speakers.h"

static const char *way;
static FILE *saved;

static bool way_is(const char *name)
{
	return !strcmp(way, name);
}

static void speak(const char *word)
{
	char text[64];

	if (way_is("printf")) {
		printf("%s ", word);
	} else if (way_is("fflush")) {
		printf("%s ", word);
		fflush(stdout);
	} else if (way_is("saved")) {
		fputs(word, saved);
		putc(' ', saved);
	} else if (way_is("write")) {
		expect(write(STDOUT_FILENO, text, snprintf(text, sizeof(text), "%s ", word)) > 0);
	} else if (way_is("system")) {
		snprintf(text, sizeof(text), "printf '%s '", word);
		expect(system(text) == 0);
	} else {
		printf("%s", word);
		fflush(stdout);
		expect(write(STDOUT_FILENO, " ", 1) == 1);
	}
}

int main(int argc, char **argv)
{
	expect(argc == 2);
	way = argv[1];
	saved = stdout;
	converse();
}
