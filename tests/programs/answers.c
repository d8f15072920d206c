// SPDX-License-Identifier: MIT
/* What heat, sort and mandelbrot give, by other means than their kernels; and bad arguments. */
#include <png.h>

#include "programs/programs.h"

/* The one inner cell starts at 99, and keeps a fifth in each step. */
TEST(heat_of_one_cell)
{
	CHECK_PRINTS(prog_start(example("heat"), "3", "2"),
		     "step 1: mean 2.2, hottest 19.8\nstep 2: mean 0.44, hottest 3.96\n");
}

/* The inner cells are 99, 98, 98 and 96: the first becomes (99 + 98 + 98) / 5. */
TEST(heat_flows_from_the_old_values)
{
	CHECK_PRINTS(prog_start(example("heat"), "4", "1"), "step 1: mean 14.6625, hottest 59\n");
}

TEST(sort_with_empty_and_uneven_runs)
{
	static const char *const sizes[] = { "1", "2", "63", "64", "65", "4097", "100003" };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		CHECK_PRINTS(prog_start(example("sort"), sizes[i]),
			     CHECK_EXIT(prog_start(serial("sort"), sizes[i]), 0)->out);
}

/* At this height the last band is short. */
TEST(mandelbrot_is_a_picture_of_the_set)
{
	enum {
		WIDTH = 328,
		HEIGHT = 246
	};
	static png_color pixel[HEIGHT][WIDTH];
	png_image png = { .version = PNG_IMAGE_VERSION };
	int inside = 0;

	CHECK_PRINTS(prog_start(example("mandelbrot"), "set.png", xformat("%d", WIDTH)), "");
	CHECK(png_image_begin_read_from_file(&png, "set.png"));
	CHECK(png.width == WIDTH && png.height == HEIGHT);
	png.format = PNG_FORMAT_RGB;
	CHECK(png_image_finish_read(&png, NULL, pixel, 0, NULL));
	for (int y = 0; y < HEIGHT; y++) {
		CHECK(!memcmp(pixel[y], pixel[HEIGHT - 1 - y], sizeof(pixel[y])));
		for (int x = 0; x < WIDTH; x++)
			inside += !pixel[y][x].blue;
	}
	/* The set's area is about 1.51, of the picture's 3.2 by 2.4. */
	CHECK(inside > 1.48 / 7.68 * WIDTH * HEIGHT && inside < 1.55 / 7.68 * WIDTH * HEIGHT);
}

TEST(bad_arguments_are_named)
{
	const struct {
		const char *const *argv;
		int status;
		const char *message;
	} cases[] = {
		{ ARGV(example("heat"), "100"), EX_USAGE, "usage" },
		{ ARGV(example("heat"), "2", "1"), EX_USAGE, "'2'" },
		{ ARGV(example("heat"), "9", "99999999999999999999"), EX_USAGE, "'9999" },
		{ ARGV(example("sort"), "1e6"), EX_USAGE, "'1e6'" },
		{ ARGV(example("tsp")), EX_USAGE, "usage" },
		{ ARGV(example("tsp"), "absent"), 1, "absent: No such file" },
		{ ARGV(example("tsp"), "."), 1, ".: Is a directory" },
		{ ARGV(example("sweep"), "in.csv"), EX_USAGE, "usage" },
		{ ARGV(example("sweep"), sample("sweep.csv"), "out", "x"), EX_USAGE, "'x'" },
		{ ARGV(example("sweep"), sample("sweep.csv"), "no/out"), 1,
		  "no/out: No such file" },
		{ ARGV(example("mandelbrot"), "--help"), EX_USAGE, "usage" },
		{ ARGV(example("mandelbrot"), "out", "0"), EX_USAGE, "'0'" },
		{ ARGV(example("mandelbrot"), "no/out"), 1, "no/out: No such file" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_HAS(CHECK_EXIT(prog_startv(cases[i].argv, NULL), cases[i].status)->err,
			  cases[i].message);
}
