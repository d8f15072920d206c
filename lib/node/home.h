/* SPDX-License-Identifier: MIT */
/* This node's job folder: from opening it to having its facts in the table and its agent. */
#ifndef NODE_HOME_H
#define NODE_HOME_H

#include "job/job.h"

/* What report_status() says of a node of a cluster. */
extern struct member_status home_member;

/* The folder for heap_open(). It exists once home_open() or venue_open() has returned. */
const char *home_spill(void);

/*
 * Open node.opt.job, which a node of a cluster may lack, as node.job, and load it with its annexes
 * and stores. These return 0, or an exit status after saying why.
 */
int home_open(void);

/* The same for a folder of @guest's job, which must stay valid. */
int home_open_as(const struct job_guest *guest);

#endif
