// SPDX-License-Identifier: MIT
/*
 * Which processes are registered, and who may register and kill them. A watch holds the
 * process's struct pid and not its number, so a reused number is another process.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/magic.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "internal.h"

static DEFINE_HASHTABLE(watches, 12);

/* The chain that holds the watches on @pid, among others. */
struct hlist_head *filch_watchers(const struct pid *pid)
{
	return &watches[hash_ptr(pid, HASH_BITS(watches))];
}

/* The kernel keeps pidfd_pid() from modules. Only the kernel names an anonymous file. */
static struct pid *pid_of_file(const struct file *file)
{
	unsigned long magic = file_inode(file)->i_sb->s_magic;

#ifdef PID_FS_MAGIC
	if (magic == PID_FS_MAGIC)
		return file_inode(file)->i_private;
#else
	if (magic == ANON_INODE_FS_MAGIC && !strcmp(file->f_path.dentry->d_name.name, "[pidfd]"))
		return file->private_data;
#endif
	return NULL;
}

static struct pid *get_pid_of_fd(int fd)
{
	struct file *file = fget(fd);
	struct pid *pid;

	if (!file)
		return NULL;
	pid = get_pid(pid_of_file(file));
	fput(file);
	return pid;
}

/* A namespace's init ignores SIGKILL from inside, but would not ignore the fence's thread. */
static int may_kill(struct pid *pid)
{
	pid_t number = pid_vnr(pid);

	if (!number || number == 1)
		return -EPERM;
	return kill_pid(pid, 0, 0);
}

/* With the rights of whoever registered it: a worker may have become another user since. */
int filch_kill(struct filch_report *watch)
{
	const struct cred *own = override_creds(watch->cred);
	int err = kill_pid(watch->pid, SIGKILL, 0);

	revert_creds(own);
	watch->killed |= !err;
	return err;
}

static int check_alive(struct pid *pid)
{
	struct task_struct *leader;
	int err = 0;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	if (!leader || READ_ONCE(leader->signal->flags) & SIGNAL_GROUP_EXIT)
		err = -ESRCH;
	else if (leader->flags & PF_KTHREAD)
		err = -EPERM;
	rcu_read_unlock();
	return err;
}

static int add(struct filch_node *node, struct filch_report *watch)
{
	struct hlist_head *chain = filch_watchers(watch->pid);
	struct filch_report *other;
	int err;

	hlist_for_each_entry(other, chain, by_pid)
		if (other->pid == watch->pid && other->node == node)
			return -EEXIST;

	hlist_add_head(&watch->by_pid, chain);
	/* Pairs with is_watched(): the dying process sees the watch, or we see it dying. */
	smp_mb();
	err = check_alive(watch->pid);
	if (!err && watch->worker && node->fenced)
		err = filch_kill(watch);
	if (err)
		hlist_del(&watch->by_pid);
	else
		list_add_tail(&watch->link, &node->watches);
	return err;
}

int filch_watch(struct filch_node *node, const struct filch_watch *request)
{
	struct filch_report *watch;
	int err;

	if (request->reserved)
		return -EINVAL;
	watch = filch_report_new(node, FILCH_EVENT_DEATH);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	watch->node = node;
	watch->worker = request->flags & FILCH_WATCH_WORKER;
	watch->cred = get_current_cred();
	watch->pid = get_pid_of_fd(request->pidfd);
	watch->event.death.cookie = request->cookie;
	watch->event.death.pid = pid_vnr(watch->pid);

	err = watch->pid ? may_kill(watch->pid) : -EBADF;
	if (!err) {
		spin_lock(&filch_lock);
		err = add(node, watch);
		spin_unlock(&filch_lock);
	}
	if (err)
		filch_report_free(node, watch);
	return err;
}

/* Afterwards no probe can reach @node. */
void filch_unwatch_all(struct filch_node *node)
{
	struct filch_report *watch;

	spin_lock(&filch_lock);
	list_for_each_entry(watch, &node->watches, link)
		hlist_del(&watch->by_pid);
	spin_unlock(&filch_lock);
	filch_reports_free(node, &node->watches);
}
