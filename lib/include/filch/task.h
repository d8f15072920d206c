/* SPDX-License-Identifier: MIT */
/*
 * What FILCH_TASK expands to. The body is one always_inline function, compiled twice: the
 * careful copy gives each child a slot in the deque, and the quick copy is serial C. Internal.
 */
#ifndef FILCH_TASK_H
#define FILCH_TASK_H

#include <filch/lang.h>

/* clang-format off */
#define FILCH__RESULT(name) filch__result_##name
#define FILCH__ARGS(name) struct filch__args_##name
#define FILCH__SHAPE(name) sizeof(FILCH__ARGS(name)), __alignof__(FILCH__ARGS(name))
#define FILCH__VALUE(ret) FILCH__IF_VOID(ret, char, ret)
#define FILCH__RET(ret, name) FILCH__IF_VOID(ret, void, FILCH__RESULT(name))
#define FILCH__RETURN(ret) FILCH__IF_VOID(ret, (void), return)
#define FILCH__KEEP(ret) FILCH__IF_VOID(ret, filch__r = 0;, filch__r =)

#define FILCH__MEMBER(name, type, p) FILCH__PLAIN(type) p;
#define FILCH__PARAM(name, type, p) , type p
#define FILCH__PASS(name, type, p) , p
#define FILCH__UNPACK(name, type, p) , filch__a->p
#define FILCH__PACK(name, type, p) filch__u.args.p = p;
#define FILCH__FIELD(name, type, p)								\
	{ #p, #type, offsetof(FILCH__ARGS(name), p), sizeof(type), FILCH__KIND(type) },
#define FILCH__CHECK(name, type, p)								\
	FILCH__ASSERT(FILCH__IS_VALUE(type), "task " #name ": " #p " must be a plain value: "	\
		      "a pointer means nothing in another process");
#define FILCH__PARAMS(name, ...) FILCH__EACH(FILCH__PARAM, name, ##__VA_ARGS__)
#define FILCH__ONLY_PARAMS(name, ...) FILCH__LIST(void, FILCH__PARAM, name, ##__VA_ARGS__)
#define FILCH__PACKED(name, ...)								\
	union filch__future_##name filch__u;							\
	FILCH__LIST(filch__u.slot = 0, FILCH__NOTHING, name, ##__VA_ARGS__);			\
	FILCH__EACH(FILCH__PACK, name, ##__VA_ARGS__)
#define FILCH__NOTHING(name, type, p) , (void)0
#define FILCH__UNUSED_MEMBER(name, ...) FILCH__PASTE(FILCH__UNUSED_MEMBER_, \
	FILCH__ANY(name, ##__VA_ARGS__))
#define FILCH__UNUSED_MEMBER_0 char filch__none;
#define FILCH__UNUSED_MEMBER_1

#define FILCH__TYPES(ret, name, ...)								\
	typedef FILCH__PLAIN(FILCH__VALUE(ret)) FILCH__RESULT(name);				\
	FILCH__ARGS(name) {									\
		FILCH__UNUSED_MEMBER(name, ##__VA_ARGS__)					\
		FILCH__EACH(FILCH__MEMBER, name, ##__VA_ARGS__)					\
	};											\
	union filch__future_##name {								\
		FILCH__CONSTRUCTOR(filch__future_##name)					\
		uintptr_t slot;		/* in the careful copy */			\
		FILCH__ARGS(name) args;		/* in the quick copy */				\
	};											\
	FILCH__EACH(FILCH__CHECK, name, ##__VA_ARGS__)						\
	FILCH__CHECK(name, FILCH__VALUE(ret), the result)					\
	FILCH__ASSERT(sizeof(FILCH__ARGS(name)) <= FILCH__VALUE_MAX &&				\
		      sizeof(FILCH__RESULT(name)) <= FILCH__VALUE_MAX,				\
		      "task " #name ": arguments and result are limited to 64 KiB each");	\
	FILCH__ASSERT(__alignof__(FILCH__ARGS(name)) <= FILCH__ALIGN_MAX &&			\
		      __alignof__(FILCH__RESULT(name)) <= FILCH__ALIGN_MAX,			\
		      "task " #name ": values are aligned to at most 64 bytes");

#define FILCH__PROTOTYPES(linkage, ret, name, ...)						\
	linkage FILCH__RESULT(name) filch__careful_##name(struct filch__slot *filch__s);	\
	linkage FILCH__RESULT(name) filch__quick_##name(FILCH__ONLY_PARAMS(name, ##__VA_ARGS__));

#define FILCH__QUICK_FROM(name, ...)								\
	filch__quick_##name(FILCH__LIST(, FILCH__UNPACK, name, ##__VA_ARGS__))

#define FILCH__DESCRIPTOR(linkage, ret, name, ...)						\
	static void filch__careful_any_##name(struct filch__slot *filch__s, void *filch__r)	\
	{											\
		*(FILCH__RESULT(name) *)filch__r = filch__careful_##name(filch__s);		\
	}											\
	static void filch__quick_any_##name(const void *filch__p, void *filch__r)		\
	{											\
		const FILCH__ARGS(name) *filch__a = (const FILCH__ARGS(name) *)filch__p;	\
		(void)filch__a;									\
		*(FILCH__RESULT(name) *)filch__r = FILCH__QUICK_FROM(name, ##__VA_ARGS__);	\
	}											\
	static void filch__clear_##name(void *filch__a, void *filch__r)				\
	{											\
		if (filch__a)									\
			FILCH__CLEAR_PADDING(FILCH__ARGS(name), filch__a);			\
		if (filch__r)									\
			FILCH__CLEAR_PADDING(FILCH__RESULT(name), filch__r);			\
	}											\
	static const struct filch__field filch__fields_##name[] = {				\
		{ "", #ret, 0, sizeof(FILCH__RESULT(name)), FILCH__KIND(FILCH__RESULT(name)) },	\
		FILCH__EACH(FILCH__FIELD, name, ##__VA_ARGS__)					\
		{ 0, 0, 0, 0, 0 }								\
	};											\
	linkage struct filch__task filch__task_##name = {					\
		0, #name, filch__fields_##name, FILCH__SHAPE(name), FILCH__HAS_QUICK,		\
		filch__careful_any_##name, filch__quick_any_##name,				\
		FILCH__CLEARS ? filch__clear_##name : 0, 0					\
	};											\
	static __attribute__((constructor)) void filch__register_##name(void)			\
	{											\
		filch__register(&filch__task_##name);						\
	}

#define FILCH__OPERATIONS(ret, name, ...)							\
	/* @filch__t keeps the result's address, and so the result, off the hot path. */	\
	FILCH__INLINE FILCH__RESULT(name) filch__go_##name(struct filch__self *filch__f,	\
						struct filch__slot *filch__s, int filch__j)	\
	{											\
		FILCH__RESULT(name) filch__r, filch__t;						\
		if (filch__rarely(filch__start(filch__f, filch__s, &filch__task_##name))) {					\
			filch__run_slot(filch__s, &filch__t);					\
			filch__r = filch__t;							\
		} else {									\
			filch__r = filch__careful_##name(filch__s);				\
			if (filch__rarely(filch__end(filch__f, filch__s))) {			\
				filch__t = filch__r;						\
				filch__returned(filch__s, &filch__t);				\
				filch__r = filch__t;						\
			}									\
		}										\
		filch__pop(filch__f, filch__s, filch__j);					\
		return filch__r;								\
	}											\
	FILCH__INLINE union filch__future_##name filch__spawn_##name(				\
		struct filch__self *filch__f FILCH__PARAMS(name, ##__VA_ARGS__))		\
	{											\
		FILCH__PACKED(name, ##__VA_ARGS__)						\
		if (filch__f->quick) {								\
			filch__f->unjoined++;							\
			filch__f->just_spawned = 1;						\
			return filch__u;							\
		}										\
		union filch__future_##name filch__v;						\
		filch__v.slot = filch__publish(filch__f, filch__push(filch__f,			\
			&filch__task_##name, &filch__u.args, FILCH__SHAPE(name)));					\
		return filch__v;								\
	}											\
	FILCH__INLINE FILCH__RET(ret, name) filch__join_##name(struct filch__self *filch__f,	\
						union filch__future_##name filch__u)		\
	{											\
		const FILCH__ARGS(name) *filch__a = &filch__u.args;				\
		(void)filch__a;									\
		if (filch__f->quick) {								\
			filch__descend(filch__f, 1);						\
			FILCH__RETURN(ret) FILCH__QUICK_FROM(name, ##__VA_ARGS__);		\
		} else {									\
			FILCH__RETURN(ret) filch__go_##name(					\
				filch__f, filch__redeem(filch__f, filch__u.slot), 1);	\
		}										\
	}											\
	FILCH__INLINE FILCH__RET(ret, name) filch__call_##name(					\
		struct filch__self *filch__f FILCH__PARAMS(name, ##__VA_ARGS__))		\
	{											\
		if (filch__f->quick) {								\
			filch__descend(filch__f, 0);						\
			FILCH__RETURN(ret) filch__quick_##name(					\
				FILCH__LIST(, FILCH__PASS, name, ##__VA_ARGS__));		\
		} else {									\
			FILCH__PACKED(name, ##__VA_ARGS__)					\
			FILCH__RETURN(ret) filch__go_##name(filch__f, filch__push(filch__f,	\
				&filch__task_##name, &filch__u.args, FILCH__SHAPE(name)), 0);	\
		}										\
	}											\
	FILCH__INLINE FILCH__RET(ret, name) filch__run_##name(					\
		FILCH__ONLY_PARAMS(name, ##__VA_ARGS__))					\
	{											\
		FILCH__RESULT(name) filch__r;							\
		FILCH__PACKED(name, ##__VA_ARGS__)						\
		filch__run(&filch__task_##name, &filch__u.args, &filch__r);			\
		FILCH__RETURN(ret) filch__r;							\
	}											\
	FILCH__INLINE int filch__try_##name(							\
		FILCH__RET(ret, name) *filch__out FILCH__PARAMS(name, ##__VA_ARGS__))		\
	{											\
		FILCH__RESULT(name) filch__r;							\
		FILCH__PACKED(name, ##__VA_ARGS__)						\
		int filch__e = filch__try(&filch__task_##name, &filch__u.args, &filch__r);	\
		if (!filch__e && filch__out)							\
			FILCH__IF_VOID(ret, (void), *filch__out =) filch__r;			\
		return filch__e;								\
	}

#define FILCH__BODY(ret, name, ...)								\
	FILCH__INLINE FILCH__RET(ret, name) filch__body_##name(					\
		struct filch__self *filch_only_in_a_task __attribute__((unused))		\
		FILCH__PARAMS(name, ##__VA_ARGS__))

#define FILCH__COPIES(linkage, ret, name, ...)							\
	FILCH__BODY(ret, name, ##__VA_ARGS__);							\
	linkage FILCH__RESULT(name) filch__quick_##name(FILCH__ONLY_PARAMS(name, ##__VA_ARGS__))\
	{											\
		struct filch__self filch__f = { 1, 0, 0, 0, 0, 0, 0 };				\
		FILCH__RESULT(name) filch__r;							\
		if (!FILCH__HAS_QUICK)								\
			filch__give_up();							\
		FILCH__TRY									\
		FILCH__KEEP(ret) filch__body_##name(						\
			&filch__f FILCH__EACH(FILCH__PASS, name, ##__VA_ARGS__));		\
		FILCH__CATCH									\
		if (filch__rarely(filch__f.unjoined))						\
			filch__give_up();							\
		return filch__r;								\
	}											\
	linkage FILCH__RESULT(name) filch__careful_##name(struct filch__slot *filch__s)		\
	{											\
		struct filch__self filch__f = {							\
			0, 0, 0, 0, filch__s, filch__deque->top, filch__deque			\
		};		\
		const FILCH__ARGS(name) *filch__a =						\
			(const FILCH__ARGS(name) *)filch__args(filch__s, FILCH__SHAPE(name));	\
		FILCH__RESULT(name) filch__r;							\
		(void)filch__a;									\
		__atomic_store_n(&filch__deque->running, filch__s, __ATOMIC_RELEASE);		\
		FILCH__TRY									\
		FILCH__KEEP(ret) filch__body_##name(						\
			&filch__f FILCH__EACH(FILCH__UNPACK, name, ##__VA_ARGS__));		\
		FILCH__CATCH									\
		if (filch__rarely(filch__f.unjoined))						\
			filch__join_rest(filch__s, filch__f.base);				\
		return filch__r;								\
	}											\
	FILCH__BODY(ret, name, ##__VA_ARGS__)
/* clang-format on */

#endif
