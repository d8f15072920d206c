// SPDX-License-Identifier: MIT
/*
 * plain-tls SIZE fresh|reused: the nanoseconds that blocking OpenSSL takes to move SIZE bytes over
 * loopback, with the links' cipher, into as much fresh memory or into one small buffer.
 */
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/base.h"
#include "harness/marks.h"

#define PIECE (192 * KIB)
#define KEY_SIZE 32

static unsigned int server_key(SSL *ssl, const char *identity, unsigned char *key,
			       unsigned int room)
{
	(void)ssl, (void)identity, (void)room;
	memset(key, 1, KEY_SIZE);
	return KEY_SIZE;
}

static unsigned int client_key(SSL *ssl, const char *hint, char *identity,
			       unsigned int identity_room, unsigned char *key, unsigned int room)
{
	snprintf(identity, identity_room, "bench");
	return server_key(ssl, hint, key, room);
}

static SSL *secure(int fd, int (*shake)(SSL *ssl))
{
	SSL *ssl = SSL_new(SSL_CTX_new(TLS_method()));

	SSL_set_psk_server_callback(ssl, server_key);
	SSL_set_psk_client_callback(ssl, client_key);
	SSL_set_read_ahead(ssl, 1);
	expect(SSL_set_ciphersuites(ssl, "TLS_AES_128_GCM_SHA256") && SSL_set_fd(ssl, fd));
	expect(shake(ssl) == 1 && SSL_version(ssl) == TLS1_3_VERSION);
	return ssl;
}

static void serve(int listener, size_t size)
{
	char *data = malloc(size);
	SSL *ssl;

	expect(data);
	memset(data, 1, size);
	ssl = secure(accept(listener, NULL, NULL), SSL_accept);
	for (size_t at = 0; at < size; at += PIECE)
		expect(SSL_write(ssl, data + at, MIN(PIECE, size - at)) > 0);
	SSL_read(ssl, data, 1);
	_exit(0);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd;
	socklen_t length = sizeof(address);
	size_t size, got;
	uint64_t start;
	bool fresh;
	char *data;
	SSL *ssl;

	expect(argc == 3 && !bind(listener, (void *)&address, length) && !listen(listener, 1) &&
	       !getsockname(listener, (void *)&address, &length));
	size = strtoul(argv[1], NULL, 10);
	fresh = !strcmp(argv[2], "fresh");
	if (!fork())
		serve(listener, size);
	fd = socket(AF_INET, SOCK_STREAM, 0);
	expect(!connect(fd, (void *)&address, length));
	ssl = secure(fd, SSL_connect);
	data = malloc(fresh ? size : PIECE);
	start = now_ns();
	for (size_t at = 0; at < size; at += got)
		expect(SSL_read_ex(ssl, data + (fresh ? at : 0), MIN(PIECE, size - at), &got));
	printf("%ld\n", (long)(now_ns() - start));
	close(fd);
	free(data);
	wait(NULL);
}
