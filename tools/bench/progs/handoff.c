// SPDX-License-Identifier: MIT
/* handoff BYTES: the nanoseconds from a spawn until another worker reads the blob passed to it. */
#include <filch.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "base/base.h"
#include "examples/number.h"

#define FILL 7

static atomic_bool *taken;

/* It goes on to read every byte, so that a copy made on demand would show in memory. */
FILCH_TASK(uint64_t, receive, (filch_blob, blob))
{
	const char *data = filch_blob_data(blob);
	size_t size = filch_blob_size(blob);
	bool right = data[0] == FILL && data[size - 1] == FILL;
	uint64_t when = now_ns();

	*taken = true;
	if (!right || memcmp(data, data + 1, size - 1) != 0)
		filch_fail("the blob has changed");
	return when;
}

FILCH_TASK(uint64_t, give, (size_t, size))
{
	filch_blob blob = filch_blob_seal(memset(filch_blob_alloc(size), FILL, size));
	uint64_t ready = now_ns() + 50 * MSEC, sent;

	/* Whatever the size, the other worker has started, and gone to sleep. */
	while (now_ns() < ready)
		;
	sent = now_ns();
	FILCH_FUTURE(receive) receiver = filch_spawn(receive, blob);

	/* A join now would run the task here. */
	while (!*taken)
		;
	return filch_join(receive, receiver) - sent;
}

int main(int argc, char **argv)
{
	size_t size = number_argument(argc, argv, 1, INT_MAX);

	taken = mmap(NULL, sizeof(*taken), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (taken == MAP_FAILED)
		err(EX_OSERR, "mmap");
	printf("%lu\n", (unsigned long)filch_run(give, size));
}
