/* SPDX-License-Identifier: MIT */
/*
 * Every node of a cluster runs main, and each of its calls gets the lead's verdict. Where that
 * cannot be, a call here sets node.quit, and the process exits as main leaves the library.
 */
#ifndef NODE_ACCORD_H
#define NODE_ACCORD_H

#include "recovery/facts.h"

/* Main has come to a filch_run() or filch_once() that is called @key. */
void accord_begin(struct id key);
/* Whether there is nothing left to work for: the verdict is in, or this node is to quit. */
bool accord_decided(void);
/* Whether we lead, or have in this run. */
bool accord_shows(void);

/* In a run: stay in it, and as the lead hear the petitions. */
void accord_step(void);
/* After a fence, until accord_step() has taken us back into the run. */
bool accord_fenced(void);

/* The run has ended here: give the verdict, or wait for it. Then the table and node.failure have
 * it. */
void accord_end_run(bool cut_short);
/* The same for the value that @drawn has here. Returns the one that counts, or NULL. */
const struct fact_result *accord_once(const struct fact_result *drawn);

/* Main has exited with @status. Returns the job's, once a lead has all output where it belongs. */
int accord_exit(int status);
/* Tell the others that the job has ended with @status, or else that we are leaving. */
void accord_part(int status);

/* From either thread: start or stop publishing the transcript. */
void accord_publish(void);

#endif
