/* SPDX-License-Identifier: MIT */
/* For the functions that stand in for the C library's. */
#ifndef BASE_NEXT_H
#define BASE_NEXT_H

void *find_next(void *_Atomic *cache, const char *name);

/* The function that the caller would have reached without us. */
#define NEXT(function)                                                 \
	({                                                             \
		static void *_Atomic next_;                            \
		(__typeof__(&(function)))find_next(&next_, #function); \
	})

#endif
