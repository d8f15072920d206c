/* SPDX-License-Identifier: MIT */
/* What passes between the lead and the other nodes about main, the run's end and its output. */
#ifndef CLUSTER_LEAD_H
#define CLUSTER_LEAD_H

#include "cluster/peer.h"

/* verdicts.c */
void verdicts_receive(struct peer *from, const struct message *message, bool whole);
/* Tell the broker how far we are; or, as a new broker, wait to be told. */
void verdicts_greet(void);
/* Whether every member has told us. */
bool verdicts_greeted(void);

/* petitions.c */
void petitions_receive(const struct message *message, bool whole);
void petitions_repeat(void);
void petitions_end(struct id root);

/* still.c */
void still_receive(struct peer *from, const struct wire_turn *message);
void still_disturb(void);

/* follow.c: the output of unfinished tasks on other nodes, for the lead to show as it comes. */
void follow_start(void);
void follow_receive(struct peer *from, const struct wire_glimpse *message);
uint64_t follow_step(void);

#endif
