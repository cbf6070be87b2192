"""What is made of predictions: summaries, ensembles and comparisons."""
