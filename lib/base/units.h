/* SPDX-License-Identifier: MIT */
/* Values as people type them. Each reader returns NULL, or what is wrong with the text. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "base/base.h"

#define DIGITS "0123456789"

/* Digits, with at most one point; and the shortest such text for @value, to be freed. */
bool read_number(const char *text, double *value);
char *number_text(double value);

const char *read_percent(const char *text, double *fraction);
const char *read_time(const char *text, uint64_t *ns);
const char *read_size(const char *text, uint64_t *bytes);

/* A signal that can ask a job to stop. */
const char *read_signal(const char *text, int *number);

/* The form of HOST, HOST:PORT, [IPV6]:PORT or IPV6. Only one @to_dial needs a port. */
const char *check_address(const char *text, bool to_dial);
bool is_ip(const char *text);

#endif
