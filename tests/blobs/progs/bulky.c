// SPDX-License-Identifier: MIT
/* A result too large to store, made from children that are worth storing. */
#include "blobs/pattern.h"

#define PIECES 4
#define PIECE_MS 50
#define WHOLE_SIZE (64 * MB)

struct label {
	char text[32];
};

FILCH_TASK(char, piece, (int, i))
{
	mark("piece");
	usleep(PIECE_MS * 1000);
	return (char)('a' + i);
}

FILCH_TASK(filch_blob, whole)
{
	char *text = memset(filch_blob_alloc(WHOLE_SIZE), 0, WHOLE_SIZE);

	mark("whole");
	for (int i = 0; i < PIECES; i++)
		text[i] = filch_call(piece, i);
	return filch_blob_seal(text);
}

/* Its result shows a test that the store has caught up. */
FILCH_TASK(struct label, milestone, (int, number))
{
	struct label label = { 0 };

	usleep(PIECE_MS * 1000);
	snprintf(label.text, sizeof(label.text), "milestone %d;", number);
	return label;
}

FILCH_TASK(void, root)
{
	filch_blob blob = filch_call(whole);

	filch_call(milestone, 1);
	flag_await("past 1");
	filch_call(milestone, 2);
	flag_await("past 2");
	puts(filch_blob_data(blob));
}

int main(void)
{
	filch_run(root);
}
