// SPDX-License-Identifier: MIT
/* A run for each way in which one task can reach another. Only the roots leave marks. */
#include "graph.h"

FILCH_TASK(int, leaf, (int, n))
{
	return n;
}

FILCH_TASK(int, middle, (int, n))
{
	return n ? filch_call(middle, n - 1) : filch_call(leaf, 0);
}

FILCH_TASK(int, spawner)
{
	FILCH_FUTURE(middle) child = filch_spawn(middle, 2);

	mark("spawner");
	return filch_join(middle, child);
}

FILCH_TASK(void, bystander)
{
	mark("bystander");
}

FILCH_TASK(int, crosser)
{
	mark("crosser");
	return filch_call(far, 1);
}

FILCH_REDUCE(int, sweep, FILCH_SUM, i)
{
	mark("sweep");
	return filch_call(leaf, (int)i);
}

FILCH_TASK(int, nested)
{
	mark("nested");
	return filch_reduce(sweep, 0, 2, 0);
}

FILCH_TASK(int, hidden)
{
	return 1;
}

#ifdef __cplusplus
FILCH_TASK(int, indirect)
{
	auto generic = [&](auto n) { return n + filch_call(hidden); };

	mark("indirect");
	return generic(1);
}
#else
static int helper(struct filch__self *filch_only_in_a_task)
{
	return 1 + filch_call(hidden);
}

FILCH_TASK(int, indirect)
{
	mark("indirect");
	return helper(filch_only_in_a_task);
}
#endif

int main(void)
{
	expect(filch_run(spawner) == 0);
	filch_run(bystander);
	expect(filch_run(crosser) == 1);
	expect(filch_reduce(sweep, 0, 3, 0) == 3);
	expect(filch_run(nested) == 1);
	expect(filch_run(indirect) == 2);
	return 0;
}
