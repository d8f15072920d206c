/* SPDX-License-Identifier: MIT */
/* How good each candidate is, beside the others. */
#ifndef STORE_QUALITY_H
#define STORE_QUALITY_H

#include "store/placement.h"

/* Set quality and closeness, on scales drawn between the stores that are up. */
void quality_rate(struct candidate *stores, size_t count);

/* What a shadow is chosen by. */
double quality_as_shadow(const struct candidate *store);

/* Whether @better measures so much better than @worse that it is worth moving a replica. */
bool quality_outclasses(const struct candidate *better, const struct candidate *worse);

#endif
