/* SPDX-License-Identifier: MIT */
/*
 * /dev/filch: crash reports, fencing and the last gasp. filch(4) is the reference.
 *
 * One open file is one node. Every process that holds the file may do everything with it.
 * Each request starts with FILCH_ABI and its flags. Times are CLOCK_MONOTONIC nanoseconds.
 * The layouts are the same for 32-bit and 64-bit callers.
 */
#ifndef _UAPI_LINUX_FILCH_H
#define _UAPI_LINUX_FILCH_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define FILCH_DEVICE "/dev/filch"
#define FILCH_ABI 1

#define FILCH_LEASE_MAX_NS (3600 * 1000000000ULL)
#define FILCH_GASP_MAX_SIZE 256
#define FILCH_GASP_MAX_PEERS 1024
#define FILCH_GASP_MIN_PORT 1024

/* The administrator has enabled the last gasp. */
#define FILCH_INFO_GASP 0x1

struct filch_info {
	__u32 abi;
	__u32 flags; /* zero going in, FILCH_INFO_* coming out */
	/* What one user may hold. */
	__u32 max_files;
	__u32 max_events;
	__u32 max_peers;
	__u32 reserved;
};

/* A fence kills this process. Without the flag it is only watched. */
#define FILCH_WATCH_WORKER 0x1

struct filch_watch {
	__u32 abi;
	__u32 flags;
	__aligned_u64 cookie;
	__s32 pidfd;
	__u32 reserved;
};

/* The module stores an epoch and reports it, but never compares two. */
struct filch_epoch {
	__aligned_u64 counter;
	__aligned_u64 broker;
};

struct filch_lease {
	__u32 abi;
	__u32 flags;
	__aligned_u64 node;
	struct filch_epoch epoch;
	__aligned_u64 deadline_ns; /* zero for FILCH_IOC_FENCE and FILCH_IOC_LEAVE */
};

struct filch_peer {
	__u16 family; /* AF_INET or AF_INET6 */
	__be16 port;
	__u8 address[16]; /* an IPv4 address takes the first four bytes */
};

struct filch_gasp {
	__u32 abi;
	__u32 flags;
	__aligned_u64 peers; /* the address of an array of struct filch_peer */
	__aligned_u64 data;  /* the address of the datagram's bytes */
	__u32 nr_peers;	     /* zero withdraws the gasp */
	__u32 size;
	__s32 socket; /* a bound UDP socket, whose port is the source port */
	__u32 reserved;
};

#define FILCH_EVENT_DEATH 1
#define FILCH_EVENT_FENCE 2

#define FILCH_DEATH_OOM 0x1	/* killed for lack of memory */
#define FILCH_DEATH_FENCED 0x2	/* killed by this file's fence */
#define FILCH_DEATH_ADDRESS 0x4 /* died of a fault, at .address */

struct filch_death {
	__aligned_u64 cookie;
	__aligned_u64 address;
	__s32 pid;	 /* as the process that registered it saw it */
	__s32 signal;	 /* zero if it exited */
	__s32 exit_code; /* zero if a signal killed it */
	__s32 si_code;	 /* of a signal that dumps core, else zero */
};

/* The lease ran out. Without the flag the fence was asked for. */
#define FILCH_FENCE_EXPIRED 0x1

struct filch_fence {
	__aligned_u64 node;
	struct filch_epoch epoch;
	__aligned_u64 deadline_ns;
	__u32 killed;
	__u32 spared; /* workers that whoever registered them may no longer signal */
};

/* Once read() has returned one, the processes that it covers run no more user code. */
struct filch_event {
	__u32 type;
	__u32 flags; /* FILCH_DEATH_* or FILCH_FENCE_* */
	__aligned_u64 time_ns;
	union {
		struct filch_death death;
		struct filch_fence fence;
		__u8 reserved[48];
	};
};

#define FILCH_IOC_TYPE 0xf7

#define FILCH_IOC_INFO _IOWR(FILCH_IOC_TYPE, 0, struct filch_info)
/* Report this process's death, once. ESRCH: it is dying already, and no event will come. */
#define FILCH_IOC_WATCH _IOW(FILCH_IOC_TYPE, 1, struct filch_watch)
/* Arm a lease, and lift a fence. EBUSY: one is armed. ESTALE: this node id was fenced. */
#define FILCH_IOC_JOIN _IOW(FILCH_IOC_TYPE, 2, struct filch_lease)
/* These three fail with ESTALE unless this node id's lease is armed and has not run out. */
#define FILCH_IOC_RENEW _IOW(FILCH_IOC_TYPE, 3, struct filch_lease)
#define FILCH_IOC_FENCE _IOW(FILCH_IOC_TYPE, 4, struct filch_lease)
#define FILCH_IOC_LEAVE _IOW(FILCH_IOC_TYPE, 5, struct filch_lease)
/* Replace the last gasp. Returns how many of the peers it can reach. */
#define FILCH_IOC_GASP _IOW(FILCH_IOC_TYPE, 6, struct filch_gasp)

#endif
