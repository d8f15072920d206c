// SPDX-License-Identifier: MIT
/* Which stores a job may take, and how it gives them back. */
#include "scene.h"
#include "store/label.h"

#define AB ARGV("a", "b")
#define other_job(...) filch("run", "--job", "other.job", __VA_ARGS__, "--", test_prog("leaves"))

TEST(bad_options_are_errors)
{
	test_write("file", "");
	shell("mkdir full; touch full/thesis");
	CHECK_HAS(CHECK_EXIT(start_leaves("--store", "a,p=1.5"), EX_USAGE)->err, "probability");
	CHECK_HAS(CHECK_EXIT(start_leaves(STORE("a"), "--reliability", "1"), EX_USAGE)->err,
		  "less than 1");
	CHECK_HAS(CHECK_EXIT(start_leaves(STORE("a"), "--store", "missing"), EX_USAGE)->err,
		  "--store missing: No such file");
	CHECK_HAS(CHECK_EXIT(start_leaves("--store", "file"), EX_USAGE)->err, "no folder");
	CHECK_HAS(CHECK_EXIT(start_leaves("--store", "full"), EX_IOERR)->err, "is not empty");
	CHECK_HAS(CHECK_EXIT(start_leaves("--store", JOB), EX_USAGE)->err, "in the job folder");
	CHECK(!test_exists(JOB) && !test_exists("missing") && is_blank("a"));
	CHECK_EQ(marks(NULL), 0);
}

/* Both run the same program, so only the folder that is still there tells them apart. */
TEST(another_jobs_store_is_refused_untouched)
{
	struct leaf_runs saved = killed_leaves(ARGV("a"), STORE("a"));
	char *before = fingerprint("a " JOB);

	flag_lower(SLOW);
	CHECK_HAS(CHECK_EXIT(other_job(STORE("a")), EX_DATAERR)->err, "belongs to another job");
	CHECK(!test_exists("other.job"));
	CHECK_EXIT(other_job(STORE("b")), 0);
	before = xformat("%s%s", before, fingerprint("b other.job"));
	CHECK_EXIT(other_job(STORE("a")), EX_DATAERR);
	CHECK_EXIT(other_job(STORE("a"), "--fresh"), EX_DATAERR);
	CHECK_EXIT(filch("check", "--repair", STORE("a"), "other.job"), EX_DATAERR);
	CHECK_STR(xformat("%s%s", fingerprint("a " JOB), fingerprint("b other.job")), before);
	CHECK_REUSES(&saved, AS_IT_WAS);
}

TEST(a_remembered_store_that_another_job_has_taken_can_be_forgotten)
{
	struct leaf_runs saved = killed_leaves(AB, STORE("a"), STORE("b"));
	char *before;

	flag_lower(SLOW);
	shell("rm -r b/*");
	CHECK_EXIT(other_job(STORE("b")), 0);
	before = fingerprint("b");
	CHECK_HAS(CHECK_EXIT(start_leaves(AS_IT_WAS), EX_DATAERR)->err, "--forget");
	CHECK_HAS(CHECK_EXIT(filch("check", JOB), EX_DATAERR)->out, "foreign");
	CHECK_EXIT(filch("check", "--repair", "--forget", "b", JOB), 0);
	CHECK_REUSES(&saved, AS_IT_WAS);
	CHECK_STR(fingerprint("b"), before);
}

static void check_refused_as_newer(void)
{
	char *before = fingerprint("a b " JOB);

	CHECK_HAS(CHECK_EXIT(start_leaves(AS_IT_WAS), EX_DATAERR)->err, "newer filch");
	CHECK_EXIT(filch("check", JOB), EX_DATAERR);
	CHECK_EXIT(filch("check", "--repair", JOB), EX_DATAERR);
	CHECK_STR(fingerprint("a b " JOB), before);
}

TEST(a_newer_label_is_refused_untouched)
{
	char label[LABEL_SIZE];

	killed_leaves(AB, STORE("a"), STORE("b"));
	label_encode(label, &(struct label){ .version = LABEL_VERSION + 1 });
	overwrite("b/store.label", 0, label, sizeof(label));
	check_refused_as_newer();
}

TEST(a_newer_segment_is_refused_untouched)
{
	killed_leaves(AB, STORE("a"), STORE("b"));
	make_segment_newer("b");
	check_refused_as_newer();
}

TEST(fresh_frees_the_stores_and_forgets_them)
{
	struct leaf_runs saved = killed_leaves(AB, STORE("a"), STORE("b"));

	finish_leaves(start_leaves("--fresh", STORE("a")));
	CHECK_EQ(leaves_redone(&saved), saved.ends);
	check_tidy("a", 1);
	CHECK(is_blank("b"));
	CHECK_LACKS(test_read(JOB "/job.json", NULL), "/b,");
}

TEST(fresh_frees_a_store_without_the_folder_and_one_that_comes_back)
{
	struct leaf_runs saved = killed_leaves(AB, STORE("a"), STORE("b"));

	shell("mv b away; rm -r " JOB);
	CHECK_HAS(finish_leaves(start_leaves("--fresh", STORE("a")))->err,
		  "cannot free the store b");
	CHECK_EQ(leaves_redone(&saved), saved.ends);
	CHECK(!rename("away", "b"));
	finish_leaves(start_leaves(STORE("b")));
	CHECK_HAS(CHECK_EXIT(filch("check", JOB), 0)->out, "replicas     2\n");
}

TEST(clean_frees_the_stores_but_not_those_of_a_copy)
{
	char *before;

	killed_leaves(ARGV("a", "b", "c"), ALL_THREE);
	shell("cp -a " JOB " copy.job; rm -r c");
	before = fingerprint("a b");
	CHECK_EXIT(filch("clean", "copy.job"), 0);
	CHECK_STR(fingerprint("a b"), before);
	CHECK_HAS(CHECK_EXIT(filch("clean", JOB), 0)->err, "cannot free the store c");
	CHECK_STR(shell("find a b -mindepth 1")->out, "");
	CHECK(!test_exists(JOB));
}

TEST(a_store_below_an_input_is_no_input)
{
	struct leaf_runs saved;

	shell("mkdir data data/s; echo 1 >data/table");
	saved = killed_leaves(ARGV("data/s"), "--store", "data/s", "--input", "data");
	CHECK_REUSES(&saved, "--input", "data");
}
