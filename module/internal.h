/* SPDX-License-Identifier: MIT */
/*
 * filch.ko owns /dev/filch, and calls only the kernel.
 *
 *   device.c  the file and the ioctls          events.c  the queue that read() drains
 *   watch.c   which processes are registered   death.c   the probes that see them die
 *   lease.c   the lease and the fence          gasp.c    the last gasp
 *   quota.c   what each user holds
 *
 * One spinlock, filch_lock, guards every node, watch and queue. Nothing sleeps under it, so a
 * stopped or starved caller cannot hold up a fence, and no interrupt takes it. It nests outside
 * siglock and the wait queues' locks.
 */
#ifndef FILCH_INTERNAL_H
#define FILCH_INTERNAL_H

#include <linux/filch.h>
#include <linux/hrtimer.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

extern spinlock_t filch_lock;

/* One open file. It outlives the file while its lease is armed over a living worker. */
struct filch_node {
	struct filch_user *user;
	s64 clock_offset; /* of the opener's time namespace */

	struct list_head watches; /* of processes that have not died */
	struct list_head ready;	  /* reports to be read, oldest first */
	wait_queue_head_t readers;

	struct filch_report *lease; /* the fence to come, or NULL if no lease is armed */
	struct list_head armed;
	struct hrtimer timer;
	ktime_t expires; /* on the boot clock, which counts a suspend */
	u64 id;
	bool fenced;
	bool closed;

	struct filch_datagram *gasp; /* under gasp.c's mutex */
};

/* An event. It is allocated when it is promised, so there is no queue to overflow. */
struct filch_report {
	struct list_head link; /* in node->watches, then in node->ready */
	struct filch_event event;
	bool settled; /* every processor has been interrupted since it was queued */

	/* The rest is for a death. */
	bool worker;
	bool killed;
	struct hlist_node by_pid;
	struct filch_node *node;
	struct pid *pid;
	const struct cred *cred; /* of whoever registered the process */
};

/* quota.c */
enum filch_resource {
	FILCH_FILES,
	FILCH_EVENTS,
	FILCH_PEERS,
	FILCH_NR_RESOURCES
};

extern unsigned int filch_limit[FILCH_NR_RESOURCES];

struct filch_user *filch_user_open(kuid_t uid);
void filch_user_close(struct filch_user *user);
int filch_charge(struct filch_user *user, enum filch_resource resource, int amount);

/* device.c */
void filch_node_free(struct filch_node *node);

/* events.c */
struct iov_iter;

struct filch_report *filch_report_new(struct filch_node *node, u32 type);
void filch_report_free(struct filch_node *node, struct filch_report *report);
void filch_reports_free(struct filch_node *node, struct list_head *reports);
void filch_report_queue(struct filch_node *node, struct filch_report *report);
ssize_t filch_events_read(struct filch_node *node, struct iov_iter *to, bool may_wait);
int filch_events_init(void);
void filch_events_exit(void);

/* watch.c */
int filch_watch(struct filch_node *node, const struct filch_watch *request);
void filch_unwatch_all(struct filch_node *node);
int filch_kill(struct filch_report *watch);
struct hlist_head *filch_watchers(const struct pid *pid);

/* death.c */
int filch_death_init(void);
void filch_death_exit(void);

/* lease.c */
void filch_lease_open(struct filch_node *node);
int filch_lease_join(struct filch_node *node, const struct filch_lease *request);
int filch_lease_renew(struct filch_node *node, const struct filch_lease *request);
int filch_lease_fence(struct filch_node *node, const struct filch_lease *request);
int filch_lease_leave(struct filch_node *node, const struct filch_lease *request);
bool filch_lease_outlives_file(struct filch_node *node);
void filch_lease_review(struct filch_node *node);
void filch_lease_close(struct filch_node *node);
int filch_lease_init(void);
void filch_lease_exit(void);

/* gasp.c */
extern bool filch_gasp_enabled;

int filch_gasp_set(struct filch_node *node, const struct filch_gasp *request);
void filch_gasp_close(struct filch_node *node);
int filch_gasp_init(void);
void filch_gasp_exit(void);

#endif
