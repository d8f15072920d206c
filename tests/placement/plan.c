// SPDX-License-Identifier: MIT
/* filch store plan: its text, its JSON and its errors. */
#include "job/steps.h"
#include "mounts.h"

static struct prog *plan(const char *words)
{
	return script(
		xformat("set -o pipefail; mkdir -p a b c d e f; \"$FILCH\" store plan %s", words));
}

static const char *asked(const char *words, const char *filter)
{
	return CHECK_EXIT(plan(xformat("--json %s | jq -jc '%s'", words, filter)), 0)->out;
}

static void check_refused(const char *words, const char *cause)
{
	struct prog *prog = CHECK_EXIT(plan(words), 64);

	CHECK_HAS(prog->err, cause);
	CHECK_EQ(test_count(prog->err, "\n"), 1);
	CHECK_STR(prog->out, "");
}

static const char *six(const char *p, const char *wanted)
{
	return asked(xformat("--reliability %s $(for s in a b c d e f; do "
			     "echo --store $s,p=%s,domain=$s; done)",
			     wanted, p),
		     "[.replicas, .reliability, .reached, (.shadows | length)]");
}

TEST(the_papers_examples)
{
	CHECK_STR(six("0.5", "0.93"), "[4,0.9375,true,3]");
	CHECK_STR(six("0.8", "0.999"), "[5,0.99968,true,4]");
	CHECK_STR(six("75%", "99%"), "[4,0.99609375,true,3]");
	CHECK_STR(six("0.9", "0.99"), "[2,0.99,true,1]");
}

TEST(the_text_gives_each_stores_role_and_reason)
{
	struct prog *prog =
		plan("--store a,cost=3,domain=x --store b,domain=y --store c,p=.5,domain=y "
		     "--store d,cost=9,domain=z | awk '{ $6 = $7 = \"\"; print }' | tr -s ' '");

	CHECK_HAS(CHECK_EXIT(prog, 0)->out, "replicas 2 \nreliability 0.9999, which reaches the");
	CHECK_HAS(prog->out, "primary b y 0.99 1 ms 1.00 the best quality\n"
			     "shadow a x 0.99 3 ms 0.92 the next by quality and closeness\n"
			     "unused c y 0.5 1 ms 0.67 a replica is in its domain\n"
			     "unused d z 0.99 9 ms 0.67 not needed\n");
	CHECK_STR(prog->err, "");
}

TEST(a_shortfall_is_told_only_if_the_reliability_was_asked_for)
{
	struct prog *prog = CHECK_EXIT(plan("--reliability 0.999 --store a --store b"), 0);

	CHECK_HAS(prog->out, "0.99, short of the wanted 0.999\n");
	CHECK_HAS(prog->err,
		  "reliability 0.999 cannot be reached: 1 replica gives 0.99; stores on one");
	CHECK_STR(CHECK_EXIT(plan("--store a --store b"), 0)->err, "");
	CHECK_STR(asked("--store a --store b", "[.replicas, .reached, .wanted]"),
		  "[1,false,0.9999]");
}

TEST(odd_names_and_variables)
{
	SHELL("mkdir 'x, y:z' $'\\xff\\e'");
	setenv("FILCH_STORE", "x, y\\:z,cost=0,domain=x:a", 1);
	setenv("FILCH_RELIABILITY", "0.9", 1);
	CHECK_STR(asked("", ".primary"), xformat("%s/x, y:z", get_current_dir_name()));
	CHECK_STR(asked("--store $'\\xff\\e'", "[.replicas, .stores[2].path.hex[-4:]]"),
		  "[1,\"ff1b\"]");
	CHECK_LACKS(CHECK_EXIT(plan("--store $'\\xff\\e'"), 0)->out, "\x1b");
}

TEST(wrong_usage)
{
	test_write("file", "");
	check_refused("", "name stores with --store");
	check_refused("a", "put --store before");
	check_refused("--store a --store nowhere",
		      "--store nowhere: No such file or directory; make");
	check_refused("--store file", "no folder or block device");
	check_refused("--store a,p=1.5", "at most 1");
	check_refused("--store a --reliability 1", "impossible");
	check_refused("--store --json", "--store needs a value");
	check_refused("--store a --fast", "plan has no option --fast");
	CHECK_HAS(CHECK_EXIT(script("\"$FILCH\" store"), 64)->err, "needs a subcommand");
	CHECK_HAS(CHECK_EXIT(script("\"$FILCH\" store x"), 64)->err, "no subcommand x");
	CHECK_HAS(CHECK_EXIT(plan("--help"), 0)->out, "filch store");
}

TEST(measuring_alters_nothing)
{
	const char *look = "stat -c '%n %s %x %y %z' a a/data a/pipe", *before;

	SHELL("mkdir a; seq 5000 >a/data; mkfifo a/pipe; touch -d yesterday a/data a");
	before = SHELL(look)->out;
	CHECK_STR(asked("--store a", ".stores[0].latency_ns > 0"), "true");
	CHECK_STR(SHELL(look)->out, before);
}

TEST(a_raw_device)
{
	int fd;
	char *loop = loop_on("image", &fd);

	CHECK_STR(asked(xformat("--store %s --store a,cost=2", loop), "[.primary, .replicas]"),
		  xformat("[\"%s\",1]", loop));
	SHELL("cmp -n 16777216 image /dev/zero");
}

TEST(a_read_only_store_is_down)
{
	mount_on("a", "frozen", "tmpfs", MS_RDONLY, NULL);
	CHECK_STR(asked("--store a --store b", ".stores[0] | [.role, .reason]"),
		  "[\"down\",\"Read-only file system\"]");
	CHECK_HAS(CHECK_EXIT(plan("--json --store a"), 74)->out, "\"primary\": null");
}

/* A FUSE mount whose server never answers. */
TEST(a_hung_store_does_not_hang_the_command)
{
	int server = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	uint64_t start = now_ns();

	mount_on(
		"hung", "hung", "fuse", 0,
		xformat("fd=%d,rootmode=40000,user_id=%u,group_id=%u", server, getuid(), getgid()));
	CHECK_STR(asked("--store hung --store a", "[.replicas, .stores[].role, .stores[0].reason]"),
		  "[1,\"down\",\"primary\",\"it does not answer\"]");
	CHECK_LE(now_ns() - start, 10 * SEC);
}
