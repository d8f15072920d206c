/* SPDX-License-Identifier: MIT */
/* TLS 1.3 under the job's secret, from memory to memory. */
#ifndef NET_TLS_H
#define NET_TLS_H

#include "net/buffer.h"
#include "net/net.h"

#define TLS_RECORD (16 * KIB)

enum tls_fault {
	TLS_OTHER_SECRET = -1,
	TLS_FOREIGN = -2, /* the handshake is not one of ours */
	TLS_DAMAGED = -3,
};

/* All zeros but for @dials is a new one. It must not move. */
struct tls {
	bool dials;
	bool vouched; /* the peer has shown a hello that was made with the secret */
	bool secured;
	uint32_t records; /* written under the current key */
	struct ssl_st *ssl;
	struct netbuf in, out; /* as on the wire */
};

/* Returns NULL, or why OpenSSL cannot serve. */
const char *tls_open(const uint8_t secret[SECRET_SIZE]);

/* Go on with the handshake. Returns 0 or a fault. */
int tls_shake(struct tls *tls);

/* Once secured. Returns the size read, 0 when @tls->in is used up, or a fault. */
int tls_read(struct tls *tls, void *data, size_t room);
bool tls_write(struct tls *tls, const void *data, size_t size);

void tls_free(struct tls *tls);

#endif
