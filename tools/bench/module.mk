# SPDX-License-Identifier: MIT

BENCH_GUESTS := $(B)/tools/bench/guest/module $(B)/tools/bench/guest/panic

bench-programs: $(BENCH_GUESTS) $(MODULE_UTS)

$(BENCH_GUESTS): $(B)/%: $(B)/obj/%.o $(MODULE_PARTS) $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) -lc $(INTERNAL) $(LIBS) -o $@
