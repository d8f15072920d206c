// SPDX-License-Identifier: MIT
/* Two connections between the same nodes, with each order of arrival played by hand. */
#include "puppet.h"

#define LOWER 1
#define OWN 2
#define HIGHER 3

/* The test's node dials @node with "a" queued, and its hello is heard but not yet answered. */
static struct puppet *be_dialled(uint64_t node, struct greeting *hello)
{
	struct endpoint peer;
	int listener = listen_as(&peer, node);
	struct puppet *puppet;

	node_open(OWN);
	send_text(&peer, "a");
	puppet = puppet_on(take_call(listener), false);
	*hello = *(struct greeting *)puppet_expect(puppet, FRAME_HELLO);
	CHECK_EQ(hello->to, node);
	return puppet;
}

static void check_link(struct puppet *puppet, const char *story)
{
	unsigned int frames = me->frames;

	puppet_say(puppet, "b");
	SERVE_UNTIL(me->frames > frames);
	CHECK_STR(me->story, story);
}

TEST(the_higher_node_yields)
{
	struct greeting hello;
	struct puppet *called = be_dialled(LOWER, &hello);
	struct puppet *calling = puppet_dial((struct greeting){ .from = LOWER, .serial = 1 });

	puppet_expect(calling, FRAME_WELCOME);
	CHECK_STR(puppet_expect(calling, FRAME_DATA), "a");
	puppet_expect_end(called);
	check_link(calling, "b");
}

static void lower_prevails(bool welcome_first)
{
	const struct greeting welcome = { .from = HIGHER, .serial = 2 };
	struct greeting hello;
	struct puppet *called = be_dialled(HIGHER, &hello), *calling;

	if (welcome_first) {
		puppet_greet(called, FRAME_WELCOME, welcome);
		SERVE_UNTIL(!net_backlog(HIGHER));
	}
	calling = puppet_dial((struct greeting){ .from = HIGHER, .serial = 1 });
	SERVE_UNTIL(me->judged);
	if (!welcome_first)
		puppet_greet(called, FRAME_WELCOME, welcome);
	CHECK_STR(puppet_expect(called, FRAME_DATA), "a");
	puppet_expect_end(calling);
	check_link(called, "b");
}

TEST(the_lower_node_prevails)
{
	lower_prevails(false);
}

TEST(an_abandoned_hello_that_comes_late_breaks_nothing)
{
	lower_prevails(true);
}

TEST(the_lower_node_yields_if_its_dial_fails)
{
	struct greeting hello;
	struct puppet *called = be_dialled(HIGHER, &hello);
	struct puppet *calling = puppet_dial((struct greeting){ .from = HIGHER, .serial = 1 });

	SERVE_UNTIL(me->judged);
	close(called->fd);
	puppet_expect(calling, FRAME_WELCOME);
	CHECK_STR(puppet_expect(calling, FRAME_DATA), "a");
	check_link(calling, "b");
}

TEST_ENGINES(a_new_dial_breaks_the_old_link_first)
{
	struct puppet *old, *new;

	node_open(OWN);
	old = puppet_dial((struct greeting){ .from = HIGHER, .serial = 1 });
	puppet_expect(old, FRAME_WELCOME);
	new = puppet_on(connect_to(&me->self.address), true);
	puppet_greet(new, FRAME_HELLO, (struct greeting){ .from = HIGHER, .serial = 2 });
	puppet_say(old, "old");
	puppet_expect(new, FRAME_WELCOME);
	CHECK_EQ(me->how, LINK_SILENT);
	check_link(new, "old!b");
	puppet_expect_end(old);
}

TEST(a_link_that_was_lost_before_its_welcome_came_breaks_too)
{
	struct greeting hello;
	struct puppet *calling;

	be_dialled(LOWER, &hello);
	calling =
		puppet_dial((struct greeting){ .from = LOWER, .serial = 2, .lost = hello.serial });
	puppet_expect(calling, FRAME_WELCOME);
	check_link(calling, "!b");
}

TEST(a_greeting_names_the_link_that_was_given_up)
{
	const struct greeting *welcome;

	node_open(OWN);
	puppet_expect(puppet_dial((struct greeting){ .from = LOWER, .serial = 41 }), FRAME_WELCOME);
	net_drop(LOWER);
	welcome = puppet_expect(puppet_dial((struct greeting){ .from = LOWER, .serial = 42 }),
				FRAME_WELCOME);
	CHECK_EQ(welcome->lost, 41);
	CHECK_EQ(me->breaks, 0);
}

/* The same between real nodes, in whatever order it comes. */

#define CROWD 4
#define ROUNDS 40
#define FRAMES_EACH 6

static _Atomic unsigned int *arrivals;
static unsigned int expected[CROWD + 1];

static void check_order(const struct endpoint *from, const void *frame, size_t size)
{
	CHECK_EQ(size, 4 * sizeof(int));
	CHECK_EQ(*(const unsigned int *)frame, expected[from->node % 16]++);
}

static void meet(void)
{
	unsigned int all = ++me->stage * CROWD;

	for (++*arrivals; *arrivals < all;)
		test_pause();
}

static void dial_everyone(void)
{
	const uint64_t own = me->self.node;

	on_frame = check_order;
	for (unsigned int round = 0; round < ROUNDS; round++) {
		meet();
		net_rename(16 * round + own);
		net_flush();
		meet();
		for (unsigned int i = 0; i < FRAMES_EACH * CROWD; i++) {
			unsigned int frame[4] = { round * FRAMES_EACH + i / CROWD };
			uint64_t other = 1 + i % CROWD;
			struct endpoint to = { (round + own) % 3 ? 16 * round + other : 0,
					       nodes[other].self.address };

			if (other != own)
				net_send(&to, frame, sizeof(frame), NULL, 0);
			if (random_u64() % 4 == 0)
				turn_within(0);
		}
		for (int n = 1; n <= CROWD; n++)
			SERVE_UNTIL(nodes[n].frames == (round + 1) * FRAMES_EACH * (CROWD - 1));
	}
}

TEST_ENGINES(nodes_that_dial_each_other_lose_nothing)
{
	arrivals = shared(sizeof(*arrivals));
	for (int n = 2; n <= CROWD; n++)
		node_start(n, dial_everyone);
	node_open(1);
	dial_everyone();
	for (int n = 1; n <= CROWD; n++)
		CHECK_EQ(nodes[n].breaks, 0);
}
