-- The posts that hold both words, each pair once, for the shard of pairs whose lower word is in [$low, $high).
-- posts(words): sorted vertex numbers with no repeats. Slicing the list is faster than a self-join.
SELECT word, other, count(*)::INTEGER AS posts
FROM (
    SELECT word, unnest(words[position + 1:]) AS other
    FROM (SELECT unnest(words) AS word, generate_subscripts(words, 1) AS position, words FROM posts)
    WHERE word >= $low AND word < $high
)
GROUP BY word, other
