# SPDX-License-Identifier: MIT

# These supply the manifest's text themselves: see driver.h.
$(addprefix $(B)/tests/store/,calls faults process saver): OWN_LIBS := -Wl,--wrap=job_manifest_update
