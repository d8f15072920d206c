// SPDX-License-Identifier: MIT
/* What ends a run early. A node keeps its own until the run ends, and repeats them to a new lead.
 */
#include <stdlib.h>

#include "cluster/lead.h"
#include "cluster/members.h"
#include "cluster/parcel.h"
#include "recovery/blobs.h"

static NODE_STATE struct {
	struct letters open, heard;
} petitions = { STAILQ_HEAD_INITIALIZER(petitions.open), STAILQ_HEAD_INITIALIZER(petitions.heard) };

static void submit(const struct letter *letter)
{
	if (!broker_peer())
		return;
	parcel_bests(broker_peer());
	post_to(broker_peer(), &letter->message, NULL, 0);
}

static const struct message *plea_in(const struct message *message)
{
	return (const void *)((const struct note *)message + 1);
}

/* A failure counts without the blobs of its arguments: its node waits for nothing else. */
void petitions_receive(const struct message *message, bool whole)
{
	if (!whole && plea_in(message)->kind != MSG_FAILED)
		return;
	cluster.petitions++;
	letter_add(&petitions.open, message, NULL, 0);
	blobs_pin(message, message->size, 1);
}

void petition_send(const struct message *message)
{
	struct note head = { { WIRE_PETITION, sizeof(head) + message->size }, cluster.root->id };
	struct letter *letter = letter_add(&petitions.open, &head.head, message, message->size);

	blobs_pin(&letter->message, letter->message.size, 1);
	cluster.petitions++;
	submit(letter);
}

void petitions_repeat(void)
{
	const struct letter *letter;

	STAILQ_FOREACH(letter, &petitions.open, link)
		submit(letter);
}

static struct letter *take_for(struct letters *list, struct id root)
{
	struct letter *letter;

	STAILQ_FOREACH(letter, list, link) {
		if (id_equal(((struct note *)&letter->message)->id, root)) {
			STAILQ_REMOVE(list, letter, letter, link);
			return letter;
		}
	}
	return NULL;
}

const struct message *petition_next(void)
{
	struct letter *letter =
		cluster.root && is_broker() ? take_for(&petitions.open, cluster.root->id) : NULL;

	if (!letter)
		return NULL;
	STAILQ_INSERT_TAIL(&petitions.heard, letter, link);
	return plea_in(&letter->message);
}

void petitions_end(struct id root)
{
	for (struct letter *letter; (letter = take_for(&petitions.open, root));)
		STAILQ_INSERT_TAIL(&petitions.heard, letter, link);
	for (struct letter *letter; (letter = letter_take(&petitions.heard)); free(letter))
		blobs_pin(&letter->message, letter->message.size, -1);
}
