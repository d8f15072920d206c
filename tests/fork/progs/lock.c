// SPDX-License-Identifier: MIT
/* lock needed|unneeded: a thread of main holds a mutex when filch_run() starts, and then lets go.
 */
#include <filch.h>
#include <pthread.h>

#include "harness/marks.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold(void *unused)
{
	pthread_mutex_lock(&lock);
	flag_raise("held");
	flag_await("running");
	pthread_mutex_unlock(&lock);
	return unused;
}

FILCH_TASK(int, enter, (bool, locking))
{
	flag_raise("running");
	if (locking) {
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
	}
	return 1;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	expect(!pthread_create(&thread, NULL, hold, NULL));
	flag_await("held");
	printf("%d\n", filch_run(enter, mode_is("needed")));
	pthread_join(thread, NULL);
}
