# SPDX-License-Identifier: MIT

obj-m := filch.o
filch-y := $(addprefix module/,device.o events.o watch.o death.o lease.o gasp.o quota.o)
ccflags-y := -I$(src)/module/include

# Only the rig asks for this.
obj-$(FILCH_DRILL) += module/drill/jam.o
