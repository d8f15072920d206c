// SPDX-License-Identifier: MIT
/* `filch status`, `filch jobs` and `filch clean`. */
#include "job/folder.h"
#include "job/steps.h"

#define filch(...) prog_run(built("bin/filch"), __VA_ARGS__)

static struct prog *start_waiting(const char *job)
{
	struct prog *prog = prog_start(built("bin/filch"), "run", "-w", "2", "--job", job,
				       built("tests/job/progs/steps"), xformat("@wait:%s.go", job));

	marker(xformat("%s.go", job));
	return prog;
}

static void finish(const char *job, const char *argument)
{
	CHECK_EXIT(filch("run", "--job", job, built("tests/job/progs/steps"), "run", argument), 0);
}

/* Jobs named running, stopped and finished. Returns the one that runs. */
static struct prog *three_jobs(void)
{
	finish("finished", "x");
	kill_everything(start_waiting("stopped"));
	return start_waiting("running");
}

TEST(status_follows_a_job)
{
	struct prog *prog = start_waiting(JOB);
	struct job_view job = job_await(2);
	const char *text = CHECK_EXIT(filch("status", JOB), 0)->out;

	CHECK_EQ(job.driver, prog->pid);
	CHECK_EQ(job.master, marker(JOB ".go"));
	CHECK_HAS(text, "state       running\n");
	CHECK_HAS(text, xformat("%d (master)\n", job.master));
	flag_raise(JOB ".go");
	CHECK_EXIT(prog, 0);
	job = job_look();
	CHECK_STR(job.state, "finished");
	CHECK(!job.driver && !job.workers);
	CHECK_HAS(filch("status", JOB, "--json")->out, "\"protection\": \"on\"");
	CHECK_HAS(filch("status", JOB, "--json")->out, "\"steals\"");
}

TEST(a_killed_job_is_stopped_and_has_no_pids)
{
	struct prog *prog = start_waiting(JOB);
	struct job_view job = job_await(2);

	CHECK_EQ(job.workers, 2);
	kill_everything(prog);
	CHECK_HAS(test_read(JOB "/status.json", NULL), "running");
	job = job_look();
	CHECK_STR(job.state, "stopped");
	CHECK(!job.driver && !job.agent && !job.workers);
}

TEST(a_held_job_runs_whatever_its_status_file_says)
{
	struct kept_fd lock;

	finish(JOB, "x");
	CHECK_EQ(folder_announce(open(JOB, O_RDONLY), &lock), 0);
	CHECK_STR(job_look().state, "running");
	CHECK_EQ(job_look().driver, getpid());
	CHECK(!unlink(JOB "/status.json"));
	CHECK_STR(job_look().state, "running");
	fd_release(&lock);
	test_write(JOB "/status.json", "{\"sta");
	CHECK_STR(job_look().state, "stopped");
}

TEST(jobs_lists_each_with_its_state_and_command)
{
	CHECK_HAS(CHECK_EXIT(filch("jobs"), 0)->out, "no jobs");
	three_jobs();
	finish("finished", "x");
	CHECK_STR(
		SHELL("\"$FILCH\" jobs | awk '{ sub(\".*/\", \"\", $4); print $1, $4, $6 }'")->out,
		"STATE COMMAND \nfinished finished run\nrunning running @wait:running.go\n"
		"stopped stopped @wait:stopped.go\n");
	CHECK_EQ(test_count(CHECK_EXIT(filch("jobs", "--json"), 0)->out, "\"state\""), 3);
}

TEST(users_text_stays_text)
{
	finish("a\n\x1b[2J", "$(reboot) \x1b]0;");
	CHECK_HAS(filch("jobs")->out, "a\\012\\033[2J'");
	CHECK_HAS(filch("status", "a\n\x1b[2J")->out, " run $'$(reboot) \\033]0;'\n");
	CHECK_LACKS(filch("jobs")->out, "\x1b");
	CHECK_LACKS(filch("status", "a\n\x1b[2J")->out, "\x1b");
	CHECK_LACKS(CHECK_EXIT(filch("clean", "a\n\x1b[2J"), 0)->out, "\x1b");
}

TEST(clean_removes_named_jobs_but_no_running_one)
{
	struct prog *running = three_jobs();

	CHECK_HAS(CHECK_EXIT(filch("clean", "stopped", "running", "finished/"), 65)->err, "in use");
	CHECK(!test_exists("stopped") && !test_exists("finished"));
	CHECK(test_exists("running/job.json"));
	CHECK_EQ(test_count(filch("jobs")->out, "\n"), 2);
	flag_raise("running.go");
	CHECK_EXIT(running, 0);
}

TEST(clean_finished_keeps_the_rest)
{
	three_jobs();
	CHECK_HAS(CHECK_EXIT(filch("clean", "--finished"), 0)->out, "kept 2 unfinished");
	CHECK(!test_exists("finished"));
	CHECK(test_exists("stopped/job.json") && test_exists("running/job.json"));
}

TEST(bare_clean_only_forgets)
{
	finish("gone", "x");
	finish(JOB, "x");
	SHELL("rm -r gone");
	CHECK_LACKS(filch("jobs")->out, "/gone");
	CHECK_HAS(CHECK_EXIT(filch("clean"), 0)->out, "/gone, which is gone");
	CHECK_STR(filch("clean")->out, "kept 1 finished: remove with filch clean --finished\n");
	CHECK(test_exists(JOB "/job.json"));
}

TEST(clean_never_removes_other_files)
{
	finish(JOB, "x");
	test_write(JOB "/notes", "keep");
	CHECK_REFUSED(filch("clean", JOB), 65, "such as notes");
	CHECK_REFUSED(filch("clean", "--finished"), 65, "such as notes");
	SHELL("rm -r " JOB "; mkdir " JOB "; echo '{}' >" JOB "/job.json");
	CHECK_REFUSED(filch("clean", JOB), 64, "not a job folder");
}
