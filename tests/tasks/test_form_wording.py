import pytest

from rollcast.tasks.form_wording import without_flags


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Use --force if it is right.", "Use the form's field 'force' if it is right."),
        ("Held. --force publishes.", "Held. The form's field 'force' publishes."),
        ("Give --date-order day-first.", "Give the setting 'date_order' day-first."),
        ("Give --missing=-999.", "Give the setting 'missing' -999."),
        ("The shop '--force' or a--value, --none.", "The shop '--force' or a--value, --none."),
        ("Try:\n  rollcast check a.csv --value y", "Try:\n  rollcast check a.csv --value y"),
    ],
)
def test_flags_become_fields_and_settings(message, shown):
    assert without_flags(message) == shown
