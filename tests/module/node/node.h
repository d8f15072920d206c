/* SPDX-License-Identifier: MIT */
/* The runtime with the module, in one guest. */
#ifndef TESTS_MODULE_NODE_H
#define TESTS_MODULE_NODE_H

#include "module/mortal.h"
#include "module/parts/search.h"

#define GUEST_TEST(name) TEST_LIMIT(name, 240)
#define USER 1001

static inline void become_user(void)
{
	CHECK(chown(".", USER, USER) == 0 && chown("..", USER, USER) == 0);
	become(USER);
}

/* Run @body in a child, under a lower limit. The old one is back even if a check fails. */
static inline void with_limit(const char *name, int limit, void (*body)(void))
{
	char *old = test_read(xformat("/sys/module/filch/parameters/%s", name), NULL);
	struct child child = child_start(NULL, body);
	int status;

	set_parameter(name, xformat("%d", limit));
	child_go(child);
	status = reap(child.pid);
	set_parameter(name, old);
	CHECK_EQ(status, 0);
}

#endif
