// SPDX-License-Identifier: MIT
/*
 * Keeping the bulletin fresh. The lead may have no share in the folder, so all the elders write it,
 * and so does the folder's holder. A thread does the writing, for as long as there is any.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/abroad.h"
#include "node/home.h"
#include "node/lease.h"
#include "node/node.h"
#include "node/venue_parts.h"
#include "sched/sched.h"

/* A dead disk may hold up the end for this long. */
#define END_WAIT_NS (2 * SEC)

static struct {
	pthread_mutex_t lock; /* never held across a write */
	const char *top;
	struct bulletin bulletin;
	struct endpoint *members; /* as of the last text; NULL if we have never had to write one */
	size_t count;
	char *due;
	bool writing, failed, ended;
} desk = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void *write_due(void *unused)
{
	char *text;

	inputs_pause();
	pthread_mutex_lock(&desk.lock);
	while ((text = desk.due)) {
		int err;

		desk.due = NULL;
		pthread_mutex_unlock(&desk.lock);
		err = bulletin_write(node.opt.job, desk.top, text);
		free(text);
		pthread_mutex_lock(&desk.lock);
		desk.failed = err;
	}
	desk.writing = false;
	pthread_mutex_unlock(&desk.lock);
	return unused;
}

static void post(void)
{
	pthread_t thread;

	free(desk.due);
	desk.due = bulletin_text(&desk.bulletin, desk.members, desk.count);
	if (desk.writing)
		return;
	desk.writing = !thread_start(&thread, write_due, NULL);
	desk.failed = !desk.writing;
	if (desk.writing)
		pthread_detach(thread);
}

static void take_members(const struct endpoint *members, size_t count)
{
	free(desk.members);
	desk.members = xmemdup(members, count * sizeof(*members));
	desk.count = count;
	desk.bulletin.nr_seeds = 0;
	for (size_t i = 0; i < count && i < BULLETIN_ELDERS; i++)
		door_add_seeds(&desk.bulletin, &members[i].address);
}

static void describe_self(const struct endpoint *self, bool lead)
{
	home_member.id = self->node;
	home_member.lead = lead;
	home_member.lease_agent = lease_agent();
	snprintf(home_member.address, sizeof(home_member.address), "%s",
		 address_text(&self->address));
}

static bool is_news(const struct endpoint *members, size_t count)
{
	return count != desk.count || memcmp(members, desk.members, count * sizeof(*members)) != 0;
}

void bulletin_step(void)
{
	size_t count, place = 0;
	const struct endpoint *members = abroad_members(&count);

	while (place < count && members[place].node != abroad_self())
		place++;
	/* A node that has been fenced knows less than the others. */
	if (place == count)
		return;
	describe_self(&members[place], !place);
	pthread_mutex_lock(&desk.lock);
	if (desk.top && !desk.ended && (place < BULLETIN_ELDERS || desk.top == node.opt.job) &&
	    (desk.failed || is_news(members, count))) {
		take_members(members, count);
		post();
	}
	pthread_mutex_unlock(&desk.lock);
}

void bulletin_begin(const struct origin *origin, const char *top)
{
	home_member.start = origin->start;
	pthread_mutex_lock(&desk.lock);
	desk.bulletin = (struct bulletin){ .origin = *origin, .exit_status = -1 };
	desk.top = top;
	pthread_mutex_unlock(&desk.lock);
}

void bulletin_end(int exit_status)
{
	uint64_t deadline = now_ns() + END_WAIT_NS;

	pthread_mutex_lock(&desk.lock);
	desk.ended = true;
	desk.bulletin.exit_status = exit_status;
	if (desk.members && exit_status >= 0)
		post();
	while (desk.writing && now_ns() < deadline) {
		pthread_mutex_unlock(&desk.lock);
		usleep(200);
		pthread_mutex_lock(&desk.lock);
	}
	pthread_mutex_unlock(&desk.lock);
}
