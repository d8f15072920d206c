// SPDX-License-Identifier: MIT
/* The options of a cluster, and what srun and mpirun imply. */
#include "base/options.h"

#include "venue/nodes.h"

TEST(wrong_values_are_named)
{
	static const char *const cases[][2] = {
		{ "--listen 127.0.0.1", "needs a secret" },
		{ "--join 127.0.0.1:7000", "needs a secret" },
		{ "--join 127.0.0.1 --secret s", "give the port" },
		{ "--join 127.0.0.1:0 --secret s", "give the port" },
		{ "--join ::1 --secret s", "give the port" },
		{ "--listen 127.0.0.1:65536 --secret s", "from 0 to 65535" },
		{ "--listen 127.0.0.1:http --secret s", "from 0 to 65535" },
		{ "--listen :7000 --secret s", "name or address" },
		{ "--listen 7000 --secret s", "name or address" },
		{ "--orphans adopt", "inherit or salvage" },
		{ "--lease 10ms", "from 100ms to 1h" },
		{ "--lease 2h", "from 100ms to 1h" },
		{ "--join-wait soon", "give a time" },
		{ "--serial --join a.job", "leave out --serial" },
		{ "--join a.job --job b.job --redo leaf", "follows the cluster" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct prog *prog = CHECK_EXIT(start(cases[i][0]), EX_USAGE);

		CHECK_HAS(prog->err, cases[i][1]);
		CHECK_EQ(test_count(prog->err, "\n"), 1);
	}
	CHECK_STR(matches("*.job"), "");
}

TEST(a_folder_to_join_is_passed_on_whole_and_an_address_as_it_is)
{
	CHECK_PRINTS(start_with("", "--join a.job", "printenv FILCH_JOIN"),
		     xformat("%s/a.job\n", getcwd(NULL, 0)));
	CHECK_PRINTS(start_with("", "--join ./a:1", "printenv FILCH_JOIN"),
		     xformat("%s/a:1\n", getcwd(NULL, 0)));
	CHECK_PRINTS(start_with("", "--join [::1]:7 --secret s", "printenv FILCH_JOIN"),
		     "[::1]:7\n");
}

static bool is_cluster(const char *before, const char *program)
{
	test_remove(JOB);
	CHECK_EXIT(start_with(before, "--job " JOB, program), 0);
	return test_exists(SECRET);
}

TEST(one_rank_or_an_allocation_alone_is_no_cluster)
{
	CHECK(!is_cluster(as_rank(0, 0, 1), "\"$READER\""));
	CHECK(!is_cluster("SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_PROCID=0", "\"$READER\""));
	CHECK(!is_cluster("OMPI_COMM_WORLD_SIZE=1 SLURM_STEP_NUM_TASKS=4", "\"$READER\""));
}

TEST(ranks_without_a_folder_each_run_alone)
{
	struct prog *rank = CHECK_PRINTS(start_in(as_rank(0, 1, 2), ""), SUM);

	CHECK_LACKS(rank->err, "listening");
}

TEST(a_program_that_a_rank_starts_is_no_rank)
{
	char *line = xformat("%s run --job " JOB " -- %s", built("bin/filch"), test_prog("reader"));

	setenv("LINE", line, 1);
	CHECK_PRINTS(start_with(as_rank(0, 0, 2), "", xformat("%s \"$LINE\"", test_prog("parent"))),
		     SUM);
	CHECK(test_exists(JOB "/job.json"));
	CHECK(!test_exists(SECRET));
}

static size_t default_workers(const char *before)
{
	struct prog *prog;
	json_t *view;

	flag_raise(SLOW);
	setenv("READER", test_prog("reader"), 1);
	prog = script(xformat("%s exec \"$FILCH\" run " FOUND " -- \"$READER\"", before));
	WAIT_FOR(size_in(view = view_of(JOB), "workers"));
	kill_everything(prog);
	test_remove(JOB);
	return size_in(view, "workers");
}

TEST(ranks_on_one_machine_share_its_cores)
{
	unsigned int cores = cores_allowed();
	char *uneven = xformat("%s SLURM_STEP_TASKS_PER_NODE='1(x2),4096'", as_rank(0, 0, 4098));

	if (cores < 2)
		SKIP("one core cannot be shared");
	CHECK_EQ(default_workers(xformat("%s SLURM_NODEID=1", uneven)), cores);
	CHECK_EQ(default_workers(xformat("%s SLURM_NODEID=2", uneven)), 1);
	CHECK_EQ(default_workers(xformat("%s SLURM_STEP_TASKS_PER_NODE=2 SLURM_CPUS_ON_NODE=2",
					 as_rank(0, 0, 2))),
		 1);
	CHECK_EQ(default_workers("OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=1"), cores);
	CHECK_EQ(default_workers("PMI_SIZE=4096 MPI_LOCALNRANKS=4096"), 1);
}
