# SPDX-License-Identifier: MIT

bench-programs: $(B)/tools/bench/guest/module

$(B)/tools/bench/guest/module: $(B)/obj/tools/bench/guest/module.o $(MODULE_PARTS) $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) -lc $(INTERNAL) $(LIBS) -o $@
