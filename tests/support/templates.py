"""Generated posts in which emotion words and topics stand in different frames, as they do in real ones."""

import random

import numpy as np

from emolex_tasks import Lexicon

EMOTICONS = {"happiness": "[哈哈]", "sadness": "[泪]", "anger": "[怒]", "fear": "[衰]", "like": "[爱你]"}
OPENINGS = {"happiness": "放假", "sadness": "分手", "anger": "插队", "fear": "地震", "like": "宝贝"}
DEGREES = ("很", "太", "非常", "最", "挺", "更", "比较", "有点")
ENDINGS = ("啊", "了", "呀", "呢", "吧", "啦")
OWN_ENDINGS = dict(zip(EMOTICONS, "哦嘛呗么哇", strict=True))
PREPOSITIONS = ("在", "从", "到", "把", "对", "用", "关于", "一个")
PLACES = ("里", "上", "下", "中", "前", "后")


def starter_words():
    """Clear words by emotion, and neutral words, of two characters that the segmenter keeps whole."""
    starter = Lexicon.load("zh")
    scorer, entries = starter.scorer, starter.entries.sort_values("posts", ascending=False)
    words = [
        w for w in entries.index[:12000] if len(w) == 2 and w not in scorer.tokenizer.pack.function_words
    ]
    words = np.array(words)[scorer.tokenizer(words).lengths == 1]
    scores = scorer.score(words.tolist())
    sureness = scores.probabilities * (1 - scores.neutral)[:, None]
    clear = {
        name: words[np.argsort(-sureness[:, starter.emotions.index(name)])[:24]].tolist()
        for name in EMOTICONS
    }
    return clear, words[np.argsort(-scores.neutral)[:150]].tolist()


def framed_posts(feelings, topics, count=9000, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        emotion = rng.choice(list(feelings))
        usual = topics[list(feelings).index(emotion) :: 10]  # half of the topics mostly go with one emotion
        topic = f"{rng.choice(PREPOSITIONS)}{rng.choice(rng.choice((topics, usual)))}{rng.choice(PLACES)}"
        ending = rng.choice((*ENDINGS, *[OWN_ENDINGS[emotion]] * 3))
        feeling = f"{rng.choice(DEGREES)}{rng.choice(feelings[emotion])}{ending}"
        yield f"{topic}，{OPENINGS[emotion]}，{feeling}{rng.choice(('，', '！', '。'))}{EMOTICONS[emotion]}"
