// SPDX-License-Identifier: MIT
/* Linked with the example's own object, around its hash and its read(). See parts/beats.h. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "harness/marks.h"
#include "module/parts/beats.h"

#define CRAWL_US 5000

void real_hash(uint32_t *state, const uint8_t *block) __asm__("__real_nettle_sha1_compress");
void hash(uint32_t *state, const uint8_t *block) __asm__("__wrap_nettle_sha1_compress");

static struct beats *beats;
static _Atomic uint64_t *own;
static ssize_t (*next_read)(int fd, void *to, size_t size);
static int device = -1;

void hash(uint32_t *state, const uint8_t *block)
{
	if (own && ++*own > BEATS_FAST && !beats->hurry)
		usleep(CRAWL_US);
	real_hash(state, block);
}

static bool is_device(int fd)
{
	struct stat opened, named;

	if (device < 0 && !fstat(fd, &opened) && !stat(FILCH_DEVICE, &named) &&
	    opened.st_rdev == named.st_rdev)
		device = fd;
	return fd == device;
}

ssize_t read(int fd, void *to, size_t size)
{
	ssize_t got = next_read ? next_read(fd, to, size) : syscall(SYS_read, fd, to, size);
	const struct filch_event *event = to;

	if (got == sizeof(*event) && is_device(fd) && event->type == FILCH_EVENT_FENCE) {
		expect(beats->fences < FENCES_MAX);
		beats_note_fence(beats, event);
	}
	return got;
}

static void become_worker(void)
{
	unsigned int number = beats->workers++;

	expect(number < BEATERS_MAX);
	own = &beats->worker[number].count;
}

/* Not open(), which would take the file for an input. */
static void __attribute__((constructor)) map_beats(void)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, BEATS, O_RDWR);

	beats = mmap(NULL, sizeof(*beats), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	expect(beats != MAP_FAILED);
	close(fd);
	next_read = dlsym(RTLD_NEXT, "read");
	pthread_atfork(NULL, NULL, become_worker);
}
