// SPDX-License-Identifier: MIT
/*
 * The digest of a type in DWARF: its members' names, places and kinds, all the way down. The
 * names of types, their qualifiers and each compiler's habits are left out, so that the same
 * source gives the same digest under gcc and clang, in C and in C++.
 */
#include <dwarf.h>
#include <string.h>

#include "node/layout.h"

static bool mix_type(struct id *digest, Dwarf_Die *type);

static void mix_number(struct id *digest, int64_t number)
{
	*digest = id_derive(*digest, &number, sizeof(number));
}

static void mix_name(struct id *digest, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	*digest = id_derive(*digest, name ? name : "", name ? strlen(name) : 0);
}

static int64_t number_of(Dwarf_Die *die, unsigned int name, int64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr(die, name, &attribute), &number))
		return otherwise;
	return (int64_t)number;
}

static bool follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, name, &attribute), to);
}

static bool mix_type_of(struct id *digest, Dwarf_Die *die)
{
	Dwarf_Die type;

	return follow(die, DW_AT_type, &type) && mix_type(digest, &type);
}

/* The older way to place a bit field counts from the most significant bit of its word. */
static int64_t first_bit(Dwarf_Die *member)
{
	int64_t word = 8 * number_of(member, DW_AT_data_member_location, 0);
	int64_t from_top = number_of(member, DW_AT_bit_offset, 0);

	if (!dwarf_hasattr(member, DW_AT_bit_offset))
		return number_of(member, DW_AT_data_bit_offset, word);
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return word + from_top;
	return word + 8 * number_of(member, DW_AT_byte_size, 0) - from_top -
	       number_of(member, DW_AT_bit_size, 0);
}

static bool mix_part(struct id *digest, Dwarf_Die *part)
{
	switch (dwarf_tag(part)) {
	case DW_TAG_member:
	case DW_TAG_inheritance:
		/* A static member is no part of the value. */
		if (dwarf_hasattr(part, DW_AT_declaration))
			return true;
		mix_name(digest, part);
		mix_number(digest, first_bit(part));
		mix_number(digest, number_of(part, DW_AT_bit_size, 0));
		return mix_type_of(digest, part);
	case DW_TAG_enumerator:
		mix_name(digest, part);
		mix_number(digest, number_of(part, DW_AT_const_value, 0));
		return true;
	case DW_TAG_subrange_type:
		mix_number(digest, number_of(part, DW_AT_count,
					     number_of(part, DW_AT_upper_bound, -1) + 1));
		return true;
	default:
		return true;
	}
}

static bool mix_parts(struct id *digest, Dwarf_Die *type)
{
	Dwarf_Die part;
	int end;

	for (end = dwarf_child(type, &part); !end; end = dwarf_siblingof(&part, &part))
		if (!mix_part(digest, &part))
			return false;
	/* Where the list ends tells a member of this struct from one of the next. */
	mix_number(digest, -1);
	return end > 0;
}

static bool mix_type(struct id *digest, Dwarf_Die *type)
{
	Dwarf_Die plain, elsewhere;
	int tag;

	if (dwarf_peel_type(type, &plain))
		return false;
	if (follow(&plain, DW_AT_signature, &elsewhere))
		return mix_type(digest, &elsewhere);
	tag = dwarf_tag(&plain);
	mix_number(digest, tag == DW_TAG_class_type ? DW_TAG_structure_type : tag);
	switch (tag) {
	case DW_TAG_array_type:
		return mix_parts(digest, &plain) && mix_type_of(digest, &plain);
	case DW_TAG_base_type:
		mix_number(digest, number_of(&plain, DW_AT_encoding, 0));
		mix_number(digest, dwarf_bytesize(&plain));
		return true;
	case DW_TAG_class_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		mix_number(digest, dwarf_bytesize(&plain));
		return !dwarf_hasattr(&plain, DW_AT_declaration) && mix_parts(digest, &plain);
	default:
		/* What a pointer points to is not stored. */
		return true;
	}
}

struct id shape_of(Dwarf_Die *type)
{
	struct id digest = { 0 };

	return mix_type(&digest, type) ? digest : (struct id){ 0 };
}
