// SPDX-License-Identifier: MIT
/* `filch run`, and the options that it shares with the environment. */
#include <sched.h>

#include "base/options.h"
#include "base/path.h"
#include "job/steps.h"

static void check_usage(const char *command, const char *named)
{
	struct prog *prog = CHECK_EXIT(script(command), 64);

	CHECK_HAS(prog->err, named);
	CHECK_EQ(test_count(prog->err, "\n"), 1);
	CHECK_STR(prog->out, "");
	CHECK(!test_exists("job"));
}

TEST(wrong_usage_gets_one_line_that_names_it)
{
	static const char *const cases[][2] = {
		{ "", "no command" },
		{ "frobnicate", "frobnicate" },
		{ "--frob", "--frob" },
		{ "run", "no program" },
		{ "run --job job --", "no program" },
		{ "run -w 0 -- echo", "-w 0" },
		{ "run -w abc -- echo", "-w abc" },
		{ "run -w -1 -- echo", "-w -1" },
		{ "run -w 2x -- echo", "2x" },
		{ "run -w '' -- echo", "-w ''" },
		{ "run --workers=1025 -- echo", "1025" },
		{ "run -w 4294967297 -- echo", "4294967297" },
		{ "run -w $'1\\n\\e[2J' -- echo", "$'1\\012\\033[2J'" },
		{ "run -w", "-w needs a value" },
		{ "run --job -- echo", "--job needs a value" },
		{ "run --job '' -- echo", "--job ''" },
		{ "run --frob -- echo", "--frob" },
		{ "run -x -- echo", "-x" },
		{ "run --stats=1 -- echo", "--stats=1" },
		{ "run --fresh -- echo", "--fresh" },
		{ "run --overhead % -- echo", "--overhead %" },
		{ "run --overhead 101 -- echo", "101" },
		{ "run --overhead nan -- echo", "nan" },
		{ "run --overhead 1,5 -- echo", "1,5" },
		{ "run --job job --input absent -- echo", "--input absent" },
		{ "run --input /dev/null -- echo", "/dev/null" },
		{ "run --job job -- ./absent", "cannot run ./absent" },
		{ "run -- /dev/null", "Permission denied" },
		{ "run --accept-build -- echo", "--accept-build: there is no job" },
		{ "run --redo fib -- echo", "--redo fib: there are no saved results" },
		{ "run --time-limit 1h -- echo", "--time-limit 1h: the work would be lost" },
		{ "run --stop-signal USR1 -- echo", "--stop-signal USR1: the work would be lost" },
		{ "run --job job --serial -- echo", "--serial: a serial run saves nothing" },
		{ "run --job job --fresh --redo fib -- echo", "one or the other" },
		{ "replay", "one job folder" },
		{ "replay job", "job does not exist" },
		{ "replay .", "not a job folder" },
		{ "status", "one job folder" },
		{ "status job", "job does not exist" },
		{ "status .", "not a job folder" },
		{ "status --frob job", "--frob" },
		{ "jobs job", "job" },
		{ "clean --finished job", "not both" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_usage(xformat("\"$FILCH\" %s", cases[i][0]), cases[i][1]);
	check_usage("cp /bin/true mine; \"$FILCH\" run mine", "write ./mine");
}

TEST(a_wrong_variable_stops_the_program_itself)
{
	static const char *const settings[] = { "FILCH_WORKERS=0", "FILCH_STATS=maybe",
						"FILCH_FRESH=1", "FILCH_OVERHEAD=-1",
						"FILCH_INPUT=absent" };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		check_usage(xformat("%s '%s' 5", settings[i], built("examples/fib")), settings[i]);
}

TEST(the_program_takes_the_commands_place)
{
	struct prog *prog = prog_run(built("bin/filch"), "run", "sh", "-c",
				     "echo $$ \"$@\"; exit 3", "sh", "-w", "--help");

	CHECK_STR(CHECK_EXIT(prog, 3)->out, xformat("%d -w --help\n", prog->pid));
}

TEST(an_option_wins_over_its_variable)
{
	CHECK_STR(SHELL("FILCH_WORKERS=abc FILCH_JOB=/a FILCH_POOL=/p \"$FILCH\" run -w 3 --job /b "
			"printenv FILCH_WORKERS FILCH_JOB FILCH_POOL")
			  ->out,
		  "3\n/b\n/p\n");
}

TEST(lists_survive_any_name)
{
	struct prog *prog =
		prog_run(built("bin/filch"), "run", "--output", "/a:b\\", "--output", "/\n\\:\xff",
			 "--overhead", "2.5%", "printenv", "-0", "FILCH_OUTPUT", "FILCH_OVERHEAD");
	struct options opt;

	setenv("FILCH_OUTPUT", prog->out, 1);
	setenv("FILCH_OVERHEAD", prog->out + strlen(prog->out) + 1, 1);
	CHECK_EQ(options_read(&opt), 0);
	CHECK_EQ(opt.outputs.count, 2);
	CHECK_STR(opt.outputs.paths[0], "/a:b\\");
	CHECK_STR(opt.outputs.paths[1], "/\n\\:\xff");
	CHECK(opt.overhead == 0.025);
}

TEST(a_script_may_change_folder_before_the_program)
{
	SHELL(xformat("mkdir sub; run sh -c 'cd sub; exec \"$0\" 5' '%s'", built("examples/fib")));
	CHECK(test_exists(JOB "/job.json"));
}

TEST(help_and_the_manual_name_every_option)
{
	const char *help = SHELL("\"$FILCH\" --help")->out;

	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		CHECK_HAS(help, xformat("--%s", spec->name));
		CHECK_HAS(test_read(in_source("docs/command.md"), NULL), spec->variable);
		CHECK_HAS(test_read(in_source("docs/filch.1"), NULL), spec->variable);
	}
	CHECK_STR(SHELL("\"$FILCH\" run --help")->out, help);
	CHECK_STR(SHELL("\"$FILCH\" --version")->out, "filch " FILCH_VERSION "\n");
	CHECK_EXIT(script("\"$FILCH\" --version >/dev/full"), 74);
}

TEST(a_shell_reads_quoted_text_back)
{
	static const char *const texts[] = {
		"",	    "plain",	   "a b",	  "it's",     "$(x)`y`;*~#",
		"\\n'\n\\", "\x1b[2J\x7f", "caf\xc3\xa9", "\xc2\x9b", "\xe2\x80",
		"\xff"
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		CHECK_STR(SHELL(xformat("printf '[%%s]' %s", quoted(texts[i])))->out,
			  xformat("[%s]", texts[i]));
		CHECK(!strpbrk(quoted(texts[i]), "\n\x1b\x7f\x9b\xff"));
	}
	CHECK_STR(quoted("caf\xc3\xa9"), "'caf\xc3\xa9'");
}

TEST(the_default_follows_the_affinity_mask)
{
	struct options opt;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(!sched_setaffinity(0, sizeof(one), &one));
	CHECK_EQ(options_read(&opt), 0);
	CHECK_EQ(opt.workers, 1);
}

static void mount_groups(const char *groups, const char *root, const char *type)
{
	test_write("groups", groups);
	test_write("mounts", xformat("1 0 8:1 / / rw - ext4 /dev/sda rw\n"
				     "2 1 0:2 %s %s/c\\040g rw shared:4 - %s\n",
				     root, getcwd(NULL, 0), type));
}

static unsigned int quota(const char *groups, const char *root, const char *type)
{
	mount_groups(groups, root, type);
	return cores_in_quota("groups", "mounts");
}

TEST(a_quota_of_cgroup_2_counts_from_any_ancestor)
{
	SHELL("mkdir -p 'c g/a/b'; echo 1 1 >cpu.max; echo max 100000 >'c g/a/b/cpu.max'");
	CHECK_EQ(quota("0::/a/b\n", "/", "cgroup2 cgroup2 rw"), 0);
	test_write("c g/a/cpu.max", "250000 100000\n");
	CHECK_EQ(quota("0::/a/b\n", "/", "cgroup2 cgroup2 rw"), 3);
	test_write("c g/a/b/cpu.max", "1000 100000\n");
	CHECK_EQ(quota("0::/a/b\n", "/", "cgroup2 cgroup2 rw"), 1);
}

TEST(a_quota_of_cgroup_1_in_a_container)
{
	const char *groups = "3:cpuset:/other\n2:cpuacct,cpu:/box/a\n0::/\n";

	SHELL("mkdir -p 'c g/a'; cd 'c g'; echo 50000 | tee {.,a}/cpu.cfs_period_us;"
	      "echo -1 >a/cpu.cfs_quota_us; echo 200000 >cpu.cfs_quota_us");
	CHECK_EQ(quota(groups, "/box", "cgroup cgroup rw,cpuacct,cpu"), 4);
	CHECK_EQ(quota(groups, "/box", "cgroup cgroup rw,cpuset"), 0);
	CHECK_EQ(quota(groups, "/elsewhere", "cgroup cgroup rw,cpuacct,cpu"), 0);
}

TEST(memory_in_cgroup_2)
{
	SHELL("mkdir -p 'c g/a/b/c'; echo oom_kill 9 >vmstat; echo max >'c g/a/b/memory.max'");
	mount_groups("0::/a/b/c\n", "/", "cgroup2 cgroup2 rw");
	CHECK_EQ(memory_in_limit("groups", "mounts"), 0);
	CHECK_EQ(oom_kills_in("groups", "mounts", "vmstat"), 9);
	test_write("c g/a/memory.max", "8589934592\n");
	test_write("c g/a/memory.events", "oom 7\noom_kill 5\n");
	test_write("c g/a/b/memory.events", "oom 3\noom_kill 0\noom_group_kill 1\n");
	CHECK_EQ(memory_in_limit("groups", "mounts"), 8 * GIB);
	CHECK_EQ(oom_kills_in("groups", "mounts", "vmstat"), 0);
}

TEST(memory_in_cgroup_1)
{
	SHELL("mkdir -p 'c g/a'; echo oom_kill 9 >vmstat");
	mount_groups("4:memory:/box/a\n0::/\n", "/box", "cgroup cgroup rw,memory");
	test_write("c g/memory.limit_in_bytes", "9223372036854771712\n");
	test_write("c g/a/memory.limit_in_bytes", "1048576\n");
	CHECK_EQ(memory_in_limit("groups", "mounts"), MIB);
	test_write("c g/a/memory.oom_control", "oom_kill_disable 1\nunder_oom 0\n");
	CHECK_EQ(oom_kills_in("groups", "mounts", "vmstat"), 9);
	test_write("c g/a/memory.oom_control", "oom_kill_disable 1\nunder_oom 0\noom_kill 2\n");
	CHECK_EQ(oom_kills_in("groups", "mounts", "vmstat"), 2);
}
