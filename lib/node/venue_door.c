// SPDX-License-Identifier: MIT
#include <ifaddrs.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/ranks.h"
#include "job/folder.h"
#include "job/secret.h"
#include "job/terms.h"
#include "node/abroad.h"
#include "node/node.h"
#include "node/venue.h"
#include "node/venue_parts.h"

#define OWN_MAX 4

static struct {
	struct net_setup setup;
	bool has_secret, open;
	char *secret_path;
	struct address own[OWN_MAX]; /* what our address stands for, if it is a wildcard */
	size_t nr_own;
} door;

int door_find_secret(const char *place, bool *found)
{
	const char *named = node.opt.secret;
	int status = 0;

	*found = door.open;
	if (door.open)
		return 0;
	free(door.secret_path);
	door.secret_path = named ? xformat("%s", named) : xformat("%s/" JOB_SECRET, place);
	if (named && !node.opt.join && access(named, F_OK))
		status = secret_make(named);
	if (!status)
		status = secret_read(door.secret_path, door.setup.secret, found);
	door.has_secret = *found;
	return status;
}

const char *door_secret_path(void)
{
	return quoted(path_short(door.secret_path));
}

int door_keep_secret(void)
{
	return secret_keep(node.job.dir, node.job.path, door.setup.secret);
}

static const char *default_host(const struct address *seeds, size_t count)
{
	/* A rank may come to found a cluster, whatever an old bulletin says. */
	bool local = count && (node.opt.join || ranks()->all == 1), v4 = true;

	for (size_t i = 0; i < count; i++) {
		local &= address_is_local(&seeds[i]);
		v4 &= address_is_v4(&seeds[i]);
	}
	if (local)
		return address_is_v4(seeds) ? "127.0.0.1" : "::1";
	return v4 ? "0.0.0.0" : "::";
}

static bool leads_out(const struct ifaddrs *link)
{
	const union socket_address *raw = (const void *)link->ifa_addr;

	if (!raw || !(link->ifa_flags & IFF_RUNNING) || (link->ifa_flags & IFF_LOOPBACK))
		return false;
	if (raw->any.sa_family == AF_INET6)
		return !address_is_v4(&door.setup.listen) &&
		       !IN6_IS_ADDR_LINKLOCAL(&raw->v6.sin6_addr);
	return raw->any.sa_family == AF_INET;
}

static void find_own_addresses(void)
{
	struct ifaddrs *links;

	if (!address_is_wildcard(&door.setup.listen) || getifaddrs(&links))
		return;
	for (struct ifaddrs *link = links; link && door.nr_own < OWN_MAX; link = link->ifa_next)
		if (leads_out(link))
			door.own[door.nr_own++] = address_from_socket(link->ifa_addr);
	freeifaddrs(links);
}

int door_open(const struct address *seeds, size_t count)
{
	const char *host = node.opt.listen ?: default_host(seeds, count), *why;
	struct address *found;
	int status;

	if (door.open)
		return 0;
	why = address_resolve(host, 0, &found, &count);
	if (why)
		return refuse(EX_USAGE, "--listen %s: %s", quoted(host), why);
	door.setup.listen = *found;
	free(found);
	if (!door.has_secret)
		arc4random_buf(door.setup.secret, sizeof(door.setup.secret));
	door.setup.terms = terms_own();
	door.setup.terms_size = sizeof(struct terms);
	door.setup.events.judge = terms_judge;
	status = abroad_open(&door.setup);
	door.open = !status;
	find_own_addresses();
	return status;
}

static struct address at_port(struct address address, uint16_t port)
{
	address.port = port;
	return address;
}

static bool is_own(const struct address *seed)
{
	const struct address *listen = &door.setup.listen;
	bool own = address_is_wildcard(listen) && address_is_local(seed);

	for (size_t i = 0; i < door.nr_own; i++)
		own |= !memcmp(door.own[i].ip, seed->ip, sizeof(seed->ip));
	return address_equal(seed, listen) || (own && seed->port == listen->port);
}

void door_skip_own(struct address *seeds, size_t *count)
{
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++)
		if (!is_own(&seeds[i]))
			seeds[kept++] = seeds[i];
	*count = kept;
}

static void add_seed(struct bulletin *bulletin, struct address address)
{
	if (bulletin->nr_seeds < BULLETIN_SEEDS_MAX)
		bulletin->seeds[bulletin->nr_seeds++] = address;
}

/* A member with a local address is on this machine. */
void door_add_seeds(struct bulletin *bulletin, const struct address *member)
{
	union socket_address loopback = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } } };
	bool wildcard = address_is_wildcard(member);

	for (size_t i = 0; address_is_local(member) && i < door.nr_own; i++)
		add_seed(bulletin, at_port(door.own[i], member->port));
	if (!wildcard)
		add_seed(bulletin, *member);
	else if (!door.nr_own)
		add_seed(bulletin, at_port(address_from_socket(&loopback.any), member->port));
}

void door_announce(void)
{
	struct bulletin own = { 0 };
	const char *folder = venue_folder();
	char *secret = node.opt.secret ? xformat("%s", node.opt.secret) :
					 xformat("%s/" JOB_SECRET, folder);
	char *shared = folder ? xformat("--join %s, or ", quoted(path_short(folder))) : NULL;

	door_add_seeds(&own, &door.setup.listen);
	say("listening on %s; add nodes with %s--join %s --secret %s",
	    address_text(&door.setup.listen), shared ?: "", address_text(own.seeds),
	    quoted(path_short(secret)));
	free(shared);
	free(secret);
}
