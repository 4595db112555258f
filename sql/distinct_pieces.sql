-- One row for each distinct text in the window. Those with no words come last.
-- marks: one row per piece of a post; `place` says where its tokens are stored.
SELECT
    key,
    is_empty,
    min(place) AS place,
    count(*) AS copies,
    coalesce(floor(min(epoch(time)) / 86400), -1e9)::INTEGER AS day,  -- of its first copy
    bool_or(has_negation) AS has_negation,
    bool_or(has_adversative) AS has_adversative
FROM marks
WHERE ($start::TIMESTAMPTZ IS NULL OR time >= $start::TIMESTAMPTZ)
    AND ($stop::TIMESTAMPTZ IS NULL OR time < $stop::TIMESTAMPTZ)
GROUP BY is_empty, key
ORDER BY is_empty, key
