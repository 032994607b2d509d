"""From a manifest and its tables to checked cohorts. Each kind of cohort is one file in `kinds`."""
