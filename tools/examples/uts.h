/* SPDX-License-Identifier: MIT */
/*
 * The trees of the Unbalanced Tree Search benchmark. A node is a SHA-1 digest, which decides
 * how many children it has, so nothing tells a subtree's size before it is searched.
 */
#ifndef EXAMPLES_UTS_H
#define EXAMPLES_UTS_H

#include <endian.h>
#include <math.h>
#include <nettle/sha1.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#define DIGEST_WORDS 5
#define GEOMETRIC_CHILDREN_MAX 100

struct tree {
	const char *name;
	enum {
		GEOMETRIC,
		BINOMIAL
	} kind;
	uint32_t seed;
	int branching;	  /* geometric: the mean number of children; binomial: the root's */
	int depth;	  /* geometric: nodes this deep have no children */
	int litter;	  /* binomial: a node has this many children, or none */
	double fertility; /* binomial: the chance that it has them */
};

struct node {
	uint32_t digest[DIGEST_WORDS];
	int depth;
};

struct census {
	long nodes, leaves, depth;
};

/* The tree that the program's one argument names. Anything else ends the program. */
static inline const struct tree *tree_argument(int argc, char **argv)
{
	static const struct tree trees[] = {
		{ "T1", GEOMETRIC, .seed = 19, .branching = 4, .depth = 10 },
		{ "T1L", GEOMETRIC, .seed = 29, .branching = 4, .depth = 13 },
		{ "T3", BINOMIAL, .seed = 42, .branching = 2000, .litter = 8,
		  .fertility = 0.124875 },
		{ "T3L", BINOMIAL, .seed = 7, .branching = 2000, .litter = 5,
		  .fertility = 0.200014 },
	};

	if (argc != 2) {
		fprintf(stderr, "usage: %s T1|T1L|T3|T3L\n", argv[0]);
		exit(EX_USAGE);
	}
	for (size_t i = 0; i < sizeof(trees) / sizeof(trees[0]); i++)
		if (!strcmp(argv[1], trees[i].name))
			return &trees[i];
	fprintf(stderr, "%s: '%s' is not one of the trees T1, T1L, T3 and T3L\n", argv[0], argv[1]);
	exit(EX_USAGE);
}

/* The node named by @count words and then @last. They fit one block, which is padded here. */
static inline struct node node_hash(const uint32_t *words, int count, uint32_t last, int depth)
{
	struct node node = { { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 },
			     depth };
	uint32_t block[SHA1_BLOCK_SIZE / 4] = { 0 };

	for (int i = 0; i < count; i++)
		block[i] = htobe32(words[i]);
	block[count] = htobe32(last);
	block[count + 1] = htobe32(0x80000000);
	block[15] = htobe32(32 * (count + 1));
	nettle_sha1_compress(node.digest, (const uint8_t *)block);
	return node;
}

static inline struct node node_root(const struct tree *tree)
{
	static const uint32_t zeros[4];

	return node_hash(zeros, 4, tree->seed, 0);
}

static inline struct node node_child(const struct node *parent, int i)
{
	return node_hash(parent->digest, DIGEST_WORDS, i, parent->depth + 1);
}

static inline int node_children(const struct tree *tree, const struct node *node)
{
	double draw = (node->digest[DIGEST_WORDS - 1] & 0x7fffffff) / 0x1p31;
	int children;

	if (tree->kind == BINOMIAL) {
		if (!node->depth)
			return tree->branching;
		return draw < tree->fertility ? tree->litter : 0;
	}
	if (node->depth >= tree->depth)
		return 0;
	children = (int)(log(1 - draw) / log(1 - 1.0 / (1 + tree->branching)));
	return children < GEOMETRIC_CHILDREN_MAX ? children : GEOMETRIC_CHILDREN_MAX;
}

/* The census of @node without its @children. */
static inline struct census census_of(const struct node *node, int children)
{
	return (struct census){ .nodes = 1, .leaves = !children, .depth = node->depth };
}

static inline void census_add(struct census *sum, struct census part)
{
	sum->nodes += part.nodes;
	sum->leaves += part.leaves;
	if (part.depth > sum->depth)
		sum->depth = part.depth;
}

static inline void census_print(struct census census)
{
	printf("nodes %ld, leaves %ld, depth %ld\n", census.nodes, census.leaves, census.depth);
}

#endif
