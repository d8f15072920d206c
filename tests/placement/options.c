// SPDX-License-Identifier: MIT
/* --store and --reliability, as people type them. */
#include <string.h>

#include "base/options.h"
#include "base/path.h"
#include "examples/random.h"
#include "job/steps.h"

static struct store_spec spec_of(const char *text)
{
	struct store_spec spec;

	CHECK_STR(store_spec_read(text, &spec) ?: "good", "good");
	return spec;
}

static void check_refused(const char *option, const char *value, const char *cause)
{
	struct prog *prog =
		prog_run(built("bin/filch"), "run", "--job", JOB, option, value, "true");

	CHECK_HAS(CHECK_EXIT(prog, 64)->err, xformat("%s %s: ", option, quoted(value)));
	CHECK_HAS(prog->err, cause);
}

TEST(settings_and_defaults)
{
	struct store_spec spec = spec_of("/a");

	CHECK(spec.p == 0.99 && spec.cost == 1 && !spec.domain);
	spec = spec_of("/a//b/,domain=rack 1,cost=0,P=.5");
	CHECK_STR(spec.path, "/a/b");
	CHECK_STR(spec.domain, "rack 1");
	CHECK(spec.p == 0.5 && spec.cost == 0);
	CHECK(spec_of("/a,p=99%").p == 0.99);
	CHECK(spec_of("/a,p=99.9%").p == 0.999);
	CHECK(spec_of("/a,p=1").p == 1);
	CHECK_STR(store_spec_text(&spec), "/a/b,p=0.5,cost=0,domain=rack 1");
}

TEST(commas)
{
	CHECK_STR(spec_of("/a,b").path, "/a,b");
	CHECK_STR(spec_of("/a, b,c,p=0.5").path, "/a, b,c");
	CHECK_STR(spec_of("/a,,p=0.5").path, "/a,p=0.5");
	CHECK_STR(spec_of("/a,,,p=0.5").path, "/a,");
}

TEST(any_spec_reads_back)
{
	static const char letters[] = ",,,=p:\\ \n\xff";

	for (uint64_t seed = 0; seed < 5000; seed++) {
		char path[10] = "/", domain[10] = "";
		struct store_spec spec = { path, seed % 2 ? domain : NULL,
					   random_fraction(seed, 20),
					   random_fraction(seed, 21) * (double)(seed * seed) };
		struct store_spec back;

		for (unsigned int i = 0; i <= seed % 7; i++) {
			path[i + 1] = letters[random_at(seed, i) % strlen(letters)];
			domain[i] = letters[random_at(seed, 10 + i) % strlen(letters)];
		}
		back = spec_of(store_spec_text(&spec));
		CHECK_STR(back.path, path);
		CHECK_STR(back.domain ?: "", spec.domain ?: "");
		CHECK(back.p == spec.p && back.cost == spec.cost);
	}
}

TEST(wrong_values)
{
	static const char *const ps[] = {
		"1.5", "0", "0%", "99", "101%", "-0.5", "nan", "0,9", ""
	};

	for (size_t i = 0; i < ARRAY_SIZE(ps); i++)
		check_refused("--store", xformat(".,p=%s", ps[i]), "above 0 and at most 1");
	check_refused("--store", ".,cost=-1", "give a cost from 0");
	check_refused("--store", ".,cost=inf", "give a cost from 0");
	check_refused("--store", ".,speed=1", "unknown setting");
	check_refused("--store", ".,p=0.9,p=0.8", "twice");
	check_refused("--store", ".,domain=", "give the domain a name");
	check_refused("--store", ",p=0.9", "the path is missing");
	check_refused("--reliability", "1", "impossible");
	check_refused("--reliability", "100%", "impossible");
	check_refused("--reliability", "0", "above 0 and below 1");
	check_refused("--reliability", "99.9", "99.99%");
	check_refused("--reliability", "0.9999999999999", "twelve nines");
}

TEST(they_need_a_job_or_a_cluster)
{
	CHECK_HAS(CHECK_EXIT(script("\"$FILCH\" run --store . true"), 64)->err, "--job");
	CHECK_HAS(CHECK_EXIT(script("FILCH_RELIABILITY=.9 \"$FILCH\" run true"), 64)->err, "--job");
	SHELL("\"$FILCH\" run --join shared --store . --reliability .9 true");
}

TEST(a_program_gets_what_was_typed_from_any_folder)
{
	const char *list = SHELL("FILCH_STORE='x,p=0.5:y' run --store 'a:b\\, c,,d=1,p=90%' "
				 "--store ./x,cost=2 sh -c 'printf %s \"$FILCH_STORE\"'")
				   ->out;
	char *here = get_current_dir_name();
	struct options opt;

	CHECK(!chdir("/"));
	setenv("FILCH_STORE", list, 1);
	setenv("FILCH_JOB", JOB, 1);
	CHECK_EQ(options_read(&opt), 0);
	CHECK(!getenv("FILCH_STORE") && !opt.reliability);
	CHECK_EQ(opt.stores.count, 3);
	CHECK_STR(store_spec_text(&opt.stores.specs[0]), xformat("%s/x,p=0.99,cost=2", here));
	CHECK(store_list_find(&opt.stores, xformat("%s/a:b\\, c,d=1", here))->p == 0.9);
	CHECK(!store_list_find(&opt.stores, "/y"));
	/* None of them exists, and that is for the job to judge. */
	CHECK_EQ(store_spec_check(&opt.stores.specs[1]), EX_USAGE);
	CHECK_EQ(store_spec_check(&(struct store_spec){ .path = here }), 0);
}
