import pytest

from secalign.wikitext.marks import MAX_MARKS, find_marks


def marks(*texts):
    owners, hashes = find_marks([text.encode() for text in texts])
    return [set(hashes[owners == number].tolist()) for number in range(len(texts))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("In 1944, at 12", "১৯৪৪ সালে"),
        ("1944", "سنة ١٩٤٤"),
        ("1944", "１９４４年"),
        ("[[File:Old_bridge 2001.JPG|250px]]", "| image = old bridge 2001.jpg"),
        ("[https://www.example.org/a/1999/ A]", "{{web|url=http://example.org/a/1999|x}}"),
        ("http://example.org/a", "https://web.archive.org/web/2001/http://example.org/a"),
        ("{{cite|doi=10.1000/XYZ123}}", "[https://doi.org/10.1000/xyz123]"),
        ("ISBN 0-306-40615-2", "{{ouvrage|isbn = 978-0-306-40615-7}}"),
    ],
)
def test_one_fact_gives_one_mark_in_any_language(one, other):
    first, nothing, second, unrelated = marks(one, "é 12 &#160;", other, "1945")
    assert len(first) == 1
    assert first == second != unrelated
    assert nothing == set()


def test_long_sections_keep_the_same_bounded_sample():
    forwards, backwards = marks(*(" ".join(map(str, range(100, 900)[::step])) for step in (1, -1)))
    assert forwards == backwards
    assert len(forwards) == MAX_MARKS
