// SPDX-License-Identifier: MIT
/* mandelbrot [OUT.png [WIDTH]]: a picture in bands, whose costs differ a hundredfold. */
#include <filch.h>
#include <string.h>
#include <sys/param.h>

#include "mandelbrot.h"

#define BAND_ROWS 8

static struct picture picture;

FILCH_TASK(filch_blob, draw_band, (int, top))
{
	int rows = MIN(BAND_ROWS, picture.height - top);
	uint8_t *pixel = filch_blob_alloc((size_t)rows * picture.width);

	picture_draw(&picture, top, rows, pixel);
	return filch_blob_seal(pixel);
}

FILCH_TASK(filch_blob, draw)
{
	uint8_t *pixel = filch_blob_alloc((size_t)picture.height * picture.width);
	int count = howmany(picture.height, BAND_ROWS);
	FILCH_FUTURE(draw_band) bands[count];

	for (int i = 0; i < count; i++)
		bands[i] = filch_spawn(draw_band, i * BAND_ROWS);
	for (size_t i = count; i--;) {
		filch_blob band = filch_join(draw_band, bands[i]);

		memcpy(pixel + i * BAND_ROWS * picture.width, filch_blob_data(band),
		       filch_blob_size(band));
	}
	return filch_blob_seal(pixel);
}

int main(int argc, char **argv)
{
	FILE *file;

	picture = picture_arguments(argc, argv);
	/* Nobody sees half a picture: the file appears when it is closed. */
	file = filch_fopen(picture.path, "w");
	if (!file)
		err(EXIT_FAILURE, "%s", picture.path);
	picture_write(&picture, filch_blob_data(filch_run(draw)), file);
}
