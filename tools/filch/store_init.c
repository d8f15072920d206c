// SPDX-License-Identifier: MIT
/* filch store init [--force] DEVICE */
#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/path.h"
#include "command.h"
#include "store/raw_seat.h"

#define UNTOUCHED "nothing was changed"

static int refuse_busy(const char *path, dev_t device)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount = NULL;
	struct stat st;

	while (mounts && (mount = getmntent(mounts)))
		if (*mount->mnt_fsname == '/' && !stat(mount->mnt_fsname, &st) &&
		    S_ISBLK(st.st_mode) && st.st_rdev == device)
			break;
	if (mount)
		say("%s is mounted on %s; " UNTOUCHED, quoted(path), quoted(mount->mnt_dir));
	else
		say("%s is in use: by a mounted partition, swap, RAID, the device mapper or a program; see lsblk and fuser; " UNTOUCHED,
		    quoted(path));
	if (mounts)
		endmntent(mounts);
	return EX_IOERR;
}

static int check_signatures(const char *path)
{
	blkid_probe probe = blkid_new_probe_from_filename(path);
	const char *type = NULL, *what = NULL;
	int found = -1, status = 0;

	if (probe) {
		blkid_probe_enable_partitions(probe, true);
		blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_BADCSUM);
		found = blkid_do_probe(probe);
	}
	if (found < 0)
		status =
			refuse(EX_IOERR, "cannot tell what %s holds: %m; " UNTOUCHED, quoted(path));
	else if (!found && !blkid_probe_lookup_value(probe, "PTTYPE", &type, NULL))
		what = "a partition table";
	else if (!found && !blkid_probe_lookup_value(probe, "TYPE", &type, NULL))
		what = "a file system or volume";
	else if (!found)
		what = "a signature";
	if (what)
		status = refuse(
			EX_DATAERR,
			"%s holds %s (%s); if none of it is needed, erase it with wipefs -a; " UNTOUCHED,
			quoted(path), what, type ?: "unknown");
	blkid_free_probe(probe);
	return status;
}

static int check_idle(struct volume *volume, const char *path)
{
	for (unsigned int seat = 0; seat < SEATS_MAX; seat++)
		if (volume->ops->is_locked(volume, SEAT_LOCK(seat)))
			return refuse(EX_IOERR,
				      "%s is in use by a running job; stop that first; " UNTOUCHED,
				      quoted(path));
	return 0;
}

struct tally {
	struct raw raw;
	unsigned int unfenced;
};

static int count_unfenced(const struct seat_view *seat, void *arg)
{
	struct tally *tally = arg;

	tally->unfenced += seat_fate(&tally->raw, seat) != WRITER_GONE;
	return 0;
}

static int check_fenced(const struct site *site)
{
	struct tally tally = { 0 };
	int err = raw_open(&tally.raw, site, O_RDONLY, false);

	if (!err) {
		err = raw_visit(&tally.raw, count_unfenced, &tally);
		raw_close(&tally.raw);
	}
	if (err)
		return refuse(EX_IOERR, "cannot read %s: %s; " UNTOUCHED, quoted(site->path),
			      site_strerror(err));
	if (!tally.unfenced)
		return 0;
	return refuse(
		EX_DATAERR,
		"%s has writers on other hosts that never signed off (%u), and could still write; once those hosts have rebooted or disconnected, use --force; " UNTOUCHED,
		quoted(site->path), tally.unfenced);
}

static int check_store(const struct site *site)
{
	struct site_identity identity = site_identify(site);

	switch (identity.state) {
	case SITE_UNFORMATTED:
		return 0;
	case SITE_BLANK:
		return check_fenced(site);
	case SITE_OWNED:
		return refuse(
			EX_DATAERR,
			"%s holds a job's store; free it with filch clean on that job, or use --force if no host runs the job; " UNTOUCHED,
			quoted(site->path));
	default:
		return site_refuse(site, &identity, 0);
	}
}

static int format(struct volume *volume, const char *path)
{
	int err;

	if (volume->size < RAW_SIZE_MIN)
		return refuse(EX_IOERR, "%s is too small: a store takes %zu MiB or more",
			      quoted(path), RAW_SIZE_MIN / MIB);
	err = raw_format(volume);
	if (err)
		return refuse(
			EX_IOERR,
			"cannot write to %s: %s; it is no store until filch store init succeeds",
			quoted(path), site_strerror(err));
	printf("%s is an empty store of %s\n", quoted(path), size_text((json_int_t)volume->size));
	return 0;
}

static int init(const char *path, bool force)
{
	struct volume volume;
	struct stat st;
	int status, err;

	if (stat(path, &st))
		return refuse(EX_IOERR, "cannot find the device %s: %m", quoted(path));
	if (!S_ISBLK(st.st_mode))
		return refuse(
			EX_USAGE,
			"%s is not a block device; a folder needs no formatting, and a DAX device goes to --pool",
			quoted(path));
	/* O_EXCL also keeps it from being mounted meanwhile. */
	err = volume_open_device(&volume, path, O_RDWR | O_EXCL, false);
	if (err == -EBUSY)
		return refuse_busy(path, st.st_rdev);
	if (err)
		return refuse(EX_IOERR, "cannot open %s for writing: %s", quoted(path),
			      site_strerror(err));
	status = check_idle(&volume, path) ?: check_signatures(path);
	if (!status && !force)
		status = check_store(&(struct site){ .path = path });
	if (!status)
		status = format(&volume, path);
	volume.ops->close(&volume);
	return status;
}

int command_store_init(int argc, char **argv)
{
	bool force;
	int status = parse_flag(argc, argv, "force", &force);

	if (status != GO_ON)
		return status;
	if (argc - optind != 1)
		return refuse(EX_USAGE, "store init takes one device; see filch --help");
	return init(argv[optind], force);
}
