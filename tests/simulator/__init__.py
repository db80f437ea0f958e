"""A seeded simulator of SQL Server estates that counts the relay's wrong alerts.

    cd tests && /usr/bin/python3 -m simulator --nights 10000 --seed 1

generator.py creates the true executions, sources.py the events that each source reports for them,
and driver.py delivers those to the relay. oracle.py and views.py compare its output with the truth.

The oracle demands only what follows from the events delivered so far. It accepts:

- an alert for a harmless error, until the fatal error or a stated success has been delivered;
- a critical alert for a retried attempt or a tolerated step, until Agent's record of that step
  has been delivered;
- an alert with Agent's boilerplate as its cause, until the real error has been delivered, and
  then either one more alert with the real error, or none;
- no alert for a tolerated step, except for its first failure in a job run that succeeds;
- no alert for a failure that repeats the cause of an alerted attempt of the same job run, or
  whose load is flapping;
- a recovery by a package's rerun, until Agent has reported that the job left steps unrun; and by
  a success in another project or environment, until the catalog has identified both executions.
  The incident must then reopen, with or without a second alert;
- one more alert for a failure that the catalog moves to another project's or environment's
  incident. Without that alert, the first incident's recovery counts as the failure's;
- separate alerts, incidents and recoveries for a job and its package on another server, until the
  catalog's id of that package has been delivered;
- a child's alert that arrives after its master's in the same pass, as both are sent at once;
- an incident for each failed child, and a recovery for each incident that one success ends;
- an open incident, if a handler or log table delivered the failure after the newer success;
- an `anomaly` for a job that is restarted at its failed step.

The generator keeps executions distinguishable: overlapping ones start at least 10 s apart and have
different errors, and a child has its master's catalog id or a `parent_execution_id`.
"""
