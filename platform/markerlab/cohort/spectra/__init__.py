"""Raw mass spectra to a table of aligned peaks."""
