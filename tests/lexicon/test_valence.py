import pandas as pd
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from emolex_tasks import Lexicon

POLARITIES = {"joy": 1, "neutral": 0, "anger": -1, "disgust": -1, "fear": -1, "sadness": -1}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["goemotions", "emoevent", "meld_en"])
def test_valence_agrees_with_labels_better_than_vader_does(real_data, name):
    frame = pd.read_parquet(real_data / f"multi/labelled/{name}.parquet").query(
        "split == 'test' and lang == 'en'"
    )
    frame = frame.assign(polarity=frame["label"].map(POLARITIES)).dropna(subset="polarity")
    vader = SentimentIntensityAnalyzer()
    frame["vader"] = [vader.polarity_scores(text)["compound"] for text in frame["text"]]
    frame["own"] = Lexicon.load("en").score(frame["text"])["valence"]
    agreement = frame[["polarity", "own", "vader"]].corr("spearman")["polarity"]
    print(name, len(frame), agreement.round(3).to_dict())
    assert agreement["own"] > agreement["vader"] > 0
