// SPDX-License-Identifier: MIT
/* Several nodes publish one output. Each is a process that changes its role when told to. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/jobs.h"
#include "job/folder.h"
#include "node/node.h"
#include "node/transcript.h"

#define OUT "out"
#define COPY "job/" JOB_STDOUT
#define STREAM "stream"
/* Longer than a publisher takes to look at everything again. */
#define A_WHILE (700 * MSEC)

enum verb {
	PRINT_TO, /* the output up to this length */
	LEAD_FIRST,
	LEAD,
	FOLLOW,
	CUT,
	END /* with node.failure as given */
};

struct order {
	enum verb verb;
	size_t number;
};

struct puppet {
	pid_t pid, publisher;
	int socket;
};

static char byte_at(size_t at)
{
	return (char)('a' + (at + at / 4099) % 26);
}

static char *here(const char *name)
{
	return xformat("%s/%s", get_current_dir_name(), name);
}

static void obey(const struct order *order)
{
	switch (order->verb) {
	case PRINT_TO:
		for (size_t at = transcript_length(); at < order->number; at++)
			putchar_unlocked(byte_at(at));
		CHECK_EQ(transcript_length(), order->number);
		break;
	case LEAD_FIRST:
	case LEAD:
		transcript_lead(here("job"), order->verb == LEAD_FIRST);
		break;
	case FOLLOW:
		transcript_follow();
		break;
	case CUT:
		transcript_cut(order->number);
		break;
	case END:
		node.failure = (int)order->number;
		exit(transcript_finish());
	}
}

static _Noreturn void serve(int socket, bool to_file)
{
	struct options opt = { .cluster = true,
			       .job = here("job"),
			       .stdout_file = to_file ? here(OUT) : NULL };
	struct order order;

	setpgid(0, 0);
	dup2(open(STREAM, O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
	CHECK_EQ(transcript_open(&opt), 0);
	while (write(socket, "", 1) == 1 && read(socket, &order, sizeof(order)) > 0)
		obey(&order);
	_exit(1);
}

static struct puppet start(bool to_file)
{
	struct puppet puppet;
	int ends[2];
	char byte;

	CHECK(test_exists("job") || !mkdir("job", 0700));
	CHECK(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	puppet.pid = fork();
	if (!puppet.pid)
		serve(ends[1], to_file);
	close(ends[1]);
	puppet.socket = ends[0];
	CHECK_EQ(read(puppet.socket, &byte, 1), 1);
	puppet.publisher = pids_where(PID_PARENT, puppet.pid).pid[0];
	return puppet;
}

static void tell(struct puppet puppet, enum verb verb, size_t number)
{
	char byte;

	CHECK(write(puppet.socket, &(struct order){ verb, number }, sizeof(struct order)) > 0);
	if (verb != END)
		CHECK_EQ(read(puppet.socket, &byte, 1), 1);
}

static void await_end(struct puppet puppet, int wanted)
{
	int status;

	CHECK_EQ(waitpid(puppet.pid, &status, 0), puppet.pid);
	CHECK_EQ(shell_status(status), wanted);
	WAIT_FOR(!pid_alive(puppet.publisher));
	close(puppet.socket);
}

static void end(struct puppet puppet, int failure)
{
	tell(puppet, END, (size_t)failure);
	await_end(puppet, 0);
}

static void switch_off(struct puppet puppet)
{
	kill(-puppet.pid, SIGKILL);
	await_end(puppet, 128 + SIGKILL);
}

static struct puppet start_lead(enum verb role, size_t length)
{
	struct puppet puppet = start(true);

	tell(puppet, role, 0);
	tell(puppet, PRINT_TO, length);
	return puppet;
}

/* The length of @path if it is a prefix of the output, else -1. */
static long prefix_in(const char *path)
{
	size_t size, at = 0;
	char *text = test_read(path, &size);

	if (!text)
		return -1;
	while (at < size && text[at] == byte_at(at))
		at++;
	free(text);
	return at == size ? (long)size : -1;
}

static bool both_have(long length)
{
	return prefix_in(OUT) == length && prefix_in(COPY) == length;
}

static unsigned int drafts_in(const char *folder)
{
	DIR *stream = opendir(folder);
	unsigned int count = 0;

	CHECK(stream);
	for (const struct dirent *entry; (entry = readdir(stream));)
		count += test_count(entry->d_name, JOB_DRAFT_PREFIX);
	closedir(stream);
	return count;
}

static unsigned int drafts(void)
{
	return drafts_in(".") + drafts_in("job");
}

TEST(only_a_lead_publishes_and_from_the_first_byte)
{
	struct puppet node_a = start(true), node_b = start(true);

	tell(node_a, PRINT_TO, 100);
	tell(node_b, PRINT_TO, 100);
	end(node_b, 0);
	CHECK(!test_exists(OUT) && !test_exists(COPY));
	tell(node_a, LEAD, 0);
	WAIT_FOR(both_have(100));
	tell(node_a, PRINT_TO, 200);
	WAIT_FOR(both_have(200));
	end(node_a, 0);
	CHECK_EQ(prefix_in(STREAM), 0);
}

TEST(a_lead_for_the_second_time_repeats_nothing_on_its_stream)
{
	struct puppet lead = start(false);

	tell(lead, LEAD_FIRST, 0);
	tell(lead, PRINT_TO, 100);
	WAIT_FOR(prefix_in(STREAM) == 100);
	tell(lead, FOLLOW, 0);
	tell(lead, PRINT_TO, 500);
	await_time(now_ns() + 100 * MSEC);
	CHECK_EQ(prefix_in(STREAM), 100);
	tell(lead, CUT, 150);
	tell(lead, PRINT_TO, 300);
	tell(lead, LEAD, 0);
	end(lead, 0);
	CHECK_EQ(prefix_in(STREAM), 300);
	CHECK_EQ(prefix_in(COPY), 300);
}

TEST(a_first_lead_starts_afresh)
{
	test_write(OUT, "what another job has left");
	start_lead(LEAD_FIRST, 5);
	WAIT_FOR(both_have(5));
}

TEST(a_whole_output_replaces_a_longer_file)
{
	test_write(OUT, "what another job has left");
	end(start_lead(LEAD, 5), 0);
	CHECK(both_have(5));
}

TEST(a_later_lead_takes_over_once_it_has_more)
{
	struct puppet first = start_lead(LEAD_FIRST, 1000), second;

	WAIT_FOR(both_have(1000));
	switch_off(first);
	second = start_lead(LEAD, 500);
	await_time(now_ns() + A_WHILE);
	CHECK(both_have(1000));
	tell(second, PRINT_TO, 1500);
	WAIT_FOR(both_have(1500));
	CHECK_EQ(drafts(), 0);
}

TEST(an_old_lead_writes_on_in_vain)
{
	struct puppet old = start_lead(LEAD_FIRST, 1000);

	WAIT_FOR(both_have(1000));
	kill(-old.pid, SIGSTOP);
	end(start_lead(LEAD, 3000), 0);
	kill(-old.pid, SIGCONT);
	tell(old, PRINT_TO, 2000);
	await_time(now_ns() + A_WHILE);
	CHECK(both_have(3000));
	tell(old, LEAD, 0);
	end(old, EX_TEMPFAIL);
	CHECK(both_have(3000));
	CHECK_EQ(drafts(), 0);
}

TEST(a_first_lead_that_slept_from_the_start_drops_nothing)
{
	struct puppet old = start(true);

	kill(old.publisher, SIGSTOP);
	tell(old, LEAD_FIRST, 0);
	tell(old, PRINT_TO, 10);
	end(start_lead(LEAD, 3000), 0);
	kill(old.publisher, SIGCONT);
	await_time(now_ns() + A_WHILE);
	kill(old.pid, SIGKILL);
	await_end(old, 128 + SIGKILL);
	CHECK(both_have(3000));
}

TEST(a_displaced_lead_comes_back)
{
	struct puppet lead = start_lead(LEAD_FIRST, 1000), rival;

	WAIT_FOR(both_have(1000));
	rival = start_lead(LEAD, 2000);
	WAIT_FOR(both_have(2000));
	switch_off(rival);
	tell(lead, PRINT_TO, 3000);
	WAIT_FOR(both_have(3000));
}

TEST(leads_that_are_killed_at_any_moment_leave_a_prefix_and_no_pile)
{
	long length = 0;

	for (size_t round = 1; round <= 20; round++) {
		struct puppet lead = start(true);

		tell(lead, PRINT_TO, round * 400 * KIB);
		tell(lead, LEAD, 0);
		usleep((useconds_t)(random_u64() % (round * 600)));
		switch_off(lead);
		if (test_exists(OUT)) {
			CHECK_GE(prefix_in(OUT), length);
			length = prefix_in(OUT);
		}
		CHECK_LE(drafts(), 2);
	}
	end(start_lead(LEAD, 9 * MIB), 0);
	CHECK(both_have(9 * MIB));
	CHECK_EQ(drafts(), 0);
}

TEST(leads_that_finish_together_leave_it_whole)
{
	struct puppet leads[4];

	for (size_t i = 0; i < ARRAY_SIZE(leads); i++)
		leads[i] = start_lead(LEAD, i ? 4 * MIB : 3 * MIB);
	for (size_t i = 0; i < ARRAY_SIZE(leads); i++)
		tell(leads[i], END, i ? 0 : EX_TEMPFAIL);
	for (size_t i = 0; i < ARRAY_SIZE(leads); i++)
		await_end(leads[i], 0);
	CHECK(both_have(4 * MIB));
	CHECK_EQ(drafts(), 0);
}

TEST(a_killed_publisher_is_replaced)
{
	struct puppet lead = start(false);

	tell(lead, LEAD_FIRST, 0);
	tell(lead, PRINT_TO, 100);
	WAIT_FOR(prefix_in(STREAM) == 100 && prefix_in(COPY) == 100);
	kill(lead.publisher, SIGKILL);
	WAIT_FOR(!pid_alive(lead.publisher));
	tell(lead, PRINT_TO, 200);
	WAIT_FOR(prefix_in(STREAM) == 200);
	end(lead, 0);
	CHECK_EQ(prefix_in(COPY), 200);
}
