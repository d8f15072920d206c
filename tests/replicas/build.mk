# SPDX-License-Identifier: MIT

# What guests.c runs in the rig, where the harness expects a test to be.
REPLICAS_GUEST := $(B)/tests/replicas/guest-checks

$(REPLICAS_GUEST): $(call objects,$(wildcard tests/replicas/guest/*.c)) $(MODULE_PARTS) $(HARNESS) \
		$(INTERNAL) | $(MODULE_UTS)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) -lc $(INTERNAL) $(LIBS) -o $@

test-programs: $(if $(filter tests/replicas/guests.c,$(PICKED)),$(REPLICAS_GUEST) rig-module/$(or $(KERNEL),6.1))
