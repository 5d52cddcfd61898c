"""Counts searches, and keeps all of a user's processes within the daily and monthly limits.

Google bills each search, and says how many a request made only as it answers. So a request first reserves searches,
and when its question ends, the reservation is replaced by what was spent. Start with `search_limiter.py`, which does
that for the questions of one process. It uses `search_counter.py` to add up and write the files, and `limits.py` to
work out what is left.

A search is in one of three states. It is reserved while a request that may make it is open, which can make other
questions wait. It is reported once Google has listed it, and assumed if it was probably made but Google never said so.
Reported and assumed searches are both spent, and only spent searches get a question refused.

There are two databases, because the two kinds of number have opposite needs. `store.sqlite3` has each day's totals
(`daily_usage.py`), which must last, so a write to it waits for the disk. `pending.sqlite3` has the searches of the
questions that are still open (`pending.py`). It is written before every request, so it never waits for the disk. It
also takes the totals while the store is locked, read-only or damaged, so that the limits still hold. If it cannot be
written either, as in an agent's sandbox, a file like it in the temporary folder takes its place.

A process that is killed cannot remove its reservation, and others would wait for it for ever. Each process therefore
holds a lock on a file of its own for as long as it has a row in `pending.sqlite3` (`liveness.py`). The system drops
that lock when the process dies, and from then on the row counts as searches that were probably made.
"""
