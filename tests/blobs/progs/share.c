// SPDX-License-Identifier: MIT
/* Blobs on their way between main and two workers, and handles that name none. */
#include "blobs/pattern.h"

#define TAKEN "taken"

/* Run a task that raises TAKEN on the other worker. */
#define elsewhere(name, ...)                                                \
	({                                                                  \
		flag_lower(TAKEN);                                          \
		FILCH_FUTURE(name) future = filch_spawn(name, __VA_ARGS__); \
		flag_await(TAKEN);                                          \
		filch_join(name, future);                                   \
	})

FILCH_TASK(filch_blob, answer, (filch_blob, question), (size_t, size))
{
	flag_raise(TAKEN);
	expect(pattern_is(question, size, 1));
	return pattern_blob(size, 2);
}

FILCH_TASK(filch_blob, relay, (filch_blob, question), (size_t, size))
{
	filch_blob reply = elsewhere(answer, question, size);

	expect(pattern_is(reply, size, 2));
	return reply;
}

static void sizes(void)
{
	static const size_t all[] = { 0, 1, 63, 64, 4095, 4096, 4097, 65536, MB + 1, 40 * MB };

	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++) {
		void *bytes = pattern_fill(malloc(all[i] + 1), all[i], 1);
		filch_blob blob = filch_blob_from(bytes, all[i]);

		free(memset(bytes, 0, all[i]));
		expect((uintptr_t)filch_blob_data(blob) % 64 == 0);
		expect(pattern_is(filch_run(relay, blob, all[i]), all[i], 2));
	}
}

/* Only the outer blobs keep the inner ones, once the tasks that made those have returned. */
FILCH_TASK(filch_blob, tree, (int, depth), (unsigned int, seed))
{
	filch_blob halves[2];

	if (!depth) {
		usleep(2000);
		return pattern_blob(1000, seed);
	}
	FILCH_FUTURE(tree) left = filch_spawn(tree, depth - 1, 2 * seed);
	halves[1] = filch_call(tree, depth - 1, 2 * seed + 1);
	halves[0] = filch_join(tree, left);
	return filch_blob_from(halves, sizeof(halves));
}

static bool tree_is_whole(filch_blob blob, int depth, unsigned int seed)
{
	const filch_blob *halves = filch_blob_data(blob);

	if (!depth)
		return pattern_is(blob, 1000, seed);
	return tree_is_whole(halves[0], depth - 1, 2 * seed) &&
	       tree_is_whole(halves[1], depth - 1, 2 * seed + 1);
}

static void nested(void)
{
	filch_blob first = filch_run(tree, 6, 1), second = filch_run(tree, 6, 3);

	expect(tree_is_whole(first, 6, 1) && tree_is_whole(second, 6, 3));
}

static void equal(void)
{
	filch_blob question = pattern_blob(5000, 1), mine = pattern_blob(5000, 2);
	filch_blob theirs = filch_run(relay, question, 5000);

	expect(!memcmp(&mine, &theirs, sizeof(mine)));
	expect(filch_blob_data(mine) == filch_blob_data(theirs));
	expect(memcmp(&mine, &question, sizeof(mine)) != 0);
	filch_blob_release(mine);
	filch_run(tree, 1, 1);
	expect(pattern_is(theirs, 5000, 2));
}

/* Two addresses are the same memory if they map the same byte of the same file. */
struct place {
	unsigned long inode, offset;
};

static struct place place_of(const void *memory)
{
	unsigned long at = (uintptr_t)memory, from, to, offset, inode;
	FILE *maps = fopen("/proc/self/maps", "r");

	do
		/* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit */
		expect(fscanf(maps, "%lx-%lx %*s %lx %*s %lu%*[^\n]", &from, &to, &offset,
			      &inode) == 4);
	while (at < from || at >= to);
	fclose(maps);
	return (struct place){ inode, offset + at - from };
}

FILCH_TASK(struct place, locate, (filch_blob, blob))
{
	flag_raise(TAKEN);
	return place_of(filch_blob_data(blob));
}

FILCH_TASK(void, lend, (filch_blob, mains), (struct place, of_mains))
{
	void *memory = pattern_fill(filch_blob_alloc(MB), MB, 2);
	struct place written = place_of(memory), seen;

	seen = elsewhere(locate, filch_blob_seal(memory));
	expect(written.inode && !memcmp(&seen, &written, sizeof(seen)));
	seen = elsewhere(locate, mains);
	expect(!memcmp(&seen, &of_mains, sizeof(seen)));
}

static void uncopied(void)
{
	void *memory = pattern_fill(filch_blob_alloc(MB), MB, 1);
	struct place written = place_of(memory);

	filch_run(lend, filch_blob_seal(memory), written);
}

FILCH_TASK(void, scribble, (filch_blob, blob))
{
	*(volatile char *)filch_blob_data(blob) = 'x';
}

static void read_only(void)
{
	filch_blob blob = pattern_blob(100, 1);

	expect(filch_try_run(scribble, NULL, blob) == 70);
	expect(pattern_is(blob, 100, 1));
}

FILCH_TASK(int, peek, (filch_blob, blob))
{
	return *(const char *)filch_blob_data(blob);
}

FILCH_TASK(int, use_released)
{
	filch_blob blob = pattern_blob(100, 1);

	expect(pattern_is(blob, 100, 1));
	filch_blob_release(blob);
	return *(const char *)filch_blob_data(blob);
}

static filch_blob smuggled;

FILCH_TASK(void, smuggle)
{
	smuggled = pattern_blob(100, 1);
}

FILCH_TASK(int, use_smuggled)
{
	filch_call(smuggle);
	return *(const char *)filch_blob_data(smuggled);
}

FILCH_TASK(void, seal_twice)
{
	void *memory = pattern_fill(filch_blob_alloc(8), 8, 1);

	filch_blob_seal(memory);
	filch_blob_seal(memory);
}

static filch_blob altered(size_t byte)
{
	filch_blob blob = pattern_blob(100, 1);

	expect(pattern_is(blob, 100, 1));
	((char *)&blob)[byte] ^= 1;
	return blob;
}

int main(int argc, char **argv)
{
	if (mode_is("sizes"))
		sizes();
	else if (mode_is("nested"))
		nested();
	else if (mode_is("equal"))
		equal();
	else if (mode_is("uncopied"))
		uncopied();
	else if (mode_is("read-only"))
		read_only();
	else if (mode_is("unset"))
		filch_run(peek, (filch_blob){ 0 });
	else if (mode_is("altered"))
		filch_run(peek, altered(strtoul(argv[2], NULL, 10)));
	else if (mode_is("altered-in-main"))
		filch_blob_data(altered(sizeof(filch_blob) - 1));
	else if (mode_is("released"))
		filch_run(use_released);
	else if (mode_is("smuggled"))
		filch_run(use_smuggled);
	else if (mode_is("seal-twice"))
		filch_run(seal_twice);
	else if (mode_is("huge"))
		filch_blob_alloc(SIZE_MAX - 8);
	else
		return 2;
	puts("ok");
}
