"""The interval paper's artificial data."""

import numpy as np

from sfumato import intervals
from sfumato._engine.arrays import Floats, Ints

# Table 2: the uniform ranges of [centres, radii] in [cluster 1, cluster 2].
SCENARIOS: dict[str, list[list[tuple[float, float]]]] = {
    "centers-radii": [[(0, 1), (3.5, 4.5)], [(0, 1), (1.5, 2.5)]],
    "centers": [[(0, 1), (3.5, 4.5)], [(0, 2), (0, 2)]],
    "radii": [[(0, 2), (0, 2)], [(0, 1), (1.5, 2.5)]],
}
GROUP_SIZE = 50


def three_groups(random_state: int | None = None) -> tuple[Floats, Floats, Ints]:
    """Draw the paper's example of three groups, from normal distributions.

    Many of these radii are negative, so they are not intervals yet. Adding a constant mends that
    and changes no distance.

    Parameters
    ----------
    random_state : int or None

    Returns
    -------
    centers, radii : arrays of shape (300, 2)
    groups : array of shape (300,)

    References
    ----------
    Fordellone, De Benedictis, Bruzzese and Chiodini (2023). Applied Sciences 13(4), 2191: Table 1.

    Examples
    --------
    >>> centers, radii, groups = three_groups(0)
    >>> bool((radii < 0).any())
    True
    """
    rng = np.random.default_rng(random_state)
    groups = np.repeat([0, 1, 2], 100)
    directions = np.array([[0, -1], [-1, 1], [1, 1]])[groups]
    centers = rng.normal(10 * directions, np.sqrt(5))
    radii = rng.normal(3 * directions, np.sqrt(2))
    return centers, radii, groups


def two_groups(
    scenario: str, n_fuzzy: int = 0, *, offset: float = 0.0, random_state: int | None = None
) -> tuple[Floats, Floats]:
    """Draw one data set of the paper's simulation study.

    Parameters
    ----------
    scenario : {"centers-radii", "centers", "radii"}
        Which parts of the intervals carry the two groups.
    n_fuzzy : int
        How many rows of cluster 1 to replace by fuzzy points, whose memberships are (½, ½).
    offset : float
        In the parts that carry the groups, fuzzy points lie at (x̄₁ + x̄₂)/2 + offset·(x̄₂ − x̄₁)/2,
        for the groups' sample means x̄. So 0 is the true midpoint. The paper gives no position.
    random_state : int or None

    Returns
    -------
    X : array of shape (100, 2, 2)
        Lower and upper bounds.
    truth : array of shape (100, 2)
        The true memberships.

    References
    ----------
    Fordellone, De Benedictis, Bruzzese and Chiodini (2023). Applied Sciences 13(4), 2191: Table 2.

    Examples
    --------
    >>> X, truth = two_groups("radii", 5, random_state=0)
    >>> X.shape, truth.sum(axis=0).tolist()
    ((100, 2, 2), [47.5, 52.5])
    """
    if scenario not in SCENARIOS:
        raise ValueError(f"scenario must be one of {list(SCENARIOS)}, not {scenario!r}.")
    if not 0 <= n_fuzzy <= GROUP_SIZE:
        raise ValueError(f"n_fuzzy must be from 0 to {GROUP_SIZE}, not {n_fuzzy}.")
    rng = np.random.default_rng(random_state)
    blocks = []
    for ranges in SCENARIOS[scenario]:
        first, second = (rng.uniform(low, high, (GROUP_SIZE, 2)) for low, high in ranges)
        if ranges[0] != ranges[1]:
            start, end = first.mean(axis=0), second.mean(axis=0)
            first[:n_fuzzy] = start + (1 + offset) / 2 * (end - start)
        blocks.append(np.vstack([first, second]))
    truth = np.repeat(np.eye(2), GROUP_SIZE, axis=0)
    truth[:n_fuzzy] = 0.5
    return intervals.from_center_radius(*blocks), truth
