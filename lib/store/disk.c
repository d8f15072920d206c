// SPDX-License-Identifier: MIT
#include "store/disk.h"

#include <errno.h>
#include <unistd.h>

void disk_open(struct disk *disk, bool try_ring)
{
	disk->has_ring = try_ring && !io_uring_queue_init(DISK_SYNC_MAX, &disk->ring, 0);
	/* This feature came with IORING_OP_WRITE, in Linux 5.6. */
	if (disk->has_ring && !(disk->ring.features & IORING_FEAT_RW_CUR_POS))
		disk_close(disk);
}

void disk_close(struct disk *disk)
{
	if (disk->has_ring)
		io_uring_queue_exit(&disk->ring);
	disk->has_ring = false;
}

static struct io_uring_sqe *request(struct disk *disk)
{
	/* Never NULL: the ring is empty between calls, and no call queues more than it holds. */
	return io_uring_get_sqe(&disk->ring);
}

int disk_reap(struct disk *disk, int *result)
{
	struct io_uring_cqe *cqe;
	int err, tag;

	do {
		err = io_uring_wait_cqe(&disk->ring, &cqe);
	} while (err == -EINTR);
	if (err)
		return -1;
	/* The kernel cancels what it can find no thread for, as under RLIMIT_NPROC. */
	*result = cqe->res == -ECANCELED ? -EAGAIN : cqe->res;
	tag = (int)cqe->user_data;
	io_uring_cqe_seen(&disk->ring, cqe);
	return tag;
}

static void queue_write(struct disk *disk, int fd, const void *data, size_t size, uint64_t offset,
			int tag)
{
	struct io_uring_sqe *sqe = request(disk);

	io_uring_prep_write(sqe, fd, data, (unsigned int)size, offset);
	io_uring_sqe_set_data64(sqe, (uint64_t)tag);
}

bool disk_start(struct disk *disk, int fd, const void *data, size_t size, uint64_t offset, int tag)
{
	queue_write(disk, fd, data, size, offset, tag);
	return io_uring_submit(&disk->ring) == 1;
}

/*
 * Run the @count queued requests; each one's data is its index in @results. If the ring
 * itself fails it is closed. A request that never started gets -EAGAIN, and can be made by
 * a plain call; one whose outcome is unknown gets -EIO.
 */
static void run_ring(struct disk *disk, int *results, unsigned int count)
{
	int started = io_uring_submit(&disk->ring);
	int ended = 0;

	for (int i = 0; i < (int)count; i++)
		results[i] = i < started ? -EIO : -EAGAIN;
	for (int tag, result; ended < started && (tag = disk_reap(disk, &result)) >= 0; ended++)
		results[tag] = result;
	if (ended != (int)count)
		disk_close(disk);
}

static int write_some(struct disk *disk, int fd, const void *data, size_t size, uint64_t offset)
{
	int result = -EAGAIN;

	if (size > GIB)
		size = GIB;
	if (disk->has_ring) {
		queue_write(disk, fd, data, size, offset, 0);
		run_ring(disk, &result, 1);
	}
	if (result != -EAGAIN)
		return result;
	result = (int)TEMP_FAILURE_RETRY(pwrite(fd, data, size, (off_t)offset));
	return result < 0 ? -errno : result;
}

/* A sync is never linked to a write: after a short one it would be cancelled, or would lie. */
int disk_write(struct disk *disk, int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		int n = write_some(disk, fd, (const char *)data + done, size - done, offset + done);

		if (n <= 0)
			return n ? n : -EIO;
		done += (size_t)n;
	}
	return 0;
}

static int sync_plainly(const struct disk_sync *file)
{
	return TEMP_FAILURE_RETRY(file->folder ? fsync(file->fd) : fdatasync(file->fd)) ? -errno :
											  0;
}

static void sync_by_ring(struct disk *disk, const struct disk_sync *files, int *results,
			 unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct io_uring_sqe *sqe = request(disk);

		io_uring_prep_fsync(sqe, files[i].fd, files[i].folder ? 0 : IORING_FSYNC_DATASYNC);
		io_uring_sqe_set_data64(sqe, i);
	}
	run_ring(disk, results, count);
}

int disk_sync(struct disk *disk, const struct disk_sync *files, unsigned int count)
{
	int results[DISK_SYNC_MAX] = { 0 };
	bool by_ring = disk->has_ring;

	if (by_ring)
		sync_by_ring(disk, files, results, count);
	for (unsigned int i = 0; i < count; i++) {
		int err = by_ring && results[i] != -EAGAIN ? results[i] : sync_plainly(&files[i]);

		/* Some network file systems cannot sync a folder, and have no need to. */
		if (err && !(err == -EINVAL && files[i].folder))
			return err;
	}
	return 0;
}
