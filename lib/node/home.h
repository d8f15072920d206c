/* SPDX-License-Identifier: MIT */
/* This node's job folder: from opening it to having its facts in the table and its agent. */
#ifndef NODE_HOME_H
#define NODE_HOME_H

/* The folder for heap_open(). It exists once home_open() or venue_open() has returned. */
const char *home_spill(void);

/* Open node.opt.job as node.job, and load it. Returns 0, or an exit status after saying why. */
int home_open(void);

#endif
