// SPDX-License-Identifier: MIT
/* Uses most of the interface. A flag gives one of its tasks a bug. */
#include <filch.h>

#include "harness/marks.h"

#define ITEMS 4

FILCH_MAXIMUM(longest, int);

static int prepared;

FILCH_TASK(long, fib, (int, n))
{
	if (n < 2)
		return n;
	FILCH_FUTURE(fib) a = filch_spawn(fib, n - 1);
	long b = filch_call(fib, n - 2);

	return filch_join(fib, a) + b;
}

FILCH_TASK(filch_blob, item, (int, i), (filch_blob, list))
{
	const filch_blob *words = filch_blob_data(list);
	char *word = strdup(filch_blob_data(words[i]));
	volatile size_t size = strlen(word) + 1;
	filch_blob result;

	mark("item");
	mark("item %d got %s and %d", i, word, prepared);
	filch_checkpoint(word, size);
	if (i == 2 && flag_is_up("overrun"))
		((volatile char *)word)[size] = 0;
	if (i == 2 && flag_is_up("crash"))
		abort();
	if (i == 2 && flag_is_up("fail"))
		filch_fail("%s is too long", word);
	while (i == 2 && flag_is_up("hang")) {
		filch_blob_release(filch_blob_from(word, size));
		flag_raise("hanging");
		usleep(1000);
	}
	printf("%s %ld\n", word, filch_call(fib, 10 + i));
	filch_offer(longest, (double)size, &i);
	result = filch_blob_from(word, 1);
	free(word);
	return result;
}

/* The blobs are made in a task, so a replay can only have them from the store. */
FILCH_TASK(void, all)
{
	static const char *const texts[ITEMS] = { "zero", "one", "second", "three" };
	FILCH_FUTURE(item) futures[ITEMS];
	filch_blob words[ITEMS], list;

	mark("all");
	for (int i = 0; i < ITEMS; i++)
		words[i] = filch_blob_from(texts[i], strlen(texts[i]) + 1);
	list = filch_blob_from(words, sizeof(words));
	for (int i = 0; i < ITEMS; i++)
		futures[i] = filch_spawn(item, i, list);
	for (int i = ITEMS; i--;)
		printf("%c\n", *(const char *)filch_blob_data(filch_join(item, futures[i])));
}

FILCH_TASK(int, prepare)
{
	mark("prepare");
	return 40;
}

int main(void)
{
	int which;

	prepared = filch_run(prepare);
	filch_run(all);
	expect(filch_solution(longest, &which));
	printf("longest %d\n", which);
}
