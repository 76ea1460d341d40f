import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bmm.definitions import keyword_hits
from bmm.posts import Post
from bmm.query import Query
from bmm.text import strip_html, words
from bmm.text.tokens import MAX_WORD_LENGTH


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Inundación", "inundacion"),
        ("FLOODS", "flooding"),
        ("Cafe\u0301", "Café"),
        ("Ｔｏｋｙｏ", "tokyo"),
        ("Челябинске", "челябинск"),
        ("שָׁלוֹם", "שלום"),
        ("ｶﾞｽ", "ガス"),
    ],
)
def test_spellings_of_one_word_agree(one, other):
    assert words(one) == words(other) != []


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("地震", "今朝東京で地震がありました"),
        ("洪水", "北京发生洪水灾害"),
        ("지진", "경주에서 지진이 났다"),
        ("น้ำท่วม", "เกิดน้ำท่วมในกรุงเทพ"),
        ("भूकंप", "नेपाल में भूकंप।"),
        ("marathon", "#BostonMarathon2013"),
        ("flood", "yyc_flood"),
    ],
)
def test_a_word_is_found_inside_its_text(word, text):
    assert words(word)
    assert set(words(word)) <= set(words(text))


def test_indic_vowels_tell_words_apart():
    assert words("दिल") != words("दल")


def test_links_and_stop_words_are_dropped():
    assert words("RT the fire at https://example.org/big-news via") == ["fire"]


@settings(max_examples=300)
@given(st.text(st.characters()))
@example("muhammad\ufdfataught ½ \ufe70 a\ud800b")
def test_every_word_is_short_storable_and_in_one_piece(text):
    for word in words(text):
        assert word.split() == [word]
        assert len(word.encode().decode()) <= MAX_WORD_LENGTH


def test_an_escaped_tag_stays_text():
    assert strip_html("<p>1 < 2, &lt;b&gt;</p>") == "1 < 2, <b>"


def test_text_and_queries_load_no_numerical_library():
    code = "import sys, bmm.definitions; sys.exit(bool({'numpy', 'numba', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("text", "cause"), [("", "no word"), ("the of ?", "common"), ("-flood", "only excludes")])
def test_a_query_with_nothing_to_look_for_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        Query.parse(text)


@pytest.mark.parametrize(
    ("query", "title", "hit"),
    [
        ("calgary flood", "Flooding in Calgary", True),
        ("calgary flood", "A flood in Manila", False),
        ("calgary flood", "#calgaryflood", True),
        ("calgary flood bow yyc", "The Bow floods", True),
        ("tren", "A new trend", False),
        ('"bow river"', "A river, and a bow", False),
        ("“bow river”", "The Bow River rises", True),
        ('flood -"flood insurance"', "Cheap flood insurance", False),
        ('flood -"flood insurance"', "Insurance for a flood", True),
        ("covid-19", "COVID 19 cases", True),
        ("東京 地震", "今朝東京で地震がありました", True),
        ("東京 地震", "大阪で地震", False),
    ],
)
def test_keyword_hits(query, title, hit):
    assert keyword_hits([Post(title=title)], {"event": query}) == ["event" if hit else None]


def test_the_better_match_wins_and_a_tie_is_no_hit():
    posts = [Post(title="Calgary flood"), Post(title="Calgary and Manila floods")]
    queries = {"a": "calgary flood", "b": "manila flood", "c": "flood"}
    assert keyword_hits(posts, queries) == ["a", None]
