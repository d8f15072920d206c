// SPDX-License-Identifier: MIT
/*
 * The lease and the fence.
 *
 *	idle --JOIN--> armed --FENCE, or the deadline--> fenced --JOIN with a new id--> armed
 *	     <-LEAVE--
 *
 * The timer only wakes a real-time thread, since a kill is checked against credentials, and an
 * interrupt has none. Each request looks at the clock first, so none can overtake that thread.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "internal.h"

static LIST_HEAD(armed_nodes);
static struct kthread_worker *fencer;
static struct kthread_work expiry;

static struct filch_report *disarm(struct filch_node *node)
{
	struct filch_report *lease = node->lease;

	node->lease = NULL;
	list_del(&node->armed);
	hrtimer_try_to_cancel(&node->timer);
	return lease;
}

/* The victims wait for filch_lock to report their deaths, so the fence is reported first. */
static void fence(struct filch_node *node, u32 flags)
{
	struct filch_report *report = disarm(node), *watch;

	node->fenced = true;
	list_for_each_entry(watch, &node->watches, link) {
		if (!watch->worker)
			continue;
		if (filch_kill(watch))
			report->event.fence.spared++;
		else
			report->event.fence.killed++;
	}
	report->event.flags = flags;
	filch_report_queue(node, report);
}

static bool fence_if_expired(struct filch_node *node)
{
	if (!node->lease || ktime_before(ktime_get_boottime(), node->expires))
		return false;
	fence(node, FILCH_FENCE_EXPIRED);
	return true;
}

static void fence_all_expired(struct kthread_work *work)
{
	struct filch_node *node, *next;
	LIST_HEAD(orphans);

	spin_lock(&filch_lock);
	list_for_each_entry_safe(node, next, &armed_nodes, armed)
		if (fence_if_expired(node) && node->closed)
			list_add(&node->armed, &orphans);
	spin_unlock(&filch_lock);

	list_for_each_entry_safe(node, next, &orphans, armed) {
		filch_node_free(node);
		/* This code stays mapped: filch_lease_exit() waits for it. */
		module_put(THIS_MODULE);
	}
}

static enum hrtimer_restart wake_fencer(struct hrtimer *timer)
{
	kthread_queue_work(fencer, &expiry);
	return HRTIMER_NORESTART;
}

/* The boot clock is read first, so a delay in here can only shorten the lease. */
static int to_boot_clock(struct filch_node *node, u64 deadline, ktime_t *expires)
{
	ktime_t boot = ktime_get_boottime();
	u64 now = ktime_get_ns() + node->clock_offset;

	if (!deadline || deadline > now + FILCH_LEASE_MAX_NS)
		return -ERANGE;
	*expires = ktime_add_ns(boot, max(deadline, now) - now);
	return 0;
}

static void extend(struct filch_node *node, const struct filch_lease *request, ktime_t expires)
{
	node->lease->event.fence.epoch = request->epoch;
	node->lease->event.fence.deadline_ns = request->deadline_ns;
	node->expires = expires;
	hrtimer_start(&node->timer, expires, HRTIMER_MODE_ABS);
}

static int check_holder(struct filch_node *node, u64 id)
{
	fence_if_expired(node);
	return node->lease && node->id == id ? 0 : -ESTALE;
}

int filch_lease_join(struct filch_node *node, const struct filch_lease *request)
{
	struct filch_report *lease;
	ktime_t expires;
	int err = to_boot_clock(node, request->deadline_ns, &expires);

	if (err)
		return err;
	lease = filch_report_new(node, FILCH_EVENT_FENCE);
	if (IS_ERR(lease))
		return PTR_ERR(lease);
	lease->event.fence.node = request->node;

	spin_lock(&filch_lock);
	fence_if_expired(node);
	if (node->lease) {
		err = -EBUSY;
	} else if (node->fenced && node->id == request->node) {
		err = -ESTALE;
	} else {
		node->id = request->node;
		node->fenced = false;
		node->lease = lease;
		list_add(&node->armed, &armed_nodes);
		extend(node, request, expires);
	}
	spin_unlock(&filch_lock);

	if (err)
		filch_report_free(node, lease);
	return err;
}

int filch_lease_renew(struct filch_node *node, const struct filch_lease *request)
{
	ktime_t expires;
	int err = to_boot_clock(node, request->deadline_ns, &expires);

	if (err)
		return err;
	spin_lock(&filch_lock);
	err = check_holder(node, request->node);
	if (!err)
		extend(node, request, expires);
	spin_unlock(&filch_lock);
	return err;
}

int filch_lease_fence(struct filch_node *node, const struct filch_lease *request)
{
	int err;

	if (request->deadline_ns)
		return -EINVAL;
	spin_lock(&filch_lock);
	err = check_holder(node, request->node);
	if (!err) {
		node->lease->event.fence.epoch = request->epoch;
		fence(node, 0);
	}
	spin_unlock(&filch_lock);
	return err;
}

int filch_lease_leave(struct filch_node *node, const struct filch_lease *request)
{
	struct filch_report *lease = NULL;
	int err;

	if (request->deadline_ns)
		return -EINVAL;
	spin_lock(&filch_lock);
	err = check_holder(node, request->node);
	if (!err)
		lease = disarm(node);
	spin_unlock(&filch_lock);
	filch_report_free(node, lease);
	return err;
}

void filch_lease_open(struct filch_node *node)
{
	hrtimer_init(&node->timer, CLOCK_BOOTTIME, HRTIMER_MODE_ABS);
	node->timer.function = wake_fencer;
}

static bool has_worker(struct filch_node *node)
{
	struct filch_report *watch;

	list_for_each_entry(watch, &node->watches, link)
		if (watch->worker)
			return true;
	return false;
}

/* At the last close. If true, @node now belongs to the fencer, which may have freed it. */
bool filch_lease_outlives_file(struct filch_node *node)
{
	bool outlives;

	spin_lock(&filch_lock);
	outlives = node->lease && has_worker(node);
	if (outlives) {
		node->closed = true;
		__module_get(THIS_MODULE);
	}
	spin_unlock(&filch_lock);
	return outlives;
}

/* After a death. Once a closed node has nobody left to kill, its lease only holds up quota. */
void filch_lease_review(struct filch_node *node)
{
	lockdep_assert_held(&filch_lock);
	if (node->closed && node->lease && !has_worker(node)) {
		node->expires = 0;
		kthread_queue_work(fencer, &expiry);
	}
}

/* Afterwards neither the timer nor the fencer can reach @node. */
void filch_lease_close(struct filch_node *node)
{
	struct filch_report *lease;

	spin_lock(&filch_lock);
	lease = node->lease ? disarm(node) : NULL;
	spin_unlock(&filch_lock);
	hrtimer_cancel(&node->timer);
	filch_report_free(node, lease);
}

int __init filch_lease_init(void)
{
	kthread_init_work(&expiry, fence_all_expired);
	fencer = kthread_create_worker(0, "filch-fence");
	if (IS_ERR(fencer))
		return PTR_ERR(fencer);
	sched_set_fifo(fencer->task);
	return 0;
}

void filch_lease_exit(void)
{
	kthread_destroy_worker(fencer);
}
