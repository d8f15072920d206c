// SPDX-License-Identifier: MIT
#include "base/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/base.h"

void *find_next(void *_Atomic *cache, const char *name)
{
	void *next = atomic_load_explicit(cache, memory_order_relaxed);
	int saved;

	if (next)
		return next;
	saved = errno;
	next = dlsym(RTLD_NEXT, name);
	if (!next)
		_exit(refuse(EX_SOFTWARE, "cannot find %s(); link the C library dynamically",
			     name));
	atomic_store_explicit(cache, next, memory_order_relaxed);
	errno = saved;
	return next;
}
