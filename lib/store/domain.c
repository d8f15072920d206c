// SPDX-License-Identifier: MIT
/* From what the user said and what the devices are, to what placement needs. */
#include <string.h>

#include "base/id.h"
#include "store/device.h"

/* Seeds that keep a domain's name from meeting a device's. */
enum {
	NAMED = 1,
	UNKNOWN
};

static uint64_t own_domain(const struct store_spec *spec, const struct device *device)
{
	uint64_t least = UINT64_MAX;

	if (spec->domain)
		return checksum(spec->domain, strlen(spec->domain), NAMED);
	if (!device->count)
		return checksum(spec->path, strlen(spec->path), UNKNOWN);
	for (unsigned int i = 0; i < device->count; i++)
		if (device->parts[i].id < least)
			least = device->parts[i].id;
	return least;
}

static bool overlap(const struct device *a, const struct device *b)
{
	for (unsigned int i = 0; i < a->count; i++)
		for (unsigned int j = 0; j < b->count; j++)
			if (a->parts[i].id == b->parts[j].id)
				return true;
	return false;
}

/* The lower number stays, so that the order of the stores does not matter. */
static void merge(struct candidate *stores, size_t count, uint64_t a, uint64_t b)
{
	for (size_t i = 0; i < count; i++)
		if (stores[i].domain == a || stores[i].domain == b)
			stores[i].domain = a < b ? a : b;
}

void device_candidates(const struct store_spec *specs, const struct device *devices, size_t count,
		       uint64_t node, struct candidate *stores)
{
	for (size_t i = 0; i < count; i++) {
		stores[i].p = specs[i].p;
		stores[i].cost = specs[i].cost;
		stores[i].domain = own_domain(&specs[i], &devices[i]);
		stores[i].node = devices[i].shared ? 0 : node;
	}
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (!specs[i].domain && !specs[j].domain &&
			    overlap(&devices[i], &devices[j]))
				merge(stores, count, stores[i].domain, stores[j].domain);
}
