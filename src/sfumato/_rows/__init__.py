"""The one place that decides which rows are no data: headers, summaries and the like."""
