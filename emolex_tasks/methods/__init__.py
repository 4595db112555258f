"""The methods. Each fits a lexicon from arrays, with no workspace; `base.py` has the protocol."""
