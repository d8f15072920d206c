// SPDX-License-Identifier: MIT
#include "node/calls.h"

#include <filch/calls.h>
#include <stdlib.h>
#include <string.h>

struct span {
	const struct filch__edge *first, *end;
	struct span *next;
};

static struct span *spans;

/* Each C file of an executable or shared object brings the same array. */
EXPORT void filch__register_edges(const struct filch__edge *first, const struct filch__edge *end)
{
	if (!spans || spans->first != first)
		spans = xmemdup(&(struct span){ first, end, spans }, sizeof(*spans));
}

/* To be freed. In C++ @function has a scope, parameters and perhaps a lambda around the name. */
static char *task_of(const char *function)
{
	static const char *const bodies[] = { "filch__body_", "filch__iteration_" };

	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++) {
		const char *name = strstr(function, bodies[i]);

		if (name) {
			name += strlen(bodies[i]);
			return xformat("%.*s", (int)strcspn(name, "(["), name);
		}
	}
	return NULL;
}

void calls_for_each(void (*visit)(const char *caller, const char *callee))
{
	for (const struct span *span = spans; span; span = span->next) {
		for (const struct filch__edge *edge = span->first; edge < span->end; edge++) {
			char *caller = edge->caller ? task_of(edge->caller) : NULL;

			if (edge->callee)
				visit(caller, edge->callee);
			free(caller);
		}
	}
}
