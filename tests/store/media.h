/* SPDX-License-Identifier: MIT */
/* A site on each medium, and a writer for it. */
#ifndef TESTS_STORE_MEDIA_H
#define TESTS_STORE_MEDIA_H

#include <errno.h>
#include <linux/loop.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "facts.h"
#include "pool/pool.h"
#include "store/area.h"

#define IMAGE "image"
#define SITE "site"
#define OTHER_KEY (KEY + 1)

enum medium {
	IN_FOLDER,
	ON_DEVICE,
	IN_MEMORY
};

static enum medium medium;
static size_t image_size = 64 * MIB;
static struct site site;
static struct disk disk;
static struct area area;
static struct store_summary summary;

/* Added to the real ones, to play another host, or this one after a reboot. */
static uint64_t other_machine, other_boot;

struct host __real_host_self(void);
struct host __wrap_host_self(void);
struct host __wrap_host_self(void)
{
	struct host host = __real_host_self();

	host.machine += other_machine;
	host.boot += other_boot;
	return host;
}

static inline int open_image(void)
{
	int fd = open(IMAGE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	CHECK_EQ(ftruncate(fd, (off_t)image_size), 0);
	return fd;
}

/* A new loop device on the image, until the test ends. Two have no lock or cache in common. */
static inline char *attach_loop(unsigned int sector)
{
	struct loop_config config = { .fd = (unsigned int)open_image(),
				      .block_size = sector,
				      .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	int control = open("/dev/loop-control", O_RDWR | O_CLOEXEC);

	for (int tries = 0; control >= 0 && tries < 100; tries++) {
		char *path = xformat("/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));
		int fd = open(path, O_RDWR | O_CLOEXEC);

		if (fd >= 0 && !ioctl(fd, LOOP_CONFIGURE, &config))
			return path;
		free(path);
		if (errno != EBUSY)
			break;
		close(fd);
	}
	SKIP("no loop device can be made here");
}

static inline void format_device(const char *path)
{
	struct volume volume;

	CHECK_EQ(volume_open_device(&volume, path, O_RDWR, true), 0);
	CHECK_EQ(raw_format(&volume), 0);
	volume.ops->close(&volume);
}

static inline char *map_image(void)
{
	char *start = mmap(NULL, image_size, PROT_READ | PROT_WRITE, MAP_SHARED, open_image(), 0);

	CHECK(start != MAP_FAILED);
	return start;
}

static inline void make_site(enum medium kind)
{
	medium = kind;
	site.path = SITE;
	if (kind == IN_FOLDER) {
		CHECK_EQ(mkdir(SITE, 0777), 0);
	} else if (kind == ON_DEVICE) {
		site.path = attach_loop(512);
		format_device(site.path);
	} else {
		CHECK_EQ(site_in_memory(&site, SITE, map_image(), image_size), 0);
	}
}

#define ON(kind, name, suffix)   \
	TEST(name##suffix)       \
	{                        \
		make_site(kind); \
		name();          \
	}

#define VOLUME_TEST(name)                 \
	static void name(void);           \
	ON(ON_DEVICE, name, _on_a_device) \
	ON(IN_MEMORY, name, _in_memory)   \
	static void name(void)

#define MEDIA_TEST(name)                  \
	static void name(void);           \
	ON(IN_FOLDER, name, _in_a_folder) \
	VOLUME_TEST(name)

static inline int try_open(uint64_t key, uint64_t id)
{
	disk_close(&disk);
	disk_open(&disk, true);
	return area_open(&area, &site, &disk, key, id);
}

static inline int put_manifest(const char *text)
{
	return area_manifest(&area, text, strlen(text));
}

static inline int try_add(uint64_t from, uint64_t to)
{
	static char fact[STORE_FACT_MAX];
	int err = 0;

	for (uint64_t n = from; !err && n < to; n++)
		err = writer_add(&area.writer, fact, make_fact(n, fact));
	return err ?: writer_commit(&area.writer);
}

/* A new segment of these facts, to replace the old one. */
static inline int try_copy(uint64_t from, uint64_t to)
{
	int err = writer_begin(&area.writer);

	if (err)
		return err;
	writer_whole(&area.writer);
	return try_add(from, to);
}

static inline void start_area(uint64_t id, uint64_t from, uint64_t to)
{
	CHECK_EQ(try_open(KEY, id), 0);
	CHECK_EQ(put_manifest("first"), 0);
	CHECK_EQ(try_copy(from, to), 0);
}

static inline void write_area(uint64_t id, uint64_t from, uint64_t to)
{
	start_area(id, from, to);
	CHECK_EQ(area_close(&area), 0);
}

/* Read the area into seen[] and summary. Returns what was said. */
static inline const char *read_area(uint64_t id)
{
	static char *text;
	int saved = divert_stderr("read.err"), status;

	memset(seen, 0, sizeof(seen));
	nr_seen = 0;
	status = site_read(&site, KEY, id, see_fact, &summary);
	restore_stderr(saved);
	CHECK_EQ(status, 0);
	free(text);
	return text = test_read("read.err", NULL);
}

static inline void check_area(uint64_t id, uint64_t from, uint64_t to)
{
	CHECK_STR(read_area(id), "");
	CHECK(saw_all(from, to));
	CHECK_EQ(nr_seen, to - from);
	CHECK(summary.whole && !summary.bad_bytes);
}

static inline struct site_areas areas(void)
{
	static struct site_areas list;

	site_areas_free(&list);
	CHECK_EQ(site_list(&site, KEY, &list), 0);
	return list;
}

static inline struct site_area only_area(void)
{
	struct site_areas list = areas();

	CHECK_EQ(list.count, 1);
	return list.area[0];
}

/* A ring belongs to one process. */
static inline pid_t fork_writer(void)
{
	pid_t pid;

	disk_close(&disk);
	pid = fork();
	CHECK_GE(pid, 0);
	return pid;
}

static inline int await(pid_t pid)
{
	int status;

	CHECK_EQ(waitpid(pid, &status, WUNTRACED), pid);
	return WIFSTOPPED(status) ? -1 : shell_status(status);
}

#define IN_A_PROCESS(call)                  \
	do {                                \
		pid_t pid_ = fork_writer(); \
		if (!pid_) {                \
			call;               \
			_exit(0);           \
		}                           \
		CHECK_EQ(await(pid_), 0);   \
	} while (0)

/* A process that has written the area, and is stopped. Once continued, it exits with @then(). */
static inline pid_t frozen_writer(uint64_t id, uint64_t facts, int (*then)(void))
{
	pid_t pid = fork_writer();

	if (!pid) {
		start_area(id, 0, facts);
		raise(SIGSTOP);
		_exit(then ? then() : 0);
	}
	CHECK_EQ(await(pid), -1);
	return pid;
}

static inline void kill_writer(pid_t pid)
{
	kill(pid, SIGKILL);
	CHECK_EQ(await(pid), 128 + SIGKILL);
}

static inline void overwrite(const char *path, uint64_t offset, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY);

	CHECK_EQ(pwrite(fd, bytes, size, (off_t)offset), size);
	close(fd);
}

static inline char *only_match(const char *pattern)
{
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	CHECK_EQ(found.gl_pathc, 1);
	return found.gl_pathv[0];
}

/* A hash of all that the site holds. */
static inline char *fingerprint(void)
{
	return CHECK_EXIT(prog_run("sh", "-c",
				   medium == IN_FOLDER ? "find " SITE
							 " -printf '%p %s %T@\\n' | sort | cksum" :
							 "cksum " IMAGE),
			  0)
		->out;
}

static inline void check_no_store(const char *path)
{
	void *fixed;
	size_t size;

	CHECK_EQ(pool_open(path, MIB, 2, &fixed), 0);
	CHECK(!pool_store(&size));
}

/* The whole arena is written too, which must not reach the store. */
static inline void open_pool(const char *path, size_t chunks)
{
	void *fixed, *start;
	size_t size;

	CHECK_EQ(pool_open(path, MIB, chunks, &fixed), 0);
	for (size_t i = 0; i < chunks; i++)
		memset(pool_take(1), 0xff, CHUNK_SIZE);
	start = pool_store(&size);
	CHECK(start);
	CHECK_EQ(site_in_memory(&site, path, start, size), 0);
}

static inline void check_pool_keeps_its_store(const char *path)
{
	IN_A_PROCESS(open_pool(path, 2); start_area(1, 0, 10000));
	open_pool(path, 64);
	CHECK_EQ(only_area().writer, WRITER_GONE);
	CHECK_STR(only_area().manifest, "first");
	check_area(1, 0, 10000);
}

#endif
