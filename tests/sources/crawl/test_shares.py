from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.sources.crawl.service import PAGE_STEP, Query
from emolex_tasks.sources.crawl.shares import Progress, next_request

queries = st.builds(Query, st.sampled_from(["en", "de", "fr"]), st.sampled_from("abcdef"))


def spend(supply, allowance, largest):
    progress = {}
    while request := next_request(list(supply), progress, allowance, largest):
        query, size = request
        assert size in range(PAGE_STEP, largest + 1, PAGE_STEP)
        taken = min(supply[query], progress.get(query, Progress()).taken + size)
        progress[query] = Progress(taken, finished=taken == supply[query])
    return {query: progress.get(query, Progress()).taken for query in supply}


@given(st.dictionaries(queries, st.integers(0, 500)), st.integers(10, 3000), st.sampled_from([40, 100, 500]))
def test_the_allowance_is_used_but_never_exceeded(supply, allowance, largest):
    spent = sum(spend(supply, allowance, largest).values())
    assert min(sum(supply.values()), allowance - PAGE_STEP + 1) <= spent <= allowance


@given(st.sets(queries, min_size=1), st.integers(10, 3000), st.sampled_from([40, 100, 500]))
def test_with_plenty_of_posts_shares_differ_by_a_smallest_page_at_most(asked, allowance, largest):
    taken = spend(dict.fromkeys(sorted(asked), 10_000), allowance, largest)
    languages = [[n for query, n in taken.items() if query.lang == lang] for lang in {q.lang for q in asked}]
    for shares in (*languages, list(map(sum, languages))):
        assert max(shares) - min(shares) <= PAGE_STEP
