"""What counts as an emoticon: the `[name]` of Weibo and other Chinese sites, emoji, and ASCII faces."""

import re
from typing import TYPE_CHECKING

import emoji

if TYPE_CHECKING:
    import pyarrow as pa

PICTOGRAPHS = "\u2190-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_FLAG_LETTERS = "\U0001f1e6-\U0001f1ff"
_FLAG_TAGS = "\U000e0020-\U000e007f"

# What follows the first character of an emoji: a flag's other half, or the rest of a joined sequence.
EMOJI_TAIL = f"(?:(?<=[{_FLAG_LETTERS}])[{_FLAG_LETTERS}]|(?:\u200d[{PICTOGRAPHS}]|[{_FLAG_TAGS}])*)"
# What follows the `[` of an emoticon. Names are an open class: new ones appear every year. Bilibili writes a
# series before the name, as in `[2233娘_大笑]` and `[来古-疑问]`, and Douyin has one that is a number.
BRACKET_TAIL = r"(?:[^\W\d_]\w{0,11}|[\w·!]{1,20}_[\w!?]{1,10}|[^\W\d_]{1,3}-[^\W\d_]{1,3}|666)\]"

# Labels that Weibo and its users write in brackets, and that show no feeling.
LABELS = [
    "超话",
    "话题",
    "转载",
    "视频",
    "图片",
    "组图",
    "多图",
    "动图",
    "全文",
    "链接",
    "网页链接",
    "地点",
    "位置",
    "投票",
    "文章",
    "直播",
    "原创",
    "转帖",
    "转贴",
    "分享",
    "新闻",
    "快讯",
    "公告",
    "通知",
    "广告",
    "招聘",
    "图",
    "表情",
    "语音",
    "个人求助",
    "emoji",
    "tag",
    "em",
    "cp",
]

_GENDER = re.compile("\u200d[\u2640\u2642]")


def plain_emoji(token: str) -> str | None:
    """The emoji without its gender sign; None for a pictograph that is no emoji."""
    return _GENDER.sub("", token) if emoji.is_emoji(token[0]) or emoji.is_emoji(token) else None


def has_emoticon(texts: "pa.Array") -> "pa.BooleanArray":
    """A quick test on raw text, for the account of an import: a bracketed name or an emoji."""
    import pyarrow.compute as pc

    unlabelled = pc.replace_substring_regex(texts, rf"\[({'|'.join(LABELS)})\]", "")
    pattern = "[\\[［][a-zA-Z一-鿿][a-zA-Z0-9_一-鿿]{0,11}[\\]］]|[\u2600-\u27bf\U0001f000-\U0001faff]"
    return pc.match_substring_regex(unlabelled, pattern)
