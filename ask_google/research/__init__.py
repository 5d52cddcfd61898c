"""Starts a Deep Research run, waits for it, and turns its report into a cited answer.

A run costs dollars, takes up to an hour and outlives the process, and Google cannot list runs. So the code here never
starts one twice unasked, and never loses an id.

Start with `researcher.py`, which is what the interfaces call. It uses `starting.py`, `polling.py` and `reports.py` in
that order, and `tracking.py` to keep the store up to date. `run_notes.py` and `report_files.py` are for the command
line, which also keeps a run's question and writes its report to a file.
"""
