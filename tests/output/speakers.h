/* SPDX-License-Identifier: MIT */
/*
 * The tasks of a program that tries one way of printing, speak(). Three children print, and
 * are joined in reverse. With the flag "fragile", each task dies once after printing.
 * This file is also C++.
 */
#ifndef OUTPUT_SPEAKERS_H
#define OUTPUT_SPEAKERS_H

#include <filch.h>

#include "harness/marks.h"

static void speak(const char *word);

static void speak_and_stumble(const char *word)
{
	speak(word);
	if (flag_is_up("fragile"))
		die_once(word);
}

FILCH_TASK(void, child, (int, number))
{
	static const char *const words[][2] = { { "a", "A" }, { "b", "B" }, { "c", "C" } };

	speak_and_stumble(words[number][0]);
	usleep(15000);
	speak(words[number][1]);
}

FILCH_TASK(void, parent)
{
	FILCH_FUTURE(child) children[3];

	speak("first");
	for (int i = 0; i < 3; i++)
		children[i] = filch_spawn(child, i);
	speak("spawned");
	usleep(15000);
	for (int i = 3; i--;) {
		filch_join(child, children[i]);
		speak("joined");
	}
	speak_and_stumble("last");
}

static void converse(void)
{
	speak("before");
	filch_run(parent);
	speak("after");
}

#endif
