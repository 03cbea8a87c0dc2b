import pytest

from dissensus import DissensusError
from dissensus.importing.values import read_cuts


@pytest.mark.parametrize("typed", ["30,45.5", "45.5, 30", " 30 45.5;", "30, 30, 45.5"])
def test_cuts_read_alike_however_they_are_separated(typed):
    assert read_cuts(typed) == (30, 45.5)


@pytest.mark.parametrize("typed", ["18-29, 30-44", "25,000, 50,000", "25,500, 50,500", "0,5 0,7"])
def test_a_range_or_a_comma_within_a_number_is_refused(typed):
    with pytest.raises(DissensusError, match="plain numbers"):
        read_cuts(typed)
