// SPDX-License-Identifier: MIT
#include "node/transcript_publisher.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "node/agent.h"

/* Main's writes give no signal, so a lead looks this often. */
#define LOOK_NS (20 * MSEC)
/* Once the driver is gone, how long a reader may take nothing. */
#define PATIENCE_NS (700 * MSEC)

/* The publisher's descriptors. */
enum {
	TRANSCRIPT = STDIN_FILENO,
	STREAM = STDOUT_FILENO
};

static struct {
	struct publisher_orders *orders;
	uint32_t term, asked;
	struct sink shown, kept;
	struct sink_target kept_target;
} pub;

void publisher_ring(struct publisher_orders *orders)
{
	orders->bell++;
	syscall(SYS_futex, &orders->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void publisher_listen(struct publisher_orders *orders, uint32_t heard, uint64_t ns)
{
	struct timespec limit = { (time_t)(ns / SEC), (long)(ns % SEC) };

	syscall(SYS_futex, &orders->bell, FUTEX_WAIT, heard, &limit, NULL, 0);
}

static void complain(const struct sink *sink, const char *failure, const char *remedy)
{
	static char line[PATH_MAX + 256];
	int size = snprintf(line, sizeof(line), "filch: %s%s: %s%s\n", failure, sink->target->name,
			    strerrordesc_np(sink->error), remedy);

	if (write(STDERR_FILENO, line, (size_t)size) < 0)
		return;
}

static void complain_of_shown(void)
{
	if (pub.shown.target->path[0])
		complain(&pub.shown, "cannot write the output to ",
			 "; mend that, or name another file with --stdout");
	else
		complain(&pub.shown, "cannot write to standard output", "");
}

static enum sink_state advance(struct sink *sink, uint64_t length, bool settle)
{
	if (settle)
		return sink_settle(sink, TRANSCRIPT, length, pub.asked && pub.orders->whole);
	return sink_step(sink, TRANSCRIPT, length);
}

static enum sink_state advance_shown(uint64_t length, bool settle)
{
	const struct itimerval tick = { { 0, LOOK_NS / USEC }, { 0, LOOK_NS / USEC } };
	bool stream = !pub.shown.target->is_file;
	enum sink_state state;

	if (pub.shown.error)
		return SINK_IDLE;
	/* The descriptor is shared, so it cannot be made non-blocking. */
	if (stream)
		setitimer(ITIMER_REAL, &tick, NULL);
	state = advance(&pub.shown, length, settle);
	if (stream)
		setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	if (!pub.shown.error)
		return state;
	sink_leave(&pub.shown);
	if (pub.shown.error != EPIPE)
		complain_of_shown();
	else if (getppid() == pub.orders->driver)
		kill(pub.orders->driver, SIGPIPE);
	return state;
}

/* Like the store, the job's copy is no reason to fail a run. A part must not pass for it. */
static enum sink_state advance_kept(uint64_t length, bool settle)
{
	enum sink_state state;

	if (!pub.kept_target.is_file || pub.kept.error)
		return SINK_IDLE;
	state = advance(&pub.kept, length, settle);
	if (!pub.kept.error)
		return state;
	complain(&pub.kept, "cannot keep the output in ", "; filch output will not have it");
	if (sink_in_place(&pub.kept))
		unlink(pub.kept_target.path);
	sink_leave(&pub.kept);
	return state;
}

static enum sink_state publish(bool settle)
{
	enum sink_state shown, kept;
	struct stat st;

	if (!(pub.term % 2) || fstat(TRANSCRIPT, &st))
		return SINK_IDLE;
	shown = advance_shown((uint64_t)st.st_size, settle);
	/* No sync until the reader has all, or each of its pauses would cost one. */
	kept = advance_kept((uint64_t)st.st_size, settle && shown == SINK_IDLE);
	return kept == SINK_MOVED || shown == SINK_IDLE ? kept : shown;
}

static void take_role(uint32_t term)
{
	struct publisher_orders *orders = pub.orders;

	sink_leave(&pub.shown);
	sink_leave(&pub.kept);
	pub.term = term;
	pub.kept_target = orders->kept;
	pub.kept = (struct sink){ &pub.kept_target, -1, .afresh = orders->first };
	if (orders->shown.is_file)
		pub.shown = (struct sink){ &orders->shown, -1, .afresh = orders->first };
}

/* The disk may have room again by the end. */
static void begin_settling(uint32_t asked)
{
	if (!pub.asked) {
		pub.kept.error = 0;
		if (pub.shown.target->is_file)
			pub.shown.error = 0;
	}
	pub.asked = asked;
}

static void report_settled(void)
{
	struct publisher_orders *orders = pub.orders;

	/* The driver has lived through its SIGPIPE. */
	if (pub.shown.error == EPIPE && !orders->status)
		complain_of_shown();
	orders->status = pub.shown.error && pub.term % 2 ? EX_IOERR : 0;
	orders->settled = pub.asked;
	publisher_ring(orders);
}

static void serve(void)
{
	struct publisher_orders *orders = pub.orders;

	while (getppid() == orders->driver) {
		uint32_t heard = orders->bell, asked = orders->asked;
		bool settle = asked != orders->settled;
		enum sink_state state;

		while (orders->term != pub.term)
			take_role(orders->term);
		if (settle)
			begin_settling(asked);
		state = publish(settle);
		if (settle && state == SINK_IDLE)
			report_settled();
		if (state != SINK_MOVED)
			publisher_listen(orders, heard,
					 state == SINK_BLOCKED ? LOOK_NS / 10 :
					 pub.term % 2	       ? LOOK_NS :
								 SEC);
	}
}

static void wind_up(void)
{
	struct publisher_orders *orders = pub.orders;
	uint64_t moved_at = now_ns();
	enum sink_state state;

	if (orders->unclaimed)
		orders->term |= 1;
	if (orders->term != pub.term)
		take_role(orders->term);
	while ((state = publish(true)) != SINK_IDLE) {
		if (state == SINK_MOVED)
			moved_at = now_ns();
		else if (now_ns() - moved_at > PATIENCE_NS)
			break;
		else
			usleep(LOOK_NS / 10 / USEC);
	}
	sink_leave(&pub.shown);
	sink_leave(&pub.kept);
}

static void interrupt(int number)
{
	(void)number;
}

/* All other signals stay blocked: those that reach a whole process group are the driver's. */
static void hear(int number)
{
	sigset_t set;

	sigaction(number, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static _Noreturn void become_publisher(struct publisher_orders *orders, int transcript)
{
	inputs_pause();
	prctl(PR_SET_NAME, "filch-output");
	/* SIGCONT, for a publisher that was stopped must wake to see the death. */
	prctl(PR_SET_PDEATHSIG, SIGCONT);
	hear(SIGCONT);
	hear(SIGALRM);
	dup2(transcript, TRANSCRIPT);
	/* Without a stream, writes must fail, and not go to the transcript. */
	if (dup2(orders->shown_fd, STREAM) < 0)
		dup2(open("/dev/null", O_RDONLY), STREAM);
	closefrom(STDERR_FILENO + 1);

	pub.orders = orders;
	pub.shown =
		(struct sink){ &orders->shown, orders->shown.path[0] ? -1 : STREAM, .error = 0 };
	pub.kept = (struct sink){ &pub.kept_target, -1, .error = 0 };
	serve();
	wind_up();
	_exit(0);
}

pid_t publisher_spawn(struct publisher_orders *orders, int transcript)
{
	pid_t pid = agent_clone();

	if (!pid)
		become_publisher(orders, transcript);
	return pid;
}
