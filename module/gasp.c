// SPDX-License-Identifier: MIT
/*
 * The last gasp: on a panic or reboot, one ready-made datagram to each peer, through netpoll.
 *
 * Routes are looked up beforehand. The dying kernel only walks two RCU lists and the neighbour
 * table, and takes none of this module's locks, which a stopped processor may hold.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/netpoll.h>
#include <linux/panic_notifier.h>
#include <linux/reboot.h>
#include <linux/rtnetlink.h>
#include <net/ip6_route.h>
#include <net/ipv6_stubs.h>
#include <net/route.h>

#include "internal.h"

/* However many peers there are, a panic or reboot is held up for no more than these two. */
#define SEND_MOST_NS (500 * NSEC_PER_MSEC)
#define DRAIN_MS 100

/* A device that some gasp has used. It stays until the device or the module goes. */
struct outlet {
	struct list_head link;
	struct netpoll netpoll;
};

struct target {
	union inet_addr local, remote, next_hop;
	struct neigh_table *neighbours;
	int ifindex;
	u16 port;
	bool ipv6;
};

struct filch_datagram {
	struct list_head link;
	u16 port, size;
	int nr_peers;	/* as given, and as charged */
	int nr_targets; /* those that can be reached */
	char data[FILCH_GASP_MAX_SIZE];
	struct target targets[];
};

bool filch_gasp_enabled;
module_param_named(last_gasp, filch_gasp_enabled, bool, 0644);
MODULE_PARM_DESC(last_gasp, "Let users have a datagram sent to their peers on a panic or reboot");

static LIST_HEAD(outlets);   /* changed under the RTNL */
static LIST_HEAD(datagrams); /* changed under datagrams_mutex */
static DEFINE_MUTEX(datagrams_mutex);
static atomic_t dying;

/* Under RCU or the RTNL. */
static struct outlet *find_outlet(int ifindex)
{
	struct outlet *outlet;

	list_for_each_entry_rcu(outlet, &outlets, link, lockdep_rtnl_is_held())
		if (outlet->netpoll.dev->ifindex == ifindex)
			return outlet;
	return NULL;
}

/* Under the RTNL. It holds no reference to @dev, since device_changed() lets go in time. */
static bool open_outlet(struct net_device *dev)
{
	struct outlet *outlet;

	if (dev->reg_state != NETREG_REGISTERED || !net_eq(dev_net(dev), &init_net) ||
	    dev->type != ARPHRD_ETHER || dev->priv_flags & IFF_DISABLE_NETPOLL)
		return false;
	if (find_outlet(dev->ifindex))
		return true;
	outlet = kzalloc(sizeof(*outlet), GFP_KERNEL);
	if (!outlet)
		return false;
	outlet->netpoll.name = KBUILD_MODNAME;
	if (__netpoll_setup(&outlet->netpoll, dev)) {
		kfree(outlet);
		return false;
	}
	list_add_rcu(&outlet->link, &outlets);
	return true;
}

/* A device that moves to another namespace is unregistered too, and so is each at unloading. */
static int device_changed(struct notifier_block *block, unsigned long change, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	struct outlet *outlet = change == NETDEV_UNREGISTER ? find_outlet(dev->ifindex) : NULL;

	if (outlet && outlet->netpoll.dev == dev) {
		list_del_rcu(&outlet->link);
		synchronize_net();
		__netpoll_cleanup(&outlet->netpoll);
		kfree(outlet);
	}
	return NOTIFY_DONE;
}

/* These two give the route to one other machine, or NULL, and fill in the source address. */
static struct dst_entry *route4(const struct sock *sk, struct target *target)
{
	struct flowi4 flow = { .daddr = target->remote.ip,
			       .flowi4_proto = IPPROTO_UDP,
			       .flowi4_uid = sk->sk_uid };
	struct rtable *route = ip_route_output_key(&init_net, &flow);

	if (IS_ERR(route))
		return NULL;
	target->local.ip = flow.saddr;
	if (route->rt_type == RTN_UNICAST)
		return &route->dst;
	ip_rt_put(route);
	return NULL;
}

static struct dst_entry *route6(const struct sock *sk, struct target *target)
{
	struct flowi6 flow = { .daddr = target->remote.in6,
			       .flowi6_proto = IPPROTO_UDP,
			       .flowi6_uid = sk->sk_uid };
	int type = ipv6_addr_type(&flow.daddr);
	struct dst_entry *route;

	if (!(type & IPV6_ADDR_UNICAST) || type & IPV6_ADDR_LINKLOCAL)
		return NULL;
	route = ipv6_stub->ipv6_dst_lookup_flow(&init_net, NULL, &flow, NULL);
	if (IS_ERR(route))
		return NULL;
	target->local.in6 = flow.saddr;
	return route;
}

/*
 * Whether @peer can be reached. No reference to its next hop is kept, or users could fill the
 * neighbour table: the job's own traffic keeps the entry, and this asks for it if it is missing.
 */
static bool aim(const struct sock *sk, const struct filch_peer *peer, struct target *target)
{
	struct neighbour *next_hop;
	struct dst_entry *route;
	bool usable;

	target->ipv6 = peer->family == AF_INET6;
	target->port = ntohs(peer->port);
	memcpy(&target->remote, peer->address, sizeof(peer->address));
	route = target->ipv6 ? route6(sk, target) : route4(sk, target);
	if (!route)
		return false;
	/* netpoll would send in the clear what IPsec is meant to wrap. */
	next_hop = dst_xfrm(route) ? NULL : dst_neigh_lookup(route, &target->remote);
	dst_release(route);
	if (!next_hop)
		return false;

	target->ifindex = next_hop->dev->ifindex;
	rcu_read_lock();
	usable = find_outlet(target->ifindex);
	rcu_read_unlock();
	if (!usable) {
		rtnl_lock();
		usable = open_outlet(next_hop->dev);
		rtnl_unlock();
	}
	if (usable) {
		target->neighbours = next_hop->tbl;
		memcpy(&target->next_hop, next_hop->primary_key, next_hop->tbl->key_len);
		neigh_event_send(next_hop, NULL);
	}
	neigh_release(next_hop);
	return usable;
}

/* The socket is the proof that the caller may send from this port, on the machine's network. */
static int fill(struct filch_datagram *gasp, const struct filch_gasp *request, struct sock *sk)
{
	struct filch_peer __user *peers = u64_to_user_ptr(request->peers);
	struct filch_peer peer;

	if ((sk->sk_family != AF_INET && sk->sk_family != AF_INET6) || sk->sk_type != SOCK_DGRAM ||
	    sk->sk_protocol != IPPROTO_UDP)
		return -EPROTOTYPE;
	if (!net_eq(sock_net(sk), &init_net))
		return -ENETUNREACH;
	gasp->port = READ_ONCE(sk->sk_num);
	if (!gasp->port)
		return -EINVAL;
	gasp->size = request->size;
	if (copy_from_user(gasp->data, u64_to_user_ptr(request->data), request->size))
		return -EFAULT;

	for (u32 i = 0; i < request->nr_peers; i++) {
		if (copy_from_user(&peer, &peers[i], sizeof(peer)))
			return -EFAULT;
		if (peer.family != AF_INET && peer.family != AF_INET6)
			return -EAFNOSUPPORT;
		if (ntohs(peer.port) < FILCH_GASP_MIN_PORT)
			return -EACCES;
		gasp->nr_targets += aim(sk, &peer, &gasp->targets[gasp->nr_targets]);
	}
	return 0;
}

/* The list has one reader, once, so there is no grace period to wait for or to fill memory in. */
static void discard(struct filch_datagram *gasp)
{
	list_del_rcu(&gasp->link);
	/* Pairs with the exchange in send_all(): it misses @gasp, or we see it coming. */
	smp_mb();
	if (!atomic_read(&dying))
		kvfree(gasp);
}

/* Put @gasp, or nothing, in the place of the node's. Only the difference is charged. */
static int replace(struct filch_node *node, struct filch_datagram *gasp)
{
	struct filch_datagram *old;
	int err;

	mutex_lock(&datagrams_mutex);
	old = node->gasp;
	err = filch_charge(node->user, FILCH_PEERS,
			   (gasp ? gasp->nr_peers : 0) - (old ? old->nr_peers : 0));
	if (!err) {
		node->gasp = gasp;
		/* In this order a panic in between sends both, and never neither. */
		if (gasp)
			list_add_tail_rcu(&gasp->link, &datagrams);
		if (old)
			discard(old);
	}
	mutex_unlock(&datagrams_mutex);
	return err;
}

int filch_gasp_set(struct filch_node *node, const struct filch_gasp *request)
{
	struct filch_datagram *gasp;
	struct socket *socket;
	int err, reachable;

	if (request->reserved)
		return -EINVAL;
	if (!request->nr_peers)
		return replace(node, NULL);
	if (!READ_ONCE(filch_gasp_enabled))
		return -EPERM;
	if (request->nr_peers > FILCH_GASP_MAX_PEERS)
		return -E2BIG;
	if (!request->size || request->size > FILCH_GASP_MAX_SIZE)
		return -EMSGSIZE;

	gasp = kvzalloc(struct_size(gasp, targets, request->nr_peers), GFP_KERNEL_ACCOUNT);
	if (!gasp)
		return -ENOMEM;
	gasp->nr_peers = request->nr_peers;
	socket = sockfd_lookup(request->socket, &err);
	if (socket) {
		err = fill(gasp, request, socket->sk);
		sockfd_put(socket);
	}
	reachable = gasp->nr_targets;
	err = err ?: replace(node, gasp);
	if (err)
		kvfree(gasp);
	return err ?: reachable;
}

void filch_gasp_close(struct filch_node *node)
{
	replace(node, NULL);
}

static void send_to(const struct filch_datagram *gasp, const struct target *target)
{
	struct outlet *outlet = find_outlet(target->ifindex);
	struct neighbour *next_hop;
	struct netpoll *netpoll;
	unsigned long irq;

	if (!outlet)
		return;
	netpoll = &outlet->netpoll;
	local_irq_save(irq);
	next_hop = __neigh_lookup_noref(target->neighbours, &target->next_hop, netpoll->dev);
	if (next_hop && READ_ONCE(next_hop->nud_state) & NUD_VALID) {
		memcpy(netpoll->remote_mac, next_hop->ha, ETH_ALEN);
		netpoll->ipv6 = target->ipv6;
		netpoll->local_ip = target->local;
		netpoll->local_port = gasp->port;
		netpoll->remote_ip = target->remote;
		netpoll->remote_port = target->port;
		netpoll_send_udp(netpoll, gasp->data, gasp->size);
	}
	local_irq_restore(irq);
}

static struct notifier_block on_panic;

/*
 * A panic has stopped the other processors, and one may have been sending. netpoll would then give
 * up, or the driver wait for ever. Nobody will come back for these locks.
 */
static void break_locks(struct net_device *dev)
{
	for (unsigned int i = 0; i < dev->num_tx_queues; i++) {
		struct netdev_queue *queue = netdev_get_tx_queue(dev, i);

		if (spin_trylock(&queue->_xmit_lock)) {
			spin_unlock(&queue->_xmit_lock);
			continue;
		}
		pr_emerg("filch: %s was stopped while sending; trying it anyway\n", dev->name);
		spin_lock_init(&queue->_xmit_lock);
		queue->xmit_lock_owner = -1;
	}
}

/* It runs once, which also gives it the outlets' address fields to itself. */
static int send_all(struct notifier_block *block, unsigned long why, void *unused)
{
	u64 end = ktime_get_mono_fast_ns() + SEND_MOST_NS;
	struct filch_datagram *gasp;
	struct outlet *outlet;

	if (!READ_ONCE(filch_gasp_enabled) || atomic_xchg(&dying, 1))
		return NOTIFY_DONE;
	rcu_read_lock();
	list_for_each_entry_rcu(outlet, &outlets, link)
		if (block == &on_panic && num_online_cpus() == 1 && !list_empty(&datagrams))
			break_locks(outlet->netpoll.dev);
	list_for_each_entry_rcu(gasp, &datagrams, link)
		for (int i = 0; i < gasp->nr_targets && ktime_get_mono_fast_ns() < end; i++)
			send_to(gasp, &gasp->targets[i]);
	rcu_read_unlock();
	/* A sent datagram is only in the device's ring, and the reset that follows empties that. */
	if (!list_empty(&datagrams))
		mdelay(DRAIN_MS);
	return NOTIFY_DONE;
}

/* Early among the notifiers, since others stop devices. */
static struct notifier_block on_panic = { .notifier_call = send_all, .priority = INT_MAX };
static struct notifier_block on_reboot = { .notifier_call = send_all, .priority = INT_MAX };
static struct notifier_block on_device = { .notifier_call = device_changed };

int __init filch_gasp_init(void)
{
	int err = register_netdevice_notifier(&on_device);

	if (err)
		return err;
	atomic_notifier_chain_register(&panic_notifier_list, &on_panic);
	register_reboot_notifier(&on_reboot);
	return 0;
}

void filch_gasp_exit(void)
{
	unregister_reboot_notifier(&on_reboot);
	atomic_notifier_chain_unregister(&panic_notifier_list, &on_panic);
	unregister_netdevice_notifier(&on_device);
}
