// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "job/job.h"
#include "job/manifest.h"

const char *job_state_name(enum job_state state)
{
	static const char *const names[] = {
		[JOB_RUNNING] = "running",
		[JOB_STOPPED] = "stopped",
		[JOB_FAILED] = "failed",
		[JOB_FINISHED] = "finished",
	};

	return names[state];
}

static json_t *counts_json(const struct job_counts *counts)
{
	return json_pack("{sI sI sI sI sI sI sI}", "steals", (json_int_t)counts->steals, "facts",
			 (json_int_t)counts->facts, "bytes_stored",
			 (json_int_t)counts->bytes_stored, "failures", (json_int_t)counts->failures,
			 "reused", (json_int_t)counts->reused, "reused_ns",
			 (json_int_t)counts->reused_ns, "redone_ns", (json_int_t)counts->redone_ns);
}

static json_t *workers_json(const struct job_status *status)
{
	json_t *workers = json_array();

	for (unsigned int id = 0; id < status->nr_workers; id++) {
		const struct worker_status *worker = &status->workers[id];

		/* Readers pass these to kill(), where 0 and -1 mean everyone. */
		if (worker->pid > 0)
			json_array_append_new(workers, json_pack("{si si si sb}", "id", (int)id,
								 "pid", worker->pid, "incarnation",
								 (int)worker->incarnation, "master",
								 worker->master));
	}
	return workers;
}

char *job_status_text(const struct job_status *status)
{
	json_t *agent = status->agent > 0 ? json_integer(status->agent) : json_null();
	json_t *json = json_pack("{ss ss s[{si so}] so so}", "state", job_state_name(status->state),
				 "protection", status->protected ? "on" : "lost", "nodes", "pid",
				 status->driver, "agent", agent, "workers", workers_json(status),
				 "counts", counts_json(&status->counts));
	char *line = text_of_json(json, 0), *text = xformat("%s\n", line);

	free(line);
	return text;
}
