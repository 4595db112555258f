-- The posts that hold both a word and a signal, which is an emoticon or a seed.
-- posts(words, signals): each a list of vertex numbers with no repeats.
SELECT word, signal, count(*)::INTEGER AS posts
FROM (
    SELECT signal, unnest(words) AS word
    FROM (SELECT unnest(signals) AS signal, words FROM posts)
)
GROUP BY word, signal
