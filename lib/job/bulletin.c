// SPDX-License-Identifier: MIT
#include "job/bulletin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/folder.h"
#include "job/manifest.h"

static void add_seed(struct bulletin *bulletin, const char *text)
{
	struct address *found;
	size_t count;

	if (!text || bulletin->nr_seeds == BULLETIN_SEEDS_MAX ||
	    address_resolve(text, 0, &found, &count))
		return;
	bulletin->seeds[bulletin->nr_seeds++] = *found;
	free(found);
}

void bulletin_read(const char *path, struct bulletin *bulletin)
{
	char *name = xformat("%s/" JOB_BULLETIN, path);
	json_t *json = folder_read_json(AT_FDCWD, name), *seed;
	const json_t *status = json_object_get(json, "exit_status");
	size_t i;

	*bulletin = (struct bulletin){
		.origin.start = u64_from_json(json_object_get(json, "start")),
		.origin.launch = u64_from_json(json_object_get(json, "launch")),
		.origin.rank = (uint64_t)json_integer_value(json_object_get(json, "rank")),
		.exit_status = json_is_integer(status) ? (int)json_integer_value(status) : -1,
	};
	json_array_foreach(json_object_get(json, "seeds"), i, seed)
		add_seed(bulletin, json_string_value(seed));
	json_decref(json);
	free(name);
}

char *bulletin_text(const struct bulletin *bulletin, const struct endpoint *members, size_t count)
{
	json_t *seeds = json_array(), *list = json_array(), *json;

	for (size_t i = 0; i < bulletin->nr_seeds; i++)
		json_array_append_new(seeds, json_string(address_text(&bulletin->seeds[i])));
	for (size_t i = 0; i < count; i++)
		json_array_append_new(
			list, json_pack("{so ss sb}", "id", u64_to_json(members[i].node), "address",
					address_text(&members[i].address), "lead", !i));
	json = json_pack("{so so sI so so}", "start", u64_to_json(bulletin->origin.start), "launch",
			 u64_to_json(bulletin->origin.launch), "rank",
			 (json_int_t)bulletin->origin.rank, "seeds", seeds, "members", list);
	if (bulletin->exit_status >= 0)
		json_object_set_new(json, "exit_status", json_integer(bulletin->exit_status));
	return text_of_json(json, 0);
}

/* Several nodes write the file, so each makes its draft in a folder where it is alone. */
int bulletin_write(const char *own, const char *top, const char *text)
{
	char *from = xformat("%s/" JOB_BULLETIN, own), *to = xformat("%s/" JOB_BULLETIN, top);
	int dir = open(own, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int err = dir < 0 ? -errno : folder_write(dir, JOB_BULLETIN, text, false);

	if (!err && strcmp(from, to) != 0 && rename(from, to))
		err = -errno;
	if (dir >= 0)
		close(dir);
	free(to);
	free(from);
	return err;
}
