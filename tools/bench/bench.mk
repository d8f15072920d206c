# SPDX-License-Identifier: MIT

BENCH := $(B)/tools/bench
BENCH_PROGS := $(patsubst %.c,$(B)/%,$(wildcard tools/bench/progs/*.c))

.PHONY: bench bench-programs

bench:
	tools/packages.sh install build bench
	$(MAKE) all bench-programs
	$(BENCH)/bench $(ROWS)

bench-programs: $(BENCH)/bench $(BENCH_PROGS)

$(B)/obj/tools/bench/%.o: DEFINES += -Itests -Itools
$(B)/obj/tools/bench/progs/openmp-%.o: OWN_CFLAGS := -fopenmp
$(BENCH)/progs/openmp-%: OWN_LIBS := -fopenmp
$(BENCH)/progs/spin $(BENCH)/progs/queens-array: OWN_LIBS = $(call as_user,../../..)
$(BENCH)/progs/spin $(BENCH)/progs/queens-array: $(SHARED)

$(BENCH_PROGS): $(B)/%: $(B)/obj/%.o
	$(call step,LD)
	$(LINK) $< $(OWN_LIBS) -Wl,--as-needed -lnettle -lm -o $@

# It starts and watches programs with the test harness's helpers.
$(BENCH)/bench: $(call objects,$(wildcard tools/bench/*.c)) $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) -lc $(INTERNAL) $(LIBS) -o $@
