// SPDX-License-Identifier: MIT
#include "job/program.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "job/content.h"
#include "job/manifest.h"

static char **arguments;
static unsigned long long loads_seen;
static struct idmap in_build; /* libraries, by path */

/* glibc passes constructors what it passes main. */
static void __attribute__((constructor(101))) keep_arguments(int argc, char **argv)
{
	arguments = xalloc(((size_t)argc + 1) * sizeof(*arguments));
	for (int i = 0; i < argc; i++)
		arguments[i] = xformat("%s", argv[i]);
}

char *const *program_arguments(void)
{
	return arguments;
}

static bool is_libfilch(const struct dl_phdr_info *object)
{
	uintptr_t here = (uintptr_t)&arguments - object->dlpi_addr;

	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *part = &object->dlpi_phdr[i];

		if (part->p_type == PT_LOAD && here - part->p_vaddr < part->p_memsz)
			return true;
	}
	return false;
}

/* The system's libraries are updated under every long job, and keep their meaning. */
static bool is_users_library(const struct dl_phdr_info *object)
{
	static const char *const system[] = { "/lib", "/lib64", "/usr/lib", "/usr/lib64",
					      "/usr/libexec" };

	/* The executable and the vDSO have no path here. */
	if (!strchr(object->dlpi_name, '/') || is_libfilch(object))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(system); i++)
		if (path_beneath(object->dlpi_name, system[i]))
			return false;
	return true;
}

static int list_library(struct dl_phdr_info *object, size_t size, void *list)
{
	char path[PATH_MAX];

	(void)size;
	loads_seen = object->dlpi_adds;
	if (is_users_library(object) && path_join(path, path_start(), object->dlpi_name))
		json_array_append_new(list, bytes_to_json(path));
	return 0;
}

static json_t *list_libraries(void)
{
	json_t *list = json_array();

	dl_iterate_phdr(list_library, list);
	return list;
}

static void add_object(json_t *build, const json_t *saved, const char *name, const char *path)
{
	struct content known = content_from_json(json_array_get(saved, json_array_size(build)));
	struct content content = content_at(path, &known);
	json_t *object = json_pack("{so}", "name", bytes_to_json(name));

	json_array_append_new(build, content_to_json(&content, object));
}

static json_t *describe_build(const json_t *saved)
{
	json_t *build = json_array(), *libraries = list_libraries(), *library;
	size_t i;

	add_object(build, saved, "executable", "/proc/self/exe");
	json_array_foreach(libraries, i, library) {
		char *path = bytes_from_json(library);

		add_object(build, saved, strrchr(path, '/') + 1, path);
		idmap_put(&in_build, id_of(path, strlen(path)), &in_build);
		free(path);
	}
	json_decref(libraries);
	return build;
}

json_t *program_command(void)
{
	json_t *command = json_array();

	for (char **argument = arguments; *argument; argument++)
		json_array_append_new(command, bytes_to_json(*argument));
	return command;
}

json_t *program_describe(const json_t *saved)
{
	char program[PATH_MAX];

	path_real(program, "/proc/self/exe");
	return json_pack("{so so so}", "command", program_command(), "program",
			 bytes_to_json(program), "build",
			 describe_build(json_object_get(saved, "build")));
}

/* NULL for the same build, else what happened to *@object. */
static const char *build_change(const json_t *saved, const json_t *now, const json_t **object)
{
	saved = json_object_get(saved, "build");
	now = json_object_get(now, "build");
	for (size_t i = 0; i < json_array_size(saved) || i < json_array_size(now); i++) {
		const json_t *old = json_array_get(saved, i), *new = json_array_get(now, i);
		struct content was = content_from_json(old), is = content_from_json(new);

		*object = new ? new : old;
		if (!old || !new)
			return old ? "is not loaded" : "is new";
		if (is.kind != CONTENT_FILE)
			return "cannot be read";
		if (content_change(&was, &is))
			return "changed";
	}
	return NULL;
}

bool program_rebuilt(const json_t *saved, const json_t *now)
{
	const json_t *object;

	return build_change(saved, now, &object);
}

static int compare_builds(const json_t *saved, const json_t *now, const char *path)
{
	const json_t *object;
	const char *change = build_change(saved, now, &object);
	char *name;

	if (!change)
		return 0;
	name = bytes_from_json(json_object_get(object, "name"));
	say("%s was started with another build (%s %s); use that build, keep its results with --accept-build, or start over with --fresh",
	    quoted(path), quoted(name), change);
	free(name);
	return EX_DATAERR;
}

static int compare_arguments(const json_t *saved, const json_t *now, const char *path)
{
	char *was = words_from_json(saved, 1), *is = words_from_json(now, 1);
	int status = 0;

	if (strcmp(was, is) != 0)
		status = refuse(
			EX_DATAERR,
			"%s was started with other arguments (%.1000s, now %.1000s); give the same, or start over with --fresh",
			quoted(path), *was ? was : "none", *is ? is : "none");
	free(was);
	free(is);
	return status;
}

bool program_same_arguments(const json_t *saved)
{
	const json_t *was = json_object_get(saved, "command");
	json_t *is = program_command();
	bool same = json_array_size(was) == json_array_size(is);

	for (size_t i = 1; same && i < json_array_size(is); i++)
		same = json_equal(json_array_get(was, i), json_array_get(is, i));
	json_decref(is);
	return same;
}

int program_compare(const json_t *saved, const json_t *now, const char *path, bool any_build)
{
	int status = any_build ? 0 : compare_builds(saved, now, path);

	return status ? status :
			compare_arguments(json_object_get(saved, "command"),
					  json_object_get(now, "command"), path);
}

static int has_loaded_more(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	return object->dlpi_adds != loads_seen ? 1 : -1;
}

void program_late_libraries(void (*found)(const char *path))
{
	json_t *libraries, *library;
	size_t i;

	if (dl_iterate_phdr(has_loaded_more, NULL) < 0)
		return;
	libraries = list_libraries();
	json_array_foreach(libraries, i, library) {
		char *path = bytes_from_json(library);

		if (!idmap_get(&in_build, id_of(path, strlen(path))))
			found(path);
		free(path);
	}
	json_decref(libraries);
}
