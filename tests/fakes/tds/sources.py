"""Scripted answers to the collector's procedures."""

import uuid

from .tokens import Rows

JOB_COLUMNS = ("job_id nvarchar(36), job nvarchar(256), is_enabled int, has_disabled_schedule int,"
               " next_run_at nvarchar(30), step nvarchar(256), package nvarchar(320),"
               " retry_attempts int, is_tolerated int")


class Sources:
    """Both are absent until the test sets their `access`. They put nothing into the outbox."""

    def __init__(self, peer):
        self.access = {"agent": "absent", "ssisdb": "absent"}
        self.agent_state, self.newest_id = None, None
        self.job_rows = []
        # What each coming batch says is left.
        self.left = {"agent": [], "ssisdb": []}
        peer.on("etlrelay.relay_survey_source", self.survey)
        peer.on("etlrelay.relay_collect", self.collect)
        peer.on("etlrelay.relay_list_jobs", lambda _: Rows(JOB_COLUMNS, self.job_rows))
        peer.on("etlrelay.relay_describe_source",
                lambda _: Rows("finding nvarchar(400)", [("rows: 0",)]))

    def add_job(self, name, next_run_at=None, is_enabled=True, has_disabled_schedule=False,
                steps=()):
        """Lists a job and returns its job_id. `next_run_at` is in RFC 3339, and each of `steps` is
        (step, package, retry_attempts, is_tolerated)."""
        job_id = str(uuid.uuid4()).upper()
        self.job_rows += [
            (job_id, name, int(is_enabled), int(has_disabled_schedule), next_run_at, *step)
            for step in steps or [(None,) * 4]]
        return job_id

    def survey(self, call):
        of_agent = (self.agent_state, self.newest_id) if call["source"] == "agent" else (None, None)
        return Rows("access nvarchar(10), agent_state nvarchar(10), newest_id bigint",
                    [(self.access[call["source"]], *of_agent)])

    def collect(self, call):
        left = self.left[call["source"]]
        return Rows("is_left nvarchar(10)", [(left.pop(0) if left else "nothing",)])
