from jsgate.features.extract import survey_page


def test_a_script_in_a_drawing_is_read_whole_though_it_has_several_nodes():
    long_text = "<p>The ferry leaves the north quay at seven and is back before the evening tide.</p>" * 400
    scripts = "<script>one()</script><script></script><svg><script>two(<g>3</g>)</script></svg>"
    assert survey_page(long_text + scripts).scripts.inline == ["one()", "", "two(3)"]
