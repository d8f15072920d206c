/* SPDX-License-Identifier: MIT */
/* Symmetric travelling salesman problems, in the file format of TSPLIB. */
#ifndef EXAMPLES_TSPLIB_H
#define EXAMPLES_TSPLIB_H

#include <ctype.h>

#include "input.h"

#define CITIES_MAX 128
#define DISTANCE_MAX 1e9
/* With coordinates up to this, no distance exceeds DISTANCE_MAX. */
#define COORDINATE_MAX 1e8
#define SEPARATORS " \t;\""

struct map {
	int cities;
	int distance[CITIES_MAX][CITIES_MAX];
};

struct point {
	double x, y;
};

static inline double distance_squared(struct point a, struct point b)
{
	return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static inline int distance_euc(struct point a, struct point b)
{
	return (int)(sqrt(distance_squared(a, b)) + 0.5);
}

static inline int distance_ceil(struct point a, struct point b)
{
	return (int)ceil(sqrt(distance_squared(a, b)));
}

static inline int distance_att(struct point a, struct point b)
{
	return (int)ceil(sqrt(distance_squared(a, b) / 10));
}

/* From DEGREES.MINUTES. The published optima rest on this short pi. */
static inline double geo_radians(double angle)
{
	return 3.141592 * (trunc(angle) + (angle - trunc(angle)) * 5 / 3) / 180;
}

/* Kilometres along a great circle; x is the latitude. */
static inline int distance_geo(struct point a, struct point b)
{
	double from = geo_radians(a.x), to = geo_radians(b.x);
	double apart = geo_radians(a.y) - geo_radians(b.y);
	double cosine = sin(from) * sin(to) + cos(from) * cos(to) * cos(apart);

	return (int)(6378.388 * acos(fmax(-1, fmin(cosine, 1))) + 1);
}

struct metric {
	const char *name;
	int (*distance)(struct point a, struct point b); /* NULL if the file lists them */
};

/* Which parts of the matrix a file lists, row by row. A column of one half is a row of the other.
 */
struct layout {
	const char *name;
	bool below, diagonal, above;
};

struct tsplib {
	struct input in;
	char *rest; /* of the line */
	const struct metric *metric;
	const struct layout *layout;
	struct map *map;
	bool complete;
};

#define tsplib_fail(file, ...) input_fail((file)->in.path, (file)->in.line, __VA_ARGS__)

/* The next word of this line, or NULL. */
static inline char *tsplib_word(struct tsplib *file, const char *separators)
{
	return strtok_r(NULL, separators, &file->rest);
}

/* The next word of the file, or NULL. */
static inline char *tsplib_next(struct tsplib *file, const char *separators)
{
	char *word = tsplib_word(file, separators), *line;

	while (!word && (line = input_line(&file->in)))
		word = strtok_r(line, separators, &file->rest);
	return word;
}

static inline void tsplib_skip_line(struct tsplib *file)
{
	file->rest += strlen(file->rest);
}

static inline void tsplib_end_line(struct tsplib *file, const char *what)
{
	char *word = tsplib_word(file, SEPARATORS);

	if (word)
		tsplib_fail(file, "unexpected '%s' after %s", word, what);
}

static inline double tsplib_number(struct tsplib *file, const char *word, const char *what,
				   double least, double most)
{
	const char *wrong;
	double number;

	if (!word)
		tsplib_fail(file, "%s is missing", what);
	wrong = number_read(word, '.', &number);
	if (wrong)
		tsplib_fail(file, "%s '%s' %s", what, word, wrong);
	if (number < least || number > most)
		tsplib_fail(file, "%s '%s' is not from %g to %g", what, word, least, most);
	return number;
}

static inline int tsplib_integer(struct tsplib *file, const char *word, const char *what,
				 double least, double most)
{
	double number = tsplib_number(file, word, what, least, most);

	if (number != floor(number))
		tsplib_fail(file, "%s '%s' is not a whole number", what, word);
	return (int)number;
}

/* The first word of a section's next item, after @done of them. */
static inline char *tsplib_item(struct tsplib *file, const char *items, int done)
{
	char *word = tsplib_next(file, SEPARATORS);

	if (!word || !strcasecmp(word, "EOF") || strcasestr(word, "_SECTION"))
		tsplib_fail(file, "the section ends after %d %s, too few for DIMENSION %d", done,
			    items, file->map->cities);
	return word;
}

static inline double tsplib_coordinate(struct tsplib *file, const char *what)
{
	return tsplib_number(file, tsplib_word(file, SEPARATORS), what, -COORDINATE_MAX,
			     COORDINATE_MAX);
}

static inline void tsplib_points(struct tsplib *file, struct point point[CITIES_MAX])
{
	bool seen[CITIES_MAX] = { 0 };
	int cities = file->map->cities;

	for (int i = 0; i < cities; i++) {
		int city =
			tsplib_integer(file, tsplib_item(file, "cities", i), "city", 1, cities) - 1;

		if (seen[city])
			tsplib_fail(file, "city %d is listed twice", city + 1);
		seen[city] = true;
		point[city].x = tsplib_coordinate(file, "x");
		point[city].y = tsplib_coordinate(file, "y");
		tsplib_end_line(file, "x and y");
	}
}

static inline void tsplib_coordinates(struct tsplib *file)
{
	struct point point[CITIES_MAX] = { 0 };
	struct map *map = file->map;

	tsplib_points(file, point);
	if (!file->metric->distance)
		return;
	for (int a = 0; a < map->cities; a++)
		for (int b = 0; b < a; b++)
			map->distance[a][b] = map->distance[b][a] =
				file->metric->distance(point[a], point[b]);
	file->complete = true;
}

static inline void tsplib_matrix(struct tsplib *file)
{
	const struct layout *layout = file->layout;
	struct map *map = file->map;
	int done = 0;

	if (file->metric->distance || !layout)
		tsplib_fail(file,
			    "a matrix needs EDGE_WEIGHT_TYPE: EXPLICIT and an EDGE_WEIGHT_FORMAT");
	for (int a = 0; a < map->cities; a++) {
		for (int b = 0; b < map->cities; b++) {
			int weight;

			if (!(b < a ? layout->below : b > a ? layout->above : layout->diagonal))
				continue;
			weight = tsplib_integer(file, tsplib_item(file, "weights", done++),
						"weight", 0, DISTANCE_MAX);
			if (b < a && layout->above && weight != map->distance[b][a])
				tsplib_fail(file,
					    "not symmetric: from %d to %d is %d, and back is %d",
					    a + 1, b + 1, weight, map->distance[b][a]);
			map->distance[a][b] = map->distance[b][a] = weight;
		}
	}
	tsplib_end_line(file, "the last weight");
	file->complete = true;
}

static inline void tsplib_section(struct tsplib *file, const char *name)
{
	struct point drawn[CITIES_MAX];

	if (!file->map->cities || !file->metric)
		tsplib_fail(file, "%s must come before %s",
			    file->metric ? "DIMENSION" : "EDGE_WEIGHT_TYPE", name);
	if (!strcasecmp(name, "NODE_COORD_SECTION"))
		tsplib_coordinates(file);
	else if (!strcasecmp(name, "EDGE_WEIGHT_SECTION"))
		tsplib_matrix(file);
	else if (!strcasecmp(name, "DISPLAY_DATA_SECTION"))
		tsplib_points(file, drawn);
	else
		tsplib_fail(file, "%s is not supported", name);
}

static inline const struct metric *tsplib_metric(struct tsplib *file, const char *name)
{
	static const struct metric metrics[] = {
		{ "EUC_2D", distance_euc }, { "CEIL_2D", distance_ceil }, { "ATT", distance_att },
		{ "GEO", distance_geo },    { "EXPLICIT", NULL },
	};

	for (size_t i = 0; i < sizeof(metrics) / sizeof(metrics[0]); i++)
		if (!strcasecmp(name, metrics[i].name))
			return &metrics[i];
	tsplib_fail(file, "EDGE_WEIGHT_TYPE '%s' is not EUC_2D, CEIL_2D, ATT, GEO or EXPLICIT",
		    name);
}

static inline const struct layout *tsplib_layout(struct tsplib *file, const char *name)
{
	static const struct layout layouts[] = {
		{ "FULL_MATRIX", 1, 1, 1 },    { "UPPER_ROW", 0, 0, 1 },
		{ "LOWER_COL", 0, 0, 1 },      { "LOWER_ROW", 1, 0, 0 },
		{ "UPPER_COL", 1, 0, 0 },      { "UPPER_DIAG_ROW", 0, 1, 1 },
		{ "LOWER_DIAG_COL", 0, 1, 1 }, { "LOWER_DIAG_ROW", 1, 1, 0 },
		{ "UPPER_DIAG_COL", 1, 1, 0 },
	};

	for (size_t i = 0; i < sizeof(layouts) / sizeof(layouts[0]); i++)
		if (!strcasecmp(name, layouts[i].name))
			return &layouts[i];
	if (strcasecmp(name, "FUNCTION") != 0)
		tsplib_fail(file, "EDGE_WEIGHT_FORMAT '%s' is unknown", name);
	return NULL;
}

static inline bool tsplib_ignores(const char *key)
{
	return !strcasecmp(key, "NAME") || !strcasecmp(key, "COMMENT") ||
	       !strcasecmp(key, "NODE_COORD_TYPE") || !strcasecmp(key, "DISPLAY_DATA_TYPE");
}

static inline void tsplib_setting(struct tsplib *file, const char *key)
{
	const char *value = tsplib_word(file, SEPARATORS ":") ?: "";

	if (!strcasecmp(key, "TYPE")) {
		if (strcasecmp(value, "TSP") != 0)
			tsplib_fail(file, "TYPE '%s' is not TSP", value);
	} else if (!strcasecmp(key, "DIMENSION")) {
		if (file->map->cities)
			tsplib_fail(file, "DIMENSION is given twice");
		file->map->cities = tsplib_integer(file, value, "DIMENSION", 3, CITIES_MAX);
	} else if (!strcasecmp(key, "EDGE_WEIGHT_TYPE")) {
		file->metric = tsplib_metric(file, value);
	} else if (!strcasecmp(key, "EDGE_WEIGHT_FORMAT")) {
		file->layout = tsplib_layout(file, value);
	} else if (isdigit((unsigned char)*key)) {
		tsplib_fail(file,
			    file->complete ? "'%s' starts more data than DIMENSION allows" :
					     "'%s' starts data outside a section",
			    key);
	} else if (!tsplib_ignores(key)) {
		tsplib_fail(file, "'%s' is not a TSPLIB keyword", key);
	}
	/* Some of TSPLIB's own files have a remark after the value. */
	tsplib_skip_line(file);
}

/* @map starts zeroed. */
static inline void map_read(struct map *map, const char *path)
{
	char nothing[] = "";
	struct tsplib file = { .in = input_read(path), .rest = nothing, .map = map };

	for (char *key;
	     (key = tsplib_next(&file, SEPARATORS ":")) && strcasecmp(key, "EOF") != 0;) {
		if (strcasestr(key, "_SECTION")) {
			file.rest += strspn(file.rest, SEPARATORS ":");
			tsplib_section(&file, key);
		} else {
			tsplib_setting(&file, key);
		}
	}
	if (!file.complete)
		tsplib_fail(&file, "the file ends without %s",
			    file.metric && !file.metric->distance ? "an EDGE_WEIGHT_SECTION" :
								    "a NODE_COORD_SECTION");
	free(file.in.text);
}

#endif
