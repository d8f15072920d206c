// SPDX-License-Identifier: MIT
/* filch store plan: the choice that a job would make among these stores, and why. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "base/units.h"
#include "command.h"
#include "job/manifest.h"
#include "store/measure.h"

#define ANSWER_SECONDS 2
#define COLUMNS "%-7s  %-*s  %-*s  %8s  %6s  %7s  %9s  %7s  %s\n"

struct plan {
	struct options opt;
	bool as_json;
	double wanted;
	struct survey *surveys;
	struct device *devices;
	struct candidate *stores;
	struct placement placement;
	char *shortfall; /* NULL if the reliability is reached */
};

static int read_command(int argc, char **argv, struct plan *plan)
{
	enum {
		AS_JSON = UCHAR_MAX + 1,
		AS_FOR_RUN
	};
	static const struct option options[] = { { "store", required_argument, NULL, AS_FOR_RUN },
						 { "reliability", required_argument, NULL,
						   AS_FOR_RUN },
						 { "json", no_argument, NULL, AS_JSON },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	int code, at, status = GO_ON;

	while (status == GO_ON && (code = getopt_long(argc, argv, ":h", options, &at)) != -1) {
		if (code == AS_JSON)
			plan->as_json = true;
		else if (code == AS_FOR_RUN)
			status = take_run_option(run_option_named(options[at].name), argv);
		else
			status = code == 'h' ? print_help() : refuse_option(code, argv);
	}
	if (status != GO_ON)
		return status;
	if (optind < argc)
		return refuse(EX_USAGE,
			      "plan takes no argument such as %s; put --store before a store",
			      quoted(argv[optind]));
	if (options_read_stores(&plan->opt))
		return EX_USAGE;
	if (!plan->opt.stores.count)
		return refuse(EX_USAGE,
			      "plan has nothing to choose from; name stores with --store");
	return GO_ON;
}

static const char *path_of(const struct plan *plan, size_t at)
{
	return plan->opt.stores.specs[at].path;
}

static const char *domain_of(const struct plan *plan, size_t at)
{
	return plan->opt.stores.specs[at].domain ?: plan->devices[at].name;
}

static const char *role_of(const struct plan *plan, size_t at)
{
	if (!is_placed(&plan->stores[at]))
		return plan->stores[at].up ? "unused" : "down";
	return at == plan->placement.replica[0] ? "primary" : "shadow";
}

static const char *reason_of(const struct plan *plan, size_t at)
{
	int err = plan->surveys[at].err;

	if (err)
		return err == -ETIMEDOUT ? "it does not answer" : strerror(-err);
	return placement_reason_text(plan->stores[at].reason);
}

static json_t *store_json(const struct plan *plan, size_t at)
{
	const struct candidate *store = &plan->stores[at];
	const char *domain = domain_of(plan, at);

	return json_pack(
		"{so ss ss sf sf so so sb so so sf sf}", "path", bytes_to_json(path_of(plan, at)),
		"role", role_of(plan, at), "reason", reason_of(plan, at), "p", store->p, "cost",
		store->cost, "domain", bytes_to_json(domain), "device",
		bytes_to_json(plan->devices[at].name), "shared", plan->devices[at].shared, "load",
		store->load < 0 ? json_null() : json_real(store->load), "latency_ns",
		store->latency_ns ? json_integer((json_int_t)store->latency_ns) : json_null(),
		"quality", store->quality, "closeness", store->closeness);
}

static void print_as_json(const struct plan *plan)
{
	const struct placement *placement = &plan->placement;
	json_t *shadows = json_array(), *stores = json_array(), *json;

	for (unsigned int i = 1; i < placement->count; i++)
		json_array_append_new(shadows, bytes_to_json(path_of(plan, placement->replica[i])));
	for (size_t i = 0; i < plan->opt.stores.count; i++)
		json_array_append_new(stores, store_json(plan, i));
	json = json_pack("{si sf sf sb ss? so so so}", "replicas", placement->count, "reliability",
			 placement->reliability, "wanted", plan->wanted, "reached",
			 placement->reached, "shortfall", plan->shortfall, "primary",
			 placement->count ? bytes_to_json(path_of(plan, placement->replica[0])) :
					    json_null(),
			 "shadows", shadows, "stores", stores);
	print_json(json);
	json_decref(json);
}

static void print_row(const struct plan *plan, size_t at, int path_width, int domain_width)
{
	const struct candidate *store = &plan->stores[at];
	char *p = number_text(store->p), *cost = number_text(store->cost);
	char load[32] = "-", latency[32] = "-", quality[32] = "-";
	const char *domain = domain_of(plan, at);

	if (store->load >= 0)
		snprintf(load, sizeof(load), "%.0f/s", store->load);
	if (store->up) {
		snprintf(latency, sizeof(latency), "%.3f ms", (double)store->latency_ns / MSEC);
		snprintf(quality, sizeof(quality), "%.2f", store->quality);
	}
	printf(COLUMNS, role_of(plan, at), path_width, quoted(path_short(path_of(plan, at))),
	       domain_width, *domain ? quoted(domain) : "-", p, cost, load, latency, quality,
	       reason_of(plan, at));
	free(cost);
	free(p);
}

static void print_as_text(const struct plan *plan)
{
	const struct placement *placement = &plan->placement;
	char *got = number_text(placement->reliability), *wanted = number_text(plan->wanted);
	int path_width = strlen("STORE"), domain_width = strlen("DOMAIN");

	printf("replicas     %u\nreliability  %s, %s the %s %s\n\n", placement->count, got,
	       placement->reached ? "which reaches" : "short of",
	       plan->opt.reliability ? "wanted" : "default", wanted);
	for (size_t i = 0; i < plan->opt.stores.count; i++) {
		path_width = MAX(path_width, (int)strlen(quoted(path_short(path_of(plan, i)))));
		domain_width = MAX(domain_width, (int)strlen(quoted(domain_of(plan, i))));
	}
	printf(COLUMNS, "ROLE", path_width, "STORE", domain_width, "DOMAIN", "P", "COST", "LOAD",
	       "LATENCY", "QUALITY", "WHY");
	for (unsigned int i = 0; i < placement->count; i++)
		print_row(plan, placement->replica[i], path_width, domain_width);
	for (size_t i = 0; i < plan->opt.stores.count; i++)
		if (!is_placed(&plan->stores[i]))
			print_row(plan, i, path_width, domain_width);
	free(wanted);
	free(got);
}

static int choose(struct plan *plan)
{
	size_t count = plan->opt.stores.count;

	plan->wanted = plan->opt.reliability ?: RELIABILITY_DEFAULT;
	plan->surveys = xalloc(count * sizeof(*plan->surveys));
	plan->devices = xalloc(count * sizeof(*plan->devices));
	plan->stores = xalloc(count * sizeof(*plan->stores));
	measure_stores(&plan->opt.stores, ANSWER_SECONDS * SEC, plan->surveys, plan->devices,
		       plan->stores);
	for (size_t i = 0; i < count; i++)
		if (plan->surveys[i].missing)
			return store_path_refuse(path_of(plan, i), plan->surveys[i].missing);
	placement_choose(&plan->placement, plan->wanted, plan->stores, count);
	if (!plan->placement.reached)
		plan->shortfall =
			placement_shortfall(&plan->placement, plan->wanted, plan->stores, count);
	return GO_ON;
}

int command_store_plan(int argc, char **argv)
{
	static struct plan plan;
	int status = read_command(argc, argv, &plan);

	if (status == GO_ON)
		status = choose(&plan);
	if (status != GO_ON)
		return status;
	(plan.as_json ? print_as_json : print_as_text)(&plan);
	fflush(stdout);
	if (!plan.placement.count)
		return refuse(EX_IOERR,
			      "none of the stores can be used; mend one, or name another");
	if (plan.shortfall && plan.opt.reliability)
		say("%s", plan.shortfall);
	return 0;
}
