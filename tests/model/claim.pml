/* SPDX-License-Identifier: MIT */
/*
 * Hosts that share a volume by plain reads and writes: raw_seat.c, raw_space.c.
 *
 * Each read and each write of a sector is a step of its own, with any delay before it. A writer
 * may die with a write in flight, which lands whenever it likes; its host's lock goes only after
 * that. Anyone may retire any area at any time, even a live one.
 *
 * Checked: a seat has one writer, only one job has areas, a chunk passes on only from a retired area,
 * and no write lands in a chunk that has passed on.
 */
#define SEATS	2
#define WRITERS	3
#define NOBODY	0

/* Writers are numbered from 1, and so are their areas. */
#define host_of(w)	((w) == 3 -> 2 : 1)
#ifdef TWO_JOBS
#define key_of(w)	((w) == 3 -> 2 : 1)
#else
#define key_of(w)	1
#endif

/* On the volume. All want the same chunk. */
typedef deed_t {
	byte writer;
	bool has_area, has_chunk, released
}
deed_t deed[SEATS];
byte caller[SEATS], tomb[SEATS];
bool door[SEATS];

bool locked[2 * SEATS];
#define lock_of(w, s)	locked[(host_of(w) - 1) * SEATS + (s)]
#define is_retired(s)	(tomb[s] == deed[s].writer)
#define is_ours(w, s)	(deed[s].writer && host_of(deed[s].writer) == host_of(w))

#ifdef ANY_HOST_REUSES
#define may_reuse(w, s)	deed[s].writer
#else
#define may_reuse(w, s)	is_ours(w, s)
#endif
#ifdef TOMB_IS_A_FENCE
#define holds_chunk(s)	(deed[s].has_chunk && !is_retired(s))
#elif defined(RELEASE_FREES)
#define holds_chunk(s)	(deed[s].has_chunk && !deed[s].released)
#else
#define holds_chunk(s)	(deed[s].has_chunk && !(deed[s].released && is_retired(s)))
#endif

/* What is true. */
byte tenant[SEATS], owner;
bool admitted[WRITERS + 1], retired[WRITERS + 1];
#define has_site(w)	(admitted[w] && !retired[w])

/* Under the lock, note that the seat's writer is dead. */
inline bury(me, s)
{
	if
	:: is_ours(me, s) && !deed[s].released -> deed[s].released = true
	:: else
	fi
}

inline contest(me, s)
{
	caller[s] = me;
	if
	:: door[s]
	:: else ->
		door[s] = true;
#ifdef NO_SECOND_CALL
		won = true
#else
		won = caller[s] == me
#endif
	fi
}

inline look_for(condition)
{
	for (other : 0 .. SEATS - 1) {
		seen = seen || (other != seat && (condition))
	}
	other = 0
}

proctype agent(byte me)
{
	byte seat, other;
	bool won, seen;

	/* The seats are alike, so one writer's choice can be fixed. */
	if
	:: seat = 0
	:: me != 1 -> seat = 1
	fi;
end:	atomic { !lock_of(me, seat) -> lock_of(me, seat) = true }
	bury(me, seat);
	if
	:: may_reuse(me, seat) && deed[seat].released && (is_retired(seat) || !deed[seat].has_area) ->
		won = true
	:: else -> contest(me, seat)
	fi;
	if
	:: !won -> goto unlock
	:: else
	fi;
	atomic { assert(tenant[seat] == NOBODY); tenant[seat] = me }

	d_step {
		deed[seat].writer = me;
		deed[seat].has_area = true;
		deed[seat].has_chunk = false;
		deed[seat].released = false
	}
#if defined(TWO_JOBS) && !defined(NO_LOOK_FOR_RIVALS)
	look_for(deed[other].has_area && key_of(deed[other].writer) != key_of(me));
#endif
	if
	:: seen -> deed[seat].has_area = false; goto release
	:: else
	fi;
#ifdef TWO_JOBS
	atomic { admitted[me] = true; assert(!has_site(3) || !(has_site(1) || has_site(2))) }
	goto release;
#endif

	/* The look before the claim only saves time, and is left out. */
	deed[seat].has_chunk = true;
#ifndef NO_LOOK_AT_CHUNKS
	look_for(holds_chunk(other));
#endif
	if
	:: seen -> deed[seat].has_chunk = false; goto release
	:: else -> atomic { assert(owner == NOBODY || retired[owner]); owner = me }
	fi;

	if
	:: assert(owner == me);		/* the write lands */
		if
		:: atomic { assert(owner == me); owner = NOBODY }	/* the copy is dropped */
			deed[seat].has_chunk = false
		:: skip
		fi
	:: skip ->			/* it dies first */
#ifdef EXIT_IS_A_FENCE
		atomic { tenant[seat] = NOBODY; lock_of(me, seat) = false }
		assert(owner == me);
		goto done
#else
		atomic { assert(owner == me); tenant[seat] = NOBODY }
		goto unlock
#endif
	fi;

release:
	atomic { deed[seat].released = true; tenant[seat] = NOBODY }
unlock:
	lock_of(me, seat) = false;
done:
	skip
}

/* Its write may land after the seat has changed hands, over a newer tomb. */
proctype retirer(byte seat)
{
	byte area;

end:	atomic { deed[seat].writer -> area = deed[seat].writer; retired[area] = true }
	atomic { tomb[seat] = area; area = 0 }
}

init
{
	atomic {
		run agent(1);
		run agent(2);
		run agent(3);
		run retirer(0);
		if
		:: run retirer(0)
		:: run retirer(1)
		fi
	}
}
