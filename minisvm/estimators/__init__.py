"""The models, with `fit` and `predict`."""
