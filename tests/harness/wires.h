/* SPDX-License-Identifier: MIT */
/*
 * A network that can be slow, lossy and cut. Each host is a network namespace whose only way out is
 * a TUN device, and a child of the test carries the packets between those. No packet can leave.
 */
#ifndef TESTS_HARNESS_WIRES_H
#define TESTS_HARNESS_WIRES_H

#include <stdatomic.h>

#include "harness.h"

#define HOSTS_MAX 8

/* The test can change these at any time. */
struct wires {
	_Atomic uint64_t delay_ns; /* each way */
	_Atomic unsigned int loss_percent;
	_Atomic bool cut[HOSTS_MAX][HOSTS_MAX]; /* from, to */
	_Atomic unsigned int lost;		/* packets so far, by loss_percent */
};

/* Skips the test where namespaces or TUN devices cannot be had. */
struct wires *wires_lay(size_t hosts);

/* Move to @host, where all that the test starts from now on is too. Returns its address. */
const char *wires_enter(size_t host);

/* Drop all packets from the hosts in @from to those in @to, given as digits: "01", "23". */
void wires_cut(struct wires *wires, const char *from, const char *to);
void wires_heal(struct wires *wires);

#endif
