// SPDX-License-Identifier: MIT
/* Runs that a task on another node ends, or changes for all. */
#include "far.h"

FILCH_MINIMUM(cheapest, int);

FILCH_DECLARE(int, root, (int, how));

enum {
	FAIL,
	CRASH,
	FINISH,
	OFFER,
	OTHERS
};

FILCH_TASK(int, guest, (int, how))
{
	arrive("guest");
	if (how == CRASH)
		abort();
	if (how == FINISH)
		filch_finish(root, 42);
	if (how != OFFER)
		filch_fail("no luck");
	filch_offer(cheapest, 7, &(int){ 77 });
	flag_await("seen");
	return 0;
}

FILCH_TASK(int, bystander, (int, index))
{
	usleep(50000);
	mark("bystander");
	return index;
}

FILCH_DEFINE(int, root, (int, how))
{
	FILCH_FUTURE(guest) far = filch_spawn(guest, how);
	FILCH_FUTURE(bystander) others[20];

	printf("before\n");
	flag_await("guest");
	while (how == OFFER && filch_best(cheapest) != 7)
		usleep(1000);
	flag_raise("seen");
	for (int i = 0; how == OTHERS && i < 20; i++)
		others[i] = filch_spawn(bystander, i);
	how += filch_join(guest, far);
	for (int i = 0; how == OTHERS && i < 20; i++)
		filch_join(bystander, others[i]);
	return printf("after\n");
}

int main(int argc, char **argv)
{
	int result = 0, status;

	if (mode_is("try")) {
		status = filch_try_run(root, &result, FAIL);
		mark("status %d", status);
		printf("then %d\n", filch_run(bystander, 5));
	} else if (mode_is("finish")) {
		result = filch_run(root, FINISH);
		mark("found %d", result);
	} else if (mode_is("offer")) {
		filch_run(root, OFFER);
		expect(filch_solution(cheapest, &result));
		mark("best %g %d", filch_best(cheapest), result);
	} else {
		filch_run(root, mode_is("crash") ? CRASH : mode_is("others") ? OTHERS : FAIL);
	}
}
