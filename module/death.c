// SPDX-License-Identifier: MIT
/*
 * The probes that see a process die. Each runs in a dying thread, and the first that knows
 * that no thread will return to user space reports the death:
 *
 *   do_coredump   a fatal signal of the kind that dumps core, in a process with one thread
 *   do_exit       any thread, once the whole group was told to exit. A thread that dumps
 *                 core first sends the others here, and waits for them
 *   exit_signals  the last thread, if all left one by one; only do_exit() itself can tell
 *                 which was the last. Every death passes here, before its memory goes
 *
 * A caught signal, an exec and the end of one thread among several meet none of these.
 */
#include <linux/cred.h>
#include <linux/kprobes.h>
#include <linux/oom.h>
#include <linux/ptrace.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>

#include "internal.h"

/* All that the rest of the machine pays. It may say yes for another process on the chain. */
static bool is_watched(void)
{
	/* Pairs with add() in watch.c. */
	smp_mb();
	return !hlist_empty(filch_watchers(task_tgid(current)));
}

/*
 * The OOM killer signals first and marks its victim next, both under the lock of one thread,
 * which cannot exit meanwhile. Passing through each thread's lock waits for the mark.
 */
static bool is_oom_victim(void)
{
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(current, thread) {
		task_lock(thread);
		task_unlock(thread);
	}
	rcu_read_unlock();
	return tsk_is_oom_victim(current);
}

/* @status is as wait() gives it. */
static void report_death(int status)
{
	struct pid *pid = task_tgid(current);
	int signal = status & 0x7f;
	bool oom = signal == SIGKILL && is_oom_victim();
	struct filch_report *watch;
	struct hlist_node *next;

	spin_lock(&filch_lock);
	hlist_for_each_entry_safe(watch, next, filch_watchers(pid), by_pid) {
		struct filch_event *event = &watch->event;

		if (watch->pid != pid)
			continue;
		/* A fault that lost the race to another cause of death is no part of the report. */
		if (event->death.signal != signal) {
			event->flags = 0;
			event->death.address = 0;
			event->death.si_code = 0;
		}
		event->death.signal = signal;
		event->death.exit_code = status >> 8 & 0xff;
		if (oom)
			event->flags |= FILCH_DEATH_OOM;
		if (watch->killed && signal == SIGKILL)
			event->flags |= FILCH_DEATH_FENCED;
		hlist_del(&watch->by_pid);
		filch_report_queue(watch->node, watch);
		filch_lease_review(watch->node);
	}
	spin_unlock(&filch_lock);
}

static bool is_fault(const kernel_siginfo_t *info)
{
	return info->si_code > SI_USER && info->si_code < SI_KERNEL &&
	       siginmask(info->si_signo, sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) |
						 sigmask(SIGFPE) | sigmask(SIGTRAP));
}

/* An address gives away a memory layout, which the right to signal does not cover. */
static bool may_see_address(const struct cred *watcher)
{
	if (uid_eq(watcher->euid, GLOBAL_ROOT_UID))
		return true;
	return uid_eq(watcher->euid, current_euid()) && current->mm &&
	       get_dumpable(current->mm) == SUID_DUMP_USER;
}

/* Only this thread has the signal's details, and another may be the one to report. */
static void note_signal(const kernel_siginfo_t *info)
{
	struct pid *pid = task_tgid(current);
	struct filch_report *watch;

	spin_lock(&filch_lock);
	hlist_for_each_entry(watch, filch_watchers(pid), by_pid) {
		struct filch_event *event = &watch->event;

		if (watch->pid != pid || event->death.signal)
			continue;
		event->death.signal = info->si_signo;
		event->death.si_code = info->si_code;
		if (is_fault(info) && may_see_address(watch->cred)) {
			event->flags |= FILCH_DEATH_ADDRESS;
			event->death.address = (unsigned long)info->si_addr;
		}
	}
	spin_unlock(&filch_lock);
}

/* Whoever dooms the group signals all of its threads before letting go of siglock. */
static void report_if_doomed(int fatal_signal)
{
	struct sighand_struct *handlers = rcu_dereference_protected(current->sighand, true);
	struct signal_struct *group = current->signal;
	unsigned long irq;
	bool doomed;
	int status;

	spin_lock_irqsave(&handlers->siglock, irq);
	doomed = group->flags & SIGNAL_GROUP_EXIT;
	status = doomed ? group->group_exit_code : fatal_signal;
	doomed |= fatal_signal && group->quick_threads == 1;
	spin_unlock_irqrestore(&handlers->siglock, irq);
	if (doomed)
		report_death(status);
}

static int before_dump(struct kprobe *probe, struct pt_regs *regs)
{
	const kernel_siginfo_t *info = (void *)regs_get_kernel_argument(regs, 0);

	if (is_watched()) {
		note_signal(info);
		report_if_doomed(info->si_signo);
	}
	return 0;
}

static int before_exit(struct kprobe *probe, struct pt_regs *regs)
{
	if (is_watched())
		report_if_doomed(0);
	return 0;
}

static struct kprobe dump_probe = { .symbol_name = "do_coredump", .pre_handler = before_dump };
static struct kprobe exit_probe = { .symbol_name = "do_exit", .pre_handler = before_exit };
static struct kprobe last_probe = { .symbol_name = "exit_signals", .pre_handler = before_exit };
static struct kprobe *probes[] = { &dump_probe, &exit_probe, &last_probe };

int __init filch_death_init(void)
{
	int err = register_kprobes(probes, ARRAY_SIZE(probes));

	if (err)
		pr_err("filch: cannot probe do_coredump, do_exit and exit_signals: error %d\n",
		       err);
	return err;
}

void filch_death_exit(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
}
