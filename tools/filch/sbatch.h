/* SPDX-License-Identifier: MIT */
/*
 * filch sbatch. Its script becomes the steward, which has srun start a rank on each node; each
 * rank runs the program. A rank tells the steward how its program ended, on srun's standard
 * output, and waits for a byte on srun's standard input. Silence means that the steward's node
 * is dead, which Slurm does not act on under --no-kill.
 */
#ifndef FILCH_SBATCH_H
#define FILCH_SBATCH_H

#include <signal.h>

#include "command.h"

/* filch STEWARD MOST_REQUEUES MANIFEST_DIGEST PROG ARG... */
#define STEWARD "sbatch-steward"
/* filch RANK MOST_REQUEUES +PROG +ARG...; the marks keep srun from reading a ":" as its own. */
#define RANK "sbatch-rank"

/* How long before the wall-time limit the job is told to stop, which may take it 25 s. */
#define WARNING_SECONDS 30

/* sbatch_script.c */

struct words {
	const char **word; /* ends with NULL */
	size_t count;
};

void words_add(struct words *words, const char *word);

struct submission {
	struct words sbatch; /* the command that submits the script */
	char **program;
	unsigned int most_requeues;
	bool exclusive;
};

/* Takes the run options out of the environment, where options_export() has put them. */
void script_write(FILE *to, const struct submission *submission, const char *job);

/* Changes with the first start that applies --fresh or --redo to @job. */
uint64_t manifest_digest(const char *job);

const char *own_path(void);

/* sbatch_slurm.c: the job that this process is a part of. */

struct allocation {
	bool running, preempted, timed_out; /* all false once the job has been requeued */
	unsigned int nodes;
	unsigned int seconds_left; /* 0 if an hour or more, or unknown */
};

/* Returns false, after saying why, if the controller stays silent. */
bool slurm_look(struct allocation *allocation);
const char *slurm_job_id(void); /* empty outside a job */
unsigned int slurm_restarts(void);
void slurm_signal_steps(int number);

/* Requeue, unless that has happened @most times. Says what it does, and @why. */
void slurm_requeue(const char *why, unsigned int most);

/* Start @argv with no signal blocked, and these as its standard input and output. */
pid_t command_start(const char *const *argv, int in, int out);

/* sbatch_verdict.c */

/* How the programs of one launch ended. */
struct endings {
	unsigned int ranks;
	unsigned int exited[256], killed[NSIG];
};

void ending_send(int fd, int wait_status);
void ending_count(struct endings *endings, const char *line);

/*
 * The job's exit status, or GO_ON if it has none yet. @state is what this launch has left in the
 * job folder. With @to_file, the lead alone can tell that the output went wrong.
 */
int verdict(const struct endings *endings, enum job_state state, bool to_file);

/* Whether some program stopped of its own accord, with its work saved. */
bool any_stopped(const struct endings *endings);

/* sbatch_step.c */

struct launch {
	char **program;
	unsigned int nodes, most_requeues;
	int stop_signal;
};

void step_take_signals(void);

/* Whether the wall-time limit is so near that the job must stop. */
bool step_out_of_time(void);

/* Run the program on every node, until srun ends. */
void step_run(const struct launch *launch, struct endings *endings);

/* sbatch_ledger.c: what outlasts a requeue. */

struct ledger {
	unsigned int stalls; /* launches in a row that got no further */
	json_int_t reused_ns;
	json_int_t log_size; /* before the output went there, or -1 */
};

struct ledger ledger_read(const char *job);
void ledger_write(const char *job, const struct ledger *ledger);

#endif
