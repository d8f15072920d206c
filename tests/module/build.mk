# SPDX-License-Identifier: MIT
#
# guest/ holds the tests that run inside one guest, and actors/ the parts that two guests play in
# the tests that run outside. Each is one program. They share parts/ with the bench.

MODULE_PARTS := $(call objects,$(wildcard tests/module/parts/*.c))
MODULE_CHECKS := $(B)/tests/module/guest/checks
MODULE_ACTOR := $(B)/tests/module/actors/actor

$(MODULE_CHECKS): $(call objects,$(wildcard tests/module/guest/*.c))
$(MODULE_ACTOR): $(call objects,$(wildcard tests/module/actors/*.c))

$(MODULE_CHECKS) $(MODULE_ACTOR): $(MODULE_PARTS) $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) -lc $(INTERNAL) $(LIBS) -o $@

test-programs: $(if $(filter tests/module/%,$(PICKED)),$(MODULE_CHECKS) $(MODULE_ACTOR) rig-module/$(or $(KERNEL),6.1))
