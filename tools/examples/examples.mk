# SPDX-License-Identifier: MIT

SWEEP_LIBS := -lcsv -lm
MANDELBROT_LIBS := -lpng -lm

$(B)/examples/sweep: private OWN_LIBS := $(SWEEP_LIBS)
$(B)/examples/mandelbrot: private OWN_LIBS := $(MANDELBROT_LIBS)
$(B)/examples/heat $(B)/examples/tsp: private OWN_LIBS := -lm
