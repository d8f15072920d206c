// SPDX-License-Identifier: MIT
#include "examples/mandelbrot.h"

int main(int argc, char **argv)
{
	struct picture picture = picture_arguments(argc, argv);
	uint8_t *pixel = calloc(picture.height, picture.width);
	FILE *file = fopen(picture.path, "w");

	if (!pixel || !file)
		err(EXIT_FAILURE, "%s", picture.path);
	picture_draw(&picture, 0, picture.height, pixel);
	picture_write(&picture, pixel, file);
	free(pixel);
}
