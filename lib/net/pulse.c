// SPDX-License-Identifier: MIT
#include "net/pulse.h"

#include <openssl/crypto.h>
#include <string.h>
#include <unistd.h>

#include "base/id.h"
#include "net/io.h"
#include "net/state.h"

#define PURPOSE "filch pulses"
#define BATCH 32

/* Two from every node, and yet a flood leaves the links their turn. */
#define BATCHES_A_ROUND 256

/* A step this long after the last cannot go by what the wait saw: the caller has been held up. */
#define STALE (20 * MSEC)

static struct {
	struct io_file file;
	struct net_key key;
	struct idmap serials; /* by node: the highest so far */
	uint64_t stepped;
	bool ready;
} pulses;

struct net_key pulse_key(void)
{
	return pulses.key;
}

int pulse_socket(void)
{
	return pulses.file.fd;
}

void pulse_sign(struct datagram *datagram, const struct net_key *key)
{
	struct net_key signature;

	datagram->version = WIRE_VERSION;
	signature = key_sign(key->bytes, datagram, offsetof(struct datagram, signature));
	memcpy(datagram->signature, &signature, sizeof(datagram->signature));
}

static void hear(const struct datagram *got)
{
	struct id from = id_of(&got->from, sizeof(got->from));
	struct datagram right = *got;
	void (*tell)(uint64_t node) = got->kind == DATAGRAM_PULSE ? net.setup.events.pulse :
				      got->kind == DATAGRAM_GASP  ? net.setup.events.gasp :
								    NULL;

	if (!tell || (got->to && got->to != net.setup.node) ||
	    got->serial <= (uintptr_t)idmap_get(&pulses.serials, from))
		return;
	pulse_sign(&right, &pulses.key);
	if (CRYPTO_memcmp(&right, got, sizeof(right)))
		return;
	idmap_put(&pulses.serials, from, (void *)(uintptr_t)got->serial);
	tell(got->from);
}

/* Returns whether there may be more. */
static bool receive_batch(void)
{
	struct datagram datagrams[BATCH];
	struct mmsghdr messages[BATCH];
	struct iovec places[BATCH];
	int count;

	for (int i = 0; i < BATCH; i++) {
		places[i] = (struct iovec){ &datagrams[i], sizeof(datagrams[i]) };
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &places[i], .msg_iovlen = 1 };
	}
	count = recvmmsg(pulses.file.fd, messages, BATCH, MSG_TRUNC, NULL);
	for (int i = 0; i < count; i++)
		if (messages[i].msg_len == sizeof(datagrams[i]))
			hear(&datagrams[i]);
	return count == BATCH;
}

void pulse_step(uint64_t now)
{
	if (pulses.ready || now - pulses.stepped > STALE)
		for (int i = 0; i < BATCHES_A_ROUND && receive_batch(); i++)
			;
	pulses.ready = false;
	pulses.stepped = now;
}

static void became_ready(struct io_file *file, int result)
{
	(void)file, (void)result;
	pulses.ready = true;
}

void pulse_flush(void)
{
	if (!pulses.file.in.done)
		netio_receive(&pulses.file, NULL, 0, became_ready);
}

void pulse_open(int fd)
{
	pulses.file.fd = fd;
	pulses.key = key_sign(net.setup.secret, PURPOSE, strlen(PURPOSE));
}

void pulse_detach(void)
{
	close(pulses.file.fd);
}
