/* SPDX-License-Identifier: MIT */
/*
 * A deque's owner against its keeper, under total store order: hot.h, keeper.c, join.c.
 *
 * The owner's plain stores wait in a buffer. The keeper stores only with the lock held, and
 * raises the barrier by an atomic operation, so it needs none. The shelf is one word here;
 * steal.pml has the rest of it.
 *
 * Checked: each task runs once, each join gets its own task's result, a frame never outlives
 * its task, and nothing hangs.
 */
#define SLOTS	4
#define TASKS	6

#define RUNNING	0
#define READY	1
#define DONE	2
#define state_of(link)	((link) & 3)
#define parent_of(link)	((link) >> 2)

/* The words that the owner stores to. A task's number stands for its name and arguments. */
#define TOP		0
#define CURRENT		1
#define LINK(slot)	(2 + (slot))
#define TASK(slot)	(2 + SLOTS + (slot))

byte memory[2 + 2 * SLOTS];
/* Longer than the owner's whole run, so that no store is forced out. */
chan buffer = [64] of { byte, byte };

bool locked, barrier;

mtype = { HERE, OFFERED, TAKEN, BACK };
byte frame[SLOTS]; /* the task that it was made for, or 0 */
mtype where[SLOTS] = HERE;
byte loot[SLOTS];  /* the task that was offered, and then its result */
bool ran[TASKS];

inline store(word, value)
{
	buffer ! word, value
}

inline lock()
{
	atomic { !locked && empty(buffer) -> locked = true }
}

inline execute(task)
{
	d_step { assert(!ran[task]); ran[task] = true }
}

/* Slot 0 holds the stolen task, which has a frame from the start. */
inline frame_of(slot)
{
	at = slot;
	do
	:: at && !frame[at] -> frame[at] = memory[TASK(at)]; at = parent_of(memory[LINK(at)])
	:: else -> at = 0; break
	od
}

inline enter(slot)
{
	lock();
	atomic { frame_of(slot); barrier = false }
}

inline leave(slot)
{
	atomic { memory[CURRENT] = slot; locked = false }
}

/* The compiler may put the two loads in either order. */
inline barred(slot)
{
	if
	:: slow = barrier; slow = slow || frame[slot]
	:: slow = frame[slot] > 0; slow = slow || barrier
	fi
}

inline push(slot, task)
{
	store(TASK(slot), task);
	store(TOP, slot)
}

inline spawn(slot, parent, task)
{
#ifdef LINK_FIRST
	store(LINK(slot), parent << 2 | READY);
	push(slot, task)
#else
	push(slot, task);
	store(LINK(slot), parent << 2 | READY)
#endif
}

inline finish(slot, parent, task)
{
	d_step {
		assert(frame[slot] == task);
		frame[slot] = 0;
		loot[slot] = 0;
		where[slot] = HERE
	}
	leave(parent)
}

/* filch__start() and filch__run_slot(). Sets @fetched if a thief ran the task. */
inline begin(slot, parent, task)
{
	store(LINK(slot), parent << 2 | RUNNING);
	barred(slot);
	if
	:: slow ->
		enter(parent);
		atomic {
			slow = false;
			frame[slot] = (frame[slot] -> frame[slot] : task);
			where[slot] = (where[slot] == OFFERED -> HERE : where[slot])
		}
		if
		:: where[slot] == HERE -> leave(slot)
		:: else ->
			locked = false;
			where[slot] == BACK;
			lock();
			assert(loot[slot] == task);
			finish(slot, parent, task);
			fetched = true
		fi
	:: else
	fi;
	if
	:: !fetched -> store(CURRENT, slot); execute(task)
	:: else
	fi
}

/* filch__end() and filch__returned(). */
inline conclude(slot, parent, task)
{
	if
	:: fetched -> fetched = false
	:: else ->
		store(CURRENT, parent);
#ifdef RETURN_IGNORES_BARRIER
		slow = frame[slot] > 0;
#else
		barred(slot);
#endif
		if
		:: slow -> slow = false; enter(slot); finish(slot, parent, task)
		:: else
		fi
	fi
}

inline join_leaf(slot, parent, task)
{
	begin(slot, parent, task);
	conclude(slot, parent, task)
}

active proctype owner()
{
	bool slow, fetched;
	byte at;

	/* A spawn, and a call that spawns in turn. */
	spawn(1, 0, 1);
	push(2, 2);
	begin(2, 0, 2);
	spawn(3, 2, 3);
	join_leaf(3, 2, 3);
	store(TOP, 2);
	conclude(2, 0, 2);
	store(TOP, 1);

	/* The call's slot again, and joins oldest first, which leave a hole. */
	spawn(2, 0, 4);
	join_leaf(1, 0, 1);
	store(LINK(1), DONE);
	join_leaf(2, 0, 4);
	store(TOP, 0);

	/* The hole again. */
	spawn(1, 0, 5);
	join_leaf(1, 0, 5);
	store(TOP, 0);

	lock();
	assert(!frame[1] && !frame[2] && !frame[3]);
	assert(ran[1] && ran[2] && ran[3] && ran[4] && ran[5])
}

active proctype processor()
{
	byte word, value;

end:	do
	:: d_step { buffer ? word, value; memory[word] = value; word = 0; value = 0 }
	od
}

active proctype keeper()
{
	byte at, top, slot;

end:	do
	:: atomic { !locked -> locked = true }
		if
		:: barrier
		:: else ->
			barrier = true;
#ifndef NO_FENCE
			/* membarrier(): the owner's buffer is empty at some moment of the call. */
			empty(buffer)
#endif
		fi;
		frame_of(memory[CURRENT]);
		top = memory[TOP];
		do
		:: slot < top ->
			slot++;
			if
			:: state_of(memory[LINK(slot)]) == READY && where[slot] == HERE ->
				frame_of(slot);
				atomic { loot[slot] = memory[TASK(slot)]; where[slot] = OFFERED }
			:: else
			fi
		:: break
		od;
#ifdef KEEPER_LOWERS
		barrier = false;
#endif
		atomic { top = 0; slot = 0; locked = false }
	od
}

inline steal(slot)
{
	atomic { where[slot] == OFFERED -> where[slot] = TAKEN; execute(loot[slot]) }
	where[slot] = BACK
}

active proctype thief()
{
end:	do
	:: steal(1)
	:: steal(2)
	:: steal(3)
	od
}
