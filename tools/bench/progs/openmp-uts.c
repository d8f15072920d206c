// SPDX-License-Identifier: MIT
#include "examples/uts.h"

static const struct tree *tree;

static struct census search(struct node node)
{
	int n = node_children(tree, &node);
	struct census census = census_of(&node, n);

	if (!n)
		return census;

	struct census children[n];

	for (int i = 0; i < n; i++) {
#pragma omp task shared(children)
		children[i] = search(node_child(&node, i));
	}
#pragma omp taskwait
	while (n--)
		census_add(&census, children[n]);
	return census;
}

int main(int argc, char **argv)
{
	tree = tree_argument(argc, argv);
#pragma omp parallel
#pragma omp single
	census_print(search(node_root(tree)));
}
