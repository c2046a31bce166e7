"""From training data to a QP, and from its solution to a decision function."""
