// SPDX-License-Identifier: MIT
/* Reports: their memory, and the queue that read() drains. */
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/uio.h>

#include "internal.h"

/* Bounds how long one read() holds filch_lock. */
#define BATCH_MOST 256

static struct kmem_cache *report_cache;

struct filch_report *filch_report_new(struct filch_node *node, u32 type)
{
	int err = filch_charge(node->user, FILCH_EVENTS, 1);
	struct filch_report *report;

	if (err)
		return ERR_PTR(err);
	report = kmem_cache_zalloc(report_cache, GFP_KERNEL);
	if (!report) {
		filch_charge(node->user, FILCH_EVENTS, -1);
		return ERR_PTR(-ENOMEM);
	}
	INIT_LIST_HEAD(&report->link);
	report->event.type = type;
	return report;
}

void filch_report_free(struct filch_node *node, struct filch_report *report)
{
	if (!report)
		return;
	put_pid(report->pid);
	put_cred(report->cred);
	kmem_cache_free(report_cache, report);
	filch_charge(node->user, FILCH_EVENTS, -1);
}

void filch_reports_free(struct filch_node *node, struct list_head *reports)
{
	struct filch_report *report, *next;

	list_for_each_entry_safe(report, next, reports, link)
		filch_report_free(node, report);
}

/* Every thread that @report covers is exiting, or has SIGKILL pending. */
void filch_report_queue(struct filch_node *node, struct filch_report *report)
{
	lockdep_assert_held(&filch_lock);
	report->event.time_ns = ktime_get_ns() + node->clock_offset;
	list_move_tail(&report->link, &node->ready);
	wake_up_interruptible_poll(&node->readers, EPOLLIN | EPOLLRDNORM);
}

static bool take(struct filch_node *node, struct list_head *batch, size_t most)
{
	spin_lock(&filch_lock);
	while (most-- && !list_empty(&node->ready))
		list_move_tail(node->ready.next, batch);
	spin_unlock(&filch_lock);
	return !list_empty(batch);
}

static void put_back(struct filch_node *node, struct list_head *batch)
{
	spin_lock(&filch_lock);
	list_splice(batch, &node->ready);
	wake_up_interruptible_poll(&node->readers, EPOLLIN | EPOLLRDNORM);
	spin_unlock(&filch_lock);
}

/*
 * A killed thread runs on until its processor is interrupted, and the signal does not wait for
 * that. Wait here. Marking the reports keeps a read() that fails from being a way to interrupt
 * every processor at will.
 */
static void settle(struct list_head *batch)
{
	struct filch_report *report;
	bool settled = true;

	list_for_each_entry(report, batch, link) {
		settled &= report->settled;
		report->settled = true;
	}
	if (!settled)
		kick_all_cpus_sync();
}

ssize_t filch_events_read(struct filch_node *node, struct iov_iter *to, bool may_wait)
{
	const size_t size = sizeof(struct filch_event);
	size_t most = min_t(size_t, iov_iter_count(to) / size, BATCH_MOST);
	struct filch_report *report, *next;
	ssize_t copied = 0;
	LIST_HEAD(batch);

	if (!most)
		return -EINVAL;
	while (!take(node, &batch, most)) {
		if (!may_wait)
			return -EAGAIN;
		if (wait_event_interruptible(node->readers, !list_empty(&node->ready)))
			return -ERESTARTSYS;
	}

	settle(&batch);
	list_for_each_entry_safe(report, next, &batch, link) {
		if (copy_to_iter(&report->event, size, to) != size) {
			put_back(node, &batch);
			break;
		}
		list_del(&report->link);
		filch_report_free(node, report);
		copied += size;
	}
	return copied ?: -EFAULT;
}

int __init filch_events_init(void)
{
	BUILD_BUG_ON(sizeof(struct filch_event) != 64);
	report_cache = KMEM_CACHE(filch_report, SLAB_ACCOUNT);
	return report_cache ? 0 : -ENOMEM;
}

void filch_events_exit(void)
{
	kmem_cache_destroy(report_cache);
}
