// SPDX-License-Identifier: MIT
/* Long tasks with a labelled state. Their steps dawdle while SLOW is up. */
#include <filch.h>
#include <sys/random.h>

#include "harness/marks.h"

#define STEPS 3000
#define ROUNDS 800

struct state {
	char label[24];
	int step;
	long sum;
	filch_blob total;
};

static void dawdle(int ms)
{
	if (flag_is_up(SLOW))
		usleep(ms * 1000);
}

static void checkpoint(struct state *state, size_t size)
{
	snprintf(state->label, sizeof(state->label), "state at %d;", state->step);
	if (filch_checkpoint(state, size)) {
		mark("restored");
		mark("restored at %d", state->step);
	}
	if (!state->step)
		mark("from the start");
}

FILCH_TASK(long, walk, (int, steps))
{
	struct state state[2] = { 0 };

	if (!steps)
		return 0;
	puts("before the loop");
	for (; state->step < steps; state->step++) {
		checkpoint(state, flag_is_up("larger") ? sizeof(state) : sizeof(*state));
		printf("step %d\n", state->step);
		state->sum += state->step;
		dawdle(10);
	}
	return state->sum;
}

FILCH_TASK(long, after_tiny)
{
	for (int i = 0; i < 100; i++)
		filch_call(walk, 0);
	return filch_call(walk, STEPS);
}

FILCH_TASK(long, stolen)
{
	FILCH_FUTURE(walk) future = filch_spawn(walk, STEPS);
	flag_await(MARKS);
	return filch_join(walk, future);
}

/* The sum lives in a blob that each step replaces. */
FILCH_TASK(long, carry)
{
	struct state state = { 0 };

	state.total = filch_blob_from(&state.sum, sizeof(long));
	for (; state.step < STEPS; state.step++) {
		filch_blob old;
		long sum;

		checkpoint(&state, sizeof(state));
		old = state.total;
		sum = *(const long *)filch_blob_data(old) + state.step;
		state.total = filch_blob_from(&sum, sizeof(sum));
		filch_blob_release(old);
		dawdle(10);
	}
	return *(const long *)filch_blob_data(state.total);
}

FILCH_TASK(uint64_t, sample)
{
	uint64_t value;

	mark("sample");
	/* A tiny task may run twice without any fault. */
	usleep(200);
	dawdle(30);
	expect(getrandom(&value, sizeof(value), 0) == sizeof(value));
	return value;
}

/* Returns how many of its samples repeat an earlier one. */
FILCH_TASK(long, sampler)
{
	struct {
		struct state state;
		uint64_t drawn[2 * ROUNDS];
	} all = { 0 };
	long repeats = 0;

	for (; all.state.step < 2 * ROUNDS; all.state.step += 2) {
		checkpoint(&all.state, sizeof(all));
		FILCH_FUTURE(sample) future = filch_spawn(sample);
		all.drawn[all.state.step] = filch_call(sample);
		all.drawn[all.state.step + 1] = filch_join(sample, future);
	}
	for (int i = 0; i < 2 * ROUNDS; i++)
		for (int j = 0; j < i; j++)
			repeats += all.drawn[i] == all.drawn[j];
	return repeats;
}

FILCH_TASK(long, grow)
{
	char state[24] = "";

	filch_checkpoint(state, 16);
	return filch_checkpoint(state, 24);
}

FILCH_TASK(long, large)
{
	static char state[20 << 20];

	while (flag_is_up(SLOW)) {
		filch_checkpoint(state, sizeof(state));
		dawdle(10);
	}
	return 1;
}

int main(int argc, char **argv)
{
	long result;

	if (mode_is("after-tiny"))
		result = filch_run(after_tiny);
	else if (mode_is("stolen"))
		result = filch_run(stolen);
	else if (mode_is("carry"))
		result = filch_run(carry);
	else if (mode_is("sampler"))
		result = filch_run(sampler);
	else if (mode_is("grow"))
		result = filch_run(grow);
	else if (mode_is("large"))
		result = filch_run(large);
	else
		result = filch_run(walk, STEPS);
	printf("%ld\n", result);
}
