// SPDX-License-Identifier: MIT
#include "seeds.h"

#define sim(...) prog_run(built("tools/sim/sim"), __VA_ARGS__)

TEST(a_seed_replays_its_run)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		uint64_t digest = simulate("mixed", seed, 0).digest;

		CHECK_NE(simulate("mixed", seed + 1, 0).digest, digest);
		CHECK_EQ(simulate("mixed", seed, 0).digest, digest);
	}
}

TEST(a_trace_shows_the_same_run_each_time)
{
	struct prog *traced = CHECK_EXIT(sim("--trace", "--nodes", "5", "kill", "7"), 0);

	CHECK_HAS(traced->out, "WIRE_LEND");
	CHECK_HAS(traced->out, CHECK_EXIT(sim("--nodes", "5", "kill", "7"), 0)->out);
	CHECK_STR(sim("--trace", "--nodes", "5", "kill", "7")->out, traced->out);
}

TEST(wrong_usage_is_refused)
{
	CHECK_HAS(CHECK_EXIT(sim("earthquake"), EX_USAGE)->err, "scenarios: kill");
	CHECK_HAS(CHECK_EXIT(sim("kill", "-"), EX_USAGE)->err, "not a number");
	CHECK_HAS(CHECK_EXIT(sim("--nodes", "0", "kill"), EX_USAGE)->err, "not a number");
	CHECK_EXIT(sim("--orphans", "adopt", "kill"), EX_USAGE);
}
