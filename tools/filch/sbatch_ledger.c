// SPDX-License-Identifier: MIT
/* What a steward leaves in the job folder for the one that follows it after a requeue. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/manifest.h"
#include "sbatch.h"

#define LAYOUT "{ss si sI sI}"

struct ledger ledger_read(const char *job)
{
	struct ledger ledger = { .log_size = -1 }, found;
	int dir = open(job, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	json_t *json = folder_read_json(dir, JOB_SBATCH);
	const char *id;

	if (json &&
	    !json_unpack(json, LAYOUT, "slurm_job", &id, "stalls", &found.stalls, "reused_ns",
			 &found.reused_ns, "log_size", &found.log_size) &&
	    !strcmp(id, slurm_job_id()))
		ledger = found;
	else if (!manifest_digest(job))
		ledger.stalls = slurm_restarts(); /* none of those came as far as a folder */
	json_decref(json);
	if (dir >= 0)
		close(dir);
	return ledger;
}

void ledger_write(const char *job, const struct ledger *ledger)
{
	/* A folder without a manifest may be anyone's. */
	int dir = manifest_digest(job) ? open(job, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	char *text;

	if (dir < 0)
		return;
	text = text_of_json(json_pack(LAYOUT, "slurm_job", slurm_job_id(), "stalls", ledger->stalls,
				      "reused_ns", ledger->reused_ns, "log_size", ledger->log_size),
			    0);
	/* If that fails, --max-requeues is still a bound. */
	folder_write(dir, JOB_SBATCH, text, true);
	free(text);
	close(dir);
}
