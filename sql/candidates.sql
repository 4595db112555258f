-- The words that become vertices of the graph: eligible, and frequent enough.
-- posts(tokens): token ids; eligible(id): the ids whose part of speech or word list admits them.
SELECT id
FROM (SELECT unnest(tokens) AS id FROM posts)
SEMI JOIN eligible USING (id)
GROUP BY id
HAVING count(*) >= $min_count
ORDER BY id
