-- The words that are mostly written with a capital where none is due, in lower case.
-- posts(text). Accounts, hashtags, links, the first word of a sentence and SHOUTING are passed over.
SELECT lower(written) AS word
FROM (
    SELECT unnest(regexp_extract_all(
        regexp_replace(nfc_normalize(text), '(^|[.!?:\n])(\s*@\S+)*\PL*\pL+|[@#]\S+|http\S+', ' ', 'g'), '\pL+'
    )) AS written
    FROM posts
)
WHERE written <> upper(written)
GROUP BY word
HAVING avg((written <> lower(written))::INTEGER) > 0.5
