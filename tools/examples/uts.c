// SPDX-License-Identifier: MIT
/* Unbalanced Tree Search: count the nodes of a tree whose shape defies prediction. */
#include <filch.h>

#include "uts.h"

/* What main sets up before filch_run() is there in every task. */
static const struct tree *tree;

FILCH_TASK(struct census, search, (struct node, node))
{
	int n = node_children(tree, &node);
	struct census census = census_of(&node, n);

	if (!n)
		return census;

	FILCH_FUTURE(search) children[n];

	for (int i = 0; i < n; i++)
		children[i] = filch_spawn(search, node_child(&node, i));
	while (n--)
		census_add(&census, filch_join(search, children[n]));
	return census;
}

int main(int argc, char **argv)
{
	tree = tree_argument(argc, argv);
	census_print(filch_run(search, node_root(tree)));
}
