"""Registered models, and the gates that their evidence must pass."""
