/* SPDX-License-Identifier: MIT */
/* Running progs/steps.c as a job, and checking what becomes of the folder. */
#ifndef TESTS_JOB_STEPS_H
#define TESTS_JOB_STEPS_H

#include "harness/jobs.h"

#define steps(...) start_job(1, test_prog("steps"), __VA_ARGS__)

/* In a script, `run` is `filch run --job JOB`, $STEPPER the program and $FILCH the command. */
static inline struct prog *script(const char *text)
{
	setenv("FILCH", built("bin/filch"), 1);
	setenv("STEPPER", built("tests/job/progs/steps"), 1);
	return prog_start("bash", "-c",
			  xformat("run() { \"$FILCH\" run -w 1 --job " JOB " \"$@\"; }; %s", text));
}

#define SHELL(text) CHECK_EXIT(script(text), 0)

/* Every name, time and byte in a folder. */
static inline char *snapshot(const char *folder)
{
	return CHECK_EXIT(prog_run("find", folder, "-printf", "%p %i %T@ %C@\n", "-type", "f",
				   "-exec", "cksum", "{}", ";"),
			  0)
		->out;
}

/* @start, which starts a program, ends with @status and one line, and leaves JOB as it was. */
#define CHECK_REFUSED(start, status, cause)                     \
	do {                                                    \
		const char *before_ = snapshot(JOB);            \
		struct prog *prog_ = CHECK_EXIT(start, status); \
                                                                \
		CHECK_HAS(prog_->err, cause);                   \
		CHECK_EQ(test_count(prog_->err, "\n"), 1);      \
		CHECK_STR(snapshot(JOB), before_);              \
	} while (0)

/* @start finds a finished job, and runs no task again. */
#define CHECK_RESUMES(start)                         \
	do {                                         \
		unsigned int tasks_ = marks("task"); \
                                                     \
		CHECK_EXIT(start, 0);                \
		CHECK_EQ(marks("task"), tasks_);     \
	} while (0)

#endif
