/* SPDX-License-Identifier: MIT */
#ifndef BENCH_PANIC_H
#define BENCH_PANIC_H

/* Round N gives two lines: "gasp-N" and "lease-N", each with nanoseconds. */
#define PANIC_ROUNDS 3

#endif
