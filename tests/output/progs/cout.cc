// SPDX-License-Identifier: MIT
/* cout synced|unsynced: see speakers.h. */
#include <iostream>

#include "output/speakers.h"

static void speak(const char *word)
{
	std::cout << word << ' ';
}

int main(int argc, char **argv)
{
	if (mode_is("unsynced"))
		std::ios_base::sync_with_stdio(false);
	converse();
}
