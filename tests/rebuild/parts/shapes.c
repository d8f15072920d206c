// SPDX-License-Identifier: MIT
/* Types that a test changes with -D. The results stay the same, and so do the later runs' ids. */
#include <filch.h>

#include "harness/marks.h"

#ifndef INNER
#define INNER int a, b
#endif
#ifndef FIRST
#define FIRST x
#define SECOND y
#endif

typedef struct {
	INNER;
} inner;

struct outer {
	inner rows[2];
};

static struct outer zero;

FILCH_TASK(int, takes, (struct outer, value))
{
	(void)value;
	mark("takes");
	return 0;
}

FILCH_TASK(inner, gives)
{
	return zero.rows[0];
}

FILCH_TASK(void, uses)
{
	mark("uses");
	filch_call(gives);
}

FILCH_TASK(int, plain, (int, FIRST), (int, SECOND))
{
	mark("plain");
	return x * y;
}

FILCH_TASK(int, blob, (filch_blob, data))
{
	mark("blob");
	return (int)filch_blob_size(data);
}

int main(void)
{
	filch_run(takes, zero);
	filch_run(uses);
	filch_run(plain, 2, 3);
	filch_run(blob, filch_blob_from("data", 4));
	return 0;
}
