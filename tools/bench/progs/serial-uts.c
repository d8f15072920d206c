// SPDX-License-Identifier: MIT
#include "examples/uts.h"

static const struct tree *tree;

static inline struct census search(struct node node)
{
	int n = node_children(tree, &node);
	struct census census = census_of(&node, n);

	for (int i = 0; i < n; i++)
		census_add(&census, search(node_child(&node, i)));
	return census;
}

int main(int argc, char **argv)
{
	tree = tree_argument(argc, argv);
	census_print(search(node_root(tree)));
}
