// SPDX-License-Identifier: MIT
/* sweep's prices, and the files that it reads and refuses. */
#include <math.h>

#include "programs/programs.h"

#define HEADER "name,spot,strike,rate,volatility,years,fixings,paths\n"
#define FIRST "a,1250.5,1200,0.05,0.2,1.125,3,2000\n"
#define SECOND "b,90,100,0,0.25,2,1,500\n"
#define CLEAN HEADER FIRST SECOND

static struct prog *sweep(const char *text, const char *seed)
{
	test_remove("out.csv");
	test_write("in.csv", text);
	return prog_run(example("sweep"), "in.csv", "out.csv", seed);
}

static char *prices(const char *text, const char *seed)
{
	CHECK_PRINTS(sweep(text, seed), xformat("seed %s\n", seed));
	return test_read("out.csv", NULL);
}

static double normal_below(double x)
{
	return erfc(-x / M_SQRT2) / 2;
}

/* With one fixing the option is European, and has the price of Black and Scholes. */
TEST(a_price_agrees_with_the_formula)
{
	double d = (log(100.0 / 95) + 0.05 * 2) / (0.3 * M_SQRT2), half = 0.3 * M_SQRT2 / 2;
	double exact = 100 * normal_below(d + half) - 95 * exp(-0.1) * normal_below(d - half);
	char *row = strstr(prices(HEADER "a,100,95,0.05,0.3,2,1,1000000\n", "1"), "\"a\",");
	double price, error;

	CHECK(row);
	price = strtod(row + strlen("\"a\","), &row);
	error = strtod(row + 1, NULL);
	CHECK(error > 0.02 && error < 0.05);
	CHECK(fabs(price - exact) < 3 * error);
}

/* 100 * (e^0.05 + e^0.1) / 2 - 100, discounted by e^-0.1. */
TEST(without_volatility_the_average_is_certain)
{
	CHECK_STR(prices(HEADER "a,100,100,0.1,0,1,2,10\n", "1"),
		  "name,price,error\n\"a\",7.0777,0.0000\n");
}

TEST(the_seed_matters)
{
	CHECK(strcmp(prices(CLEAN, "1"), prices(CLEAN, "2")) != 0);
}

TEST(files_as_people_save_them)
{
	const char *clean = prices(CLEAN, "1"), *semicolons = replaced(CLEAN, ",", ";");
	const char *const files[] = {
		replaced(CLEAN, "\n", "\r\n"),
		replaced(CLEAN, "\n", "\r"),
		"\xef\xbb\xbf" CLEAN,
		HEADER FIRST "b,90,100,0,0.25,2,1,500",
		"\n" HEADER "\n" FIRST "  \n,,,,,,,\n" SECOND "\n\n",
		"Prices, by \"desk\"\nsep=,\n" CLEAN,
		semicolons,
		replaced(semicolons, ".", ","),
		replaced(replaced(semicolons, ".", ","), "1250,5", "1.250,5"),
		replaced(replaced(semicolons, ".", ","), "2000", "2\u00a0000"),
		replaced(CLEAN, ",", "\t"),
		replaced(CLEAN, ",", " , "),
		replaced(CLEAN, "\n", ",\n"),
		replaced(CLEAN, "0.05", "5%"),
		replaced(CLEAN, "2000", "2E+03"),
		replaced(CLEAN, "1250.5", "\"1,250.50\""),
		"Paths,NOTE,\"Name\",Years,Fixings,Volatility,Rate,Strike,Spot\n"
		"2000,\"one, \"\"two\"\"\nthree\",\"a\",1.125,3,0.2,0.05,1200,\"1250.5\"\n"
		"500,,b,2,1,0.25,0,100,90\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		printf("file %zu\n", i);
		CHECK_STR(prices(files[i], "1"), clean);
	}
}

TEST(a_name_keeps_its_commas_and_quotes)
{
	const char *name = "\"é, \"\"b\"\"\"";

	CHECK_HAS(prices(xformat(HEADER "%s,1,1,0,0,1,1,2\n", name), "1"), xformat("\n%s,", name));
}

TEST(a_malformed_line_is_named)
{
	static const struct malformed files[] = {
		{ "", "1: the file is empty" },
		{ FIRST, "1: no header line names the columns" },
		{ HEADER, "1: there are no rows" },
		{ "name,spot,strike,rate,years,fixings,paths\n",
		  "1: the header has no column 'volatility'" },
		{ "\nrate," CLEAN, "2: two columns are called 'rate'" },
		{ CLEAN "c,90,100,0,0.25,2,1\n", "4: the header has 8 fields, but this row has 7" },
		{ CLEAN "c,90,100,0,0,25,2,1,500\n",
		  "4: the header has 8 fields, but this row has 9" },
		{ CLEAN "\r\n\r\nc,90,,0,0.25,2,1,500\n", "6: strike is empty" },
		{ CLEAN "c,9o,100,0,0.25,2,1,500\n", "4: spot '9o' is not a number" },
		{ CLEAN "c,NaN,100,0,0.25,2,1,500\n", "4: spot 'NaN' is not a number" },
		{ CLEAN "c,90,100,5,0.25,2,1,500\n", "4: rate '5' is not from -1 to 1" },
		{ CLEAN "c,90,100,0,0.25,2,1.5,500\n", "4: fixings '1.5' is not a whole number" },
		{ CLEAN "c,90,100,0,0.25,2,1,\"5,000\"\n", "4: paths '5,000' is ambiguous" },
		{ "name;spot;strike;rate;volatility;years;fixings;paths\nc;90;100;0;0,25;2;1;5.000\n",
		  "2: paths '5.000' is ambiguous" },
		{ HEADER "\"c,90,100,0,0.25,2,1,500\n" SECOND, "2: a quote is not closed" },
		{ HEADER "\"c\nd\",1,1,0,0,1,1,2\ne\"f,1,1,0,0,1,1,2\n",
		  "4: a quote is out of place" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		CHECK_HAS(CHECK_EXIT(sweep(files[i].text, "1"), 1)->err,
			  xformat("in.csv:%s", files[i].message));
		CHECK(!test_exists("out.csv"));
	}
}

TEST(utf16_is_refused)
{
	test_write("in.csv", CLEAN);
	CHECK_EXIT(prog_start("iconv", "-t", "UTF-16", "-o", "wide.csv", "in.csv"), 0);
	CHECK_HAS(CHECK_EXIT(prog_start(example("sweep"), "wide.csv", "out.csv"), 1)->err,
		  "save it as UTF-8");
}
