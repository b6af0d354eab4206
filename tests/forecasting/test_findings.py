from rollcast.forecasting.findings import Finding


def test_words_agree_with_their_number_and_users_text_stays_text():
    wording = "{count:,} {count:row holds|rows hold} {name!r}."
    assert Finding.of("k", 1, wording, name="a|{b}").message == "1 row holds 'a|{b}'."
    assert Finding.of("k", 2000, wording, name="a").message == "2,000 rows hold 'a'."
