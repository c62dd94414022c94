import unicodedata

import pytest

from secalign.errors import SecalignError
from secalign.learning.labels.translations import read_labels
from secalign.learning.ranker.examples import _numbers_of

CLEAN = """\
source_language\ttarget_language\tsource\ttarget
enwiki\tfrwiki\tEarly life\tJeunesse
enwiki\tfrwiki\tNA\tnull
enwiki\tfrwiki\t1990\tAnnée 1990
"""
ANSWERS = {("enwiki", "frwiki"): {"earlylife": {"jeunesse"}, "na": {"null"}, "1990": {"annee1990"}}}


def read(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", " ; "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n\t\t\t\n"),
        "My labels, December\n\n" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("_", " ").replace("wiki", ""),
        unicodedata.normalize("NFD", CLEAN),
        "".join("\t".join(line.split("\t")[::-1]) + "\tnote\n" for line in CLEAN.splitlines()),
        "".join('"' + line.replace("\t", '","') + '"\n' for line in CLEAN.splitlines()),
        CLEAN + CLEAN,
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content).answers == ANSWERS


def test_plain_tsv_keeps_quotation_marks(tmp_path):
    labels = read(tmp_path, CLEAN + 'en\tes\t"Heroes" era\t"Héroes\nen\tes\tA\tB"\n')
    assert labels.answers["enwiki", "eswiki"] == {'"heroes"era': {'"heroes'}, "a": {'b"'}}


def test_rows_marked_as_no_translation_are_not_labels(tmp_path):
    text = (
        "source_language,target_language,source,target,is_translation\nen,fr,A,B,1\nen,fr,A,C,0\n"
    )
    labels = read(tmp_path, text)
    assert labels.answers == {("enwiki", "frwiki"): {"a": {"b"}}}
    assert labels.skipped == {"marked as no translation": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.partition("\n")[2], "no header"),
        (CLEAN.partition("\n")[0], "no translations"),
        (CLEAN + "English\tfr\tA\tB\n", "line 5: 'English' is not a Wikipedia"),
        (CLEAN.replace("\t", ",") + "en,fr,Life, death,Vie\n", "line 5: it has more cells"),
        (CLEAN + 'en\tfr\t"Life\tVie\nen\tfr\tA"\tB\n', "line 5: its quotation marks"),
        (CLEAN.replace("\t", ",") + 'en,fr,"Life,Vie\n', "line 5: its quotation marks"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(SecalignError, match=f"labels.csv.*{cause}"):
        read(tmp_path, content)


def test_quotation_marks_in_a_tsv_label_match_the_title_that_has_them(tmp_path):
    labels = read(
        tmp_path, CLEAN + 'en\tes\t"Bloody Sunday"\tA\nen\tes\t"Cast"\tB\nen\tes\t"Yes, we"\tC\n'
    )
    titles = ["Bloody Sunday", '"Bloody Sunday"', "Cast", '"Yes, we"']
    found = _numbers_of(titles, set(labels.answers["enwiki", "eswiki"]))
    assert sorted(found.values()) == [[1], [2], [3]]


def test_wrong_rows_of_a_corrections_file_are_no_labels(tmp_path):
    text = "source_language,target_language,source,target,verdict\nen,fr,A,B,right\nen,fr,A,C,wrong"
    assert read(tmp_path, text).answers == {("enwiki", "frwiki"): {"a": {"b"}}}
