// SPDX-License-Identifier: MIT
/*
 * A worker's standard output. The descriptor is a file in memory, and stdout's buffer starts
 * inside the barrier: so the first byte printed takes the next start or end of a task off the
 * hot path, and we know whose text it is.
 *
 * Text that passed the buffer by (write(), a child process) is found later. It keeps its
 * order, but the tasks that started meanwhile do not know where theirs begins, and are not
 * saved. From then on we look whenever the runtime starts a task.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "sched/worker.h"

static struct {
	int fd;
	uint64_t taken;			     /* by the keeper, of the file followed by the buffer */
	uint64_t peeked_file, peeked_buffer; /* their sizes at the keeper's last look */
	uint64_t round; /* frames of earlier rounds started before all text in the file */
	uint64_t early_at, early_size; /* what it took from the buffer, and the file's size then */
	char early[STDOUT_BUFFER];
	bool bypassed;
	size_t used;
} capture = { .round = 1 };

/* The end of the running fiber's stream, not yet posted. */
static union message_buffer unposted;

/* In a task's own fork: the buffer is in shared memory, and stays the parent's. */
static void leave_buffer(void)
{
	static char own[STDOUT_BUFFER];

	__fpurge(stdout);
	setvbuf(stdout, own, _IOFBF, sizeof(own));
}

void capture_start(void)
{
	int fd = memfd_create("filch-stdout", MFD_CLOEXEC);

	capture.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	if (capture.fd < 0 || fcntl(capture.fd, F_SETFL, O_APPEND) ||
	    dup2(capture.fd, MAX(fileno(stdout), STDOUT_FILENO)) < 0)
		fatal("cannot capture a worker's standard output: %m");
	setvbuf(stdout, worker.seat->printed, _IOFBF, STDOUT_BUFFER);
	/* A first write sets the buffer up. Until then, long ones would pass it by. */
	fputc(0, stdout);
	__fpurge(stdout);
	pthread_atfork(NULL, NULL, leave_buffer);
}

void capture_post(void)
{
	if (!capture.used)
		return;
	unposted.text = (struct fact_text){
		.head = { FACT_TEXT, sizeof(unposted.text) + capture.used },
		.stream = worker.fiber->stream,
		.at = worker.fiber->printed - capture.used,
	};
	post(&unposted.head);
	capture.used = 0;
}

/* Take the text up to position @end. The first @file bytes are in the file, the rest in @buffer. */
static void take(uint64_t file, const char *buffer, uint64_t end)
{
	while (capture.taken < end) {
		char *to = unposted.text.text + capture.used;
		size_t size = MIN(end - capture.taken, TEXT_MAX - capture.used);

		if (capture.taken >= file) {
			memcpy(to, buffer + (capture.taken - file), size);
		} else {
			ssize_t got = pread(capture.fd, to, size, (off_t)capture.taken);

			if (got <= 0)
				fatal("its standard output was truncated under it");
			size = (size_t)got;
		}
		if (board.verify)
			verify_text(worker.fiber, to, size);
		capture.taken += size;
		capture.used += size;
		worker.fiber->printed += size;
		if (capture.used == TEXT_MAX)
			capture_post();
	}
}

static bool file_has(uint64_t at, const char *text, uint64_t size)
{
	static char found[STDOUT_BUFFER];

	return size <= sizeof(found) &&
	       pread(capture.fd, found, size, (off_t)at) == (ssize_t)size &&
	       !memcmp(found, text, size);
}

/* Whether all new text raised the barrier. A zero byte at its start does not. */
static bool was_noticed(uint64_t file)
{
	if (!worker.seat->printed[0])
		return !file && !capture_pending();
	return !file || (!__fpending(stdout) && file_has(0, worker.seat->printed, file));
}

/* Whether other text has reached the file before that which the keeper took from the buffer. */
static bool overtaken(uint64_t file)
{
	if (capture.early_size && file > capture.early_at &&
	    file_has(capture.early_at, capture.early, capture.early_size))
		capture.early_size = 0;
	return capture.early_size && file > capture.early_at;
}

static uint64_t file_size(void)
{
	return board.serve ? 0 : (uint64_t)lseek(capture.fd, 0, SEEK_END);
}

static void empty(uint64_t file)
{
	if (file && ftruncate(capture.fd, 0))
		fatal("cannot capture a worker's standard output: %m");
	memset(worker.seat->printed, 0, MIN(file + __fpending(stdout) + 1, STDOUT_BUFFER));
	__fpurge(stdout);
	capture.taken = capture.early_size = capture.peeked_file = capture.peeked_buffer = 0;
}

bool capture_pending(void)
{
	return worker.seat->printed[0] || (__fpending(stdout) && !board.serve);
}

/* Take what overtook, and pass over what was taken early. Returns the file's size. */
static uint64_t untangle(void)
{
	uint64_t file, at = capture.early_at;
	const char *text, *early;

	fflush(stdout);
	file = file_size();
	text = mmap(NULL, file, PROT_READ, MAP_SHARED, capture.fd, 0);
	early = text == MAP_FAILED ?
			NULL :
			memmem(text + at, file - at, capture.early, capture.early_size);
	if (!early)
		fatal("its standard output was truncated under it");
	capture.taken = at;
	take(file, "", (uint64_t)(early - text));
	capture.taken += capture.early_size;
	munmap((void *)text, file);
	return file;
}

void capture_collect(struct filch__frame *running)
{
	uint64_t file = file_size();

	if (!was_noticed(file)) {
		capture.bypassed |= !worker.seat->printed[0];
		for (; running && running->text_round == capture.round; running = running->parent)
			running->blurred = true;
	}
	capture.round++;
	if (!file && !capture_pending())
		return;
	if (overtaken(file))
		file = untangle();
	take(file, worker.seat->printed, file + __fpending(stdout));
	empty(file);
}

/* putc_unlocked() takes no lock, so trust only what was in the buffer at the last look too. */
static void peek(uint64_t file)
{
	uint64_t buffered = __fpending(stdout);
	uint64_t settled = file == capture.peeked_file ? MIN(buffered, capture.peeked_buffer) : 0;
	static char text[STDOUT_BUFFER];

	take(file, "", file);
	capture.peeked_file = file;
	capture.peeked_buffer = buffered;
	if (file + settled <= capture.taken)
		return;
	memcpy(text, worker.seat->printed, settled);
	if (file_size() != file)
		return;
	memcpy(capture.early, text, settled);
	capture.early_at = file;
	capture.early_size = settled;
	take(file, text, file + settled);
}

void capture_peek(void)
{
	uint64_t file;

	if (ftrylockfile(stdout))
		return;
	file = file_size();
	capture.round += !file && was_noticed(file);
	if (!overtaken(file))
		peek(file);
	funlockfile(stdout);
	capture_post();
	if (capture.peeked_file > MIB)
		fallocate(capture.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  (off_t)capture.peeked_file);
}

void capture_begin(struct filch__frame *frame, bool certain)
{
	if (certain)
		capture_collect(frame->parent);
	/* What the keeper took is the running task's, though that may get its frame only now. */
	frame->text_from = frame->fiber->printed - capture.taken;
	frame->hash_from = frame->fiber->text_hash;
	frame->splices_from = frame->fiber->splices;
	frame->text_round = certain ? 0 : capture.round;
}

bool capture_bypassed(void)
{
	return capture.bypassed;
}

void capture_discard(void)
{
	empty(file_size());
}

void capture_splice(const struct span *span)
{
	struct fact_splice splice = {
		{ FACT_SPLICE, sizeof(splice) }, worker.fiber->stream, 0, *span
	};

	if (span->from == span->to)
		return;
	capture_post();
	splice.at = worker.fiber->printed++;
	worker.fiber->splices++;
	post(&splice.head);
}
