"""The report, made from result tables and figures only."""
