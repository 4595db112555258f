import threading

import numpy as np
import pytest

from emolex_tasks.common import threads


def test_work_stays_in_the_calling_thread_unless_more_are_allowed():
    assert set(threads.each(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_allowed_threads_run_at_once_and_start_no_more():
    meeting = threading.Barrier(2, timeout=30)

    def own_and_inner():
        meeting.wait()
        return {threading.get_ident(), *threads.each(lambda _: threading.get_ident(), range(9))}

    with threads.allowing(2):
        first, second = threads.together(own_and_inner, own_and_inner)
    assert len(first) == len(second) == 1


def test_results_keep_their_order_and_errors_come_through():
    arrays = [np.arange(size) for size in (3, 0, 5, 1)]
    with threads.allowing(3):
        assert threads.joined(arrays).tolist() == np.concatenate(arrays).tolist()
        with pytest.raises(ZeroDivisionError):
            threads.each(lambda number: 1 / number, [1, 0, 2])
