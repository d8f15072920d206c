// SPDX-License-Identifier: MIT
/* tsp finds the optimum in every format, and names what is wrong with a file. */
#include <limits.h>
#include <sys/param.h>

#include "examples/random.h"
#include "programs/programs.h"

#define CITIES 14
#define START(type) "NAME : test\nTYPE : TSP\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : " type "\n"
#define POINTS "NODE_COORD_SECTION\n1 0 0\n2 30.5 40\n3 30.5 0\n4 0 40\n"
#define SQUARE START("EUC_2D") POINTS "EOF\n"
#define MATRIX(format) START("EXPLICIT") "EDGE_WEIGHT_FORMAT : " format "\nEDGE_WEIGHT_SECTION\n"

/* Latitudes and longitudes, and the optima, are from Gerhard Reinelt's TSPLIB. */
static const double burma14[][2] = {
	{ 16.47, 96.10 }, { 16.47, 94.44 }, { 20.09, 92.54 }, { 22.39, 93.37 }, { 25.23, 97.24 },
	{ 22.00, 96.05 }, { 20.47, 97.02 }, { 17.20, 96.29 }, { 16.30, 97.38 }, { 14.05, 98.12 },
	{ 16.53, 97.38 }, { 21.52, 95.59 }, { 19.41, 97.13 }, { 20.09, 94.55 },
};

static const double ulysses16[][2] = {
	{ 38.24, 20.42 }, { 39.57, 26.15 }, { 40.56, 25.32 }, { 36.26, 23.12 },
	{ 33.48, 10.54 }, { 37.56, 12.19 }, { 38.42, 13.11 }, { 37.52, 20.44 },
	{ 41.23, 9.10 },  { 41.17, 13.05 }, { 36.08, -5.21 }, { 38.47, 15.13 },
	{ 38.15, 15.35 }, { 37.51, 15.17 }, { 35.49, 14.32 }, { 39.36, 19.56 },
};

static struct prog *tsp(const char *text)
{
	test_write("in.tsp", text);
	return prog_run(example("tsp"), "in.tsp");
}

static void check_length(const char *text, long length)
{
	CHECK_HAS(CHECK_EXIT(tsp(text), 0)->out, xformat("length %ld\n", length));
}

static char *geo_file(const double (*place)[2], size_t count)
{
	char *text = xformat("DIMENSION: %zu\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n", count);

	for (size_t i = 0; i < count; i++)
		text = xformat("%s%zu %.2f %.2f\n", text, i + 1, place[i][0], place[i][1]);
	return text;
}

TEST(published_optima)
{
	check_length(geo_file(burma14, ARRAY_SIZE(burma14)), 3323);
	check_length(geo_file(ulysses16, ARRAY_SIZE(ulysses16)), 6859);
}

/* The sides are 30.25 and 40.5. ATT divides by the root of 10, and 9.17 goes up as 9.57 does. */
TEST(each_metric_rounds_in_its_way)
{
	const char *points = replaced(replaced(POINTS, "30.5", "30.25"), "40", "40.5");

	check_length(xformat(START("EUC_2D") "%s", points), 2 * (30 + 41));
	check_length(xformat(START("CEIL_2D") "%s", points), 2 * (31 + 41));
	check_length(xformat(START("ATT") "%s", points), 2 * (10 + 13));
	check_length(xformat(START("ATT") "%s", replaced(points, "30.25", "29")), 2 * (10 + 13));
}

/* Small ranges make many ties, and large ones try the bound's arithmetic. */
static long weight(int seed, int a, int b)
{
	static const long ranges[] = { 4, 1000, 1000000000 };

	return a == b ? 0 :
			(long)(random_at(seed, MIN(a, b) * CITIES + MAX(a, b)) % ranges[seed % 3]);
}

/* By dynamic programming: the shortest way from city 0 through a set, to each city of it. */
static long optimum(int seed)
{
	static long way[1 << CITIES][CITIES];
	long best = LONG_MAX;

	for (int set = 2; set < 1 << CITIES; set += 2) {
		for (int last = 1; last < CITIES; last++) {
			int rest = set & ~(1 << last);

			if (rest == set)
				continue;
			way[set][last] = rest ? LONG_MAX : weight(seed, 0, last);
			for (int via = 1; via < CITIES; via++)
				if (rest >> via & 1)
					way[set][last] =
						MIN(way[set][last],
						    way[rest][via] + weight(seed, via, last));
		}
	}
	for (int last = 1; last < CITIES; last++)
		best = MIN(best, way[(1 << CITIES) - 2][last] + weight(seed, last, 0));
	return best;
}

static char *matrix_file(int seed, const char *format)
{
	char *text = xformat("DIMENSION: %d\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: %s\n"
			     "EDGE_WEIGHT_SECTION\n",
			     CITIES, format);

	for (int i = 0, listed = 0; i < CITIES * CITIES; i++) {
		int row = strstr(format, "COL") ? i % CITIES : i / CITIES;
		int column = strstr(format, "COL") ? i / CITIES : i % CITIES;
		const char *part = row < column ? "UPPER" : row > column ? "LOWER" : "DIAG";

		if (strstr(format, part) || strstr(format, "FULL"))
			text = xformat("%s%ld%c", text, weight(seed, row, column),
				       ++listed % 10 ? ' ' : '\n');
	}
	return text;
}

/* @printed visits every city once, and is as long as it says. */
static void check_tour(int seed, char *printed, long length)
{
	const char *start = xformat("length %ld\ntour 1", length);
	int seen = 1, at = 0;
	long sum = 0;

	CHECK_HAS(printed, start);
	printed += strlen(start);
	for (int i = 1; i < CITIES; i++) {
		int next = (int)strtol(printed, &printed, 10) - 1;

		CHECK(next > 0 && next < CITIES && !(seen >> next & 1));
		seen |= 1 << next;
		sum += weight(seed, at, next);
		at = next;
	}
	CHECK_STR(printed, "\n");
	CHECK_EQ(sum + weight(seed, at, 0), length);
}

TEST(random_matrices_in_every_format)
{
	static const char *const formats[] = {
		"FULL_MATRIX", "UPPER_ROW", "LOWER_ROW",      "UPPER_DIAG_ROW", "LOWER_DIAG_ROW",
		"UPPER_COL",   "LOWER_COL", "UPPER_DIAG_COL", "LOWER_DIAG_COL"
	};

	for (int seed = 0; seed < 90; seed++) {
		struct prog *prog = tsp(matrix_file(seed, formats[seed / 10]));

		printf("seed %d\n", seed);
		check_tour(seed, CHECK_EXIT(prog, 0)->out, optimum(seed));
	}
}

TEST(three_cities)
{
	CHECK_PRINTS(tsp(replaced(MATRIX("UPPER_ROW") "1 2 3", ": 4", ": 3")),
		     "length 6\ntour 1 2 3\n");
}

TEST(files_as_people_save_them)
{
	const char *const files[] = {
		SQUARE,
		"\xef\xbb\xbf" SQUARE,
		START("EUC_2D") "NODE_COORD_SECTION :\n4 0 4e1\n3 30.5 0\n2 30.5 40\n1 0 0",
		START("euc_2d") "COMMENT: no EOF; \"none\"\n" POINTS,
		replaced(SQUARE, "\n", "\r\n"),
		replaced(SQUARE, "\n", "\r"),
		replaced(SQUARE, "\n", " \n\n\t"),
		replaced(SQUARE, " : ", ":"),
		replaced(SQUARE, " ", "\t"),
		replaced(SQUARE, ".", ","),
		replaced(replaced(replaced(SQUARE, " ", ";"), ".", ","), "\n", ";\n;;\n"),
		replaced(SQUARE, "30.5", "\"30.5\""),
		replaced(SQUARE, ": TSP", ": TSP (a remark)"),
		MATRIX("UPPER_ROW") "50 31 40\n40 31\n50\nDISPLAY_DATA_SECTION\n1 0 0\n2 0 1\n3 1 0\n4 1 1\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		printf("file %zu\n", i);
		CHECK_PRINTS(tsp(files[i]), "length 142\ntour 1 3 2 4\n");
	}
}

TEST(a_malformed_line_is_named)
{
	const struct malformed files[] = {
		{ "", "1: the file is empty" },
		{ START("EUC_2D"), "4: the file ends without a NODE_COORD_SECTION" },
		{ START("EXPLICIT") POINTS, "9: the file ends without an EDGE_WEIGHT_SECTION" },
		{ POINTS, "1: EDGE_WEIGHT_TYPE must come before NODE_COORD_SECTION" },
		{ START("XRAY1"), "4: EDGE_WEIGHT_TYPE 'XRAY1' is not EUC_2D" },
		{ START("EUC_2D") "1 0 0\n", "5: '1' starts data outside a section" },
		{ START("EUC_2D") "DIMENSION: 5\n", "5: DIMENSION is given twice" },
		{ START("EUC_2D") "FIXED_EDGES_SECTION\n",
		  "5: FIXED_EDGES_SECTION is not supported" },
		{ replaced(SQUARE, ": TSP", ": ATSP"), "2: TYPE 'ATSP' is not TSP" },
		{ replaced(SQUARE, "DIMENSION", "DIMENSON"),
		  "3: 'DIMENSON' is not a TSPLIB keyword" },
		{ replaced(SQUARE, ": 4", ": 129"), "3: DIMENSION '129' is not from 3 to 128" },
		{ replaced(SQUARE, ": 4", ": 5"), "10: the section ends after 4 cities" },
		{ replaced(SQUARE, ": 4", ": 3"), "9: '4' starts more data than DIMENSION allows" },
		{ replaced(SQUARE, "4 0 40", "2 0 40"), "9: city 2 is listed twice" },
		{ replaced(SQUARE, "4 0 40", "5 0 40"), "9: city '5' is not from 1 to 4" },
		{ replaced(SQUARE, "1 0 0", "1 0"), "6: y is missing" },
		{ replaced(SQUARE, "1 0 0", "1 0 0 7"), "6: unexpected '7' after x and y" },
		{ replaced(SQUARE, "30.5", "3o"), "7: x '3o' is not a number" },
		{ replaced(SQUARE, "30.5", "30,500"), "7: x '30,500' is ambiguous" },
		{ replaced(SQUARE, "30.5", "1e30"), "7: x '1e30' is not from" },
		{ MATRIX("SPIRAL"), "5: EDGE_WEIGHT_FORMAT 'SPIRAL' is unknown" },
		{ MATRIX("FUNCTION"), "6: a matrix needs" },
		{ MATRIX("UPPER_ROW") "1 2 3\n4 5\n", "8: the section ends after 5 weights" },
		{ MATRIX("UPPER_ROW") "1 2 3 4 5 6 7\n",
		  "7: unexpected '7' after the last weight" },
		{ MATRIX("UPPER_ROW") "1 2 3\n4.5", "8: weight '4.5' is not a whole number" },
		{ MATRIX("FULL_MATRIX") "0 1 2 3\n9 0", "8: not symmetric: from 2 to 1 is 9" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		CHECK_HAS(CHECK_EXIT(tsp(files[i].text), 1)->err,
			  xformat("in.tsp:%s", files[i].message));
}
