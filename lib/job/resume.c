// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/inputs.h"
#include "job/manifest.h"
#include "job/program.h"

#define WAYS_OUT "exempt it with --output, or start over with --fresh"

/* What the manifest's entries are checked with. */
struct earlier {
	const char *job;	       /* for messages */
	char *start;		       /* the working folder of the start that wrote it */
	const struct path_list *named; /* by --input, this time */
	bool merging, abroad;	       /* it was another node; on another machine */
};

static bool is_stdin(const char *path)
{
	return !strcmp(path, STDIN_PATH);
}

const char *input_shown(const char *path)
{
	return !is_stdin(path) ? quoted(path_short(path)) : "standard input";
}

/* Why no later start can tell whether it has the same input, or NULL. */
static const char *obstacle(const struct content *content)
{
	switch (content->kind) {
	case CONTENT_STREAM:
		return "is a pipe or a terminal, whose bytes cannot be compared";
	case CONTENT_UNREADABLE:
		return "could not be read for comparing";
	case CONTENT_UNSTEADY:
		return "changed while the job ran";
	default:
		return NULL;
	}
}

static const char *remedy(const char *path, const struct content *content)
{
	if (content->kind != CONTENT_STREAM)
		return "if no result depends on it, exempt it with --output";
	return !is_stdin(path) ? "give a regular file, or exempt it with --output" :
				 "redirect it from a file, or exempt it with --output " STDIN_PATH;
}

const char *input_moved(char to[PATH_MAX], const char *path, const char *start)
{
	char then[PATH_MAX], now[PATH_MAX];
	const char *rest;

	path_join(then, "/", start);
	path_join(now, "/", path_start());
	while (!(rest = path_beneath(path, then)) && *then && *now) {
		*strrchr(then, '/') = '\0';
		*strrchr(now, '/') = '\0';
	}
	if (!rest || is_stdin(path) || !strcmp(then, now))
		return NULL;
	return path_join(to, now, rest) ? to : NULL;
}

static bool is_named(const char *path, const struct path_list *named)
{
	for (size_t i = 0; i < named->count; i++)
		if (path_beneath(path, named->paths[i]))
			return true;
	return false;
}

/* Whether the file at @path can still matter, now that there is one at its new place, @there. */
static bool left_behind(const char *path, const char *there, const struct earlier *earlier)
{
	return !access(path, F_OK) &&
	       (is_named(path, earlier->named) || !is_named(there, earlier->named));
}

/* What the program has already seen counts for more than what is there by now. */
static struct input *look_at(const char *path, const struct sighting *was)
{
	struct input *input = inputs_find(path);
	struct sighting seen = *was;
	char real[PATH_MAX] = STDIN_PATH;

	if (input)
		seen.content = input->first.content;
	else
		seen.content = is_stdin(path) ? stdin_content() : content_at(path, &was->content);
	seen.elsewhere = input ? input->first.elsewhere :
				 was->elsewhere && seen.content.kind == CONTENT_ABSENT;
	seen.heard = input ? input->first.heard : seen.elsewhere;
	if (!input && seen.elsewhere) {
		seen.content = was->content;
		say("%s is on another node only, and is taken to be unchanged", input_shown(path));
	}
	if (!is_stdin(path))
		path_real(real, path);
	inputs_add(path, real, &seen);
	input = inputs_find(path);
	input->saved = true;
	return input;
}

static int check(const char *path, const struct sighting *was, const struct earlier *earlier)
{
	const struct input *input = look_at(path, was);
	const char *change = content_change(&was->content, &input->first.content);

	if (input_is_exempt(input))
		return 0;
	if (obstacle(&was->content))
		return refuse(EX_DATAERR, "%s cannot resume: %s %s; start over with --fresh (%s)",
			      quoted(earlier->job), input_shown(path), obstacle(&was->content),
			      remedy(path, &was->content));
	if (!change)
		return 0;
	if (was->content.kind == CONTENT_ABSENT)
		return refuse(
			EX_DATAERR,
			"%s was started without %s, which the program looked for; remove it, " WAYS_OUT,
			quoted(earlier->job), input_shown(path));
	return refuse(EX_DATAERR,
		      "%s was started with another %s (%s); restore it, or start over with --fresh",
		      quoted(earlier->job), input_shown(path), change);
}

static bool has_changed(const char *path, const struct content *was)
{
	struct content now = content_at(path, was);

	return now.kind != CONTENT_ABSENT && content_change(was, &now);
}

/*
 * From another folder, a relative name means the file there. An absolute one may be fixed, or
 * may have been made from the working folder: check whichever of the two files exist.
 */
static int check_saved(const json_t *json, const struct earlier *earlier)
{
	char *path = bytes_from_json(json_object_get(json, "path")), there[PATH_MAX];
	struct sighting was = {
		.spelt = (json_is_true(json_object_get(json, "relative")) ? SPELT_RELATIVE : 0) |
			 (json_is_true(json_object_get(json, "absolute")) ? SPELT_ABSOLUTE : 0),
		.when = json_is_true(json_object_get(json, "read")) ? 0 : NEVER,
		.content = content_from_json(json),
	};
	bool at_new = input_moved(there, path, earlier->start) &&
		      ((was.spelt & SPELT_RELATIVE) || !access(there, F_OK));
	bool at_old =
		!at_new || ((was.spelt & SPELT_ABSOLUTE) && left_behind(path, there, earlier));
	int status;

	was.elsewhere = was.content.kind == CONTENT_FILE &&
			(json_is_true(json_object_get(json, "elsewhere")) || earlier->abroad ||
			 (earlier->merging && at_new));
	status = at_new ? check(there, &was, earlier) : 0;
	/* Another node's own copy is still within reach. */
	if (!status && at_new && inputs_find(there)->first.elsewhere)
		at_old |= has_changed(path, &was.content);
	if (!status && at_old)
		status = check(path, &was, earlier);
	free(path);
	return status;
}

static void add_output(const char *path, enum use use)
{
	unsigned int spelt = use == USE_WRITE ? SPELT_RELATIVE | SPELT_ABSOLUTE : SPELT_ABSOLUTE;

	inputs_add(path, path, &(struct sighting){ .use = use, .spelt = spelt });
}

static int load(const json_t *saved, struct earlier earlier)
{
	const json_t *outputs = json_object_get(saved, "outputs");
	const json_t *inputs = json_object_get(saved, "inputs");
	char there[PATH_MAX];
	int status = 0;

	earlier.start = bytes_from_json(json_object_get(saved, "folder"));
	for (size_t i = 0; i < json_array_size(outputs); i++) {
		char *path = bytes_from_json(json_array_get(outputs, i));

		add_output(path, USE_WRITE);
		if (input_moved(there, path, earlier.start))
			add_output(there, USE_WRITE);
		free(path);
	}
	for (size_t i = 0; !status && i < json_array_size(inputs); i++)
		status = check_saved(json_array_get(inputs, i), &earlier);
	free(earlier.start);
	return status;
}

/* The manifest has all that was read before the first run, so nothing new may be by now. */
static int refuse_new(const char *job)
{
	const struct input *input;

	idmap_for_each(input, &input_table.inputs)
		if (!input->saved && input->first.content.kind != CONTENT_ABSENT &&
		    !input_is_exempt(input))
			return refuse(
				EX_DATAERR,
				"%s was started without the input %s; leave it out, " WAYS_OUT,
				quoted(job), input_shown(input->path));
	return 0;
}

/* A folder stands for the files in it. One that the program writes there is still an output. */
static int add_named(char *path)
{
	FTS *walk = fts_open((char *[]){ path, NULL }, FTS_LOGICAL | FTS_NOCHDIR, NULL);
	FTSENT *entry;
	int status = walk ? 0 : refuse(EX_USAGE, "--input %s: %m", input_shown(path));

	while (!status && (entry = fts_read(walk))) {
		int info = entry->fts_info;

		if (info == FTS_F)
			watch_path(entry->fts_path, SPELT_ABSOLUTE, entry->fts_level ? NEVER : 0);
		else if (info == FTS_DNR || info == FTS_ERR || info == FTS_NS)
			status = refuse(EX_USAGE, "--input %s: %s", input_shown(entry->fts_path),
					strerror(entry->fts_errno));
	}
	if (walk)
		fts_close(walk);
	return status;
}

static void add_argument(const char *name)
{
	char path[PATH_MAX];

	if (path_join(path, path_start(), name) && !access(path, R_OK))
		watch_path(path, *name == '/' ? SPELT_ABSOLUTE : SPELT_RELATIVE, NEVER);
}

static void add_arguments(char *const *argv)
{
	while (*argv && *++argv) {
		const char *value = strchr(*argv, '=');

		add_argument(*argv);
		if (value)
			add_argument(value + 1);
	}
}

/* The shell opened these for the program. */
static void add_redirections(void)
{
	char real[PATH_MAX];

	if (realpath("/proc/self/fd/1", real))
		add_output(real, USE_TEMPORARY);
	if (realpath("/proc/self/fd/2", real))
		add_output(real, USE_TEMPORARY);
}

void inputs_begin(const struct options *opt)
{
	static bool begun;
	const char *const own[] = { opt->job, opt->pool, opt->secret, opt->stdout_file,
				    opt->join && *opt->join == '/' ? opt->join : NULL };

	if (begun)
		return;
	begun = true;
	inputs_lock();
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		if (own[i])
			inputs_excuse(own[i]);
	for (size_t i = 0; i < opt->outputs.count; i++)
		inputs_excuse(opt->outputs.paths[i]);
	add_redirections();
	stdin_check();
	inputs_unlock();
}

int inputs_open(const struct options *opt, const json_t *saved, const char *path, bool guest)
{
	int status = 0;

	inputs_begin(opt);
	inputs_lock();
	/* A node that joins must not take an input out of the others' manifests. */
	for (size_t i = 0; !guest && i < opt->outputs.count; i++)
		hearsay_log(opt->outputs.paths[i], &(struct sighting){ .use = USE_EXCUSED });
	if (saved)
		status = load(saved, (struct earlier){ .job = path, .named = &opt->inputs });
	else if (!guest)
		add_arguments(program_arguments());
	for (size_t i = 0; !status && i < opt->inputs.count; i++)
		status = add_named(opt->inputs.paths[i]);
	/* A replay does not know which files the job excused with --output. */
	if (!status && saved && !opt->replay && !guest)
		status = refuse_new(path);
	inputs_unlock();
	return status;
}

int inputs_merge(const struct options *opt, const json_t *saved, const char *path, bool abroad)
{
	int status;

	inputs_lock();
	status = load(saved, (struct earlier){ .job = path,
					       .named = &opt->inputs,
					       .merging = true,
					       .abroad = abroad });
	inputs_unlock();
	return status;
}

static char *line_for(const struct input *input)
{
	const struct sighting *first = &input->first;
	json_t *json = json_pack("{so}", "path", bytes_to_json(input->path));

	if (first->spelt & SPELT_RELATIVE)
		json_object_set_new(json, "relative", json_true());
	if (first->spelt & SPELT_ABSOLUTE)
		json_object_set_new(json, "absolute", json_true());
	if (first->when != NEVER)
		json_object_set_new(json, "read", json_true());
	if (first->elsewhere)
		json_object_set_new(json, "elsewhere", json_true());
	return text_of_json(content_to_json(&first->content, json), JSON_COMPACT);
}

static void put_line(FILE *to, const char *line, size_t *count)
{
	fputs((*count)++ ? ",\n" : "\n", to);
	fputs(line, to);
}

static void warn(struct input *input, const char *job)
{
	const struct content *content = &input->first.content;

	if (input->warned || !obstacle(content))
		return;
	input->warned = true;
	say("%s will not be able to resume: %s %s; %s", quoted(job), input_shown(input->path),
	    obstacle(content), remedy(input->path, content));
}

/* Each line is made once, so that writing a long table again is little more than a copy. */
void inputs_save(FILE *to, const char *path)
{
	char *start = text_of_json(bytes_to_json(path_start()), 0);
	size_t inputs = 0, outputs = 0;
	const struct output *output;
	struct input *input;

	inputs_lock();
	fprintf(to, "\"folder\": %s,\n\"inputs\": [", start);
	idmap_for_each(input, &input_table.inputs) {
		if (input_is_exempt(input))
			continue;
		if (!input->line)
			input->line = line_for(input);
		put_line(to, input->line, &inputs);
		if (path)
			warn(input, path);
	}
	fputs("],\n\"outputs\": [", to);
	idmap_for_each(output, &input_table.outputs)
		if (output->line)
			put_line(to, output->line, &outputs);
	fputs("]", to);
	input_table.changed = false;
	inputs_unlock();
	free(start);
}
