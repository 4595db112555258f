"""Small corpora, and short ways to build from them. Every post here is model-written or generated."""

import csv
import os
import random
import subprocess
import sys
from pathlib import Path

from emolex_tasks import resources
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest

SAMPLE = resources.DATA / "sample" / "sample_posts.csv"
TOPICS = [
    "天气",
    "电影",
    "学校",
    "工作",
    "晚饭",
    "地铁",
    "手机",
    "老板",
    "考试",
    "公园",
    "房间",
    "比赛",
    "医院",
    "咖啡",
    "新闻",
    "邻居",
    "快递",
    "音乐",
]
MOODS = {
    "happiness": (["[哈哈]", "[嘻嘻]", "高兴"], ["放假", "中奖", "聚会", "顺利"]),
    "sadness": (["[泪]", "[伤心]", "悲伤"], ["分手", "失眠", "告别", "生病"]),
    "anger": (["[怒]", "[抓狂]", "生气"], ["插队", "欺负", "赖账", "霸占"]),
    "like": (["[爱你]", "[good]", "喜爱"], ["温柔", "精致", "善良", "优雅"]),
    "disgust": (["[鄙视]", "讨厌"], ["油腻", "撒谎", "虚伪", "吹牛"]),
    "fear": (["害怕", "恐惧"], ["地震", "打雷", "黑夜", "悬崖"]),
    "surprise": (["[吃惊]", "震惊"], ["魔术", "反转", "巧合", "突然"]),
}


def generated_posts(count, seed=0):
    """(text, emotion): a few topic words, two words of one mood, and one of its signals."""
    rng = random.Random(seed)
    for _ in range(count):
        emotion = rng.choice(list(MOODS))
        signals, words = MOODS[emotion]
        parts = [*rng.sample(TOPICS, rng.randint(1, 3)), *rng.sample(words, 2)]
        rng.shuffle(parts)
        yield "，".join([*parts, rng.choice(signals)]), emotion


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def add(workspace, texts, day="2024-03-01", name="posts.csv"):
    path = write_csv(
        workspace.home.parent / name, ["text", "created_at"], [(t, f"{day} 12:00") for t in texts]
    )
    return ingest.ingest_files(workspace, [path], None)


def add_generated(workspace, count=600, seed=0, **where):
    return add(workspace, [text for text, _ in generated_posts(count, seed)], **where)


def publish(workspace, *, force=False, **changes):
    """Build with the settings now on disk; returns publish's result."""
    started = build.start_build(Workspace.at(workspace.home), "zh", changes)
    return build.run_build(started, force=force)


def built(workspace, **changes):
    return Lexicon(Path(publish(workspace, **changes).path))


def command(*arguments, home):
    return [sys.executable, "-m", "emolex_tasks", *map(str, arguments), "--home", str(home)]


def run(*arguments, home, check=True, **options):
    """`emolex` as a real process."""
    options.setdefault("input", "")
    done = subprocess.run(
        command(*arguments, home=home),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"COLUMNS": "200"},
        timeout=600,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == check, done.stderr or done.stdout
    return done


def refusal(*arguments, home, **options):
    """The one line with which a command fails."""
    (line,) = run(*arguments, home=home, check=False, **options).stderr.splitlines()
    return line
