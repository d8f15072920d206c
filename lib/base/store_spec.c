// SPDX-License-Identifier: MIT
#include "base/store_spec.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/units.h"

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-" DIGITS
#define COST_MAX 1e15
/* Much nearer to 1, a double no longer tells how far from it a decimal number was. */
#define RELIABILITY_MAX 0.999999999999

static bool read_chance(const char *text, double *chance)
{
	if (!strchr(text, '%'))
		return read_number(text, chance) && *chance > 0 && *chance <= 1;
	if (read_percent(text, chance))
		return false;
	/* Dividing by 100 was inexact, and 99.9% must be the same number as 0.999. */
	*chance = round(*chance * 1e15) / 1e15;
	return *chance > 0;
}

const char *read_reliability(const char *text, double *reliability)
{
	if (!read_chance(text, reliability))
		return "give a probability above 0 and below 1, such as 0.9999 or 99.99%";
	if (*reliability == 1)
		return "no number of replicas makes a loss impossible; give less than 1, such as 0.9999";
	return *reliability > RELIABILITY_MAX ? "give at most twelve nines, 0.999999999999" : NULL;
}

static bool starts_setting(const char *text)
{
	size_t size = strspn(text, KEY_LETTERS);

	return size && text[size] == '=';
}

/* A comma ends a part only before KEY=, and two commas are one that never does. NULL at the end. */
static const char *take_part(const char *text, char *part)
{
	for (; *text; text++) {
		if (*text == ',' && starts_setting(text + 1))
			break;
		text += *text == ',' && text[1] == ',';
		*part++ = *text;
	}
	*part = '\0';
	return *text ? text + 1 : NULL;
}

static char *part_text(const char *part)
{
	char *text = xalloc(2 * strlen(part) + 1);

	for (char *end = text; *part; part++) {
		if (*part == ',')
			*end++ = ',';
		*end++ = *part;
	}
	return text;
}

static const char *read_p(const char *text, struct store_spec *spec)
{
	return read_chance(text, &spec->p) ?
		       NULL :
		       "p is a probability above 0 and at most 1; give one such as p=0.99 or p=99%";
}

static const char *read_cost(const char *text, struct store_spec *spec)
{
	return read_number(text, &spec->cost) && spec->cost <= COST_MAX ?
		       NULL :
		       "give a cost from 0 to 10^15 in plain digits, such as cost=2.5";
}

static const char *read_domain(const char *text, struct store_spec *spec)
{
	spec->domain = xformat("%s", text);
	return *text ? NULL : "give the domain a name, such as domain=rack1";
}

static const char *read_setting(const char *text, struct store_spec *spec, unsigned int *seen)
{
	static const struct {
		const char *key;
		const char *(*read)(const char *text, struct store_spec *spec);
	} settings[] = { { "p=", read_p }, { "cost=", read_cost }, { "domain=", read_domain } };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		size_t size = strlen(settings[i].key);

		if (strncasecmp(text, settings[i].key, size) != 0)
			continue;
		if (*seen & 1u << i)
			return "a setting is given twice; keep one";
		*seen |= 1u << i;
		return settings[i].read(text + size, spec);
	}
	return "unknown setting; give p=, cost= or domain=, or write ,, for a comma in the path";
}

static const char *read_path(const char *text, struct store_spec *spec)
{
	if (!*text)
		return "the path is missing; give a folder or a block device first";
	spec->path = path_absolute(text);
	return spec->path ? NULL : "the name is too long";
}

const char *store_spec_read(const char *text, struct store_spec *spec)
{
	struct store_spec got = { .p = STORE_P_DEFAULT, .cost = STORE_COST_DEFAULT };
	char *part = xalloc(strlen(text) + 1);
	unsigned int seen = 0;
	const char *why;

	text = take_part(text, part);
	why = read_path(part, &got);
	while (text && !why) {
		text = take_part(text, part);
		why = read_setting(part, &got, &seen);
	}
	free(part);
	if (why)
		store_spec_free(&got);
	else
		*spec = got;
	return why;
}

void store_spec_free(struct store_spec *spec)
{
	free(spec->path);
	free(spec->domain);
}

char *store_spec_text(const struct store_spec *spec)
{
	char *path = part_text(spec->path), *domain = part_text(spec->domain ?: "");
	char *p = number_text(spec->p), *cost = number_text(spec->cost);
	char *text =
		xformat("%s,p=%s,cost=%s%s%s", path, p, cost, *domain ? ",domain=" : "", domain);

	free(cost);
	free(p);
	free(domain);
	free(path);
	return text;
}

static size_t place_in(const struct store_list *list, const char *path)
{
	size_t at = 0;

	while (at < list->count && strcmp(list->specs[at].path, path) != 0)
		at++;
	return at;
}

const struct store_spec *store_list_find(const struct store_list *list, const char *path)
{
	size_t at = place_in(list, path);

	return at < list->count ? &list->specs[at] : NULL;
}

const char *store_list_add(struct store_list *list, const char *text)
{
	struct store_spec spec;
	const char *why = store_spec_read(text, &spec);
	size_t at;

	if (why)
		return why;
	at = place_in(list, spec.path);
	if (at < list->count)
		store_spec_free(&list->specs[at]);
	else
		list->specs = xrealloc(list->specs, ++list->count * sizeof(*list->specs));
	list->specs[at] = spec;
	return NULL;
}

void store_list_free(struct store_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		store_spec_free(&list->specs[i]);
	free(list->specs);
	*list = (struct store_list){ 0 };
}

int store_path_error(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return -errno;
	return S_ISDIR(st.st_mode) || S_ISBLK(st.st_mode) ? 0 : -ENOTBLK;
}

int store_path_refuse(const char *path, int err)
{
	const char *name = quoted(path_short(path));

	if (err == -ENOTBLK)
		return refuse(EX_USAGE, "--store %s: that is no folder or block device; give one",
			      name);
	return refuse(EX_USAGE, "--store %s: %s; %s", name, strerror(-err),
		      err == -ENOENT ? "make the folder, or connect the device, first" :
				       "give a folder or a block device that you can use");
}

int store_spec_check(const struct store_spec *spec)
{
	int err = store_path_error(spec->path);

	return err ? store_path_refuse(spec->path, err) : 0;
}
