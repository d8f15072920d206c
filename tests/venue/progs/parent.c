// SPDX-License-Identifier: MIT
/* A filch program that becomes the shell command in its argument. */
#include <filch.h>
#include <unistd.h>

FILCH_TASK(int, nothing)
{
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 2)
		execlp("sh", "sh", "-c", argv[1], (char *)NULL);
	return 1 + filch_run(nothing);
}
