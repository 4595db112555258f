-- One row for each distinct text in the window.
-- marks: one row per piece of a post; `place` says where its tokens are stored.
SELECT
    key,
    min(place) AS place,
    count(*) AS copies,
    coalesce(floor(min(epoch(time)) / 86400), -1e9)::INTEGER AS day,  -- of its first copy
    bool_or(has_negation) AS has_negation,
    bool_or(has_adversative) AS has_adversative
FROM marks
WHERE NOT is_empty
    AND ($start::TIMESTAMPTZ IS NULL OR time >= $start::TIMESTAMPTZ)
    AND ($stop::TIMESTAMPTZ IS NULL OR time < $stop::TIMESTAMPTZ)
GROUP BY key
ORDER BY key
