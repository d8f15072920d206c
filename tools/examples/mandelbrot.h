/* SPDX-License-Identifier: MIT */
/* A picture of the Mandelbrot set, with one byte a pixel: an index into a palette. */
#ifndef EXAMPLES_MANDELBROT_H
#define EXAMPLES_MANDELBROT_H

#include <math.h>
#include <png.h>
#include <stdint.h>

#include "number.h"

#define WIDTH_MAX 32768
#define ITERATIONS 500
#define COLOURS 256

struct picture {
	const char *path;
	int width, height;
};

static inline struct picture picture_arguments(int argc, char **argv)
{
	int width;

	if (argc > 3 || (argc > 1 && argv[1][0] == '-'))
		errx(EX_USAGE, "usage: %s [OUT.png [WIDTH]]", argv[0]);
	width = argc > 2 ? (int)number_between(argv[2], 2, WIDTH_MAX) : 1200;
	return (struct picture){ argc > 1 ? argv[1] : "mandelbrot.png", width, width * 3 / 4 };
}

/* 0 inside the set. Outside, the later a point escapes, the higher. */
static inline uint8_t point_colour(double re, double im)
{
	double x = 0, y = 0;

	for (int i = 1; i <= ITERATIONS; i++) {
		double next = x * x - y * y + re;

		y = 2 * x * y + im;
		x = next;
		if (x * x + y * y > 4)
			return (uint8_t)((COLOURS - 1) * log(i + 1) / log(ITERATIONS + 1));
	}
	return 0;
}

/* Draw @rows rows, from row @top on. */
static inline void picture_draw(const struct picture *picture, int top, int rows, uint8_t *pixel)
{
	double scale = 3.2 / picture->width;

	for (int y = top; y < top + rows; y++)
		for (int x = 0; x < picture->width; x++)
			*pixel++ = point_colour((x + 0.5) * scale - 2.3,
						(picture->height / 2.0 - y - 0.5) * scale);
}

/* Write the PNG, and close @file. */
static inline void picture_write(const struct picture *picture, const uint8_t *pixel, FILE *file)
{
	png_image png = { .version = PNG_IMAGE_VERSION,
			  .width = picture->width,
			  .height = picture->height,
			  .format = PNG_FORMAT_RGB_COLORMAP,
			  .colormap_entries = COLOURS };
	png_color palette[COLOURS];

	/* From black through blue to white. */
	for (int i = 0; i < COLOURS; i++) {
		double t = i / (COLOURS - 1.0);

		palette[i] = (png_color){ 255 * t * t * t, 255 * t * t, 255 * t };
	}
	if (!png_image_write_to_stdio(&png, file, 0, pixel, 0, palette))
		err(EXIT_FAILURE, "%s: %s", picture->path, png.message);
	if (fclose(file))
		err(EXIT_FAILURE, "%s", picture->path);
}

#endif
