import numpy as np


def highest_value(q_table: np.ndarray, s: int) -> float:
    """The value of the best action in state s."""
    best = -np.inf
    for candidate in range(q_table.shape[1]):
        if q_table[s, candidate] > best:
            best = q_table[s, candidate]
    return best


def update_q(
    q_table: np.ndarray,
    s: int,
    a: int,
    r: float,
    s_prime: int,
    done: bool,
    learning_rate: float = 0.1,
    gamma: float = 0.95,
) -> None:
    """One step of Q-learning. `done` means that s_prime is terminal."""
    keep_going = 1.0 - float(done)
    old = q_table[s, a]
    sample = r + gamma * keep_going * highest_value(q_table, s_prime)
    q_table[s, a] = (1 - learning_rate) * old + learning_rate * sample
