// SPDX-License-Identifier: MIT
#include "job/hearsay.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/inputs.h"

struct news {
	struct sighting seen;
	char *path;
};

/* In the order of events, which says whether a file was written before it was read. */
static struct {
	struct news *news;
	size_t count, room, told;
} diary;

void hearsay_log(const char *path, const struct sighting *seen)
{
	if (!options_cluster_named())
		return;
	diary.news = xgrow(diary.news, diary.count, &diary.room, sizeof(*diary.news));
	diary.news[diary.count++] = (struct news){ *seen, xformat("%s", path) };
}

static void tell_one(const struct news *news, void (*tell)(const void *note, size_t size))
{
	if (news->seen.use != USE_READ || !input_is_exempt(inputs_find(news->path)))
		note_send(tell, &news->seen, news->path, path_start());
}

static void tell_from(size_t *next, void (*tell)(const void *note, size_t size))
{
	inputs_lock();
	while (*next < diary.count)
		tell_one(&diary.news[(*next)++], tell);
	inputs_unlock();
}

void hearsay_tell(void (*tell)(const void *note, size_t size))
{
	tell_from(&diary.told, tell);
}

void hearsay_recite(void (*tell)(const void *note, size_t size))
{
	tell_from(&(size_t){ 0 }, tell);
}

int hearsay_clash(const char *path, const struct content *theirs, const struct content *ours)
{
	return refuse(
		EX_DATAERR,
		"%s is not the same on this node as on another (%s); give every node the same, or exempt it with --output",
		input_shown(path), content_change(theirs, ours));
}

static bool is_newer(const char *path, uint64_t founded)
{
	struct stat st;

	return !stat(path, &st) &&
	       (uint64_t)st.st_mtim.tv_sec * SEC + (uint64_t)st.st_mtim.tv_nsec >= founded;
}

/* A file that the teller could not check at a resume may be one that only we have. */
static bool is_to_compare(const char *path, const struct sighting *seen, uint64_t founded)
{
	if (!founded)
		return seen->elsewhere && !seen->when;
	return seen->when != NEVER || !is_newer(path, founded);
}

static int hear_input(const char *path, const char *real, struct sighting *seen, uint64_t founded)
{
	const struct input *input = inputs_find(path);
	struct content ours = input ? input->first.content : seen->content;
	bool is_stdin = !strcmp(path, STDIN_PATH), here = is_stdin || !access(path, F_OK);

	if (input ? input_is_exempt(input) : inputs_is_exempt(path, real, seen->when))
		return 0;
	if (!input && here && !is_stdin && is_to_compare(path, seen, founded))
		ours = content_at(path, &seen->content);
	if (contents_clash(&seen->content, &ours))
		return hearsay_clash(path, &seen->content, &ours);
	seen->elsewhere = !here && seen->content.kind == CONTENT_FILE;
	/* It was taken on another machine. */
	seen->content.stamp = 0;
	seen->content.settled = false;
	inputs_add(path, real, seen);
	return 0;
}

static int hear(const char *path, struct sighting seen, uint64_t founded)
{
	char real[PATH_MAX] = STDIN_PATH;

	if (seen.use == USE_EXCUSED) {
		inputs_excuse(path);
		return 0;
	}
	if (strcmp(path, STDIN_PATH) != 0)
		path_real(real, path);
	if (seen.use == USE_READ)
		return hear_input(path, real, &seen, founded);
	if (!inputs_is_output(path))
		inputs_add(path, real, &seen);
	return 0;
}

/* As at a resume: a relative name means the file from our own working folder. */
static int hear_from(const char *path, const char *start, struct sighting *seen, uint64_t founded)
{
	char there[PATH_MAX];
	bool at_new = *start && input_moved(there, path, start) &&
		      (seen->spelt != SPELT_ABSOLUTE ||
		       (path_beneath(path, start) && !access(there, F_OK)));
	int status;

	seen->heard = true;
	/* The two clocks have nothing in common. */
	if (seen->when && seen->when != NEVER)
		seen->when = now_ns();
	status = at_new ? hear(there, *seen, founded) : 0;
	if (!status && (!at_new || seen->spelt != SPELT_RELATIVE))
		status = hear(path, *seen, founded);
	return status;
}

int hearsay_take(const void *note, size_t size, uint64_t founded)
{
	struct input_note rumour;
	const char *start = note_unpack(&rumour, note, size);
	int status;

	if (!start)
		return refuse(EX_PROTOCOL, "another node has sent a damaged note of its inputs");
	inputs_pause();
	inputs_lock();
	status = hear_from(rumour.paths, start, &rumour.seen, founded);
	inputs_unlock();
	inputs_resume();
	return status;
}
