// SPDX-License-Identifier: MIT
/*
 * A job whose store "hung" stops answering: at the first look with the flag "hang-look", and in
 * the middle of reading with "hang-read". With an argument, its task fails.
 */
#include <filch.h>
#include <sys/syscall.h>

#include "harness/marks.h"

static void hang_if(const char *flag, const char *path)
{
	while (strstr(path, "/hung") && flag_is_up(flag))
		pause();
}

int stat(const char *path, struct stat *st)
{
	hang_if("hang-look", path);
	return fstatat(AT_FDCWD, path, st, 0);
}

ssize_t pread(int fd, void *to, size_t size, off_t offset)
{
	char link[32], path[4096] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, ".seg"))
		hang_if("hang-read", path);
	return syscall(SYS_pread64, fd, to, size, offset);
}

FILCH_TASK(int, answer, (int, fails))
{
	mark("answer");
	if (fails)
		filch_fail("as was asked");
	return 42;
}

int main(int argc, char **argv)
{
	printf("%d\n", filch_run(answer, mode_is("fail")));
}
