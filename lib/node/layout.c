// SPDX-License-Identifier: MIT
/* Only the program's own files are read: libdwfl, which can ask servers, is not used here. */
#include "node/layout.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

/* These, with a task's name after them, are its two types in <filch/task.h>. */
static const struct {
	const char *prefix;
	int tag;
} types[] = { { "filch__args_", DW_TAG_structure_type }, { "filch__result_", DW_TAG_typedef } };

/* A task with struct fields. */
struct wanted {
	const struct filch__task *task;
	const struct link_map *object; /* NULL once that has been searched */
	struct id shapes[ARRAY_SIZE(types)];
	struct id *digest;
};

/* Of one executable or shared object. */
struct search {
	struct idmap by_name;
	size_t missing;
};

/* A blob's handle is libfilch's own, and needs no debug information. */
static bool is_opaque(const struct filch__field *field)
{
	return field->kind == FILCH__BYTES && strcmp(field->type, "filch_blob") != 0 &&
	       strcmp(field->type, "const filch_blob") != 0;
}

static bool has_struct_fields(const struct filch__task *task)
{
	for (const struct filch__field *field = task->fields; field->name; field++)
		if (is_opaque(field))
			return true;
	return false;
}

/* With the names: two parameters of one type may have changed places. */
static struct id signature_of(const struct filch__task *task)
{
	struct id digest = { 0 };

	for (const struct filch__field *field = task->fields; field->name; field++) {
		uint32_t place[] = { field->offset, field->size, field->kind };

		digest = id_derive(digest, field->name, strlen(field->name));
		digest = id_derive(digest, field->type, strlen(field->type));
		digest = id_derive(digest, place, sizeof(place));
	}
	return digest;
}

static void take_type(struct search *search, Dwarf_Die *die, size_t which)
{
	const char *name = dwarf_diename(die);
	size_t skip = strlen(types[which].prefix);
	struct wanted *wanted;

	if (!name || strncmp(name, types[which].prefix, skip) != 0)
		return;
	wanted = idmap_get(&search->by_name, id_of(name + skip, strlen(name + skip)));
	if (!wanted || !id_is_none(wanted->shapes[which]))
		return;
	wanted->shapes[which] = shape_of(die);
	search->missing -= !id_is_none(wanted->shapes[which]);
}

static void search_scope(struct search *search, Dwarf_Die *scope)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end && search->missing;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_namespace)
			search_scope(search, &die);
		for (size_t i = 0; i < ARRAY_SIZE(types); i++)
			if (tag == types[i].tag)
				take_type(search, &die, i);
	}
}

static bool has_wanted_code(const struct search *search, Dwarf_Die *unit)
{
	const struct wanted *wanted;

	idmap_for_each(wanted, &search->by_name)
		if (dwarf_haspc(unit, (uintptr_t)wanted->task->careful - wanted->object->l_addr) >
		    0)
			return true;
	return false;
}

static void search_units(struct search *search, Dwarf *dwarf, bool with_code)
{
	Dwarf_CU *at = NULL;
	Dwarf_Die unit, split;
	uint8_t kind;

	while (search->missing && !dwarf_get_units(dwarf, at, &at, NULL, &kind, &unit, NULL)) {
		if (has_wanted_code(search, &unit) != with_code)
			continue;
		if (kind != DW_UT_skeleton)
			search_scope(search, &unit);
		else if (!dwarf_cu_info(at, NULL, NULL, NULL, &split, NULL, NULL, NULL) &&
			 split.addr)
			search_scope(search, &split);
	}
}

static void search_file(struct search *search, const struct link_map *object)
{
	char *path = path_absolute(*object->l_name ? object->l_name : "/proc/self/exe");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	Dwarf *dwarf = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);

	if (dwarf) {
		/* The types are beside the code, so most units stay unread. LTO moves them. */
		search_units(search, dwarf, true);
		search_units(search, dwarf, false);
		dwarf_end(dwarf);
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

/* For the first of @list, and for the others in the same file. */
static void search_object(struct wanted *list, size_t count)
{
	struct search search = { 0 };
	struct wanted *wanted;

	for (wanted = list; wanted < list + count; wanted++)
		if (wanted->object == list->object)
			idmap_put(&search.by_name,
				  id_of(wanted->task->name, strlen(wanted->task->name)), wanted);
	search.missing = search.by_name.count * ARRAY_SIZE(types);
	search_file(&search, list->object);
	idmap_for_each(wanted, &search.by_name)
		wanted->object = NULL;
	idmap_clear(&search.by_name);
}

static const struct link_map *object_of(const struct filch__task *task)
{
	void *object;
	Dl_info info;

	return dladdr1(task->fields, &info, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

static struct id digest_of(const struct wanted *wanted)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (id_is_none(wanted->shapes[i]))
			return (struct id){ 0 };
	return id_derive(signature_of(wanted->task), wanted->shapes, sizeof(wanted->shapes));
}

void layouts_digest(const struct filch__task *const *tasks, struct id *digests, size_t count)
{
	struct wanted *list = xalloc((count + 1) * sizeof(*list));
	size_t listed = 0;

	for (size_t i = 0; i < count; i++) {
		if (tasks[i] && has_struct_fields(tasks[i]))
			list[listed++] = (struct wanted){ .task = tasks[i],
							  .object = object_of(tasks[i]),
							  .digest = &digests[i] };
		else if (tasks[i])
			digests[i] = signature_of(tasks[i]);
	}
	for (size_t i = 0; i < listed; i++) {
		if (list[i].object)
			search_object(&list[i], listed - i);
		*list[i].digest = digest_of(&list[i]);
	}
	free(list);
}
