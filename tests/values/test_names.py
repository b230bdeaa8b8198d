"""How a sentence says a column's or a relation's name."""

import pytest

from keras_dcnlg.values.names import name_phrase


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("dateOfBirth", "date of birth"),
        ("date-of-birth", "date of birth"),
        ("Sepal.Length", "sepal length"),
        ("ICAO_locationId", "ICAO location id"),
        ("ISBNNumber", "ISBN number"),
        ("1st_runway_SurfaceType", "1st runway surface type"),
        ("<http://example.org/onto#homePort>", "home port"),
        ("Pets\nAllowed?", "pets allowed"),
        ("formerBand/formerDuo", "former band/former duo"),
        ("Height_(in_metres)", "height (in metres)"),
        ("Energy (kWh)", "energy (kWh)"),
        ("Pitch (Hz)", "pitch (Hz)"),
        ("{value}", "value"),
        ("[title]", "title"),
        ("<homePort>", "home port"),
    ],
)
def test_what_joins_words_becomes_a_space(name, phrase):
    assert name_phrase(name) == phrase


@pytest.mark.parametrize(
    "name",
    ["growth %", "staff <18", "PM2.5", "R&D spend", "Wi-Fi", "e-mail", "full-time staff", "U.S. sales", "+/-", "?"],
)
def test_any_other_sign_stays(name):
    assert name_phrase(name) == name
