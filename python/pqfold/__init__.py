"""The wheel of the pqfold program. It has no Python interface."""
