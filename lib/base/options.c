// SPDX-License-Identifier: MIT
#include "base/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/ranks.h"
#include "base/units.h"

/* Not an option of `filch run`: `filch replay` sets it. */
#define REPLAY_VARIABLE "FILCH_REPLAY"
#define FIELD(member) .offset = offsetof(struct options, member)

#define LEASE_NS (5 * SEC)
#define LEASE_MIN_NS (100 * MSEC)
#define LEASE_MAX_NS (3600 * SEC)
/* A scheduler's ranks can start far apart, and a shared file system be slow to show a file. */
#define JOIN_WAIT_NS (30 * SEC)
#define RANK_JOIN_WAIT_NS (120 * SEC)

const struct option_spec option_specs[] = {
	{ "workers", "FILCH_WORKERS", 'w', OPTION_COUNT, FIELD(workers), .most = WORKERS_MAX,
	  .inherited = true, .value_name = "N", .help = "worker processes (default: one a core)" },
	{ "job", "FILCH_JOB", 0, OPTION_PATH, FIELD(job), .value_name = "DIR",
	  .help = "save work in DIR, and resume from it" },
	{ "fresh", "FILCH_FRESH", 0, OPTION_FLAG, FIELD(fresh),
	  .needs_job = "there is no job to start over",
	  .help = "drop the job's saved work and start over" },
	{ "stats", "FILCH_STATS", 0, OPTION_FLAG, FIELD(stats), .inherited = true,
	  .help = "print counts on standard error at the end" },
	{ "overhead", "FILCH_OVERHEAD", 0, OPTION_PERCENT, FIELD(overhead), .inherited = true,
	  .value_name = "PERCENT", .help = "time that saving may take (default: 1)" },
	{ "pool", "FILCH_POOL", 0, OPTION_PATH, FIELD(pool), .value_name = "PATH",
	  .help = "keep the pool in this file, on DAX" },
	{ "store", "FILCH_STORE", 0, OPTION_STORES, FIELD(stores),
	  .needs_job = "there is no work to store", .or_cluster = true, .value_name = "STORE",
	  .help = "PATH[,p=0.99][,cost=1][,domain=NAME]" },
	{ "reliability", "FILCH_RELIABILITY", 0, OPTION_RELIABILITY, FIELD(reliability),
	  .needs_job = "there is no work to replicate", .or_cluster = true, .value_name = "R",
	  .help = "keep replicas enough for R, such as 0.999" },
	{ "input", "FILCH_INPUT", 0, OPTION_PATHS, FIELD(inputs), .value_name = "FILE",
	  .help = "a file or folder that the results depend on" },
	{ "output", "FILCH_OUTPUT", 0, OPTION_PATHS, FIELD(outputs), .value_name = "FILE",
	  .help = "a file or folder that they do not depend on" },
	{ "keep-going", "FILCH_KEEP_GOING", 0, OPTION_FLAG, FIELD(keep_going), .inherited = true,
	  .help = "finish all that needs no failed task" },
	{ "task-limit", "FILCH_TASK_LIMIT", 0, OPTION_TIME, FIELD(task_limit_ns), .inherited = true,
	  .value_name = "TIME", .help = "fail a task that runs longer, such as 90s" },
	{ "time-limit", "FILCH_TIME_LIMIT", 0, OPTION_TIME, FIELD(time_limit_ns),
	  .needs_job = "the work would be lost at the limit", .or_join = true, .value_name = "TIME",
	  .help = "save and exit 75 by then, such as 1.5h" },
	{ "stop-signal", "FILCH_STOP_SIGNAL", 0, OPTION_SIGNAL, FIELD(stop_signal),
	  .needs_job = "the work would be lost at the signal", .or_join = true,
	  .value_name = "NAME", .help = "save and exit 75 on it, such as USR1" },
	{ "blob-memory", "FILCH_BLOB_MEMORY", 0, OPTION_SIZE, FIELD(blob_memory), .inherited = true,
	  .value_name = "SIZE", .help = "memory for blobs (default: half)" },
	{ "accept-build", "FILCH_ACCEPT_BUILD", 0, OPTION_FLAG, FIELD(accept_build),
	  .needs_job = "there is no job to resume", .help = "keep the results of another build" },
	{ "redo", "FILCH_REDO", 0, OPTION_NAMES, FIELD(redo),
	  .needs_job = "there are no saved results to drop", .value_name = "TASK",
	  .help = "drop the results that may have used TASK" },
	{ "serial", "FILCH_SERIAL", 0, OPTION_FLAG, FIELD(serial),
	  .help = "run in one process, for a debugger" },
	{ "verify", "FILCH_VERIFY", 0, OPTION_FLAG, FIELD(verify), .inherited = true,
	  .help = "run some tasks twice, and compare" },
	{ "listen", "FILCH_LISTEN", 0, OPTION_ADDRESS, FIELD(listen), .value_name = "ADDR[:PORT]",
	  .help = "start a cluster, or rejoin it" },
	{ "join", "FILCH_JOIN", 0, OPTION_PLACE, FIELD(join), .value_name = "ADDR:PORT|DIR",
	  .help = "add this node to a cluster" },
	{ "secret", "FILCH_SECRET", 0, OPTION_PATH, FIELD(secret), .value_name = "FILE",
	  .help = "the cluster's secret (default: the job's)" },
	{ "stdout", "FILCH_STDOUT", 0, OPTION_PATH, FIELD(stdout_file), .value_name = "FILE",
	  .help = "write standard output to FILE" },
	{ "orphans", "FILCH_ORPHANS", 0, OPTION_ORPHANS, FIELD(orphans), .inherited = true,
	  .value_name = "POLICY", .help = "inherit (the default) or salvage" },
	{ "lease", "FILCH_LEASE", 0, OPTION_TIME, FIELD(lease_ns), .inherited = true,
	  .value_name = "TIME", .help = "a node silent this long is dead (default: 5s)" },
	{ "join-wait", "FILCH_JOIN_WAIT", 0, OPTION_TIME, FIELD(join_wait_ns), .inherited = true,
	  .value_name = "TIME", .help = "try to join for this long (default: 30s)" },
	{ 0 }
};

/* Values that are no longer, or not yet, in the environment. */
static struct held {
	char *text;
	bool typed;
} held[ARRAY_SIZE(option_specs)];
static bool replaying;

static void hold(const struct option_spec *spec, char *text, bool typed)
{
	free(held[spec - option_specs].text);
	held[spec - option_specs] = (struct held){ text, typed };
}

/* An empty variable counts as unset. One that main has set wins over what the process got. */
static const char *text_of(const struct option_spec *spec)
{
	const struct held *kept = &held[spec - option_specs];
	const char *text = getenv(spec->variable);

	if (kept->typed || !text)
		text = kept->text;
	return text && *text ? text : NULL;
}

/* A filch program that this one starts must not take our folder or our pool. */
static void __attribute__((constructor(101))) withdraw(void)
{
	const char *replay = getenv(REPLAY_VARIABLE);

	path_start();
	ranks();
	replaying |= replay && !strcmp(replay, "1");
	unsetenv(REPLAY_VARIABLE);
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		const char *text = getenv(spec->variable);

		if (spec->inherited || !text)
			continue;
		hold(spec, xformat("%s", text), false);
		unsetenv(spec->variable);
	}
}

static const struct option_spec *spec_at(size_t offset)
{
	const struct option_spec *spec = option_specs;

	while (spec->offset != offset)
		spec++;
	return spec;
}

#define SPEC(member) spec_at(offsetof(struct options, member))

/* A folder whose name ends like an address can be written with a slash. */
static bool names_folder(const char *text)
{
	const char *colon = strrchr(text, ':');

	return strchr(text, '/') || !colon || !colon[1] || colon[1 + strspn(colon + 1, DIGITS)];
}

const char *options_job_named(void)
{
	const char *join = text_of(SPEC(join));

	return text_of(SPEC(job)) ?: join && names_folder(join) ? join : NULL;
}

bool options_cluster_named(void)
{
	return !replaying && (text_of(SPEC(listen)) || text_of(SPEC(join)) ||
			      (text_of(SPEC(job)) && ranks()->all > 1));
}

const char *options_stdout_named(void)
{
	return replaying ? NULL : text_of(SPEC(stdout_file));
}

/* Names the option as the user spelt it. */
static int wrong(const struct option_spec *spec, const char *value, const char *why)
{
	if (!held[spec - option_specs].typed)
		return refuse(EX_USAGE, "%s=%s: %s", spec->variable, quoted(value), why);
	if (spec->kind == OPTION_FLAG)
		return refuse(EX_USAGE, "--%s: %s", spec->name, why);
	if (spec->letter)
		return refuse(EX_USAGE, "-%c %s (--%s): %s", spec->letter, quoted(value),
			      spec->name, why);
	return refuse(EX_USAGE, "--%s %s: %s", spec->name, quoted(value), why);
}

static int parse_flag(const struct option_spec *spec, const char *text, bool *flag)
{
	static const char *const words[] = { "0", "1", "no", "yes", "false", "true", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*flag = i % 2;
			return 0;
		}
	}
	return wrong(spec, text, "give 1 or 0");
}

static int parse_count(const struct option_spec *spec, const char *text, unsigned int *count)
{
	unsigned long value = strtoul(text, NULL, 10);
	char *why;
	int status;

	if (!text[strspn(text, DIGITS)] && value >= 1 && value <= spec->most) {
		*count = (unsigned int)value;
		return 0;
	}
	why = xformat("give a whole number from 1 to %u", spec->most);
	status = wrong(spec, text, why);
	free(why);
	return status;
}

/* @why is what units.h made of @text. */
static int judge(const struct option_spec *spec, const char *text, const char *why)
{
	return why ? wrong(spec, text, why) : 0;
}

static int parse_path(const struct option_spec *spec, const char *text, char **path)
{
	*path = path_absolute(text);
	return *path ? 0 : wrong(spec, text, "the name is too long");
}

static int parse_place(const struct option_spec *spec, const char *text, char **place)
{
	bool folder = names_folder(text);

	if (spec->kind == OPTION_PLACE && folder && !(is_ip(text) && access(text, F_OK)))
		return parse_path(spec, text, place);
	*place = xformat("%s", text);
	return judge(spec, text, check_address(text, spec->kind == OPTION_PLACE));
}

static int parse_orphans(const struct option_spec *spec, const char *text, unsigned int *policy)
{
	*policy = strcasecmp(text, "salvage") ? ORPHANS_INHERIT : ORPHANS_SALVAGE;
	if (*policy == ORPHANS_INHERIT && strcasecmp(text, "inherit") != 0)
		return wrong(spec, text, "give inherit or salvage");
	return 0;
}

/* In a list, colons part the names, and a backslash protects a colon or a backslash. */
static const char *list_next(const char *text, char *name)
{
	for (; *text && *text != ':'; text++) {
		if (*text == '\\' && (text[1] == ':' || text[1] == '\\'))
			text++;
		*name++ = *text;
	}
	*name = '\0';
	return text + (*text == ':');
}

static char *list_with(const char *list, const char *name)
{
	char *text = xalloc((list ? strlen(list) : 0) + 2 * strlen(name) + 2);
	char *end = list ? stpcpy(stpcpy(text, list), ":") : text;

	for (; *name; name++) {
		if (*name == ':' || *name == '\\')
			*end++ = '\\';
		*end++ = *name;
	}
	return text;
}

static bool is_list(const struct option_spec *spec)
{
	return spec->kind == OPTION_PATHS || spec->kind == OPTION_NAMES ||
	       spec->kind == OPTION_STORES;
}

static int parse_list(const struct option_spec *spec, const char *text, struct path_list *list)
{
	char *name = xalloc(strlen(text) + 1);
	int status = 0;

	while (*text && !status) {
		text = list_next(text, name);
		if (!*name)
			continue;
		list->paths = xrealloc(list->paths, (list->count + 1) * sizeof(*list->paths));
		if (spec->kind == OPTION_NAMES)
			list->paths[list->count++] = xformat("%s", name);
		else
			status = parse_path(spec, name, &list->paths[list->count++]);
	}
	free(name);
	return status;
}

static int parse_stores(const struct option_spec *spec, const char *text, struct store_list *list)
{
	char *item = xalloc(strlen(text) + 1);
	int status = 0;

	while (*text && !status) {
		text = list_next(text, item);
		status = *item ? judge(spec, item, store_list_add(list, item)) : 0;
	}
	free(item);
	return status;
}

static int parse(const struct option_spec *spec, const char *text, void *field)
{
	switch (spec->kind) {
	case OPTION_FLAG:
		return parse_flag(spec, text, field);
	case OPTION_COUNT:
		return parse_count(spec, text, field);
	case OPTION_PERCENT:
		return judge(spec, text, read_percent(text, field));
	case OPTION_TIME:
		return judge(spec, text, read_time(text, field));
	case OPTION_SIZE:
		return judge(spec, text, read_size(text, field));
	case OPTION_SIGNAL:
		return judge(spec, text, read_signal(text, field));
	case OPTION_PATH:
		return parse_path(spec, text, field);
	case OPTION_ADDRESS:
	case OPTION_PLACE:
		return parse_place(spec, text, field);
	case OPTION_STORES:
		return parse_stores(spec, text, field);
	case OPTION_RELIABILITY:
		return judge(spec, text, read_reliability(text, field));
	case OPTION_ORPHANS:
		return parse_orphans(spec, text, field);
	default:
		return parse_list(spec, text, field);
	}
}

static int check_input(const struct options *opt, const char *path)
{
	struct stat st;

	/* That a job has lost an input is for the job to say: it is no slip of the keyboard. */
	if (stat(path, &st) || access(path, R_OK)) {
		int err = errno;
		char *manifest = xformat("%s/job.json", opt->job ? opt->job : "");
		bool resuming = opt->job && !opt->fresh && !access(manifest, F_OK);

		free(manifest);
		return resuming ? 0 : wrong(SPEC(inputs), path_short(path), strerror(err));
	}
	if (!S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
		return wrong(SPEC(inputs), path_short(path), "give a regular file or a folder");
	return 0;
}

static int check_job_is_named(const struct options *opt, const struct option_spec *spec)
{
	const bool *flag = (const bool *)((const char *)opt + spec->offset);
	char *why;
	int status;

	if (opt->job || !spec->needs_job || !text_of(spec) || (spec->kind == OPTION_FLAG && !*flag))
		return 0;
	if ((opt->join && spec->or_join) || (opt->cluster && spec->or_cluster))
		return 0;
	why = xformat("%s; name a job folder with --job", spec->needs_job);
	status = wrong(spec, text_of(spec), why);
	free(why);
	return status;
}

static int check_cluster(const struct options *opt)
{
	const struct option_spec *asked = opt->join ? SPEC(join) : SPEC(listen);

	if (opt->lease_ns < LEASE_MIN_NS || opt->lease_ns > LEASE_MAX_NS)
		return wrong(SPEC(lease_ns), text_of(SPEC(lease_ns)),
			     "give a time from 100ms to 1h");
	if (!opt->listen && !opt->join)
		return 0;
	if (opt->serial)
		return wrong(asked, text_of(asked),
			     "a serial run is one process; leave out --serial, or the cluster");
	if (opt->join && opt->redo.count)
		return wrong(SPEC(redo), text_of(SPEC(redo)),
			     "a node that joins follows the cluster; give it when you start that");
	if (!opt->secret && !options_job_named())
		return wrong(
			asked, text_of(asked),
			"a cluster needs a secret; name the job's folder with --job, or a file with --secret");
	return 0;
}

static int check_together(const struct options *opt)
{
	int status = check_cluster(opt);

	for (const struct option_spec *spec = option_specs; !status && spec->name; spec++)
		status = check_job_is_named(opt, spec);
	if (!status && opt->serial && opt->job && !opt->replay)
		status = wrong(SPEC(serial), text_of(SPEC(serial)),
			       "a serial run saves nothing; leave out --job, or use filch replay");
	if (!status && opt->fresh && opt->redo.count)
		status = wrong(SPEC(redo), text_of(SPEC(redo)),
			       "--fresh drops every result; give one or the other");
	return status;
}

/* A replay alters nothing, even if main itself asks for that. */
static void settle_replay(struct options *opt)
{
	opt->replay = opt->serial = true;
	opt->fresh = false;
	opt->listen = opt->join = opt->stdout_file = NULL;
}

int options_read(struct options *opt)
{
	int status = 0;

	withdraw();
	*opt = (struct options){ .cores = cores_allowed(), .overhead = 0.01, .lease_ns = LEASE_NS };
	opt->workers = MIN(cores_of_rank(), WORKERS_MAX);
	opt->join_wait_ns = ranks()->all > 1 ? RANK_JOIN_WAIT_NS : JOIN_WAIT_NS;
	opt->cluster = options_cluster_named();
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		if (!status && text_of(spec))
			status = parse(spec, text_of(spec), (char *)opt + spec->offset);
	if (!opt->blob_memory)
		opt->blob_memory = memory_allowed() / 2 / ranks()->here;
	if (replaying && opt->job)
		settle_replay(opt);
	if (!status)
		status = check_together(opt);
	for (size_t i = 0; !status && i < opt->inputs.count; i++)
		status = check_input(opt, opt->inputs.paths[i]);
	return status;
}

int options_read_stores(struct options *opt)
{
	const char *stores = text_of(SPEC(stores)), *wanted = text_of(SPEC(reliability));

	*opt = (struct options){ 0 };
	if (stores && parse(SPEC(stores), stores, &opt->stores))
		return EX_USAGE;
	return wanted ? parse(SPEC(reliability), wanted, &opt->reliability) : 0;
}

int options_give(const struct option_spec *spec, const char *value)
{
	if (spec->kind == OPTION_FLAG)
		value = "1";
	hold(spec, is_list(spec) ? list_with(text_of(spec), value) : xformat("%s", value), true);
	return *value ? 0 : wrong(spec, value, "the value is empty");
}

static char *export_stores(const struct store_list *list)
{
	char *text = NULL;

	for (size_t i = 0; i < list->count; i++) {
		char *item = store_spec_text(&list->specs[i]), *longer = list_with(text, item);

		free(item);
		free(text);
		text = longer;
	}
	return text;
}

/* Paths go out absolute: a script may change folder before it starts the program. */
static char *export_text(const struct option_spec *spec, const void *field)
{
	const struct path_list *list = field;
	char *text = NULL;

	if (spec->kind == OPTION_PATH || spec->kind == OPTION_PLACE)
		return xformat("%s", *(const char *const *)field);
	if (spec->kind == OPTION_STORES)
		return export_stores(field);
	if (spec->kind != OPTION_PATHS)
		return xformat("%s", text_of(spec));
	for (size_t i = 0; i < list->count; i++) {
		char *longer = list_with(text, list->paths[i]);

		free(text);
		text = longer;
	}
	return text;
}

static void export(const char *variable, const char *text)
{
	if (text && setenv(variable, text, 1))
		_exit(refuse(EX_OSERR, "cannot set %s: %m", variable));
}

void options_export(const struct options *opt)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		char *text =
			text_of(spec) ? export_text(spec, (const char *)opt + spec->offset) : NULL;

		export(spec->variable, text);
		free(text);
	}
	ranks_pass_on();
}

void options_export_replay(const char *job)
{
	export(SPEC(job)->variable, job);
	export(SPEC(outputs)->variable, text_of(SPEC(outputs)));
	export(REPLAY_VARIABLE, "1");
}
