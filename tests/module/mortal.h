/* SPDX-License-Identifier: MIT */
/* progs/mortal marks "ran" for each try. While SLOW is up, its last waits for the flag "go". */
#ifndef TESTS_MODULE_MORTAL_H
#define TESTS_MODULE_MORTAL_H

#define MORTAL_ANSWER "7\n"

/* `mortal core` holds these bytes when it crashes, which it does once. */
#define BALLAST_SIZE (4 << 20)
#define BALLAST_BYTE 0xa5

/* `mortal churn` first makes so many runs, and a worker is killed in every other. */
#define CHURNS 40

#endif
