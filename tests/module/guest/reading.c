// SPDX-License-Identifier: MIT
/* The ways to read events, none of which loses one. */
#include <liburing.h>
#include <poll.h>
#include <sys/mman.h>

#include "module/parts/device.h"

static void add_death(int device, uint64_t cookie)
{
	pid_t pid = sleeper();

	CHECK_EQ(watch(device, pid, cookie, 0), 0);
	kill(pid, SIGKILL);
	reap(pid);
}

static ssize_t try_read(int device, void *buffer, size_t size)
{
	ssize_t got = read(device, buffer, size);

	return got < 0 ? -errno : got;
}

TEST(a_read_gives_whole_events_in_order)
{
	int device = open(FILCH_DEVICE, O_RDONLY | O_NONBLOCK);
	struct filch_event events[4];

	CHECK_EQ(try_read(device, events, sizeof(events)), -EAGAIN);
	for (int i = 0; i < 3; i++)
		add_death(device, i);
	CHECK_EQ(try_read(device, events, sizeof(events[0]) - 1), -EINVAL);
	CHECK_EQ(try_read(device, events, 2 * sizeof(events[0]) - 1), sizeof(events[0]));
	CHECK_EQ(try_read(device, events + 1, 3 * sizeof(events[0])), 2 * sizeof(events[0]));
	for (int i = 0; i < 3; i++)
		CHECK_EQ(events[i].death.cookie, i);
}

TEST(a_bad_buffer_loses_nothing)
{
	char *edge = (char *)shared_memory(8 * KIB) + 4 * KIB;
	struct filch_event *last = (struct filch_event *)(edge - 100);
	int device = device_open();

	CHECK(mprotect(edge, 4 * KIB, PROT_NONE) == 0);
	for (int i = 0; i < 3; i++)
		add_death(device, i);
	CHECK_EQ(try_read(device, edge, KIB), -EFAULT);
	CHECK_EQ(try_read(device, last, KIB), sizeof(*last));
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.cookie, 1);
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.cookie, 2);
}

static void wake_up(int signal)
{
	(void)signal;
}

TEST(a_blocked_read_ends_at_a_signal_or_an_event)
{
	int device = device_open();
	struct filch_event event;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake_up }, NULL);
	ualarm(20000, 20000);
	CHECK_EQ(try_read(device, &event, sizeof(event)), -EINTR);
	ualarm(0, 0);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, 50 * MSEC), 0);
	CHECK_EQ(try_read(device, &event, sizeof(event)), sizeof(event));
	CHECK_EQ(event.type, FILCH_EVENT_FENCE);
}

static int completion(struct io_uring *ring, int device, uint64_t cookie)
{
	struct io_uring_cqe *done;
	int result;

	CHECK_EQ(io_uring_submit(ring), 1);
	CHECK_EQ(io_uring_peek_cqe(ring, &done), -EAGAIN);
	/* No helper thread blocks on our behalf. */
	CHECK_HAS(test_read("/proc/self/status", NULL), "Threads:\t1\n");
	add_death(device, cookie);
	CHECK_EQ(io_uring_wait_cqe(ring, &done), 0);
	result = done->res;
	io_uring_cqe_seen(ring, done);
	return result;
}

TEST(io_uring_reads_and_polls)
{
	int device = device_open();
	struct filch_event events[2];
	struct io_uring ring;

	CHECK_EQ(io_uring_queue_init(4, &ring, 0), 0);
	io_uring_prep_read(io_uring_get_sqe(&ring), device, events, sizeof(events), 0);
	CHECK_EQ(completion(&ring, device, 5), sizeof(events[0]));
	CHECK_EQ(events[0].death.cookie, 5);

	io_uring_prep_poll_add(io_uring_get_sqe(&ring), device, POLLIN);
	CHECK(completion(&ring, device, 6) & POLLIN);
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.cookie, 6);
}

TEST(each_file_gets_its_own_report)
{
	int first = device_open(), second = device_open();
	pid_t pid = sleeper();

	CHECK_EQ(watch(first, pid, 1, 0), 0);
	CHECK_EQ(watch(first, pid, 3, 0), -EEXIST);
	CHECK_EQ(watch(second, pid, 2, 0), 0);
	kill(pid, SIGKILL);
	reap(pid);
	CHECK_EQ(next_event(first, FILCH_EVENT_DEATH).death.cookie, 1);
	CHECK_EQ(next_event(second, FILCH_EVENT_DEATH).death.cookie, 2);
	CHECK(!readable(first, 0) && !readable(second, 0));
}
