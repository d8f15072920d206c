// SPDX-License-Identifier: MIT
#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "net/key.h"

#define IDENTITY "filch"
#define PURPOSE "filch links"
#define SUITE "TLS_AES_128_GCM_SHA256"
#define SUITE_CODE "\x13\x01"

/* Well under what AES-GCM may seal with one key (RFC 8446, 5.5). */
#define RECORDS_A_KEY (1 << 20)

/* More than the header, type and tag of a record. */
#define RECORD_OVERHEAD 32

static struct {
	SSL_CTX *context;
	BIO_METHOD *method;
	struct net_key key;
	pid_t owner;
	pthread_mutex_t in_use;
	bool gone;
} library = { .in_use = PTHREAD_MUTEX_INITIALIZER };

/*
 * A program that used OpenSSL before we did has it cleaned up at exit, while our thread still runs.
 * From then on the links are mute; to break them would be to report living peers as dead.
 */
static void before_cleanup(void)
{
	if (getpid() != library.owner)
		return;
	pthread_mutex_lock(&library.in_use);
	library.gone = true;
	pthread_mutex_unlock(&library.in_use);
}

static bool enter(void)
{
	pthread_mutex_lock(&library.in_use);
	if (!library.gone)
		return true;
	pthread_mutex_unlock(&library.in_use);
	return false;
}

static void leave(void)
{
	pthread_mutex_unlock(&library.in_use);
}

static int wire_read(BIO *bio, char *data, size_t room, size_t *size)
{
	struct tls *tls = BIO_get_data(bio);

	BIO_clear_retry_flags(bio);
	*size = MIN(room, netbuf_length(&tls->in));
	if (!*size) {
		BIO_set_retry_read(bio);
		return 0;
	}
	memcpy(data, tls->in.data + tls->in.head, *size);
	tls->in.head += *size;
	return 1;
}

static int wire_write(BIO *bio, const char *data, size_t size, size_t *written)
{
	struct tls *tls = BIO_get_data(bio);

	netbuf_append(&tls->out, data, size);
	*written = size;
	return 1;
}

static long wire_control(BIO *bio, int command, long number, void *pointer)
{
	(void)bio, (void)number, (void)pointer;
	return command == BIO_CTRL_FLUSH;
}

static SSL_SESSION *keyed_session(SSL *ssl)
{
	const SSL_CIPHER *cipher = SSL_CIPHER_find(ssl, (const unsigned char *)SUITE_CODE);
	SSL_SESSION *session = SSL_SESSION_new();

	if (session && cipher && SSL_SESSION_set_cipher(session, cipher) &&
	    SSL_SESSION_set1_master_key(session, library.key.bytes, sizeof(library.key)) &&
	    SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
		return session;
	SSL_SESSION_free(session);
	return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *size,
		     SSL_SESSION **session)
{
	(void)digest;
	*identity = (const unsigned char *)IDENTITY;
	*size = strlen(IDENTITY);
	*session = keyed_session(ssl);
	return *session != NULL;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t size, SSL_SESSION **session)
{
	bool ours = size == strlen(IDENTITY) && !memcmp(identity, IDENTITY, size);

	*session = ours ? keyed_session(ssl) : NULL;
	return *session != NULL;
}

/* The machine's openssl.cnf has had its say by now: overrule all of it that matters. */
static bool configure(SSL_CTX *context)
{
	SSL_CTX_clear_options(context, SSL_CTX_get_options(context));
	SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_COMPRESSION);
	SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_security_level(context, 2);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_psk_use_session_callback(context, offer_key);
	SSL_CTX_set_psk_find_session_callback(context, find_key);
	return SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_max_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(context, SUITE) &&
	       SSL_CTX_set1_groups_list(context, "X25519") && SSL_CTX_set_num_tickets(context, 0) &&
	       SSL_CTX_set_block_padding(context, 0);
}

static bool set_up(void)
{
	OSSL_LIB_CTX *own;

	if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL) || !OPENSSL_atexit(before_cleanup))
		return false;
	/* Its providers and properties are the built-in ones, whatever the program chooses. */
	own = OSSL_LIB_CTX_new();
	library.context = own ? SSL_CTX_new_ex(own, NULL, TLS_method()) : NULL;
	library.method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "filch link");
	return library.context && configure(library.context) && library.method &&
	       BIO_meth_set_read_ex(library.method, wire_read) &&
	       BIO_meth_set_write_ex(library.method, wire_write) &&
	       BIO_meth_set_ctrl(library.method, wire_control);
}

const char *tls_open(const uint8_t secret[SECRET_SIZE])
{
	library.key = key_sign(secret, PURPOSE, strlen(PURPOSE));
	library.owner = getpid();
	if (library.context || set_up())
		return NULL;
	return ERR_reason_error_string(ERR_peek_last_error()) ?: "it gives no reason";
}

static bool begin(struct tls *tls)
{
	BIO *bio;

	tls->ssl = SSL_new(library.context);
	bio = tls->ssl ? BIO_new(library.method) : NULL;
	if (!bio)
		return false;
	BIO_set_data(bio, tls);
	BIO_set_init(bio, 1);
	SSL_set_bio(tls->ssl, bio, bio);
	(tls->dials ? SSL_set_connect_state : SSL_set_accept_state)(tls->ssl);
	return true;
}

static int shake(struct tls *tls)
{
	int result, reason;

	if (!tls->ssl && !begin(tls))
		return TLS_DAMAGED;
	result = SSL_do_handshake(tls->ssl);
	tls->vouched = SSL_session_reused(tls->ssl);
	if (result == 1) {
		/* A server that showed a certificate instead has proved nothing. */
		tls->secured = tls->vouched;
		return tls->secured ? 0 : TLS_FOREIGN;
	}
	if (SSL_get_error(tls->ssl, result) == SSL_ERROR_WANT_READ)
		return 0;
	/* Versions of OpenSSL differ in how they answer a binder made with another key. */
	reason = ERR_GET_REASON(ERR_peek_last_error());
	if (reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER ||
	    reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR)
		return TLS_OTHER_SECRET;
	return TLS_FOREIGN;
}

int tls_shake(struct tls *tls)
{
	int fault;

	if (!enter())
		return 0;
	fault = shake(tls);
	ERR_clear_error();
	leave();
	return fault;
}

int tls_read(struct tls *tls, void *data, size_t room)
{
	int size;

	if (!enter())
		return 0;
	size = SSL_read(tls->ssl, data, (int)MIN(room, TLS_RECORD));
	if (size <= 0) {
		size = SSL_want_read(tls->ssl) ? 0 : TLS_DAMAGED;
		if (size)
			ERR_clear_error();
	}
	leave();
	return size;
}

bool tls_write(struct tls *tls, const void *data, size_t size)
{
	size_t records = size / TLS_RECORD + 1, written;
	bool done;

	if (!size || !enter())
		return true;
	tls->records += records;
	if (tls->records >= RECORDS_A_KEY && SSL_key_update(tls->ssl, SSL_KEY_UPDATE_NOT_REQUESTED))
		tls->records = 0;
	netbuf_reserve(&tls->out, size + records * RECORD_OVERHEAD);
	done = SSL_write_ex(tls->ssl, data, size, &written);
	if (!done)
		ERR_clear_error();
	leave();
	return done;
}

void tls_free(struct tls *tls)
{
	if (enter()) {
		SSL_free(tls->ssl);
		leave();
	}
	netbuf_clear(&tls->in);
	netbuf_clear(&tls->out);
}
