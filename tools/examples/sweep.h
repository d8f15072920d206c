/* SPDX-License-Identifier: MIT */
/* The price of an Asian call option, which pays what a share's average price exceeds a strike by.
 */
#ifndef EXAMPLES_SWEEP_H
#define EXAMPLES_SWEEP_H

#include <limits.h>

#include "number.h"
#include "random.h"
#include "table.h"

struct contract {
	char *name;
	double spot, strike, rate, volatility, years;
	long fixings; /* how many prices, evenly spaced in time, make the average */
	long paths;
};

struct sweep {
	const char *output;
	long seed; /* negative if none was given */
	int count;
	struct contract *contract;
};

struct tally {
	double sum, squares;
};

static inline void sweep_read(struct sweep *sweep, const char *path)
{
	static const char *const names[] = { "name",	   "spot",  "strike",  "rate",
					     "volatility", "years", "fixings", "paths" };
	struct table table = table_read(path, names, sizeof(names) / sizeof(names[0]), 1);

	sweep->count = table.rows;
	sweep->contract = calloc(table.rows, sizeof(*sweep->contract));
	if (!sweep->contract)
		err(EXIT_FAILURE, "%s", path);
	for (int r = 0; r < table.rows; r++) {
		struct contract *contract = &sweep->contract[r];

		contract->name = strdup(table.row[r].cell[0]);
		contract->spot = table_number(&table, r, 1, 0, 1e9);
		contract->strike = table_number(&table, r, 2, 0, 1e9);
		contract->rate = table_number(&table, r, 3, -1, 1);
		contract->volatility = table_number(&table, r, 4, 0, 5);
		contract->years = table_number(&table, r, 5, 0, 100);
		contract->fixings = table_count(&table, r, 6, 1, 1e6);
		contract->paths = table_count(&table, r, 7, 2, 1e15);
	}
	table_free(&table);
}

static inline struct sweep sweep_arguments(int argc, char **argv)
{
	struct sweep sweep;

	if (argc < 3 || argc > 4)
		errx(EX_USAGE, "usage: %s IN.csv OUT.csv [SEED]", argv[0]);
	sweep.output = argv[2];
	sweep.seed = argc > 3 ? number_between(argv[3], 0, LONG_MAX) : -1;
	sweep_read(&sweep, argv[1]);
	return sweep;
}

/* The Box-Muller transform. */
static inline double random_normal(uint64_t seed, uint64_t i)
{
	return sqrt(-2 * log(random_fraction(seed, 2 * i))) *
	       cos(2 * M_PI * random_fraction(seed, 2 * i + 1));
}

/* All rows walk the same paths, so that their differences are not drowned in noise. */
static inline struct tally path_tally(const struct contract *contract, long seed, long path)
{
	double interval = contract->years / contract->fixings;
	double spread = contract->volatility * sqrt(interval);
	double drift = contract->rate * interval - spread * spread / 2;
	double price = contract->spot, total = 0, payoff;
	uint64_t stream = random_at(seed, path);

	for (long i = 0; i < contract->fixings; i++) {
		price *= exp(drift + spread * random_normal(stream, i));
		total += price;
	}
	payoff = fmax(total / contract->fixings - contract->strike, 0);
	return (struct tally){ payoff, payoff * payoff };
}

static inline struct tally tally_add(struct tally a, struct tally b)
{
	return (struct tally){ a.sum + b.sum, a.squares + b.squares };
}

/* Write each row's price and its standard error, and close @file. */
static inline void sweep_write(const struct sweep *sweep, const struct tally *tally, FILE *file)
{
	fputs("name,price,error\n", file);
	for (int r = 0; r < sweep->count; r++) {
		const struct contract *contract = &sweep->contract[r];
		double discount = exp(-contract->rate * contract->years);
		double mean = tally[r].sum / contract->paths;
		double variance = fmax(tally[r].squares / contract->paths - mean * mean, 0);

		csv_fwrite(file, contract->name, strlen(contract->name));
		fprintf(file, ",%.4f,%.4f\n", discount * mean,
			discount * sqrt(variance / (contract->paths - 1)));
	}
	if (ferror(file) || fclose(file))
		err(EXIT_FAILURE, "%s", sweep->output);
}

#endif
