-- The peer's review: an upsert and the run's aggregate, inside the database. It has no token to
-- check, validates nothing, and keeps no revision or audit entry. Every item weighs 1 of 16.
CREATE FUNCTION submit_review(
    of_run text, reviewer int, prose text, given_ratings text, given_verdicts text
) RETURNS review LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    tiers constant text[] := ARRAY['FLAWLESS', 'GREAT', 'PASSABLE', 'SCUFFED', 'BROKEN'];
    earned constant int := regexp_count(given_verdicts, '"outcome":"pass"');
    worst text;
    stored review;
BEGIN
    PERFORM FROM run WHERE id = of_run FOR NO KEY UPDATE;
    SELECT tiers[max(array_position(tiers, upper(each ->> 'rating')))] INTO worst
    FROM json_array_elements(given_ratings::json) each;

    INSERT INTO review AS old (
        run_id, account_id, revision, reviewed_at, writeup, ratings, verdicts,
        rating, earned_weight, exact_score, score, standing
    ) VALUES (
        of_run, reviewer, 1, now(), prose, given_ratings, given_verdicts,
        worst, earned, '"' || earned || '/16"', earned / 16.0, 'COUNTED'
    ) ON CONFLICT (run_id, account_id) DO UPDATE SET
        revision = old.revision + 1, reviewed_at = excluded.reviewed_at,
        writeup = excluded.writeup, ratings = excluded.ratings, verdicts = excluded.verdicts,
        rating = excluded.rating, earned_weight = excluded.earned_weight,
        exact_score = excluded.exact_score, score = excluded.score
    RETURNING * INTO stored;

    UPDATE run SET (review_count, score, exact_score, rating) = (
        SELECT count(*), sum(earned_weight) / (16 * count(*)),
            '"' || sum(earned_weight) || '/' || 16 * count(*) || '"',
            tiers[max(array_position(tiers, rating::text))]
        FROM review WHERE run_id = of_run AND standing = 'COUNTED'
    ) WHERE id = of_run;
    RETURN stored;
END $$;
