// SPDX-License-Identifier: MIT
#include "store/device.h"

#include <errno.h>
#include <glob.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/id.h"
#include "store/sysfs.h"

/* A mount or a loop device can name a path that now leads back to itself. */
#define DEPTH_MAX 16

struct walk {
	const char *sys, *mounts;
	uint64_t machine;
	unsigned int depth;
	struct device *device;
};

static int follow_path(struct walk walk, const char *path);

/* @key tells the part from all others on this machine, and if it is @shared, anywhere. */
static void add_part(const struct walk *walk, const char *name, const char *key, bool shared,
		     const char *disk)
{
	struct device *device = walk->device;
	struct device_part part = { .id = checksum(key, strlen(key), shared ? 0 : walk->machine) };
	size_t used = strlen(device->name);

	for (unsigned int i = 0; i < device->count; i++)
		if (device->parts[i].id == part.id)
			return;
	device->shared = shared && (device->shared || !device->count);
	if (device->count == DEVICE_PARTS_MAX)
		return;
	snprintf(part.disk, sizeof(part.disk), "%s", disk);
	device->parts[device->count++] = part;
	snprintf(device->name + used, sizeof(device->name) - used, "%s%s", used ? "+" : "", name);
}

static void add_labelled(const struct walk *walk, const char *label, const char *text, size_t size,
			 bool shared)
{
	char *name = xformat("%s %.*s", label, (int)size, text);

	add_part(walk, name, name, shared, "");
	free(name);
}

/* What @pattern matches in @folder, whose own name is no pattern. To be given to globfree(). */
static glob_t matches(const char *folder, const char *pattern)
{
	char *full = xalloc(2 * strlen(folder) + strlen(pattern) + 2), *end = full;
	glob_t found = { 0 };

	for (; *folder; folder++)
		end += sprintf(end, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
	sprintf(end, "/%s", pattern);
	glob(full, 0, NULL, &found);
	free(full);
	return found;
}

static bool exists(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return path_join(path, folder, name) && !access(path, F_OK);
}

/* A namespace's device is its controller, or with multipath a subsystem that has several. */
static bool is_on_fabric(const char *disk)
{
	glob_t controllers = matches(disk, "device/nvme[0-9]*/transport");
	char transport[PATH_MAX];

	if (!sysfs_line(transport, disk, "device/transport") && controllers.gl_pathc)
		sysfs_line(transport, "/", controllers.gl_pathv[0]);
	globfree(&controllers);
	/* iSCSI and Fibre Channel show in the place of the disk. */
	return (*transport && strcmp(transport, "pcie") != 0 && strcmp(transport, "loop") != 0) ||
	       strstr(disk, "/session") || strstr(disk, "/rport-");
}

/* One namespace can have two names here, and has other names on other machines. */
static void add_disk(const struct walk *walk, const char *disk)
{
	const char *name = strrchr(disk, '/') + 1;
	bool on_fabric = is_on_fabric(disk);
	char id[PATH_MAX];

	/* A local SCSI disk's id is left aside: USB bridges give many disks the same one. */
	if (sysfs_line(id, disk, "wwid") || (on_fabric && sysfs_line(id, disk, "device/wwid")))
		add_part(walk, name, id, on_fabric, name);
	else
		add_part(walk, name, name, false, name);
}

/* A loop device outlives its file's name, but not the folder's file system. */
static bool follow_file(struct walk walk, char *file)
{
	char *slash = strrchr(file, '/');

	if (!follow_path(walk, file))
		return true;
	if (!slash || !strstr(slash, " (deleted)"))
		return false;
	slash[1] = '\0';
	return !follow_path(walk, file);
}

static bool follow_all(struct walk walk, const char *folder, const char *pattern);

/* @link leads to a block device's folder in sysfs. */
static bool follow_block(struct walk walk, const char *link)
{
	char disk[PATH_MAX], file[PATH_MAX];

	if (++walk.depth > DEPTH_MAX || !realpath(link, disk))
		return false;
	if (exists(disk, "partition"))
		*strrchr(disk, '/') = '\0';
	if (sysfs_line(file, disk, "loop/backing_file") && follow_file(walk, file))
		return true;
	if (!follow_all(walk, disk, "slaves/*"))
		add_disk(&walk, disk);
	return true;
}

static bool follow_all(struct walk walk, const char *folder, const char *pattern)
{
	glob_t found = matches(folder, pattern);
	bool any = false;

	for (size_t i = 0; i < found.gl_pathc; i++)
		any |= follow_block(walk, found.gl_pathv[i]);
	globfree(&found);
	return any;
}

static char *link_of(const struct walk *walk, dev_t number)
{
	return xformat("%s/dev/block/%u:%u", walk->sys, major(number), minor(number));
}

static bool follow_number(struct walk walk, dev_t number)
{
	char *link = link_of(&walk, number);
	bool found = follow_block(walk, link);

	free(link);
	return found;
}

/* The mount names one device of what may be several. */
static bool follow_btrfs(struct walk walk, dev_t number)
{
	char *link = link_of(&walk, number), disk[PATH_MAX];
	bool found = realpath(link, disk);
	char *pattern = xformat("fs/btrfs/*/devices%s", found ? strrchr(disk, '/') : "/");
	glob_t own = matches(walk.sys, pattern);

	found = found && own.gl_pathc;
	if (found) {
		*strrchr(own.gl_pathv[0], '/') = '\0';
		found = follow_all(walk, own.gl_pathv[0], "*");
	}
	globfree(&own);
	free(pattern);
	free(link);
	return found;
}

/* The value of the mount option that starts with @key, to be freed; or NULL. */
static char *option_of(const struct mntent *mount, const char *key)
{
	const char *option = hasmntopt(mount, key);

	if (!option || option[strlen(key)] != '=')
		return NULL;
	option += strlen(key) + 1;
	return xformat("%.*s", (int)strcspn(option, ","), option);
}

/* From the address that the kernel dialled, or from //HOST/SHARE or [USER@]HOST:PATH. */
static bool add_server(const struct walk *walk, const struct mntent *mount)
{
	const char *source = mount->mnt_fsname, *end = strstr(source, ":/") ?: strchr(source, ':');
	char *address = option_of(mount, "addr");

	if (address) {
		source = address;
		end = strchr(source, '\0');
	} else if (!strncmp(source, "//", 2)) {
		source += 2;
		end = strchrnul(source, '/');
	} else if (end && !strcmp(mount->mnt_type, "fuse.sshfs") &&
		   memchr(source, '@', end - source)) {
		source = strchr(source, '@') + 1;
	}
	if (end)
		add_labelled(walk, "server", source, end - source, true);
	free(address);
	return end;
}

static bool is_among(const char *type, const char *const *types)
{
	while (*types && strcmp(*types, type) != 0)
		types++;
	return *types;
}

static bool follow_source(struct walk walk, const struct mntent *mount)
{
	char *upper = option_of(mount, "upperdir");
	bool found = upper && !follow_path(walk, upper);
	struct stat st;

	free(upper);
	if (found || *mount->mnt_fsname != '/' || mount->mnt_fsname[1] == '/' ||
	    stat(mount->mnt_fsname, &st) || !S_ISBLK(st.st_mode))
		return found;
	return (!strcmp(mount->mnt_type, "btrfs") && follow_btrfs(walk, st.st_rdev)) ||
	       follow_number(walk, st.st_rdev);
}

static void follow_mount(struct walk walk, const struct mntent *mount)
{
	static const char *const in_memory[] = { "tmpfs", "ramfs", "devtmpfs", "rootfs", NULL };
	static const char *const serverless[] = { "9p",	    "virtiofs", "gpfs", "beegfs",
						  "wekafs", "ceph",	"afs",	NULL };
	const char *type = mount->mnt_type, *source = mount->mnt_fsname;

	if (is_among(type, in_memory))
		add_part(&walk, "memory", "memory", false, "");
	else if (!strcmp(type, "zfs"))
		add_labelled(&walk, type, source, strcspn(source, "/"), false);
	else if (!follow_source(walk, mount) && !add_server(&walk, mount))
		add_labelled(&walk, type, source, strlen(source), is_among(type, serverless));
}

/* The deepest mount above @real, and of several in one place the last. */
static bool follow_mount_of(struct walk walk, const char *real)
{
	char lines[2][4 * PATH_MAX];
	FILE *table = setmntent(walk.mounts, "re");
	struct mntent entry, best = { 0 };
	unsigned int free_line = 0;

	if (!table)
		return false;
	while (getmntent_r(table, &entry, lines[free_line], sizeof(*lines))) {
		if (!path_beneath(real, entry.mnt_dir) ||
		    (best.mnt_dir && strlen(entry.mnt_dir) < strlen(best.mnt_dir)))
			continue;
		best = entry;
		free_line ^= 1;
	}
	endmntent(table);
	if (best.mnt_dir)
		follow_mount(walk, &best);
	return best.mnt_dir;
}

static int follow_path(struct walk walk, const char *path)
{
	char real[PATH_MAX], *name;
	struct stat st;
	dev_t number;

	if (++walk.depth > DEPTH_MAX)
		return -ELOOP;
	if (stat(path, &st) || !realpath(path, real))
		return -errno;
	number = S_ISBLK(st.st_mode) ? st.st_rdev : st.st_dev;
	if (follow_number(walk, number) || (!S_ISBLK(st.st_mode) && follow_mount_of(walk, real)))
		return 0;
	name = xformat("device %u:%u", major(number), minor(number));
	add_part(&walk, name, name, false, "");
	free(name);
	return 0;
}

int device_find_in(const char *sys, const char *mounts, const char *path, struct device *device)
{
	struct walk walk = { sys, mounts, .device = device };
	char boot[PATH_MAX];

	/* Unlike a host's name, this is the same for the containers that share its disks. */
	if (!sysfs_line(boot, "/proc", "sys/kernel/random/boot_id"))
		gethostname(boot, sizeof(boot));
	walk.machine = checksum(boot, strlen(boot), 0);
	*device = (struct device){ 0 };
	return follow_path(walk, path);
}

int device_find(const char *path, struct device *device)
{
	return device_find_in(SYSFS, "/proc/self/mounts", path, device);
}
