"""report.html: one offline page, for a release, an audit or an evaluation."""
