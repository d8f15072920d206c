// SPDX-License-Identifier: MIT
#include "job/terms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "job/content.h"
#include "job/manifest.h"
#include "job/program.h"

const struct terms *terms_own(void)
{
	static struct terms terms;
	const json_t *object;
	json_t *program;
	char *words;
	size_t i;

	if (*terms.version)
		return &terms;
	program = program_describe(NULL);
	words = words_from_json(json_object_get(program, "command"), 1);
	snprintf(terms.version, sizeof(terms.version), "%s", FILCH_VERSION);
	snprintf(terms.words, sizeof(terms.words), "%s", *words ? words : "none");
	terms.arguments = id_of(words, strlen(words));
	json_array_foreach(json_object_get(program, "build"), i, object) {
		struct id digest = content_from_json(object).digest;

		terms.build = id_derive(terms.build, &digest, sizeof(digest));
	}
	free(words);
	json_decref(program);
	return &terms;
}

/* Either node may be the one to say it, so the words take no side. */
char *terms_judge(const void *theirs, size_t size)
{
	const struct terms *own = terms_own();
	struct terms peer = { 0 };

	memcpy(&peer, theirs, MIN(size, sizeof(peer)));
	peer.version[sizeof(peer.version) - 1] = peer.words[sizeof(peer.words) - 1] = '\0';
	if (size != sizeof(peer) || strcmp(own->version, peer.version) != 0)
		return xformat(
			"the versions of filch differ (%s and %s); install the same on every node",
			own->version, peer.version);
	if (!id_equal(own->build, peer.build))
		return xformat(
			"the builds differ; run the same executable and libraries on every node");
	if (!id_equal(own->arguments, peer.arguments))
		return xformat("the arguments differ (%s, and %s); give the same on every node",
			       own->words, peer.words);
	return NULL;
}
