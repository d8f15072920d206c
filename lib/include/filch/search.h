/* SPDX-License-Identifier: MIT */
/* For searches: a best value that all tasks share, and an early end. Include <filch.h>. */
#ifndef FILCH_SEARCH_H
#define FILCH_SEARCH_H

#include <filch/task.h>

#ifdef __cplusplus
extern "C" {
#endif

struct filch__best {
	const double *value; /* in shared memory */
	const char *name, *type;
	uint32_t size;
	int sign; /* 1 if lower is better, else -1 */
};

FILCH__API void filch__register_best(struct filch__best *best);
FILCH__API int filch__offer(struct filch__best *best, double value, const void *solution);
FILCH__API int filch__solution(struct filch__best *best, void *solution);
FILCH__API void filch__forget(struct filch__best *best);
FILCH__API void filch__finish(struct filch__task *root, const void *result)
	__attribute__((noreturn));

FILCH__INLINE double filch__bound(const struct filch__best *best)
{
	double value;

	__atomic_load(best->value, &value, __ATOMIC_ACQUIRE);
	return value;
}

#ifdef __cplusplus
}
#endif

/* clang-format off */
#define FILCH__BEST(name, type, sign)								\
	static struct filch__best filch__best_##name = { 0, #name, #type, sizeof(type), sign };	\
	static __attribute__((constructor)) void filch__register_best_##name(void)		\
	{											\
		filch__register_best(&filch__best_##name);					\
	}											\
	FILCH__INLINE int filch__offer_##name(double filch__v, const type *filch__p)		\
	{											\
		return (sign) * filch__v < (sign) * filch__bound(&filch__best_##name) &&	\
		       filch__offer(&filch__best_##name, filch__v, filch__p);			\
	}											\
	FILCH__INLINE int filch__solution_##name(type *filch__p)				\
	{											\
		return filch__solution(&filch__best_##name, filch__p);				\
	}											\
	FILCH__ASSERT(FILCH__IS_VALUE(type) && sizeof(type) <= FILCH__VALUE_MAX,		\
		      #name ": a solution is a plain value of at most 64 KiB")
/* clang-format on */

/* The least, or greatest, value offered so far, with the solution that has it. For one file. */
#define FILCH_MINIMUM(name, solution_type) FILCH__BEST(name, solution_type, 1)
#define FILCH_MAXIMUM(name, solution_type) FILCH__BEST(name, solution_type, -1)

/* A double: infinity, or minus infinity, before the first offer. It costs two loads. */
#define filch_best(name) filch__bound(&filch__best_##name)

/* Keep *@solution if @value is better than all before. Returns whether it was. */
#define filch_offer(name, value, solution) filch__offer_##name(value, solution)

/* In main: copy the best solution to *@solution. Returns 0 if there is none. */
#define filch_solution(name, solution) filch__solution_##name(solution)

/* In main: forget the best, for another search. */
#define filch_forget(name) filch__forget(&filch__best_##name)

/* From any task: end the filch_run() of the task @root now, with this result. */
#define filch_finish(root, ...)                                    \
	do {                                                       \
		FILCH__RESULT(root) filch__found = __VA_ARGS__;    \
		filch__finish(&filch__task_##root, &filch__found); \
	} while (0)

#endif
