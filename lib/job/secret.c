// SPDX-License-Identifier: MIT
/* A file of 64 hex digits spells the secret. Any other text is hashed, so that it can be one. */
#include "job/secret.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "job/folder.h"

#define HEX_DIGITS (2 * (size_t)SECRET_SIZE)
#define TEXT_MIN 32
#define TEXT_MAX (4 * KIB)
#define BOM "\xef\xbb\xbf"
/* The last is what DOS ends a file with. */
#define BLANKS " \t\r\n\x1a"

_Static_assert(SECRET_SIZE == SHA256_DIGEST_LENGTH, "a hash must fill a secret");

static void spell(char text[HEX_DIGITS + 2], const uint8_t secret[SECRET_SIZE])
{
	for (size_t i = 0; i < SECRET_SIZE; i++)
		text += snprintf(text, 3, "%02x", secret[i]);
	memcpy(text, "\n", 2);
}

static bool is_blank(char c)
{
	return c && strchr(BLANKS, c);
}

/* Editors and terminals add these on the way from one machine to another. */
static char *trim(char *text, size_t *size)
{
	char *end = text + *size;

	if (!strncmp(text, BOM, strlen(BOM)))
		text += strlen(BOM);
	while (text < end && is_blank(*text))
		text++;
	while (end > text && is_blank(end[-1]))
		end--;
	*size = (size_t)(end - text);
	return text;
}

static int parse(const char *shown, char *bytes, size_t size, uint8_t secret[SECRET_SIZE])
{
	const char *text = trim(bytes, &size);

	if (size < TEXT_MIN)
		return refuse(
			EX_USAGE,
			"the secret in %s is too short: it has %zu characters, and needs %d; copy the cluster's whole, or remove it to have one made",
			shown, size, TEXT_MIN);
	if (size != HEX_DIGITS || strspn(text, "0123456789abcdefABCDEF") != HEX_DIGITS) {
		return SHA256((const unsigned char *)text, size, secret) ?
			       0 :
			       refuse(EX_SOFTWARE, "cannot hash the secret in %s", shown);
	}
	for (size_t i = 0; i < SECRET_SIZE; i++)
		secret[i] = (uint8_t)strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return 0;
}

static int take(int fd, const char *shown, uint8_t secret[SECRET_SIZE])
{
	char bytes[TEXT_MAX + 1] = "";
	struct stat st;
	ssize_t size;
	int status;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode) || st.st_size > (off_t)TEXT_MAX)
		return refuse(EX_USAGE, "%s is not a secret; give a regular file of at most 4 KiB",
			      shown);
	if (st.st_mode & (S_IRWXG | S_IRWXO))
		return refuse(EX_USAGE,
			      "the secret in %s is open to others (mode %04o); run chmod 600 %s",
			      shown, st.st_mode & ACCESSPERMS, shown);
	size = TEMP_FAILURE_RETRY(read(fd, bytes, TEXT_MAX));
	if (size < 0)
		return refuse(EX_IOERR, "cannot read the secret in %s: %m", shown);
	status = parse(shown, bytes, (size_t)size, secret);
	explicit_bzero(bytes, sizeof(bytes));
	return status;
}

int secret_read(const char *path, uint8_t secret[SECRET_SIZE], bool *found)
{
	const char *shown = quoted(path_short(path));
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), status;

	*found = fd >= 0;
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (fd < 0)
		return refuse(EX_USAGE, "cannot open the secret in %s: %m", shown);
	status = take(fd, shown, secret);
	close(fd);
	return status;
}

/* By a link, which fails if the name is taken: nobody reads half of a secret, or a loser's. */
int secret_make(const char *path)
{
	char *draft = xformat("%s.XXXXXX", path), text[HEX_DIGITS + 2];
	int fd = mkostemp(draft, O_CLOEXEC), status = 0;
	uint8_t secret[SECRET_SIZE];

	arc4random_buf(secret, sizeof(secret));
	spell(text, secret);
	if (fd < 0 || dprintf(fd, "%s", text) < 0 || fdatasync(fd) ||
	    (link(draft, path) && errno != EEXIST))
		status = refuse(EX_IOERR, "cannot make the secret %s: %m; name another file",
				quoted(path_short(path)));
	if (fd >= 0) {
		close(fd);
		unlink(draft);
	}
	free(draft);
	return status;
}

int secret_keep(int dir, const char *path, const uint8_t secret[SECRET_SIZE])
{
	char text[HEX_DIGITS + 2], *old;
	size_t size;
	int err;

	spell(text, secret);
	old = folder_read(dir, JOB_SECRET, &size);
	err = old && !strcmp(old, text) ? 0 : folder_write(dir, JOB_SECRET, text, true);
	free(old);
	if (err)
		return refuse(
			EX_IOERR,
			"cannot write the secret to %s: %s; mend that, or name another folder",
			quoted(path), strerror(-err));
	return 0;
}
