"""Validity, agreement with known classes, diagnostic accuracy and significance tests."""

from sfumato.metrics.agreement import (
    ari,
    chi_squared,
    frobenius_distance,
    fuzzy_rand_index,
    match_clusters,
    matched_accuracy,
    nmi,
    purity,
)
from sfumato.metrics.diagnostic import auc, compare_aucs, diagnostic_table, roc_curve
from sfumato.metrics.significance import (
    anova,
    anova_from_summary,
    friedman,
    kruskal_wallis,
    letter_groups,
    wilcoxon,
)
from sfumato.metrics.validity import (
    fuzzy_silhouette,
    modified_partition_coefficient,
    partition_coefficient,
    partition_entropy,
    xie_beni,
)

__all__ = [
    "anova",
    "anova_from_summary",
    "ari",
    "auc",
    "chi_squared",
    "compare_aucs",
    "diagnostic_table",
    "friedman",
    "frobenius_distance",
    "fuzzy_rand_index",
    "fuzzy_silhouette",
    "kruskal_wallis",
    "letter_groups",
    "match_clusters",
    "matched_accuracy",
    "modified_partition_coefficient",
    "nmi",
    "partition_coefficient",
    "partition_entropy",
    "purity",
    "roc_curve",
    "wilcoxon",
    "xie_beni",
]
