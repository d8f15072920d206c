# SPDX-License-Identifier: MIT
$(B)/tests/api/progs/parity: $(B)/obj/tests/api/parts/odd.o
# gcc remarks on any parameter aligned to 64 bytes.
$(B)/obj/tests/api/progs/shapes.o: OWN_CFLAGS := -Wno-psabi
