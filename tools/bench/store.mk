# SPDX-License-Identifier: MIT

$(B)/tools/bench/progs/facts: private OWN_LIBS = -Wl,--wrap=job_manifest_update -lc $(INTERNAL) $(LIBS)
$(B)/tools/bench/progs/facts: $(INTERNAL)
$(B)/tools/bench/progs/sqlite-facts: private OWN_LIBS = -lsqlite3
