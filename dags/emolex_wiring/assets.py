"""The assets that the DAGs update. A task with an alias as its outlet sends an event only when it adds one."""

from airflow.sdk import Asset, AssetAlias

CORPUS = Asset("corpus", uri="emolex://corpus", group="emolex")
LEXICON = Asset("lexicon", uri="emolex://lexicon", group="emolex")
SHARES = Asset("shares", uri="emolex://shares", group="emolex")

IF_STALE = AssetAlias("corpus, if a lexicon is out of date")
IF_CURRENT = AssetAlias("lexicon, if it became current")
IF_CHANGED = AssetAlias("shares, if they changed")
