# SPDX-License-Identifier: MIT

SIM := $(B)/tools/sim/sim
SIM_PARTS := $(call objects,$(filter-out %/main.c,$(wildcard tools/sim/*.c)))

.PHONY: sim

sim: $(SIM)

$(B)/obj/tools/sim/%.o $(B)/obj/tests/sim/%.o: DEFINES += -Itools

$(SIM): $(B)/obj/tools/sim/main.o $(SIM_PARTS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) -lc $(INTERNAL) $(LIBS) -o $@

$(patsubst %.c,$(B)/%,$(wildcard tests/sim/*.c)): $(SIM_PARTS) | $(SIM)
$(B)/tools/bench/bench: $(SIM_PARTS)
