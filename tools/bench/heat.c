// SPDX-License-Identifier: MIT
/* What checkpoints cost a long task, and how much of it a kill takes back. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench.h"

/* 256 MB of doubles, and steps for more than a save period. */
#define SIDE "5657"
#define STEPS "800"
#define ROUNDS 2
#define CALL_MOST_NS 2
#define OVERHEAD_MOST 2
#define PERIODS_MOST 2

static void measure_call(void)
{
	char *text = CHECK_EXIT(start_afresh(1, ARGV(test_prog("checkpoint"))), 0)->out;
	double with = strtod(text, &text), without = strtod(text, NULL);

	report("filch_checkpoint with no save due", xformat("%.2f ns", with),
	       xformat("< %d ns", CALL_MOST_NS), with < CALL_MOST_NS,
	       xformat("its loop included; the loop alone %.2f ns", without));
}

/* The wait for a save is what a kill at the worst moment would lose, so it counts too. */
static void measure_loss(void)
{
	char *text = CHECK_EXIT(start_afresh(1, ARGV(test_prog("rewind"), SIDE)), 0)->out;
	double lost = strtod(text, &text), gap = strtod(text, &text);
	double period = strtod(text, &text), save = strtod(text, NULL);
	double periods = fmax(lost, gap) / period;

	report("256 MB of state: save periods lost", xformat("%.2f", periods),
	       xformat("< %d", PERIODS_MOST), periods < PERIODS_MOST,
	       xformat("a kill lost %.1f s; saves of %.0f ms, at most %.1f s apart; period %.1f s",
		       lost, 1000 * save, gap, period));
}

void row_checkpoint(void)
{
	measure_call();
	measure_loss();
}

void row_heat(void)
{
	uint64_t plain = UINT64_MAX, ours = UINT64_MAX;
	struct prog *filch;
	double overhead;

	for (int round = 0; round < ROUNDS; round++) {
		struct prog *serial =
			CHECK_EXIT(prog_start(test_prog("serial-heat"), SIDE, STEPS), 0);

		filch = start_afresh(2, ARGV(built("examples/heat"), SIDE, STEPS));
		CHECK_PRINTS(filch, serial->out);
		plain = MIN(plain, serial->took);
		ours = MIN(ours, filch->took);
	}
	overhead = 100 * ((double)ours / (double)plain - 1);
	report("heat, 256 MB of state: against serial C", xformat("%+.2f%%", overhead),
	       xformat("< %d%%", OVERHEAD_MOST), overhead < OVERHEAD_MOST,
	       xformat("serial %.1f s; %.0f MB stored", (double)plain / SEC,
		       (double)stats_of(filch).bytes_stored / 1e6));
}
