/* SPDX-License-Identifier: MIT */
/* What the task macros need from the preprocessor, from C and from C++. Internal. */
#ifndef FILCH_LANG_H
#define FILCH_LANG_H

#include <filch/hot.h>

#define FILCH__PASTE_(a, b) a##b
#define FILCH__PASTE(a, b) FILCH__PASTE_(a, b)
#define FILCH__SECOND_(a, b, ...) b
#define FILCH__SECOND(...) FILCH__SECOND_(__VA_ARGS__)

/* @yes if the type is void, else @no. */
#define FILCH__PROBE_void ~, FILCH__YES, ~
#define FILCH__YES(yes, no) yes
#define FILCH__NO(yes, no) no
#define FILCH__IF_VOID(type, yes, no) FILCH__SECOND(FILCH__PROBE_##type, FILCH__NO, ~)(yes, no)

/* m(name, type, parameter) for each (type, parameter). */
#define FILCH__COUNT(name, a, b, c, d, e, f, g, h, i, j, k, l, n, ...) n
#define FILCH__ANY(name, ...) \
	FILCH__COUNT(name, ##__VA_ARGS__, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, ~)
#define FILCH__EACH(m, name, ...)                                                                 \
	FILCH__PASTE(FILCH__EACH_,                                                                \
		     FILCH__COUNT(name, ##__VA_ARGS__, 9, 9, 9, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)) \
	(m, name, ##__VA_ARGS__)
#define FILCH__OPEN(type, parameter) type, parameter
#define FILCH__APPLY(m, ...) m(__VA_ARGS__)
#define FILCH__EACH_0(m, name)
#define FILCH__EACH_1(m, name, p) FILCH__APPLY(m, name, FILCH__OPEN p)
#define FILCH__EACH_2(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_1(m, name, __VA_ARGS__)
#define FILCH__EACH_3(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_2(m, name, __VA_ARGS__)
#define FILCH__EACH_4(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_3(m, name, __VA_ARGS__)
#define FILCH__EACH_5(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_4(m, name, __VA_ARGS__)
#define FILCH__EACH_6(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_5(m, name, __VA_ARGS__)
#define FILCH__EACH_7(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_6(m, name, __VA_ARGS__)
#define FILCH__EACH_8(m, name, p, ...) FILCH__EACH_1(m, name, p) FILCH__EACH_7(m, name, __VA_ARGS__)
#define FILCH__EACH_9(...) FILCH__ASSERT(0, "a task has at most 8 parameters: use a struct");

/* A list whose items each start with a comma, without the first comma; or @empty. */
#define FILCH__REST(first, ...) __VA_ARGS__
#define FILCH__TRIM(...) FILCH__REST(__VA_ARGS__)
#define FILCH__LIST(empty, m, name, ...)                            \
	FILCH__PASTE(FILCH__LIST_, FILCH__ANY(name, ##__VA_ARGS__)) \
	(empty, FILCH__EACH(m, name, ##__VA_ARGS__))
#define FILCH__LIST_0(empty, ...) empty
#define FILCH__LIST_1(empty, ...) FILCH__TRIM(~__VA_ARGS__)

/*
 * Through a union, since for a plain struct gcc 12 clears the wrong bytes after a long array. The
 * copy is for C++, where only a variable may be of a type such as std::pair.
 */
#if __has_builtin(__builtin_clear_padding)
#define FILCH__CLEAR_PADDING(type, p)                                     \
	do {                                                              \
		union filch__whole {                                      \
			FILCH__CONSTRUCTOR(filch__whole)                  \
			type filch__value;                                \
		} filch__w;                                               \
		__builtin_memcpy((void *)&filch__w, p, sizeof(filch__w)); \
		__builtin_clear_padding(&filch__w);                       \
		__builtin_memcpy(p, (void *)&filch__w, sizeof(filch__w)); \
	} while (0)
#define FILCH__CLEARS 1
#else
#define FILCH__CLEAR_PADDING(type, p) (void)(p)
#define FILCH__CLEARS 0
#endif

#ifndef __cplusplus

#define FILCH__EXTERN extern
#define FILCH__ASSERT _Static_assert
#define FILCH__CONSTRUCTOR(type)
#define FILCH__HAS_QUICK 1
#define FILCH__TRY
#define FILCH__CATCH
#define FILCH__PLAIN(type) __typeof__((void)0, *(__typeof__(type) *)0)
#define FILCH__IS_VALUE(type) (__builtin_classify_type(*(FILCH__PLAIN(type) *)0) != 5)
/* clang-format off */
#define FILCH__KIND(type)								\
	_Generic(*(FILCH__PLAIN(type) *)0,						\
		 char: FILCH__SIGNED, signed char: FILCH__SIGNED, short: FILCH__SIGNED,	\
		 int: FILCH__SIGNED, long: FILCH__SIGNED, long long: FILCH__SIGNED,	\
		 _Bool: FILCH__UNSIGNED, unsigned char: FILCH__UNSIGNED,		\
		 unsigned short: FILCH__UNSIGNED, unsigned int: FILCH__UNSIGNED,	\
		 unsigned long: FILCH__UNSIGNED, unsigned long long: FILCH__UNSIGNED,	\
		 float: FILCH__REAL, double: FILCH__REAL, long double: FILCH__REAL,	\
		 default: FILCH__BYTES)
/* clang-format on */

#else

#include <exception>
#include <iostream>
#include <type_traits>

#define FILCH__EXTERN extern "C"
#define FILCH__ASSERT static_assert
#define FILCH__CONSTRUCTOR(type) \
	type()                   \
	{                        \
	}
#define FILCH__PLAIN(of) std::decay<of>::type
#define FILCH__IS_VALUE(of)                                                                       \
	(!std::is_pointer<FILCH__PLAIN(of)>::value && !std::is_reference<of>::value &&            \
	 !std::is_member_pointer<of>::value && std::is_trivially_copy_constructible<of>::value && \
	 std::is_trivially_destructible<of>::value)
#define FILCH__KIND(of)                                        \
	(std::is_floating_point<of>::value ? FILCH__REAL :     \
	 std::is_signed<of>::value	   ? FILCH__SIGNED :   \
	 std::is_unsigned<of>::value	   ? FILCH__UNSIGNED : \
					     FILCH__BYTES)

/* Giving up unwinds the quick copy, and only code with exceptions then runs its destructors. */
#ifdef __cpp_exceptions
#define FILCH__HAS_QUICK 1
#define FILCH__TRY try {
#define FILCH__CATCH                      \
	}                                 \
	catch (...)                       \
	{                                 \
		if (!filch__giving_up())  \
			std::terminate(); \
		throw;                    \
	}
#else
#define FILCH__HAS_QUICK 0
#define FILCH__TRY
#define FILCH__CATCH
#endif

/* Cut loose from stdio, std::cout has a buffer that the runtime cannot see. */
static void filch__settle_streams(int in_worker)
{
	if (!in_worker)
		std::cout.flush();
	else if (!std::ios_base::sync_with_stdio(true))
		std::cout << std::unitbuf;
}

static __attribute__((constructor)) void filch__offer_streams(void)
{
	filch__register_streams(filch__settle_streams);
}

#endif

#endif
