-- Each post of a slice, with the reason why `soa` leaves it out, or none.
-- posts(text, time, is_repost). Only the texts that are kept come back.
SELECT reason, CASE WHEN reason IS NULL THEN text END AS text
FROM (
    SELECT
        text,
        CASE
            WHEN NOT coalesce(
                ($start::TIMESTAMPTZ IS NULL OR time >= $start::TIMESTAMPTZ)
                AND ($stop::TIMESTAMPTZ IS NULL OR time < $stop::TIMESTAMPTZ),
                false
            ) THEN 'outside_window'
            WHEN is_repost OR regexp_matches(text, '(?i)^\s*rt([\s:@]|$)') THEN 'retweet'
            WHEN NOT regexp_matches(text, '[#＃]') THEN 'no_signal'
        END AS reason
    FROM posts
)
