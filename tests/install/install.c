// SPDX-License-Identifier: MIT
/* A user's first steps: install, build fib.c elsewhere with pkg-config, kill it and resume. */
#include "harness/jobs.h"

static struct prog *shell(const char *command)
{
	return CHECK_EXIT(prog_start("sh", "-ec", command), 0);
}

static void make_install(const char *where)
{
	unsetenv("MAKEFLAGS");
	shell(xformat("make -C '%s' B='%s' install %s", in_source(""), realpath(built(""), NULL),
		      where));
}

static void install_here(void)
{
	char *here = getcwd(NULL, 0);

	make_install("PREFIX=\"$PWD/prefix\"");
	unsetenv("LD_LIBRARY_PATH");
	setenv("PATH", xformat("%s/prefix/bin:%s", here, getenv("PATH")), 1);
	setenv("PKG_CONFIG_PATH", xformat("%s/prefix/lib/pkgconfig", here), 1);
	test_write("fib.c", test_read(in_source("tests/install/fib.c.in"), NULL));
}

static bool has_stored_work(void)
{
	return strtol(prog_run("sh", "-c", "cat " JOB "/*.seg | wc -c")->out, NULL, 10) > 1000;
}

TEST(build_with_pkg_config_and_resume_after_kill_9)
{
	const char *const *command =
		ARGV("filch", "run", "-w", "2", "--stats", "--job", JOB, "--", "./fib", "46");
	struct prog *prog;

	install_here();
	shell("cc -O2 fib.c $(pkg-config --cflags --libs filch) -o fib");
	CHECK_HAS(shell("ldd ./fib")->out, "/prefix/lib/libfilch.so.0");
	CHECK_PRINTS(prog_start("./fib", "30"), "832040\n");

	prog = prog_startv(command, NULL);
	WAIT_FOR(has_stored_work());
	CHECK(kill(prog->pid, SIGKILL) == 0);
	CHECK_EXIT(prog, 128 + SIGKILL);
	CHECK_GE(stats_of(CHECK_PRINTS(prog_startv(command, NULL), "1836311903\n")).reused, 1);
}

/* The program has functions named as the library's internal ones are. */
TEST(the_static_library_keeps_its_names_to_itself)
{
	install_here();
	test_write(
		"own.c",
		"#include <stdlib.h>\nvoid say(void) { abort(); }\nvoid xalloc(void) { abort(); }\n");
	shell("cc -O2 fib.c own.c $(pkg-config --cflags filch) prefix/lib/libfilch.a -Wl,--as-needed "
	      "$(pkg-config --static --libs filch) -o fib");
	CHECK_LACKS(shell("ldd ./fib")->out, "libfilch");
	CHECK_PRINTS(start_job(2, "./fib", "30"), "832040\n");
}

TEST(destdir_is_not_in_what_is_installed)
{
	make_install("DESTDIR=\"$PWD/stage\" PREFIX=/opt/filch");
	CHECK(chdir("stage/opt/filch") == 0);
	CHECK_HAS(test_read("lib/pkgconfig/filch.pc", NULL), "prefix=/opt/filch\n");
	CHECK_LACKS(test_read("lib/pkgconfig/filch.pc", NULL), "stage");
	CHECK(test_exists("bin/filch") && test_exists("include/filch.h") &&
	      test_exists("lib/libfilch.so"));
	CHECK(test_exists("share/man/man1/filch.1") && test_exists("share/man/man3/filch.3"));
}

TEST(the_shared_library_exports_its_api_and_stand_ins_for_libc)
{
	char *exported =
		shell(xformat("nm -D --defined-only -j '%s'", built("lib/libfilch.so")))->out;
	char *libc = shell("nm -D --defined-only -j \"$(cc -print-file-name=libc.so.6)\"")->out;

	CHECK_HAS(exported, "filch__run@@FILCH_");
	for (char *name; *(name = strsep(&exported, "\n"));)
		if (strncasecmp(name, "filch_", strlen("filch_")) != 0 &&
		    !strstr(libc, xformat("\n%s@", name)))
			FAIL("%s is exported", name);
}

TEST(make_names_a_missing_package)
{
	struct prog *make;

	unsetenv("MAKEFLAGS");
	unsetenv("PKG_CONFIG_PATH");
	setenv("PKG_CONFIG_LIBDIR", "/nonexistent", 1);
	make = prog_start("make", "-C", in_source(""), xformat("B=%s/build", getcwd(NULL, 0)));
	CHECK_HAS(CHECK_EXIT(make, 2)->err, "apt-get install libpmemobj-dev liburing-dev");
}
