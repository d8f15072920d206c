// SPDX-License-Identifier: MIT
/* The batch script's process: launch until the job has a status, or must wait for other nodes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "sbatch.h"

/* Launches in a row that get no further: before other nodes are tried, and before giving up. */
#define STALLS_HERE 3
#define STALLS_MAX 6
#define LAUNCHES_HERE 20

static struct {
	struct options opt;
	struct launch launch;
	struct ledger ledger;
	uint64_t submitted_manifest;
	unsigned int launches;
} steward;

static void set_options(void)
{
	const struct options *opt = &steward.opt;

	options_export(opt);
	/* So that a job of one node keeps a copy too. */
	if (!opt->stdout_file)
		setenv("FILCH_STDOUT", "/dev/null", 1);
	if (!opt->stop_signal)
		setenv("FILCH_STOP_SIGNAL", "USR1", 1);
	/* Once applied, these would drop the work of this very job. */
	if ((steward.launches || slurm_restarts()) &&
	    manifest_digest(opt->job) != steward.submitted_manifest) {
		unsetenv("FILCH_FRESH");
		unsetenv("FILCH_REDO");
	}
}

/* A time that differs for each lead's file, or zero. */
static struct timespec output_stamp(void)
{
	char *path = xformat("%s/" JOB_STDOUT, steward.opt.job);
	FILE *file = fopen(path, "re");
	struct stat st = { 0 };

	/* Opened, so that NFS asks the server. */
	if (file) {
		fstat(fileno(file), &st);
		fclose(file);
	}
	free(path);
	return st.st_ctim;
}

/* Only the last launch prints, so the log has the output once. */
static int print_to_log(int status)
{
	struct stat log;
	uint64_t at = 0;
	int err;

	if (!fstat(STDOUT_FILENO, &log) && S_ISREG(log.st_mode)) {
		/* A steward that was preempted here has left a part. */
		if (steward.ledger.log_size >= 0 && steward.ledger.log_size < log.st_size &&
		    !ftruncate(STDOUT_FILENO, steward.ledger.log_size))
			log.st_size = steward.ledger.log_size;
		steward.ledger.log_size = log.st_size;
		ledger_write(steward.opt.job, &steward.ledger);
	}
	err = print_output(steward.opt.job, &at);
	if (!err)
		return status;
	return refuse(status ?: EX_IOERR,
		      "cannot read the output that %s should have kept: %s; submit the job again",
		      quoted(steward.opt.job), strerror(-err));
}

/* A start reuses what earlier ones saved. If that stays the same, they save nothing. */
static void count_progress(const json_t *view)
{
	const json_t *counts = json_object_get(view, "counts");
	json_int_t reused_ns = json_integer_value(json_object_get(counts, "reused_ns"));

	steward.ledger.stalls =
		reused_ns == steward.ledger.reused_ns ? steward.ledger.stalls + 1 : 0;
	steward.ledger.reused_ns = reused_ns;
	ledger_write(steward.opt.job, &steward.ledger);
}

static enum job_state state_in(const json_t *view)
{
	if (view_is(view, JOB_FINISHED))
		return JOB_FINISHED;
	return view_is(view, JOB_FAILED) ? JOB_FAILED : JOB_STOPPED;
}

/* Returns the job's status, or GO_ON. */
static int launch(struct endings *endings)
{
	const struct options *opt = &steward.opt;
	struct timespec before = output_stamp(), after;
	json_t *view;
	bool printed;
	int status;

	set_options();
	steward.launches++;
	step_run(&steward.launch, endings);
	view = job_view(opt->job);
	after = output_stamp();
	/* An old copy is not this launch's output. None at all, of a finished job, is an error. */
	printed = after.tv_sec ? memcmp(&before, &after, sizeof(after)) != 0 :
				 view_is(view, JOB_FINISHED);
	status = verdict(endings, printed ? state_in(view) : JOB_STOPPED, opt->stdout_file);
	if (status == GO_ON)
		count_progress(view);
	else if (!opt->stdout_file && printed && (after.tv_sec || !status))
		status = print_to_log(status);
	json_decref(view);
	return status;
}

static int requeue(const char *why)
{
	slurm_requeue(why, steward.launch.most_requeues);
	return EX_TEMPFAIL;
}

/* Returns GO_ON if the next launch is to be here. */
static int decide(const struct allocation *allocation, const struct endings *endings)
{
	/* Cancelled, or requeued already. Slurm would requeue even a cancelled job if asked. */
	if (!allocation->running && !allocation->preempted && !allocation->timed_out)
		return EX_TEMPFAIL;
	if (allocation->preempted)
		return requeue("the job is preempted");
	if (steward.ledger.stalls >= STALLS_MAX)
		return refuse(
			EX_TEMPFAIL,
			"%u starts in a row saved no work in %s; mend the cause above, or give a longer --time, and submit it again",
			steward.ledger.stalls, quoted(steward.opt.job));
	if (allocation->timed_out || step_out_of_time())
		return requeue("the time limit is reached");
	if (any_stopped(endings))
		return requeue("the program has stopped");
	if (steward.ledger.stalls >= STALLS_HERE || steward.launches >= LAUNCHES_HERE)
		return requeue("the program keeps dying on these nodes");
	say("the program died on every node; starting it again on %u", allocation->nodes);
	return GO_ON;
}

int command_sbatch_steward(int argc, char **argv)
{
	struct endings endings = { 0 };
	struct allocation allocation;
	int status = GO_ON;

	step_take_signals();
	if (options_read(&steward.opt))
		return EX_USAGE;
	if (argc < 4 || !*slurm_job_id() || !steward.opt.job)
		return refuse(EX_USAGE, STEWARD " is a part of filch sbatch; use that");
	steward.launch = (struct launch){
		.program = argv + 3,
		.most_requeues = (unsigned int)strtoul(argv[1], NULL, 10),
		.stop_signal = steward.opt.stop_signal ?: SIGUSR1,
	};
	steward.submitted_manifest = strtoull(argv[2], NULL, 10);
	steward.ledger = ledger_read(steward.opt.job);
	while (status == GO_ON) {
		/* Slurm needs a moment to learn of what killed the last launch. */
		if (steward.launches && !any_stopped(&endings))
			sleep(2);
		if (!slurm_look(&allocation))
			return EX_TEMPFAIL;
		steward.launch.nodes = allocation.nodes;
		status = steward.launches ? decide(&allocation, &endings) : GO_ON;
		if (status == GO_ON)
			status = launch(&endings);
	}
	return status;
}
