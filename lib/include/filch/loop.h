/* SPDX-License-Identifier: MIT */
/*
 * Parallel loops. Include <filch.h>.
 *
 * A loop is three tasks: NAME__range halves a range down to a NAME__block, and NAME is one
 * iteration. A block's careful copy spawns each iteration, and its quick copy is a plain loop. Both
 * combine each group from the left, then the groups from the left. So the order hangs on the range
 * alone, and the grain is the scheduler's choice between the copies.
 */
#ifndef FILCH_LOOP_H
#define FILCH_LOOP_H

#include <filch/task.h>

/* A loop for this file: its name, its int64_t index, then up to 6 of (type, name). */
#define FILCH_FOR(name, index, ...) FILCH__LOOP(void, name, FILCH__LEFT, index, ##__VA_ARGS__)

/* The same for a body that returns a value. @combine is an associative function or macro. */
#define FILCH_REDUCE(type, name, combine, index, ...) \
	FILCH__LOOP(type, name, combine, index, ##__VA_ARGS__)

#define FILCH_SUM(a, b) ((a) + (b))
#define FILCH_MIN(a, b) ((b) < (a) ? (b) : (a))
#define FILCH_MAX(a, b) ((a) < (b) ? (b) : (a))

/* Run the body for @from up to, but without, @to. From main, a task or another loop's body. */
#define filch_for(name, from, to, ...) ((void)filch__loop_##name(from, to, 0, ##__VA_ARGS__))

/* Gives @identity combined with the values of the body, in the order of their indices. */
#define filch_reduce(name, from, to, ...) filch__loop_##name(from, to, __VA_ARGS__)

/* Other sizes give other floating-point sums. The processor overlaps the groups. */
#define FILCH__GROUP 8
#define FILCH__BLOCK 256

#define FILCH__LEFT(a, b) ((void)(b), (a))

/*
 * Where it can, gcc fuses a multiplication with an addition wherever inlining and hoisting let
 * them meet, which differs between the copies. So it may not in a loop's functions. A helper that
 * is not inlined keeps its fusing: hence the body is compiled once, and a combine is inlined whole.
 * clang fuses only within an expression, the same in every copy.
 */
#if (defined(__FP_FAST_FMA) || defined(__FP_FAST_FMAF)) && !defined(__clang__)
#define FILCH__FOLDER static __attribute__((noipa, optimize("fp-contract=off")))
#define FILCH__COMBINER static inline __attribute__((flatten, optimize("fp-contract=off")))
#define FILCH__COPYABLE 0
#define FILCH__ALONE(name) filch__fold_##name
#else
#define FILCH__FOLDER static __attribute__((noinline))
#define FILCH__COMBINER FILCH__INLINE
#define FILCH__COPYABLE 1
#define FILCH__ALONE(name) filch__group_##name
#endif

/* clang needs no telling, and would warn of each loop that it cannot unroll. */
#ifdef __clang__
#define FILCH__UNROLL
#else
#define FILCH__UNROLL _Pragma("GCC unroll 8")
#endif

FILCH__INLINE uint64_t filch__length(int64_t from, int64_t to)
{
	return (uint64_t)to - (uint64_t)from;
}

/* The left half is whole blocks, and never the shorter: its time predicts the right's. */
FILCH__INLINE int64_t filch__middle(int64_t from, int64_t to)
{
	uint64_t blocks = (filch__length(from, to) - 1) / FILCH__BLOCK + 1;

	return (int64_t)((uint64_t)from + (blocks + 1) / 2 * FILCH__BLOCK);
}

FILCH__INLINE int filch__group_size(int64_t left)
{
	return left < FILCH__GROUP ? (int)left : FILCH__GROUP;
}

/*
 * Any iteration may be the long one, so each but the first looks at the flag. The load is plain,
 * so that a body which calls nothing pays for it only once a group.
 */
FILCH__INLINE void filch__next_iteration(int64_t done)
{
	if (filch__rarely(filch__overdue) && done)
		filch__give_up();
}

FILCH__INLINE void filch__next_group(int64_t done)
{
	__asm__ volatile("" : "+m"(filch__overdue));
	filch__next_iteration(done);
}

/* clang-format off */
#define FILCH__PASSED(name, ...) FILCH__EACH(FILCH__PASS, name, ##__VA_ARGS__)
#define FILCH__EXPANDED(macro, ...) macro(__VA_ARGS__)

#define FILCH__ITERATION(ret, name, index, ...)							\
	FILCH__INLINE FILCH__RET(ret, name) filch__iteration_##name(				\
		struct filch__self *filch_only_in_a_task __attribute__((unused)),		\
		int64_t index __attribute__((unused)) FILCH__PARAMS(name, ##__VA_ARGS__))

/* Combine into @all, which the @first value replaces. */
#define FILCH__GATHER(name, all, first, value)							\
	all = (first) ? value : filch__combine_##name(all, value)

#define FILCH__BLANK(name, variable)								\
	FILCH__RESULT(name) variable;								\
	__builtin_memset((void *)&variable, 0, sizeof(variable))

#define FILCH__ADD_GROUP(name, size, ...)							\
	do {											\
		filch__next_group(filch__i);							\
		filch__r = filch__group_##name(filch__f, filch__from + filch__i,		\
					       size FILCH__PASSED(name, ##__VA_ARGS__));	\
		FILCH__GATHER(name, filch__all, filch__rarely(!filch__i), filch__r);		\
		filch__i += FILCH__GROUP;							\
	} while (0)

/* Serial code for up to a block. Only the quick copy asks for more than one iteration. */
#define FILCH__FOLD(ret, name, ...)								\
	FILCH__INLINE FILCH__RESULT(name) filch__group_##name(struct filch__self *filch__f,	\
		int64_t filch__from, int filch__n FILCH__PARAMS(name, ##__VA_ARGS__))		\
	{											\
		FILCH__RESULT(name) filch__r;							\
		FILCH__BLANK(name, filch__group);						\
		FILCH__UNROLL									\
		for (int filch__i = 0; filch__i < filch__n; filch__i++) {			\
			filch__next_iteration(filch__i);					\
			FILCH__KEEP(ret) filch__iteration_##name(filch__f,			\
				filch__from + filch__i FILCH__PASSED(name, ##__VA_ARGS__));	\
			FILCH__GATHER(name, filch__group, !filch__i, filch__r);			\
		}										\
		return filch__group;								\
	}											\
	FILCH__FOLDER FILCH__RESULT(name) filch__fold_##name(struct filch__self *filch__f,	\
		int64_t filch__from, int64_t filch__n FILCH__PARAMS(name, ##__VA_ARGS__))	\
	{											\
		FILCH__RESULT(name) filch__r;							\
		FILCH__BLANK(name, filch__all);							\
		int64_t filch__i = 0;								\
		while (FILCH__COPYABLE && filch__i <= filch__n - FILCH__GROUP)			\
			FILCH__ADD_GROUP(name, FILCH__GROUP, ##__VA_ARGS__);			\
		while (filch__i < filch__n)							\
			FILCH__ADD_GROUP(name, filch__group_size(filch__n - filch__i),		\
					 ##__VA_ARGS__);					\
		return filch__all;								\
	}

/* The same order, with a task for each. A future is as large as the arguments: keep its slot. */
#define FILCH__SPREAD(ret, name, ...)								\
	FILCH__INLINE FILCH__RESULT(name) filch__spread_##name(struct filch__self *filch__f,	\
		int64_t filch__from, int64_t filch__n FILCH__PARAMS(name, ##__VA_ARGS__))	\
	{											\
		uintptr_t filch__slots[FILCH__BLOCK];						\
		FILCH_FUTURE(name) filch__u;							\
		FILCH__RESULT(name) filch__r;							\
		FILCH__BLANK(name, filch__group);						\
		FILCH__BLANK(name, filch__all);							\
		for (int64_t filch__i = 0; filch__i < filch__n; filch__i++)			\
			filch__slots[filch__i] = filch__spawn_##name(filch__f,			\
				filch__from + filch__i FILCH__PASSED(name, ##__VA_ARGS__)).slot;\
		for (int64_t filch__i = 0; filch__i < filch__n; filch__i++) {			\
			filch__u.slot = filch__slots[filch__i];					\
			FILCH__KEEP(ret) filch__join_##name(filch__f, filch__u);		\
			FILCH__GATHER(name, filch__group, filch__i % FILCH__GROUP == 0, filch__r);\
			if ((filch__i + 1) % FILCH__GROUP && filch__i + 1 < filch__n)		\
				continue;							\
			FILCH__GATHER(name, filch__all, filch__i < FILCH__GROUP, filch__group);	\
		}										\
		return filch__all;								\
	}

/* A task apart: a range that spawned a whole block would look too slow to need a quick copy. */
#define FILCH__BLOCK_TASK(type, block, name, ...)						\
	FILCH_TASK(type, block, (int64_t, filch__from), (int64_t, filch__to), ##__VA_ARGS__)	\
	{											\
		if (filch_only_in_a_task->quick)						\
			return filch__fold_##name(filch_only_in_a_task, filch__from,		\
				filch__to - filch__from FILCH__PASSED(name, ##__VA_ARGS__));	\
		return FILCH__CALLS(name, filch__spread_##name(filch_only_in_a_task, filch__from,\
			filch__to - filch__from FILCH__PASSED(name, ##__VA_ARGS__)));		\
	}

#define FILCH__RANGE_TASK(type, range, name, ...)						\
	FILCH_TASK(type, range, (int64_t, filch__from), (int64_t, filch__to), ##__VA_ARGS__)	\
	{											\
		if (filch__length(filch__from, filch__to) <= FILCH__BLOCK)			\
			return FILCH__EXPANDED(filch_call, name##__block,			\
				filch__from, filch__to FILCH__PASSED(name, ##__VA_ARGS__));	\
		int64_t filch__m = filch__middle(filch__from, filch__to);			\
		FILCH_FUTURE(range) filch__right = FILCH__EXPANDED(filch_spawn, range,		\
			filch__m, filch__to FILCH__PASSED(name, ##__VA_ARGS__));		\
		FILCH__RESULT(name) filch__left = FILCH__EXPANDED(filch_call, range,		\
			filch__from, filch__m FILCH__PASSED(name, ##__VA_ARGS__));		\
		return filch__combine_##name(filch__left, filch_join(range, filch__right));	\
	}

#define FILCH__LOOP(ret, name, combine, index, ...)						\
	FILCH__ASSERT(FILCH__COUNT(name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, ~),\
		      "loop " #name ": a loop has at most 6 parameters: use a struct");		\
	typedef FILCH__PLAIN(FILCH__VALUE(ret)) FILCH__RESULT(name);				\
	FILCH__ITERATION(ret, name, index, ##__VA_ARGS__);					\
	FILCH__COMBINER FILCH__RESULT(name) filch__combine_##name(				\
		FILCH__RESULT(name) filch__a, FILCH__RESULT(name) filch__b)			\
	{											\
		return combine(filch__a, filch__b);						\
	}											\
	FILCH__FOLD(ret, name, ##__VA_ARGS__)							\
	FILCH_TASK(ret, name, (int64_t, index), ##__VA_ARGS__)					\
	{											\
		FILCH__RETURN(ret) FILCH__ALONE(name)(filch_only_in_a_task, index, 1		\
						      FILCH__PASSED(name, ##__VA_ARGS__));	\
	}											\
	FILCH__SPREAD(ret, name, ##__VA_ARGS__)							\
	FILCH__BLOCK_TASK(FILCH__VALUE(ret), name##__block, name, ##__VA_ARGS__)		\
	FILCH__RANGE_TASK(FILCH__VALUE(ret), name##__range, name, ##__VA_ARGS__)		\
	static __attribute__((constructor)) void filch__mark_loop_##name(void)			\
	{											\
		filch__task_##name.has_quick = filch__task_##name##__range.has_quick =		\
			FILCH__HAS_QUICK ? FILCH__QUICK_ALWAYS_PAYS : 0;			\
	}											\
	FILCH__INLINE FILCH__RESULT(name) filch__loop_##name(int64_t filch__from,		\
		int64_t filch__to, FILCH__RESULT(name) filch__identity				\
		FILCH__PARAMS(name, ##__VA_ARGS__))						\
	{											\
		if (filch__from >= filch__to)							\
			return filch__identity;							\
		return filch__combine_##name(filch__identity, filch__run_##name##__range(	\
			filch__from, filch__to FILCH__PASSED(name, ##__VA_ARGS__)));		\
	}											\
	FILCH__ITERATION(ret, name, index, ##__VA_ARGS__)
/* clang-format on */

#endif
