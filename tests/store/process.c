// SPDX-License-Identifier: MIT
/* The agent as a process: its deaths, the driver's, and what the user's program sees of it. */
#include <pthread.h>
#include <sys/wait.h>

#include "driver.h"
#include "store/writer.h"

static volatile sig_atomic_t handled;

static void leave_trace(void)
{
	close(open("trace", O_WRONLY | O_CREAT, 0600));
}

static void handle(int sig)
{
	(void)sig;
	handled = 1;
	leave_trace();
}

/* By its first commit the agent has set itself up. */
static pid_t start_and_commit(void)
{
	start();
	live_to += 10;
	TICK_UNTIL(is_committed());
	return saver_state()->agent;
}

static void kill_agent(int sig)
{
	pid_t agent = saver_state()->agent;

	CHECK(agent > 0);
	kill(agent, sig);
	TICK_UNTIL(saver_state()->agent && saver_state()->agent != agent);
}

TEST(killed_agent_is_restarted)
{
	start_and_commit();
	saver_status(xformat("running"));
	new_manifest = xformat("second");
	kill(saver_state()->agent, SIGSTOP);
	live_to += 100;
	saver_flush(PATIENCE);
	kill_agent(SIGKILL);
	TICK_UNTIL(is_committed() && file_holds(STATUS, "running"));
	CHECK(file_holds(MANIFEST, "second"));
	CHECK_EQ(saver_state()->agent_deaths, 1);
	finish_and_check();
}

TEST(agent_killed_just_before_the_finish)
{
	kill(start_and_commit(), SIGKILL);
	live_to += 100;
	saver_status(xformat("finished"));
	finish_and_check();
	CHECK(file_holds(STATUS, "finished"));
}

TEST(agent_that_keeps_dying)
{
	forbid(SCMP_SYS(getdents64), SCMP_ACT_KILL_PROCESS);
	make_job();
	CHECK_EQ(saver_start(&(struct job){ .path = FOLDER, .dir = folder }, &source), 0);
	live_to = 10;
	TICK_UNTIL(saver_state()->agent_deaths >= 6);
	CHECK(!saver_finish(PATIENCE));
	CHECK_EQ(test_count(said(), "protection is lost: the agent keeps dying"), 1);
}

TEST(user_sees_nothing_of_the_agent)
{
	int out[2];
	pid_t agent;
	char byte;

	CHECK_EQ(pipe(out), 0);
	signal(SIGCHLD, handle);
	signal(SIGSEGV, handle);
	pthread_atfork(leave_trace, NULL, NULL);
	atexit(leave_trace);
	agent = start_and_commit();
	CHECK(file_holds(xformat("/proc/%d/comm", agent), "filch-agent\n"));

	close(out[1]);
	CHECK_EQ(read(out[0], &byte, 1), 0);
	CHECK(wait(NULL) < 0 && errno == ECHILD);
	kill_agent(SIGSEGV);
	finish_and_check();
	CHECK(!handled && !test_exists("trace"));
}

TEST(ignored_sigchld_hides_no_death)
{
	signal(SIGCHLD, SIG_IGN);
	start_and_commit();
	kill_agent(SIGKILL);
	finish_and_check();
}

TEST(signals_for_the_group_leave_the_agent_be)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR1 };

	start();
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		kill(saver_state()->agent, signals[i]);
	live_to = 10;
	finish_and_check();
	CHECK_EQ(saver_state()->agent_deaths, 0);
}

TEST(child_of_the_user_cannot_finish_the_job)
{
	pid_t child;

	start_and_commit();
	child = fork();
	if (!child) {
		saver_finish(PATIENCE);
		_exit(0);
	}
	CHECK_EQ(waitpid(child, NULL, 0), child);
	live_to += 10;
	finish_and_check();
	CHECK_EQ(saver_state()->agent_deaths, 0);
}

/* Run @life in a driver that is then killed, and wait until its agent is gone. */
static void kill_driver_after(void (*life)(void))
{
	int ready[2];
	pid_t driver, agent;

	make_job();
	CHECK_EQ(pipe(ready), 0);
	driver = fork();
	if (!driver) {
		agent = start_and_commit();
		life();
		CHECK_EQ(write(ready[1], &agent, sizeof(agent)), sizeof(agent));
		pause();
	}
	close(ready[1]);
	CHECK_EQ(read(ready[0], &agent, sizeof(agent)), sizeof(agent));
	kill(driver, SIGKILL);
	WAIT_FOR(!pid_alive(agent));
}

/* The agent is stopped with facts unread, and the user's child keeps the socket open. */
static void flush_and_fork(void)
{
	kill(saver_state()->agent, SIGSTOP);
	live_to = 500;
	saver_flush(PATIENCE);
	if (!fork())
		pause();
}

static void check_last_commit(void)
{
	kill_driver_after(flush_and_fork);
	CHECK_STR(load(), "");
	CHECK(saw_all(0, 500));
}

TEST(agent_commits_and_goes_with_the_driver)
{
	check_last_commit();
}

TEST(agent_goes_with_the_driver_on_an_old_kernel)
{
	forbid(SCMP_SYS(pidfd_open), SCMP_ACT_ERRNO(ENOSYS));
	forbid(SCMP_SYS(close_range), SCMP_ACT_ERRNO(ENOSYS));
	check_last_commit();
}

static void hang_agent(void)
{
	CHECK_EQ(mkfifo(MANIFEST ".new", 0600), 0);
	new_manifest = xformat("second");
	saver_flush(PATIENCE);
}

TEST(hung_agent_goes_with_the_driver)
{
	kill_driver_after(hang_agent);
}

static _Noreturn void churn(void)
{
	setpgid(0, 0);
	start();
	for (;;) {
		live_to += 1;
		saver_flush(PATIENCE);
		test_pause();
	}
}

TEST(repeated_kills_of_everything)
{
	start();
	live_to = 40000;
	finish_and_check();
	for (unsigned int seed = 1; seed <= 40; seed++) {
		pid_t driver = fork();

		if (!driver)
			churn();
		setpgid(driver, driver);
		srandom(seed);
		usleep((useconds_t)(random() % 20000));
		kill(-driver, SIGKILL);
		CHECK_EQ(waitpid(driver, NULL, 0), driver);
		WAIT_FOR(!pids_where(PID_GROUP, driver).count);
		CHECK_LACKS(load(), "damaged");
		CHECK(saw_all(0, 40000));
		CHECK_LE(segments().gl_pathc, SEGMENTS_MAX);
	}
}
