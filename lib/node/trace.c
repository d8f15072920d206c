// SPDX-License-Identifier: MIT
/* A crashed worker's backtrace, with names and lines from the program's own files. */
#include <elfutils/libdwfl.h>
#include <string.h>
#include <unistd.h>

#include "node/node.h"

/* A task's body is inlined into functions that are named after it. */
static const char *plain_name(const char *name)
{
	static const char *const copies[] = { "filch__careful_any_", "filch__careful_",
					      "filch__body_" };

	for (size_t i = 0; name && i < ARRAY_SIZE(copies); i++)
		if (!strncmp(name, copies[i], strlen(copies[i])))
			return name + strlen(copies[i]);
	return name ? name : "?";
}

/* Returns whether this is the task's own frame: the ancestors' are told better by their calls. */
static bool print_frame(Dwfl *dwfl, int number, Dwarf_Addr address)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
	const char *symbol = dwfl_module_addrname(module, address), *name = plain_name(symbol);
	Dwfl_Line *source = dwfl_module_getsrc(module, address);
	int line = 0;
	const char *file = dwfl_lineinfo(source, NULL, &line, NULL, NULL, NULL);
	Dwarf_Addr base = 0;

	if (file) {
		say("  #%d %s at %s:%d", number, name, file, line);
	} else {
		file = dwfl_module_info(module, NULL, &base, NULL, NULL, NULL, NULL, NULL);
		say("  #%d %s at %s+%#lx", number, name, file ? file : "?",
		    (unsigned long)(address - base));
	}
	return symbol && name != symbol;
}

/* The standard search for separate debug files would also ask servers for them. */
static int no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)crc, (void)found;
	return -1;
}

void trace_print(void *const *addresses, int count)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debuginfo,
	};
	Dwfl *dwfl = dwfl_begin(&callbacks);

	if (!dwfl)
		return;
	dwfl_linux_proc_report(dwfl, getpid());
	dwfl_report_end(dwfl, NULL, NULL);
	say("backtrace:");
	/* All but the first are return addresses, which may lie on the next line already. */
	for (int i = 0; i < count; i++)
		if (print_frame(dwfl, i, (uintptr_t)addresses[i] - (i > 0)))
			break;
	dwfl_end(dwfl);
}
