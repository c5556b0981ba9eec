"""Fitting a method into a model: preprocessing, search, calibration and cutoff; saving and loading."""
