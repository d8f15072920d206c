// SPDX-License-Identifier: MIT
/* The blob calls, for tasks and for main. What takes long happens outside the lock. */
#include <errno.h>
#include <filch/blob.h>
#include <filch/long.h>
#include <inttypes.h>
#include <stdlib.h>

#include "sched/worker.h"

_Static_assert(sizeof(filch_blob) == sizeof(struct handle), "a filch_blob is a struct handle");

struct holds main_holds;

static struct holds *enter(void)
{
	if (in_worker())
		return &worker_enter_careful()->holds;
	main_enter();
	return &main_holds;
}

static void leave(struct holds *holds)
{
	if (holds == &main_holds)
		main_leave();
	else
		worker_leave(container_of(holds, struct filch__frame, holds));
}

static struct handle handle_of(filch_blob blob)
{
	return (struct handle){ blob.filch__mark,
				blob.filch__size,
				{ blob.filch__id[0], blob.filch__id[1] } };
}

EXPORT void *filch_blob_alloc(size_t size)
{
	struct holds *holds = enter();
	void *memory = holds_alloc(holds, size);
	int error = errno;

	leave(holds);
	if (!memory)
		filch_fail(
			"there is no room for a blob of %zu bytes, in memory (--blob-memory) or on disk: %s",
			size, strerror(error));
	heap_populate(memory, size);
	return memory;
}

EXPORT filch_blob filch_blob_seal(void *memory)
{
	struct holds *holds = enter();
	struct handle handle;
	struct id id;
	size_t size;
	bool ours = holds_draft(holds, memory, &size), nests;

	leave(holds);
	if (!ours)
		filch_fail(
			"filch_blob_seal got memory that is not from its own filch_blob_alloc, or that is sealed already");
	id = id_of(memory, size);
	nests = has_handles(memory, size);
	holds = enter();
	handle = holds_seal(holds, memory, id, nests);
	leave(holds);
	return (filch_blob){ handle.mark, handle.size, { id.lo, id.hi } };
}

EXPORT filch_blob filch_blob_from(const void *data, size_t size)
{
	void *memory = filch_blob_alloc(size);

	return filch_blob_seal(size ? memcpy(memory, data, size) : memory);
}

/* Reading needs no frame, so the quick copy and a task's own threads may do it. */
EXPORT const void *filch_blob_data(filch_blob blob)
{
	struct handle handle = handle_of(blob);
	const void *data = blob_recall(&handle);

	if (handle.mark != HANDLE_MARK)
		filch_fail("filch_blob_data got something that is not a blob handle; is it set?");
	if (data)
		return data;
	if (in_worker()) {
		worker_lock();
		data = blob_locate(&handle);
		worker_unlock();
	} else {
		main_enter();
		data = blob_locate(&handle);
		main_leave();
	}
	if (!data)
		filch_fail(
			"filch_blob_data got a stale or made-up handle (%016" PRIx64 ", %" PRIu64
			" bytes): a blob lasts until it is released, or its task returns without it",
			handle.id.lo, handle.size);
	return data;
}

EXPORT void filch_blob_release(filch_blob blob)
{
	struct holds *holds;

	/* A quick task holds nothing. */
	if (worker.quick)
		return;
	holds = enter();
	holds_release(holds, handle_of(blob).id);
	leave(holds);
}
