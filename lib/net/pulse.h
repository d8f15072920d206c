/* SPDX-License-Identifier: MIT */
/* Datagrams that say a node lives. They are signed, not encrypted. */
#ifndef NET_PULSE_H
#define NET_PULSE_H

#include "net/key.h"
#include "net/wire.h"

/* After net_open(). */
struct net_key pulse_key(void);
int pulse_socket(void);

/* Fill in the version and the signature. It neither allocates nor locks. */
void pulse_sign(struct datagram *datagram, const struct net_key *key);

/* For net.c. */
void pulse_open(int fd);
void pulse_step(uint64_t now);
void pulse_flush(void);
void pulse_detach(void);

#endif
