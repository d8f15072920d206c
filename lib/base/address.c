// SPDX-License-Identifier: MIT
#include "base/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXTS_KEPT 5

static const uint8_t v4_prefix[12] = { [10] = 0xff, [11] = 0xff };

bool address_equal(const struct address *a, const struct address *b)
{
	return a->port == b->port && !memcmp(a->ip, b->ip, sizeof(a->ip));
}

bool address_is_v4(const struct address *address)
{
	return !memcmp(address->ip, v4_prefix, sizeof(v4_prefix));
}

bool address_is_wildcard(const struct address *address)
{
	size_t from = address_is_v4(address) ? sizeof(v4_prefix) : 0;

	return !memcmp(address->ip + from, &in6addr_any, sizeof(address->ip) - from);
}

bool address_is_local(const struct address *address)
{
	if (address_is_wildcard(address))
		return true;
	if (address_is_v4(address))
		return address->ip[sizeof(v4_prefix)] == IN_LOOPBACKNET;
	return !memcmp(address->ip, &in6addr_loopback, sizeof(address->ip));
}

const char *address_text(const struct address *address)
{
	static _Thread_local char texts[TEXTS_KEPT][INET6_ADDRSTRLEN + sizeof("[]:65535")];
	static _Thread_local unsigned int calls;
	char *text = texts[calls++ % TEXTS_KEPT];
	bool v4 = address_is_v4(address);
	char ip[INET6_ADDRSTRLEN];

	inet_ntop(v4 ? AF_INET : AF_INET6, address->ip + (v4 ? sizeof(v4_prefix) : 0), ip,
		  sizeof(ip));
	snprintf(text, sizeof(texts[0]), v4 ? "%s:%u" : "[%s]:%u", ip, address->port);
	return text;
}

socklen_t address_to_socket(const struct address *address, union socket_address *raw)
{
	if (address_is_v4(address)) {
		raw->v4 = (struct sockaddr_in){ .sin_family = AF_INET,
						.sin_port = htons(address->port) };
		memcpy(&raw->v4.sin_addr, address->ip + sizeof(v4_prefix), sizeof(struct in_addr));
		return sizeof(raw->v4);
	}
	raw->v6 =
		(struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(address->port) };
	memcpy(&raw->v6.sin6_addr, address->ip, sizeof(address->ip));
	return sizeof(raw->v6);
}

struct address address_from_socket(const struct sockaddr *raw)
{
	const struct sockaddr_in6 *v6 = (const void *)raw;
	const struct sockaddr_in *v4 = (const void *)raw;
	struct address address = { 0 };

	if (raw->sa_family == AF_INET) {
		memcpy(address.ip, v4_prefix, sizeof(v4_prefix));
		memcpy(address.ip + sizeof(v4_prefix), &v4->sin_addr, sizeof(v4->sin_addr));
		address.port = ntohs(v4->sin_port);
	} else {
		memcpy(address.ip, &v6->sin6_addr, sizeof(address.ip));
		address.port = ntohs(v6->sin6_port);
	}
	return address;
}

static const char *parse_port(const char *text, uint16_t *port)
{
	unsigned long value = strtoul(text, NULL, 10);

	if (!*text || text[strspn(text, "0123456789")] || value > UINT16_MAX)
		return "the port must be a number from 0 to 65535";
	*port = (uint16_t)value;
	return NULL;
}

static const char *split(const char *text, char host[NI_MAXHOST], uint16_t *port)
{
	const char *end, *rest;

	if (*text == '[') {
		end = strchr(++text, ']');
		if (!end || (end[1] && end[1] != ':'))
			return "an address in brackets must look like [IPV6] or [IPV6]:PORT";
		rest = end + 1;
	} else {
		end = strchr(text, ':');
		if (!end || strchr(end + 1, ':'))
			end = text + strlen(text);
		rest = end;
	}
	if (end == text)
		return "the host is missing";
	if (end - text >= NI_MAXHOST)
		return "the host's name is too long";
	snprintf(host, NI_MAXHOST, "%.*s", (int)(end - text), text);
	if (strchr(host, '%'))
		return "an address with a zone means nothing to other nodes";
	return *rest ? parse_port(rest + 1, port) : NULL;
}

const char *address_resolve(const char *text, uint16_t port, struct address **found, size_t *count)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	char host[NI_MAXHOST];
	const char *why = split(text, host, &port);
	struct addrinfo *list;
	size_t room = 0;
	int err;

	*found = NULL;
	*count = 0;
	if (why)
		return why;
	err = getaddrinfo(host, NULL, &hints, &list);
	if (err)
		return err == EAI_SYSTEM ? strerror(errno) : gai_strerror(err);
	for (const struct addrinfo *at = list; at; at = at->ai_next) {
		struct address address = address_from_socket(at->ai_addr);
		bool known = false;

		address.port = port;
		for (size_t i = 0; i < *count; i++)
			known |= address_equal(&(*found)[i], &address);
		if (known)
			continue;
		*found = xgrow(*found, *count, &room, sizeof(address));
		(*found)[(*count)++] = address;
	}
	freeaddrinfo(list);
	return NULL;
}
