# SPDX-License-Identifier: MIT

# These supply the manifest's text themselves: see driver.h.
$(addprefix $(B)/tests/store/,calls faults process saver): OWN_LIBS := -Wl,--wrap=job_manifest_update

# These play several hosts: see media.h.
$(addprefix $(B)/tests/store/,sites volumes flushes init): OWN_LIBS += -Wl,--wrap=host_self
$(B)/tests/store/flushes: OWN_LIBS += -Wl,--wrap=pmem_memcpy_nodrain,--wrap=pmem_drain,--wrap=mmap

# What guests.c runs in the rig, where the harness expects a test to be.
STORE_GUEST := $(B)/tests/store/guest-checks

$(STORE_GUEST): $(B)/obj/tests/store/guest/media.o $(HARNESS) $(INTERNAL)
	$(call step,LD)
	$(LINK) $^ $(LIBS) -lseccomp -Wl,--wrap=host_self -o $@

test-programs: $(if $(filter tests/store/guests.c,$(PICKED)),$(STORE_GUEST) rig-module/$(or $(KERNEL),6.1))
