// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/param.h>

#include "cluster/members.h"
#include "cluster/parcel.h"

struct kept {
	struct id id;
	uint64_t until;
};

static NODE_STATE struct {
	struct kept *trees;
	size_t count, room;
	uint32_t period;
} keep = { .period = 2 };

uint32_t keep_period(void)
{
	return keep.period;
}

void keep_tree(struct id id, uint64_t ns)
{
	keep.trees = xgrow(keep.trees, keep.count, &keep.room, sizeof(*keep.trees));
	keep.trees[keep.count++] = (struct kept){ id, cluster.now + ns };
}

static void mark_kept(void)
{
	size_t count = 0;

	for (size_t i = 0; i < keep.count; i++) {
		struct row *row = table_find(keep.trees[i].id);

		if (!row)
			continue;
		row->kept_in = keep.period;
		for (; row && row->needed_in != keep.period; row = row->parent)
			row->needed_in = keep.period;
		if (keep.trees[i].until > cluster.now)
			keep.trees[count++] = keep.trees[i];
	}
	keep.count = count;
}

void keep_prune(void)
{
	const struct row *top = cluster.root ? table_find(cluster.root->parent) : NULL;
	struct row *row = top && roll.rank ? table_next_below(top, top) : NULL;

	mark_kept();
	while (row) {
		struct row *next = table_next_beside(top, row);

		if (row->kept_in == keep.period || (row->parent == top && row_value(row)))
			;
		else if (row->needed_in == keep.period || row->told_in + 1 >= keep.period)
			next = table_next_below(top, row);
		else
			table_drop(row);
		row = next;
	}
	keep.period++;
}
