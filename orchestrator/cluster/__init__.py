"""The Dask executor. Start at `executor.py`.

On the coordinator: `executor.py` makes jobs, `members.py` finds each one a worker, and `link.py` speaks to Dask.
On a Dask worker: `relay.py` hands them to a process for the run, `host.py`, in which `session.py` does them.
"""
