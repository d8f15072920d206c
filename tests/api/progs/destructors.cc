// SPDX-License-Identifier: MIT
/* Tiny tasks hide long ones, so the quick copy gives up with objects alive all down the stack. */
#include <atomic>
#include <filch.h>
#include <sys/mman.h>

#include "harness/marks.h"

/* Shared with the workers. */
static std::atomic<long> *alive;

struct counted {
	counted()
	{
		++*alive;
	}

	~counted()
	{
		--*alive;
	}
};

FILCH_TASK(long, node, (long, from), (long, count))
{
	counted object;

	if (count == 1) {
		if (from % 200000 == 123456)
			usleep(40000);
		return 1;
	}
	FILCH_FUTURE(node) left = filch_spawn(node, from, count / 2);
	counted another;
	long right = filch_call(node, from + count / 2, count - count / 2);
	return filch_join(node, left) + right;
}

int main()
{
	void *shared = mmap(nullptr, sizeof(*alive), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	alive = new (shared) std::atomic<long>(0);
	long leaves = filch_run(node, 0, 2000000);
	printf("%ld leaves, %ld objects left\n", leaves, alive->load());
}
