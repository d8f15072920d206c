// SPDX-License-Identifier: MIT
/* Values that still hold the handle of a blob that is gone, and that nobody reads. */
#include "far.h"

static filch_blob relic(void)
{
	filch_blob blob = filch_blob_from("relic", 5);

	blob.filch__id[0]++;
	return blob;
}

FILCH_TASK(filch_blob, guest, (filch_blob, blob), (int, how))
{
	arrive("guest");
	if (how == 'f')
		filch_fail("no luck");
	if (how == 'n')
		return filch_blob_from((filch_blob[]){ relic() }, sizeof(blob));
	return blob;
}

FILCH_TASK(filch_blob, root, (int, how))
{
	return call_far(guest, how == 'n' ? (filch_blob){ 0 } : relic(), how);
}

/* The mode is fail, nested or back. */
int main(int argc, char **argv)
{
	mark("size %zu", filch_blob_size(filch_run(root, argv[argc - 1][0])));
}
