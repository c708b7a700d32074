"""Texts give whole words in any script."""

import sys

import numpy as np
import pandas as pd
import pytest

import featviz_widget as fv
from featviz_widget._analysis.words import split_words
from featviz_widget._data import word_breaks

# A word, a longer word that holds its letters, other words, and what stands between words.
LANGUAGES = {
    "Hindi": ("किताब", "किताबें", ["पानी", "खाना", "दुकान", "मेरी", "लड़की"], " "),
    "Tamil": ("வீடு", "வீடுகள்", ["பள்ளி", "தண்ணீர்", "நான்", "பணம்", "கடை"], " "),
    "Arabic": ("كِتَاب", "كِتَابَة", ["مَاء", "بَيْت", "قَلَم", "وَلَد", "شَمْس"], " "),
    "Chinese": ("大学", "大学生", ["我们", "银行", "今天", "喜欢", "问题"], ""),
    "Thai": ("โรงเรียน", None, ["อาหาร", "ธนาคาร", "หนังสือ", "แมว", "เพื่อน"], ""),
}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t block my CARD, 2nd try ❤️", ["don't", "block", "my", "card", "2nd", "try"]),
        ("Cafe\u0301 می\u200cخواهم", ["café", "می\u200cخواهم"]),
        ("東京の銀行でiPhoneを", ["東京", "の", "銀行", "で", "iphone", "を"]),
    ],
)
def test_a_text_is_split_at_its_words(text, words):
    assert split_words(text) == words


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("in_a_table", [False, True])
def test_rules_queries_and_explanations_have_whole_words(language, in_a_table, random):
    word, longer, others, space = LANGUAGES[language]
    is_weak = np.arange(400) % 5 == 0
    texts = [
        space.join([*random.choice(others, 3), word if weak else random.choice([longer or others[0], *others])])
        for weak in is_weak
    ]
    features = random.standard_normal((400, 2))
    name, display = ("note", pd.DataFrame({"note": texts})) if in_a_table else ("text", texts)
    view = fv.explore_features(features, [1, 0], 0, (features[:, 0] > 0) ^ is_weak, display=display)
    assert view.weak_spots().rules == [f'"{word}" in words({name})']
    assert view.query(f'"{word}" in words({name})').tolist() == np.flatnonzero(is_weak).tolist()
    if not in_a_table:
        assert view.explain().columns[0] == word


def test_a_model_with_no_features_is_mapped_by_whole_words():
    """The two words have the same letters, and differ only in where a vowel sign stands."""
    texts = ["कमला", "कामल"] * 20
    view = fv.explore(lambda rows: np.full((len(rows), 2), 0.5), texts)
    view.selection = [0]
    assert view.selected.features.nnz == 1


def test_without_icu_no_word_is_cut_and_a_query_still_finds_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py", None)
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    monkeypatch.setattr(word_breaks, "_has_icu", word_breaks._has_icu.__wrapped__)
    assert split_words("我们喜欢大学 मेरी किताब") == ["我们喜欢大学", "मेरी", "किताब"]
    view = fv.explore_features(np.eye(3), np.ones(3), display=["我们喜欢大学生活", "今天", "मेरी किताबें"])
    assert view.query('"大学" in words(text) or "किताब" in words(text)').tolist() == [0]
