"""The constants of `refined`. A release's manifest records them as they were used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    without: tuple[str, ...] = ()
    min_count: int = 10
    by_pos: bool = False

    # Emoticons
    emoticon_prior_sentences: int = 4  # how many labelled sentences the corpus's estimate counts for
    emoticon_prior_posts: int = 10  # how many posts the class shares count for, in that estimate
    emoticon_sharpness: int = 2  # undoes the flattening that comes from averaging distributions

    # Terms and their features
    min_term_posts: int = 5  # for a term that no label or list names
    min_pair_sentences: int = 3
    log_odds_prior: int = 20  # how many posts the class shares count for
    regression_posts: int = 250_000
    regression_penalty: float = 3.0
    regression_steps: int = 10

    # Learning from labels
    class_balance: float = 0.5  # from calibrated probabilities (0) to equal weight for each class (1)
    term_penalty: float = 3.5
    mix_penalty: float = 10.0
    steps: int = 40

    # The starter, which also learned from labels, and a `prior` lexicon
    max_corpus_share: float = 0.25  # of the weight of a term that the starter knows
    known_term_posts: int = 300  # with this many posts, such a term gets half of that share
    new_term_posts: int = (
        10  # with this many posts, a new word's weight is half its own and half its n-grams'
    )
    prior_share: float = 0.5

    # Corrections
    short_text_terms: int = 8
    lone_word_terms: int = 2
    seed_margin: float = 1.0

    # What is published. An entry's major emotion needs a multiple of an even share; nouns are mostly topics.
    min_word_lift: float = 1.7
    min_noun_lift: float = 2.5
    max_needed_share: float = 0.7  # with two or three emotions, those multiples would ask for certainty
    noun_discount: float = 0.7
    min_pair_weight: float = 0.25
    weight_step: float = 1 / 32  # coarse enough to compress well, and too fine to change a result

    def uses(self, part: str) -> bool:
        return part not in self.without
