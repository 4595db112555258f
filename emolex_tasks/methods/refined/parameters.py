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

    # Beside the starter
    new_emoticon_posts: int = 10  # with this many posts, a new emoticon has half its weight
    prior_share: float = 0.5  # of the weight of a word that a `prior` lexicon lists
    starter_sentences: int = 100_000  # how many labels its mix counts for; fewer get a larger penalty
    max_cross_validated: int = 3000  # labelled sentences; more leave enough to hold some out

    # A user's own categories
    category_lag: float = 2.0  # in log-odds behind neutral, in a text with none of the category's words
    category_weight: float = 14.0  # of one of its words, which then decides a text of about 50 terms
    min_form_agreement: float = 0.5  # cosines: of a word's emotions in the starter with the seeds'
    min_similar_agreement: float = 0.85
    min_similarity: float = 0.65  # of its neighbours with theirs

    # Learning words
    max_uses: int = 300  # of one word, that are sampled
    max_sampled_uses: int = 5_000_000
    min_contexts: int = 8  # distinct ones, for a word to be judged
    min_run_lift: float = 5.0  # how much more often than by chance two tokens must meet to be a word
    min_run_cohesion: float = 0.25  # the share of a whole word's uses that a run made with it must take
    max_bound_share: float = 0.5  # a word that has one same neighbour more often than this is a fragment
    context_tokens: int = 2000
    dimensions: int = 150
    svd_words: int = 12_000
    min_known_words: int = 50  # the starter's emotion words that must occur for a corpus to teach anything
    false_positive_rate: float = 0.02  # among the starter's neutral words; it sets the threshold
    topic_quantile: float = 0.25  # the share of neutral words whose neighbours do not rule them out
    known_word_margin: float = 2.0  # further log-odds, for a word that the starter calls neutral
    known_word_posts: int = 200  # and more once the starter has seen it in about this many posts
    lean_weight: float = 0.5
    min_change_contexts: int = 30
    min_change_odds: float = 2.2  # the log-odds of another emotion over the starter's
    same_polarity_odds: float = 1.8
    min_known_share: float = 0.4  # how far a word of the starter moves, if it only just passes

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
