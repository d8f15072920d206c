// SPDX-License-Identifier: MIT
#include "job/job.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/path.h"
#include "job/annex.h"
#include "job/gather.h"
#include "job/inputs.h"
#include "job/manifest.h"
#include "job/program.h"
#include "job/recall.h"
#include "job/status.h"

static struct {
	const char *path;
	char real[PATH_MAX];
	bool made; /* the folder, by this start */
	bool replay;
	struct kept_fd dir, lock;
	const struct job_guest *guest; /* NULL unless the job is another node's */
	json_t *tasks;
	char *members; /* those of the manifest that never change; NULL if none is written */
	bool homeless; /* there is no folder */
	struct recall recall;
	int (*open_pool)(void);
} own;

/* An flock belongs to the open file, so the child gets another in the same place. */
static void drop_exclusion(void)
{
	int fd;

	if (!fd_still_kept(&own.dir))
		return;
	fd = openat(own.dir.fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || dup3(fd, own.dir.fd, O_CLOEXEC) < 0)
		fd_release(&own.dir);
	if (fd >= 0)
		close(fd);
}

static void __attribute__((constructor)) guard_forks(void)
{
	pthread_atfork(NULL, NULL, drop_exclusion);
}

void job_detach(struct job *job)
{
	fd_release(&own.lock);
	fd_release(&own.dir);
	job->dir = -1;
}

static int unusable(const char *doing, int err)
{
	return refuse(EX_IOERR, "cannot %s the job folder %s: %s; mend that, or name another",
		      doing, quoted(own.path), strerror(-err));
}

static int open_folder(const char *path)
{
	int err = 0, fd;

	if (!own.replay && access(path, F_OK)) {
		err = path_make_folders(path);
		own.made = true;
	}
	if (err)
		return unusable("create", err);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 && errno == ENOTDIR)
		return refuse(EX_DATAERR,
			      "%s is a file, not a job folder; name a new or empty folder",
			      quoted(own.path));
	if (fd < 0)
		return unusable("open", -errno);
	own.dir = fd_keep(fd);
	return 0;
}

static int take_folder(const char *path)
{
	int status = open_folder(path) ?: folder_take(own.dir.fd, own.path);

	return status ? status : annexes_await(own.dir.fd, own.path);
}

static int survey_folder(struct folder_survey *survey)
{
	int err = folder_survey(own.dir.fd, survey), status = 0;

	if (err)
		status = unusable("list", err);
	else if (survey->foreign)
		status = refuse(
			EX_DATAERR,
			"%s holds other files than a job's, such as %s; name a new or empty folder, or move them",
			quoted(own.path), quoted(survey->foreign));
	free(survey->foreign);
	return status;
}

static int claim(bool overlooked, bool *got)
{
	struct folder_survey survey;
	int status, err;

	if ((flock(own.dir.fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) ||
	    folder_hold(own.dir.fd) || annexes_hold(own.dir.fd) > (overlooked ? LINGERING : UNHELD))
		return 0;
	status = survey_folder(&survey);
	if (status)
		return status;
	/* An flock on a folder does not reach other machines over NFS. This lock does. */
	err = folder_announce(own.dir.fd, &own.lock);
	*got = !err;
	return err && err != -EAGAIN ? unusable("write to", err) : 0;
}

int job_claim(const char *path, bool overlooked, bool *got)
{
	int status;

	own.path = path_short(path);
	*got = false;
	status = open_folder(path) ?: claim(overlooked, got);
	if (!*got)
		job_detach(&(struct job){ 0 });
	return status;
}

/* Leaves @saved NULL if there is none to use. */
static int read_manifest(bool fresh, json_t **saved, enum manifest_state *state)
{
	*state = manifest_read(own.dir.fd, saved);
	if (fresh)
		return 0;
	if (*state == MANIFEST_UNREADABLE)
		return unusable("read " JOB_MANIFEST " in", -errno);
	if (*state == MANIFEST_OTHER_FORMAT)
		return refuse(
			EX_DATAERR,
			"%s is in the format of another version of filch; use that version, or start over with --fresh",
			quoted(own.path));
	return 0;
}

/* Without segments or stores, a bad manifest had nothing to vouch for. */
static int do_without_manifest(bool has_segments, enum manifest_state state)
{
	const char *what = state == MANIFEST_NONE ? "missing or empty" : "damaged";
	json_t *status = status_read(own.dir.fd);
	/* A joiner finds what its stores have by the cluster's key. */
	bool had_stores = status_has_stores(status) && !own.guest;

	json_decref(status);
	if (has_segments || had_stores)
		return refuse(EX_IOERR,
			      "%s has saved work, but its " JOB_MANIFEST
			      " is %s; restore it, %sor start over with --fresh",
			      quoted(own.path), what,
			      has_segments ? "" : "name one of its stores with --store, ");
	return own.replay ? refuse(EX_USAGE, "%s holds no job to replay", quoted(own.path)) : 0;
}

/* The cluster has accepted its build, and its tasks say which of our results that has cost. */
static int compare_with_guest(const json_t *saved)
{
	if (manifest_key(saved) != own.guest->key)
		return refuse(
			EX_DATAERR,
			"%s holds another job than the cluster's; name another folder, or drop that job with --fresh",
			quoted(own.path));
	if (!own.guest->descends(own.guest->tasks, json_object_get(saved, "tasks")))
		return refuse(
			EX_DATAERR,
			"%s has dropped results that the cluster still counts; start the cluster from this folder, or drop it with --fresh",
			quoted(own.path));
	return 0;
}

static int identify(struct job *job, const struct options *opt, const json_t *saved)
{
	const struct job_guest *guest = own.guest;
	json_t *now = program_describe(saved);
	bool any_build = opt->accept_build || opt->replay || guest;
	int status = saved && guest ? compare_with_guest(saved) : 0;

	if (!status && saved)
		status = program_compare(saved, now, own.path, any_build);
	job->resumed = saved;
	job->rebuilt = saved && program_rebuilt(saved, now);
	own.tasks = json_incref(guest ? guest->tasks : json_object_get(saved, "tasks"));
	job->key = saved ? manifest_key(saved) : guest ? guest->key : random_u64();
	if (!status)
		status = recall_judge(&own.recall, job->key);
	job->lineage = own.recall.roster.lineage;
	json_object_set_new(now, "key", u64_to_json(job->key));
	if (opt->cluster)
		json_object_set_new(now, "host", bytes_to_json(job_host()));
	roster_write(&own.recall.roster, now);
	own.members = text_of_json(now, JSON_EMBED);
	return status ? status : inputs_open(opt, saved, own.path, guest);
}

static int gather_all(const struct job *job, const struct options *opt)
{
	bool stands_in = own.guest && own.guest->stands_in;
	int status = 0;

	if (stands_in || (job->resumed && !own.homeless))
		status = gather(opt, stands_in ? own.guest->top : opt->job, job->key);
	return status ? status :
			gather_areas(opt, own.path, &own.recall.depots, job->key,
				     own.guest && !stands_in);
}

static char *manifest_text(void)
{
	bool has_stores = own.recall.roster.stores.count;
	char *members = NULL, *text;
	size_t size = 0;
	FILE *to = open_memstream(&members, &size);

	if (to) {
		fprintf(to, "%s,\n", own.members);
		if (own.tasks) {
			fputs("\"tasks\": ", to);
			json_dumpf(own.tasks, to, JSON_COMPACT);
			fputs(",\n", to);
		}
		inputs_save(to, own.homeless && !has_stores ? NULL : own.path);
	}
	if (!to || ferror(to) || fclose(to))
		_exit(refuse(EX_OSERR, "out of memory"));
	text = manifest_seal(members, size, has_stores);
	free(members);
	return text;
}

static int write_manifest(bool durable)
{
	char *text;
	int err;

	if (own.homeless)
		return 0;
	text = manifest_text();
	err = folder_write(own.dir.fd, JOB_MANIFEST, text, durable);
	free(text);
	return err;
}

/* Whatever is in the folder now, the agent has yet to sync it. */
static void touch_manifest(void)
{
	inputs_lock();
	input_table.changed = true;
	inputs_unlock();
}

/* The first step that alters the folder. */
static int move_in(const struct job *job, const struct options *opt, bool claimed)
{
	int err = faccessat(own.dir.fd, ".", W_OK, AT_EACCESS) ? -errno : 0;

	if (!err && !claimed)
		err = folder_announce(own.dir.fd, &own.lock);
	if (!err && !own.guest)
		unlinkat(own.dir.fd, JOB_BULLETIN, 0);
	/* This start keeps no output, and an earlier one's may be a part, or another build's. */
	if (!err && !opt->cluster && !opt->stdout_file)
		unlinkat(own.dir.fd, JOB_STDOUT, 0);
	/* While the old manifest is there to name the stores, should we be killed. */
	if (!err)
		recall_settle(&own.recall, job->key);
	/* The manifest that vouched for these is lost, and a store's may lack their inputs. */
	if (!err && own.recall.source)
		err = store_remove(own.dir.fd);
	if (!err && !job->resumed)
		err = folder_wipe(own.dir.fd);
	if (!err && !job->resumed)
		err = write_manifest(false);
	return err ? unusable("write to", err) : 0;
}

static int open_job(struct job *job, const struct options *opt)
{
	enum manifest_state state = MANIFEST_NONE;
	bool claimed = fd_still_kept(&own.lock);
	struct folder_survey survey = { 0 };
	json_t *saved = NULL;
	int status = claimed || own.homeless ? 0 : take_folder(opt->job);

	if (!status && !own.homeless)
		status = survey_folder(&survey) ?: read_manifest(opt->fresh, &saved, &state);
	if (!status && own.open_pool)
		status = own.open_pool();
	if (!status)
		recall_find(&own.recall, &saved);
	if (!status && !saved && !opt->fresh && !own.homeless)
		status = do_without_manifest(survey.segments, state);
	if (!status)
		status = identify(job, opt, saved) ?: gather_all(job, opt);
	json_decref(saved);
	if (status && own.made && !opt->cluster)
		rmdir(opt->job);
	if (status)
		return status;
	if (!own.replay && !own.homeless)
		return move_in(job, opt, claimed);
	recall_settle(&own.recall, job->key);
	return 0;
}

void job_on_locked(int (*open_pool)(void))
{
	own.open_pool = open_pool;
}

struct job_keeping job_keeping(void)
{
	const struct recall *recall = &own.recall;

	return (struct job_keeping){ recall->roster.stores, recall->roster.reliability,
				     recall->roster.pool && recall->pool ? &recall->pool->site :
									   NULL };
}

bool job_reported(const char *path)
{
	const struct depot *depot = depots_find(&own.recall.depots, path);

	return depot && depot_trouble(depot);
}

int job_remember(void)
{
	struct recall *recall = &own.recall;
	int err;

	if (own.replay || (!recall->source && roster_same(&recall->roster, &recall->before)))
		return 0;
	if (recall->source && !own.homeless)
		say("%s had no usable " JOB_MANIFEST "; it is rebuilt from %s", quoted(own.path),
		    quoted(path_short(recall->source->site.path)));
	inputs_pause();
	err = write_manifest(true);
	touch_manifest();
	inputs_resume();
	return err ? unusable("write to", err) : 0;
}

int job_open(struct job *job, const struct options *opt)
{
	return job_open_as(job, opt, NULL);
}

int job_open_as(struct job *job, const struct options *opt, const struct job_guest *guest)
{
	int status;

	own.guest = guest;
	own.homeless = !opt->job;
	own.path = opt->job ? path_short(opt->job) : "the cluster";
	own.recall = (struct recall){ .opt = opt, .guest = guest };
	own.replay = opt->replay;
	*job = (struct job){ .path = own.path };
	inputs_pause();
	watch_start();
	status = open_job(job, opt);
	job->dir = own.homeless ? -1 : own.dir.fd;
	if (status)
		job_detach(job);
	if (status || own.replay) {
		free(own.members);
		own.members = NULL;
	} else {
		touch_manifest();
	}
	if (own.members && !own.homeless) {
		path_real(own.real, guest && guest->top ? guest->top : opt->job);
		registry_add(own.real);
	}
	inputs_resume();
	return status;
}

void job_withdraw(const struct job *job)
{
	if (job->resumed || own.guest || own.homeless)
		return;
	registry_forget(own.real);
	folder_wipe(own.dir.fd);
	unlinkat(own.dir.fd, JOB_LOCK, 0);
	if (own.made)
		rmdir(own.real);
}

const json_t *job_tasks(void)
{
	return own.tasks;
}

int job_set_tasks(json_t *tasks, bool at_once)
{
	int err;

	json_decref(own.tasks);
	own.tasks = tasks;
	if (own.replay)
		return 0;
	inputs_pause();
	err = at_once ? write_manifest(true) : 0;
	touch_manifest();
	inputs_resume();
	return err ? unusable("write to", err) : 0;
}

static void add_library(const char *path)
{
	watch_path(path, SPELT_ABSOLUTE, 0);
}

void job_watch(const struct options *opt)
{
	inputs_pause();
	watch_start();
	inputs_begin(opt);
	inputs_resume();
}

void job_look_around(void)
{
	inputs_pause();
	stdin_check();
	program_late_libraries(add_library);
	inputs_resume();
}

static bool manifest_changed(void)
{
	bool changed;

	if (!own.members)
		return false;
	job_look_around();
	inputs_lock();
	changed = input_table.changed;
	inputs_unlock();
	return changed;
}

char *job_manifest_update(void)
{
	char *text;

	if (!manifest_changed())
		return NULL;
	inputs_pause();
	text = manifest_text();
	inputs_resume();
	return text;
}
