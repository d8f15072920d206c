// SPDX-License-Identifier: MIT
/*
 * Tasks of every shape, each as a root, called, stolen and quick. It prints "ok".
 * This file is also C++.
 */
#include <filch.h>

#include "harness/marks.h"

#define WARM_UP 20000

struct pair {
	char letter;
	double real;
};

struct big {
	unsigned char bytes[FILCH_VALUE_MAX];
};

/* gcc 12 can take bytes of the array for the padding at the end. */
struct rows {
	struct {
		long x, y;
	} row[5];
	int last;
};

struct aligned {
	int value;
} __attribute__((aligned(64)));

enum colour {
	RED,
	GREEN
};

static bool announcing;

static void announce(void)
{
	if (announcing)
		flag_raise("started");
}

FILCH_TASK(int, none)
{
	announce();
	return 7;
}

FILCH_TASK(void, nothing)
{
	announce();
}

FILCH_TASK(void, sink, (int, a))
{
	announce();
	expect(a == 3);
	if (a)
		return;
	abort();
}

FILCH_TASK(char, one, (char, a))
{
	announce();
	return (char)(a + 1);
}

FILCH_TASK(double, two, (float, a), (double, b))
{
	announce();
	return a - b;
}

FILCH_TASK(long, three, (const int, a), (const short, b), (const long, c))
{
	announce();
	return a * 100 + b * 10 + c;
}

FILCH_TASK(bool, four, (bool, a), (enum colour, b), (unsigned char, c), (long double, d))
{
	announce();
	return a && b == GREEN && c == 255 && d == 0.25L;
}

FILCH_TASK(int, five, (int, a), (int, b), (int, c), (int, d), (int, e))
{
	announce();
	return (((a * 10 + b) * 10 + c) * 10 + d) * 10 + e;
}

FILCH_TASK(long, six, (char, a), (long, b), (char, c), (long, d), (char, e), (long, f))
{
	announce();
	return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
}

FILCH_TASK(double, seven, (int, a), (double, b), (int, c), (float, d), (int, e), (double, f),
	   (int, g))
{
	announce();
	return (((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g;
}

FILCH_TASK(unsigned long long, eight, (long, a), (long, b), (long, c), (long, d), (long, e),
	   (long, f), (long, g), (long, h))
{
	announce();
	return ((((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g) * 10 + h;
}

FILCH_TASK(struct pair, swap, (const struct pair, pair))
{
	struct pair swapped = { (char)pair.real, (double)pair.letter };

	announce();
	return swapped;
}

FILCH_TASK(struct aligned, next, (char, step), (struct aligned, from))
{
	announce();
	from.value += step;
	return from;
}

FILCH_TASK(struct big, invert, (struct big, big))
{
	announce();
	for (size_t i = 0; i < sizeof(big.bytes); i++)
		big.bytes[i] = ~big.bytes[i];
	return big;
}

FILCH_TASK(struct rows, echo, (struct rows, rows), (char, unused))
{
	announce();
	(void)unused;
	return rows;
}

#ifdef __cplusplus
typedef std::pair<char, long> couple;

FILCH_TASK(couple, flip, (couple, given))
{
	return couple((char)given.second, given.first);
}
#endif

static struct rows ones;
static struct pair pair = { 4, 9 };
static struct aligned forty = { 40 };
static struct big plain, inverted;

static bool is_swapped(struct pair result)
{
	return result.letter == 9 && result.real == 4;
}

static bool is_ones(struct rows result)
{
	return !memcmp(result.row, ones.row, sizeof(ones.row)) && result.last == -1;
}

static bool is_inverted(struct big result)
{
	return !memcmp(&result, &inverted, sizeof(result));
}

#define CHECK_SMALL(get)                                                \
	do {                                                            \
		get(nothing);                                           \
		get(sink, 3);                                           \
		expect(get(none) == 7);                                 \
		expect(get(one, 'a') == 'b');                           \
		expect(get(two, 1.5F, 0.25) == 1.25);                   \
		expect(get(three, 1, 2, 3) == 123);                     \
		expect(get(four, true, GREEN, 255, 0.25L));             \
		expect(get(five, 1, 2, 3, 4, 5) == 12345);              \
		expect(get(six, 1, 2, 3, 4, 5, 6) == 123456);           \
		expect(get(seven, 1, 2, 3, 4, 5, 6, 7) == 1234567);     \
		expect(get(eight, 1, 2, 3, 4, 5, 6, 7, 8) == 12345678); \
		expect(is_swapped(get(swap, pair)));                    \
		expect(is_ones(get(echo, ones, 0)));                    \
		expect(get(next, 2, forty).value == 42);                \
	} while (0)

#define CHECK_BIG(get) expect(is_inverted(get(invert, plain)))

#define joined(name, ...) filch_join(name, filch_spawn(name, ##__VA_ARGS__))

/* The child starts before the join, so another worker has it. */
#define stolen(name, ...)                                                     \
	({                                                                    \
		flag_lower("started");                                        \
		FILCH_FUTURE(name) future = filch_spawn(name, ##__VA_ARGS__); \
		flag_await("started");                                        \
		filch_join(name, future);                                     \
	})

FILCH_TASK(void, tiny)
{
	CHECK_SMALL(filch_call);
	CHECK_SMALL(joined);
	expect(filch_call(one, filch_call(one, 'a')) == 'c');
}

FILCH_TASK(void, at_home)
{
	for (int i = 0; i < WARM_UP; i++)
		filch_call(tiny);
	CHECK_BIG(filch_call);
	CHECK_BIG(joined);
}

FILCH_TASK(void, abroad)
{
	CHECK_SMALL(stolen);
	CHECK_BIG(stolen);
}

int main(void)
{
	long result = 0;

	for (size_t i = 0; i < sizeof(plain.bytes); i++) {
		plain.bytes[i] = i % 251;
		inverted.bytes[i] = ~plain.bytes[i];
	}
	memset(&ones, -1, sizeof(ones));
#ifdef __cplusplus
	expect(filch_run(flip, couple(1, 2)) == couple(2, 1));
#endif
	CHECK_SMALL(filch_run);
	CHECK_BIG(filch_run);
	expect(!filch_try_run(three, &result, 3, 2, 1) && result == 321);
	expect(!filch_try_run(three, NULL, 3, 2, 1));
	expect(!filch_try_run(nothing, NULL));
	filch_run(at_home);
	announcing = true;
	filch_run(abroad);
	puts("ok");
}
