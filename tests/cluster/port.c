// SPDX-License-Identifier: MIT
/* What comes to a node's port and is no node, and a port at which there is none. */
#include <errno.h>
#include <sys/socket.h>

#include "busy.h"
#include "job/secret.h"
#include "net/tls.h"
#include "net/wire.h"

static int call(struct prog *node, int type)
{
	int fd = socket(AF_INET, type, 0);
	union socket_address raw;
	struct address *address;
	socklen_t size;
	size_t count;

	CHECK(!address_resolve(node_address(node), 0, &address, &count));
	size = address_to_socket(address, &raw);
	CHECK(!connect(fd, &raw.any, size));
	return fd;
}

static bool is_dropped(int fd)
{
	char bytes[4096];
	ssize_t size = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	return !size || (size < 0 && errno != EAGAIN);
}

static int send_garbage(int fd, size_t size)
{
	char bytes[4096];

	arc4random_buf(bytes, size);
	CHECK_EQ(send(fd, bytes, size, MSG_NOSIGNAL), size);
	return fd;
}

static void push(int fd, struct tls *tls)
{
	CHECK_EQ(send(fd, tls->out.data, tls->out.tail, MSG_NOSIGNAL), tls->out.tail);
	netbuf_clear(&tls->out);
}

/* With the job's secret, as a broken node could. */
static int send_oversized(int fd)
{
	struct frame_header header = { UINT32_MAX - FRAME_ALIGN, FRAME_HELLO };
	struct tls tls = { .dials = true };
	char bytes[TLS_RECORD];

	while (CHECK(!tls_shake(&tls)), !tls.secured) {
		ssize_t size;

		push(fd, &tls);
		size = recv(fd, bytes, sizeof(bytes), 0);
		CHECK_GE(size, 1);
		netbuf_append(&tls.in, bytes, (size_t)size);
	}
	CHECK(tls_write(&tls, &header, sizeof(header)));
	push(fd, &tls);
	return fd;
}

TEST(garbage_silence_and_an_oversized_frame_are_dropped)
{
	struct nodes all = { .argv = HALVES };
	uint8_t secret[SECRET_SIZE];
	int silent[2];
	bool found;

	busy_add(&all, 2);
	CHECK(!secret_read(realpath(JOB "/cluster.secret", NULL), secret, &found) && found);
	CHECK(!tls_open(secret));
	for (size_t i = 0; i < ARRAY_SIZE(silent); i++) {
		int garbage, oversized;

		silent[i] = call(all.at[i], SOCK_STREAM);
		garbage = send_garbage(call(all.at[i], SOCK_STREAM), 4096);
		oversized = send_oversized(call(all.at[i], SOCK_STREAM));
		send_garbage(call(all.at[i], SOCK_DGRAM), sizeof(struct datagram));
		send_garbage(call(all.at[i], SOCK_DGRAM), 1000);
		WAIT_FOR(is_dropped(garbage) && is_dropped(oversized));
		/* So those did not merely time out. */
		CHECK(!is_dropped(silent[i]));
	}
	busy_add(&all, 1);
	WAIT_FOR(is_dropped(silent[0]) && is_dropped(silent[1]));
	busy_finish(&all);
	check_undisturbed(&all);
	CHECK_EQ(leaf_runs().starts, LEAVES);
}

/* The port is ours throughout, so nobody else can be there. */
static void check_nobody(bool listens, const char *cause)
{
	union socket_address raw = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(raw.v4);
	struct prog *node;
	char *address;

	CHECK(!bind(fd, &raw.any, size) && !getsockname(fd, &raw.any, &size));
	CHECK(!listens || !listen(fd, 8));
	address = xformat("127.0.0.1:%d", ntohs(raw.v4.sin_port));
	CHECK(!secret_make(xformat("%s/" NODE_SECRET, get_current_dir_name())));
	node = prog_run(built("bin/filch"), "run", "--join", address, "--secret", NODE_SECRET,
			"--join-wait", "300ms", "--", test_prog("leaves"));
	CHECK_EXIT(node, EX_UNAVAILABLE);
	CHECK_HAS(node->err, xformat("no cluster answered at %s within 0.3 s", address));
	CHECK_HAS(node->err, cause);
	CHECK_GE(node->took, 300 * MSEC);
	CHECK_EQ(marks(NULL), 0);
}

TEST(nothing_listens_at_the_join_address)
{
	check_nobody(false, "refused");
}

TEST(nothing_answers_at_the_join_address)
{
	check_nobody(true, "no answer");
}
