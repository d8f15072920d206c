# SPDX-License-Identifier: MIT
#
# guest/ holds the tests that run inside one guest, and actors/ the parts that two guests play in
# the tests that run outside. node/ holds the runtime's tests for one guest. Each is one program.
# They share parts/ with the bench.

MODULE_PARTS := $(call objects,$(wildcard tests/module/parts/*.c))
MODULE_CHECKS := $(B)/tests/module/guest/checks
MODULE_ACTOR := $(B)/tests/module/actors/actor
# Where the harness expects a test to be.
MODULE_NODE := $(B)/tests/module/node-checks
MODULE_UTS := $(B)/tests/module/progs/uts

$(MODULE_UTS): $(B)/obj/tools/examples/uts.o
$(MODULE_UTS): OWN_LIBS := -Wl,--wrap=nettle_sha1_compress -lnettle -lm

$(MODULE_CHECKS): $(call objects,$(wildcard tests/module/guest/*.c))
$(MODULE_ACTOR): $(call objects,$(wildcard tests/module/actors/*.c))
$(MODULE_NODE): $(call objects,$(wildcard tests/module/node/*.c)) | $(B)/tests/errors/progs/hogs

$(MODULE_CHECKS) $(MODULE_ACTOR) $(MODULE_NODE): $(MODULE_PARTS) $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $(filter %.o,$^) $(HARNESS) -lc $(INTERNAL) $(LIBS) -o $@

test-programs: $(if $(filter tests/module/%,$(PICKED)),$(MODULE_CHECKS) $(MODULE_ACTOR) $(MODULE_NODE) rig-module/$(or $(KERNEL),6.1))
