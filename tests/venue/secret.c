// SPDX-License-Identifier: MIT
#include "venue/nodes.h"

#define TEXT "0123456789abcdef0123456789ABCDEF0123456789abcdef0123456789abcdef"

static mode_t mode_of(const char *path)
{
	struct stat st;

	CHECK(stat(path, &st) == 0);
	return st.st_mode & ALLPERMS;
}

static void write_secret(const char *path, const char *text)
{
	test_write(path, text);
	CHECK(chmod(path, 0600) == 0);
}

TEST(it_is_random_private_and_never_shown)
{
	struct prog *first;
	char *secret;

	umask(0);
	first = CHECK_PRINTS(start(FOUND), SUM);
	secret = test_read(SECRET, NULL);
	CHECK_EQ(mode_of(SECRET), 0600);
	CHECK_EQ(strspn(secret, "0123456789abcdef"), 64);
	CHECK_LACKS(first->err, xformat("%.16s", secret));
	CHECK_PRINTS(start("--listen 127.0.0.1 --job other.job"), SUM);
	CHECK(strcmp(secret, test_read("other.job/cluster.secret", NULL)) != 0);
}

TEST(nodes_that_start_together_make_one_file)
{
	struct prog *nodes[6];

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
		nodes[i] = start(xformat("--listen 127.0.0.1 --secret key --job %zu.job", i));
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		CHECK_PRINTS(nodes[i], SUM);
		CHECK_STR(test_read(xformat("%zu.job/cluster.secret", i), NULL),
			  test_read("key", NULL));
	}
	CHECK_EQ(mode_of("key"), 0600);
	CHECK_STR(matches("key*"), "key\n");
}

TEST(a_copy_that_an_editor_has_saved_is_the_same_secret)
{
	static const char *const texts[] = { TEXT, "a phrase of more than thirty-two characters" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct prog *first, *second;

		write_secret("key", texts[i]);
		write_secret("copy", xformat("\xef\xbb\xbf %s \t\r\n\r\n", texts[i]));
		first = found_in("", FOUND " --secret key --fresh");
		second = start(xformat("--join %s --secret copy", lead_address(JOB)));
		await_nodes(JOB, 2, 1);
		CHECK_FINISH(first, second);
	}
}

TEST(a_named_secret_is_found_in_the_shared_folder)
{
	struct prog *first = found_in("", FOUND " --secret key"), *second = start(JOIN);

	await_nodes(JOB, 2, 2);
	CHECK_FINISH(first, second);
}

TEST(bad_files_are_refused_with_the_cause)
{
	write_secret("short", "hunter2\n");
	CHECK_HAS(CHECK_EXIT(start(FOUND " --secret short"), EX_USAGE)->err, "too short");
	write_secret("open", TEXT);
	CHECK(chmod("open", 0640) == 0);
	CHECK_HAS(CHECK_EXIT(start(FOUND " --secret open"), EX_USAGE)->err, "chmod 600 open");
	CHECK(mkfifo("fifo", 0600) == 0);
	CHECK_HAS(CHECK_EXIT(start(FOUND " --secret fifo"), EX_USAGE)->err, "regular file");
	CHECK_HAS(CHECK_EXIT(start(FOUND " --secret none/key"), EX_IOERR)->err, "cannot make");
	CHECK(!test_exists(JOB));
	CHECK_HAS(CHECK_EXIT(start("--join 127.0.0.1:1 --secret lost --join-wait 50ms"),
			     EX_UNAVAILABLE)
			  ->err,
		  "no secret in lost");
	CHECK(!test_exists("lost"));
}

TEST(another_secret_is_refused_and_the_job_goes_on)
{
	struct prog *first = found();

	write_secret("key", TEXT);
	CHECK_HAS(CHECK_EXIT(start(JOIN " --secret key"), EX_DATAERR)->err, "secret");
	CHECK_FINISH(first);
}
