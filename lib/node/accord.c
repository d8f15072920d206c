// SPDX-License-Identifier: MIT
#include "node/accord.h"

#include <filch/long.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cluster/cluster.h"
#include "node/abroad.h"
#include "node/lodging.h"
#include "node/node.h"
#include "node/saver.h"
#include "node/transcript.h"
#include "node/venue.h"
#include "recovery/show.h"
#include "recovery/table.h"
#include "recovery/text.h"
#include "sched/sched.h"

#define KEY_PART ((struct id){ 1, 2 })
#define KEY_EXIT ((struct id){ 2, 2 })
/* How long a node that parts waits for the others, while no blob moves. */
#define PARTING_NS (10 * SEC)

static struct {
	uint64_t turns; /* the last is the one that main is at */
	struct id key;
	bool publishing, published, shown, concluded, waiting;
	/* The lead's part of main: from filch_is_lead() to the next turn. */
	bool in_part, part_is_ours;
	uint64_t part_from;
} accord;

static const struct verdict *verdict(void)
{
	return verdict_get(accord.turns - 1);
}

bool accord_shows(void)
{
	return accord.shown |= cluster_leads();
}

/* A lead that is still catching up has text that it may have to take back. */
void accord_publish(void)
{
	bool leads = cluster.ready && !cluster.astray && (cluster_leads() || accord.concluded);

	if (leads && !accord.publishing && !stop_draining() && accord.turns >= cluster.verdicts &&
	    (!accord.in_part || accord.part_is_ours)) {
		transcript_lead(venue_folder(), cluster.founded && !accord.published);
		accord.publishing = accord.published = true;
	} else if (accord.publishing && cluster.standing == FENCED) {
		transcript_follow();
		accord.publishing = false;
	}
}

static void quit(int status)
{
	if (!node.quit)
		node.closed = status;
	node.quit = true;
}

static void stray(void)
{
	cluster.astray = true;
	quit(refuse(
		EX_DATAERR,
		"main has taken another turn on this node than on the lead, at its call number %" PRIu64
		", so this node leaves; main must be deterministic, and draw seeds with filch_once",
		accord.turns));
}

bool accord_decided(void)
{
	if (node.quit)
		return true;
	if (node.expelled)
		quit(node.expelled);
	else if (verdict() ? !id_equal(verdict()->key, accord.key) : cluster.astray)
		stray();
	else if (!verdict() && cluster.ended)
		quit(cluster.status);
	return node.quit || verdict();
}

/* Returns whether we lead, and have the verdict to give. */
static bool await(void)
{
	accord.waiting = true;
	while (!accord_decided() && !cluster_leads()) {
		if (stop_draining()) {
			stop_drain(false);
			quit(EX_TEMPFAIL);
			break;
		}
		if (node.root && !cluster.root && cluster.standing == MEMBER)
			cluster_begin(node.root);
		abroad_wait();
	}
	accord.waiting = false;
	accord_publish();
	return !accord_decided();
}

static void next_turn(struct id key)
{
	venue_flush();
	accord.key = key;
	verdict_await(accord.turns++, key);
	accord_publish();
}

/* A fact that is only its output. To be freed. */
static struct fact_result *printed(struct span output)
{
	struct fact_result *fact = fact_make(FACT_RESULT, KEY_PART, ANCHOR_ONCE, "", 0);

	fact->output = output;
	return fact;
}

static struct span keep_transcript(uint64_t from)
{
	struct fact_text *piece = xalloc(sizeof(*piece) + TEXT_MAX);
	struct span span = { random_u64() | 1, 0, transcript_length() - from };

	for (piece->stream = span.stream; piece->at < span.to; piece->at += TEXT_MAX) {
		size_t size = MIN(span.to - piece->at, TEXT_MAX);

		piece->head = (struct message){ FACT_TEXT, sizeof(*piece) + size };
		transcript_read(from + piece->at, piece->text, size);
		text_add(&piece->head);
	}
	free(piece);
	return span;
}

/* What the lead printed in its part replaces what the others did, in case one of them must lead. */
static void end_part(void)
{
	struct fact_result *fact;

	if (accord.in_part && accord.part_is_ours && await()) {
		fact = printed(keep_transcript(accord.part_from));
		verdict_give(0, (const struct fact_result *const *)&fact, 1);
		free(fact);
	} else if (accord.in_part && !accord.part_is_ours && verdict()) {
		transcript_length();
		transcript_cut(accord.part_from);
		output_span(&verdict()->facts[0]->output);
	}
	accord.in_part = false;
}

EXPORT int filch_is_lead(void)
{
	bool leads = true;

	if (in_worker())
		filch_fail("filch_is_lead is for main; a task runs on whichever node steals it");
	main_enter();
	if (node.opt.cluster && !accord.in_part) {
		accord.part_from = transcript_length();
		accord.in_part = true;
		accord.part_is_ours = false;
		next_turn(KEY_PART);
		accord.part_is_ours = await() || accord.publishing;
	}
	if (node.opt.cluster)
		leads = accord.part_is_ours;
	main_leave();
	return leads;
}

void accord_begin(struct id key)
{
	end_part();
	accord.shown = false;
	if (!node.quit)
		next_turn(key);
}

bool accord_fenced(void)
{
	return !cluster.root;
}

void accord_step(void)
{
	if (!cluster.root && cluster.standing == MEMBER && !node.working)
		cluster_begin(node.root);
	for (const struct message *message; cluster_leads() && (message = petition_next());) {
		if (message->kind == MSG_FINISH)
			finish_grant((const void *)message);
		else
			failure_grant((const void *)message);
	}
}

static void give_run(void)
{
	const struct fact_result *facts[1 + BESTS_MAX];
	struct fact_result *shown = node.failure ? printed(show_so_far(random_u64() | 1)) : NULL;
	const struct row *anchor = table_find(node.root->parent);
	size_t count = 0;

	facts[count++] = shown ? shown : row_result(table_find(node.root->id));
	for (const struct row *row = anchor ? LIST_FIRST(&anchor->children) : NULL; row;
	     row = LIST_NEXT(row, sibling))
		if (best_owns(row->id) && row_value(row))
			facts[count++] = row_value(row);
	verdict_give(node.failure, facts, count);
	free(shown);
}

static void replace_row(const struct fact_result *fact)
{
	if (table_find(fact->id))
		table_drop(table_find(fact->id));
	table_add(&fact->head);
}

static void take_run(const struct verdict *taken)
{
	best_drop_rows();
	for (size_t i = !!taken->status; i < taken->count; i++)
		replace_row(taken->facts[i]);
	if (taken->status && !failure_any())
		say("a task has failed on another node; the lead tells which");
	node.failure = taken->status;
	if (!taken->status)
		output_finish();
	else if (!accord.shown)
		output_span(&taken->facts[0]->output);
}

/* A task of ours can finish the run with a blob that came as its argument, and is still abroad. */
static bool lacks_blobs(void)
{
	const struct fact_result *result = row_result(table_find(node.root->id));

	return result && !verdict_gather(result);
}

void accord_end_run(bool cut_short)
{
	struct id root = node.root->id;

	/* A fault of this node's own is not the job's. */
	if (stop_asked())
		quit(EX_TEMPFAIL);
	else if (node.failure &&
		 (node.failure != EX_SOFTWARE || !(failure_any() || cluster_leads())))
		quit(node.failure);
	while (await() && lacks_blobs() && !stop_draining())
		abroad_wait();
	if (await() && lacks_blobs())
		quit(EX_TEMPFAIL);
	if (await()) {
		if (!cut_short)
			output_finish();
		give_run();
	} else if (!node.quit) {
		take_run(verdict());
	}
	if (node.quit)
		accord_part(node.closed);
	cluster_end(root);
}

const struct fact_result *accord_once(const struct fact_result *drawn)
{
	if (await())
		verdict_give(0, &drawn, 1);
	if (node.quit)
		return NULL;
	replace_row(verdict()->facts[0]);
	return verdict()->facts[0];
}

int accord_exit(int status)
{
	/* A handler or another thread has cut main's turn short. That ends only this node. */
	if (node.root || accord.waiting)
		quit(EX_TEMPFAIL);
	if (!node.closed && !node.quit && status != EX_TEMPFAIL) {
		accord_begin(KEY_EXIT);
		accord.concluded = await();
		status = accord.concluded || (cluster.astray && status) ? status : node.closed;
	}
	accord_publish();
	return status;
}

/* Our replicas on other nodes must get the last facts before they hear that we leave. */
static void flush_replicas(void)
{
	uint64_t until = now_ns() + MIN(stop_time_left() / 2, PARTING_NS);

	saver_flush(until - MIN(until, now_ns()));
	while (lodging_busy() && now_ns() < until)
		abroad_poll(&(struct pollfd){ 0 }, 1, MSEC);
}

void accord_part(int status)
{
	uint64_t moved = 0, until = 0;

	if (!accord.concluded && cluster.standing == MEMBER && node.saving)
		flush_replicas();
	if (accord.concluded)
		cluster_dissolve(status);
	else if (cluster.standing < LEAVING)
		cluster_leave();
	while (cluster.standing != GONE || net_backlog(0) || lodging_busy()) {
		if (!until || moved != cluster.counts.blob_bytes)
			until = now_ns() + PARTING_NS;
		moved = cluster.counts.blob_bytes;
		if (stop_draining())
			until = MIN(until, now_ns() + stop_time_left() / 2);
		if (now_ns() >= until)
			break;
		abroad_poll(&(struct pollfd){ 0 }, 1, MSEC);
	}
	cluster.standing = GONE;
}
