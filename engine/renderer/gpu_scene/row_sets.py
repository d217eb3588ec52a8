"""Sets of rows, as arrays in order, that follow a table at the cost of what changed in it."""

import numpy as np


def are_among(members: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each of `members` is one of `rows`."""
    return rows.take(rows.searchsorted(members), mode="clip") == members if len(rows) else members < 0


def renewed(members: np.ndarray, changed: np.ndarray, belongs: np.ndarray) -> np.ndarray:
    """`belongs` says of each of the `changed` rows whether it is a member now."""
    return np.sort(np.concatenate([members[~are_among(members, changed)], changed[belongs]]), kind="stable")
