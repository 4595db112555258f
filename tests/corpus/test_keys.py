import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.corpus.keys import KeyIndex

KEYS = st.sampled_from([0, 1, 2, 3, 5, 8, 2**63, 2**64 - 1])


@given(st.lists(st.lists(KEYS, max_size=5), max_size=8), st.lists(KEYS))
def test_an_index_finds_exactly_the_keys_that_were_added(batches, wanted):
    index = KeyIndex()
    for batch in batches:
        keys = np.array(batch, np.uint64)
        index.add(keys, ~keys, (keys % 7).astype(np.int32))
    added = {key for batch in batches for key in batch}
    found = index.find(np.array(wanted, np.uint64))
    assert found.sources.tolist() == [key % 7 if key in added else -1 for key in wanted]
    assert found.posts.tolist() == [2**64 - 1 - key if key in added else 0 for key in wanted]
