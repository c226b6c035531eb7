"""Teaching a classifier a site's own labels: questions, the learner and the report."""
