-- Internal. Sets is_tolerated in #job_steps: whether the job quits with success if that step fails
-- and every step after it succeeds. A cycle, or a target that does not exist, is no success.
CREATE PROCEDURE etlrelay.mark_tolerated_steps
AS
BEGIN
    -- Each iteration doubles the distance from a step to its final_target along the success path.
    DECLARE @distance int = 1, @max_distance int = (SELECT MAX(step_id) FROM #job_steps);
    WHILE @distance < @max_distance
    BEGIN
        UPDATE s SET final_target = successor.final_target
        FROM #job_steps AS s
        INNER JOIN #job_steps AS successor ON s.job_id = successor.job_id
            AND s.final_target = successor.step_id;
        IF @@ROWCOUNT = 0
            BREAK;
        SET @distance *= 2;
    END;
    UPDATE s SET is_tolerated = 1
    FROM #job_steps AS s
    LEFT JOIN #job_steps AS successor
        ON s.job_id = successor.job_id AND s.failure_target = successor.step_id
    WHERE s.failure_target = 0 OR successor.final_target = 0;
END;
