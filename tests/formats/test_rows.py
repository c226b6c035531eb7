import pytest

from spacy_negnap.formats.rows import is_placeholder_id

PLACEHOLDERS = r"NULL (null) \N #N/A #REF! <NA> nan None n/a UNKNOWN - ??? #### -1 -999"
ROUNDED_NUMBERS = "1.23457E+11 1,23457E+11 1E+15 1.2345678901234568e+17"


@pytest.mark.parametrize("cell", ["", " NULL ", *PLACEHOLDERS.split(), *ROUNDED_NUMBERS.split()])
def test_a_placeholder_is_no_id(cell):
    assert is_placeholder_id(cell)


@pytest.mark.parametrize("cell", "0 0042 1e3 12E345 E11 NA123 Nancy #17 -17 1.2.840 李".split())
def test_an_odd_id_is_still_an_id(cell):
    assert not is_placeholder_id(cell)
