// SPDX-License-Identifier: MIT
#include "job/inputs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "job/manifest.h"

struct note {
	struct sighting seen;
	char paths[INPUT_NOTE_MAX - sizeof(struct sighting)]; /* the path, then the real one */
};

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

bool input_is_exempt(const struct input *input)
{
	const struct output *output = idmap_get(&input_table.outputs, input->real);

	return input->excused || (output && output->when < input->first.when);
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

static void excuse(const char *path)
{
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
	return first->content.kind == seen->content.kind &&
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

static void add_input(const char *path, const char *real, const struct sighting *seen)
{
	struct input *input = inputs_find(path);
	struct sighting *first;
	bool differs;

	if (!input) {
		input = xalloc(sizeof(*input));
		input->first = *seen;
		input->path = xformat("%s", path);
		input->real = key_of(real);
		input->excused = is_excused(path) || is_excused(real);
		idmap_put(&input_table.inputs, key_of(path), input);
		input_table.changed |= !input_is_exempt(input);
		return;
	}
	first = &input->first;
	differs = content_change(&first->content, &seen->content);
	if (differs || (seen->spelt & ~first->spelt) ||
	    (first->when == NEVER && seen->when != NEVER)) {
		free(input->line);
		input->line = NULL;
		input_table.changed = true;
	}
	first->content = differs ? (struct content){ .kind = CONTENT_UNSTEADY } : seen->content;
	first->spelt |= seen->spelt;
	if (seen->when < first->when)
		first->when = seen->when;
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
	struct output *output = output_at(real, seen->when);

	output_at(path, seen->when);
	if (seen->use == USE_WRITE && !output->line) {
		output->line = text_of_json(bytes_to_json(real), 0);
		input_table.changed = true;
	}
}

static void send_note(const char *path, const char *real, const struct sighting *seen)
{
	struct note note;
	char *end = stpcpy(note.paths, path) + 1;

	memcpy(&note.seen, seen, sizeof(*seen));
	if (strlen(path) + strlen(real) + 2 > sizeof(note.paths))
		real = "";
	end = stpcpy(end, real) + 1;
	forward(&note, (size_t)(end - (char *)&note));
}

void inputs_add(const char *path, const char *real, const struct sighting *seen)
{
	/* Under the lock, so that no other thread finds the file known before the note is out. */
	inputs_lock();
	if (forward)
		send_note(path, real, seen);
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
	const char *real;
	struct note note;
	size_t room;

	/* A worker's memory is not to be trusted. */
	if (size <= sizeof(note.seen) || size > sizeof(note))
		return;
	memcpy(&note, data, size);
	room = size - sizeof(note.seen);
	real = note.paths + strnlen(note.paths, room) + 1;
	if (real >= note.paths + room || note.paths[room - 1] || note.paths[0] != '/' ||
	    note.seen.content.kind > CONTENT_UNSTEADY)
		return;
	inputs_pause();
	inputs_add(note.paths, *real ? real : note.paths, &note.seen);
	inputs_resume();
}
