// SPDX-License-Identifier: MIT
// Reads "early" before main, and standard input without stdio.
#include <filch.h>
#include <fstream>
#include <iostream>

static int read_early()
{
	std::ifstream file("early");
	int number = 0;

	file >> number;
	return number;
}

static const int early = read_early();
static int typed;

FILCH_TASK(int, sum)
{
	return early + typed;
}

int main()
{
	std::ios::sync_with_stdio(false);
	std::cin >> typed;
	std::cout << filch_run(sum) << '\n';
}
