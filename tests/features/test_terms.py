import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st
from nltk import ngrams
from sklearn.feature_extraction.text import CountVectorizer

from textcat_cli import DataError
from textcat_cli.features import TermCounter
from textcat_cli.features.terms import CountingStep
from textcat_cli.features.words import word_finder

texts = st.lists(st.text("abAé ,\n", max_size=30), max_size=5).map(lambda some: [*some, "ab ba"])


def terms_of(text, **options):
    counter = TermCounter(min_df=1, **options)
    counts = counter.fit_transform([text]).toarray()[0]
    return dict(zip(counter.terms_, counts, strict=True))


def test_words_have_two_or_more_letters_in_any_script():
    assert list(terms_of("The Öl, x 42 q3 नमस्ते Нефть under_score")) == [
        "score",
        "öl",
        "нефть",
        "नमस्ते",
    ]


def test_composed_and_decomposed_letters_are_one_term():
    assert terms_of("caf\u00e9 cafe\u0301") == {"café": 2}


@pytest.mark.parametrize(
    ("styled", "plain"),
    [
        ("“Don’t” – it´s late…", "\"Don't\" - it's late..."),
        ("ﬁnal ＯＫ ｶﾀｶﾅ", "final OK カタカナ"),
        ("Acme™ re\xadfund\xa0now", "Acme refund now"),
    ],
)
def test_typography_changes_no_term(styled, plain):
    assert terms_of(styled, char_ngrams=(2, 3)) == terms_of(plain, char_ngrams=(2, 3))


def test_the_stop_list_keeps_the_topic_interest():
    assert terms_of("the interest of it") == {"interest": 1}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"digits": True}, {"ships", "sail", "q3", "7"}),
        ({"stem": "english"}, {"ship", "sail"}),
        ({"stop_words": ["SAIL"]}, {"ships", "in"}),
        ({"ngrams": 2}, {"ships", "sail", "ships sail"}),
        ({"title": True}, {"ships", "sail", "^ships"}),
    ],
)
def test_options(options, expected):
    assert set(terms_of("\nShips\r\nsail in Q3 7", **options)) == expected


def test_character_ngrams_serve_scripts_without_spaces():
    assert "#油价" in terms_of("石油价格", ngrams=0, char_ngrams=(2, 2))


@given(texts, st.integers(1, 3))
def test_words_agree_with_scikit_learn(documents, ngrams):
    ours = TermCounter(stop_words=None, min_df=1, ngrams=ngrams).fit(documents[-3:])
    theirs = CountVectorizer(ngram_range=(1, ngrams)).fit(documents[-3:])
    assert ours.terms_ == list(theirs.get_feature_names_out())
    assert (ours.transform(documents) != theirs.transform(documents)).nnz == 0


@given(texts)
def test_characters_agree_with_scikit_learn(documents):
    ours = TermCounter(ngrams=0, char_ngrams=(2, 3), min_df=1).fit_transform(documents)
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(2, 3)).fit_transform(documents)
    assert (ours != theirs).nnz == 0


@given(st.text(st.characters(max_codepoint=127)), st.booleans())
def test_the_ascii_shortcut_finds_the_same_words(text, digits):
    chunks = ["tin", *text.split()]  # joined by € they are one chunk, which is not ASCII
    assert terms_of(" ".join(chunks), digits=digits) == terms_of("€".join(chunks), digits=digits)


def test_rare_terms_go_and_no_terms_at_all_is_an_error():
    assert TermCounter().fit(["tin zinc", "tin"]).terms_ == ["tin"]
    with pytest.raises(DataError, match="no usable terms"):
        TermCounter().fit(["the", "", "zinc"])


@pytest.mark.parametrize(("share", "expected"), [(0.07, ["tin", "zinc"]), (0.08, ["zinc"])])
def test_a_min_df_below_1_is_a_share_of_the_documents(share, expected):
    documents = ["lead"] + ["tin"] * 7 + ["zinc"] * 92
    assert TermCounter(min_df=share).fit(documents).terms_ == expected


def test_a_word_with_an_empty_stem_is_no_term():
    assert terms_of("ــ", stem="arabic", ngrams=2, title=True, char_ngrams=(4, 4)) == {"# ــ ": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good👍🏽👍 ❤️", {"good": 1, "👍": 2, "❤": 1}),
        ("🇫🇷🇩🇪 ★ \ufffd", {"🇫🇷": 1, "🇩🇪": 1, "★": 1}),
        ("iphone的电池。电", {"iphone": 1, "的": 1, "电": 2, "池": 1}),
        ("ที่ดี カナ", {"ที่": 1, "ดี": 1, "カ": 1, "ナ": 1}),
        ("café 한국어 Нефть", {"café": 1, "한국어": 1, "нефть": 1}),
    ],
)
def test_symbols_are_words(text, expected):
    assert terms_of(text, symbols=True) == expected


def test_symbols_form_pairs_and_are_off_by_default():
    assert set(terms_of("石油", symbols=True, ngrams=2)) == {"石", "油", "石 油"}
    assert set(terms_of("石油 👍")) == {"石油"}


def test_a_symbol_alone_is_a_run_of_characters():
    assert set(terms_of("é油", symbols=True, ngrams=0, char_ngrams=(4, 4))) == {"#油", "# é油 "}


@given(texts)
def test_no_size_of_a_block_changes_a_count(documents):
    counter = TermCounter(None, 1, ngrams=2, char_ngrams=(1, 3), title=True)
    expected = counter.fit_transform(documents)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("textcat_cli.features.ngrams.STRINGS_AT_ONCE", 2)
        patch.setattr("textcat_cli.features.rows.VALUES_PER_BLOCK", 7)
        assert (counter.fit_transform(documents) != expected).nnz == 0
        assert (counter.transform(documents) != expected).nnz == 0


def test_a_counter_that_has_been_used_can_be_pickled_and_refitted():
    counter = TermCounter(min_df=1).fit(["tin zinc"])
    assert counter.transform(["zinc"]).toarray().tolist() == [[0, 1]]
    assert pickle.loads(pickle.dumps(counter)).transform(["zinc"]).toarray().tolist() == [[0, 1]]
    assert counter.fit(["zinc"]).transform(["zinc"]).toarray().tolist() == [[1]]
    assert counter.transform([]).shape == (0, 1)


@given(
    st.lists(st.text("ab1 \x00\ud800é油👍#^", max_size=12), min_size=1, max_size=4),
    st.integers(1, 3),
)
def test_hashed_counts_are_those_of_the_strings_themselves(documents, shortest):
    documents = [*documents, "ab"]
    find, expected = word_finder((), True, True, None), []
    for text in documents:
        chunks = text.split()
        runs = (ngrams(f" {chunk} ", n) for chunk in chunks for n in range(max(2, shortest), 5))
        found = ["".join(run) for own in runs for run in own]
        found += [one for one in "".join(chunks) if shortest == 1 or one in "油👍"]
        words = (" ".join(run) for size in (1, 2, 3) for run in ngrams(find(text), size))
        expected.append(Counter([*("#" + run for run in found), *words]))
    counter = TermCounter(None, 1, ngrams=3, char_ngrams=(shortest, 4), digits=True, symbols=True)
    counts = counter.fit_transform(documents).toarray().tolist()
    assert counter.terms_ == sorted(set().union(*expected))
    assert counts == [[own[term] for term in counter.terms_] for own in expected]
    counts = counter.fit(documents[-2:]).transform(documents).toarray().tolist()
    assert counts == [[own[term] for term in counter.terms_] for own in expected]


@given(texts, st.data())
def test_any_documents_can_be_counted_later(documents, data):
    documents = [*documents, "tin " * 300]
    counter = CountingStep(None, ngrams=2, char_ngrams=(2, 2))
    found, terms = counter.occurrences(documents, 1)
    rows = data.draw(st.lists(st.sampled_from(range(len(documents)))))
    assert (found[np.array(rows, int)] != found.counted()[rows]).nnz == 0
    assert found[np.array([len(documents) - 1])][0, terms.index("tin")] == 300
