// SPDX-License-Identifier: MIT
#include "recovery/archive.h"

#include <stdlib.h>
#include <string.h>

#include "recovery/table.h"
#include "recovery/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "facts are stored little-endian");

/* Results with output: each counts only if all of its text turns up. */
static struct idmap printers;

static bool well_formed(const struct message *fact, size_t size)
{
	if (size < sizeof(*fact) || fact->size != size)
		return false;
	switch (fact->kind) {
	case FACT_LINK:
	case FACT_STOLEN:
		return size >= sizeof(struct fact_task);
	case FACT_RESULT:
		return size >= sizeof(struct fact_result);
	case FACT_TEXT:
		return size > sizeof(struct fact_text) &&
		       size <= sizeof(struct fact_text) + TEXT_MAX;
	case FACT_SPLICE:
		return size == sizeof(struct fact_splice);
	default:
		return false;
	}
}

void archive_load(const void *data, size_t size)
{
	const struct fact_result *result = data;
	const struct message *fact = data;
	struct id copy;

	if (!well_formed(fact, size))
		return;
	if (fact->kind == FACT_TEXT || fact->kind == FACT_SPLICE) {
		text_add(fact);
	} else if (fact->kind != FACT_RESULT || result->output.from == result->output.to) {
		table_add(fact);
	} else {
		copy = id_of(fact, size);
		if (!idmap_get(&printers, copy))
			idmap_put(&printers, copy, xmemdup(fact, size));
		/* Until then it is a link, so that the order of the results does not matter. */
		table_add(&(struct fact_task){ .head = { FACT_LINK, sizeof(struct fact_task) },
					       .id = result->id,
					       .parent = result->parent,
					       .name = result->name }
				   .head);
	}
}

void archive_loaded(struct idmap *loose)
{
	struct fact_result *result;

	idmap_for_each(result, &printers) {
		if (table_find(result->id) && text_whole(&result->output))
			table_add(&result->head);
		free(result);
	}
	idmap_clear(&printers);
	text_drop_unneeded();
	table_spare_loose(loose);
	table_mark_all(true);
	text_mark_all(true);
}

size_t archive_next(void *fact)
{
	/* Text first: a result is of no use before its output is stored. */
	size_t size = text_next_unsaved(fact);
	const struct message *next = size ? NULL : table_next_unsaved();

	if (!next)
		return size;
	memcpy(fact, next, next->size);
	return next->size;
}

void archive_rewind(void)
{
	table_mark_all(false);
	text_mark_all(false);
}

uint64_t archive_bytes(void)
{
	return table_bytes() + text_bytes();
}
