// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "net/link.h"
#include "net/pulse.h"
#include "net/state.h"

#define DEFAULT_PATIENCE (10 * SEC)

struct net_state net = { .patience = DEFAULT_PATIENCE, .alarm = UINT64_MAX };

static struct io_file doorbell;

static int refuse_port(const struct address *address, int error)
{
	bool mistaken = error == EADDRINUSE || error == EADDRNOTAVAIL || error == EACCES;

	return refuse(mistaken ? EX_USAGE : EX_OSERR, "cannot listen on %s: %s",
		      address_text(address), strerror(error));
}

int net_open(struct net_setup *setup)
{
	const char *why;
	int udp, err;

	if (setup->terms_size > TERMS_MAX)
		return refuse(EX_SOFTWARE, "this node's terms take %zu bytes, and the limit is %zu",
			      setup->terms_size, TERMS_MAX);
	why = tls_open(setup->secret);
	if (why)
		return refuse(EX_SOFTWARE, "cannot set up TLS with OpenSSL: %s", why);
	err = netio_open();
	if (err)
		return refuse(EX_OSERR, "cannot wait for the network: %s", strerror(-err));
	udp = port_open(&setup->listen);
	if (udp < 0) {
		netio_detach();
		return refuse_port(&setup->listen, -udp);
	}
	net.setup = *setup;
	net.setup.terms = setup->terms_size ? xmemdup(setup->terms, setup->terms_size) : NULL;
	net.open = true;
	/* Above those of an earlier process with the same id. */
	net.serial = clock_ns(CLOCK_REALTIME);
	doorbell.fd = setup->doorbell;
	pulse_open(udp);
	return 0;
}

void net_set_patience(uint64_t ns)
{
	if (ns == net.patience)
		return;
	net.patience = ns;
	conns_set_patience();
}

void net_wait(uint64_t limit_ns)
{
	uint64_t now = now_ns();

	netio_wait(MIN(limit_ns, net.alarm > now ? net.alarm - now : 0));
}

void net_step(void)
{
	uint64_t now;

	netio_reap();
	now = now_ns();
	pulse_step(now);
	if (now < net.alarm)
		return;
	net.alarm = UINT64_MAX;
	conns_expire(now);
	links_expire(now);
}

static void rang(struct io_file *file, int result)
{
	eventfd_t count;

	if (result >= 0)
		eventfd_read(file->fd, &count);
}

void net_flush(void)
{
	links_flush();
	conns_flush();
	port_flush();
	pulse_flush();
	if (doorbell.fd >= 0 && !doorbell.in.done)
		netio_receive(&doorbell, NULL, 0, rang);
	netio_submit();
}

void net_detach(void)
{
	if (!net.open)
		return;
	net.open = false;
	conns_detach();
	port_detach();
	pulse_detach();
	netio_detach();
}
