// SPDX-License-Identifier: MIT
/*
 * play PART...: each argument is a task's name and then its steps. The first is the root.
 *
 *	+X	spawn X, which gets this task's blob
 *	=X	join X, and take its blob if it has one
 *	-X	call X, and the same. A task without a part only works for long enough to be saved
 *	?FLAG	mark "NAME at FLAG", and sleep until the flag is up
 *	*FLAG	the same, spinning
 *	#	make a blob
 *	%	read the blob
 *
 * A task marks "NAME" and "NAME ends". It returns its name and, in brackets, what it has joined.
 */
#include <filch.h>

#include "harness/marks.h"

#define WORK_US 30000
/* Quicker to make again than to store, so only its maker has it. */
#define BLOB_SIZE (16 << 20)
#define CHILDREN_MAX 16

struct name {
	char text[8];
};

struct outcome {
	char text[200];
	filch_blob blob;
	int has_blob;
};

static char **parts;

static const char *steps_of(const char *name)
{
	size_t length = strlen(name);

	for (char **part = parts; *part; part++)
		if (!strncmp(*part, name, length) && (*part)[length] == ' ')
			return *part + length;
	return NULL;
}

static void append(struct outcome *own, const char *before, const char *text)
{
	size_t used = strlen(own->text);

	snprintf(own->text + used, sizeof(own->text) - used, "%s%s", before, text);
}

static void take(struct outcome *own, struct outcome child)
{
	append(own, strchr(own->text, '(') ? " " : "(", child.text);
	if (child.has_blob) {
		own->blob = child.blob;
		own->has_blob = true;
	}
}

static void act_alone(const char *name, char verb, const char *flag, struct outcome *own)
{
	if (verb == '#') {
		own->blob = filch_blob_seal(memset(filch_blob_alloc(BLOB_SIZE), '#', BLOB_SIZE));
		own->has_blob = true;
	} else if (verb == '%') {
		expect(((const char *)filch_blob_data(own->blob))[BLOB_SIZE - 1] == '#');
	} else {
		mark("%s at %s", name, flag);
		while (verb == '*' && !flag_is_up(flag))
			;
		flag_await(flag);
	}
}

FILCH_TASK(struct outcome, act, (struct name, name), (filch_blob, blob))
{
	FILCH_FUTURE(act) futures[CHILDREN_MAX];
	struct name children[CHILDREN_MAX];
	const char *step = steps_of(name.text);
	struct outcome own = { .blob = blob };
	int count = 0;

	mark("%s", name.text);
	append(&own, "", name.text);
	if (!step)
		usleep(WORK_US);
	for (; step && *step; step += 1 + strcspn(step + 1, " ")) {
		struct name word = { 0 };

		memcpy(word.text, step + 2, strcspn(step + 2, " "));
		if (step[1] == '+') {
			children[count] = word;
			futures[count++] = filch_spawn(act, word, own.blob);
		} else if (step[1] == '=') {
			for (int i = 0; i < count; i++)
				if (!strcmp(children[i].text, word.text))
					take(&own, filch_join(act, futures[i]));
		} else if (step[1] == '-') {
			take(&own, filch_call(act, word, own.blob));
		} else {
			act_alone(name.text, step[1], word.text, &own);
		}
	}
	if (strchr(own.text, '('))
		append(&own, "", ")");
	mark("%s ends", name.text);
	return own;
}

int main(int argc, char **argv)
{
	struct name root = { 0 };

	expect(argc > 1);
	parts = argv + 1;
	memcpy(root.text, argv[1], strcspn(argv[1], " "));
	puts(filch_run(act, root, (filch_blob){ 0 }).text);
}
