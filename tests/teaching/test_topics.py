import numpy as np
import pandas as pd
import pytest

import featviz_widget as fv

from .heaps import TOPICS, encode, heap


def written(view):
    return {text.get_text() for text in view.figure().axes[0].texts if text.get_style() == "italic"}


def blobs(count, size=60):
    random = np.random.default_rng(0)
    truth = np.arange(count * size) % count
    return 5 * random.normal(size=(count, 20))[truth] + random.normal(size=(len(truth), 20)), truth


def test_topics_are_named_by_their_own_words_and_a_rule_finds_their_rows():
    texts, truth = heap()
    view = fv.explore_embeddings(encode(texts), display=texts)
    assert written(view) == set(TOPICS.values())
    for line in view.clusters().table:
        assert line.name == TOPICS[truth[line.typical]]
        assert view.query(line.rule).tolist() == np.flatnonzero(truth == truth[line.typical]).tolist()
    view.topics = False
    assert written(view) == set()


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(
    ("words", "form"), [(["किताब", "बारिश", "कुर्सी"], "यह मेरी {} है"), (["銀行", "天気", "電車"], "これは{}です")]
)
def test_names_are_whole_words_in_any_script(words, form):
    vectors, truth = blobs(3)
    view = fv.explore_embeddings(vectors, display=[form.format(words[each]) for each in truth])
    assert {line.name for line in view.clusters().table} == set(words)


def test_a_table_is_named_from_its_columns_without_repeating_itself():
    vectors, truth = blobs(3)
    town = np.array(["Lima", "Oslo", "Oslo"])[truth]
    age = np.array([50, 20, 80])[truth] + np.random.default_rng(0).random(len(truth))
    view = fv.explore_embeddings(vectors, display=pd.DataFrame({"town": town, "city": town, "age": age}))
    assert written(view) == {"town is Lima", "low age", "high age"}


def test_many_topics_show_as_broad_ones_until_the_map_is_zoomed():
    vectors, truth = blobs(30, 30)
    view = fv.explore_embeddings(vectors, display=[f"about {chr(1072 + each) * 3}" for each in truth])
    assert 6 <= len(written(view)) <= 12
    centre, reach = np.median(view.coords[truth == 7], axis=0), np.ptp(view.coords, axis=0) / 40
    view.limits = np.column_stack([centre - reach, centre + reach]).tolist()
    assert chr(1072 + 7) * 3 in written(view)


def test_pure_noise_has_no_topics():
    texts, _ = heap(1000)
    assert written(fv.explore_embeddings(np.random.default_rng(0).normal(size=(1000, 32)), display=texts)) == set()
