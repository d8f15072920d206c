# SPDX-License-Identifier: MIT
#
#   make module            $(B)/module/filch.ko, for the running kernel or for KDIR=HEADERS
#   make module KERNEL=6.1 $(B)/module/6.1/filch.ko, for a kernel of the rig
#   make module-install    the first of these, its udev rule and its header, under $(DESTDIR)

KDIR ?= /lib/modules/$(shell uname -r)/build
RIG_KERNELS := 6.1 6.12
MODULE_CODE := $(wildcard module/*.[ch] module/drill/*.c module/include/linux/*.h)
RIG_MODULES := $(addprefix rig-module/,$(RIG_KERNELS))
MODULE_LINTS := $(addprefix lint-sparse/,$(RIG_KERNELS)) $(addprefix lint-checkpatch/,$(RIG_KERNELS))

.PHONY: module host-module module-install rig-packages lint-module $(RIG_MODULES) $(MODULE_LINTS)

# A machine whose own kernel has no headers gets the rig's modules, unless KDIR named some.
ifdef KERNEL
module: rig-module/$(KERNEL)
else ifeq ($(wildcard $(KDIR)/Makefile)$(origin KDIR),file)
module: $(RIG_MODULES)
	echo 'Built for the rig only: the running kernel has no headers in $(KDIR).'
else
module: host-module
endif

host-module:
	$(if $(wildcard $(KDIR)/Makefile),,$(error $(KDIR) holds no kernel headers. \
		On Debian: sudo apt-get install linux-headers-$(shell uname -r)))
	printf '  %-4s %s\n' KO $(B)/module/filch.ko
	tools/vm/kbuild.sh '$(KDIR)' $(B)/module

rig-packages:
	tools/packages.sh install build vm

$(RIG_MODULES): rig-module/%: rig-packages
	printf '  %-4s %s\n' KO $(B)/module/$*/filch.ko
	kernel=$$(tools/vm/kernel.sh $*) && tools/vm/kbuild.sh "$$kernel/build" $(B)/module/$*

# The release is the first word of the module's vermagic.
module-install: host-module
	release=$$(PATH=$$PATH:/usr/sbin modinfo -F vermagic $(B)/module/filch.ko | cut -d ' ' -f 1) && \
		install -D -m 644 -t '$(DESTDIR)'/lib/modules/$$release/extra $(B)/module/filch.ko && \
		$(if $(DESTDIR),true,depmod $$release)
	install -D -m 644 -t '$(DESTDIR)/etc/udev/rules.d' module/70-filch.rules
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/include/linux' module/include/linux/filch.h

lint-module: $(MODULE_LINTS)

$(filter lint-sparse/%,$(MODULE_LINTS)): lint-sparse/%:
	kernel=$$(tools/vm/kernel.sh $*) && tools/vm/kbuild.sh "$$kernel/build" $(B)/lint/module/$* \
		FILCH_DRILL=m W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error

$(filter lint-checkpatch/%,$(MODULE_LINTS)): lint-checkpatch/%:
	folder=$$(tools/vm/kernel.sh $* checkpatch) && \
		"$$folder/scripts/checkpatch.pl" --no-tree --strict --terse --no-summary --file $(MODULE_CODE)
