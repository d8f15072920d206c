// SPDX-License-Identifier: MIT
#include "harness/leaves.h"

#include "harness/jobs.h"

char *leaves_output(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (int i = 0; i < LEAVES; i++)
		fprintf(out, "leaf %d\n", i);
	fprintf(out, "sum %d\n", LEAVES * (LEAVES - 1) / 2);
	fclose(out);
	return text;
}

static unsigned int tally(const char *all, const char *tag, unsigned int *counts)
{
	unsigned int total = 0;

	for (; all && (all = strstr(all, tag)); total++) {
		all += strlen(tag);
		counts[strtoul(all, NULL, 10) % LEAVES]++;
	}
	return total;
}

struct leaf_runs leaf_runs(void)
{
	char *all = test_read(MARKS, NULL);
	struct leaf_runs runs = { 0 };

	runs.starts = tally(all, "<start ", runs.started);
	runs.ends = tally(all, "<end ", runs.ended);
	free(all);
	return runs;
}

unsigned int leaves_redone(const struct leaf_runs *before)
{
	struct leaf_runs now = leaf_runs();
	unsigned int redone = 0;

	for (int i = 0; i < LEAVES; i++)
		redone += before->ended[i] && now.started[i] > before->started[i];
	return redone;
}
