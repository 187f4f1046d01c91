"""The numbers on the slides of Baayen and Arppe. None stands where our copy has none."""

VERBS = ("ajatella", "harkita", "miettia", "pohtia")
AGENTS = ("Agent=Group", "Agent=Individual", "Agent=None")

# M and C have a column for each of AGENTS, and the others for each of VERBS.
MATRICES = {
    "M": {
        "Agent=Group": (256, 0, 0),
        "Agent=Individual": (0, 2251, 0),
        "Agent=None": (0, 0, 897),
        "Patient=Abstraction": (70, 392, 236),
        "Patient=Activity": (90, 225, 174),
        "Patient=Communication": (None, 30, 11),
        "Patient=DirectQuote": (None, 106, 0),
        "Patient=etta.CLAUSE": (None, 324, 65),
        "Patient=IndirectQuestion": (None, 330, 71),
        "Patient=IndividualGroup": (None, 7, 29),
        "Patient=Infinitive": (None, 33, 5),
        "Patient=Participle": (None, 53, 15),
        "Patient=None": (None, 681, 291),
    },
    "N": {
        "Agent=Group": (37, 64, 36, 119),
        "Agent=Individual": (1047, 198, 632, 374),
        "Agent=None": (408, 125, 144, 220),
        "Patient=Abstraction": (192, 57, 190, 259),
        "Patient=Activity": (83, 213, 72, 121),
        "Patient=Communication": (6, None, 19, 10),
        "Patient=DirectQuote": (2, None, 41, 64),
        "Patient=etta.CLAUSE": (317, None, 48, 23),
        "Patient=IndirectQuestion": (38, None, 242, 132),
        "Patient=IndividualGroup": (87, None, 11, 4),
        "Patient=Infinitive": (37, None, 0, 1),
        "Patient=Participle": (65, None, 0, 3),
        "Patient=None": (665, None, 189, 96),
    },
    "C": {
        "Agent=Group": (0.5, 0, 0),
        "Agent=Individual": (0, 0.5, 0),
        "Agent=None": (0, 0, 0.5),
        "Patient=Abstraction": (0.14, 0.09, 0.13),
        "Patient=Activity": (0.18, 0.05, 0.1),
        "Patient=Communication": (0, 0.01, 0.01),
        "Patient=DirectQuote": (0, 0.02, 0),
        "Patient=etta.CLAUSE": (0.01, 0.07, 0.04),
        "Patient=IndirectQuestion": (0.07, 0.07, 0.04),
        "Patient=IndividualGroup": (0.01, 0.02, 0.02),
        "Patient=Infinitive": (0.01, 0.01, 0),
        "Patient=Participle": (0.01, 0.01, 0.01),
        "Patient=None": (0.08, 0.15, 0.16),
    },
    "O": {
        "Agent=Group": (0.07, 0.12, 0.07, 0.23),
        "Agent=Individual": (0.23, 0.04, 0.14, 0.08),
        "Agent=None": (0.23, 0.07, 0.08, 0.12),
    },
    "W": {
        "Agent=Group": (0.2, 0.13, 0.06, 0.37),
        "Agent=Individual": (0.38, 0.07, 0.21, 0.1),
        "Agent=None": (0.4, 0.08, 0.11, 0.18),
        "Patient=Abstraction": (-0.1, 0, 0.11, 0.22),
        "Patient=Activity": (-0.19, 0.35, 0, 0.07),
        "Patient=Communication": (-0.24, 0.09, 0.27, 0.11),
        "Patient=DirectQuote": (-0.36, -0.07, 0.17, 0.49),
        "Patient=etta.CLAUSE": (0.42, -0.05, -0.07, -0.06),
        "Patient=IndirectQuestion": (-0.28, -0.02, 0.37, 0.16),
        "Patient=IndividualGroup": (0.42, -0.01, -0.08, -0.09),
        "Patient=Infinitive": (0.53, 0, -0.19, -0.11),
        "Patient=Participle": (0.52, -0.01, -0.18, -0.1),
        "Patient=None": (0.28, -0.01, 0.01, -0.04),
    },
}
PROBABILITIES = (0.101, 0.131, 0.172, 0.596)
CROSSTABLE = {
    "ajatella": (1263, 59, 115, 55),
    "harkita": (107, 182, 32, 66),
    "miettia": (306, 58, 305, 143),
    "pohtia": (180, 84, 118, 331),
}

# Lambda, tau and accuracy.
SCORES = {
    "PLR": (0.368, 0.488, 0.645),
    "PMLR": (0.360, 0.482, 0.640),
    "PMLR-Author": (0.358, 0.481, 0.640),
    "PMLR-both": (0.358, 0.481, 0.640),
    "SVM": (0.340, 0.466, 0.629),
    "TiMBL": (0.286, 0.422, 0.599),
    "Forest": (0.326, 0.455, 0.621),
    "NDL": (0.346, 0.471, 0.632),
}
WITH_PAIRS = {
    "PLR": SCORES["PLR"],
    "PLR-pairs": (0.438, 0.545, 0.684),
    "NDL": SCORES["NDL"],
    "NDL-pairs": (0.569, 0.651, 0.758),
}
AGREEMENT = {
    "PLR": (1, 0.965, 0.857, 0.728, 0.948),
    "PMLR": (0.965, 1, 0.872, 0.731, 0.938),
    "SVM": (0.857, 0.872, 1, 0.740, 0.874),
    "TiMBL": (0.728, 0.731, 0.740, 1, 0.726),
    "NDL": (0.948, 0.938, 0.874, 0.726, 1),
}
# The mean, then each fold.
FOLDS = {
    "PLR": (0.630, 0.639, 0.691, 0.572, 0.581, 0.575, 0.638, 0.676, 0.662, 0.621, 0.641),
    "SVM": (0.629, 0.622, 0.674, 0.572, 0.575, 0.581, 0.641, 0.688, 0.662, 0.635, 0.641),
    "TiMBL": (0.597, 0.584, 0.621, 0.575, 0.554, 0.589, 0.621, 0.624, 0.609, 0.579, 0.612),
    "NDL": (0.586, 0.592, 0.624, 0.569, 0.557, 0.554, 0.626, 0.591, 0.588, 0.565, 0.591),
}
