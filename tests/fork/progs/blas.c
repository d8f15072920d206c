// SPDX-License-Identifier: MIT
/* OpenBLAS in main, in tasks and in main again, on matrices large enough for its threads. */
#include <cblas.h>
#include <filch.h>

#include "harness/marks.h"

#define ORDER 300

static double square(double value)
{
	static double in[ORDER * ORDER], out[ORDER * ORDER];

	for (int i = 0; i < ORDER * ORDER; i++)
		in[i] = value;
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ORDER, ORDER, ORDER, 1, in, ORDER,
		    in, ORDER, 0, out, ORDER);
	return out[ORDER * ORDER - 1] / ORDER;
}

FILCH_TASK(double, squares, (int, n))
{
	if (!n)
		return 0;
	FILCH_FUTURE(squares) rest = filch_spawn(squares, n - 1);
	double own = square(n);

	mark("threads %d", openblas_get_num_threads());
	return own + filch_join(squares, rest);
}

int main(void)
{
	printf("%g\n", square(2));
	printf("%g\n", filch_run(squares, 10));
	printf("%g\n", square(3));
}
