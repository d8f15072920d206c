// SPDX-License-Identifier: MIT
/* OpenSSL's HMAC allocates, and only its old calls for SHA-256 do not. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "net/key.h"

#include <openssl/sha.h>

_Static_assert(SECRET_SIZE == SHA256_DIGEST_LENGTH, "a signature is used as a key");

static struct net_key hash_padded(const uint8_t *key, uint8_t pad, const void *data, size_t size)
{
	uint8_t block[SHA256_CBLOCK];
	struct net_key digest;
	SHA256_CTX sha;

	for (size_t i = 0; i < sizeof(block); i++)
		block[i] = i < SECRET_SIZE ? key[i] ^ pad : pad;
	SHA256_Init(&sha);
	SHA256_Update(&sha, block, sizeof(block));
	SHA256_Update(&sha, data, size);
	SHA256_Final(digest.bytes, &sha);
	return digest;
}

struct net_key key_sign(const uint8_t key[SECRET_SIZE], const void *data, size_t size)
{
	struct net_key inner = hash_padded(key, 0x36, data, size);

	return hash_padded(key, 0x5c, &inner, sizeof(inner));
}
