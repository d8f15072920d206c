// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "sim/model.h"

#define WORTH_A_WORKER_NS (200 * MSEC)

bool model_expect(struct model *model, struct frame *frame)
{
	if (idmap_get(&model->expected, frame->id))
		return false;
	idmap_put(&model->expected, frame->id, frame);
	return true;
}

static void want(struct model *model, struct frame *frame)
{
	frame->where = IS_WANTED;
	model_question(model, MSG_WANT, frame->id);
}

static void take_result(struct frame *frame, const struct fact_result *result)
{
	frame->where = IS_BACK;
	frame->value = result_value(result);
	frame->work = result->work;
}

static void learn(struct model *model, const struct note *word)
{
	struct message *old = model->asking ? idmap_get(&model->asking->known, word->id) : NULL;

	if (!model->asking || (old && has_value(old)))
		return;
	free(old);
	idmap_put(&model->asking->known, word->id, xmemdup(word, word->head.size));
}

static void read_word(struct model *model, const struct note *word)
{
	struct frame *frame = idmap_get(&model->expected, word->id);

	if (word->head.kind == MSG_END) {
		model->asking = NULL;
	} else if (word->head.kind == MSG_RUN) {
		if (!frame || frame->where != IS_WANTED)
			return;
		idmap_take(&model->expected, frame->id);
		frame->where = IS_HERE;
		frame->replay = true;
	} else if (word->head.kind == FACT_RESULT && frame) {
		if (frame->where == IS_OFFERED)
			model_retract(model, frame);
		idmap_take(&model->expected, frame->id);
		take_result(frame, (const void *)word);
	} else {
		learn(model, word);
	}
}

void model_read(struct model *model)
{
	struct frame *frame;

	for (struct letter *letter; (letter = letter_take(&model->mail)); free(letter))
		read_word(model, (const void *)&letter->message);
	if (model->deaths == model->host->deaths)
		return;
	model->deaths = model->host->deaths;
	idmap_for_each(frame, &model->expected)
		if (frame->where == IS_TAKEN && !model_named(model->host, frame->thief))
			want(model, frame);
}

void model_ask(struct model *model, struct frame *frame)
{
	model->asking = frame;
	model_question(model, MSG_ASK, frame->id);
}

void model_recall(struct model *model, struct frame *frame)
{
	struct message *word;

	if (frame->recalled || !frame->parent->known.count)
		return;
	frame->recalled = true;
	word = idmap_take(&frame->parent->known, frame->id);
	frame->replay |= !!word;
	if (word && word->kind == FACT_RESULT) {
		take_result(frame, (const void *)word);
	} else if (word && word->kind == MSG_RUNNING && model_expect(model, frame)) {
		want(model, frame);
	}
	free(word);
}

static uint64_t work_under(const struct frame *frame)
{
	uint64_t work = 0;

	for (; frame; frame = frame_child(frame))
		work += frame->work;
	return work;
}

/* @frame has its answer. Returns the child to ask about next, if any. */
static struct frame *descend(struct model *model, struct frame *frame)
{
	struct frame *child = frame == frame->strand->top ? NULL : frame_child(frame);
	struct fact_result *word = child ? idmap_take(&frame->known, child->id) : NULL;

	if (!word)
		return NULL;
	child->replay = true;
	if (word->head.kind == FACT_RESULT && frame->strand == model->running &&
	    word->work > work_under(child) + WORTH_A_WORKER_NS)
		model_kill(model);
	free(word);
	return child;
}

bool model_refresh(struct model *model)
{
	struct frame *frame = model->refreshing;
	struct strand *next;

	if (!frame && model->refreshes == model->host->refreshes)
		return false;
	if (!frame)
		model->refreshes = model->host->refreshes;
	next = frame ? TAILQ_NEXT(frame->strand, link) : TAILQ_FIRST(&model->strands);
	frame = frame ? descend(model, frame) : NULL;
	model->refreshing = frame ? frame : next ? &next->bottom : NULL;
	if (model->refreshing && !model->dead)
		model_ask(model, model->refreshing);
	return true;
}
