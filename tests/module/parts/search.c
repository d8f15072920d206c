// SPDX-License-Identifier: MIT
#include "search.h"

#include <sys/mman.h>

#define STEADY_BEATS 20

static struct beats *new_beats(void)
{
	struct beats *beats;
	int fd;

	unlink(BEATS);
	fd = open(BEATS, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	CHECK(ftruncate(fd, sizeof(*beats)) == 0);
	beats = mmap(NULL, sizeof(*beats), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(beats != MAP_FAILED);
	close(fd);
	return beats;
}

struct search search_start(const char *const options[])
{
	const char *words[32] = { "filch", "run", "--stats", "-w", xformat("%d", SEARCH_WORKERS) };
	struct search search = { .beats = new_beats() };
	size_t count = 5;

	while (*options)
		words[count++] = *options++;
	words[count++] = "--";
	words[count++] = xformat("%s/tests/module/progs/uts", getenv("B"));
	words[count] = "T1";
	search.node = prog_startv(words, NULL);
	WAIT_LONG(search.beats->workers || prog_ended(search.node));
	return search;
}

struct search search_in_pair(int guest, int first, int port, const char *lease)
{
	test_write(NODE_SECRET, "the two guests have nothing to hide from each other\n");
	CHECK(chmod(NODE_SECRET, 0600) == 0);
	return search_start(ARGV("--secret", NODE_SECRET, "--join-wait", "120",
				 guest == first ? "--listen" : "--join",
				 xformat("10.0.0.%d:%d", first, port), lease ? "--lease" : NULL,
				 lease));
}

unsigned int search_said(struct search search, const char *text)
{
	char *err = test_read(search.node->err_path, NULL);
	unsigned int count = test_count(err, text);

	free(err);
	return count;
}

static uint64_t all_beats(struct search search)
{
	CHECK(!prog_ended(search.node));
	return beats_of(search.beats, search.beats->workers);
}

void search_await_work(struct search search)
{
	uint64_t goal = all_beats(search) + STEADY_BEATS;

	WAIT_LONG(all_beats(search) >= goal);
}

void search_check_fences(struct search search)
{
	for (unsigned int i = 0; i < search.beats->fences; i++) {
		const struct fence_seen *seen = &search.beats->fence[i];

		CHECK_EQ(seen->event.fence.spared, 0);
		CHECK_EQ(beats_of(search.beats, seen->workers), seen->beats);
	}
}
