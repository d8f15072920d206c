// SPDX-License-Identifier: MIT
#include "rig.h"

TEST(addresses_are_read_and_shown)
{
	static const struct {
		const char *text, *shown;
		bool local;
	} cases[] = {
		{ "10.0.0.1", "10.0.0.1:9", false },
		{ "10.0.0.1:65535", "10.0.0.1:65535", false },
		{ "127.1.2.3:0", "127.1.2.3:0", true },
		{ "0.0.0.0", "0.0.0.0:9", true },
		{ "::", "[::]:9", true },
		{ "[::1]:7000", "[::1]:7000", true },
		{ "[fd00::2]", "[fd00::2]:9", false },
		{ "fd00::1:7000", "[fd00::1:7000]:9", false },
		{ "::ffff:10.0.0.1", "10.0.0.1:9", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct address *found, again = address_of(cases[i].shown);
		size_t count;

		CHECK(!address_resolve(cases[i].text, 9, &found, &count));
		CHECK_EQ(count, 1);
		CHECK_STR(address_text(found), cases[i].shown);
		CHECK_EQ(address_is_local(found), cases[i].local);
		CHECK(address_equal(found, &again));
		again.port++;
		CHECK(!address_equal(found, &again));
	}
}

TEST(a_useless_address_has_a_cause)
{
	static const char *const cases[][2] = {
		{ "", "host is missing" },   { ":7000", "host is missing" },
		{ "[]", "host is missing" }, { "10.0.0.1:", "port" },
		{ "10.0.0.1:-1", "port" },   { "10.0.0.1:65536", "port" },
		{ "10.0.0.1:7x", "port" },   { "[::1", "brackets" },
		{ "[::1]7000", "brackets" }, { "fe80::1%lo", "zone" },
	};
	struct address *found;
	size_t count;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_HAS(address_resolve(cases[i][0], 9, &found, &count), cases[i][1]);
	CHECK_HAS(address_resolve(xformat("%2000s", "a"), 9, &found, &count), "too long");
}

TEST(a_text_outlasts_four_more)
{
	struct address address = address_of("10.0.0.1:1");
	const char *first = address_text(&address);

	for (address.port = 2; address.port <= 5; address.port++)
		address_text(&address);
	CHECK_STR(first, "10.0.0.1:1");
}
