# SPDX-License-Identifier: MIT
$(B)/tests/fork/progs/blas: OWN_LIBS := -lopenblas
$(B)/tests/fork/progs/gomp: OWN_LIBS := -fopenmp
$(B)/obj/tests/fork/progs/gomp.o: OWN_CFLAGS := -fopenmp
