"""A fit of the pilot under each covariance, and the choice among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.loop import best, iterate
from sfumato._engine.method import Assignment
from sfumato.kprototypes import equations
from sfumato.kprototypes.method import Covariance, Mixture
from sfumato.kprototypes.pilot import Pilot

# The most numbers for which "auto" tries a covariance, whose cost grows with their square.
# From 100, LAPACK would also round an inverse differently for each number of threads.
MOST_NUMBERS: dict[Covariance, float] = {"independent": np.inf, "shared": 99, "own": 32}
HEAT_PASSES = 3
FINALISTS = 4
LEAD = 0.2  # in loss for each row: a start this far behind after the heat does not catch up
FINAL_PASSES = 30
PILOT_TOL = 2e-3
ROWS_TO_TEST_NORMALITY = 300
MOST_JARQUE_BERA = 4.0  # twice its mean for normal columns


@dataclass(frozen=True)
class Candidate:
    """A mixture, with the sums (1, k, f) and the objective that it reached on the pilot."""

    pilot: Pilot
    mixture: Mixture
    sums: Floats
    objective: float

    @classmethod
    def fit(cls, pilot: Pilot, covariance: Covariance, partitions: Floats) -> "Candidate":
        """A few passes from every partition (s, k, b), and more from the leaders."""
        mixture = pilot.model(covariance)
        sums = mixture.sums_of(pilot.block, partitions)
        if len(sums) > 1 and mixture.used_numbers.any():
            runs = iterate(pilot.blocks, mixture, mixture.coefficients(sums), HEAT_PASSES, 0)
            runs.sort(key=lambda run: run.objective)
            within_reach = runs[0].objective + LEAD * pilot.n_rows
            leaders = [run for run in runs[:FINALISTS] if run.objective <= within_reach]
            sums = np.concatenate([run.sums for run in leaders])
        coefficients = mixture.coefficients(sums)
        run = best(iterate(pilot.blocks, mixture, coefficients, FINAL_PASSES, PILOT_TOL))
        return cls(pilot, mixture, run.sums, run.objective)

    @property
    def n_clusters(self) -> int:
        return self.sums.shape[1]

    @property
    def bic(self) -> float:
        """The BIC, but with independent columns charged for only one variance each.

        Theirs are shrunk towards one. Charged in full, they would lose to a shared covariance on
        round groups, and would hide groups in a wide table.
        """
        n_parameters = self.mixture.n_parameters(self.n_clusters)
        if self.mixture.covariance == "independent":
            n_parameters -= (self.n_clusters - 1) * int(self.mixture.used_numbers.sum())
        return equations.bic(self.objective, n_parameters, self.pilot.n_rows)

    @cached_property
    def _assignment(self) -> Assignment:
        return self.mixture.assign(self.pilot.block, self.mixture.coefficients(self.sums))

    @cached_property
    def pull(self) -> Floats:
        """(k, b): memberships times weights, in which far rows count for nothing."""
        return self.pilot.block.weigh(self._assignment.pull[0])

    @property
    def labels(self) -> Ints:
        return self._assignment.memberships[0].argmax(axis=0)

    @property
    def clarity(self) -> float:
        """The partition coefficient, less its value Σ π² if every row had the mean memberships."""
        of_rows = self.pull.sum(axis=0)
        coefficient = safe_divide(np.square(self.pull), of_rows).sum() / of_rows.sum()
        proportions = self.pull.sum(axis=1) / of_rows.sum()
        return float(coefficient - proportions @ proportions)

    @property
    def looks_normal(self) -> bool:
        """Whether Jarque and Bera's n·(skew²/6 + excess kurtosis²/24) is small within clusters."""
        z = self.pilot.z[self.mixture.used_numbers]
        statistics = []
        for pull in self.pull:
            shares = safe_divide(pull, pull.sum())
            deviations = z - (z @ shares)[:, None]
            squares = deviations * deviations
            variance = squares @ shares + 1e-12
            skew = (squares * deviations) @ shares / variance**1.5
            kurtosis = (squares * squares) @ shares / variance**2 - 3
            statistics.append(pull.sum() * (skew**2 / 6 + kurtosis**2 / 24))
        return (
            self.pilot.n_rows >= ROWS_TO_TEST_NORMALITY and np.mean(statistics) < MOST_JARQUE_BERA
        )


def covariances_to_try(pilot: Pilot) -> list[Covariance]:
    d = pilot.mixture.used_numbers.sum()
    return [name for name, most in MOST_NUMBERS.items() if name == "independent" or 1 < d <= most]


def choose(candidates: list[Candidate]) -> Candidate:
    """The lowest BIC if its clusters are normal, as BIC assumes; or else a fit with clear clusters.

    Where they are not normal, BIC rewards a covariance for fitting tails at the cost of the groups.
    So each candidate then scores its `clarity`, less half its BIC for each cell of the numbers.
    """
    if len(candidates) == 1:
        return candidates[0]
    pilot = candidates[0].pilot
    n_cells = pilot.n_rows * pilot.mixture.used_numbers.sum()
    likeliest = min(candidates, key=lambda each: each.bic)
    clearest = max(candidates, key=lambda each: each.clarity - each.bic / (2 * n_cells))
    return likeliest if likeliest is clearest or likeliest.looks_normal else clearest
