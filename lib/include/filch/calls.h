/* SPDX-License-Identifier: MIT */
/*
 * Which task spawns or calls which, noted at compile time for --redo. A note is data beside the
 * code, and adds no instruction to a task. Internal.
 */
#ifndef FILCH_CALLS_H
#define FILCH_CALLS_H

#include <filch/hot.h>

struct filch__edge {
	const char *caller; /* a function, as the compiler describes it */
	const char *callee; /* a task */
};

/* @expression, in the body of a task, starts the task @callee. */
#define FILCH__CALLS(callee, expression) (__extension__({ FILCH__NOTE(#callee); }), expression)

#ifndef __cplusplus

FILCH__API void filch__register_edges(const struct filch__edge *first,
				      const struct filch__edge *end);

#if __has_attribute(retain)
#define FILCH__KEPT used, retain
#else
#define FILCH__KEPT used
#endif

/* The linker makes one array of these in each executable and shared object. */
#define FILCH__EDGE                           \
	static struct filch__edge filch__edge \
		__attribute__((FILCH__KEPT, section("filch__edges"), aligned(sizeof(void *))))
#define FILCH__NOTE(callee) FILCH__EDGE = { __func__, callee }

extern struct filch__edge filch__edges_first[] __asm__("__start_filch__edges")
	__attribute__((visibility("hidden")));
extern struct filch__edge filch__edges_end[] __asm__("__stop_filch__edges")
	__attribute__((visibility("hidden")));

static __attribute__((constructor)) void filch__offer_edges(void)
{
	/* With this the array always exists, so a linker that discards it fails aloud. */
	FILCH__EDGE = { 0, 0 };

	filch__register_edges(filch__edges_first, filch__edges_end);
}

#else

extern "C" FILCH__API void filch__register_edges(const filch__edge *first, const filch__edge *end);

/* g++ ignores a section inside a template, and a generic lambda is one. So C++ uses no section. */
template <class filch__site> struct filch__noted {
	static const bool filch__done;
};

template <class filch__site>
const bool filch__noted<filch__site>::filch__done =
	(filch__register_edges(filch__site::filch__get(), filch__site::filch__get() + 1), true);

/* In a lambda, only the long form of the function's name tells whose body it is in. */
#define FILCH__NOTE(callee)                                                     \
	static const filch__edge filch__here = { __PRETTY_FUNCTION__, callee }; \
	struct filch__site {                                                    \
		static const filch__edge *filch__get()                          \
		{                                                               \
			return &filch__here;                                    \
		}                                                               \
	};                                                                      \
	(void)&filch__noted<filch__site>::filch__done

#endif

#endif
