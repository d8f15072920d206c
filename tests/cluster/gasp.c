// SPDX-License-Identifier: MIT
/* What a member makes of a last gasp, on a host that only counts. */
#include "cluster/wire.h"
#include "harness.h"

enum {
	BROKER = 1,
	SELF,
	YOUNGER,
	REBORN
};

static unsigned int losses;

static void send_nowhere(const struct endpoint *to, const void *head, size_t head_size,
			 const void *body, size_t body_size)
{
	(void)to, (void)head, (void)head_size, (void)body, (void)body_size;
}

static void drop(uint64_t node)
{
	(void)node;
}

static uint64_t fence(void)
{
	return REBORN;
}

static void lost(const struct endpoint *member, size_t left)
{
	CHECK_EQ(member->node, BROKER);
	CHECK_EQ(left, 2);
	losses++;
}

static void be_admitted(void)
{
	static const struct cluster_host host = {
		.send = send_nowhere, .drop = drop, .fence = fence, .lost = lost
	};
	size_t size = sizeof(struct wire_view) + YOUNGER * sizeof(struct endpoint);
	struct wire_view *view = xalloc(size);

	*view = (struct wire_view){ { WIRE_VIEW, size }, { .lease_ns = SEC }, { 1, BROKER } };
	for (int i = 0; i < YOUNGER; i++)
		view->members[i] = (struct endpoint){ BROKER + i, { .port = 7000 + i } };
	cluster_start(&host, &view->members[1]);
	cluster_receive(&view->members[0], view, size);
	CHECK_EQ(cluster.standing, MEMBER);
}

TEST(the_brokers_gasp_makes_the_next_member_take_over)
{
	be_admitted();
	cluster_gasp(YOUNGER);
	CHECK_EQ(cluster.counts.deaths, 0);
	cluster_gasp(BROKER);
	cluster_gasp(BROKER);
	CHECK_EQ(losses, 1);
	CHECK_EQ(cluster_epoch().broker, SELF);
}

TEST(a_fenced_node_ignores_the_gasp_of_its_old_broker)
{
	be_admitted();
	cluster_expire();
	cluster_gasp(BROKER);
	CHECK_EQ(losses, 0);
	CHECK_EQ(cluster.standing, FENCED);
}
