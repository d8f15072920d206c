// SPDX-License-Identifier: MIT
/* For the rig's tests only: panic while the second processor holds eth0's queue locked. */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/netdevice.h>

static bool jammed;

static int jam(void *dev)
{
	__netif_tx_lock_bh(netdev_get_tx_queue(dev, 0));
	WRITE_ONCE(jammed, true);
	while (READ_ONCE(jammed))
		cpu_relax();
	__netif_tx_unlock_bh(netdev_get_tx_queue(dev, 0));
	return 0;
}

static int __init jam_and_panic(void)
{
	struct net_device *dev = dev_get_by_name(&init_net, "eth0");
	struct task_struct *thread;

	if (!dev)
		return -ENODEV;
	set_cpus_allowed_ptr(current, cpumask_of(0));
	thread = kthread_create(jam, dev, "jam");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	kthread_bind(thread, 1);
	preempt_disable();
	wake_up_process(thread);
	while (!READ_ONCE(jammed))
		cpu_relax();
	/* The rig takes a panic with this first word for one that was asked for. */
	panic("sysrq or the like: a drill");
}
module_init(jam_and_panic);

MODULE_DESCRIPTION("A panic with a network queue locked");
MODULE_LICENSE("Dual MIT/GPL");
