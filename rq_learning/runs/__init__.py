"""What a run leaves: logs, bags, films, plots and scores."""
