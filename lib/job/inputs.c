// SPDX-License-Identifier: MIT
#include "job/inputs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/manifest.h"

struct input_table input_table;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static void (*forward)(const void *note, size_t size);
static struct path_list excused;

void inputs_lock(void)
{
	pthread_mutex_lock(&lock);
}

void inputs_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* The child's thread is not the lock's owner, and a task's child is not the worker. */
static void after_fork(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	forward = NULL;
}

static void __attribute__((constructor(101))) guard_forks(void)
{
	pthread_atfork(inputs_lock, inputs_unlock, after_fork);
}

static struct id key_of(const char *path)
{
	return id_of(path, strlen(path));
}

struct input *inputs_find(const char *path)
{
	return idmap_get(&input_table.inputs, key_of(path));
}

static bool was_written(struct id real, uint64_t before)
{
	const struct output *output = idmap_get(&input_table.outputs, real);

	return output && output->when < before;
}

bool input_is_exempt(const struct input *input)
{
	return input->excused || was_written(input->real, input->first.when);
}

bool inputs_is_output(const char *path)
{
	bool found;

	inputs_lock();
	found = idmap_get(&input_table.outputs, key_of(path));
	inputs_unlock();
	return found;
}

static bool is_excused(const char *path)
{
	for (size_t i = 0; i < excused.count; i++)
		if (path_beneath(path, excused.paths[i]))
			return true;
	return false;
}

bool inputs_is_exempt(const char *path, const char *real, uint64_t when)
{
	return is_excused(path) || is_excused(real) || was_written(key_of(real), when);
}

static void excuse(const char *path)
{
	if (is_excused(path))
		return;
	excused.paths = xrealloc(excused.paths, (excused.count + 1) * sizeof(*excused.paths));
	excused.paths[excused.count++] = xformat("%s", path);
}

void inputs_excuse(const char *path)
{
	char real[PATH_MAX];
	struct input *input;
	struct id key;

	path_real(real, path);
	key = key_of(real);
	inputs_lock();
	excuse(path);
	excuse(real);
	idmap_for_each(input, &input_table.inputs)
		input->excused |= id_equal(input->real, key) || is_excused(input->path);
	inputs_unlock();
}

static bool adds_nothing(const struct input *input, const struct sighting *seen)
{
	const struct sighting *first = &input->first;

	if (input_is_exempt(input) || first->content.kind == CONTENT_UNSTEADY)
		return true;
	return !first->heard && first->content.kind == seen->content.kind &&
	       first->content.stamp == seen->content.stamp && first->when <= seen->when &&
	       !(seen->spelt & ~first->spelt);
}

bool inputs_known(const char *path, const struct sighting *seen)
{
	const struct input *input;
	bool known;

	inputs_lock();
	input = seen->use == USE_READ ? inputs_find(path) : NULL;
	known = input ? adds_nothing(input, seen) : inputs_is_output(path) || is_excused(path);
	inputs_unlock();
	return known;
}

bool contents_clash(const struct content *a, const struct content *b)
{
	return a->kind != CONTENT_UNSTEADY && b->kind != CONTENT_UNSTEADY && content_change(a, b);
}

/* Returns whether the manifest's line has changed. */
static bool add_again(struct input *input, const struct sighting *seen)
{
	struct sighting *first = &input->first;
	bool differs = content_change(&first->content, &seen->content);
	bool news = (differs && first->content.kind != CONTENT_UNSTEADY) ||
		    (seen->spelt & ~first->spelt) ||
		    (first->when == NEVER && seen->when != NEVER) ||
		    (first->elsewhere && !seen->elsewhere);

	first->spelt |= seen->spelt;
	if (seen->when < first->when)
		first->when = seen->when;
	/* As a crash would: no result of this read is stored or sent, and the job can resume. */
	if (first->heard && !forward && !input_is_exempt(input) &&
	    contents_clash(&first->content, &seen->content))
		_exit(hearsay_clash(input->path, &first->content, &seen->content));
	if (differs)
		first->content = (struct content){ .kind = CONTENT_UNSTEADY };
	else if (!seen->heard)
		first->content = seen->content;
	first->heard &= seen->heard;
	first->elsewhere &= seen->elsewhere;
	return news;
}

static void add_input(const char *path, const char *real, const struct sighting *seen)
{
	struct input *input = inputs_find(path);

	if (!input) {
		input = xalloc(sizeof(*input));
		input->first = *seen;
		input->path = xformat("%s", path);
		input->real = key_of(real);
		input->excused = is_excused(path) || is_excused(real);
		idmap_put(&input_table.inputs, key_of(path), input);
		input_table.changed |= !input_is_exempt(input);
	} else if (add_again(input, seen)) {
		free(input->line);
		input->line = NULL;
		input_table.changed = true;
	} else {
		return;
	}
	hearsay_log(path, &input->first);
}

static struct output *output_at(const char *path, uint64_t when)
{
	struct output *output = idmap_get(&input_table.outputs, key_of(path));

	if (!output) {
		output = xalloc(sizeof(*output));
		output->when = NEVER;
		idmap_put(&input_table.outputs, key_of(path), output);
	}
	if (when < output->when)
		output->when = when;
	return output;
}

static void add_output(const char *path, const char *real, const struct sighting *seen)
{
	struct output *output;

	if (!inputs_is_output(path))
		hearsay_log(path, seen);
	output = output_at(real, seen->when);
	output_at(path, seen->when);
	if (seen->use == USE_WRITE && !output->line) {
		output->line = text_of_json(bytes_to_json(real), 0);
		input_table.changed = true;
	}
}

void note_send(void (*send)(const void *note, size_t size), const struct sighting *seen,
	       const char *path, const char *more)
{
	struct input_note note;
	char *end = stpcpy(note.paths, path) + 1;

	memcpy(&note.seen, seen, sizeof(*seen));
	if (strlen(path) + strlen(more) + 2 > sizeof(note.paths))
		more = "";
	end = stpcpy(end, more) + 1;
	send(&note, (size_t)(end - (char *)&note));
}

const char *note_unpack(struct input_note *note, const void *data, size_t size)
{
	const char *more;
	size_t room;

	if (size <= sizeof(note->seen) || size > sizeof(*note))
		return NULL;
	memcpy(note, data, size);
	room = size - sizeof(note->seen);
	more = note->paths + strnlen(note->paths, room) + 1;
	if (more >= note->paths + room || note->paths[room - 1] || note->paths[0] != '/' ||
	    note->seen.content.kind > CONTENT_UNSTEADY)
		return NULL;
	return more;
}

void inputs_add(const char *path, const char *real, const struct sighting *seen)
{
	/* Under the lock, so that no other thread finds the file known before the note is out. */
	inputs_lock();
	if (forward)
		note_send(forward, seen, path, real);
	if (seen->use == USE_READ)
		add_input(path, real, seen);
	else
		add_output(path, real, seen);
	inputs_unlock();
}

void inputs_forward(void (*send)(const void *note, size_t size))
{
	/* A worker need not have come from fork(). */
	after_fork();
	forward = send;
}

void inputs_note(const void *data, size_t size)
{
	struct input_note note;
	/* A worker's memory is not to be trusted. */
	const char *real = note_unpack(&note, data, size);

	if (!real)
		return;
	inputs_pause();
	inputs_add(note.paths, *real ? real : note.paths, &note.seen);
	inputs_resume();
}
