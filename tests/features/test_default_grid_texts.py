"""The default grid on texts that are not words between spaces."""

import random

import textcat_cli

EMOJI = {"joy": "😀😂🥳", "anger": "😡🤬👎", "love": "😍💕❤", "grief": "😭💔😢", "fear": "😱😨👻"}
TOPICS = {"天气": "雨雪风晴", "饮食": "饭面茶汤", "动物": "猫狗鸟鱼"}


def accuracy(write, categories, overrides=()):
    draw, labels = random.Random(0), list(categories) * 40
    texts = [write(draw, draw.choice(categories[label])) for label in labels]
    model = textcat_cli.fit(texts[:-45], labels[:-45], jobs=1, overrides=overrides)
    given = model.predict(texts[-45:])
    return sum(one == [label] for one, label in zip(given, labels[-45:], strict=True)) / 45


def test_emoji_tell_the_categories_apart():
    def write(draw, emoji):
        words = ["".join(draw.choices("abcdefghijklmnop", k=4)) for _ in range(4)]
        before, after = draw.sample(range(0x1F345, 0x1F37F), 2)  # food, which tells nothing
        return f"{' '.join(words)}{chr(before)}{emoji}{chr(after)}"

    assert accuracy(write, EMOJI) > 0.95
    assert accuracy(write, EMOJI, ["terms.symbols=false"]) < 0.9


def test_a_script_without_spaces_does_as_well_as_with_short_character_runs():
    def write(draw, word):
        filler = "我你他们今明昨天这那里有很多少大小好看想要去来的了在是不也都还"
        return "".join([*draw.choices(filler, k=3), word, *draw.choices(filler, k=3)])

    by_characters = accuracy(write, TOPICS, ["terms.symbols=false", "terms.char_ngrams=1-3"])
    assert accuracy(write, TOPICS) >= by_characters > 0.9
