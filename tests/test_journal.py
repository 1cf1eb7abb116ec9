import errno

from px0 import journal


def test_a_full_disk_is_logged_as_such_and_a_fault_with_its_trace(home):
    journal.record_crash(home.store, "watch", OSError(errno.ENOSPC, "No space left on device"))
    journal.record_crash(home.store, "watch", KeyError("oops"))
    full, fault = home.log().splitlines()
    assert "is full" in full
    assert "internal error: KeyError: 'oops'" in fault
