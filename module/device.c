// SPDX-License-Identifier: MIT
/* /dev/filch: the file, the checks that all requests share, loading and unloading. */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "internal.h"

DEFINE_SPINLOCK(filch_lock);

union request {
	struct {
		u32 abi;
		u32 flags;
	};
	struct filch_info info;
	struct filch_watch watch;
	struct filch_lease lease;
	struct filch_gasp gasp;
};

static int filch_open(struct inode *inode, struct file *file)
{
	struct filch_user *user = filch_user_open(current_uid());
	struct timespec64 offset = {};
	struct filch_node *node;

	if (IS_ERR(user))
		return PTR_ERR(user);
	node = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);
	if (!node) {
		filch_user_close(user);
		return -ENOMEM;
	}
	node->user = user;
	timens_add_monotonic(&offset);
	node->clock_offset = timespec64_to_ns(&offset);
	INIT_LIST_HEAD(&node->watches);
	INIT_LIST_HEAD(&node->ready);
	init_waitqueue_head(&node->readers);
	filch_lease_open(node);

	file->private_data = node;
	/* io_uring then polls, and needs no thread to block in read(). */
	file->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, file);
}

void filch_node_free(struct filch_node *node)
{
	filch_lease_close(node);
	filch_unwatch_all(node);
	filch_reports_free(node, &node->ready);
	filch_user_close(node->user);
	kfree(node);
}

static int filch_release(struct inode *inode, struct file *file)
{
	struct filch_node *node = file->private_data;

	filch_gasp_close(node);
	if (!filch_lease_outlives_file(node))
		filch_node_free(node);
	return 0;
}

static ssize_t filch_read(struct kiocb *iocb, struct iov_iter *to)
{
	bool may_wait = !(iocb->ki_filp->f_flags & O_NONBLOCK) && !(iocb->ki_flags & IOCB_NOWAIT);

	return filch_events_read(iocb->ki_filp->private_data, to, may_wait);
}

static __poll_t filch_poll(struct file *file, poll_table *table)
{
	struct filch_node *node = file->private_data;
	bool empty;

	poll_wait(file, &node->readers, table);
	spin_lock(&filch_lock);
	empty = list_empty(&node->ready);
	spin_unlock(&filch_lock);
	return empty ? 0 : EPOLLIN | EPOLLRDNORM;
}

static int give_info(struct filch_info __user *to)
{
	struct filch_info info = {
		.abi = FILCH_ABI,
		.flags = READ_ONCE(filch_gasp_enabled) ? FILCH_INFO_GASP : 0,
		.max_files = READ_ONCE(filch_limit[FILCH_FILES]),
		.max_events = READ_ONCE(filch_limit[FILCH_EVENTS]),
		.max_peers = READ_ONCE(filch_limit[FILCH_PEERS]),
	};

	return copy_to_user(to, &info, sizeof(info)) ? -EFAULT : 0;
}

/* A command's number holds the size of its request, so a wrong size is an unknown command. */
static int fetch(unsigned int command, const void __user *from, union request *request)
{
	u32 known_flags = 0;

	switch (command) {
	case FILCH_IOC_WATCH:
		known_flags = FILCH_WATCH_WORKER;
		break;
	case FILCH_IOC_INFO:
	case FILCH_IOC_JOIN:
	case FILCH_IOC_RENEW:
	case FILCH_IOC_FENCE:
	case FILCH_IOC_LEAVE:
	case FILCH_IOC_GASP:
		break;
	default:
		return -ENOTTY;
	}
	if (copy_from_user(request, from, _IOC_SIZE(command)))
		return -EFAULT;
	if (request->abi != FILCH_ABI)
		return -EPROTO;
	return request->flags & ~known_flags ? -EINVAL : 0;
}

static long filch_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct filch_node *node = file->private_data;
	void __user *pointer = (void __user *)argument;
	union request request;
	int err = fetch(command, pointer, &request);

	if (err)
		return err;
	switch (command) {
	case FILCH_IOC_WATCH:
		return filch_watch(node, &request.watch);
	case FILCH_IOC_JOIN:
		return filch_lease_join(node, &request.lease);
	case FILCH_IOC_RENEW:
		return filch_lease_renew(node, &request.lease);
	case FILCH_IOC_FENCE:
		return filch_lease_fence(node, &request.lease);
	case FILCH_IOC_LEAVE:
		return filch_lease_leave(node, &request.lease);
	case FILCH_IOC_GASP:
		return filch_gasp_set(node, &request.gasp);
	default:
		return give_info(pointer);
	}
}

static const struct file_operations filch_fops = {
	.owner = THIS_MODULE,
	.open = filch_open,
	.release = filch_release,
	.read_iter = filch_read,
	.poll = filch_poll,
	.unlocked_ioctl = filch_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice filch_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "filch",
	.fops = &filch_fops,
};

static int __init filch_init(void)
{
	int err = filch_events_init();

	if (err)
		return err;
	err = filch_lease_init();
	if (err)
		goto undo_events;
	err = filch_death_init();
	if (err)
		goto undo_lease;
	err = filch_gasp_init();
	if (err)
		goto undo_death;
	err = misc_register(&filch_device);
	if (!err)
		return 0;

	filch_gasp_exit();
undo_death:
	filch_death_exit();
undo_lease:
	filch_lease_exit();
undo_events:
	filch_events_exit();
	return err;
}

static void __exit filch_exit(void)
{
	misc_deregister(&filch_device);
	filch_gasp_exit();
	filch_death_exit();
	filch_lease_exit();
	filch_events_exit();
}

module_init(filch_init);
module_exit(filch_exit);
MODULE_DESCRIPTION("Crash reports, fencing and a last gasp for the filch task runtime");
MODULE_LICENSE("Dual MIT/GPL");
