// SPDX-License-Identifier: MIT
#include "store/label.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

#include "base/id.h"

/* Every version keeps the magic, the version and the sum in their places. */
#define SUM_AT (LABEL_SIZE - sizeof(uint64_t))

static const char magic[8] = "filchsto";

void swap_words(void *words, size_t size)
{
	for (uint64_t *word = words; size; size -= sizeof(*word), word++)
		*word = htole64(*word);
}

/* Of the whole sector, so that a partition table written into it is noticed. */
static uint64_t label_sum(const char *bytes)
{
	return htole64(checksum(bytes, SUM_AT, 0));
}

void label_encode(char bytes[LABEL_SIZE], const struct label *label)
{
	struct label little = *label;
	uint64_t sum;

	swap_words(&little, sizeof(little));
	memset(bytes, 0, LABEL_SIZE);
	memcpy(bytes, magic, sizeof(magic));
	memcpy(bytes + sizeof(magic), &little, sizeof(little));
	sum = label_sum(bytes);
	memcpy(bytes + SUM_AT, &sum, sizeof(sum));
}

int label_decode(const char bytes[LABEL_SIZE], struct label *label)
{
	uint64_t sum = label_sum(bytes);

	if (memcmp(bytes, magic, sizeof(magic)) != 0 ||
	    memcmp(bytes + SUM_AT, &sum, sizeof(sum)) != 0)
		return -EMEDIUMTYPE;
	memcpy(label, bytes + sizeof(magic), sizeof(*label));
	swap_words(label, sizeof(*label));
	return label->version > LABEL_VERSION ? -EPROTONOSUPPORT : 0;
}
