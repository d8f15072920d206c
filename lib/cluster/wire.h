/* SPDX-License-Identifier: MIT */
/* The frames between nodes, which all run one build. Facts travel as they are stored. */
#ifndef CLUSTER_WIRE_H
#define CLUSTER_WIRE_H

#include "cluster/cluster.h"

enum wire_kind {
	/* These are handled as they come, as FACT_BLOB is. */
	WIRE_JOIN = 256, /* wire_standing */
	WIRE_PROBE,	 /* wire_standing: from the broker of a cluster that may have split */
	WIRE_SIGN,	 /* wire_standing: ask my broker */
	WIRE_STRANGER,	 /* wire_standing: you are no member; here is the broker */
	WIRE_CHARTER,	 /* bytes */
	WIRE_VIEW,	 /* wire_view */
	WIRE_CHANGES,	 /* struct change, repeated */
	WIRE_PING,
	WIRE_PONG,
	WIRE_BYE,

	WIRE_GET,     /* wire_blob */
	WIRE_LACK,    /* wire_blob: try this node; with 0, there is no such blob */
	WIRE_WHO_HAS, /* wire_blob: tell this node */
	WIRE_HAVE,    /* wire_blob */
	WIRE_RECEIPT, /* for the oldest message with blobs that has had none */

	WIRE_MIRROR, /* wire_mirror */
	WIRE_MIRRORED,

	/* These keep their order with the facts, and wait while a fact's blobs are fetched. */
	WIRE_CHAIN = 320, /* ids, each the parent of the next */
	WIRE_NOTE,	  /* bytes */
	WIRE_HUNGRY,	  /* wire_turn: how many tasks, of this root */
	WIRE_FED,
	WIRE_LEND,   /* wire_lend */
	WIRE_WANT,   /* wire_task: for the holder, or the heir of the node that was */
	WIRE_RETURN, /* note: the result came before this; or what there is for a twin */
	WIRE_RECALL, /* wire_task: stop it. With a node, that has died */
	WIRE_NEWS,   /* wire_task: facts came before this, for whoever runs its parent now */

	WIRE_HISTORY,  /* wire_turn: how many verdicts I have */
	WIRE_TURN,     /* wire_turn: the one that my main waits for */
	WIRE_ASTRAY,   /* the lead's main has asked for another */
	WIRE_PART,     /* a fact of the next verdict */
	WIRE_VERDICT,  /* wire_verdict */
	WIRE_PETITION, /* note: the root; then the message */
	WIRE_END,      /* wire_turn: the exit status */

	WIRE_STILL,   /* wire_turn */
	WIRE_PEEK,    /* wire_glimpse */
	WIRE_GLIMPSE, /* wire_glimpse */
	WIRE_KINDS
};

struct wire_standing {
	struct message head;
	uint64_t key, size;
	struct epoch epoch;
	struct endpoint broker;
	uint64_t is_reply;
};

struct wire_view {
	struct message head;
	struct rules rules;
	struct epoch epoch;
	struct endpoint members[];
};

enum fate {
	JOINED,
	DIED,
	LEFT
};

struct change {
	struct endpoint member;
	uint64_t fate;
};

struct wire_blob {
	struct message head;
	struct id id;
	uint64_t node;
};

enum {
	MIRROR_BEGINS = 1, /* a new copy */
	MIRROR_WHOLE = 2,  /* it replaces the old one */
	MIRROR_LAST = 4,
};

/* Facts follow, each padded to 8 bytes. */
struct wire_mirror {
	struct message head;
	uint64_t flags;
};

/* A fact_task follows. */
struct wire_lend {
	struct message head;
	struct id root;
	uint64_t grandparent; /* the node that lent the lender this task's ancestor, or 0 */
	uint32_t replay, depth;
};

struct wire_task {
	struct message head;
	struct id id;
	uint64_t dead; /* the node whose death this is about, or 0 */
	struct id aim; /* of news: the ancestor that the sender thinks is with us */
	uint32_t hops;
	uint16_t for_all, past_broker;
};

struct wire_turn {
	struct message head;
	uint64_t number;
	struct id key;
};

struct wire_verdict {
	struct message head;
	uint64_t index;
	struct id key, before; /* the digest of all earlier verdicts */
	int32_t status;
	uint32_t count;
};

struct wire_glimpse {
	struct message head;
	struct id task, waits_for;
	uint64_t stream, at;
	uint64_t node; /* that has the child; or the task itself, if the stream is 0 */
};

#define HEAD(kind, type)           \
	{                          \
		kind, sizeof(type) \
	}

#endif
