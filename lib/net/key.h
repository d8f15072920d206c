/* SPDX-License-Identifier: MIT */
/* Keys and their use. Nothing here allocates or locks, so the lease's agent may call it. */
#ifndef NET_KEY_H
#define NET_KEY_H

#include "net/net.h"

struct net_key {
	uint8_t bytes[SECRET_SIZE];
};

/* HMAC-SHA-256. The result also serves as a key, derived for the purpose that @data names. */
struct net_key key_sign(const uint8_t key[SECRET_SIZE], const void *data, size_t size);

#endif
