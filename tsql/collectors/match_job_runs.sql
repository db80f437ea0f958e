-- Internal. Gives each of #running and #rows its run, adding and announcing those that are new.
CREATE PROCEDURE etlrelay.match_job_runs
    @agent_local_start datetime2(3)
AS
BEGIN
    CREATE TABLE #added (run_id bigint NOT NULL);
    -- With NULL seconds the run gets no start, so that it shows no false duration.
    CREATE TABLE #new_runs (
        job_id uniqueidentifier NOT NULL, is_history bit NOT NULL, local_start datetime2(3) NULL,
        seconds int NULL, row_id bigint NULL, agent_local_start datetime2(3) NULL,
        outcome nvarchar(250) COLLATE database_default NULL, started_at datetime2(3) NULL
    );
    INSERT INTO #new_runs (job_id, is_history, local_start, seconds)
    SELECT job_id, 0, local_start, 0 FROM #running WHERE run_id IS NULL;
    EXEC etlrelay.add_job_runs 'activity', @agent_local_start;
    UPDATE a SET run_id = r.run_id
    FROM #running AS a
    INNER JOIN etlrelay.agent_runs AS r ON a.job_id = r.job_id AND a.local_start = r.local_start
    WHERE a.run_id IS NULL;

    -- An outcome ends the known run that began when it says, or else is a run of its own.
    SELECT
        h.outcome, h.outcome_id, h.job_id, h.outcome_local_start AS local_start,
        h.outcome_seconds AS seconds, MIN(CAST(h.is_history AS int)) AS is_history,
        MIN(CASE WHEN h.id = h.outcome_id THEN h.started_at END) AS started_at
    INTO #outcomes
    FROM #rows AS h
    WHERE h.is_malformed = 0 AND h.outcome IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM etlrelay.agent_runs AS r WHERE r.outcome = h.outcome
    )
    GROUP BY h.outcome, h.outcome_id, h.job_id, h.outcome_local_start, h.outcome_seconds;
    UPDATE r SET outcome = pairs.outcome
    FROM etlrelay.agent_runs AS r
    INNER JOIN (
        SELECT
            known.run_id, o.outcome,
            ROW_NUMBER() OVER (PARTITION BY known.run_id ORDER BY o.outcome_id) AS outcome_rank,
            ROW_NUMBER() OVER (PARTITION BY o.outcome_id ORDER BY known.run_id) AS run_rank
        FROM #outcomes AS o
        INNER JOIN etlrelay.agent_runs AS known
            ON o.job_id = known.job_id AND o.is_history = known.is_history
        WHERE known.outcome IS NULL AND (
            (known.closed_at IS NULL AND (o.local_start IS NULL OR known.local_start IS NULL))
            OR known.local_start BETWEEN DATEADD(SECOND, -2, o.local_start) AND DATEADD(
                SECOND, 2 + IIF(known.shown_by = 'step', COALESCE(o.seconds, 86400), 0),
                o.local_start
            )
        )
    ) AS pairs ON r.run_id = pairs.run_id
    WHERE pairs.outcome_rank = 1 AND pairs.run_rank = 1;
    INSERT INTO #new_runs (job_id, is_history, local_start, seconds, row_id, outcome, started_at)
    SELECT o.job_id, o.is_history, o.local_start, o.seconds, o.outcome_id, o.outcome, o.started_at
    FROM #outcomes AS o
    WHERE NOT EXISTS (SELECT 1 FROM etlrelay.agent_runs AS r WHERE r.outcome = o.outcome);
    EXEC etlrelay.add_job_runs 'outcome', @agent_local_start;
    UPDATE h SET run_id = (
        SELECT TOP (1) r.run_id FROM etlrelay.agent_runs AS r WHERE r.outcome = h.outcome
    )
    FROM #rows AS h
    WHERE h.is_malformed = 0 AND h.outcome IS NOT NULL;

    -- A step with no outcome yet is of its job's open run. The second round is for those that had
    -- none, as when Agent was stopped while no relay was watching.
    DECLARE @round int = 1;
    WHILE @round <= 2 AND EXISTS (SELECT 1 FROM #rows WHERE run_id IS NULL AND is_malformed = 0)
    BEGIN
        INSERT INTO #new_runs (job_id, is_history, local_start, seconds, row_id, agent_local_start)
        SELECT job_id, is_history, MIN(local_start), 0, MIN(id), agent_local_start
        FROM #rows WHERE run_id IS NULL AND is_malformed = 0 AND @round = 2
        GROUP BY job_id, is_history, agent_local_start;
        EXEC etlrelay.add_job_runs 'step', @agent_local_start;
        UPDATE h SET run_id = (
            SELECT TOP (1) r.run_id FROM etlrelay.agent_runs AS r
            WHERE
                r.job_id = h.job_id AND r.closed_at IS NULL AND r.outcome IS NULL
                AND r.is_history = h.is_history
                AND (h.agent_local_start IS NULL OR r.agent_local_start = h.agent_local_start)
                -- The clock may have been set back since the run began.
                AND (
                    h.local_start IS NULL OR r.local_start IS NULL
                    OR r.local_start <= DATEADD(
                        SECOND, IIF(h.agent_local_start IS NULL, 2, 3600), h.local_start
                    )
                )
            ORDER BY
                IIF(r.local_start > DATEADD(SECOND, 2, h.local_start), 1, 0) ASC, r.run_id DESC
        )
        FROM #rows AS h
        WHERE h.run_id IS NULL AND h.is_malformed = 0;
        SET @round += 1;
    END;

    INSERT INTO #events (place, part, kind, execution_id, package, is_history, happened_at, job_id)
    SELECT
        COALESCE(firsts.id, 2147483649), 0, 'run_started', r.execution_id, r.job, r.is_history,
        r.started_at, r.job_id
    FROM #added AS a
    INNER JOIN etlrelay.agent_runs AS r ON a.run_id = r.run_id
    LEFT JOIN (SELECT run_id, MIN(id) AS id FROM #rows GROUP BY run_id) AS firsts
        ON r.run_id = firsts.run_id
    WHERE r.is_continuous = 0 AND r.started_at IS NOT NULL;
END;
