"""Public annotation files, with their items, annotators and labels after import."""

COUNTS = {
    "epic/epic.csv": (2_999, 74, 14_171),
    "lewidi-2025/MP_*": (15_022, 506, 75_649),
    "lewidi-2025/CSC_*": (6_332, 872, 28_760),
    "lewidi-2023/HS-Brexit_*": (1_120, 6, 6_720),
    "gab-hate-corpus/ghc_train.csv": (2_000, 17, 8_168),
    "gab-hate-corpus/test_ghc_rnd.csv": (999, 16, 4_110 - 3),  # one post is there twice
    "popquorn/offensiveness.csv": (1_500, 262, 13_036),
    "attitudes/large_scale.csv": (627, 184, 3_463 - 8),  # repeated pairs
    "age-sentiment/*": (338, 878, 1_419),
    "goemotions/raters.csv": (1_000, 80, 4_897),
    "convabuse/*": (4_185, 8, 12_768 - 357),  # repeated pairs
    "exports/mturk.csv": (80, 28, 236),
    "exports/prodigy.jsonl": (593, 3, 1_779 - 3),  # rejected or empty
    "exports/crowdflower.csv": (10, 67, 150),
}
