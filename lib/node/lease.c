// SPDX-License-Identifier: MIT
/* The driver's side: it tells the agent where to send, shows it life, and replaces it. */
#include "node/lease.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "node/agent.h"
#include "node/lease_agent.h"

/* Between looks at the agent, which cost a system call. */
#define CHECK_EVERY (10 * MSEC)
/* Routes can change. */
#define GASP_EVERY (10 * SEC)

static struct {
	struct lease_board *board; /* NULL unless started */
	pid_t pid;
	int socket; /* open while there is a pid */
	uint64_t checked;
	bool warned;
	uint64_t joined, version, renew_at, gasp_at; /* of the kernel's lease */
} lease;

static int spawn(void)
{
	const struct agent_role role = { "filch-lease", lease.board->driver_stat, lease_prepare,
					 lease_serve, true };
	pid_t pid = agent_spawn_as(&role, lease.board, &lease.socket);

	lease.pid = MAX(pid, 0);
	return MIN(pid, 0);
}

static void forget_agent(void)
{
	if (lease.pid)
		close(lease.socket);
	lease.pid = 0;
}

static bool agent_lives(void)
{
	if (lease.pid && waitpid(lease.pid, NULL, WNOHANG | __WALL))
		forget_agent();
	return lease.pid;
}

static int cannot_start(int error)
{
	return refuse(EX_OSERR, "cannot start the agent that renews this node's lease: %s",
		      strerror(error));
}

int lease_start(void)
{
	struct lease_board *board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int err;

	if (board == MAP_FAILED)
		return cannot_start(errno);
	lease.board = board;
	board->key = pulse_key();
	/* Not open(), which would take it for one of the program's inputs. */
	board->driver_stat = fd_set_aside(
		(int)syscall(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC));
	board->serial = clock_ns(CLOCK_REALTIME);
	err = spawn();
	if (!err)
		return 0;
	lease_detach();
	return cannot_start(-err);
}

void lease_aim(uint64_t node, const struct endpoint *targets, size_t count, uint64_t lease_ns)
{
	struct lease_board *board = lease.board;
	struct lease_aim *aim;

	if (!board)
		return;
	count = MIN(count, LEASE_TARGETS_MAX);
	board->stepped = now_ns();
	aim = &board->aims[board->version % 2];
	if (aim->node == node && aim->lease_ns == lease_ns && aim->count == count &&
	    (!count || !memcmp(aim->targets, targets, count * sizeof(*targets))))
		return;
	aim = &board->aims[(board->version + 1) % 2];
	aim->node = node;
	aim->lease_ns = lease_ns;
	aim->count = count;
	if (count)
		memcpy(aim->targets, targets, count * sizeof(*targets));
	board->version++;
	if (lease.pid)
		send(lease.socket, "", 1, MSG_NOSIGNAL);
}

void lease_step(uint64_t now)
{
	int err;

	if (!lease.board)
		return;
	atomic_store_explicit(&lease.board->stepped, now, memory_order_relaxed);
	if (now - lease.checked < CHECK_EVERY)
		return;
	lease.checked = now;
	if (agent_lives())
		return;
	err = spawn();
	if (err && !lease.warned)
		cannot_start(-err);
	lease.warned = err;
}

/* An id is never used again, so its last word needs no defence against replay. */
static void prepare_gasp(const struct lease_aim *aim)
{
	struct datagram gasp = { .kind = DATAGRAM_GASP, .from = aim->node, .serial = UINT64_MAX };

	pulse_sign(&gasp, &lease.board->key);
	kernel_gasp(&gasp, sizeof(gasp), pulse_socket(), aim->targets, aim->count);
}

bool lease_hold(uint64_t now, uint64_t epoch, uint64_t broker)
{
	struct lease_board *board = lease.board;
	const struct lease_aim *aim = board ? &board->aims[board->version % 2] : NULL;
	bool changed = aim && lease.version != board->version;
	uint64_t ns;

	if (!aim || !aim->lease_ns || kernel_fd() < 0 || (!changed && now < lease.renew_at))
		return true;
	/* A node that nobody watches is never declared dead, so a pause need not end its workers.
	 */
	ns = aim->count ? aim->lease_ns : FILCH_LEASE_MAX_NS;
	board->epoch = (struct filch_epoch){ epoch, broker };
	if (lease.joined != aim->node)
		kernel_join(aim->node, board->epoch, ns);
	if (changed || now >= lease.gasp_at) {
		lease.gasp_at = now + GASP_EVERY;
		prepare_gasp(aim);
	}
	lease.joined = aim->node;
	lease.version = board->version;
	lease.renew_at = now + aim->lease_ns / PULSES_A_LEASE;
	return kernel_renew(aim->node, board->epoch, ns);
}

void lease_doubt(void)
{
	lease.renew_at = 0;
}

void lease_forfeit(void)
{
	if (lease.board)
		kernel_fence(lease.joined, lease.board->epoch);
}

pid_t lease_agent(void)
{
	return lease.pid;
}

void lease_stop(void)
{
	if (agent_lives()) {
		kill(lease.pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(lease.pid, NULL, __WALL));
	}
	lease_detach();
}

void lease_detach(void)
{
	if (!lease.board)
		return;
	forget_agent();
	if (lease.board->driver_stat >= 0)
		close(lease.board->driver_stat);
	munmap(lease.board, sizeof(*lease.board));
	lease.board = NULL;
}
