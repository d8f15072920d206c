// SPDX-License-Identifier: MIT
#include "recovery/hub.h"

#include <stdlib.h>
#include <string.h>

#include "recovery/blobs.h"

#include "recovery/text.h"

struct question {
	union {
		struct note note;
		struct msg_blob blob;
	};
	uint32_t worker;
};

struct questions {
	struct question *list;
	size_t count, room;
};

static NODE_STATE struct {
	void (*send)(uint32_t worker, const struct message *message);
	const struct hub_abroad *abroad;
	struct idmap entries;
	TAILQ_HEAD(, entry) by_age;
	struct questions open, parked;
	struct hub_counts counts;
} hub = { .by_age = TAILQ_HEAD_INITIALIZER(hub.by_age) };

static void tell(uint32_t worker, enum message_kind kind, struct id id)
{
	hub.send(worker, &(struct note){ { kind, sizeof(struct note) }, id }.head);
}

/* The worker lets go of the blobs when it is done with the fact. */
static void send_value(uint32_t worker, const struct fact_result *result)
{
	blobs_hold(seat_index(worker), result->value, value_size(result));
	hub.send(worker, &result->head);
}

/* An heir may start long after all who held its arguments have died. */
static void pin_args(const struct fact_task *task, int change)
{
	blobs_pin(task->args, task->head.size - sizeof(*task), change);
}

static void close_entry(struct entry *entry)
{
	pin_args(entry->task, -1);
	idmap_take(&hub.entries, entry->task->id);
	TAILQ_REMOVE(&hub.by_age, entry, link);
	free(entry->task);
	free(entry);
}

static void end_entry(struct entry *entry, const struct fact_result *result)
{
	struct id id = entry->task->id;

	if (entry->waiter && result)
		send_value(entry->waiter, result);
	else if (entry->waiter)
		tell(entry->waiter, MSG_RUN, id);
	close_entry(entry);
	if (hub.abroad)
		hub.abroad->closed(id, result);
}

static void assign(struct entry *entry, const struct fact_task *task)
{
	pin_args(task, 1);
	if (entry) {
		pin_args(entry->task, -1);
		free(entry->task);
	} else {
		entry = xalloc(sizeof(*entry));
		idmap_put(&hub.entries, task->id, entry);
		TAILQ_INSERT_TAIL(&hub.by_age, entry, link);
	}
	entry->task = xmemdup(task, task->head.size);
	entry->waits_for = (struct id){ 0 };
}

void hub_assign(const struct fact_task *task)
{
	table_add(&task->head);
	assign(idmap_get(&hub.entries, task->id), task);
}

void hub_release(struct id id)
{
	struct entry *entry = idmap_get(&hub.entries, id);

	if (entry)
		end_entry(entry, NULL);
}

/* If a task is held twice, the first holder counts. */
static void stolen(const struct fact_task *task)
{
	struct entry *entry = idmap_get(&hub.entries, task->id);

	hub.counts.steals += task->victim && task->victim != task->thief;
	if (!entry || entry->task->thief == task->thief || entry->task->thief == WHO_DOCK)
		assign(entry, task);
}

static void finished(const struct fact_result *result)
{
	struct entry *entry = idmap_get(&hub.entries, result->id);

	if (entry)
		end_entry(entry, result);
}

static void waits(uint32_t worker, const struct msg_wait *wait)
{
	struct entry *entry = idmap_get(&hub.entries, wait->id);

	if (entry && entry->task->thief == worker) {
		entry->waits_for = wait->child;
		entry->waits_at = wait->at;
	}
}

static void asked(struct questions *in, uint32_t worker, const struct message *message)
{
	in->list = xgrow(in->list, in->count, &in->room, sizeof(*in->list));
	memcpy(&in->list[in->count], message, message->size);
	in->list[in->count++].worker = worker;
}

void hub_retry(void)
{
	for (size_t i = 0; i < hub.parked.count; i++)
		asked(&hub.open, hub.parked.list[i].worker, &hub.parked.list[i].note.head);
	hub.parked.count = 0;
}

void hub_receive(uint32_t worker, const struct message *message)
{
	hub.counts.facts += message->kind < MSG_ASK;
	switch (message->kind) {
	case FACT_STOLEN:
		stolen((const void *)message);
		table_add(message);
		break;
	case FACT_RESULT:
		finished((const void *)message);
		table_add(message);
		break;
	case FACT_LINK:
	case FACT_CHECKPOINT:
	case FACT_BEST:
		table_add(message);
		break;
	case FACT_TEXT:
	case FACT_SPLICE:
		text_add(message);
		break;
	case MSG_WAIT:
		waits(worker, (const void *)message);
		break;
	case MSG_ASK:
	case MSG_WANT:
	case MSG_SPENT:
	case MSG_ALLOC:
	case MSG_LOCATE:
		asked(&hub.open, worker, message);
		break;
	default:
		blobs_receive(seat_index(worker), (const void *)message);
	}
}

static bool is_abroad(const struct row *row)
{
	return hub.abroad && row && hub.abroad->holds(row);
}

static void list_children(uint32_t worker, struct id id)
{
	const struct row *parent = table_find(id), *child;

	for (child = parent ? LIST_FIRST(&parent->children) : NULL; child;
	     child = LIST_NEXT(child, sibling)) {
		if (row_value(child))
			send_value(worker, row_value(child));
		else
			tell(worker,
			     hub_entry(child->id) || is_abroad(child) ? MSG_RUNNING : MSG_PARTIAL,
			     child->id);
	}
	tell(worker, MSG_END, id);
}

void hub_want(uint32_t worker, struct id id)
{
	const struct row *row = table_find(id);
	const struct fact_result *result = row_result(row);
	struct entry *entry;

	if (!hub_entry(id) && is_abroad(row))
		hub.abroad->seek(row);
	entry = idmap_get(&hub.entries, id);

	if (result) {
		send_value(worker, result);
	} else if (!entry) {
		tell(worker, MSG_RUN, id);
	} else {
		/* Two live parents: the task's ancestor runs twice. Neither may hang. */
		if (entry->waiter && entry->waiter != worker)
			tell(entry->waiter, MSG_RUN, id);
		entry->waiter = worker;
	}
}

size_t hub_questions(void)
{
	return hub.open.count;
}

/* A result that is quicker to make again than to store gives way to its blobs' release. */
static void spent(struct id id)
{
	struct row *row = table_find(id);

	if (row && row->transient)
		table_demote(row);
}

static void answer(struct question *question)
{
	switch (question->note.head.kind) {
	case MSG_ASK:
		list_children(question->worker, question->note.id);
		break;
	case MSG_WANT:
		hub_want(question->worker, question->note.id);
		break;
	case MSG_SPENT:
		spent(question->note.id);
		break;
	default:
		if (question->note.head.kind == MSG_LOCATE && hub.abroad &&
		    hub.abroad->awaits(question->worker, question->blob.id)) {
			asked(&hub.parked, question->worker, &question->note.head);
			break;
		}
		blobs_answer(seat_index(question->worker), &question->blob);
		hub.send(question->worker, &question->blob.head);
	}
}

void hub_answer(size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		/* Answering may call hub_retry(), which moves the list. */
		struct question question = hub.open.list[i];

		if (question.worker)
			answer(&question);
	}
	hub.open.count -= count;
	memmove(hub.open.list, hub.open.list + count, hub.open.count * sizeof(*hub.open.list));
}

const struct fact_task *hub_death(uint32_t dead, uint32_t heir)
{
	struct entry *entry, *next;
	struct fact_task *legacy = NULL;

	hub_retry();
	for (size_t i = 0; i < hub.open.count; i++)
		if (hub.open.list[i].worker == dead)
			hub.open.list[i].worker = 0;
	for (entry = TAILQ_FIRST(&hub.by_age); entry; entry = next) {
		next = TAILQ_NEXT(entry, link);
		if (entry->waiter == dead)
			entry->waiter = 0;
		if (entry->task->thief != dead)
			continue;
		if (legacy) {
			end_entry(entry, NULL);
		} else {
			legacy = entry->task;
			legacy->thief = heir;
		}
	}
	return legacy;
}

const struct entry *hub_entry(struct id id)
{
	return idmap_get(&hub.entries, id);
}

const struct entry *hub_next(const struct entry *entry)
{
	return entry ? TAILQ_NEXT(entry, link) : TAILQ_FIRST(&hub.by_age);
}

void hub_connect(const struct hub_abroad *abroad)
{
	hub.abroad = abroad;
}

const struct hub_counts *hub_counts(void)
{
	return &hub.counts;
}

void hub_start(void (*send)(uint32_t worker, const struct message *message))
{
	hub.send = send;
}

void hub_stop(void)
{
	while (!TAILQ_EMPTY(&hub.by_age))
		close_entry(TAILQ_FIRST(&hub.by_age));
	hub.open.count = hub.parked.count = 0;
}
