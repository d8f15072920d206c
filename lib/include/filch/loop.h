/* SPDX-License-Identifier: MIT */
/*
 * Parallel loops. Include <filch.h>.
 *
 * A loop is two tasks: NAME is one iteration, and NAME__range halves a range down to blocks. The
 * careful copy spawns each iteration of a block, and the quick copy runs it as a plain loop. Both
 * combine a block from the left and then the halves, so the order hangs on the range alone, and
 * the grain is the scheduler's choice between the copies.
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

/* Another size gives other floating-point sums. */
#define FILCH__BLOCK 256

#define FILCH__LEFT(a, b) ((void)(b), (a))

/*
 * Where it can, gcc fuses a multiplication with an addition wherever inlining and hoisting let
 * them meet, which differs between the copies. So it may not in a loop's functions. A helper that
 * is not inlined keeps its fusing: hence the body is compiled once, and a combine is inlined whole.
 * clang fuses only within an expression, the same in every copy.
 */
#if (defined(__FP_FAST_FMA) || defined(__FP_FAST_FMAF)) && !defined(__clang__)
#define FILCH__UNFUSED(how) static __attribute__((how, optimize("fp-contract=off")))
#else
#define FILCH__UNFUSED(how) FILCH__INLINE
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

/* Any iteration may be the long one. Unlike an atomic load, this lets gcc hoist the body's. */
FILCH__INLINE void filch__next_iteration(void)
{
	if (filch__rarely(*(volatile int *)&filch__overdue))
		filch__give_up();
}

/* clang-format off */
#define FILCH__PASSED(name, ...) FILCH__EACH(FILCH__PASS, name, ##__VA_ARGS__)
#define FILCH__EXPANDED(macro, ...) macro(__VA_ARGS__)

#define FILCH__ITERATION(ret, name, index, ...)							\
	FILCH__INLINE FILCH__RET(ret, name) filch__iteration_##name(				\
		struct filch__self *filch_only_in_a_task __attribute__((unused)),		\
		int64_t index __attribute__((unused)) FILCH__PARAMS(name, ##__VA_ARGS__))

#define FILCH__FOLD(ret, name, combine, index, ...)						\
	FILCH__ITERATION(ret, name, index, ##__VA_ARGS__);					\
	FILCH__UNFUSED(flatten) FILCH__RESULT(name) filch__combine_##name(			\
		FILCH__RESULT(name) filch__a, FILCH__RESULT(name) filch__b)			\
	{											\
		return combine(filch__a, filch__b);						\
	}											\
	/* Only the quick copy asks for more than one iteration. */				\
	FILCH__UNFUSED(noipa) FILCH__RESULT(name) filch__fold_##name(				\
		struct filch__self *filch__f, int64_t filch__from, int64_t filch__to		\
		FILCH__PARAMS(name, ##__VA_ARGS__))						\
	{											\
		FILCH__RESULT(name) filch__all, filch__r;					\
		__builtin_memset((void *)&filch__all, 0, sizeof(filch__all));			\
		for (int64_t filch__i = filch__from;; filch__next_iteration()) {		\
			FILCH__KEEP(ret) filch__iteration_##name(				\
				filch__f, filch__i FILCH__PASSED(name, ##__VA_ARGS__));		\
			filch__all = filch__i == filch__from ? filch__r :			\
				     filch__combine_##name(filch__all, filch__r);		\
			if (++filch__i == filch__to)						\
				return filch__all;						\
		}										\
	}

/* A whole future is as large as the arguments, and the careful copy uses only its slot. */
#define FILCH__SPREAD(ret, name, ...)								\
	FILCH__INLINE FILCH__RESULT(name) filch__spread_##name(					\
		struct filch__self *filch__f, int64_t filch__from, int64_t filch__to		\
		FILCH__PARAMS(name, ##__VA_ARGS__))						\
	{											\
		uintptr_t filch__slots[FILCH__BLOCK];						\
		int64_t filch__n = filch__to - filch__from;					\
		FILCH__RESULT(name) filch__all, filch__r;					\
		FILCH_FUTURE(name) filch__u;							\
		__builtin_memset((void *)&filch__all, 0, sizeof(filch__all));			\
		for (int64_t filch__i = 0; filch__i < filch__n; filch__i++)			\
			filch__slots[filch__i] = filch__spawn_##name(filch__f,			\
				filch__from + filch__i FILCH__PASSED(name, ##__VA_ARGS__)).slot;\
		for (int64_t filch__i = 0; filch__i < filch__n; filch__i++) {			\
			filch__u.slot = filch__slots[filch__i];					\
			FILCH__KEEP(ret) filch__join_##name(filch__f, filch__u);		\
			filch__all = filch__i ? filch__combine_##name(filch__all, filch__r) :	\
						filch__r;					\
		}										\
		return filch__all;								\
	}

#define FILCH__RANGE(type, range, name, ...)							\
	FILCH_TASK(type, range, (int64_t, filch__from), (int64_t, filch__to), ##__VA_ARGS__)	\
	{											\
		if (filch__length(filch__from, filch__to) > FILCH__BLOCK) {			\
			int64_t filch__m = filch__middle(filch__from, filch__to);		\
			FILCH_FUTURE(range) filch__right = FILCH__EXPANDED(filch_spawn, range,	\
				filch__m, filch__to FILCH__PASSED(name, ##__VA_ARGS__));	\
			FILCH__RESULT(name) filch__left = FILCH__EXPANDED(filch_call, range,	\
				filch__from, filch__m FILCH__PASSED(name, ##__VA_ARGS__));	\
			return filch__combine_##name(filch__left,				\
						     filch_join(range, filch__right));		\
		}										\
		if (filch_only_in_a_task->quick)						\
			return filch__fold_##name(filch_only_in_a_task, filch__from, filch__to	\
						  FILCH__PASSED(name, ##__VA_ARGS__));		\
		return FILCH__CALLS(name, filch__spread_##name(filch_only_in_a_task,		\
			filch__from, filch__to FILCH__PASSED(name, ##__VA_ARGS__)));		\
	}

#define FILCH__LOOP(ret, name, combine, index, ...)						\
	FILCH__ASSERT(FILCH__COUNT(name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, ~),\
		      "loop " #name ": a loop has at most 6 parameters: use a struct");		\
	typedef FILCH__PLAIN(FILCH__VALUE(ret)) FILCH__RESULT(name);				\
	FILCH__FOLD(ret, name, combine, index, ##__VA_ARGS__)					\
	FILCH_TASK(ret, name, (int64_t, index), ##__VA_ARGS__)					\
	{											\
		FILCH__RETURN(ret) filch__fold_##name(filch_only_in_a_task, index, index + 1	\
						      FILCH__PASSED(name, ##__VA_ARGS__));	\
	}											\
	FILCH__SPREAD(ret, name, ##__VA_ARGS__)							\
	FILCH__RANGE(FILCH__VALUE(ret), name##__range, name, ##__VA_ARGS__)			\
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
