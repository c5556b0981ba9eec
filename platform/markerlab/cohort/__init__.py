"""From a site's files, through their contract, to a cohort."""
