/* SPDX-License-Identifier: MIT */
/* What a site starts with. */
#ifndef STORE_LABEL_H
#define STORE_LABEL_H

#include "base/base.h"

#define LABEL_VERSION 1
#define LABEL_SIZE (4 * KIB)

/* In the host's byte order. All but the first two are 0 in a folder. */
struct label {
	uint64_t version;
	uint64_t key; /* a folder's job; on a volume, a random number for each formatting */
	uint64_t grain, chunk_size, nr_chunks, nr_seats;
};

void label_encode(char bytes[LABEL_SIZE], const struct label *label);

/* Returns 0; -EPROTONOSUPPORT, with the version set; or -EMEDIUMTYPE if this is no label. */
int label_decode(const char bytes[LABEL_SIZE], struct label *label);

/* Turn the 8-byte words in these bytes to little-endian, or back. */
void swap_words(void *words, size_t size);

#endif
