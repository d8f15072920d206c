/* SPDX-License-Identifier: MIT */
/*
 * net/ owns the links between nodes: frames, in order, under TLS 1.3 with the job's secret as the
 * pre-shared key. It knows nothing of what is in them, and calls only base/.
 *
 * The caller holds one lock around every call but net_wait(). Only one thread calls net_wait(),
 * net_step() and net_flush(). Only those do I/O on links, and only net_step() calls back.
 */
#ifndef NET_NET_H
#define NET_NET_H

#include "base/address.h"

#define FRAME_MAX (256 * KIB)
#define SECRET_SIZE 32
#define TERMS_MAX (16 * KIB)

enum link_end {
	LINK_CLOSED,  /* refused, reset or closed, or another node is there now: the peer is gone */
	LINK_SILENT,  /* timed out or unreachable: it may be alive */
	LINK_REFUSED, /* its secret or its terms are not ours, or ours not its */
};

struct net_events {
	/* @frame is aligned to 8 bytes. @from has the peer's IP as we see it, and its own port. */
	void (*frame)(const struct endpoint *from, const void *frame, size_t size);
	/*
	 * Frames to or from @peer may be lost. None of those sent before comes after this, in
	 * either direction once the peer has seen it too. @peer->node is 0 if it was dialled so, in
	 * vain.
	 */
	void (*broke)(const struct endpoint *peer, enum link_end how, const char *why);
	/* A fresh, authentic datagram from the agent of @node. */
	void (*pulse)(uint64_t node);
	/* NULL if a peer with these terms may talk to us, else the cause for it, to be freed. */
	char *(*judge)(const void *terms, size_t size);
	/* The kernel of @node has said, authentically, that it is going down. */
	void (*gasp)(uint64_t node);
};

struct net_setup {
	struct address listen; /* TCP and UDP; port 0 picks one */
	uint8_t secret[SECRET_SIZE];
	uint64_t node;
	const void *terms;
	size_t terms_size;
	int doorbell; /* an eventfd that ends net_wait(), or -1; net_step() drains it */
	struct net_events events;
};

/*
 * Once in a process, with a node that is not 0. Fills in @setup->listen's port. OpenSSL may fopen()
 * its configuration here. Returns 0, or an exit status after saying why.
 */
int net_open(struct net_setup *setup);

/* A link breaks when its peer's machine has not answered for this long. */
void net_set_patience(uint64_t ns);

/* Queue one frame, @head and then @body, dialling if there is no link. Never calls back. */
void net_send(const struct endpoint *to, const void *head, size_t head_size, const void *body,
	      size_t body_size);

/* Bytes queued for @node that the kernel has not taken; with 0, for all nodes. */
size_t net_backlog(uint64_t node);

/*
 * End the link. If it was up, the next net_flush() sends as much of what is queued as the kernel
 * takes at once. No event follows.
 */
void net_drop(uint64_t node);

/* Drop every link, even one dialled as node 0, and be @node from now on. */
void net_rename(uint64_t node);

/* Without the lock: sleep until there is I/O to see to, or the doorbell rings. */
void net_wait(uint64_t limit_ns);

/* Call back for all that has come in. */
void net_step(void);

/* Start sending what is queued. From the thread that calls net_wait(), before each. */
void net_flush(void);

/* In a forked child: close the descriptors, and leave the links be. */
void net_detach(void);

#endif
