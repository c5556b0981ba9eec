"""The study: its plan, and running it from files to results."""
