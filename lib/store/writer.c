// SPDX-License-Identifier: MIT
#include "store/writer.h"

#include <errno.h>
#include <string.h>

void writer_attach(struct writer *w, const struct writer_medium *medium, size_t grain, uint64_t key)
{
	w->medium = medium;
	w->grain = grain;
	w->key = key;
	w->open = false;
}

int writer_begin(struct writer *w)
{
	int err = writer_commit(w);

	if (err)
		return err;
	writer_drop(w);
	w->written = 0;
	w->committed = 0;
	w->whole = false;
	w->marked = false;
	err = w->medium->create(w);
	if (err)
		return err;
	w->open = true;
	w->salt = segment_salt(w->key, w->segment);
	header_encode((void *)w->buffer, w->salt);
	w->buffered = sizeof(struct segment_header);
	return 0;
}

/* Only whole grains go out, and each once: a torn write cannot reach a committed record. */
static int write_buffer(struct writer *w, size_t unit)
{
	size_t size = w->buffered - (w->written + w->buffered) % unit;
	int err = w->medium->write(w, size);

	w->written += size;
	w->buffered -= size;
	memmove(w->buffer, w->buffer + size, w->buffered);
	return err;
}

int writer_add(struct writer *w, const void *fact, size_t size)
{
	if (!size || size > STORE_FACT_MAX)
		return -EMSGSIZE;
	if (record_size(size) > sizeof(w->buffer) - w->buffered) {
		int err = write_buffer(w, WRITER_BLOCK);

		if (err)
			return err;
	}
	record_encode(w->buffer + w->buffered, w->salt, w->written + w->buffered, fact, size);
	w->buffered += record_size(size);
	return 0;
}

void writer_whole(struct writer *w)
{
	w->whole = true;
}

static int sync_buffer(struct writer *w)
{
	size_t padded = ALIGN_UP(w->buffered, w->grain);
	int err;

	memset(w->buffer + w->buffered, 0, padded - w->buffered);
	w->buffered = padded;
	err = write_buffer(w, w->grain) ?: w->medium->sync(w);
	if (!err)
		w->committed = w->written;
	return err;
}

int writer_commit(struct writer *w)
{
	bool fresh = w->buffered || w->written != w->committed;
	int err;

	if (!w->open || (w->marked && !fresh))
		return 0;
	err = fresh ? sync_buffer(w) : 0;
	if (err || !w->whole)
		return err;
	w->marked = true;
	return w->medium->mark(w);
}

void writer_drop(struct writer *w)
{
	w->medium->drop(w);
	w->open = false;
}
