// SPDX-License-Identifier: MIT
/* The agent's loop: carry out orders, commit them in groups, and report. */
#include "node/agent.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "job/folder.h"
#include "node/agent_files.h"
#include "node/agent_wire.h"
#include "store/area.h"

/* The least time between two commits, and two statuses. After a lull, neither waits. */
#define COMMIT_GAP (100 * MSEC)
#define STATUS_GAP (25 * MSEC)
#define STATUS_RETRY (500 * MSEC)

/* Several of the longest orders, so that the rest of one is seldom moved. */
#define READ_SIZE MIB
#define LEFTOVERS_MAX 16

enum manifest_state {
	MANIFEST_UNSYNCED,
	MANIFEST_DOUBTFUL,
	MANIFEST_DURABLE
};

static struct {
	int dir, socket;
	struct disk disk;
	const struct agent_setup *setup;
	struct area area;		   /* in the job folder, only its writer is used */
	uint64_t area_id;		   /* 0 unless one is open */
	uint64_t unmade;		   /* the last that could not be opened */
	uint64_t leftovers[LEFTOVERS_MAX]; /* areas that could not be retired */
	size_t nr_leftovers;
	enum manifest_state manifest;
	struct byte_queue orders;
	struct byte_queue status; /* empty once written */
	uint64_t position, bytes; /* what the next commit will report */
	struct agent_report report;
	bool commit_due, report_due;
	uint64_t commit_at, status_at;
} agent;

static bool at_site(void)
{
	return agent.setup->site.path;
}

static bool has_writer(void)
{
	return !at_site() || agent.area_id;
}

/* Returns whether @err is 0. If not, the segment is given up until the driver retries. */
static bool succeeded(int err, bool in_manifest)
{
	if (!err)
		return true;
	if (has_writer())
		writer_drop(&agent.area.writer);
	agent.report.error = -err;
	agent.report.in_manifest = in_manifest;
	agent.report_due = true;
	agent.commit_due = false;
	return false;
}

/* Facts that outlived their manifest could be taken for another job's, so it goes first. */
static bool secure_manifest(void)
{
	int err = 0;

	if (agent.manifest == MANIFEST_DOUBTFUL)
		err = manifest_renew(&agent.disk, agent.dir);
	if (!err && agent.manifest != MANIFEST_DURABLE)
		err = manifest_secure(&agent.disk, agent.dir);
	agent.manifest = err ? MANIFEST_DOUBTFUL : MANIFEST_DURABLE;
	return succeeded(err, true);
}

static void commit(void)
{
	if (succeeded(has_writer() ? writer_commit(&agent.area.writer) : 0, false)) {
		agent.report.position = agent.position;
		agent.report.bytes = agent.bytes;
		agent.report_due = true;
		agent.commit_due = false;
	}
	agent.commit_at = now_ns() + (agent.setup->hasty ? 0 : COMMIT_GAP);
}

static void close_area(void)
{
	if (agent.area_id)
		area_close(&agent.area);
	agent.area_id = 0;
}

static void open_area(uint64_t id)
{
	const struct agent_setup *setup = agent.setup;

	close_area();
	if (agent.dir >= 0)
		mkdirat(agent.dir, JOB_GUESTS, 0700);
	if (succeeded(area_open(&agent.area, &setup->site, &agent.disk, setup->job.key, id), false))
		agent.area_id = id;
	else
		agent.unmade = id;
}

/* An area that stays costs room. A later start removes those that we forget. */
static void retire_area(uint64_t id)
{
	if (id == agent.area_id)
		close_area();
	if (site_retire(&agent.setup->site, agent.setup->job.key, id) && id != agent.unmade &&
	    agent.nr_leftovers < LEFTOVERS_MAX)
		agent.leftovers[agent.nr_leftovers++] = id;
}

/* The store may be back by now, and a killed writer's last write may have landed. */
static void retire_leftovers(void)
{
	size_t count = agent.nr_leftovers;

	agent.nr_leftovers = 0;
	for (size_t i = 0; i < count; i++)
		retire_area(agent.leftovers[i]);
}

static void store_order(const struct order *order)
{
	agent.commit_due = true;
	switch (order->kind) {
	case ORDER_AREA:
		open_area(*(const uint64_t *)(order + 1));
		break;
	case ORDER_RETIRE:
		retire_area(*(const uint64_t *)(order + 1));
		break;
	case ORDER_BEGIN:
		if (at_site() || secure_manifest())
			succeeded(writer_begin(&agent.area.writer), false);
		break;
	case ORDER_FACT:
		agent.bytes += record_size(order->size);
		succeeded(writer_add(&agent.area.writer, order + 1, order->size), false);
		break;
	case ORDER_WHOLE:
		writer_whole(&agent.area.writer);
		retire_leftovers();
		break;
	case ORDER_MANIFEST:
		succeeded(at_site() ?
				  area_manifest(&agent.area, order + 1, order->size) :
				  manifest_replace(&agent.disk, agent.dir, order + 1, order->size),
			  true);
		break;
	}
}

static void obey(const struct order *order)
{
	if (order->kind == ORDER_STATUS) {
		queue_consume(&agent.status, queue_length(&agent.status));
		memcpy(queue_reserve(&agent.status, order->size), order + 1, order->size);
		agent.status.tail = order->size;
	} else if (order->kind == ORDER_RETRY) {
		agent.report = (struct agent_report){ 0 };
		agent.bytes = 0;
	} else if (!agent.report.error) {
		store_order(order);
	}
	agent.position += order_size(order->size);
}

/* Returns false at the end of the stream. An order that a dying driver cut short is dropped. */
static bool read_orders(void)
{
	struct byte_queue *in = &agent.orders;
	ssize_t size = recv(agent.socket, queue_reserve(in, READ_SIZE), READ_SIZE, 0);

	if (size <= 0)
		return size && (errno == EAGAIN || errno == EINTR);
	in->tail += (size_t)size;
	while (queue_length(in) >= sizeof(struct order)) {
		const struct order *order = (const void *)(in->data + in->head);

		if (queue_length(in) < order_size(order->size))
			break;
		obey(order);
		queue_consume(in, order_size(order->size));
	}
	return true;
}

static void write_status(void)
{
	int err = status_replace(&agent.disk, agent.dir, agent.status.data, agent.status.tail);

	if (!err)
		queue_consume(&agent.status, agent.status.tail);
	agent.status_at = now_ns() + (err ? STATUS_RETRY : STATUS_GAP);
}

/* The socket fills while main runs and nobody reads. So small a message is never split. */
static void send_report(void)
{
	if (agent.report_due)
		agent.report_due =
			send(agent.socket, &agent.report, sizeof(agent.report), MSG_NOSIGNAL) < 0 &&
			errno == EAGAIN;
}

static void wait_for_work(void)
{
	struct pollfd fd = { .fd = agent.socket, .events = POLLIN };
	uint64_t until = agent.commit_due ? agent.commit_at : UINT64_MAX;
	uint64_t now = now_ns();

	if (agent.report_due)
		fd.events |= POLLOUT;
	if (agent.status.tail && agent.status_at < until)
		until = agent.status_at;
	if (until > now)
		poll(&fd, 1, until == UINT64_MAX ? -1 : (int)((until - now) / MSEC) + 1);
}

static void wind_up(void)
{
	if (agent.commit_due)
		commit();
	close_area();
	if (!agent.report.error)
		retire_leftovers();
	if (agent.status.tail)
		write_status();
	if (agent.status.tail)
		status_overwrite(&agent.disk, agent.dir, agent.status.data, agent.status.tail);
	send_report();
	while (agent.report_due) {
		poll(&(struct pollfd){ .fd = agent.socket, .events = POLLOUT }, 1, -1);
		send_report();
	}
}

static void open_folder(const struct agent_setup *setup)
{
	const struct job *job = &setup->job;

	writer_init(&agent.area.writer, &agent.disk, job->dir, job->key);
	/* A new job's manifest is synced now, so that a short job need not wait at its exit. */
	if (setup->successor)
		agent.manifest = MANIFEST_DOUBTFUL;
	else if (!job->resumed)
		secure_manifest();
}

void agent_serve(const struct agent_setup *setup, int socket)
{
	agent.setup = setup;
	agent.dir = setup->job.dir;
	agent.socket = socket;
	disk_open(&agent.disk, !setup->no_ring);
	if (!at_site())
		open_folder(setup);
	while (read_orders()) {
		if (agent.commit_due && now_ns() >= agent.commit_at)
			commit();
		send_report();
		if (agent.status.tail && now_ns() >= agent.status_at)
			write_status();
		wait_for_work();
	}
	wind_up();
}
