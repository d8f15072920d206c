# SPDX-License-Identifier: MIT

$(B)/obj/tests/programs/%.o: DEFINES += -Itools
$(B)/tests/programs/progs/serial-sweep: OWN_LIBS = $(SWEEP_LIBS)
$(B)/tests/programs/progs/serial-tsp: OWN_LIBS = -lm
$(B)/tests/programs/progs/serial-mandelbrot: OWN_LIBS = $(MANDELBROT_LIBS)
$(B)/tests/programs/answers: private OWN_LIBS = $(MANDELBROT_LIBS)

$(B)/tests/programs/kills: | $(B)/tools/bench/progs/serial-heat
$(B)/tests/programs/sanitized: | sanitized
