// SPDX-License-Identifier: MIT
#include "base/units.h"

#include <arpa/inet.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MINUTE 60.0
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Added to any reading of a clock, this still fits in 63 bits of nanoseconds. */
#define SECONDS_MAX (36500 * DAY)
#define BYTES_MAX 0x1p62

#define TIME_FORMS "give a time such as 90, 90s, 20m, 1.5h, 2d, H:MM:SS or D-HH:MM:SS"

struct unit {
	const char *name;
	double worth;
};

/* Digits, with at most one point. Moves @text past them. */
static bool take_number(const char **text, double *value)
{
	size_t size = strspn(*text, DIGITS ".");
	/* main may have chosen a locale with a decimal comma. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	char *end;

	*value = strtod_l(*text, &end, plain);
	freelocale(plain);
	if (!size || end != *text + size)
		return false;
	*text = end;
	return true;
}

bool read_number(const char *text, double *value)
{
	return take_number(&text, value) && !*text;
}

char *number_text(double value)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
	char *text = xformat("%.0f", value);
	double read;

	for (int decimals = 1; read_number(text, &read) && read != value; decimals++) {
		free(text);
		text = xformat("%.*f", decimals, value);
	}
	uselocale(before);
	freelocale(plain);
	return text;
}

static bool take_word(const char **text, const char *word)
{
	bool found = !strncasecmp(*text, word, strlen(word));

	if (found)
		*text += strlen(word);
	return found;
}

/* The worth of the first of @units that @text starts with, or 0. */
static double take_unit(const char **text, const struct unit *units)
{
	while (units->name && !take_word(text, units->name))
		units++;
	return units->worth;
}

const char *read_percent(const char *text, double *fraction)
{
	double value;

	if (!take_number(&text, &value) || (*text && strcmp(text, "%") != 0) || value > 100)
		return "give a percentage from 0 to 100, such as 0.5";
	*fraction = value / 100;
	return NULL;
}

/* 90, 1.5h or 1h30m. */
static const char *read_span(const char *text, double *seconds)
{
	static const struct unit units[] = { { "ms", 1e-3 },  { "min", MINUTE },
					     { "m", MINUTE }, { "sec", 1 },
					     { "s", 1 },      { "h", HOUR },
					     { "d", DAY },    { 0 } };
	double value, worth;

	for (bool first = true; *text; first = false) {
		if (!take_number(&text, &value))
			return TIME_FORMS;
		worth = first && !*text ? 1 : take_unit(&text, units);
		if (!worth)
			return TIME_FORMS;
		*seconds += value * worth;
	}
	return NULL;
}

/* Slurm's H:MM:SS, and its D-HH, D-HH:MM and D-HH:MM:SS. */
static const char *read_clock(const char *text, double *seconds)
{
	static const struct {
		double worth, below;
		const char *before;
	} parts[] = { { DAY, 0, "" }, { HOUR, 24, "-" }, { MINUTE, 60, ":" }, { 1, 60, ":" } };
	size_t first = strchr(text, '-') ? 0 : 1, at;
	bool overflows = false;
	double value;

	for (at = first; at < ARRAY_SIZE(parts) && *text; at++) {
		if ((at > first && !take_word(&text, parts[at].before)) ||
		    !take_number(&text, &value))
			return TIME_FORMS;
		overflows |= at > first && value >= parts[at].below;
		*seconds += value * parts[at].worth;
	}
	if (*text)
		return TIME_FORMS;
	if (first && at < ARRAY_SIZE(parts))
		return "that could be hours and minutes, or minutes and seconds; give H:MM:SS, or units as in 1h30m";
	return overflows ? "minutes and seconds go up to 59, and hours after days up to 23" : NULL;
}

const char *read_time(const char *text, uint64_t *ns)
{
	double seconds = 0;
	const char *why = (strpbrk(text, ":-") ? read_clock : read_span)(text, &seconds);

	if (why)
		return why;
	if (seconds < 1e-3 || seconds > SECONDS_MAX)
		return "give a time from 1ms to 36500d, or leave the limit out";
	*ns = (uint64_t)(seconds * 1e6 + 0.5) * USEC;
	return NULL;
}

const char *read_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "K", 0x1p10 }, { "M", 0x1p20 }, { "G", 0x1p30 }, { "T", 0x1p40 }, { 0 }
	};
	static const char forms[] = "give a size such as 512M or 1.5G";
	double value, worth;

	if (!take_number(&text, &value))
		return forms;
	worth = take_unit(&text, units);
	if (worth) {
		value *= worth;
		take_word(&text, "i");
	}
	take_word(&text, "B");
	if (*text)
		return forms;
	if (value < 1 || value > BYTES_MAX)
		return value < 1 ? "give a size above 0" : "that is more than any machine has";
	*bytes = (uint64_t)value;
	return NULL;
}

/* 0 for none. The C library keeps the numbers between the named signals and SIGRTMIN. */
static int signal_meant(const char *text)
{
	long number = text[strspn(text, DIGITS)] ? 0 : strtol(text, NULL, 10);

	if (number >= SIGRTMIN && number <= SIGRTMAX)
		return (int)number;
	take_word(&text, "SIG");
	for (int known = 1; known < SIGRTMIN; known++) {
		const char *name = sigabbrev_np(known);

		if (name && (known == number || !strcasecmp(text, name)))
			return known;
	}
	return 0;
}

const char *read_signal(const char *text, int *number)
{
	*number = signal_meant(text);
	switch (*number) {
	case 0:
		return "there is no such signal; give one as USR1, SIGUSR1 or its number";
	case SIGKILL:
	case SIGSTOP:
		return "no process can catch that signal; choose another, such as USR1";
	case SIGABRT:
	case SIGBUS:
	case SIGFPE:
	case SIGILL:
	case SIGSEGV:
	case SIGSYS:
	case SIGTRAP:
		return "that signal means a crash; choose another, such as USR1";
	case SIGCHLD:
		return "that signal comes whenever a worker ends; choose another, such as USR1";
	default:
		return NULL;
	}
}

bool is_ip(const char *text)
{
	struct in6_addr ip;

	return inet_pton(AF_INET, text, &ip) > 0 || inet_pton(AF_INET6, text, &ip) > 0;
}

const char *check_address(const char *text, bool to_dial)
{
	const char *colon = strrchr(text, ':'), *bracket = strchr(text, ']');
	bool has_port = colon && (bracket ? colon > bracket : colon == strchr(text, ':'));
	unsigned long port = has_port ? strtoul(colon + 1, NULL, 10) : 0;

	if (strpbrk(text, "/ \t\r\n") || (has_port && colon == text) || !text[strspn(text, DIGITS)])
		return "give a host's name or address, such as 10.0.0.1:7000 or 0.0.0.0:7000";
	if (has_port && (!colon[1] || colon[1 + strspn(colon + 1, DIGITS)] || port > UINT16_MAX))
		return "give a port from 0 to 65535";
	if (to_dial && !port)
		return "give the port that the cluster listens on, as in 10.0.0.1:7000 or [::1]:7000";
	return NULL;
}
