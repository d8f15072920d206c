// SPDX-License-Identifier: MIT
/* What each user holds. Everything on a file is charged to the user who opened it. */
#include <linux/err.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "internal.h"

struct filch_user {
	struct list_head link;
	kuid_t uid;
	unsigned int held[FILCH_NR_RESOURCES];
};

unsigned int filch_limit[FILCH_NR_RESOURCES] = {
	[FILCH_FILES] = 128,
	[FILCH_EVENTS] = 4096,
	[FILCH_PEERS] = 4096,
};

module_param_named(max_files, filch_limit[FILCH_FILES], uint, 0644);
MODULE_PARM_DESC(max_files, "Open files for each user");
module_param_named(max_events, filch_limit[FILCH_EVENTS], uint, 0644);
MODULE_PARM_DESC(max_events, "Watched processes, leases and unread events for each user");
module_param_named(max_peers, filch_limit[FILCH_PEERS], uint, 0644);
MODULE_PARM_DESC(max_peers, "Last-gasp peers for each user");

static LIST_HEAD(users);
static DEFINE_SPINLOCK(users_lock);

static int charge(struct filch_user *user, enum filch_resource resource, int amount)
{
	if (amount > 0 && (u64)user->held[resource] + amount > READ_ONCE(filch_limit[resource]))
		return -EDQUOT;
	user->held[resource] += amount;
	return 0;
}

/* A negative @amount is a refund, and cannot fail. */
int filch_charge(struct filch_user *user, enum filch_resource resource, int amount)
{
	int err;

	spin_lock(&users_lock);
	err = charge(user, resource, amount);
	spin_unlock(&users_lock);
	return err;
}

static struct filch_user *find_user(kuid_t uid)
{
	struct filch_user *user;

	list_for_each_entry(user, &users, link)
		if (uid_eq(user->uid, uid))
			return user;
	return NULL;
}

/* The count of files is also the count of references. */
struct filch_user *filch_user_open(kuid_t uid)
{
	struct filch_user *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL), *user;
	int err;

	if (!fresh)
		return ERR_PTR(-ENOMEM);
	fresh->uid = uid;

	spin_lock(&users_lock);
	user = find_user(uid) ?: fresh;
	err = charge(user, FILCH_FILES, 1);
	if (!err && user == fresh) {
		list_add(&user->link, &users);
		fresh = NULL;
	}
	spin_unlock(&users_lock);

	kfree(fresh);
	return err ? ERR_PTR(err) : user;
}

void filch_user_close(struct filch_user *user)
{
	spin_lock(&users_lock);
	if (!--user->held[FILCH_FILES]) {
		WARN_ON(user->held[FILCH_EVENTS] || user->held[FILCH_PEERS]);
		list_del(&user->link);
		kfree(user);
	}
	spin_unlock(&users_lock);
}
